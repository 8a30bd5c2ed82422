package report

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

// fault is one thing to read: the findings that one line of source gives in several instances or
// module calls. The first stands for them all.
type fault []Entry

// particulars are the names and numbers by which an API's warnings about two objects differ.
var particulars = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\"[^\"]*\"|`[^`]*`|\\d+") })

// faultKey is the same for the findings of one fault. It is empty for a finding that stands alone.
func (e Entry) faultKey() string {
	// Each finding of check has inputs of its own, and is about a block rather than an instance.
	if e.Inputs != nil || e.Address == "" {
		return ""
	}
	steps := strings.Split(addrs.WithoutKeys(e.Address), ".")
	parts := []string{
		e.Root, string(e.Kind), string(e.Severity), strings.Join(steps[max(0, len(steps)-2):], "."),
		addrs.WithoutKeys(e.Path), addrs.WithoutKeys(e.Summary), fmt.Sprint(e.Line, e.Replaces), e.File,
	}
	if e.ModuleCall != nil {
		// init downloads a module once for each call.
		parts[len(parts)-1] = path.Base(e.File)
	}
	if e.Kind == finding.APIWarning {
		parts = append(parts, particulars().ReplaceAllString(e.Detail, ""))
	}
	return strings.Join(parts, "\x00")
}

// faults folds the findings, and keeps their order.
func faults(entries []Entry) []fault {
	var all []fault
	index := map[string]int{}
	for _, e := range entries {
		key := e.faultKey()
		at, known := index[key]
		if !known || key == "" {
			index[key], all = len(all), append(all, fault{e})
			continue
		}
		all[at] = append(all[at], e)
		// The one whose trail says most speaks for the others.
		if f := all[at]; len(e.Trail) > len(f[0].Trail) {
			f[0], f[len(f)-1] = e, f[0]
		}
	}
	return all
}

// others names the findings beyond the first, up to a limit, with their inputs where those differ.
// It is empty for a fault that has only one.
func (f fault) others(limit int) string {
	var names []string
	for _, e := range f[1:] {
		name := e.Address
		if e.Path != f[0].Path {
			name += " " + e.Path
		}
		if e.Input != nil && (f[0].Input == nil || *e.Input != *f[0].Input) {
			name += " (" + place(e.Input.File, e.Input.Line) + ")"
		}
		names = append(names, name)
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("The same in %d more: %s.", len(names), firstFew(names, limit))
}

// bySeverity splits findings into those that are notes and those that are graver.
func bySeverity(entries []Entry) (grave, notes []Entry) {
	isNote := func(e Entry) bool { return e.Severity == finding.Note }
	return slices.DeleteFunc(slices.Clone(entries), isNote), slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return !isNote(e) })
}
