package probe

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/sandbox"
	"github.com/tfwitness/tfwitness/internal/probe/trial"
	"github.com/tfwitness/tfwitness/internal/probe/writeup"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

const maxReason = 300

// RunResult holds the findings, the coverage table and the leftover objects of a finished probe.
type RunResult struct {
	finding.Result
	// Table is the coverage table, which says how many arguments were tested. It has one row for each probed resource
	// type, sorted by the type's name.
	Table []ResourceTypeCoverageRow
	// Left lists the remote objects that the probe command created and may have failed to destroy. Each of them is also
	// listed in Result.Unverified, the report's list of things that could not be checked.
	Left []finding.Unverified
	// Blocked is true if the probe command could test nothing, and at least one managed resource could not be created.
	Blocked bool
}

// ResourceTypeCoverageRow is one row of the report's coverage table. For one resource type, it gives the number of
// optional arguments, how many of them were tried, and how many showed a fault.
type ResourceTypeCoverageRow struct {
	Type                     string
	Arguments, Tried, Faulty int
	// NotTried maps a reason for not testing an argument, such as "refused" (the provider rejected every value), to the
	// number of arguments that were not tested for that reason.
	NotTried map[string]int
	// IsCutShort is true if the budget ran out before all the operations had been tried on the type.
	IsCutShort bool
}

// summarizeErrorForReport turns an error into one short line for the report. It removes secrets and the random parts of
// names, so the line is the same in every run.
func (p *Probe) summarizeErrorForReport(err error) string {
	return phrase.ShortenToOneLine(p.redactionPolicy().MaskConfidentialValues(p.names.MaskRandomSuffixes(err.Error())), maxReason)
}

// redactionPolicy returns the policy that decides which values a report may show.
func (p *Probe) redactionPolicy() redact.ValueDisplayPolicy {
	return redact.ValueDisplayPolicy{Secrets: p.options.Secrets, ShowValues: p.options.ShowValues}
}

func (p *Probe) buildResult(leftoverObjects []finding.Unverified, cleanedUpCount int, stopReason error) RunResult {
	o := RunResult{Left: leftoverObjects, Result: finding.Result{Root: p.plan.Invocation.RootDirKeepingSymlinks(), Engine: &p.plan.Engine}}
	for _, entry := range leftoverObjects {
		o.Unverified = append(o.Unverified, finding.Unverified{Address: entry.Address, Reason: "not removed: " + entry.Reason})
	}
	o.Unverified = slices.Concat(o.Unverified, p.plan.Unserved, p.module.Unexpanded)
	for _, r := range p.resources {
		problem := r.problem
		if !r.probed && r.isManaged() && !slices.Contains(p.options.ProbedElsewhere, r.typeName()) {
			problem = cmp.Or(problem, errSkipped)
		}
		if problem != nil && r.Resource.Provider != config.BuiltInProvider {
			o.Unverified = append(o.Unverified, finding.Unverified{Address: r.Address, Reason: "not probed: " + p.summarizeErrorForReport(problem)})
		}
	}
	for _, coverage := range slices.SortedFunc(maps.Values(p.coverages), func(a, b *trial.ArgumentTestCoverage) int { return cmp.Compare(a.Tree.Type, b.Tree.Type) }) {
		row := ResourceTypeCoverageRow{Type: coverage.Tree.Type, Arguments: len(coverage.Optional), NotTried: map[string]int{}}
		if err := parallel.RunRecoveringPanic(func() error { p.addFindingsToResult(&o, &row, coverage); return nil }); err != nil {
			o.Unverified = append(o.Unverified, finding.Unverified{Address: row.Type, Reason: p.summarizeErrorForReport(err)})
		}
		p.addArgumentCoverageToResult(&o, &row, coverage)
		row.IsCutShort = errors.Is(p.whyTestingOfTypeEnded(coverage), trial.ErrBudget)
		o.Table, o.Verified = append(o.Table, row), o.Verified+coverage.Resources
	}
	o.Blocked = o.Verified == 0 && stopReason == nil && slices.ContainsFunc(p.resources, func(r *resource) bool { return r.isManaged() && r.problem != nil })
	o.Scope.ProbedWithoutFault = p.probedWithoutFault
	o.Closing = summarizeProbeRunAsPhrases(o.Table, p.progress.Steps, cleanedUpCount, len(leftoverObjects), stopReason)
	return o
}

// probedWithoutFault reports whether this run has shown that an argument does not have a fault of the given kind.
func (p *Probe) probedWithoutFault(kind finding.Kind, address, path string) bool {
	name := addrs.WithoutIndexesAndKeys(path)
	for _, coverage := range p.coverages {
		if coverage.Tree.Type != addrs.ResourceType(address) || !coverage.ProvedArgumentHasNoFault(name) {
			continue
		}
		isUnread := slices.ContainsFunc(coverage.NeverRead, func(unread trial.ArgumentNeverRefreshedFromAPI) bool { return unread.Argument.Name == name })
		// A value that is never read back cannot be seen to be lost, so that is no proof of a fix either.
		return !isUnread && slices.Contains([]finding.Kind{finding.Dropped, finding.Changed, finding.NotApplied, finding.PerpetualDiff, finding.NeverRead}, kind)
	}
	return false
}

func (p *Probe) addFindingsToResult(result *RunResult, row *ResourceTypeCoverageRow, coverage *trial.ArgumentTestCoverage) {
	writer := writeup.FindingBuilder{
		Policy: p.redactionPolicy(), Variables: p.module.Variables, Configurations: p.options.BugReports,
	}
	restored := map[*writeup.ProbedResource]*writeup.ProbedResource{}
	at := func(address string) *writeup.ProbedResource {
		r := p.resources[slices.IndexFunc(p.resources, func(r *resource) bool { return r.Address == address })]
		return p.resourceWithRandomNameSuffixesRemoved(&r.ProbedResource, restored)
	}
	faulty := map[*argument.Argument]bool{}
	causes := writeup.CauseOfEachFault(coverage)
	for _, found := range coverage.Faults {
		f := writer.FindingForFault(at(found.Address), p.faultWithRandomNameSuffixesRemoved(found))
		if cause := causes[found]; cause != "" {
			f.FoldKey = strings.Join([]string{f.Address, string(f.Severity), cause}, " ")
		}
		result.Findings = append(result.Findings, f)
		if a := cmp.Or(coverage.Tree.ArgumentNamed(found.Name), found.Argument); f.Severity != finding.Note && a != nil {
			faulty[a] = true
		}
	}
	row.Faulty = len(faulty)
	for _, unread := range coverage.NeverRead {
		if !faulty[unread.Argument] {
			result.Findings = append(result.Findings, writeup.FindingForArgumentNeverRefreshedFromAPI(at(unread.Address), unread.Argument))
		}
	}
}

// addArgumentCoverageToResult counts a resource type's tried and untried arguments in row, and adds to result the
// reasons why arguments were not tried.
func (p *Probe) addArgumentCoverageToResult(result *RunResult, row *ResourceTypeCoverageRow, coverage *trial.ArgumentTestCoverage) {
	add := func(address, reason string) {
		result.Unverified = append(result.Unverified, finding.Unverified{Address: address, Reason: reason})
	}
	if coverage.Unfinished != nil {
		add(row.Type, "not finished: "+p.summarizeErrorForReport(coverage.Unfinished))
	}
	for _, loud := range coverage.LoudFaults {
		reason := "trying it made the provider crash"
		if !errors.Is(loud.Err, sandbox.ErrCrashed) {
			reason = "trying it shows a fault that is not silent: " + loud.Err.Error()
		}
		add(row.Type+"."+loud.Argument.Name, reason)
	}
	for _, a := range coverage.Optional {
		switch status := coverage.Status(a); status.Outcome {
		case trial.Tried:
			row.Tried++
		case trial.Refused:
			row.NotTried["refused"]++
			add(row.Type+"."+a.Name, "no value was accepted: "+p.summarizeErrorForReport(status.Reason))
		case trial.Withheld:
			row.NotTried["withheld"]++
			add(row.Type+"."+a.Name, "not tried, because "+p.summarizeErrorForReport(status.Reason))
		case trial.Skipped:
			row.NotTried["skipped"]++
			add(row.Type+"."+a.Name, errSkipped.Error())
		default:
			row.NotTried[p.whyResourceTypeWasNotFullyProbed(coverage)]++
		}
	}
}

func (p *Probe) whyTestingOfTypeEnded(coverage *trial.ArgumentTestCoverage) error {
	cause := coverage.Unfinished
	for _, r := range p.resources {
		if r.Schema == coverage.Tree.Schema {
			cause = cmp.Or(cause, r.problem)
		}
	}
	return cause
}

func (p *Probe) whyResourceTypeWasNotFullyProbed(coverage *trial.ArgumentTestCoverage) string {
	switch cause := p.whyTestingOfTypeEnded(coverage); {
	case errors.Is(cause, trial.ErrBudget):
		return "over the budget"
	case errors.Is(cause, ErrInterrupted):
		return "interrupted"
	case errors.Is(cause, sandbox.ErrStuck), errors.Is(cause, sandbox.ErrNameHeld):
		return "its copy could not be destroyed"
	case coverage.Resources == 0:
		return "no copy could be created"
	default:
		return "not reached"
	}
}

func summarizeProbeRunAsPhrases(table []ResourceTypeCoverageRow, createAndUpdateCount, cleanedUpCount, leftoverCount int, stopReason error) []string {
	var total ResourceTypeCoverageRow
	cutShort := 0
	for _, row := range table {
		total.Arguments += row.Arguments
		total.Tried += row.Tried
		total.Faulty += row.Faulty
		if row.IsCutShort {
			cutShort++
		}
	}
	var clauses []string
	if stopReason != nil {
		clauses = append(clauses, stopReason.Error())
	}
	clauses = append(
		clauses,
		fmt.Sprintf(
			"tried %d of %s of %s in %s",
			total.Tried,
			phrase.CountWithNoun(total.Arguments, "optional argument"),
			phrase.CountWithNoun(len(table), "type"),
			phrase.CountWithNoun(createAndUpdateCount, "step"),
		),
		fmt.Sprintf("%d faulty", total.Faulty),
	)
	if cutShort > 0 {
		clauses = append(clauses, "the budget cut "+phrase.CountWithNoun(cutShort, "type")+" short")
	}
	if cleanedUpCount > 0 {
		clauses = append(clauses, "cleaned up "+phrase.CountWithNoun(cleanedUpCount, "object")+" of an earlier probe")
	}
	if leftoverCount > 0 {
		return append(clauses, phrase.CountWithNoun(leftoverCount, "object")+" may be left")
	}
	return append(clauses, "every copy was destroyed")
}
