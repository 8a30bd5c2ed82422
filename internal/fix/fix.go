// Package fix edits a configuration until needless changes leave its plan. It makes the edits that package why/remedy
// proposes, has Terraform plan again, and keeps only the edits that this new plan proves.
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

// maxRounds limits how often fixes are tried. A further round is needed only if a fix uncovers another, or if two fixes
// could not be made at once.
const maxRounds = 5

// ExplainedPlan is one plan of the files as they were at the time, with its causes and its findings.
type ExplainedPlan struct {
	why.Explanation
	Result finding.Result
}

// ErrPlanFailed is the error for a plan that Terraform could not make.
var ErrPlanFailed = errors.New("the plan failed")

// Options says how to plan, and which edits to keep.
type Options struct {
	// Plan has Terraform plan the files as they are now. editCount is how many fixes are on trial, and is 0 for the
	// first plan.
	Plan    func(editCount int) (*ExplainedPlan, error)
	Journal *Journal
	// AllowsUnsafe also permits the fixes that take a decision for the user.
	AllowsUnsafe bool
	// IsDryRun puts the files back as they were, once the edits have been proven.
	IsDryRun bool
}

// Verdict says what became of a proposed fix.
type Verdict struct {
	why.DescribedFix
	// WhyNot is empty if the fix was made. Otherwise it says why it was not.
	WhyNot string
}

// Outcome is what one run has done.
type Outcome struct {
	Verdicts []Verdict
	// Final is the plan of the files as the run leaves them.
	Final *ExplainedPlan
	// Before and After hold the text of each edited file, by its name. After a dry run, the files on disk are like Before.
	Before, After map[string]string
	Plans         int
}

// fixRun is the state of one run of the fix command.
type fixRun struct {
	Options
	outcome Outcome
	// refusals holds the reason for each fix that has failed its proof, by the fix's key.
	refusals map[string]string
	// busyFiles holds the files that somebody else has changed during the run.
	busyFiles map[string]bool
}

// Run makes and proves the fixes. Whether it succeeds, fails or is cancelled, each file ends as it was or with proven
// edits.
func Run(ctx context.Context, options Options) (_ Outcome, err error) {
	r := &fixRun{Options: options, refusals: map[string]string{}, busyFiles: map[string]bool{}}
	r.outcome.Before = map[string]string{}
	r.outcome.After = map[string]string{}
	defer func() {
		_, undoErr := options.Journal.UndoAll()
		err = errors.Join(err, undoErr)
	}()
	first, err := r.plan(ctx, 0)
	if err != nil {
		return r.outcome, err
	}
	current := first
	for range maxRounds {
		candidates := r.chooseFixes(current)
		if len(candidates) == 0 {
			break
		}
		next, err := r.makeProvenFixes(ctx, current, candidates)
		if busy, isBusy := errors.AsType[*FileChangedError](err); isBusy {
			// The user's own edit may have changed the plan, so the proof needs a new one to compare with.
			r.busyFiles[busy.Name] = true
			next, err = r.plan(ctx, 0)
		}
		if err != nil {
			return r.outcome, err
		}
		current = next
	}
	for _, fix := range current.Fixes {
		r.outcome.Verdicts = append(r.outcome.Verdicts, Verdict{fix, r.whyNotMade(fix, "it could not be made together with the other fixes. Run fix again")})
	}
	r.outcome.Final = current
	if options.IsDryRun {
		r.outcome.Final = first
	}
	r.withdrawRefusedFixes(r.outcome.Final)
	return r.outcome, nil
}

// withdrawRefusedFixes keeps the findings of a plan from recommending a fix that has just failed its proof.
func (r *fixRun) withdrawRefusedFixes(explained *ExplainedPlan) {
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

func (r *fixRun) plan(ctx context.Context, editCount int) (*ExplainedPlan, error) {
	if ctx.Err() != nil {
		return nil, errInterrupted
	}
	r.outcome.Plans++
	explained, err := r.Plan(editCount)
	if ctx.Err() != nil {
		return nil, errInterrupted
	}
	return explained, err
}

var errInterrupted = errors.New("interrupted; every edit that had not been proven is undone")

// whyNotMade returns the reason why a fix must not be tried, or the given text if there is no such reason.
func (r *fixRun) whyNotMade(fix why.DescribedFix, otherwise string) string {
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
		return otherwise
	}
}

// chooseFixes returns the fixes of a plan that may be tried, and that can all be made at once. Fixes with the very same
// edits form one group, since they stand or fall together.
func (r *fixRun) chooseFixes(current *ExplainedPlan) (groups []fixGroup) {
	editsByFile := map[string][]edit.Edit{}
	groupByEdits := map[string]int{}
	isTaken := map[string]bool{}
	for _, fix := range current.Fixes {
		if r.whyNotMade(fix, "") != "" {
			continue
		}
		identity := fmt.Sprint(fix.Edits)
		if index, isKnown := groupByEdits[identity]; isKnown {
			groups[index] = append(groups[index], fix)
			continue
		}
		conflicts := func(e edit.Edit) bool { return slices.ContainsFunc(editsByFile[e.File], e.Conflicts) }
		if isTaken[fix.ExclusiveKey] || slices.ContainsFunc(fix.Edits, conflicts) {
			continue
		}
		isTaken[fix.ExclusiveKey] = fix.ExclusiveKey != ""
		for _, e := range fix.Edits {
			editsByFile[e.File] = append(editsByFile[e.File], e)
		}
		groupByEdits[identity] = len(groups)
		groups = append(groups, fixGroup{fix})
	}
	return groups
}

// fixGroup is several fixes that consist of the same edits, as when one local value gives many instances their value.
type fixGroup []why.DescribedFix

func fixesIn(groups []fixGroup) []*remedy.Fix {
	var fixes []*remedy.Fix
	for _, fix := range slices.Concat(groups...) {
		fixes = append(fixes, fix.Fix)
	}
	return fixes
}

// makeProvenFixes makes those of the candidates that pass their proof, and returns the plan of the files after that.
func (r *fixRun) makeProvenFixes(ctx context.Context, current *ExplainedPlan, candidates []fixGroup) (*ExplainedPlan, error) {
	proven, provenPlan, err := r.findProvenFixes(ctx, current, candidates)
	if err != nil || len(proven) == 0 {
		return current, err
	}
	changes := fileChangesFor(current, proven)
	if err := r.Journal.Write(changes); err != nil {
		return nil, err
	}
	for _, change := range changes {
		mark := r.Journal.byteOrderMarkOf(change.Name)
		if r.outcome.Before[change.Name] == "" {
			r.outcome.Before[change.Name] = mark + string(change.Text)
		}
		r.outcome.After[change.Name] = mark + string(edit.Apply(change.Text, change.Edits))
	}
	for _, fix := range slices.Concat(proven...) {
		r.outcome.Verdicts = append(r.outcome.Verdicts, Verdict{DescribedFix: fix})
	}
	if r.IsDryRun {
		return provenPlan, nil
	}
	return provenPlan, r.Journal.KeepAll()
}

// fileChangesFor returns the edits of some fixes, file by file, with the spacing that keeps a formatted file formatted.
func fileChangesFor(current *ExplainedPlan, groups []fixGroup) []FileChange {
	var edits []edit.Edit
	for _, fix := range fixesIn(groups) {
		edits = append(edits, fix.Edits...)
	}
	var changes []FileChange
	for _, name := range edit.FilesOf(edits) {
		changes = append(changes, FileChange{Name: name, Text: current.Files[name].Text, Edits: current.Files[name].WithRealignment(edits)})
	}
	return changes
}
