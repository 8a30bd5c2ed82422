package trial

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/sandbox"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

const (
	// maxUnits bounds the units that share one object.
	maxUnits = 8
	// maxOthers bounds the second values that are tried for an argument.
	maxOthers = 3
)

// groups returns the units that go through the sequence together. In a large type, those are
// units that lie in different parts of the configuration.
func (t *trial) groups() [][]*unit {
	var groups [][]*unit
	for _, u := range t.units {
		i := slices.IndexFunc(groups, func(group []*unit) bool {
			return t.isLarge() && len(group) < maxUnits && !slices.ContainsFunc(group, func(other *unit) bool { return t.clash(u, other) })
		})
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], u)
	}
	return groups
}

func (t *trial) clash(u, other *unit) bool {
	goesAlone := func(u *unit) bool { return len(u.edits) == 0 || len(u.attributes) > 0 && u.attributes[0].Parent == nil }
	if goesAlone(u) || goesAlone(other) {
		return true
	}
	for a := range u.edits {
		for b := range other.edits {
			if left, right := t.outermostAdded(a), t.outermostAdded(b); left.Encloses(right) || right.Encloses(left) {
				return true
			}
		}
	}
	return false
}

// outermostAdded returns the largest block around an argument that the user did not write, or else the argument.
func (t *trial) outermostAdded(a *argument.Argument) *argument.Argument {
	for !a.Parent.IsWrittenIn(t.Config) {
		a = a.Parent
	}
	return a
}

// walk is one object on its way through the updates.
type walk struct {
	*trial
	// accepted holds the edits that the search found, and now those of the object.
	accepted, now argument.Edits
	// slow holds the arguments that made a step run out of time. They are left as they are.
	slow []*argument.Argument
}

// sequence takes some units through every step after the first creation.
func (t *trial) sequence(group []*unit) {
	w := &walk{trial: t, accepted: argument.Edits{}}
	var attributes []*argument.Argument
	for _, u := range group {
		w.accepted, attributes = w.accepted.With(u.edits), append(attributes, u.attributes...)
	}
	if len(group) > 1 && !w.restart() {
		for half := range slices.Chunk(group, (len(group)+1)/2) {
			if t.stopped == nil {
				t.sequence(half)
			}
		}
		return
	}
	zero := func(a *argument.Argument) cty.Value { return argument.Zero(a.Field.Type) }
	first := func(a *argument.Argument) cty.Value { return w.accepted[a] }
	absent := func(*argument.Argument) cty.Value { return argument.Absent }
	withZero := slices.DeleteFunc(slices.Clone(attributes), func(a *argument.Argument) bool { return zero(a).IsNull() })

	w.move(finding.OnCreate, withZero, zero)
	if (w.now == nil || !t.Copy.Exists()) && !w.restart() {
		return
	}
	w.move(finding.OnUpdate, attributes, first)
	w.confirmUnread(attributes)
	w.change(attributes)
	w.move(finding.OnUpdate, attributes, absent)
	w.move(finding.OnUpdate, attributes, first)
	w.move(finding.OnUpdate, withZero, zero)
	// Where true is the default, only the removal of false changes anything.
	w.move(finding.OnUpdate, slices.DeleteFunc(withZero, func(a *argument.Argument) bool { return a.Field.Type != cty.Bool }), absent)

	for depth := 0; ; depth++ {
		var blocks []*argument.Argument
		for _, u := range group {
			blocks = append(blocks, u.blocks[min(depth, len(u.blocks)):min(depth+1, len(u.blocks))]...)
		}
		if len(blocks) == 0 {
			return
		}
		w.move(finding.OnUpdate, attributes, first)
		w.move(finding.OnUpdate, blocks, absent)
		w.move(finding.OnUpdate, blocks, func(*argument.Argument) cty.Value { return argument.Present })
	}
}

// restart creates an object with the accepted edits, and reports whether that worked.
func (w *walk) restart() bool {
	step, err := w.create(w.accepted)
	if err != nil {
		return false
	}
	w.now = w.accepted
	w.remember(step)
	return true
}

// change gives the attributes a second value.
func (w *walk) change(attributes []*argument.Argument) {
	for try := range maxOthers {
		attributes = slices.DeleteFunc(slices.Clone(attributes), func(a *argument.Argument) bool {
			return !w.now[a].RawEquals(w.accepted[a]) || len(w.values.Others(a, w.accepted[a])) <= try
		})
		w.move(finding.OnUpdate, attributes, func(a *argument.Argument) cty.Value { return w.values.Others(a, w.accepted[a])[try] })
	}
}

// move gives each argument a new value in one step. After a refusal it goes on without those that
// the refusal names, or else with each half.
func (w *walk) move(when finding.When, arguments []*argument.Argument, to func(*argument.Argument) cty.Value) {
	from, write := w.accepted, w.create
	if when == finding.OnUpdate {
		// A replacement may have been refused after the old object had gone.
		if len(arguments) == 0 || !w.Copy.Exists() && !w.restart() {
			return
		}
		from, write = w.now, w.update
	}
	moves := argument.Edits{}
	for _, a := range slices.DeleteFunc(without(arguments, w.slow), w.isAnchored) {
		old, edited := from[a]
		if !edited {
			old = argument.Present // Only a block that is there has no edit.
		}
		if value := to(a); !compare.Equal(old, value) {
			moves[a] = value
		}
	}
	if len(moves) == 0 || w.stopped != nil {
		return
	}
	step, err := write(from.With(moves))
	moved := moves.Arguments()
	switch {
	case err == nil:
		w.now = from.With(moves)
		w.suspect(step, when, from, moves)
		w.notePrompt(step, when, moves)
	case len(moved) == 1:
		w.ledger.noteLoudFault(moved, err)
		if isTooSlow(err) {
			w.slow = append(w.slow, moved[0])
		}
	case sandbox.IsRefusal(err):
		if rest := without(moved, w.objectedTo(err, from.With(moves), moved)); len(rest) < len(moved) {
			w.move(when, rest, to)
		} else {
			w.move(when, moved[:len(moved)/2], to)
			w.move(when, moved[len(moved)/2:], to)
		}
	}
}

// objectedTo returns, for each objection, the argument that is its subject or lies just inside that.
func (w *walk) objectedTo(refusal error, edits argument.Edits, arguments []*argument.Argument) []*argument.Argument {
	var named []*argument.Argument
	for _, o := range w.objections(refusal, w.config(edits)) {
		if len(o.Named) == 0 {
			continue
		}
		inside := slices.DeleteFunc(slices.Clone(arguments), func(a *argument.Argument) bool { return a != o.Named[0] && a.Parent != o.Named[0] })
		named = append(named, inside[:min(len(inside), 1)]...)
	}
	return named
}
