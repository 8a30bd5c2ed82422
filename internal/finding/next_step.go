package finding

// NextStepForLostValue is the advice that is printed when a configured value was not stored, and it is not known
// whether the provider or the API is to blame.
const NextStepForLostValue = "Check whether the API allows this value, and report a bug to the provider if it does; ignore_changes would only hide the fault."

// AddDefaultAdviceToFindings fills in each finding's empty NextStep field, which advises the user what to do, with the
// standard advice for that kind of finding. It skips findings that explain a change in a plan.
func (r *Result) AddDefaultAdviceToFindings() {
	for i, f := range r.Findings {
		if f.NextStep == "" && f.Cause == "" {
			r.Findings[i].NextStep = defaultAdviceForFinding(f)
		}
	}
}

func defaultAdviceForFinding(f Finding) string {
	switch {
	case f.Kind == APIWarning:
		return "Change the configuration as the API's warning asks, or accept this finding if the warning does not concern you."
	case f.Kind == KnownFault:
		return "Check the value after the apply, or use a version of the provider that does not have this fault."
	case f.Kind == NotApplied:
		return "If the argument is left out or empty, write the value that you want. If the API takes a value only for a new object, use -replace."
	case f.Kind == PerpetualDiff:
		return "Run `tfwitness why` to learn the cause, and whether `tfwitness fix` can end it."
	case f.Kind != Changed && f.Kind != Dropped:
		return ""
	case f.LostBy == ByProvider:
		return "Try the provider's newest version, and if that does not help, write a bug report for it with --bug-reports."
	case f.LostBy == ByAPI:
		return "Look up in the API's documentation under which conditions it accepts this value."
	default:
		return NextStepForLostValue
	}
}
