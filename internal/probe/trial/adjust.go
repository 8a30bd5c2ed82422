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

// adjuster changes edits that the provider has refused, in the way that its error suggests.
type adjuster struct {
	*trial
	// targets are the arguments being tested. Any other edit is there only to make the provider accept them.
	targets []*argument.Argument
	edits   argument.Edits
	// dropped holds the tested arguments for which no value was accepted, each with the provider's last error.
	dropped map[*argument.Argument]error
	// firstRefusals holds the first error for each argument. It is the one to report, since the first value was the likeliest.
	firstRefusals map[*argument.Argument]error

	// written is the configuration that was refused, and changed holds the arguments that have been adjusted since.
	written cty.Value
	changed []*argument.Argument
}

func (t *trial) parseRefusal(err error, config cty.Value) []argument.Refusal {
	if refusal := (*client.Refusal)(nil); errors.As(err, &refusal) {
		return t.tree.ParseRefusal(refusal.Errors, config)
	}
	return nil
}

// adjust changes the edits after a refusal, and reports whether they are worth another try.
func (m *adjuster) adjust(refusal error) bool {
	if isTooSlow(refusal) || errors.As(refusal, new(*ownership.FixedArgument)) {
		return false
	}
	m.written, m.changed = m.config(m.edits), nil
	for _, o := range m.parseRefusal(refusal, m.written) {
		if !m.followRefusal(o) && !m.tryNextValue(o, refusal) && m.forbidsBlock(o) {
			m.forbidden[o.Named[0]] = refusal
			return false
		}
	}
	if len(m.changed) == 0 && len(m.targets) == 1 {
		return m.useNextCandidate(m.targets[0], refusal.Error(), refusal)
	}
	return len(m.changed) > 0 && len(m.targets) > 0
}

// followRefusal makes the edit that the provider's error asks for, such as adding a missing argument. It reports
// whether it found such an edit.
func (m *adjuster) followRefusal(o argument.Refusal) bool {
	switch {
	case m.meetCondition(o):
		return true
	case o.Sort == argument.Missing:
		return m.addMissingMapKey(o) || m.selectIgnoredAttribute(o) || m.addMissingArgument(o)
	case o.Sort == argument.NotFound:
		return m.matchReferredName(o)
	case o.Sort == argument.Conflict:
		return m.selectAddedBlock(o) || m.removeConflictingArgument(o)
	default:
		return m.selectAddedBlock(o)
	}
}

// isAboutAddedBlock reports whether the provider's error is about a block that probe added to hold the tested
// arguments.
func (m *adjuster) isAboutAddedBlock(o argument.Refusal) bool {
	return o.HasSubject && o.Named[0].IsNested() && !o.Named[0].IsWrittenIn(m.Config) && o.Named[0].Encloses(m.firstTarget())
}

// forbidsBlock reports whether the provider's error rules out an added block as a whole, whatever the block
// contains.
func (m *adjuster) forbidsBlock(o argument.Refusal) bool {
	return o.Sort == argument.Conflict && m.isAboutAddedBlock(o) && !slices.ContainsFunc(o.Named[1:], o.Named[0].Encloses) && len(m.changed) == 0
}

// selectAddedBlock handles alternative blocks, of which an attribute such as `type` selects one. It sets that
// attribute to select the added block, and removes the block that was selected before.
func (m *adjuster) selectAddedBlock(o argument.Refusal) bool {
	if !m.isAboutAddedBlock(o) {
		return false
	}
	choice, found := o.Named[0].SelectorOfOtherBlock(m.children(o.Named[0].Parent), m.written)
	return found && m.mayEdit(choice.Attribute) && m.mayEdit(choice.Chosen) && m.set(choice.Attribute, choice.Value) && m.set(choice.Chosen, argument.Absent)
}

// selectIgnoredAttribute handles an API that says a written attribute is missing. The provider may send that
// attribute only if a sibling such as `type` selects it, so this sets the sibling.
func (m *adjuster) selectIgnoredAttribute(o argument.Refusal) bool {
	if !o.HasSubject || !o.Named[0].IsWrittenIn(m.written) {
		return false
	}
	for _, sibling := range m.children(o.Named[0].Parent) {
		if value := m.values.CandidateNaming(sibling, o.Named[0]); !value.IsNull() && m.mayEdit(sibling) && !compare.Equal(value, sibling.In(m.written)) {
			return m.set(sibling, value)
		}
	}
	return false
}

// matchReferredName handles an argument that must name another block, as a volume mount names a volume. It makes
// the two names agree, and adds the other block if it is missing.
func (m *adjuster) matchReferredName(o argument.Refusal) bool {
	if !o.HasSubject || o.Named[0].IsWrittenIn(m.Config) || m.mustStayAsWritten(o.Named[0]) {
		return false
	}
	name := m.tree.ReferredNameArgument(o.Named[0])
	if name == nil || name.IsSecret() || !m.mayEdit(name) || m.coverage.isSkipped(name.Parent) {
		return false
	}
	if !name.IsWrittenIn(m.written) {
		return m.set(name, o.Named[0].In(m.written))
	}
	return !compare.Equal(name.In(m.written), o.Named[0].In(m.written)) && m.set(o.Named[0], name.In(m.written))
}

// addMissingMapKey handles an error that asks for a key in a map. It uses a map with that key from elsewhere in
// the user's configuration.
func (m *adjuster) addMissingMapKey(o argument.Refusal) bool {
	if o.Key == "" || !o.HasSubject {
		return false
	}
	for _, a := range slices.Concat(o.Named[:1], o.Named[0].Children) {
		if value := m.values.WrittenMapWithKey(a, o.Key); !value.IsNull() && !m.isFixed(a) && !compare.Equal(value, a.In(m.written)) {
			return m.set(a, value)
		}
	}
	return false
}

func (m *adjuster) set(a *argument.Argument, value cty.Value) bool {
	m.edits[a], m.changed = value, append(m.changed, a)
	return true
}

func (m *adjuster) useNextCandidate(a *argument.Argument, reason string, refusal error) bool {
	m.firstRefusals[a] = cmp.Or(m.firstRefusals[a], refusal)
	return m.values.Refuse(a, reason) && m.set(a, m.values.Current(a))
}

// mayEdit reports whether an argument may be edited to make the provider accept the arguments being tested.
func (m *adjuster) mayEdit(a *argument.Argument) bool {
	return !slices.ContainsFunc(m.targets, a.Encloses) && !m.isFixed(a) && m.dropped[a] == nil
}

func (m *adjuster) isFixed(a *argument.Argument) bool {
	return m.coverage.isSkipped(a) || m.mustStayAsWritten(a)
}

// meetCondition handles a refusal such as "only allowed when type is X", by setting type to X.
func (m *adjuster) meetCondition(o argument.Refusal) bool {
	isOnlyTarget := len(m.targets) == 1 && o.Condition == m.targets[0]
	if o.Condition == nil || m.isFixed(o.Condition) || isOnlyTarget {
		return false
	}
	value := m.values.FromWord(o.Condition, o.Word)
	return !value.IsNull() && !compare.Equal(value, o.Condition.In(m.written)) && m.set(o.Condition, value)
}

// removeConflictingArgument removes the argument that the provider says conflicts with a tested one. It reports
// whether it changed anything.
func (m *adjuster) removeConflictingArgument(o argument.Refusal) bool {
	// In "x may not be set when y is Z", y gets another value. It is not removed, since it may be required.
	if condition := forbiddenWhen(o); condition != nil && slices.Contains(m.targets, o.Named[0]) && !m.edits[condition].IsNull() {
		return m.useNextCandidate(condition, "", nil)
	}
	i := slices.IndexFunc(o.Named, func(a *argument.Argument) bool { return a.IsOptional() && a.IsWrittenIn(m.written) && m.mayEdit(a) })
	if i >= 0 {
		return m.set(o.Named[i], argument.Absent)
	}
	// An error such as "may not specify more than 1 volume type" does not name the conflicting block. Look for it
	// among the siblings of the block that probe added.
	for around := m.firstTarget(); around != nil; around = around.Parent {
		isSubject := len(o.Named) > 0 && slices.Contains([]*argument.Argument{around, around.Parent}, o.Named[0])
		if !isSubject || !around.IsNested() || around.Parent == nil || around.IsWrittenIn(m.Config) {
			continue
		}
		for _, rival := range around.Parent.Children {
			if rival.IsNested() && rival.IsOptional() && rival.IsWrittenIn(m.written) && m.mayEdit(rival) {
				return m.set(rival, argument.Absent)
			}
		}
	}
	return false
}

// forbiddenWhen returns the argument y from an error like "x may not be set when y is Z", or nil.
func forbiddenWhen(o argument.Refusal) *argument.Argument {
	if !o.HasSubject || !strings.Contains(o.Text, " when ") {
		return nil
	}
	if i := slices.IndexFunc(o.Named[1:], func(a *argument.Argument) bool { return a.Parent == o.Named[0].Parent && !a.IsNested() }); i >= 0 {
		return o.Named[1+i]
	}
	return nil
}

func (m *adjuster) firstTarget() *argument.Argument {
	if len(m.targets) == 0 {
		return nil
	}
	return m.targets[0]
}

// addMissingArgument sets an argument that the provider's error says is missing. If the error names a block that
// probe has already added, it sets one more argument inside that block.
func (m *adjuster) addMissingArgument(o argument.Refusal) bool {
	canAdd := func(a *argument.Argument) bool {
		_, edited := m.edits[a]
		hasContent := a.IsNested() || !compare.IsEmpty(a.In(m.written))
		isSet := hasContent && a.IsWrittenIn(m.written)
		return !edited && !isSet && m.mayEdit(a)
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
	for a, value := range m.editsThatAdd[wanted] {
		if wanted.Encloses(a) {
			m.edits[a] = value
		}
	}
	return m.set(wanted, m.values.Current(wanted))
}

// tryNextValue gives the next candidate value to the argument that was refused, if probe chose its value.
func (m *adjuster) tryNextValue(o argument.Refusal, refusal error) bool {
	named := o.Named
	if o.HasSubject && !named[0].IsNested() {
		// If an API refuses an argument that is not written, the provider has sent its zero value.
		named = named[:1]
		if !named[0].IsWrittenIn(m.written) {
			return m.addMissingArgument(argument.Refusal{Named: named})
		}
	}
	for _, a := range named {
		edit, edited := m.edits[a]
		isFilled := !a.IsWrittenIn(m.Config) && a.IsWrittenIn(m.written)
		switch {
		case slices.Contains(m.changed, a):
			return true
		case a.IsNested(), !edited && !isFilled, edited && edit.IsNull():
		case m.useNextCandidate(a, o.Text, refusal):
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
