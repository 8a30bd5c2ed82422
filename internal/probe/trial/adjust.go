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

// rejectedEditFixer adjusts a set of configuration edits after the provider has rejected them, following the hints in
// the provider's error message. For example, it adds an argument that the error says is missing.
type rejectedEditFixer struct {
	*argumentTrial
	// targets are the arguments being tested. Any other edit is there only to make the provider accept them.
	targets []*argument.Argument
	edits   argument.Edits
	// dropped holds the tested arguments for which no value was accepted, each with the provider's last error.
	dropped map[*argument.Argument]error
	// firstRefusals holds the provider's first error for each argument. The report shows the first error and not the
	// last, because the first value tried is the one most likely to be valid.
	firstRefusals map[*argument.Argument]error

	// written is the configuration that the provider has just rejected. changed holds the arguments that have been
	// adjusted in response to that rejection.
	written cty.Value
	changed []*argument.Argument
}

func (t *argumentTrial) parseProviderComplaints(err error, config cty.Value) []argument.ProviderComplaint {
	if refusal := (*client.DiagnosticsError)(nil); errors.As(err, &refusal) {
		return t.tree.ParseProviderComplaints(refusal.Errors, config)
	}
	return nil
}

// adjustEditsAfterError adjusts the configuration edits after the provider has rejected them. It reports whether the
// adjusted edits are worth another try.
func (m *rejectedEditFixer) adjustEditsAfterError(providerErr error) (worthRetrying bool) {
	if isTimeLimitError(providerErr) || errors.As(providerErr, new(*ownership.UnchangeableArgument)) {
		return false
	}
	m.written, m.changed = m.configWithEdits(m.edits), nil
	for _, o := range m.parseProviderComplaints(providerErr, m.written) {
		if !m.makeEditSuggestedByError(o) && !m.tryNextValueForRejectedArgument(o, providerErr) && m.errorForbidsBlockAddedByProbe(o) {
			m.forbidden[o.Named[0]] = providerErr
			return false
		}
	}
	if len(m.changed) == 0 && len(m.targets) == 1 {
		return m.useNextCandidateValue(m.targets[0], providerErr.Error(), providerErr)
	}
	return len(m.changed) > 0 && len(m.targets) > 0
}

// makeEditSuggestedByError makes the edit that the provider's error asks for, such as adding a missing argument. It
// reports whether it found such an edit.
func (m *rejectedEditFixer) makeEditSuggestedByError(complaint argument.ProviderComplaint) (handled bool) {
	switch {
	case m.satisfyOnlyAllowedWhenError(complaint):
		return true
	case complaint.Sort == argument.Missing:
		return m.addMissingMapKey(complaint) || m.setTypeAttributeToNameOfMissingField(complaint) || m.addMissingArgument(complaint)
	case complaint.Sort == argument.NotFound:
		return m.makeReferenceMatchBlockName(complaint)
	case complaint.Sort == argument.Conflict:
		return m.setTypeAttributeToNameOfAddedBlock(complaint) || m.removeConflictingArgument(complaint)
	default:
		return m.setTypeAttributeToNameOfAddedBlock(complaint)
	}
}

// errorConcernsBlockAddedByProbe reports whether the provider's error is about a block that the probe command added to
// hold the tested arguments.
func (m *rejectedEditFixer) errorConcernsBlockAddedByProbe(complaint argument.ProviderComplaint) bool {
	return complaint.HasSubject && complaint.Named[0].HasNestedArguments() && !complaint.Named[0].IsSetIn(m.Config) &&
		complaint.Named[0].Encloses(m.firstArgumentUnderTest())
}

// errorForbidsBlockAddedByProbe reports whether the provider's error rules out an added block as a whole, whatever the
// block contains.
func (m *rejectedEditFixer) errorForbidsBlockAddedByProbe(complaint argument.ProviderComplaint) bool {
	return complaint.Sort == argument.Conflict && m.errorConcernsBlockAddedByProbe(complaint) &&
		!slices.ContainsFunc(complaint.Named[1:], complaint.Named[0].Encloses) &&
		len(m.changed) == 0
}

// setTypeAttributeToNameOfAddedBlock handles a resource in which an attribute such as `type` selects one of several
// alternative blocks. It sets that attribute to the name of the block under test, and removes the block that the
// attribute selected before.
func (m *rejectedEditFixer) setTypeAttributeToNameOfAddedBlock(complaint argument.ProviderComplaint) (edited bool) {
	if !m.errorConcernsBlockAddedByProbe(complaint) {
		return false
	}
	choice, found := complaint.Named[0].FindAttributeSelectingSiblingBlock(m.argumentsInBlock(complaint.Named[0].Parent), m.written)
	return found && m.mayEditArgument(choice.Attribute) && m.mayEditArgument(choice.Chosen) && m.setArgument(choice.Attribute, choice.Value) &&
		m.setArgument(choice.Chosen, argument.Absent)
}

// setTypeAttributeToNameOfMissingField handles an API error that calls an attribute missing, although the configuration
// sets the attribute. Some providers send an attribute to the API only if a sibling attribute such as `type` holds its
// name. So the method sets such a sibling to the name of the missing attribute.
func (m *rejectedEditFixer) setTypeAttributeToNameOfMissingField(complaint argument.ProviderComplaint) (edited bool) {
	if !complaint.HasSubject || !complaint.Named[0].IsSetIn(m.written) {
		return false
	}
	for _, sibling := range m.argumentsInBlock(complaint.Named[0].Parent) {
		if value := m.values.FindCandidateEqualToArgumentName(sibling, complaint.Named[0]); !value.IsNull() && m.mayEditArgument(sibling) && !compare.Equal(value, sibling.FirstValueIn(m.written)) {
			return m.setArgument(sibling, value)
		}
	}
	return false
}

// makeReferenceMatchBlockName handles an argument that must name another block, as a volume mount names a volume. It
// makes the two names agree, and adds the other block if it is missing.
func (m *rejectedEditFixer) makeReferenceMatchBlockName(complaint argument.ProviderComplaint) (edited bool) {
	if !complaint.HasSubject || complaint.Named[0].IsSetIn(m.Config) || m.mustNotBeEdited(complaint.Named[0]) {
		return false
	}
	name := m.tree.FindNameAttributeOfReferencedBlock(complaint.Named[0])
	if name == nil || name.IsSecret() || !m.mayEditArgument(name) || m.coverage.isSkipped(name.Parent) {
		return false
	}
	if !name.IsSetIn(m.written) {
		return m.setArgument(name, complaint.Named[0].FirstValueIn(m.written))
	}
	return !compare.Equal(name.FirstValueIn(m.written), complaint.Named[0].FirstValueIn(m.written)) &&
		m.setArgument(complaint.Named[0], name.FirstValueIn(m.written))
}

// addMissingMapKey handles a provider error that says a map argument lacks a key. It sets the argument to a map that
// has the key, which it copies from another place in the user's configuration.
func (m *rejectedEditFixer) addMissingMapKey(complaint argument.ProviderComplaint) (edited bool) {
	if complaint.Key == "" || !complaint.HasSubject {
		return false
	}
	for _, a := range slices.Concat(complaint.Named[:1], complaint.Named[0].Children) {
		if value := m.values.FindConfiguredMapWithKey(a, complaint.Key); !value.IsNull() && !m.isUnchangeableArgument(a) && !compare.Equal(value, a.FirstValueIn(m.written)) {
			return m.setArgument(a, value)
		}
	}
	return false
}

func (m *rejectedEditFixer) setArgument(a *argument.Argument, value cty.Value) (edited bool) {
	m.edits[a], m.changed = value, append(m.changed, a)
	return true
}

func (m *rejectedEditFixer) useNextCandidateValue(a *argument.Argument, errorText string, providerErr error) (edited bool) {
	m.firstRefusals[a] = cmp.Or(m.firstRefusals[a], providerErr)
	return m.values.RejectCurrentValueAndAdvance(a, errorText) && m.setArgument(a, m.values.CurrentValueFor(a))
}

// mayEditArgument reports whether an argument may be edited to make the provider accept the arguments being tested.
func (m *rejectedEditFixer) mayEditArgument(a *argument.Argument) bool {
	return !slices.ContainsFunc(m.targets, a.Encloses) && !m.isUnchangeableArgument(a) && m.dropped[a] == nil
}

func (m *rejectedEditFixer) isUnchangeableArgument(a *argument.Argument) bool {
	return m.coverage.isSkipped(a) || m.mustNotBeEdited(a)
}

// satisfyOnlyAllowedWhenError handles a refusal such as "only allowed when type is X", by setting type to X.
func (m *rejectedEditFixer) satisfyOnlyAllowedWhenError(complaint argument.ProviderComplaint) (edited bool) {
	isOnlyTarget := len(m.targets) == 1 && complaint.Condition == m.targets[0]
	if complaint.Condition == nil || m.isUnchangeableArgument(complaint.Condition) || isOnlyTarget {
		return false
	}
	value := m.values.ValueFromWordInError(complaint.Condition, complaint.Word)
	return !value.IsNull() && !compare.Equal(value, complaint.Condition.FirstValueIn(m.written)) && m.setArgument(complaint.Condition, value)
}

// removeConflictingArgument removes the argument that the provider says conflicts with a tested one. It reports
// whether it changed anything.
func (m *rejectedEditFixer) removeConflictingArgument(complaint argument.ProviderComplaint) (edited bool) {
	// For an error like "x may not be set when y is Z", try another value for the argument y. Removing y would not help
	// if y is required.
	if condition := conditionArgumentOfNotAllowedWhenError(complaint); condition != nil && slices.Contains(m.targets, complaint.Named[0]) && !m.edits[condition].IsNull() {
		return m.useNextCandidateValue(condition, "", nil)
	}
	i := slices.IndexFunc(complaint.Named, func(a *argument.Argument) bool {
		return a.IsOptional() && a.IsSetIn(m.written) && m.mayEditArgument(a)
	})
	if i >= 0 {
		return m.setArgument(complaint.Named[i], argument.Absent)
	}
	// An error such as "may not specify more than 1 volume type" does not name the conflicting block. Look for it among
	// the siblings of the block that the probe command added.
	for around := m.firstArgumentUnderTest(); around != nil; around = around.Parent {
		isSubject := len(complaint.Named) > 0 && slices.Contains([]*argument.Argument{around, around.Parent}, complaint.Named[0])
		if !isSubject || !around.HasNestedArguments() || around.Parent == nil || around.IsSetIn(m.Config) {
			continue
		}
		for _, rival := range around.Parent.Children {
			if rival.HasNestedArguments() && rival.IsOptional() && rival.IsSetIn(m.written) && m.mayEditArgument(rival) {
				return m.setArgument(rival, argument.Absent)
			}
		}
	}
	return false
}

// conditionArgumentOfNotAllowedWhenError returns the argument y from an error like "x may not be set when y is Z",
// or nil.
func conditionArgumentOfNotAllowedWhenError(complaint argument.ProviderComplaint) *argument.Argument {
	if !complaint.HasSubject || !strings.Contains(complaint.Text, " when ") {
		return nil
	}
	if i := slices.IndexFunc(complaint.Named[1:], func(a *argument.Argument) bool {
		return a.Parent == complaint.Named[0].Parent && !a.HasNestedArguments()
	}); i >= 0 {
		return complaint.Named[1+i]
	}
	return nil
}

func (m *rejectedEditFixer) firstArgumentUnderTest() *argument.Argument {
	if len(m.targets) == 0 {
		return nil
	}
	return m.targets[0]
}

// addMissingArgument sets an argument that the provider's error says is missing. If the error names a block that the
// probe command has already added, it sets one more argument inside that block.
func (m *rejectedEditFixer) addMissingArgument(complaint argument.ProviderComplaint) (handled bool) {
	canAdd := func(a *argument.Argument) bool {
		_, edited := m.edits[a]
		hasContent := a.HasNestedArguments() || !compare.IsNullOrZeroValue(a.FirstValueIn(m.written))
		isSet := hasContent && a.IsSetIn(m.written)
		return !edited && !isSet && m.mayEditArgument(a)
	}
	if len(complaint.Named) > 0 && slices.Contains(m.changed, complaint.Named[0]) {
		return true
	}
	candidates := slices.Clone(complaint.Named)
	if len(complaint.Named) > 0 && !complaint.Named[0].IsSetIn(m.Config) {
		candidates = append(candidates, complaint.Named[0].Children...)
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
	return m.setArgument(wanted, m.values.CurrentValueFor(wanted))
}

// tryNextValueForRejectedArgument gives the next candidate value to the argument that the provider's error blames. An
// argument that still has the user's own value is left alone.
func (m *rejectedEditFixer) tryNextValueForRejectedArgument(complaint argument.ProviderComplaint, providerErr error) (handled bool) {
	named := complaint.Named
	if complaint.HasSubject && !named[0].HasNestedArguments() {
		// If the API rejects an argument that the configuration does not set, the provider must have sent the
		// argument's zero value. In that case, give the argument a value.
		named = named[:1]
		if !named[0].IsSetIn(m.written) {
			return m.addMissingArgument(argument.ProviderComplaint{Named: named})
		}
	}
	for _, a := range named {
		edit, edited := m.edits[a]
		isFilled := !a.IsSetIn(m.Config) && a.IsSetIn(m.written)
		switch {
		case slices.Contains(m.changed, a):
			return true
		case a.HasNestedArguments(), !edited && !isFilled, edited && edit.IsNull():
		case m.useNextCandidateValue(a, complaint.Text, providerErr):
			return true
		case slices.Contains(m.targets, a):
			m.dropped[a], m.targets, m.changed = providerErr, argumentsExcept(m.targets, []*argument.Argument{a}), append(m.changed, a)
			delete(m.edits, a)
			return true
		case a.IsOptional():
			return m.setArgument(a, argument.Absent)
		}
	}
	return false
}
