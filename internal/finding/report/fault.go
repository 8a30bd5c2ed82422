package report

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

// findingsFromSameSourceLine holds the findings that one line of source causes in several resource instances or module
// calls. Reports print the first in full, and only name the others.
type findingsFromSameSourceLine []ReportedFinding

// namesAndNumbers matches quoted names and numbers. Two API warnings that differ only in these are the same
// warning about different objects.
var namesAndNumbers = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\"[^\"]*\"|`[^`]*`|\\d+") })

// sourceLineGroupKey returns a key for grouping findings. The key is equal for findings that describe the same fault on
// the same source line. It is empty for a finding that must not be grouped.
func (e ReportedFinding) sourceLineGroupKey() string {
	// Never group a finding without an address, or a finding of `tfwitness check` (which has a non-nil Inputs field).
	// Each finding of that command lists its own variable values, and already covers all instances of a resource block.
	if e.Inputs != nil || e.Address == "" {
		return ""
	}
	steps := strings.Split(addrs.WithoutIndexesAndKeys(e.Address), ".")
	parts := []string{
		e.Root, string(e.Kind), string(e.Severity), strings.Join(steps[max(0, len(steps)-2):], "."),
		addrs.WithoutIndexesAndKeys(e.Path), addrs.WithoutIndexesAndKeys(e.Summary), fmt.Sprint(e.Line, e.Replaces), e.File,
	}
	if e.ModuleCall != nil {
		// `terraform init` downloads a module into a separate folder for each module call. Compare only the file's base
		// name, so that the copies count as one file.
		parts[len(parts)-1] = path.Base(e.File)
	}
	if e.Kind == finding.APIWarning {
		parts = append(parts, namesAndNumbers().ReplaceAllString(e.Detail, ""))
	}
	return strings.Join(parts, "\x00")
}

// groupBySourceLine groups the findings that one line of source causes, and keeps their order.
func groupBySourceLine(entries []ReportedFinding) []findingsFromSameSourceLine {
	var all []findingsFromSameSourceLine
	// Two warnings that an API gives about one resource are two faults, however alike they read.
	timesSeen := map[[2]string]int{}
	keyOf := func(e ReportedFinding) string {
		key := e.sourceLineGroupKey()
		if key == "" || e.Kind != finding.APIWarning {
			return key
		}
		timesSeen[[2]string{key, e.Address}]++
		return fmt.Sprint(key, timesSeen[[2]string{key, e.Address}])
	}
	for _, f := range groupFindingsByKey(entries, keyOf) {
		// Reports print only the first finding of each group in full, so move the most informative finding to the
		// front. That is the one with the most rows in its table of the attribute's value as configured, planned, sent
		// to the API and stored.
		for i := range f {
			if len(f[i].Trail) > len(f[0].Trail) {
				f[0], f[i] = f[i], f[0]
			}
		}
		all = append(all, f)
	}
	return all
}

// sentenceNamingOtherResources returns a sentence that lists the resources of all findings in the group except the
// first, naming at most maxNamed of them. If a resource got its value from a different line than the first finding did,
// that line is given too. The result is empty for a group with one finding.
func (f findingsFromSameSourceLine) sentenceNamingOtherResources(maxNamed int) string {
	var names []string
	for _, e := range f[1:] {
		name := e.Address
		if e.Subject() != f[0].Subject() {
			name += " " + e.Subject()
		}
		if e.Input != nil && (f[0].Input == nil || *e.Input != *f[0].Input) {
			name += " (" + fileAndLine(e.Input.File, e.Input.Line) + ")"
		}
		names = append(names, name)
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("The same fault is in %s: %s.", phrase.CountWithNoun(len(names), "more place"), phrase.JoinFirstFewAndCountRest(names, maxNamed))
}

// separateNotesFromErrorsAndWarnings divides findings by severity. It returns the errors and warnings in one list, and
// the findings with the severity "note" in another.
func separateNotesFromErrorsAndWarnings(entries []ReportedFinding) (errorsAndWarnings, notes []ReportedFinding) {
	isNote := func(e ReportedFinding) bool { return e.Severity == finding.Note }
	return slices.DeleteFunc(slices.Clone(entries), isNote), slices.DeleteFunc(slices.Clone(entries), func(e ReportedFinding) bool { return !isNote(e) })
}
