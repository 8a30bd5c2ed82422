package docrule

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/document"
)

var (
	// maskedValue matches what a provider or an API shows in place of a value that it hides.
	maskedValue = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\*{3}|•{3}|redacted|sensitive|^\W*(hidden|masked|encrypted|omitted)\W*$`)
	})
	// generatedID matches a UUID or a hash. An API returns such an id in place of a name that it has looked up.
	generatedID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[[:xdigit:]]{8}-[[:xdigit:]]{4}-|[[:xdigit:]]{16}`) })
	// serverOwnedName matches the normalised names of members that an API sets itself, whatever was written. Documents
	// that were exported from an API often still have them.
	serverOwnedName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(etag|revision|resourceversion|generation|iteration|selflink|(created|updated|modified|creation)(at|on|by|time|timestamp)?)$`)
	})
)

// choicesLeftToAPI lists the values that ask an API to choose, so that another value is expected to come back.
var choicesLeftToAPI = []string{"auto", "default", "latest", "current"}

// MembersLostIn returns the members that did not take effect, judging by another version of the document. It leaves out
// added members, and every difference that has a likely harmless explanation.
func (w ConfiguredJSONOrYAML) MembersLostIn(other cty.Value) []document.Difference {
	all := document.Compare(w.Value, other)
	if !slices.ContainsFunc(all, func(d document.Difference) bool { return d.Kind != document.Added }) {
		return nil
	}
	written, kept := countNamesAndValues(w.Value), countNamesAndValues(other)
	argumentsBesideDocument := w.collectArgumentsBesideDocument()
	var lost []document.Difference
	for _, d := range all {
		if d.Kind == document.Added || isUnderValueThatAPIMasks(other, d.Member) || argumentsBesideDocument.mayOverrideMember(d) {
			continue
		}
		isChanged := d.Kind == document.Changed && w.apiIsExpectedToReturnMember(d.Member, d.Written) && differsInMeaning(d)
		isGone := d.Kind == document.Missing && !wasReplacedInList(d, all) && w.hasValueMissingFromOtherDocument(d, written, kept)
		if isChanged || isGone {
			lost = append(lost, d)
		}
	}
	return lost
}

// apiIsExpectedToReturnMember reports whether an API should return a member as it was written. APIs keep credentials to themselves,
// and overwrite members such as a timestamp or a version counter.
func (w ConfiguredJSONOrYAML) apiIsExpectedToReturnMember(member cty.Path, value cty.Value) bool {
	name := lastKeyOf(member)
	isCounter := value.Type() == cty.Number && (normalise(name) == "version" || normalise(name) == "id")
	isCredential := redact.NameLooksSecret(name) || redact.PathNamesSuggestCredential(w.Value, member) || redact.HoldsCredential(value)
	return !isCounter && !serverOwnedName().MatchString(normalise(name)) && (!isCredential || isSettingNamedLikeCredential(name, value))
}

// isSettingNamedLikeCredential reports whether a member with a name such as token_ttl describes a credential, and does not hold one.
func isSettingNamedLikeCredential(name string, value cty.Value) bool {
	return value.Type() == cty.Bool || redact.NameLooksSecret(name) && name != "" && redact.NameDescribesCredential(name)
}

// differsInMeaning reports whether a member that came back with another value has really been changed.
func differsInMeaning(d document.Difference) bool {
	if !d.Written.Type().IsPrimitiveType() || !d.Other.Type().IsPrimitiveType() {
		// An API may accept a short form, such as a name, and return the long one, such as an object with that name.
		return false
	}
	written := strings.ToLower(compare.PrimitiveAsString(d.Written))
	returned := strings.ToLower(compare.PrimitiveAsString(d.Other))
	switch {
	case d.Written.Type() == cty.Bool:
		return returned == "true" || returned == "false"
	case returned == "", compare.IsNullOrZeroValue(d.Written), slices.Contains(choicesLeftToAPI, written):
		return false
	case isNumber(written) || isNumber(returned):
		// An API may accept the name of an enumerated value and return its number, or the reverse. So a word in place of a
		// number, or a number in place of a word, does not count as a difference.
		return isNumber(written) && isNumber(returned) && !strings.HasPrefix(returned, written+".") || d.Written.Type() == cty.Number && isNumber(returned)
	}
	if inner, isDocument := document.Parse(d.Written); isDocument {
		// The member is a document of its own, to which the API may have added members.
		innerReturned, _ := document.Parse(d.Other)
		return innerReturned.Value == cty.NilVal || len(ConfiguredJSONOrYAML{Document: inner, config: cty.EmptyObjectVal}.MembersLostIn(innerReturned.Value)) > 0
	}
	isExpanded := strings.Contains(returned, written)
	isLastPart := strings.HasSuffix(written, "/"+returned) || strings.HasSuffix(written, ":"+returned)
	return !isExpanded && !isLastPart && !generatedID().MatchString(returned)
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil
}

// isUnderValueThatAPIMasks reports whether a document has a mask such as "***" in place of a member, or of an object around it.
func isUnderValueThatAPIMasks(masked cty.Value, member cty.Path) bool {
	for end := 1; end <= len(member); end++ {
		value := compare.ValueAtPath(masked, member[:end])
		if compare.IsKnownNonNull(value) && value.Type() == cty.String && maskedValue().MatchString(value.AsString()) {
			return true
		}
	}
	return false
}

// wasReplacedInList reports whether a missing string is an element of a list that has gained other elements. The API
// has then probably expanded the string, as when "ALL" becomes a list of privileges.
func wasReplacedInList(missing document.Difference, all []document.Difference) bool {
	if !isListElement(missing.Member) || !missing.Written.Type().IsPrimitiveType() {
		return false
	}
	list := missing.Member[:len(missing.Member)-1]
	return slices.ContainsFunc(all, func(d document.Difference) bool {
		return d.Kind == document.Added && len(d.Member) == len(missing.Member) && d.Member.HasPrefix(list)
	})
}

func isListElement(member cty.Path) bool {
	return len(member) > 0 && compare.StepKey(member[len(member)-1]).Type() == cty.Number
}

// nameAndValueCounts says how often each member name and each value occurs in a document.
type nameAndValueCounts struct{ names, values map[string]int }

func countNamesAndValues(content cty.Value) nameAndValueCounts {
	counts := nameAndValueCounts{names: map[string]int{}, values: map[string]int{}}
	for path, value := range cty.DeepValues(content) {
		if value.IsNull() {
			continue
		}
		if !isListElement(path) {
			counts.names[normalise(lastKeyOf(path))]++
		}
		if value.IsKnown() && value.Type().IsPrimitiveType() {
			counts.values[strings.ToLower(compare.PrimitiveAsString(value))]++
		}
	}
	return counts
}

// hasValueMissingFromOtherDocument reports whether a missing member holds a value that the API has really dropped. An API may rename or
// move members, and leave out empty ones. So a value counts only if it is not empty, and if both its name and its text
// are rarer in the other document than in the written one.
func (w ConfiguredJSONOrYAML) hasValueMissingFromOtherDocument(missing document.Difference, written, kept nameAndValueCounts) bool {
	for inner, leaf := range compare.PrimitiveLeaves(missing.Written) {
		member := slices.Concat(missing.Member, inner)
		name := normalise(lastKeyOf(member))
		text := strings.ToLower(compare.PrimitiveAsString(leaf))
		isNameGone := kept.names[name] < written.names[name]
		isValueGone := leaf.Type() == cty.Bool || kept.values[text] < written.values[text]
		if len(inner) == 0 && isListElement(member) {
			// The list keeps its name when it loses an element, and an API may drop an element that is there twice.
			isNameGone, isValueGone = true, kept.values[text] == 0
		}
		if isNameGone && isValueGone && !compare.IsNullOrZeroValue(leaf) && w.apiIsExpectedToReturnMember(member, leaf) {
			return true
		}
	}
	return false
}

func lastKeyOf(member cty.Path) string {
	if keys := document.KeysOnPathToMember(member); len(keys) > 0 {
		return keys[len(keys)-1]
	}
	return ""
}

var wordSeparators = strings.NewReplacer("_", "", "-", "")

// normalise returns a member's name in a form that is the same for snake_case, camelCase and kebab-case.
func normalise(name string) string { return wordSeparators.Replace(strings.ToLower(name)) }
