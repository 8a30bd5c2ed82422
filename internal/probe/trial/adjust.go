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
	"github.com/tfwitness/tfwitness/internal/provider/refusal"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// rejectedConfigAdjuster adjusts a set of configuration edits after the provider has rejected them, following the hints in
// the provider's error message. For example, it adds an argument that the error says is missing.
type rejectedConfigAdjuster struct {
	*resourceArgumentTester
	// targets are the resource arguments that are being tested. Other arguments may be edited too, but only as a means
	// of getting the provider to accept values for the targets.
	targets []*argument.Argument
	edits   argument.Edits
	// dropped holds the tested arguments that were given up because the provider rejected every value, each with the
	// provider's last error.
	dropped map[*argument.Argument]error
	// firstRefusals holds the provider's first error for each argument. The report shows the first error and not the
	// last, because the first value tried is the one most likely to be valid.
	firstRefusals map[*argument.Argument]error

	// written is the configuration that the provider has just rejected. changed holds the arguments that have been
	// adjusted in response to that rejection.
	written cty.Value
	changed []*argument.Argument
}

func (t *resourceArgumentTester) parseProviderErrors(err error, config cty.Value) []argument.ParsedProviderError {
	if refusal := (*client.DiagnosticsError)(nil); errors.As(err, &refusal) {
		return t.tree.ParseProviderErrors(refusal.Errors, config)
	}
	return nil
}

// adjustEditsAfterError adjusts the configuration edits after the provider has rejected them. It reports whether the
// adjusted edits are worth another try.
func (m *rejectedConfigAdjuster) adjustEditsAfterError(providerErr error) (worthRetrying bool) {
	if isTimeLimitError(providerErr) || errors.As(providerErr, new(*ownership.UnchangeableArgument)) {
		return false
	}
	m.written, m.changed = m.configWithEdits(m.edits), nil
	for _, o := range m.parseProviderErrors(providerErr, m.written) {
		if !m.makeEditSuggestedByError(o) && !m.tryNextValueForRejectedArgument(o, providerErr) && m.errorForbidsBlockAddedForTest(o) {
			m.forbidden[o.Named[0]] = providerErr
			return false
		}
	}
	if len(m.changed) == 0 && len(m.targets) == 1 {
		return m.setArgumentToNextTestValue(m.targets[0], providerErr.Error(), providerErr)
	}
	return len(m.changed) > 0 && len(m.targets) > 0
}

// makeEditSuggestedByError makes the edit that the provider's error asks for, such as adding a missing argument. It
// reports whether it found such an edit.
func (m *rejectedConfigAdjuster) makeEditSuggestedByError(parsedError argument.ParsedProviderError) (handled bool) {
	switch {
	case m.setPrerequisiteArgumentNamedInError(parsedError):
		return true
	case parsedError.Sort == argument.Missing:
		return m.addMissingMapKey(parsedError) || m.setTypeAttributeToNameOfMissingField(parsedError) || m.addMissingArgument(parsedError)
	case parsedError.Sort == argument.NotFound:
		return m.fixReferenceToNameOfAnotherBlock(parsedError)
	case parsedError.Sort == argument.Conflict:
		return m.setTypeAttributeToNameOfTestedBlock(parsedError) || m.removeConflictingArgument(parsedError)
	default:
		return m.setTypeAttributeToNameOfTestedBlock(parsedError)
	}
}

// errorIsAboutBlockAddedForTest reports whether the provider's error is about a block that the probe command added to
// hold the tested arguments.
func (m *rejectedConfigAdjuster) errorIsAboutBlockAddedForTest(parsedError argument.ParsedProviderError) bool {
	return parsedError.HasSubject && parsedError.Named[0].HasNestedArguments() && !parsedError.Named[0].IsSetIn(m.Config) &&
		parsedError.Named[0].IsSameAsOrAncestorOf(m.firstArgumentUnderTest())
}

// errorForbidsBlockAddedForTest reports whether the provider's error says that a nested block, which the probe command
// added for a test, is not allowed at all. No change to the arguments inside the block would then help.
func (m *rejectedConfigAdjuster) errorForbidsBlockAddedForTest(parsedError argument.ParsedProviderError) bool {
	return parsedError.Sort == argument.Conflict && m.errorIsAboutBlockAddedForTest(parsedError) &&
		!slices.ContainsFunc(parsedError.Named[1:], parsedError.Named[0].IsSameAsOrAncestorOf) &&
		len(m.changed) == 0
}

// setTypeAttributeToNameOfTestedBlock handles a provider's error about a nested block that is allowed only if an
// attribute such as `type` names that block. For example, to test an `s3` block, it changes `type = "gcs"` to
// `type = "s3"` and removes the `gcs` block.
func (m *rejectedConfigAdjuster) setTypeAttributeToNameOfTestedBlock(parsedError argument.ParsedProviderError) (edited bool) {
	if !m.errorIsAboutBlockAddedForTest(parsedError) {
		return false
	}
	choice, found := parsedError.Named[0].FindAttributeSelectingSiblingBlock(m.argumentsInBlock(parsedError.Named[0].Parent), m.written)
	return found && m.mayEditArgument(choice.Attribute) && m.mayEditArgument(choice.Chosen) && m.setArgument(choice.Attribute, choice.Value) &&
		m.setArgument(choice.Chosen, argument.Absent)
}

// setTypeAttributeToNameOfMissingField handles an API error such as "http is required" when the configuration does set
// `http`. Some providers send such an attribute to the API only if another attribute names it, as in `type = "http"`.
// The method looks for that other attribute, and sets it to the name that the error mentions.
func (m *rejectedConfigAdjuster) setTypeAttributeToNameOfMissingField(parsedError argument.ParsedProviderError) (edited bool) {
	if !parsedError.HasSubject || !parsedError.Named[0].IsSetIn(m.written) {
		return false
	}
	for _, sibling := range m.argumentsInBlock(parsedError.Named[0].Parent) {
		if value := m.values.FindTestValueMatchingArgumentName(sibling, parsedError.Named[0]); !value.IsNull() && m.mayEditArgument(sibling) && !compare.Equal(value, sibling.FirstValueIn(m.written)) {
			return m.setArgument(sibling, value)
		}
	}
	return false
}

// fixReferenceToNameOfAnotherBlock handles a "not found" error about an argument that must equal the `name` of another
// nested block. For example, a Kubernetes `volume_mount` block must have the same name as a `volume` block. The method
// makes the two names equal, and adds the other block if it is missing.
func (m *rejectedConfigAdjuster) fixReferenceToNameOfAnotherBlock(parsedError argument.ParsedProviderError) (edited bool) {
	if !parsedError.HasSubject || parsedError.Named[0].IsSetIn(m.Config) || m.argumentMustNotBeEdited(parsedError.Named[0]) {
		return false
	}
	name := m.tree.FindNameAttributeOfReferencedBlock(parsedError.Named[0])
	if name == nil || name.IsSecret() || !m.mayEditArgument(name) || m.coverage.isSkipped(name.Parent) {
		return false
	}
	if !name.IsSetIn(m.written) {
		return m.setArgument(name, parsedError.Named[0].FirstValueIn(m.written))
	}
	return !compare.Equal(name.FirstValueIn(m.written), parsedError.Named[0].FirstValueIn(m.written)) &&
		m.setArgument(parsedError.Named[0], name.FirstValueIn(m.written))
}

// addMissingMapKey handles a provider error that says a map argument lacks a key. It searches the user's configuration
// for a map that has that key, and sets the argument to that map.
func (m *rejectedConfigAdjuster) addMissingMapKey(parsedError argument.ParsedProviderError) (edited bool) {
	if parsedError.Key == "" || !parsedError.HasSubject {
		return false
	}
	for _, a := range slices.Concat(parsedError.Named[:1], parsedError.Named[0].Children) {
		if value := m.values.FindMapInUserConfigContainingKey(a, parsedError.Key); !value.IsNull() && !m.isUnchangeableArgument(a) && !compare.Equal(value, a.FirstValueIn(m.written)) {
			return m.setArgument(a, value)
		}
	}
	return false
}

func (m *rejectedConfigAdjuster) setArgument(a *argument.Argument, value cty.Value) (edited bool) {
	m.edits[a], m.changed = value, append(m.changed, a)
	return true
}

func (m *rejectedConfigAdjuster) setArgumentToNextTestValue(a *argument.Argument, errorText string, providerErr error) (edited bool) {
	// An error that lists the allowed values only says that the guess was wrong. The report should show why an allowed
	// value was refused.
	if len(refusal.AllowedValuesListedIn(errorText)) == 0 {
		m.firstRefusals[a] = cmp.Or(m.firstRefusals[a], providerErr)
	}
	return m.values.MoveToNextValueAfterRejection(a, errorText) && m.setArgument(a, m.values.ValueToTryForArgument(a))
}

// mayEditArgument reports whether an argument may be edited to make the provider accept the arguments being tested.
func (m *rejectedConfigAdjuster) mayEditArgument(a *argument.Argument) bool {
	return !slices.ContainsFunc(m.targets, a.IsSameAsOrAncestorOf) && !m.isUnchangeableArgument(a) && m.dropped[a] == nil
}

func (m *rejectedConfigAdjuster) isUnchangeableArgument(a *argument.Argument) bool {
	return m.coverage.isSkipped(a) || m.argumentMustNotBeEdited(a)
}

// setPrerequisiteArgumentNamedInError handles a provider error such as "only allowed when mode is fast", by setting the
// argument `mode` to "fast".
func (m *rejectedConfigAdjuster) setPrerequisiteArgumentNamedInError(parsedError argument.ParsedProviderError) (edited bool) {
	isOnlyTarget := len(m.targets) == 1 && parsedError.Condition == m.targets[0]
	if parsedError.Condition == nil || m.isUnchangeableArgument(parsedError.Condition) || isOnlyTarget {
		return false
	}
	value := m.values.ConvertWordFromErrorToTestValue(parsedError.Condition, parsedError.Word)
	return !value.IsNull() && !compare.Equal(value, parsedError.Condition.FirstValueIn(m.written)) && m.setArgument(parsedError.Condition, value)
}

// removeConflictingArgument handles a provider error that says another argument conflicts with the argument being
// tested, by removing that other argument. It reports whether it changed the configuration.
func (m *rejectedConfigAdjuster) removeConflictingArgument(parsedError argument.ParsedProviderError) (edited bool) {
	// Handle a provider error of the form "x may not be set when y is Z", where x is the argument being tested. The
	// variable condition is the argument y. Give y another value instead of removing it, because y may be required.
	if condition := argumentWhoseValueForbidsAnother(parsedError); condition != nil && slices.Contains(m.targets, parsedError.Named[0]) && !m.edits[condition].IsNull() {
		return m.setArgumentToNextTestValue(condition, "", nil)
	}
	i := slices.IndexFunc(parsedError.Named, func(a *argument.Argument) bool {
		return a.IsOptional() && a.IsSetIn(m.written) && m.mayEditArgument(a)
	})
	if i >= 0 {
		return m.setArgument(parsedError.Named[i], argument.Absent)
	}
	// Some errors, such as "may not specify more than 1 volume type", report a conflict without naming the conflicting
	// block. To find that block, go outwards through the blocks that contain the tested argument, and look at the other
	// blocks next to each of them.
	for around := m.firstArgumentUnderTest(); around != nil; around = around.Parent {
		isSubject := len(parsedError.Named) > 0 && slices.Contains([]*argument.Argument{around, around.Parent}, parsedError.Named[0])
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

// argumentWhoseValueForbidsAnother returns the argument that a provider's error names after the word "when", such as
// `mode` in "size may not be set when mode is auto". It returns nil if there is no such argument.
func argumentWhoseValueForbidsAnother(parsedError argument.ParsedProviderError) *argument.Argument {
	if !parsedError.HasSubject || !strings.Contains(parsedError.Text, " when ") {
		return nil
	}
	if i := slices.IndexFunc(parsedError.Named[1:], func(a *argument.Argument) bool {
		return a.Parent == parsedError.Named[0].Parent && !a.HasNestedArguments()
	}); i >= 0 {
		return parsedError.Named[1+i]
	}
	return nil
}

func (m *rejectedConfigAdjuster) firstArgumentUnderTest() *argument.Argument {
	if len(m.targets) == 0 {
		return nil
	}
	return m.targets[0]
}

// addMissingArgument sets an argument that the provider's error says is missing. If the error names a block that the
// probe command has already added, it sets one more argument inside that block.
func (m *rejectedConfigAdjuster) addMissingArgument(parsedError argument.ParsedProviderError) (handled bool) {
	canAdd := func(a *argument.Argument) bool {
		_, edited := m.edits[a]
		hasContent := a.HasNestedArguments() || !compare.IsNullOrZeroValue(a.FirstValueIn(m.written))
		isSet := hasContent && a.IsSetIn(m.written)
		return !edited && !isSet && m.mayEditArgument(a)
	}
	if len(parsedError.Named) > 0 && slices.Contains(m.changed, parsedError.Named[0]) {
		return true
	}
	candidates := slices.Clone(parsedError.Named)
	if len(parsedError.Named) > 0 && !parsedError.Named[0].IsSetIn(m.Config) {
		candidates = append(candidates, parsedError.Named[0].Children...)
	}
	i := slices.IndexFunc(candidates, canAdd)
	if i < 0 {
		return false
	}
	wanted := candidates[i]
	for a, value := range m.editsThatAdd[wanted] {
		if wanted.IsSameAsOrAncestorOf(a) {
			m.edits[a] = value
		}
	}
	return m.setArgument(wanted, m.values.ValueToTryForArgument(wanted))
}

// tryNextValueForRejectedArgument finds the argument that the provider's error is about, and changes it to its next
// test value. It changes only values that the probe command chose, and never a value from the user's configuration.
func (m *rejectedConfigAdjuster) tryNextValueForRejectedArgument(parsedError argument.ParsedProviderError, providerErr error) (handled bool) {
	named := parsedError.Named
	if parsedError.HasSubject && !named[0].HasNestedArguments() {
		// The provider's error is about its first named attribute, so ignore any other arguments that the
		// error mentions.
		named = named[:1]
		// If the API rejected an attribute that the configuration does not set, the provider must have sent a zero
		// value for it. Give the attribute a real value.
		if !named[0].IsSetIn(m.written) {
			return m.addMissingArgument(argument.ParsedProviderError{Named: named})
		}
	}
	for _, a := range named {
		edit, edited := m.edits[a]
		isFilled := !a.IsSetIn(m.Config) && a.IsSetIn(m.written)
		switch {
		case slices.Contains(m.changed, a):
			return true
		case a.HasNestedArguments(), !edited && !isFilled, edited && edit.IsNull():
		case m.setArgumentToNextTestValue(a, parsedError.Text, providerErr):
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
