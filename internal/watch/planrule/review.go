// Package planrule finds the faults that no plan shows: the provider plans to keep, or to alter, what
// the configuration meant to change.
package planrule

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/provider/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/watch/fault"
)

// Options are what a review needs to know beyond the calls.
type Options struct {
	History *History
	// EverIgnored returns the paths that any resource of the call's type ignores.
	EverIgnored func(*record.Call) []cty.Path
	// Ignored returns the paths that the call's own resource may ignore.
	Ignored func(*record.Call, record.Values) ([]cty.Path, bool)
}

// Review is the judgement of a run's plans.
type Review struct {
	Losses []fault.Loss
	// Untouched are the plans of the existing resources that the run left alone.
	Untouched []*record.Call
	// Unreadable are the plans whose values could not be decoded.
	Unreadable map[*record.Call]error

	options Options
	changes record.Changes
	// unchanged holds the shapes of the untouched resources.
	unchanged map[string]shape
	// stillSet holds the emptied paths whose old value stays in force, to be reported again.
	stillSet map[string][]string
}

// Run reviews the plans of a run. The providers must still be running.
func Run(ctx context.Context, changes record.Changes, options Options) *Review {
	r := &Review{options: options, changes: changes, Unreadable: map[*record.Call]error{}, unchanged: map[string]shape{}, stillSet: map[string][]string{}}
	plans := make([]*plan, len(changes.Planned))
	replacements := map[*pb.DynamicValue]bool{}
	for i, call := range changes.Planned {
		plans[i] = &plan{call: call}
		// The engine plans a resource that it will replace a second time, as a new one.
		replacements[call.Config] = replacements[call.Config] || call.Creates()
	}
	var shapes shapePool
	for i, err := range parallel.Each(runtime.GOMAXPROCS(0), plans, func(p *plan) error { return r.read(p, &shapes) }) {
		if err != nil {
			r.Unreadable[plans[i].call] = err
		}
	}
	objects := map[string]map[*pb.DynamicValue]bool{}
	for _, p := range plans {
		if objects[p.key] == nil {
			objects[p.key] = map[*pb.DynamicValue]bool{}
		}
		objects[p.key][p.call.Prior] = true
	}
	touched := map[string]*record.Call{}
	for key, apply := range changes.Touched() {
		touched[options.History.hash(key)] = apply
	}
	for _, p := range plans {
		if p.isNoOp && touched[p.key] == nil {
			r.Untouched = append(r.Untouched, p.call)
			remember(r.unchanged, p.key, p.now)
		}
		if len(p.suspicions) > 0 {
			p.suspicions = slices.DeleteFunc(p.suspicions, func(s suspicion) bool {
				return s.KeptOld && replacements[p.call.Config] || s.Cause == fault.Removed && len(objects[p.key]) > 1
			})
			r.confirm(ctx, p, touched[p.key])
		}
	}
	return r
}

func (r *Review) read(p *plan, shapes *shapePool) (err error) {
	if p.values, err = p.call.Values(); err != nil {
		return err
	}
	v := p.values
	if !p.call.Creates() {
		p.key = r.options.History.hash(record.Key(p.call.Type, v.Schema, v.Prior))
		p.before = r.options.History.applied[p.key]
		// In a plan request an ignored path holds the prior value, and so would look written.
		p.now = shapes.share(shapeOf(v.Schema, v.Config, r.options.EverIgnored(p.call)))
		p.isNoOp = p.call.Result == p.call.Prior || compare.Equal(compare.FillBlocks(v.Schema, v.Result), compare.FillBlocks(v.Schema, v.Prior))
	}
	if p.suspect(); len(p.suspicions) == 0 {
		// Decoded values are large, and a run can have tens of thousands.
		p.values = record.Values{}
	}
	return nil
}

// confirm keeps the suspicions that are not ignored, are no default, and outlast the apply.
func (r *Review) confirm(ctx context.Context, p *plan, apply *record.Call) {
	if len(p.suspicions) == 0 {
		return
	}
	ignored, _ := r.options.Ignored(p.call, p.values)
	outcome := p.values.Result
	if apply != nil && !apply.Failed {
		if applied, err := apply.Values(); err == nil {
			outcome = applied.Result
		}
	}
	p.suspicions = slices.DeleteFunc(p.suspicions, func(s suspicion) bool {
		return slices.ContainsFunc(ignored, func(path cty.Path) bool { return compare.Overlaps(path, s.Path) }) || s.KeptOld && !keeps(outcome, s.Path, s.Stored)
	})
	p.dropDefaults(ctx)
	for _, s := range p.suspicions {
		r.Losses = append(r.Losses, s.Loss)
		if s.Cause == fault.Emptied && p.before.sets(s.place.name) {
			r.stillSet[p.key] = append(r.stillSet[p.key], s.place.name)
		}
	}
}

func remember(shapes map[string]shape, key string, s shape) {
	if other, shared := shapes[key]; shared {
		s = common(other, s)
	}
	shapes[key] = s
}

// withStillSet counts an emptied argument as set for as long as its old value is in force.
func (r *Review) withStillSet(shapes map[string]shape) map[string]shape {
	for key, names := range r.stillSet {
		if s, found := shapes[key]; found {
			empty := slices.DeleteFunc(slices.Clone(s.Empty), func(name string) bool { return slices.Contains(names, name) })
			shapes[key] = shape{Set: slices.Concat(s.Set, names), Empty: empty}.sorted()
		}
	}
	return shapes
}

// RememberPlan keeps what the apply of a saved plan will not see.
func (r *Review) RememberPlan(planFile string) {
	h := r.options.History
	h.pending, h.pendingPlan = r.withStillSet(r.unchanged), checksum(planFile)
	h.save()
}

// RememberApply records what an apply configured. Only a completed one speaks for the resources
// that it left alone. planFile is empty unless a saved plan was applied.
func (r *Review) RememberApply(completed bool, planFile string) {
	h := r.options.History
	shapes := map[string]shape{}
	if completed {
		shapes = r.unchanged
		if h.pendingPlan != "" && planFile != "" && h.pendingPlan == checksum(planFile) {
			maps.Copy(shapes, h.pending)
		}
		h.pending, h.pendingPlan = nil, ""
	}
	var mu sync.Mutex
	var pool shapePool
	parallel.Each(runtime.GOMAXPROCS(0), slices.Concat(r.changes.Destroyed, r.changes.Applied), func(call *record.Call) error {
		v, err := call.Values()
		if err != nil || call.Failed {
			return err
		}
		before, after := h.hash(record.Key(call.Type, v.Schema, v.Prior)), h.hash(record.Key(call.Type, v.Schema, v.Result))
		written := pool.share(shapeOf(v.Schema, v.Config, r.options.EverIgnored(call)))
		mu.Lock()
		defer mu.Unlock()
		if delete(h.applied, before); !call.Destroys() {
			remember(shapes, after, written)
		}
		return nil
	})
	maps.Copy(h.applied, r.withStillSet(shapes))
	h.save()
}
