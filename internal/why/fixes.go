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

// DescribedFix is a proposed fix, with the words that name it in a message.
type DescribedFix struct {
	*remedy.Fix
	// Subject names the argument or the block that the fix is for. It is fit for the terminal.
	Subject string
	// File and Line are where the fix edits, or else where its cause is.
	File string
	Line int
	// Preview shows a short edit of a value, as in `"tcp" -> "TCP"`. It is fit for the terminal, and is empty for other
	// edits.
	Preview string
	// Key identifies the fix from one plan to the next, although other edits may have moved its line.
	Key string
}

// proposeFixes works out the fixes for the causes, and keeps them for the findings to refer to.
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

// causeAndArgument identifies one changed argument under one of its causes.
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
		described.Preview = e.previewOf(fix)
		described.File = fix.Edits[0].File
		described.Line = 1 + bytes.Count(e.proposals.Files[described.File].Text[:fix.Edits[0].Start], []byte("\n"))
	}
	return described
}

// previewOf returns the value that a fix writes, after the value that the configuration had, if it had one.
func (e *planExplainer) previewOf(fix *remedy.Fix) string {
	if !fix.WritesValueFromAPI || len(fix.Resolves) == 0 || fix.ExclusiveKey != "" {
		return ""
	}
	argument := fix.Resolves[0]
	printer := newValueDiffFormatter(fix.Cause, argument, e.Policy.ForTerminalOutput())
	return printer.formatRedactedValue(argument.Place.Written, printer.to).Text + " -> " + printer.formatRedactedValue(argument.Have, printer.from).Text
}

// suggestedFixesFor returns the fixes that the finding on one change carries. argument is nil for a whole resource.
func (e *planExplainer) suggestedFixesFor(c *cause.Cause, change *cause.InstanceChange, argument *cause.ChangedArgument) []finding.SuggestedFix {
	fix := e.fixByArgument[causeAndArgument{c, argument}]
	if fixes := e.fixesByCause[c]; len(fixes) == 1 && len(fixes[0].Resolves) == 0 && change.Parent == nil {
		// The fix is for the cause as a whole.
		fix = fixes[0]
	}
	if fix == nil || len(fix.Edits) == 0 {
		return nil
	}
	suggested := finding.SuggestedFix{Summary: strings.ToUpper(fix.Action[:1]) + fix.Action[1:], Safety: fix.Safety}
	// One fix may serve thousands of findings. Only the first of them carries a long list of edits.
	if isRepeat := e.suggested[fix] && len(fix.Edits) > maxRepeatedEdits; !isRepeat && e.mayReportEditsOf(fix) {
		for _, name := range edit.FilesOf(fix.Edits) {
			suggested.Edits = append(suggested.Edits, finding.TextEditsIn(e.proposals.Files[name], fix.Edits)...)
		}
	}
	e.suggested[fix] = true
	return []finding.SuggestedFix{suggested}
}

// maxRepeatedEdits is the most edits that a fix can have, and still be given in full with each of its findings.
const maxRepeatedEdits = 20

// mayReportEditsOf reports whether a report may hold the text that a fix writes.
func (e *planExplainer) mayReportEditsOf(fix *remedy.Fix) bool {
	if !fix.WritesValueFromAPI {
		return true
	}
	stored := redact.Outside
	if len(fix.Resolves) > 0 {
		_, stored = redactionClassesOfArgumentValues(fix.Cause, fix.Resolves[0])
	}
	return e.Policy.AllowsShowing(stored)
}

// safetiesOfDistinctFixes returns the safety of each fix that can be made. Fixes with the same edits count once.
func safetiesOfDistinctFixes(fixes []*remedy.Fix) []finding.FixSafety {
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
