package probe

import (
	"cmp"
	"slices"
)

// resourceProbeQueue decides the order in which resources are probed. A resource is probed only after every resource
// that depends on it has been destroyed, so that no object is changed while another one still uses it. Two resources of
// the same type are never probed at once, because they share the record of which arguments were tried.
type resourceProbeQueue struct {
	waiting, running []*resource
}

func newResourceProbeQueue(resources []*resource) *resourceProbeQueue {
	inSource := func(a, b *resource) int { return cmp.Compare(a.position, b.position) }
	return &resourceProbeQueue{waiting: slices.SortedFunc(slices.Values(resources), inSource)}
}

func (t *resourceProbeQueue) isEmpty() bool { return len(t.waiting)+len(t.running) == 0 }

func (t *resourceProbeQueue) markStarted(r *resource) {
	t.waiting = slices.DeleteFunc(t.waiting, func(other *resource) bool { return other == r })
	t.running = append(t.running, r)
}

func (t *resourceProbeQueue) markFinished(r *resource) {
	t.running = slices.DeleteFunc(t.running, func(other *resource) bool { return other == r })
}

// nextReadyResource returns a resource that may start now, or nil.
func (t *resourceProbeQueue) nextReadyResource() *resource {
	ready := slices.DeleteFunc(slices.Clone(t.waiting), func(r *resource) bool { return !t.isReadyToProbe(r) })
	for _, r := range ready {
		if !t.mustWaitForResourceOfSameType(r) {
			return r
		}
	}
	if len(ready) > 0 && len(t.running) == 0 {
		return ready[0]
	}
	return nil
}

func (t *resourceProbeQueue) isReadyToProbe(r *resource) bool {
	isNeeded := slices.ContainsFunc(slices.Concat(t.waiting, t.running), func(other *resource) bool { return other.dependsOn(r) })
	return !isNeeded && !slices.ContainsFunc(t.running, func(other *resource) bool { return other.Schema == r.Schema })
}

// mustWaitForResourceOfSameType reports whether r should be probed only after another waiting resource of the same
// type, which comes earlier in the source code. A fault in a resource type is reported at the address of the first
// resource probed, so a fixed order keeps that address the same in every run.
//
// r does not wait for a resource that cannot start yet because an unfinished resource has a Terraform dependency on it.
// Dependencies through hard-coded names, as in `database = "orders"`, are ignored here, so that adding one does not
// change the reported address.
func (t *resourceProbeQueue) mustWaitForResourceOfSameType(r *resource) bool {
	return slices.ContainsFunc(t.waiting, func(earlier *resource) bool {
		if earlier.position >= r.position || earlier.Schema != r.Schema {
			return false
		}
		return !slices.ContainsFunc(slices.Concat(t.waiting, t.running), func(other *resource) bool {
			return other.dependsOn(earlier) && !slices.Contains(other.literalNeeds, earlier)
		})
	})
}
