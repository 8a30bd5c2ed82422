package relate

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
)

// maxRivals limits how many related resources are checked for having overwritten one value.
const maxRivals = 200

// Dispute is an argument whose real value differs from the resource's configuration, and which another resource
// may have overwritten.
type Dispute struct {
	// Call is the provider call of the resource. It is nil for a resource of the engine's plan.
	Call *record.Call
	// Path is the argument's attribute path. If the whole resource is gone, Path is empty and Found is null.
	Path          cty.Path
	Wanted, Found cty.Value
	// Unwritten is set if the resource's configuration has nothing at the path.
	Unwritten bool
}

// valueSet is the set of primitive values inside a larger value, each as text.
type valueSet map[string]bool

// subtract removes the values that other has, and returns the set.
func (s valueSet) subtract(other valueSet) valueSet {
	maps.DeleteFunc(s, func(value string, _ bool) bool { return other[value] })
	return s
}

// OverwrittenBy returns the related resources that overwrote an argument. Such a resource either has the unwanted value
// in its own configuration, or removed the wanted value when it was applied.
func (i *Index) OverwrittenBy(d Dispute) []*record.Call {
	var calls []*record.Call
	for _, rival := range i.rivalsOf(i.load().byCall[d.Call], d) {
		calls = append(calls, rival.call)
	}
	return calls
}

// rivalsOf is OverwrittenBy for any resource of the index. own may be nil.
func (i *Index) rivalsOf(own *resource, d Dispute) []*resource {
	linked := i.relatedTo(own)
	if len(linked) == 0 {
		return nil
	}
	if d.Unwritten && spelling.Same(d.Wanted, d.Found) {
		// This resource does not set the argument, and its plan only spells the found value differently. So the
		// whole value came from another resource.
		d.Wanted = compare.Absent
	}
	writes := make([]valueSet, len(linked))
	removals := make([]valueSet, len(linked))
	for j, other := range linked {
		writes[j], removals[j] = other.writesAndRemovals()
	}
	var rivals []*resource
	blame := func(parts []valueSet, evidence []valueSet) {
		for _, part := range parts {
			if best := likeliestRival(part, own, linked, evidence); best != nil && !slices.Contains(rivals, best) {
				rivals = append(rivals, best)
			}
		}
	}
	blame(partsOnlyIn(d.Found, d.Wanted, d.Path), writes)
	blame(partsOnlyIn(d.Wanted, d.Found, d.Path), removals)
	return rivals
}

// LaterWrites returns the apply calls of related resources that ended after the given call. Any of them may have
// undone what that call did.
func (i *Index) LaterWrites(call *record.Call) (later []*record.Call) {
	for _, other := range i.relatedTo(i.load().byCall[call]) {
		if other.call.RPC == protocol.Apply && other.call.End.After(call.End) {
			later = append(later, other.call)
		}
	}
	return later
}

// relatedTo returns up to maxRivals resources of the same provider that are linked to own by an id or name. own
// may be nil.
func (i *Index) relatedTo(own *resource) (linked []*resource) {
	if own == nil {
		return nil
	}
	for _, group := range i.load().linked(own) {
		for _, other := range group[:min(len(group), maxRivals)] {
			if other.isOtherOfSameProvider(own) && !slices.Contains(linked, other) && len(linked) < maxRivals {
				linked = append(linked, other)
			}
		}
	}
	return linked
}

// writesAndRemovals returns the values in a resource's configuration, and the values that its apply in this run
// removed from its object.
func (r *resource) writesAndRemovals() (writes, removals valueSet) {
	v, err := r.values()
	if err != nil {
		return nil, nil
	}
	if r.isApplied {
		removals = valuesIn(v.Prior, nil).subtract(valuesIn(v.Result, nil))
	}
	return valuesIn(v.Config, nil), removals
}

// likeliestRival returns the linked resource that wrote or removed the most of the values in part, or nil if none
// has at least half. evidence[j] holds the values that linked[j] wrote or removed.
func likeliestRival(part valueSet, own *resource, linked []*resource, evidence []valueSet) (best *resource) {
	most := 0
	for j, other := range linked {
		shared, all := 0, 0
		for word := range part {
			// Ignore the ids and names that link the two resources, since both have those whoever wrote the value.
			// The exception is a destroyed resource of the same type, for which they are the only evidence.
			isLink := slices.Contains(own.identifiers, word) || slices.Contains(other.identifiers, word)
			destroyedTwin := other.isDestroyed && other.typeName == own.typeName
			if isLink && !destroyedTwin {
				continue
			}
			all++
			if evidence[j][word] {
				shared++
			}
		}
		if shared > most && isEnoughToBlame(shared, all) {
			best = other
			most = shared
		}
	}
	return best
}

// isEnoughToBlame reports whether another resource has at least half of the disputed values, and so can be blamed
// for them. With fewer, it may only share a common value such as a port or a protocol.
func isEnoughToBlame(shared, all int) bool { return 2*shared >= all }

// partsOnlyIn returns what value has and other lacks. For a list or set there is an entry for each such element,
// and otherwise a single entry.
func partsOnlyIn(value, other cty.Value, path cty.Path) []valueSet {
	isSequence := func(v cty.Value) bool {
		return compare.IsKnownNonNull(v) && (v.Type().IsListType() || v.Type().IsSetType() || v.Type().IsTupleType())
	}
	if !isSequence(value) {
		return []valueSet{valuesIn(value, path).subtract(valuesIn(other, path))}
	}
	var others []cty.Value
	if isSequence(other) {
		others = other.AsValueSlice()
	}
	var parts []valueSet
	for _, element := range value.AsValueSlice() {
		if !slices.ContainsFunc(others, func(o cty.Value) bool { return compare.Alike(element, o) }) {
			parts = append(parts, valuesIn(element, path))
		}
	}
	return parts
}

// valuesIn returns the non-empty primitives inside a value. It also looks inside JSON and YAML strings, which two
// resources seldom format alike. within is the value's own attribute path.
func valuesIn(value cty.Value, within cty.Path) valueSet {
	found := valueSet{}
	for path, leaf := range compare.Leaves(value) {
		document := spelling.Document(leaf)
		switch path := append(slices.Clone(within), path...); {
		case compare.IsEmpty(leaf):
		case !document.IsNull():
			maps.Copy(found, valuesIn(document, nil))
		case leaf.Type() != cty.Bool:
			found[compare.Text(leaf)] = true
		case len(path) > 0 && compare.StepKey(path[len(path)-1]).Type() == cty.String:
			// A bare "true" would match anything, so record it with its attribute's name.
			found[compare.StepKey(path[len(path)-1]).AsString()+"=true"] = true
		}
	}
	return found
}

// managesArgumentOf reports whether this resource, judging by its type and arguments, manages the same setting as an
// argument of another, as aws_security_group_rule does for a security group's ingress. In a plan, this is the
// evidence that the two do not merely happen to share a value.
func (r *resource) managesArgumentOf(other *resource, path cty.Path) bool {
	v, err := r.values()
	if err != nil || len(path) == 0 {
		return false
	}
	return isResourceFor(other.typeName, compare.Text(compare.StepKey(path[0])), r.typeName, v.Config)
}

// isResourceFor reports whether rivalType looks like a separate resource for one argument of ownType. The two type
// names must share a word other than the provider's name, and a word of the argument's name must appear in the
// rival's type or configuration.
func isResourceFor(ownType, argument, rivalType string, rivalConfig cty.Value) bool {
	theirs := nounsIn(rivalType)[1:]
	isTheirs := func(noun string) bool { return slices.Contains(theirs, noun) }
	if !slices.ContainsFunc(nounsIn(ownType)[1:], isTheirs) {
		return false
	}
	for name, value := range rivalConfig.Elements() {
		if !compare.IsEmpty(value) {
			theirs = append(theirs, nounsIn(name.AsString())...)
		}
		if text, ok := asIdentifier(value); ok {
			theirs = append(theirs, nounsIn(text)...)
		}
	}
	return slices.ContainsFunc(nounsIn(argument), isTheirs)
}

// nounsIn splits a snake_case name into words in the singular, and drops versions such as v1. The result has at
// least one word.
func nounsIn(name string) []string {
	var nouns []string
	for i, word := range strings.Split(name, "_") {
		if isVersion := strings.Trim(word, "v0123456789") == ""; i == 0 || !isVersion {
			nouns = append(nouns, phrase.Singular(word))
		}
	}
	return nouns
}
