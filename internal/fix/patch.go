package fix

import (
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Patch returns the edits of a run as a unified diff that `git apply` accepts. pathOf gives the path by which the diff
// names a file. A hunk with a line for which holdsSecret returns true is left out, and the files of such hunks are
// returned too.
func (o Outcome) Patch(pathOf func(name string) string, holdsSecret func(line string) bool) (patch string, incompleteFiles []string) {
	showsSecret := func(hunk *udiff.Hunk) bool {
		return slices.ContainsFunc(hunk.Lines, func(line udiff.Line) bool { return holdsSecret(line.Content) })
	}
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(o.After)) {
		before := o.Before[name]
		edits := udiff.Lines(before, o.After[name])
		var diff udiff.UnifiedDiff
		// A secret may be only in the context of a hunk. Git needs at least one line of context.
		for _, contextLines := range []int{udiff.DefaultContextLines, 1} {
			diff, _ = udiff.ToUnifiedDiff("a/"+pathOf(name), "b/"+pathOf(name), before, edits, contextLines) // The edits were made for this text.
			if !slices.ContainsFunc(diff.Hunks, showsSecret) {
				break
			}
		}
		if slices.ContainsFunc(diff.Hunks, showsSecret) {
			diff.Hunks = slices.DeleteFunc(diff.Hunks, showsSecret)
			incompleteFiles = append(incompleteFiles, name)
		}
		text.WriteString(diff.String())
	}
	return text.String(), incompleteFiles
}
