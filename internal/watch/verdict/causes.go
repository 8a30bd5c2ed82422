package verdict

import (
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
)

const applyWillTell = " Apply it through tfwitness, which reads it back and settles the question."

// newPlannedChangeFindingText returns the message and severity for a finding about a change that the plan shows. If
// severity is empty, the finding is an error if the change replaces the resource, and otherwise a warning.
func newPlannedChangeFindingText(severity finding.Severity, summary, detail string) judge.LostValueCause {
	return judge.LostValueCause{Seen: judge.InChange, Severity: severity, Summary: summary, Detail: detail}
}

// These are the messages for a planned change that an earlier apply already attempted, and that did not take effect.
var (
	failedBefore = newPlannedChangeFindingText("", "{path} never settles",
		"This very change was applied before, and did not hold. Applying it again will not settle it.")
	notTriedByUpdate = newPlannedChangeFindingText(finding.Note, "{path} did not hold in the last apply",
		"Some APIs accept a value only in an update, so this apply may set it."+applyWillTell)
	failedAsOtherwiseWritten = newPlannedChangeFindingText(finding.Note, "{path} did not hold in the last apply",
		"Other arguments of this resource have been edited since, so this time it may hold."+applyWillTell)
	goneAgain = newPlannedChangeFindingText("", "The resource never settles",
		"It was created before, and was gone when it was read back. Creating it again will not settle that.")
)
