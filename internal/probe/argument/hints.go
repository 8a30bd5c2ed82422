package argument

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/provider/refusal"
)

// maxChoices limits how many allowed values are tried when an argument's description or an error message lists them, as
// in "must be one of a, b, c".
const maxChoices = 6

// plainWord matches a short word that is safe to try as a value. It allows no dot, because a word with a dot
// could be a real host name.
var plainWord = regexp.MustCompile(`^[A-Za-z0-9*][\w:*+-]{0,39}$`)

// allowedValuesListedIn returns the allowed values that an argument's description or an error message lists, as in
// "must be one of a, b". It leaves out values that are unsafe to try, such as possible host names.
func (t *Tree) allowedValuesListedIn(descriptionOrError string, a *Argument) []string {
	choices := slices.DeleteFunc(refusal.AllowedValuesListedIn(descriptionOrError), func(word string) bool {
		isPath := a.mayAcceptKubernetesFieldPath() && t.isDottedPathIntoBlockOrMap(word)
		isUsable := isPath || plainWord.MatchString(word)
		return !isUsable || strings.HasPrefix(word, Prefix)
	})
	return choices[:min(len(choices), maxChoices)]
}

var (
	twoSteps  = regexp.MustCompile(`^[a-z]+\.[a-z-]+$`)
	fieldName = regexp.MustCompile(`(^|_)fields?(_|$)`)
)

// mayAcceptKubernetesFieldPath reports whether an argument may take a Kubernetes-style field path, such as
// "metadata.name", as its value. That is assumed if the name of the argument or of its block contains "field". Other
// arguments must not be tested with such values, because a server might treat the value as a host name.
func (a *Argument) mayAcceptKubernetesFieldPath() bool {
	blockSaysSo := a.Parent != nil && fieldName.MatchString(a.Parent.Field.Name)
	return blockSaysSo || fieldName.MatchString(a.Field.Name)
}

// isDottedPathIntoBlockOrMap reports whether a word is a dotted path like "limits.cpu" whose first part ("limits") is
// the name of a nested block or a map argument of this resource type.
func (t *Tree) isDottedPathIntoBlockOrMap(word string) bool {
	first, _, _ := strings.Cut(word, ".")
	return twoSteps.MatchString(word) && slices.ContainsFunc(t.All, func(a *Argument) bool {
		hasFields := a.HasNestedArguments() || a.Field.Type.IsMapType()
		return hasFields && a.Field.Name == first
	})
}

var fieldCue = regexp.MustCompile(`(?i)\bfield[ _]?(path|selector|label)\b`)

// suggestKubernetesFieldPathValues returns a value to try, such as "metadata.name", if an argument's name or an error
// message says that the argument takes a Kubernetes-style field path. Otherwise it returns nil.
func (t *Tree) suggestKubernetesFieldPathValues(argumentNameOrError string, a *Argument) []string {
	if a.mayAcceptKubernetesFieldPath() && fieldCue.MatchString(argumentNameOrError) {
		for _, block := range t.Top {
			if name := t.ArgumentNamed(block.Name + ".name"); name != nil && !block.IsOptional() {
				return []string{name.Name}
			}
		}
	}
	return nil
}

var defaultCue = regexp.MustCompile(`(?i)\bdefault|\bif (not |un)(set|specified|provided)|\bif (omitted|empty)`)

// DescriptionNamesDefault reports whether a sentence of the argument's description gives the value as its default.
func (a *Argument) DescriptionNamesDefault(value string) bool {
	asWord := regexp.MustCompile(`(^|[^\w-])` + regexp.QuoteMeta(strings.ToValidUTF8(value, "")) + `($|[^\w-])`)
	return slices.ContainsFunc(strings.Split(a.Field.Description, ". "), func(sentence string) bool {
		return defaultCue.MatchString(sentence) && asWord.MatchString(sentence)
	})
}
