package why

import (
	"cmp"
	"fmt"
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
	// longText is the length from which only the part of a string that differs is shown.
	longText = 60
	// contextRunes is how much of a long string is shown on each side of that part.
	contextRunes = 15
)

// valuePrinter shows the smallest difference between two values, as far as a policy allows.
type valuePrinter struct {
	policy redact.Policy
	// from and to are the exposures of the old and of the new value.
	from, to redact.Exposure
	// holdsSensitive is set if some part of the values is sensitive, so that of a collection only its size may be shown.
	holdsSensitive bool
}

// valueChanges shows what the plan changes in one argument.
func (e *explainer) valueChanges(c *cause.Cause, argument *cause.Argument, policy redact.Policy) []finding.ValueChange {
	if c.Kind == finding.CauseSensitivity || argument.StandsForSeveral {
		return nil
	}
	printer := newValuePrinter(c, argument, policy)
	path := pathOf(argument, printer.to, policy)
	if c.Kind == finding.CauseDrift && !compare.Alike(argument.Stored(), argument.Have) {
		// What is of interest is what the other party did, and not what the plan does about it.
		printer.from, printer.to = printer.to, printer.from
		if printer.from == redact.Literal && !spelling.Same(argument.Stored(), argument.Want) {
			printer.from = redact.Outside
		}
		changes := printer.differences(path, argument.Stored(), argument.Have)
		for i := range changes {
			changes[i].IsDrift = true
		}
		return changes
	}
	return printer.differences(path, argument.Have, argument.Want)
}

func newValuePrinter(c *cause.Cause, argument *cause.Argument, policy redact.Policy) valuePrinter {
	printer := valuePrinter{policy: policy, holdsSensitive: argument.Instance.HoldsSensitive(argument.Path)}
	printer.to, printer.from = exposuresOf(c, argument)
	isFromSecret := slices.ContainsFunc(argument.Sources, func(origin *trace.Origin) bool { return origin.IsSecret })
	printer.holdsSensitive = printer.holdsSensitive || isFromSecret
	return printer
}

func (p valuePrinter) show(value cty.Value, exposure redact.Exposure) redact.PrintableValue {
	isCollection := compare.IsKnownNonNull(value) && !value.Type().IsPrimitiveType()
	if p.holdsSensitive && isCollection && exposure != redact.Sensitive {
		return redact.DescribeBySizeOnly(value, "element")
	}
	return p.policy.Show(value, exposure, "element")
}

func (p valuePrinter) wholeValueChange(path string, from, to cty.Value) []finding.ValueChange {
	return []finding.ValueChange{{Path: path, From: p.show(from, p.from).Text, To: p.show(to, p.to).Text}}
}

// differences returns the smallest parts in which two values differ.
func (p valuePrinter) differences(path string, from, to cty.Value) []finding.ValueChange {
	var found []finding.ValueChange
	switch {
	case !spelling.Document(from).IsNull() && !spelling.Document(to).IsNull():
		found = p.differingMembers(path, spelling.Document(from), spelling.Document(to))
	case p.holdsSensitive || p.from == redact.Sensitive || p.from == redact.Credential:
	case source.IsSequence(from) || source.IsSequence(to):
		found = p.differingElements(path, from, to)
	case from.Type() == cty.String && to.Type() == cty.String && compare.IsKnownNonNull(from) && compare.IsKnownNonNull(to):
		found = p.differingLines(path, from, to)
	}
	if len(found) == 0 {
		return p.wholeValueChange(path, from, to)
	}
	return found
}

// differingMembers returns the differences between two JSON or YAML documents. The names of their members are
// no secrets, so they are given even where the values are not.
func (p valuePrinter) differingMembers(path string, from, to cty.Value) []finding.ValueChange {
	var found []finding.ValueChange
	for _, member := range compare.Diff(to, from) {
		isSameInPolicy := spelling.Same(spelling.WithoutListsOfOne(member.Want), spelling.WithoutListsOfOne(member.Have))
		name := plainPathText(member.Path)
		if member.Class != compare.Reordered && isSameInPolicy {
			continue
		}
		if p.policy.Secrets.AppearWholeIn(name) {
			name = ""
		}
		inner := p
		if p.from != redact.Sensitive && (redact.IsCredentialAt(from, member.Path) || redact.IsCredentialAt(to, member.Path)) {
			inner.from, inner.to = redact.Credential, redact.Credential
		}
		if name != "" && path != "" {
			name = path + " › " + name
		}
		found = append(found, inner.differences(cmp.Or(name, path), member.Have, member.Want)...)
	}
	return found
}

// differingElements returns the elements that only one of two lists or sets has. Either may also be null.
func (p valuePrinter) differingElements(path string, from, to cty.Value) []finding.ValueChange {
	isCollection := func(value cty.Value) bool { return source.IsSequence(value) || value.IsNull() }
	if !isCollection(from) || !isCollection(to) {
		return nil
	}
	var found []finding.ValueChange
	for _, element := range elementsOnlyIn(from, to) {
		found = append(found, finding.ValueChange{Path: path, From: p.show(withoutEmptyAttributes(element), p.from).Text})
	}
	for _, element := range elementsOnlyIn(to, from) {
		found = append(found, finding.ValueChange{Path: path, To: p.show(withoutEmptyAttributes(element), p.to).Text})
	}
	return found
}

// elementsOnlyIn returns the elements of a list or a set that have no counterpart in another.
func elementsOnlyIn(collection, other cty.Value) []cty.Value {
	if collection.IsNull() {
		return nil
	}
	elements := collection.AsValueSlice()
	if other.IsNull() {
		return elements
	}
	partners := compare.MatchElements(elements, other.AsValueSlice())
	var alone []cty.Value
	for i, element := range elements {
		if partners[i] < 0 {
			alone = append(alone, element)
		}
	}
	return alone
}

// withoutEmptyAttributes leaves out of a block what is empty or not known yet, which is most of a typical block.
func withoutEmptyAttributes(block cty.Value) cty.Value {
	switch {
	case source.IsKeyed(block):
		attributes := map[string]cty.Value{}
		for name, value := range block.AsValueMap() {
			if lean := withoutEmptyAttributes(value); lean.IsWhollyKnown() && !compare.IsBlank(lean) {
				attributes[name] = lean
			}
		}
		return cty.ObjectVal(attributes)
	case source.IsSequence(block):
		elements := block.AsValueSlice()
		for i, element := range elements {
			elements[i] = withoutEmptyAttributes(element)
		}
		return cty.TupleVal(elements)
	default:
		return block
	}
}

// differingLines returns the lines in which two long texts differ, or the stretch in which two long lines do.
func (p valuePrinter) differingLines(path string, from, to cty.Value) []finding.ValueChange {
	old, updated := from.AsString(), to.AsString()
	isLong := max(len(old), len(updated)) >= longText || strings.Contains(old+updated, "\n")
	// A part of a secret would not be recognised by itself.
	mayHoldSecret := redact.HoldsCredential(cty.TupleVal([]cty.Value{from, to})) || p.policy.Secrets.AppearIn(old) || p.policy.Secrets.AppearIn(updated)
	if !isLong || mayHoldSecret {
		return nil
	}
	oldLines, newLines, start := withoutCommonEnds(strings.Split(old, "\n"), strings.Split(updated, "\n"), 0)
	if strings.Contains(old+updated, "\n") {
		path = fmt.Sprintf("%s, line %d", path, start+1)
	}
	if len(oldLines) == 1 && len(newLines) == 1 {
		return p.wholeValueChange(path, differingStretch(oldLines[0], newLines[0]), differingStretch(newLines[0], oldLines[0]))
	}
	return p.differingElements(path, asList(oldLines), asList(newLines))
}

// withoutCommonEnds cuts off what two sequences share at their start and at their end, except for some context.
// start is how much it has cut off at the start.
func withoutCommonEnds[T comparable](a, b []T, context int) (restOfA, restOfB []T, start int) {
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	end := 0
	for end < min(len(a), len(b))-start && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	start = max(0, start-context)
	end = max(0, end-context)
	return a[start : len(a)-end], b[start : len(b)-end], start
}

// differingStretch returns the part of a line that another line lacks, with a little of what stands around it.
func differingStretch(line, other string) cty.Value {
	if max(len(line), len(other)) < longText {
		return cty.StringVal(line)
	}
	runes := []rune(line)
	stretch, _, start := withoutCommonEnds(runes, []rune(other), contextRunes)
	text := string(stretch)
	if start > 0 {
		text = "…" + text
	}
	if start+len(stretch) < len(runes) {
		text += "…"
	}
	return cty.StringVal(text)
}

func asList(lines []string) cty.Value {
	values := make([]cty.Value, len(lines))
	for i, line := range lines {
		values[i] = cty.StringVal(line)
	}
	return cty.TupleVal(values)
}

// editedValues shows the old and the new value at the line of an edit, or nothing if that could give a secret away.
func (e *explainer) editedValues(c *cause.Cause, policy redact.Policy) []finding.ValueChange {
	edit := c.Origin
	if edit == nil || !edit.IsEdit() || edit.IsComputed || isSecretEdit(c) || !edit.Now.IsWhollyKnown() || !edit.Then.IsWhollyKnown() {
		return nil
	}
	exposureIn := func(file string, value, other cty.Value) redact.Exposure {
		if source.IsSequence(value) && source.IsSequence(other) && value.LengthInt() != other.LengthInt() {
			// Only the elements that have come or gone are shown.
			value = cty.TupleVal(elementsOnlyIn(value, other))
		}
		switch {
		case moduleFile.MatchString(file):
			return redact.Literal
		case showsInPlan(c, value):
			return redact.Outside
		default:
			return redact.Uncertain
		}
	}
	printer := valuePrinter{policy: policy, from: exposureIn(edit.EarlierFile, edit.Then, edit.Now), to: exposureIn(edit.At.Filename, edit.Now, edit.Then)}
	isShown := func(value cty.Value, exposure redact.Exposure) bool { return value.IsNull() || policy.Allows(exposure) }
	if !isShown(edit.Then, printer.from) || !isShown(edit.Now, printer.to) {
		return nil
	}
	return firstValues(printer.differences("", edit.Then, edit.Now))
}

// isSecretEdit reports whether the value of a cause's origin passes through a secret, or ends in a sensitive argument.
func isSecretEdit(c *cause.Cause) bool {
	return c.Origin.IsSecret || slices.ContainsFunc(c.Changes, func(change *cause.Change) bool {
		return change.Parent == nil && slices.ContainsFunc(change.Arguments, func(argument *cause.Argument) bool {
			_, isSecret := secrecyOf(argument)
			return isSecret || argument.Instance.HoldsSensitive(argument.Path)
		})
	})
}

// showsInPlan reports whether the engine's own plan prints all of a value among a cause's changes.
func showsInPlan(c *cause.Cause, value cty.Value) bool {
	var printed strings.Builder
	for _, change := range c.Changes[:min(len(c.Changes), maxChangesSearched)] {
		printed.WriteString(change.Instance.Address)
		for _, argument := range change.Arguments {
			for _, leaf := range compare.Leaves(cty.TupleVal([]cty.Value{argument.Want, argument.Have})) {
				printed.WriteString("\n" + compare.Text(leaf))
			}
		}
	}
	text := strings.ToLower(printed.String())
	for _, leaf := range compare.Leaves(value) {
		if !strings.Contains(text, strings.ToLower(compare.Text(leaf))) {
			return false
		}
	}
	return true
}

// maxChangesSearched is how many of a cause's changes are searched for an edited value.
const maxChangesSearched = 100
