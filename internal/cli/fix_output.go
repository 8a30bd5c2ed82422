package cli

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/base/shell"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/fix"
)

// maxFixesListed is the most entries that `tfwitness fix` prints in its list of fixes that were made, and in its list
// of fixes that were not made. With the --notes option, it prints every entry.
const maxFixesListed = 30

// printFixesMadeAndNotMade prints two lists: the source edits that `tfwitness fix` made, and the edits that it did not
// make. Each entry in the second list says why the edit was not made.
func (r *commandRun) printFixesMadeAndNotMade(outcome fix.FixCommandResult, isDryRun bool) {
	var made, notMade []string
	for _, verdict := range outcome.Verdicts {
		lines := fmt.Sprintf("  %s (%s:%d)\n", verdict.Subject, verdict.File, verdict.Line)
		if verdict.WhyNot == "" {
			made = append(made, report.EscapeControlCharacters(lines+strings.TrimSuffix("    The fix: "+verdict.Action+": "+verdict.Preview, ": ")))
		} else {
			notMade = append(notMade, report.EscapeControlCharacters(lines+"    tfwitness did not "+verdict.Action+", because "+verdict.WhyNot+"."))
		}
	}
	heading := "Fixed, and proven by a plan:"
	if isDryRun {
		heading = "Would be fixed, as proven by a plan:"
	}
	r.printListOfFixes(heading, made)
	r.printListOfFixes("Not fixed:", notMade)
	if len(made) > 0 && !isDryRun && outcome.Final != nil {
		_, _ = fmt.Fprintln(r.outputStreamForFindings(), "\nThis is what the plan has now. Where it speaks of your edits, that includes the fixes above.")
	}
}

func (r *commandRun) printListOfFixes(heading string, entries []string) {
	if further := len(entries) - maxFixesListed; further > 0 && !r.settings.Notes {
		entries = append(entries[:maxFixesListed], fmt.Sprintf("  and %d more (--notes lists them all)", further))
	}
	if len(entries) > 0 {
		_, _ = fmt.Fprintf(r.outputStreamForFindings(), "\n%s\n%s\n", heading, strings.Join(entries, "\n"))
	}
}

// printDryRunEditsAsPatch prints the edits that `tfwitness fix --dry-run` would make, as a patch on standard output. An
// edit is left out of the patch if a line next to it holds a secret. The result isComplete is false if any edit was
// left out.
func (r *commandRun) printDryRunEditsAsPatch(outcome fix.FixCommandResult, rootModuleDir string) (isComplete bool, err error) {
	// pathOf returns the path by which the patch names a source file. If the file is reached through a symbolic link,
	// pathOf returns the link's target, because `git apply` does not follow symbolic links.
	pathOf := func(name string) string {
		target, _ := filepath.EvalSymlinks(shell.AbsolutePath(rootModuleDir, name))
		if relative, err := filepath.Rel(rootModuleDir, target); err == nil {
			name = filepath.ToSlash(relative)
		}
		return cmp.Or(r.root.RepoRelativePath(name), name)
	}
	patch, incompleteFiles := outcome.EditsAsUnifiedDiff(pathOf, func(line string) bool {
		name, _, _ := strings.Cut(line, "=")
		setsSecretVariable := slices.Contains(outcome.Final.SecretVariables, strings.Trim(name, " \t\""))
		return setsSecretVariable || r.secrets.AnySecretOrFragmentAppearsIn(line) || redact.SourceLineContainsCredential(line)
	})
	for _, name := range incompleteFiles {
		r.app.printNotice("the patch leaves out an edit of " + name + ", because a line next to it holds a secret; run fix without --dry-run to make it")
	}
	_, err = io.WriteString(r.app.stdout, patch)
	return len(incompleteFiles) == 0, err
}

func summaryLineForFixCommand(outcome fix.FixCommandResult, isDryRun bool) string {
	made := 0
	for _, verdict := range outcome.Verdicts {
		if verdict.WhyNot == "" {
			made++
		}
	}
	line := fmt.Sprintf("fixed %s in %s", phrase.CountWithNoun(made, "change"), phrase.CountWithNoun(len(outcome.After), "file"))
	switch {
	case len(outcome.Verdicts) == 0:
		return "there is nothing to fix"
	case made == 0:
		line = "no file was changed"
	case isDryRun:
		line = "would have " + line
	}
	if left := len(outcome.Verdicts) - made; left > 0 {
		line += fmt.Sprintf("; %d not fixed", left)
	}
	return line + "; " + phrase.CountWithNoun(outcome.Plans, "plan") + " made"
}
