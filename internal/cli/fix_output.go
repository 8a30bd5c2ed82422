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

// maxFixesListed is the most fixes that are listed under one heading, unless --notes is given.
const maxFixesListed = 30

// printFixVerdicts lists the fixes that were made, and those that were not, each with the reason.
func (r *commandRun) printFixVerdicts(outcome fix.Outcome, isDryRun bool) {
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

// printPatch prints the proven edits of a dry run to standard output. It reports whether the patch has all of them.
func (r *commandRun) printPatch(outcome fix.Outcome, rootModuleDir string) (isComplete bool, err error) {
	// Git does not apply a patch through a symbolic link, so the patch names the file that a link leads to.
	pathOf := func(name string) string {
		target, _ := filepath.EvalSymlinks(shell.AbsolutePath(rootModuleDir, name))
		if relative, err := filepath.Rel(rootModuleDir, target); err == nil {
			name = filepath.ToSlash(relative)
		}
		return cmp.Or(r.root.RepoRelativePath(name), name)
	}
	patch, incompleteFiles := outcome.Patch(pathOf, func(line string) bool {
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

func closingLineOfFix(outcome fix.Outcome, isDryRun bool) string {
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
