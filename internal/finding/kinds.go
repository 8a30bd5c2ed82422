package finding

import (
	"cmp"
	"slices"
)

// Kinds lists every kind of finding.
func Kinds() []Kind {
	return append([]Kind{Changed, Dropped, PerpetualDiff, NotApplied, APIWarning}, CheckKinds()...)
}

// CheckKinds lists the kinds that check finds.
func CheckKinds() []Kind {
	return []Kind{
		Conflict, InvalidValue, MissingRequired, EvalError, AlwaysOnDynamic,
		DeprecatedInUse, DeprecatedReachable, DeprecatedDormant,
	}
}

// Meaning says in one sentence what a finding of the kind tells.
func (k Kind) Meaning() string {
	meanings := map[Kind]string{
		Changed:             "Another value was stored than the one that was written.",
		Dropped:             "A value that was written was not stored.",
		PerpetualDiff:       "The resource is planned to change again right after its apply.",
		NotApplied:          "An update, emptying or removal left the old value in force.",
		APIWarning:          "The API warned, and the provider kept quiet.",
		Conflict:            "Some inputs set arguments that the provider refuses together.",
		InvalidValue:        "Some inputs give an argument a value that the provider refuses.",
		MissingRequired:     "Some inputs leave out an argument that the provider requires.",
		EvalError:           "An expression fails under some inputs.",
		AlwaysOnDynamic:     "No input can switch off a conditional dynamic block.",
		DeprecatedInUse:     "A deprecated argument is set under the default inputs.",
		DeprecatedReachable: "The module's own logic sets a deprecated argument under some inputs.",
		DeprecatedDormant:   "A deprecated argument is fed only by an input that is null by default.",
	}
	return cmp.Or(meanings[k], string(k))
}

// Homepage is the project's address.
const Homepage = "https://github.com/tfwitness/tfwitness"

// Page is the address of the kind's page in the manual.
func (k Kind) Page() string {
	return Homepage + "/blob/main/docs/findings/" + string(k) + ".md"
}

// Rank is higher for a graver severity, and 0 for one that is not known.
func (s Severity) Rank() int {
	return slices.Index([]Severity{Note, Warning, Error}, s) + 1
}
