package finding

import "slices"

// Kind is the category of a finding, such as "dropped" or "drift". Each kind has a page in docs/findings.
type Kind string

// These are the kinds of finding that the commands "apply", "plan", "validate", "why" and "explain" report.
const (
	Changed       Kind = "changed"
	Dropped       Kind = "dropped"
	PerpetualDiff Kind = "perpetual-diff"
	NotApplied    Kind = "not-applied"
	APIWarning    Kind = "api-warning"
	Drift         Kind = "drift"
	Pending       Kind = "pending"
	Avoidable     Kind = "avoidable"
)

// kindWithDescription pairs a kind of finding with a one-sentence explanation of it.
type kindWithDescription struct {
	kind    Kind
	meaning string
}

var watchKinds = []kindWithDescription{
	{Changed, "Another value was stored than the one that was written."},
	{Dropped, "A value that was written was not stored."},
	{PerpetualDiff, "The resource is planned to change again after every apply."},
	{NotApplied, "An update, emptying or removal left the old value in force."},
	{APIWarning, "The API warned, and the provider kept quiet."},
	{Drift, "The object has changed, or vanished, since the state was written."},
	{Pending, "The configuration differs from what is stored, and applying it may well settle that."},
	{Avoidable, "The plan destroys or replaces something that it need not."},
}

func kindsWithoutDescriptions(described []kindWithDescription) []Kind {
	kinds := make([]Kind, len(described))
	for i, d := range described {
		kinds[i] = d.kind
	}
	return kinds
}

// Kinds lists every kind of finding.
func Kinds() []Kind {
	return kindsWithoutDescriptions(slices.Concat(watchKinds, checkKinds, probeKinds))
}

// KindsMeaningValueDidNotTakeEffect lists the kinds of finding which say that a configured value did not take effect.
// One such value can be reported under several kinds over time: "dropped" when its resource is created, "not-applied"
// at the next update, and "perpetual-diff" or "drift" in a plan.
func KindsMeaningValueDidNotTakeEffect() []Kind {
	return []Kind{Changed, Dropped, NotApplied, PerpetualDiff, Drift}
}

// Description returns one sentence that explains this kind of finding. For an unknown kind it returns the kind's name.
func (k Kind) Description() string {
	for _, d := range slices.Concat(watchKinds, checkKinds, probeKinds) {
		if d.kind == k {
			return d.meaning
		}
	}
	return string(k)
}

// Homepage is the URL of the tfwitness project.
const Homepage = "https://github.com/tfwitness/tfwitness"

// DocumentationURL returns the URL of the manual's page about this kind of finding.
func (k Kind) DocumentationURL() string {
	return Homepage + "/blob/main/docs/findings/" + string(k) + ".md"
}
