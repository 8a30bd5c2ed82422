package why

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/edit"
	"github.com/tfwitness/tfwitness/internal/why/cause"
	"github.com/tfwitness/tfwitness/internal/why/remedy"
	"github.com/tfwitness/tfwitness/internal/why/source"
)

// DescribedFix is a proposed fix of the configuration, together with the description and source location that are shown
// to the user.
type DescribedFix struct {
	*remedy.Fix
	// Subject names the argument or block that the fix is for, as in "protocol of aws_security_group_rule.web". It is
	// redacted, and so is safe to print on the terminal.
	Subject string
	// File and Line give the location of the fix's first edit. If the fix has no edits, they give the location of the
	// root cause that the fix addresses.
	File string
	Line int
	// Preview shows the old and the new value, as in `"tcp" -> "TCP"`, redacted so that it is safe to print on the
	// terminal. It is empty unless the fix writes a remote object's value into an argument.
	Preview string
	// Key is a string by which the same fix can be recognized after Terraform has planned again. It contains no line
	// number, because applying other fixes can shift the lines.
	Key string
}

// proposeFixes works out which edits of the configuration would remove the given root causes. It stores these fixes in
// e, indexed by cause and by argument, so that they can be attached to findings later.
func (e *planExplainer) proposeFixes(current *source.EvaluatedConfigVersion, causes []*cause.Cause) {
	e.proposals = remedy.Propose(remedy.Input{
		Project: e.Project, Current: current, Causes: causes, Secrets: e.Policy.Secrets,
		IsSecret: func(argument *cause.ChangedArgument) bool {
			_, isSecret := classifyIfArgumentIsSecret(argument)
			return isSecret
		},
	})
	e.suggested = map[*remedy.Fix]bool{}
	e.fixesByCause = map[*cause.Cause][]*remedy.Fix{}
	e.fixByArgument = map[causeAndArgument]*remedy.Fix{}
	for _, fix := range e.proposals.Fixes {
		e.fixesByCause[fix.Cause] = append(e.fixesByCause[fix.Cause], fix)
		for _, argument := range fix.Resolves {
			e.fixByArgument[causeAndArgument{fix.Cause, argument}] = fix
		}
	}
}

// causeAndArgument is a map key that pairs a root cause with one of the arguments that it changes.
type causeAndArgument struct {
	cause    *cause.Cause
	argument *cause.ChangedArgument
}

func (e *planExplainer) describeFix(fix *remedy.Fix) DescribedFix {
	described := DescribedFix{Fix: fix, Subject: fix.Cause.Subject, File: fix.Cause.At.Filename, Line: fix.Cause.At.Start.Line}
	if fix.Cause.Kind == finding.CauseDeferredRead {
		described.Subject = joinNamesAsEnglishList(fix.Cause.Others)
	} else if len(fix.Resolves) > 0 {
		argument := fix.Resolves[0]
		exposure, _ := redactionClassesOfArgumentValues(fix.Cause, argument)
		described.Subject = redactedArgumentPathText(argument, exposure, e.Policy.ForTerminalOutput()) + " of " + argument.Instance.Address
		described.Key = formatPathInHCLSyntax(argument.Path)
	}
	described.Key += " " + described.Subject + " " + fix.Action
	if len(fix.Edits) > 0 {
		described.Preview = e.previewOfValueChangeByFix(fix)
		described.File = fix.Edits[0].File
		described.Line = 1 + bytes.Count(e.proposals.Files[described.File].Text[:fix.Edits[0].Start], []byte("\n"))
	}
	return described
}

// previewOfValueChangeByFix returns a short, redacted text that shows how a fix changes an argument's value, such as
// `"tcp" -> "TCP"`. It returns "" unless the fix writes a remote object's value into an argument.
func (e *planExplainer) previewOfValueChangeByFix(fix *remedy.Fix) string {
	if !fix.WritesValueFromAPI || len(fix.Resolves) == 0 || fix.ExclusiveKey != "" {
		return ""
	}
	argument := fix.Resolves[0]
	printer := newValueDiffFormatter(fix.Cause, argument, e.Policy.ForTerminalOutput())
	return printer.formatRedactedValue(argument.Place.Written, printer.to).Text + " -> " + printer.formatRedactedValue(argument.Have, printer.from).Text
}

// suggestedFixesForChange returns the fixes to attach to the finding about one changed argument of a resource instance.
// argument is nil if the finding is about the whole instance.
func (e *planExplainer) suggestedFixesForChange(c *cause.Cause, change *cause.InstanceChange, argument *cause.ChangedArgument) []finding.SuggestedFix {
	fix := e.fixByArgument[causeAndArgument{c, argument}]
	if fixes := e.fixesByCause[c]; len(fixes) == 1 && len(fixes[0].Resolves) == 0 && change.Parent == nil {
		// The root cause has a single fix that is not tied to any argument, such as adding a moved block. Suggest that
		// fix for every resource that the cause changes directly.
		fix = fixes[0]
	}
	if fix == nil || len(fix.Edits) == 0 {
		return nil
	}
	suggested := finding.SuggestedFix{Summary: strings.ToUpper(fix.Action[:1]) + fix.Action[1:], Safety: fix.Safety}
	// Copy the fix's text edits into the finding, if the redaction policy allows showing them. Thousands of findings
	// can share one fix, so a long list of edits is copied only into the first of those findings.
	if isRepeat := e.suggested[fix] && len(fix.Edits) > maxRepeatedEdits; !isRepeat && e.mayShowEditsOfFixInReport(fix) {
		for _, name := range edit.NamesOfEditedFiles(fix.Edits) {
			suggested.Edits = append(suggested.Edits, finding.ConvertToLineAndColumnEdits(e.proposals.Files[name], fix.Edits)...)
		}
	}
	e.suggested[fix] = true
	return []finding.SuggestedFix{suggested}
}

// maxRepeatedEdits limits the size of a report in which many findings share one fix. If the fix has more text edits
// than this, they are listed only in the first of those findings.
const maxRepeatedEdits = 20

// mayShowEditsOfFixInReport reports whether the redaction policy allows a report to include the text edits of a fix.
// The edits may contain a value that was read from the remote object, which the policy may require to be hidden.
func (e *planExplainer) mayShowEditsOfFixInReport(fix *remedy.Fix) bool {
	if !fix.WritesValueFromAPI {
		return true
	}
	stored := redact.Outside
	if len(fix.Resolves) > 0 {
		_, stored = redactionClassesOfArgumentValues(fix.Cause, fix.Resolves[0])
	}
	return e.Policy.AllowsShowing(stored)
}

// safetyLevelOfEachDistinctFix returns one entry, safe or unsafe, for each fix that tfwitness can apply automatically.
// Several fixes with identical text edits get only one entry.
func safetyLevelOfEachDistinctFix(fixes []*remedy.Fix) []finding.FixSafety {
	var safeties []finding.FixSafety
	isCounted := map[string]bool{}
	for _, fix := range fixes {
		if identity := fmt.Sprint(fix.Edits); len(fix.Edits) > 0 && !isCounted[identity] {
			isCounted[identity] = true
			safeties = append(safeties, fix.Safety)
		}
	}
	return safeties
}
