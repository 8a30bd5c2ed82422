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

// sameLineFindings holds the findings that one line of source causes in several resource instances or module calls.
// Reports print the first in full, and only name the others.
type sameLineFindings []Entry

// namesAndNumbers matches quoted names and numbers. Two API warnings that differ only in these are the same
// warning about different objects.
var namesAndNumbers = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\"[^\"]*\"|`[^`]*`|\\d+") })

// sourceLineGroupKey returns a key that is equal for findings which belong in one sameLineFindings. It is empty for a
// finding that is never grouped.
func (e Entry) sourceLineGroupKey() string {
	// Findings of the check command are never grouped. Each has its own inputs, and is already about a whole
	// block.
	if e.Inputs != nil || e.Address == "" {
		return ""
	}
	steps := strings.Split(addrs.WithoutKeys(e.Address), ".")
	parts := []string{
		e.Root, string(e.Kind), string(e.Severity), strings.Join(steps[max(0, len(steps)-2):], "."),
		addrs.WithoutKeys(e.Path), addrs.WithoutKeys(e.Summary), fmt.Sprint(e.Line, e.Replaces), e.File,
	}
	if e.ModuleCall != nil {
		// init downloads a module into a separate folder for each call, so only the file's base name is the same.
		parts[len(parts)-1] = path.Base(e.File)
	}
	if e.Kind == finding.APIWarning {
		parts = append(parts, namesAndNumbers().ReplaceAllString(e.Detail, ""))
	}
	return strings.Join(parts, "\x00")
}

// groupBySourceLine groups the findings that one line of source causes, and keeps their order.
func groupBySourceLine(entries []Entry) []sameLineFindings {
	var all []sameLineFindings
	for _, f := range groupEntries(entries, Entry.sourceLineGroupKey) {
		// The finding with the longest trail says most, so it moves to the front and is the one printed in full.
		for i := range f {
			if len(f[i].Trail) > len(f[0].Trail) {
				f[0], f[i] = f[i], f[0]
			}
		}
		all = append(all, f)
	}
	return all
}

// sentenceNamingOtherResources returns a sentence that names up to limit of the group's findings after the first. It
// adds the line that a value came from, where that differs. It is empty for a group of one.
func (f sameLineFindings) sentenceNamingOtherResources(limit int) string {
	var names []string
	for _, e := range f[1:] {
		name := e.Address
		if e.Path != f[0].Path {
			name += " " + e.Path
		}
		if e.Input != nil && (f[0].Input == nil || *e.Input != *f[0].Input) {
			name += " (" + fileAndLine(e.Input.File, e.Input.Line) + ")"
		}
		names = append(names, name)
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("The same fault is in %s: %s.", phrase.Count(len(names), "more place"), joinFirstFewAndCountRest(names, limit))
}

// splitOffNotes returns the errors and warnings in one list, and the notes in another.
func splitOffNotes(entries []Entry) (grave, notes []Entry) {
	isNote := func(e Entry) bool { return e.Severity == finding.Note }
	return slices.DeleteFunc(slices.Clone(entries), isNote), slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return !isNote(e) })
}
