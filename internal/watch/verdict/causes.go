package verdict

import (
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
)

const (
	looksAlike    = " An edit made on purpose looks the same."
	applyWillTell = " Apply it through tfwitness, which reads it back and settles the question."
)

// verdict is the cause of a change that a plan shows.
func verdict(severity finding.Severity, summary, detail string) judge.Cause {
	return judge.Cause{Seen: judge.InChange, Severity: severity, Summary: summary, Detail: detail}
}

// The verdicts on one argument. One without a severity is an error if it replaces the resource.
var (
	failedBefore = verdict("", "{path} never settles",
		"This very change was applied before, and did not hold. Applying it again will not settle it.")
	notTriedByUpdate = verdict(finding.Note, "{path} did not hold in the last apply",
		"No update has tried this change yet, so applying it may settle it."+applyWillTell)
	failedAsOtherwiseWritten = verdict(finding.Note, "{path} did not hold in the last apply",
		"Other arguments of this resource have been edited since, so this time it may hold."+applyWillTell)
	otherSpelling = verdict(finding.Warning, "{path} is only spelled differently",
		"If the API wrote it so, the value is in force, and every plan will show this change."+looksAlike)
	managedTwice = verdict(finding.Warning, "{path} is managed twice",
		"What this change would take away is what another resource writes."+looksAlike)
	drift = verdict(finding.Warning, "{path} has drifted",
		"The configuration agrees with the state, but the object no longer does. Either something else has changed it, or the last apply"+
			" stored what it asked for and not what the API kept, and then it may not settle."+applyWillTell)
	edit = verdict(finding.Note, "{path} looks edited",
		"The configuration differs from what is stored. If you changed it, applying should settle that. If you did not, it may not settle:"+
			" a plan cannot tell an edit from a value that did not hold."+applyWillTell)
	unknownYet = verdict(finding.Note, "{path} is not known yet",
		"It is made from something that is known only after the apply. If that is timestamp() or uuid(), it may not settle.")
	follows = verdict(finding.Note, "{path} follows another change",
		"It is made from a resource that changes in this plan, and settles when that one does.")
	computedAnew = verdict(finding.Note, "{path} is computed anew",
		"No argument differs, yet the provider plans a new computed value. It may have seen a change of its own, as in a file, or it may not settle."+applyWillTell)
)

// The verdicts on a whole resource.
var (
	goneAgain = verdict("", "The resource never settles",
		"It was created before, and was gone when it was read back. Creating it again will not settle that.")
	gone = verdict(finding.Warning, "The resource has vanished",
		"It is in the state, but the provider no longer finds it. Either something else has removed it, or it was never there, and then it may not settle."+applyWillTell)
	created = verdict(finding.Note, "The resource is new",
		"It is in the configuration, and not yet in the state.")
	leaves = verdict(finding.Note, "The resource leaves the state",
		"It is in the state, and no longer in the configuration.")
	tainted = verdict(finding.Note, "The resource is tainted",
		"Its creation failed part of the way, or someone marked it, so it is replaced. If the cause is still there, it may not settle.")
	replacedOnDemand = verdict(finding.Note, "The resource is replaced on demand",
		"No argument differs. The engine replaces it because of -replace or replace_triggered_by.")
)
