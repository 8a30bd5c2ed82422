package finding

import "slices"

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

// Page is the address of the kind's page in the manual.
func (k Kind) Page() string {
	return "https://github.com/tfwitness/tfwitness/blob/main/docs/findings/" + string(k) + ".md"
}

// Rank is higher for a graver severity, and 0 for one that is not known.
func (s Severity) Rank() int {
	return slices.Index([]Severity{Note, Warning, Error}, s) + 1
}
