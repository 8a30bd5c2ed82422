package trial

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/ownership"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// mending changes refused edits in the way that the refusal suggests.
type mending struct {
	*trial
	// targets are the arguments that the edits are for. Any other edit only serves them.
	targets []*argument.Argument
	edits   argument.Edits
	// dropped holds the targets that were given up, each with its last refusal.
	dropped map[*argument.Argument]error
	// objected holds the first refusal of a value of each argument. That value was the likeliest, so it says the most.
	objected map[*argument.Argument]error

	// written is the configuration that was refused, and changed holds what has been mended since.
	written cty.Value
	changed []*argument.Argument
}

func (t *trial) objections(err error, config cty.Value) []argument.Objection {
	if refusal := (*client.Refusal)(nil); errors.As(err, &refusal) {
		return t.tree.Objections(refusal.Errors, config)
	}
	return nil
}

// mend reports whether the edits are worth another try.
func (m *mending) mend(refusal error) bool {
	if isTooSlow(refusal) || errors.As(refusal, new(*ownership.Fixed)) {
		return false
	}
	m.written, m.changed = m.config(m.edits), nil
	for _, o := range m.objections(refusal, m.written) {
		if !m.answer(o) && !m.revalue(o, refusal) && m.bars(o) {
			m.barred[o.Named[0]] = refusal
			return false
		}
	}
	if len(m.changed) == 0 && len(m.targets) == 1 {
		return m.next(m.targets[0], refusal.Error(), refusal)
	}
	return len(m.changed) > 0 && len(m.targets) > 0
}

// answer does what an objection's wording asks for, and reports whether it could.
func (m *mending) answer(o argument.Objection) bool {
	switch {
	case m.meetCondition(o):
		return true
	case o.Sort == argument.Missing:
		return m.addKey(o) || m.switchOn(o) || m.add(o)
	case o.Sort == argument.NotFound:
		return m.refer(o)
	default:
		return m.choose(o) || o.Sort == argument.Conflict && m.takeOut(o)
	}
}

// isAboutAddedBlock reports whether an objection's subject is a block that was added for the targets.
func (m *mending) isAboutAddedBlock(o argument.Objection) bool {
	return o.HasSubject && o.Named[0].IsNested() && !o.Named[0].IsWrittenIn(m.Config) && o.Named[0].Encloses(m.firstTarget())
}

// bars reports whether an objection that could not be answered rules out a block, whatever is in it.
func (m *mending) bars(o argument.Objection) bool {
	return o.Sort == argument.Conflict && m.isAboutAddedBlock(o) && !slices.ContainsFunc(o.Named[1:], o.Named[0].Encloses) && len(m.changed) == 0
}

// choose makes an attribute such as type name the added block, in place of the one beside it.
func (m *mending) choose(o argument.Objection) bool {
	if !m.isAboutAddedBlock(o) {
		return false
	}
	choice, found := o.Named[0].ChoiceAgainst(m.children(o.Named[0].Parent), m.written)
	return found && m.serves(choice.Attribute) && m.serves(choice.Chosen) && m.set(choice.Attribute, choice.Value) && m.set(choice.Chosen, argument.Absent)
}

// switchOn answers an API that misses an attribute which is written. The provider may send it only
// if an attribute such as type names it.
func (m *mending) switchOn(o argument.Objection) bool {
	if !o.HasSubject || !o.Named[0].IsWrittenIn(m.written) {
		return false
	}
	for _, sibling := range m.children(o.Named[0].Parent) {
		if value := m.values.Naming(sibling, o.Named[0]); !value.IsNull() && m.serves(sibling) && !compare.Equal(value, sibling.In(m.written)) {
			return m.set(sibling, value)
		}
	}
	return false
}

// refer gives the subject the name of the block that it must refer to, and adds that if there is none.
func (m *mending) refer(o argument.Objection) bool {
	if !o.HasSubject || o.Named[0].IsWrittenIn(m.Config) || m.isAnchored(o.Named[0]) {
		return false
	}
	name := m.tree.Referent(o.Named[0])
	if name == nil || name.IsSecret() || !m.serves(name) || m.ledger.isSkipped(name.Parent) {
		return false
	}
	if !name.IsWrittenIn(m.written) {
		return m.set(name, o.Named[0].In(m.written))
	}
	return !compare.Equal(name.In(m.written), o.Named[0].In(m.written)) && m.set(o.Named[0], name.In(m.written))
}

// addKey writes a map with the key that is asked for, at the subject or just inside it.
func (m *mending) addKey(o argument.Objection) bool {
	if o.Key == "" || !o.HasSubject {
		return false
	}
	for _, a := range slices.Concat(o.Named[:1], o.Named[0].Children) {
		if value := m.values.WithKey(a, o.Key); !value.IsNull() && !m.isFixed(a) && !compare.Equal(value, a.In(m.written)) {
			return m.set(a, value)
		}
	}
	return false
}

func (m *mending) set(a *argument.Argument, value cty.Value) bool {
	m.edits[a], m.changed = value, append(m.changed, a)
	return true
}

func (m *mending) next(a *argument.Argument, objection string, refusal error) bool {
	m.objected[a] = cmp.Or(m.objected[a], refusal)
	return m.values.Refuse(a, objection) && m.set(a, m.values.Current(a))
}

// serves reports whether an argument may be edited for the targets' sake.
func (m *mending) serves(a *argument.Argument) bool {
	return !slices.ContainsFunc(m.targets, a.Encloses) && !m.isFixed(a) && m.dropped[a] == nil
}

func (m *mending) isFixed(a *argument.Argument) bool { return m.ledger.isSkipped(a) || m.isAnchored(a) }

// meetCondition answers "only when type is X".
func (m *mending) meetCondition(o argument.Objection) bool {
	if o.Condition == nil || m.isFixed(o.Condition) || len(m.targets) == 1 && o.Condition == m.targets[0] {
		return false
	}
	value := m.values.Word(o.Condition, o.Word)
	return !value.IsNull() && !compare.Equal(value, o.Condition.In(m.written)) && m.set(o.Condition, value)
}

// takeOut removes the argument that a target conflicts with.
func (m *mending) takeOut(o argument.Objection) bool {
	// What only says when the subject is forbidden must get another value, as it may be needed.
	if condition := forbiddenWhen(o); condition != nil && slices.Contains(m.targets, o.Named[0]) && !m.edits[condition].IsNull() {
		return m.next(condition, "", nil)
	}
	i := slices.IndexFunc(o.Named, func(a *argument.Argument) bool { return a.IsOptional() && a.IsWrittenIn(m.written) && m.serves(a) })
	if i >= 0 {
		return m.set(o.Named[i], argument.Absent)
	}
	// "More than one kind" names only the block, or the second kind. The first then stands beside the target's block.
	for around := m.firstTarget(); around != nil; around = around.Parent {
		isSubject := len(o.Named) > 0 && (o.Named[0] == around || o.Named[0] == around.Parent)
		if !isSubject || !around.IsNested() || around.Parent == nil || around.IsWrittenIn(m.Config) {
			continue
		}
		for _, rival := range around.Parent.Children {
			if rival.IsNested() && rival.IsOptional() && rival.IsWrittenIn(m.written) && m.serves(rival) {
				return m.set(rival, argument.Absent)
			}
		}
	}
	return false
}

// forbiddenWhen returns the sibling in "x may not be set when y is Z", or nil.
func forbiddenWhen(o argument.Objection) *argument.Argument {
	if !o.HasSubject || !strings.Contains(o.Text, " when ") {
		return nil
	}
	if i := slices.IndexFunc(o.Named[1:], func(a *argument.Argument) bool { return a.Parent == o.Named[0].Parent && !a.IsNested() }); i >= 0 {
		return o.Named[1+i]
	}
	return nil
}

func (m *mending) firstTarget() *argument.Argument {
	if len(m.targets) == 0 {
		return nil
	}
	return m.targets[0]
}

// add writes an argument that is asked for. If that is a block which is there already, it writes
// something more into it.
func (m *mending) add(o argument.Objection) bool {
	canAdd := func(a *argument.Argument) bool {
		_, edited := m.edits[a]
		return !edited && m.serves(a) && (!a.IsWrittenIn(m.written) || !a.IsNested() && compare.IsEmpty(a.In(m.written)))
	}
	if len(o.Named) > 0 && slices.Contains(m.changed, o.Named[0]) {
		return true
	}
	candidates := slices.Clone(o.Named)
	if len(o.Named) > 0 && !o.Named[0].IsWrittenIn(m.Config) {
		candidates = append(candidates, o.Named[0].Children...)
	}
	i := slices.IndexFunc(candidates, canAdd)
	if i < 0 {
		return false
	}
	wanted := candidates[i]
	for a, value := range m.recipes[wanted] {
		if wanted.Encloses(a) {
			m.edits[a] = value
		}
	}
	return m.set(wanted, m.values.Current(wanted))
}

// revalue gives the next value to the argument that is objected to, if probe chose its value.
func (m *mending) revalue(o argument.Objection, refusal error) bool {
	named := o.Named
	if o.HasSubject && !named[0].IsNested() {
		// An API that objects to an argument which is not written has got its zero value.
		if named = named[:1]; !named[0].IsWrittenIn(m.written) {
			return m.add(argument.Objection{Named: named})
		}
	}
	for _, a := range named {
		edit, edited := m.edits[a]
		isFilled := !a.IsWrittenIn(m.Config) && a.IsWrittenIn(m.written)
		switch {
		case slices.Contains(m.changed, a):
			return true
		case a.IsNested() || !edited && !isFilled || edited && edit.IsNull():
		case m.next(a, o.Text, refusal):
			return true
		case slices.Contains(m.targets, a):
			m.dropped[a], m.targets, m.changed = refusal, without(m.targets, []*argument.Argument{a}), append(m.changed, a)
			delete(m.edits, a)
			return true
		case a.IsOptional():
			return m.set(a, argument.Absent)
		}
	}
	return false
}
