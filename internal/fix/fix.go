// Package fix implements `tfwitness fix`, which edits .tf files to remove unwanted changes from a Terraform plan, such
// as a perpetual diff. It writes the edits that package why/remedy proposes, and runs `terraform plan` again. It keeps
// an edit only if the new plan shows that the unwanted change is gone and that the edit had no side effects.
package fix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/edit"
	"github.com/tfwitness/tfwitness/internal/why"
	"github.com/tfwitness/tfwitness/internal/why/remedy"
)

// maxRounds limits how many times the fix command chooses a batch of fixes and tests it with `terraform plan`. More
// than one batch is needed only if one fix reveals the need for another, or if the edits of two fixes conflict.
const maxRounds = 5

// PlanWithCausesAndFindings holds the result of one `terraform plan`, together with the root causes of the planned
// changes and the findings to report about them.
type PlanWithCausesAndFindings struct {
	why.Explanation
	Result finding.Result
}

// ErrPlanFailed means that `terraform plan` ended with an error.
var ErrPlanFailed = errors.New("the plan failed")

// Options holds the settings of the fix command, and the function that the command calls to run `terraform plan`.
type Options struct {
	// Plan runs `terraform plan` on the files as they are on disk. editCount is the number of proposed fixes that this
	// plan is meant to test. It is 0 for a plan that tests no fix, such as the first plan.
	Plan    func(editCount int) (*PlanWithCausesAndFindings, error)
	Journal *FileEditUndoJournal
	// AllowsUnsafe is the --unsafe option. It also permits fixes that may change the meaning of the configuration, such
	// as adopting a value that somebody set outside Terraform.
	AllowsUnsafe bool
	// IsDryRun makes the fix command restore the original files at the end, after it has tested its edits with
	// `terraform plan`.
	IsDryRun bool
}

// ProposedFixResult holds one proposed fix of the configuration and, if the fix command did not make that fix, the reason.
type ProposedFixResult struct {
	why.DescribedFix
	// WhyNot tells the user why the proposed fix was not made. It is empty if the fix was made.
	WhyNot string
}

// FixCommandResult is the result of one run of the fix command: which fixes were made, the text of the edited files,
// and the final Terraform plan.
type FixCommandResult struct {
	Verdicts []ProposedFixResult
	// Final is the Terraform plan for the configuration as it is on disk when the fix command ends.
	Final *PlanWithCausesAndFindings
	// Before and After map the name of each edited file to its text before and after the fixes. After a dry run, the
	// files on disk still have the text in Before.
	Before, After map[string]string
	Plans         int
}

// fixCommandRun is the state of one run of the fix command.
type fixCommandRun struct {
	Options
	outcome FixCommandResult
	// refusals records the fixes that were tested with `terraform plan` and rejected. It maps the key that identifies a
	// fix to the reason for rejecting that fix.
	refusals map[string]string
	// busyFiles is the set of files that the user or another program modified while the fix command was running. The
	// command makes no further fixes in these files.
	busyFiles map[string]bool
}

// Run runs the fix command. It writes the proposed fixes to the configuration files, and keeps those that a new
// `terraform plan` shows to work. All other edits are undone, even if Run fails or is cancelled.
func Run(ctx context.Context, options Options) (_ FixCommandResult, err error) {
	r := &fixCommandRun{Options: options, refusals: map[string]string{}, busyFiles: map[string]bool{}}
	r.outcome.Before = map[string]string{}
	r.outcome.After = map[string]string{}
	defer func() {
		_, undoErr := options.Journal.UndoAllTemporaryEdits()
		err = errors.Join(err, undoErr)
	}()
	first, err := r.runTerraformPlan(ctx, 0)
	if err != nil {
		return r.outcome, err
	}
	current := first
	for range maxRounds {
		candidates := r.chooseNonConflictingFixes(current)
		if len(candidates) == 0 {
			break
		}
		next, err := r.writeFixesVerifiedByPlan(ctx, current, candidates)
		if busy, isBusy := errors.AsType[*FileModifiedExternallyError](err); isBusy {
			// Somebody else modified a file while the fixes were being tested. That may have changed what Terraform
			// plans, so leave that file alone from now on, and make a fresh plan to compare later fixes against.
			r.busyFiles[busy.Name] = true
			next, err = r.runTerraformPlan(ctx, 0)
		}
		if err != nil {
			return r.outcome, err
		}
		current = next
	}
	for _, fix := range current.Fixes {
		r.outcome.Verdicts = append(r.outcome.Verdicts, ProposedFixResult{fix, r.reasonToSkipFix(fix, "it could not be made together with the other fixes. Run fix again")})
	}
	r.outcome.Final = current
	if options.IsDryRun {
		r.outcome.Final = first
	}
	r.removeRejectedFixesFromFindings(r.outcome.Final)
	return r.outcome, nil
}

// removeRejectedFixesFromFindings updates the findings of a plan so that they no longer recommend a fix that was tested and
// rejected. Those findings then advise the user to edit the configuration by hand.
func (r *fixCommandRun) removeRejectedFixesFromFindings(explained *PlanWithCausesAndFindings) {
	for _, fix := range explained.Fixes {
		if r.refusals[fix.Key] == "" {
			continue
		}
		described := &explained.Result.Causes[slices.Index(explained.Causes, fix.Cause)]
		withdrawn := described.NextStep
		described.NextStep = "This needs an edit by hand, because " + r.refusals[fix.Key] + "."
		described.OnTerminal.NextStep = described.NextStep
		for i, f := range explained.Result.Findings {
			if f.NextStep == withdrawn && slices.Contains(described.Changes, f.Address) {
				explained.Result.Findings[i].NextStep = described.NextStep
				explained.Result.Findings[i].Fixes = nil
			}
		}
	}
}

func (r *fixCommandRun) runTerraformPlan(ctx context.Context, fixesUnderTestCount int) (*PlanWithCausesAndFindings, error) {
	if ctx.Err() != nil {
		return nil, errInterrupted
	}
	r.outcome.Plans++
	explained, err := r.Plan(fixesUnderTestCount)
	if ctx.Err() != nil {
		return nil, errInterrupted
	}
	return explained, err
}

var errInterrupted = errors.New("interrupted; every edit that had not been proven is undone")

// reasonToSkipFix returns the reason why a proposed fix must be skipped, for example that the fix needs --unsafe. If there
// is no reason to skip the fix, it returns defaultReason.
func (r *fixCommandRun) reasonToSkipFix(fix why.DescribedFix, defaultReason string) string {
	busy := slices.IndexFunc(fix.Edits, func(e edit.Edit) bool { return r.busyFiles[e.File] })
	switch {
	case fix.Obstacle != nil:
		return fix.Obstacle.Error()
	case fix.Safety == finding.UnsafeFix && !r.AllowsUnsafe:
		return cmp.Or(fix.Doubt, "it takes a decision for you") + ", so it needs --unsafe"
	case busy >= 0:
		return fmt.Sprintf("%s changed while fix was running. Run fix again", fix.Edits[busy].File)
	case r.refusals[fix.Key] != "":
		return r.refusals[fix.Key]
	default:
		return defaultReason
	}
}

// chooseNonConflictingFixes selects the next batch of fixes to test, from those that were proposed for the current
// plan. It leaves out each fix that is not allowed, or that conflicts with a fix already selected. Fixes with identical
// edits are returned as one group, because they can only be kept or rejected together.
func (r *fixCommandRun) chooseNonConflictingFixes(current *PlanWithCausesAndFindings) (groups []fixesWithIdenticalEdits) {
	editsByFile := map[string][]edit.Edit{}
	groupByEdits := map[string]int{}
	isTaken := map[string]bool{}
	for _, fix := range current.Fixes {
		if r.reasonToSkipFix(fix, "") != "" {
			continue
		}
		identity := fmt.Sprint(fix.Edits)
		if index, isKnown := groupByEdits[identity]; isKnown {
			groups[index] = append(groups[index], fix)
			continue
		}
		conflicts := func(e edit.Edit) bool { return slices.ContainsFunc(editsByFile[e.File], e.ConflictsWith) }
		if isTaken[fix.ExclusiveKey] || slices.ContainsFunc(fix.Edits, conflicts) {
			continue
		}
		isTaken[fix.ExclusiveKey] = fix.ExclusiveKey != ""
		for _, e := range fix.Edits {
			editsByFile[e.File] = append(editsByFile[e.File], e)
		}
		groupByEdits[identity] = len(groups)
		groups = append(groups, fixesWithIdenticalEdits{fix})
	}
	return groups
}

// fixesWithIdenticalEdits is a group of proposed fixes that all make the same text edits. For example, if many resource
// instances take a wrong value from one local value, the fix for each instance is the same edit of that local value.
type fixesWithIdenticalEdits []why.DescribedFix

func flattenFixGroups(groups []fixesWithIdenticalEdits) []*remedy.Fix {
	var fixes []*remedy.Fix
	for _, fix := range slices.Concat(groups...) {
		fixes = append(fixes, fix.Fix)
	}
	return fixes
}

// writeFixesVerifiedByPlan tests the candidate fixes with `terraform plan`, and writes those that work to the configuration
// files. It returns the plan for the edited configuration.
func (r *fixCommandRun) writeFixesVerifiedByPlan(ctx context.Context, current *PlanWithCausesAndFindings, candidates []fixesWithIdenticalEdits) (*PlanWithCausesAndFindings, error) {
	proven, provenPlan, err := r.findFixesVerifiedByPlan(ctx, current, candidates)
	if err != nil || len(proven) == 0 {
		return current, err
	}
	changes := groupEditsOfFixesByFile(current, proven)
	if err := r.Journal.WriteUndoableEdits(changes); err != nil {
		return nil, err
	}
	for _, change := range changes {
		mark := r.Journal.byteOrderMarkOf(change.Name)
		if _, wasEdited := r.outcome.Before[change.Name]; !wasEdited {
			r.outcome.Before[change.Name] = mark + string(change.Text)
		}
		r.outcome.After[change.Name] = mark + string(edit.Apply(change.Text, change.Edits))
	}
	for _, fix := range slices.Concat(proven...) {
		r.outcome.Verdicts = append(r.outcome.Verdicts, ProposedFixResult{DescribedFix: fix})
	}
	if r.IsDryRun {
		return provenPlan, nil
	}
	return provenPlan, r.Journal.MakeEditsPermanent()
}

// groupEditsOfFixesByFile collects the text edits of the given fixes, and groups them by file. It adds the whitespace
// changes that `terraform fmt` would make after those edits.
func groupEditsOfFixesByFile(current *PlanWithCausesAndFindings, groups []fixesWithIdenticalEdits) []EditsToFile {
	var edits []edit.Edit
	for _, fix := range flattenFixGroups(groups) {
		edits = append(edits, fix.Edits...)
	}
	var changes []EditsToFile
	for _, name := range edit.NamesOfEditedFiles(edits) {
		changes = append(changes, EditsToFile{Name: name, Text: current.Files[name].Text, Edits: current.Files[name].WithTerraformFmtSpacingEdits(edits)})
	}
	return changes
}
