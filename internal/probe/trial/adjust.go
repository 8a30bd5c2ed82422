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

// rejectedEditFixer changes edits that the provider has refused, in the way that its error suggests.
type rejectedEditFixer struct {
	*argumentTrial
	// targets are the arguments being tested. Any other edit is there only to make the provider accept them.
	targets []*argument.Argument
	edits   argument.Edits
	// dropped holds the tested arguments for which no value was accepted, each with the provider's last error.
	dropped map[*argument.Argument]error
	// firstRefusals holds the first error for each argument. It is the one to report, since the first value was the
	// likeliest.
	firstRefusals map[*argument.Argument]error

	// written is the configuration that was refused, and changed holds the arguments that have been adjusted since.
	written cty.Value
	changed []*argument.Argument
}

func (t *argumentTrial) parseProviderComplaints(err error, config cty.Value) []argument.ProviderComplaint {
	if refusal := (*client.DiagnosticsError)(nil); errors.As(err, &refusal) {
		return t.tree.ParseProviderComplaints(refusal.Errors, config)
	}
	return nil
}

// adjustEditsAfterError changes the edits after a refusal, and reports whether they are worth another try.
func (m *rejectedEditFixer) adjustEditsAfterError(refusal error) bool {
	if isTimeLimitError(refusal) || errors.As(refusal, new(*ownership.UnchangeableArgument)) {
		return false
	}
	m.written, m.changed = m.configWithEdits(m.edits), nil
	for _, o := range m.parseProviderComplaints(refusal, m.written) {
		if !m.makeEditSuggestedByError(o) && !m.tryNextValueForRejectedArgument(o, refusal) && m.errorForbidsAddedBlock(o) {
			m.forbidden[o.Named[0]] = refusal
			return false
		}
	}
	if len(m.changed) == 0 && len(m.targets) == 1 {
		return m.useNextCandidateValue(m.targets[0], refusal.Error(), refusal)
	}
	return len(m.changed) > 0 && len(m.targets) > 0
}

// makeEditSuggestedByError makes the edit that the provider's error asks for, such as adding a missing argument. It reports
// whether it found such an edit.
func (m *rejectedEditFixer) makeEditSuggestedByError(o argument.ProviderComplaint) bool {
	switch {
	case m.satisfyOnlyWhenClause(o):
		return true
	case o.Sort == argument.Missing:
		return m.addMissingMapKey(o) || m.pointTypeAttributeAtMissingAttribute(o) || m.addMissingArgument(o)
	case o.Sort == argument.NotFound:
		return m.alignNameWithReferencedBlock(o)
	case o.Sort == argument.Conflict:
		return m.pointTypeAttributeAtAddedBlock(o) || m.removeConflictingArgument(o)
	default:
		return m.pointTypeAttributeAtAddedBlock(o)
	}
}

// errorConcernsAddedBlock reports whether the provider's error is about a block that probe added to hold the tested
// arguments.
func (m *rejectedEditFixer) errorConcernsAddedBlock(o argument.ProviderComplaint) bool {
	return o.HasSubject && o.Named[0].HasNestedArguments() && !o.Named[0].IsWrittenIn(m.Config) && o.Named[0].Encloses(m.firstArgumentUnderTest())
}

// errorForbidsAddedBlock reports whether the provider's error rules out an added block as a whole, whatever the block
// contains.
func (m *rejectedEditFixer) errorForbidsAddedBlock(o argument.ProviderComplaint) bool {
	return o.Sort == argument.Conflict && m.errorConcernsAddedBlock(o) && !slices.ContainsFunc(o.Named[1:], o.Named[0].Encloses) && len(m.changed) == 0
}

// pointTypeAttributeAtAddedBlock handles alternative blocks, of which an attribute such as `type` selects one. It sets that
// attribute to select the added block, and removes the block that was selected before.
func (m *rejectedEditFixer) pointTypeAttributeAtAddedBlock(o argument.ProviderComplaint) bool {
	if !m.errorConcernsAddedBlock(o) {
		return false
	}
	choice, found := o.Named[0].SiblingSelectingAlternativeBlock(m.argumentsInBlock(o.Named[0].Parent), m.written)
	return found && m.mayEditArgument(choice.Attribute) && m.mayEditArgument(choice.Chosen) && m.setArgument(choice.Attribute, choice.Value) && m.setArgument(choice.Chosen, argument.Absent)
}

// pointTypeAttributeAtMissingAttribute handles an API that says a written attribute is missing. The provider may send that
// attribute only if a sibling such as `type` selects it, so this sets the sibling.
func (m *rejectedEditFixer) pointTypeAttributeAtMissingAttribute(o argument.ProviderComplaint) bool {
	if !o.HasSubject || !o.Named[0].IsWrittenIn(m.written) {
		return false
	}
	for _, sibling := range m.argumentsInBlock(o.Named[0].Parent) {
		if value := m.values.CandidateThatNamesArgument(sibling, o.Named[0]); !value.IsNull() && m.mayEditArgument(sibling) && !compare.Equal(value, sibling.FirstValueIn(m.written)) {
			return m.setArgument(sibling, value)
		}
	}
	return false
}

// alignNameWithReferencedBlock handles an argument that must name another block, as a volume mount names a volume. It makes
// the two names agree, and adds the other block if it is missing.
func (m *rejectedEditFixer) alignNameWithReferencedBlock(o argument.ProviderComplaint) bool {
	if !o.HasSubject || o.Named[0].IsWrittenIn(m.Config) || m.mustNotBeEdited(o.Named[0]) {
		return false
	}
	name := m.tree.NameArgumentOfReferencedBlock(o.Named[0])
	if name == nil || name.IsSecret() || !m.mayEditArgument(name) || m.coverage.isSkipped(name.Parent) {
		return false
	}
	if !name.IsWrittenIn(m.written) {
		return m.setArgument(name, o.Named[0].FirstValueIn(m.written))
	}
	return !compare.Equal(name.FirstValueIn(m.written), o.Named[0].FirstValueIn(m.written)) && m.setArgument(o.Named[0], name.FirstValueIn(m.written))
}

// addMissingMapKey handles an error that asks for a key in a map. It uses a map with that key from elsewhere in
// the user's configuration.
func (m *rejectedEditFixer) addMissingMapKey(o argument.ProviderComplaint) bool {
	if o.Key == "" || !o.HasSubject {
		return false
	}
	for _, a := range slices.Concat(o.Named[:1], o.Named[0].Children) {
		if value := m.values.FindConfiguredMapWithKey(a, o.Key); !value.IsNull() && !m.isUnchangeableArgument(a) && !compare.Equal(value, a.FirstValueIn(m.written)) {
			return m.setArgument(a, value)
		}
	}
	return false
}

func (m *rejectedEditFixer) setArgument(a *argument.Argument, value cty.Value) bool {
	m.edits[a], m.changed = value, append(m.changed, a)
	return true
}

func (m *rejectedEditFixer) useNextCandidateValue(a *argument.Argument, reason string, refusal error) bool {
	m.firstRefusals[a] = cmp.Or(m.firstRefusals[a], refusal)
	return m.values.MarkRefusedAndAdvance(a, reason) && m.setArgument(a, m.values.Current(a))
}

// mayEditArgument reports whether an argument may be edited to make the provider accept the arguments being tested.
func (m *rejectedEditFixer) mayEditArgument(a *argument.Argument) bool {
	return !slices.ContainsFunc(m.targets, a.Encloses) && !m.isUnchangeableArgument(a) && m.dropped[a] == nil
}

func (m *rejectedEditFixer) isUnchangeableArgument(a *argument.Argument) bool {
	return m.coverage.isSkipped(a) || m.mustNotBeEdited(a)
}

// satisfyOnlyWhenClause handles a refusal such as "only allowed when type is X", by setting type to X.
func (m *rejectedEditFixer) satisfyOnlyWhenClause(o argument.ProviderComplaint) bool {
	isOnlyTarget := len(m.targets) == 1 && o.Condition == m.targets[0]
	if o.Condition == nil || m.isUnchangeableArgument(o.Condition) || isOnlyTarget {
		return false
	}
	value := m.values.ValueFromWordInError(o.Condition, o.Word)
	return !value.IsNull() && !compare.Equal(value, o.Condition.FirstValueIn(m.written)) && m.setArgument(o.Condition, value)
}

// removeConflictingArgument removes the argument that the provider says conflicts with a tested one. It reports
// whether it changed anything.
func (m *rejectedEditFixer) removeConflictingArgument(o argument.ProviderComplaint) bool {
	// In "x may not be set when y is Z", y gets another value. It is not removed, since it may be required.
	if condition := argumentInForbiddenWhenClause(o); condition != nil && slices.Contains(m.targets, o.Named[0]) && !m.edits[condition].IsNull() {
		return m.useNextCandidateValue(condition, "", nil)
	}
	i := slices.IndexFunc(o.Named, func(a *argument.Argument) bool {
		return a.IsOptional() && a.IsWrittenIn(m.written) && m.mayEditArgument(a)
	})
	if i >= 0 {
		return m.setArgument(o.Named[i], argument.Absent)
	}
	// An error such as "may not specify more than 1 volume type" does not name the conflicting block. Look for it
	// among the siblings of the block that probe added.
	for around := m.firstArgumentUnderTest(); around != nil; around = around.Parent {
		isSubject := len(o.Named) > 0 && slices.Contains([]*argument.Argument{around, around.Parent}, o.Named[0])
		if !isSubject || !around.HasNestedArguments() || around.Parent == nil || around.IsWrittenIn(m.Config) {
			continue
		}
		for _, rival := range around.Parent.Children {
			if rival.HasNestedArguments() && rival.IsOptional() && rival.IsWrittenIn(m.written) && m.mayEditArgument(rival) {
				return m.setArgument(rival, argument.Absent)
			}
		}
	}
	return false
}

// argumentInForbiddenWhenClause returns the argument y from an error like "x may not be set when y is Z", or nil.
func argumentInForbiddenWhenClause(o argument.ProviderComplaint) *argument.Argument {
	if !o.HasSubject || !strings.Contains(o.Text, " when ") {
		return nil
	}
	if i := slices.IndexFunc(o.Named[1:], func(a *argument.Argument) bool { return a.Parent == o.Named[0].Parent && !a.HasNestedArguments() }); i >= 0 {
		return o.Named[1+i]
	}
	return nil
}

func (m *rejectedEditFixer) firstArgumentUnderTest() *argument.Argument {
	if len(m.targets) == 0 {
		return nil
	}
	return m.targets[0]
}

// addMissingArgument sets an argument that the provider's error says is missing. If the error names a block that
// probe has already added, it sets one more argument inside that block.
func (m *rejectedEditFixer) addMissingArgument(o argument.ProviderComplaint) bool {
	canAdd := func(a *argument.Argument) bool {
		_, edited := m.edits[a]
		hasContent := a.HasNestedArguments() || !compare.IsEmpty(a.FirstValueIn(m.written))
		isSet := hasContent && a.IsWrittenIn(m.written)
		return !edited && !isSet && m.mayEditArgument(a)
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
	return m.setArgument(wanted, m.values.Current(wanted))
}

// tryNextValueForRejectedArgument gives the next candidate value to the argument that was refused, if probe chose its
// value.
func (m *rejectedEditFixer) tryNextValueForRejectedArgument(o argument.ProviderComplaint, refusal error) bool {
	named := o.Named
	if o.HasSubject && !named[0].HasNestedArguments() {
		// If an API refuses an argument that is not written, the provider has sent its zero value.
		named = named[:1]
		if !named[0].IsWrittenIn(m.written) {
			return m.addMissingArgument(argument.ProviderComplaint{Named: named})
		}
	}
	for _, a := range named {
		edit, edited := m.edits[a]
		isFilled := !a.IsWrittenIn(m.Config) && a.IsWrittenIn(m.written)
		switch {
		case slices.Contains(m.changed, a):
			return true
		case a.HasNestedArguments(), !edited && !isFilled, edited && edit.IsNull():
		case m.useNextCandidateValue(a, o.Text, refusal):
			return true
		case slices.Contains(m.targets, a):
			m.dropped[a], m.targets, m.changed = refusal, argumentsExcept(m.targets, []*argument.Argument{a}), append(m.changed, a)
			delete(m.edits, a)
			return true
		case a.IsOptional():
			return m.setArgument(a, argument.Absent)
		}
	}
	return false
}
