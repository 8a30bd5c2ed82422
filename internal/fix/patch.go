package fix

import (
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// EditsAsUnifiedDiff returns the fix command's edits as a unified diff that `git apply` accepts. pathInDiff converts a
// file's name to the path to print in the diff. The diff omits each hunk that contains a secret according to
// holdsSecret, and incompleteFiles names the files that had such a hunk.
func (o FixCommandResult) EditsAsUnifiedDiff(pathInDiff func(name string) string, holdsSecret func(line string) bool) (patch string, incompleteFiles []string) {
	showsSecret := func(hunk *udiff.Hunk) bool {
		return slices.ContainsFunc(hunk.Lines, func(line udiff.Line) bool { return holdsSecret(line.Content) })
	}
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(o.After)) {
		before := o.Before[name]
		edits := udiff.Lines(before, o.After[name])
		var diff udiff.UnifiedDiff
		// If the diff shows a secret, the secret may be in the unchanged lines around an edit. So try again with just
		// one line of context, which is the least that `git apply` accepts.
		for _, contextLines := range []int{udiff.DefaultContextLines, 1} {
			// Ignore the error. ToUnifiedDiff fails only if the edits do not fit the original text, and these edits
			// were computed from that text.
			diff, _ = udiff.ToUnifiedDiff("a/"+pathInDiff(name), "b/"+pathInDiff(name), before, edits, contextLines)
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
