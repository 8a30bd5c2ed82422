package trial

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/known"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/sandbox"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// scenario is a way to bring a loss about: an object is created with from and moves together, or
// is created with from and then updated with moves.
type scenario struct {
	when        finding.When
	from, moves argument.Edits
}

// suspect is a loss that was seen once.
type suspect struct {
	scenario
	// name is that of the lost value, and is empty for the whole resource.
	name string
	// cause is the argument at or inside that value which was moved. It is nil if there is none,
	// and the loss is then a side effect of some move.
	cause *argument.Argument
}

// lossKey tells the sorts of loss apart. One reproduction of each is enough.
type lossKey struct {
	name   string
	when   finding.When
	action finding.Action
}

func overlap(a, b string) bool { return argument.Encloses(a, b) || argument.Encloses(b, a) }

// remember keeps the losses of a step, so that they are not held against the next.
func (t *trial) remember(step sandbox.Step) {
	t.recent = map[string]bool{}
	for _, loss := range step.Losses {
		t.recent[t.tree.NameAt(loss.Path)] = true
	}
}

func (t *trial) suspectAsWritten(step sandbox.Step) {
	for _, loss := range step.Losses {
		name := t.tree.NameAt(loss.Path)
		if !t.standing[name] && !compare.OverlapsAny(loss.Path, t.Ignored) {
			t.suspects = append(t.suspects, &suspect{scenario: scenario{when: finding.OnCreate}, name: name, cause: t.tree.Named(name)})
		}
		t.standing[name] = true
	}
}

// suspect queues the losses of a step that are new. Reproducing one takes the copy, so it must wait.
func (t *trial) suspect(step sandbox.Step, when finding.When, from, moves argument.Edits) {
	seen := map[string]bool{}
	for _, loss := range step.Losses {
		s := &suspect{scenario: scenario{when, from, moves}, name: t.tree.NameAt(loss.Path)}
		touches := func(a *argument.Argument) bool { return overlap(a.Name, s.name) }
		moved, serving := slices.DeleteFunc(moves.Arguments(), not(touches)), slices.DeleteFunc(from.Arguments(), not(touches))
		switch {
		// No API knows a member of a document that probe made up, so to drop it is no fault.
		case loss.Seen == judge.OnlyInState && loss.Kind == finding.Dropped && argument.IsMadeUp(loss.Written.GoString()):
			continue
		case seen[s.name] || t.standing[s.name] && (len(moved) == 0 || moved[0].Name != s.name):
			continue
		case len(moved) > 0:
			s.cause = moved[0]
		case when == finding.OnUpdate && t.recent[s.name]:
			continue
		case when == finding.OnCreate && len(serving) > 0:
			s.cause, s.from, s.moves = serving[0], from.With(moves).Without(serving[0]), from.Only(serving[0])
		}
		seen[s.name], t.suspects = true, append(t.suspects, s)
	}
	t.remember(step)
}

func not[T any](holds func(T) bool) func(T) bool { return func(item T) bool { return !holds(item) } }

// actionAt says what a scenario does to an argument.
func (t *trial) actionAt(s scenario, a *argument.Argument) finding.Action {
	old := compare.Absent
	if s.when == finding.OnUpdate {
		old = a.In(t.config(s.from))
	}
	return known.ActionOf(a.Field, old, a.In(t.config(s.from.With(s.moves))))
}

func (t *trial) keyOf(s *suspect) lossKey {
	key := lossKey{name: s.name, when: s.when}
	if lost := t.tree.Named(s.name); lost != nil && s.cause != nil {
		key.action = t.actionAt(s.scenario, lost)
	}
	return key
}
