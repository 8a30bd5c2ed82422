package why

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/why/cause"
	"github.com/tfwitness/tfwitness/internal/why/source"
	"github.com/tfwitness/tfwitness/internal/why/trace"
)

const (
	// longText is the length from which a changed string is shortened to the part that differs.
	longText = 60
	// contextRunes is how many unchanged characters are shown on each side of the differing part of a long string.
	contextRunes = 15
)

// valueDiffFormatter formats the parts in which two values differ, and hides whatever the redaction policy does not allow
// to be shown.
type valueDiffFormatter struct {
	policy redact.ValueDisplayPolicy
	// from and to classify the old and the new value for redaction, for example as sensitive or as a public literal.
	from, to redact.ValueConfidentiality
	// holdsSensitive is true if some part of the old or the new value is sensitive. For a collection, the report then
	// shows only the number of elements.
	holdsSensitive bool
	// mayShowKey reports whether the report may show the given key of a JSON or YAML document. If this function is nil,
	// all keys may be shown.
	mayShowKey func(key string) bool
}

// formatValueChangesOfArgument formats the old and new values of one changed argument for the report.
func (e *planExplainer) formatValueChangesOfArgument(c *cause.Cause, argument *cause.ChangedArgument, policy redact.ValueDisplayPolicy) []finding.ValueChange {
	if c.Kind == finding.CauseSensitivity || argument.StandsForSeveral {
		return nil
	}
	printer := newValueDiffFormatter(c, argument, policy)
	if _, isSecret := classifyIfArgumentIsSecret(argument); isSecret && slices.ContainsFunc(argument.Sources, mayComeFromMapWithSecretKeys) {
		printer.mayShowKey = e.wordAppearsInConfigFiles
	}
	path := redactedArgumentPathText(argument, printer.to, policy)
	if c.Kind == finding.CauseDrift && !compare.EqualIgnoringUnknownAndEmpty(argument.ValueInStateBeforeRefresh(), argument.Have) {
		// For drift, show the change that was made outside Terraform (from the state to the refreshed value), and not
		// the plan's reversal of it.
		printer.from, printer.to = printer.to, printer.from
		if printer.from == redact.Literal && !spelling.EqualIgnoringNotation(argument.ValueInStateBeforeRefresh(), argument.Want) {
			printer.from = redact.Outside
		}
		changes := printer.formatSmallestDifferences(path, argument.ValueInStateBeforeRefresh(), argument.Have)
		for i := range changes {
			changes[i].IsDrift = true
		}
		return changes
	}
	return printer.formatSmallestDifferences(path, argument.Have, argument.Want)
}

// mayComeFromMapWithSecretKeys reports whether a value comes from a map or an object whose keys may themselves be
// secret, such as a sensitive map from API tokens to roles. If the map is passed to jsonencode, those keys become field
// names in the JSON document, and must be hidden there.
func mayComeFromMapWithSecretKeys(origin *trace.ValueOrigin) bool {
	isCollection := origin.Now.Type() != cty.NilType && !origin.Now.Type().IsPrimitiveType()
	return isCollection || origin.IsSecret && len(origin.Holder.Keys) > 0 && !moduleFile.MatchString(origin.At.Filename)
}

// wordAppearsInConfigFiles reports whether the given text appears as a whole word in a configuration file such as main.tf.
// Such a word is safe to show in a report, because anyone who can read the configuration already sees it.
func (e *planExplainer) wordAppearsInConfigFiles(word string) bool {
	asWholeWord := regexp.MustCompile(`(^|[^\w-])` + regexp.QuoteMeta(word) + `($|[^\w-])`)
	for name, file := range e.Project.Tree.Files {
		if moduleFile.MatchString(name) && asWholeWord.Match(file.Bytes) {
			return true
		}
	}
	return false
}

func newValueDiffFormatter(c *cause.Cause, argument *cause.ChangedArgument, policy redact.ValueDisplayPolicy) valueDiffFormatter {
	printer := valueDiffFormatter{policy: policy, holdsSensitive: argument.Instance.HasSensitiveValueAtPath(argument.Path)}
	printer.to, printer.from = redactionClassesOfArgumentValues(c, argument)
	isFromSecret := slices.ContainsFunc(argument.Sources, func(origin *trace.ValueOrigin) bool { return origin.IsSecret })
	printer.holdsSensitive = printer.holdsSensitive || isFromSecret
	return printer
}

func (p valueDiffFormatter) formatRedactedValue(value cty.Value, exposure redact.ValueConfidentiality) redact.PrintableValue {
	isCollection := compare.IsKnownNonNull(value) && !value.Type().IsPrimitiveType()
	if p.holdsSensitive && isCollection && exposure != redact.Sensitive {
		return redact.DescribeBySizeOnly(value, "element")
	}
	return p.policy.FormatValueForDisplay(value, exposure, "element")
}

func (p valueDiffFormatter) formatAsOneWholeValueChange(path string, from, to cty.Value) []finding.ValueChange {
	return []finding.ValueChange{{Path: path, From: p.formatRedactedValue(from, p.from).Text, To: p.formatRedactedValue(to, p.to).Text}}
}

// formatSmallestDifferences compares two values, and formats only the parts that differ, such as single list elements,
// JSON fields or lines of text.
func (p valueDiffFormatter) formatSmallestDifferences(path string, from, to cty.Value) []finding.ValueChange {
	var found []finding.ValueChange
	switch {
	case !spelling.ParseJSONOrYAMLString(from).IsNull() && !spelling.ParseJSONOrYAMLString(to).IsNull():
		found = p.formatDifferingJSONOrYAMLFields(path, spelling.ParseJSONOrYAMLString(from), spelling.ParseJSONOrYAMLString(to))
	case p.holdsSensitive || p.from == redact.Sensitive || p.from == redact.Credential:
	case source.IsKnownListTupleOrSet(from) || source.IsKnownListTupleOrSet(to):
		found = p.formatAddedAndRemovedElements(path, from, to)
	case from.Type() == cty.String && to.Type() == cty.String && compare.IsKnownNonNull(from) && compare.IsKnownNonNull(to):
		found = p.formatDifferingLines(path, from, to)
	}
	if len(found) == 0 {
		return p.formatAsOneWholeValueChange(path, from, to)
	}
	return found
}

// formatDifferingJSONOrYAMLFields formats the fields that differ between two JSON or YAML documents. Field names are
// shown even when their values are hidden, unless a name itself contains a known secret.
func (p valueDiffFormatter) formatDifferingJSONOrYAMLFields(path string, from, to cty.Value) []finding.ValueChange {
	var found []finding.ValueChange
	for _, member := range compare.Diff(to, from) {
		isSameInPolicy := spelling.EqualIgnoringNotation(spelling.UnwrapSingleElementLists(member.Want), spelling.UnwrapSingleElementLists(member.Have))
		if member.Class != compare.Reordered && isSameInPolicy {
			continue
		}
		name := formatPathInHCLSyntax(member.Path)
		if p.policy.Secrets.AnyWholeSecretAppearsIn(name) || slices.ContainsFunc(member.Path, p.mustRedactKeyOfPathStep) {
			found = append(found, finding.ValueChange{Path: strings.TrimPrefix(path+" › a member whose name is not shown", " › ")})
			continue
		}
		inner := p
		if p.from != redact.Sensitive && (redact.PathNamesSuggestCredential(from, member.Path) || redact.PathNamesSuggestCredential(to, member.Path)) {
			inner.from, inner.to = redact.Credential, redact.Credential
		}
		if name != "" && path != "" {
			name = path + " › " + name
		}
		found = append(found, inner.formatSmallestDifferences(cmp.Or(name, path), member.Have, member.Want)...)
	}
	return slices.Compact(found)
}

func (p valueDiffFormatter) mustRedactKeyOfPathStep(step cty.PathStep) bool {
	key := compare.StepKey(step)
	return p.mayShowKey != nil && key.Type() == cty.String && !p.mayShowKey(key.AsString())
}

// formatAddedAndRemovedElements compares an old and a new list or set, and formats the elements that were added or
// removed. Either collection may be null.
func (p valueDiffFormatter) formatAddedAndRemovedElements(path string, from, to cty.Value) []finding.ValueChange {
	isCollection := func(value cty.Value) bool { return source.IsKnownListTupleOrSet(value) || value.IsNull() }
	if !isCollection(from) || !isCollection(to) {
		return nil
	}
	var found []finding.ValueChange
	for _, element := range elementsMissingFromOther(from, to) {
		found = append(found, finding.ValueChange{Path: path, From: p.formatRedactedValue(withoutEmptyAttributes(element), p.from).Text})
	}
	for _, element := range elementsMissingFromOther(to, from) {
		found = append(found, finding.ValueChange{Path: path, To: p.formatRedactedValue(withoutEmptyAttributes(element), p.to).Text})
	}
	return found
}

// elementsMissingFromOther returns the elements of a list or a set that have no counterpart in another.
func elementsMissingFromOther(collection, other cty.Value) []cty.Value {
	if collection.IsNull() {
		return nil
	}
	elements := collection.AsValueSlice()
	if other.IsNull() {
		return elements
	}
	partners := compare.MatchingElementIndexes(elements, other.AsValueSlice())
	var alone []cty.Value
	for i, element := range elements {
		if partners[i] < 0 {
			alone = append(alone, element)
		}
	}
	return alone
}

// withoutEmptyAttributes returns a block's value without its empty and unknown attributes. Most attributes of a typical
// block are one or the other, and would clutter the report.
func withoutEmptyAttributes(block cty.Value) cty.Value {
	switch {
	case source.IsKnownMapOrObject(block):
		attributes := map[string]cty.Value{}
		for name, value := range block.AsValueMap() {
			if lean := withoutEmptyAttributes(value); lean.IsWhollyKnown() && !compare.IsNullOrZeroLength(lean) {
				attributes[name] = lean
			}
		}
		return cty.ObjectVal(attributes)
	case source.IsKnownListTupleOrSet(block):
		elements := block.AsValueSlice()
		for i, element := range elements {
			elements[i] = withoutEmptyAttributes(element)
		}
		return cty.TupleVal(elements)
	default:
		return block
	}
}

// formatDifferingLines formats only the lines that differ between two long strings. If just one line differs, it
// formats only the differing part of that line. It returns nil if the strings are short or may hold a secret.
func (p valueDiffFormatter) formatDifferingLines(path string, from, to cty.Value) []finding.ValueChange {
	old, updated := from.AsString(), to.AsString()
	isLong := max(len(old), len(updated)) >= longText || strings.Contains(old+updated, "\n")
	// Do not shorten a string that may hold a secret, because redaction would not recognize a fragment of the secret.
	mayHoldSecret := redact.HoldsCredential(cty.TupleVal([]cty.Value{from, to})) || p.policy.Secrets.AnySecretOrFragmentAppearsIn(old) ||
		p.policy.Secrets.AnySecretOrFragmentAppearsIn(updated)
	if !isLong || mayHoldSecret {
		return nil
	}
	oldLines, newLines, start := trimCommonPrefixAndSuffix(strings.Split(old, "\n"), strings.Split(updated, "\n"), 0)
	if strings.Contains(old+updated, "\n") {
		path = strings.TrimPrefix(fmt.Sprintf("%s, line %d", path, start+1), ", ")
	}
	if len(oldLines) == 1 && len(newLines) == 1 {
		return p.formatAsOneWholeValueChange(
			path,
			differingPartOfLineWithContext(oldLines[0], newLines[0]),
			differingPartOfLineWithContext(newLines[0], oldLines[0]),
		)
	}
	return p.formatAddedAndRemovedElements(path, linesAsTupleValue(oldLines), linesAsTupleValue(newLines))
}

// trimCommonPrefixAndSuffix removes the prefix and the suffix that a and b have in common, but keeps contextLength
// elements of each. trimmedPrefixLength is how many elements it removed from the front.
func trimCommonPrefixAndSuffix[T comparable](a, b []T, contextLength int) (restOfA, restOfB []T, trimmedPrefixLength int) {
	for trimmedPrefixLength < min(len(a), len(b)) && a[trimmedPrefixLength] == b[trimmedPrefixLength] {
		trimmedPrefixLength++
	}
	end := 0
	for end < min(len(a), len(b))-trimmedPrefixLength && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	trimmedPrefixLength = max(0, trimmedPrefixLength-contextLength)
	end = max(0, end-contextLength)
	return a[trimmedPrefixLength : len(a)-end], b[trimmedPrefixLength : len(b)-end], trimmedPrefixLength
}

// differingPartOfLineWithContext returns the part of a long line that differs from another line, with a few characters
// of context on each side. It returns the whole line if both lines are short.
func differingPartOfLineWithContext(line, other string) cty.Value {
	if max(len(line), len(other)) < longText {
		return cty.StringVal(line)
	}
	runes := []rune(line)
	stretch, _, start := trimCommonPrefixAndSuffix(runes, []rune(other), contextRunes)
	text := string(stretch)
	if start > 0 {
		text = "…" + text
	}
	if start+len(stretch) < len(runes) {
		text += "…"
	}
	return cty.StringVal(text)
}

func linesAsTupleValue(lines []string) cty.Value {
	values := make([]cty.Value, len(lines))
	for i, line := range lines {
		values[i] = cty.StringVal(line)
	}
	return cty.TupleVal(values)
}

// formatOldAndNewValueOfEdit formats the old and the new value of the expression that the user edited. It returns nil
// if showing them could reveal a secret.
func (e *planExplainer) formatOldAndNewValueOfEdit(c *cause.Cause, policy redact.ValueDisplayPolicy) []finding.ValueChange {
	edit := c.Origin
	if edit == nil || !edit.IsEdit() || edit.IsComputed || editInvolvesSecretValue(c) || !edit.Now.IsWhollyKnown() || !edit.Then.IsWhollyKnown() {
		return nil
	}
	exposureIn := func(file string, value, other cty.Value) redact.ValueConfidentiality {
		if source.IsKnownListTupleOrSet(value) && source.IsKnownListTupleOrSet(other) && value.LengthInt() != other.LengthInt() {
			// When a list has grown or shrunk, the report shows only the added and removed elements. So decide on
			// redaction from those elements alone, and not from the whole list.
			value = cty.TupleVal(elementsMissingFromOther(value, other))
		}
		switch {
		case moduleFile.MatchString(file):
			return redact.Literal
		case isValuePrintedInPlanOutput(c, value):
			return redact.Outside
		default:
			return redact.Uncertain
		}
	}
	printer := valueDiffFormatter{
		policy: policy,
		from:   exposureIn(edit.EarlierFile, edit.Then, edit.Now),
		to:     exposureIn(edit.At.Filename, edit.Now, edit.Then),
	}
	isShown := func(value cty.Value, exposure redact.ValueConfidentiality) bool {
		return value.IsNull() || policy.AllowsShowing(exposure)
	}
	if !isShown(edit.Then, printer.from) || !isShown(edit.Now, printer.to) {
		return nil
	}
	return truncateValueChanges(printer.formatSmallestDifferences("", edit.Then, edit.Now))
}

// editInvolvesSecretValue reports whether the edited expression behind a root cause may hold a secret. That is so if
// the expression's value is derived from a secret, or is used in a sensitive argument.
func editInvolvesSecretValue(c *cause.Cause) bool {
	return c.Origin.IsSecret || slices.ContainsFunc(c.Changes, func(change *cause.InstanceChange) bool {
		return change.Parent == nil && slices.ContainsFunc(change.Arguments, func(argument *cause.ChangedArgument) bool {
			_, isSecret := classifyIfArgumentIsSecret(argument)
			return isSecret || argument.Instance.HasSensitiveValueAtPath(argument.Path)
		})
	})
}

// isValuePrintedInPlanOutput reports whether Terraform's own plan output already prints every part of a value, in the
// changes that belong to the cause. If so, showing the value reveals nothing new.
func isValuePrintedInPlanOutput(c *cause.Cause, value cty.Value) bool {
	var printed strings.Builder
	for _, change := range c.Changes[:min(len(c.Changes), maxChangesSearched)] {
		printed.WriteString(change.Instance.Address)
		for _, argument := range change.Arguments {
			for _, leaf := range compare.PrimitiveLeaves(cty.TupleVal([]cty.Value{argument.Want, argument.Have})) {
				printed.WriteString("\n" + compare.PrimitiveAsString(leaf))
			}
		}
	}
	text := strings.ToLower(printed.String())
	for _, leaf := range compare.PrimitiveLeaves(value) {
		if !strings.Contains(text, strings.ToLower(compare.PrimitiveAsString(leaf))) {
			return false
		}
	}
	return true
}

// maxChangesSearched limits how many changed instances are searched to find out whether the plan output already prints
// an edited value.
const maxChangesSearched = 100
