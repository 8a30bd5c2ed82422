package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/fix"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
	"github.com/tfwitness/tfwitness/internal/watch"
)

const fixCommand = "fix"

// newFixCommand declares `tfwitness fix` to cobra, only so that it appears in the help text. The command takes the
// arguments of `terraform plan`, so runTerraformCommand executes it, and cobra does not.
func newFixCommand() *cobra.Command {
	return &cobra.Command{
		Use:   fixCommand + " [--unsafe] [--dry-run] [PLAN ARGS...]",
		Short: "Edit the source until needless changes leave the plan",
		Long: `Run plan, edit the source so that needless changes leave the plan, and plan again. An edit is
kept only if that plan shows that it works, and that it changes nothing else. fix writes only
source files: it takes no state lock, and applies nothing. It never hides a value that the API
did not keep.

  --unsafe    also make the edits that take a decision for you, such as keeping drift
  --dry-run   leave the files as they were, and print the proven edits as a patch

Put the other options of tfwitness before "fix"; everything else after it goes to plan.`,
		Example: `  tfwitness fix
  tfwitness fix --unsafe -var-file=prod.tfvars
  tfwitness fix --dry-run > fixes.patch`,
		DisableFlagParsing: true,
		RunE:               func(c *cobra.Command, _ []string) error { return c.Help() },
	}
}

// dirForFixUndoJournals returns the folder in which `tfwitness fix` records its edits of source files until a new plan has
// confirmed them. The record lets a later run undo the edits after a crash. The function returns "" if the user has no
// folder for such state, as when neither XDG_STATE_HOME nor HOME is set.
func dirForFixUndoJournals() string {
	if dir := history.UserStateDir(); dir != "" {
		return filepath.Join(dir, fixCommand)
	}
	return ""
}

// planInvocationForFixCommand converts the command line of `tfwitness fix` into a `terraform plan` command line. It
// removes the flags --unsafe and --dry-run, which Terraform does not know, and stores them in options. It returns an
// error for an argument that the fix command cannot work with, such as -target.
func planInvocationForFixCommand(fixCommandLine engine.Invocation, options *fix.Options) (engine.Invocation, error) {
	args := slices.DeleteFunc(slices.Clone(fixCommandLine.Args), func(arg string) bool {
		isUnsafe := arg == "--unsafe" || arg == "-unsafe"
		isDryRun := arg == "--dry-run" || arg == "-dry-run"
		options.AllowsUnsafe = options.AllowsUnsafe || isUnsafe
		options.IsDryRun = options.IsDryRun || isDryRun
		return isUnsafe || isDryRun
	})
	plan, err := toTerraformPlanWithoutStateLock(engine.ParseArgs(args))
	if err != nil {
		return plan, err
	}
	if plan.Operand != "" {
		return plan, fmt.Errorf("fix has to make its own plans, so it does not take %s", plan.Operand)
	}
	for _, option := range []string{"target", "target-file", "exclude", "exclude-file"} {
		if plan.FlagValue(option) != "" {
			return plan, fmt.Errorf("fix does not take -%s, because only a whole plan can show that an edit changes nothing else", option)
		}
	}
	for _, option := range plan.VarOptions() {
		if _, err := os.Stat(plan.AbsolutePath(option.Text)); option.IsFile && err == nil && !plan.IsFileRereadable(option.Text) {
			return plan, fmt.Errorf("fix plans more than once, so it cannot read its variables from the pipe %s", option.Text)
		}
	}
	// Add -input=false, because the fix command hides Terraform's output, and the user would not see a prompt.
	return plan.WithOption("-input=false"), nil
}

func (a *tfwitnessCLI) runFixCommand(fixCommandLine engine.Invocation) (exitStatus int, err error) {
	var options fix.Options
	invocation, err := planInvocationForFixCommand(fixCommandLine, &options)
	if err != nil {
		return exitFailure, err
	}
	r, err := a.newCommandRun(commandInfo{
		command: fixCommand, root: invocation.RootDirKeepingSymlinks(), workspace: invocation.Workspace(),
		noColor: invocation.IsBoolFlagSet("no-color"), failsOnlyOnRequest: true, toStderr: options.IsDryRun,
	})
	if err != nil {
		return exitFailure, err
	}
	planner := &fixCommandPlanRunner{commandRun: r, invocation: invocation}
	if err := planner.findTerraformAndCheckSettings(); err != nil {
		return exitFailure, err
	}
	if dirForFixUndoJournals() == "" {
		return exitFailure, errors.New("fix needs a folder for its record of unproven edits; set XDG_STATE_HOME or HOME")
	}
	if options.Journal, err = fix.OpenUndoJournal(dirForFixUndoJournals(), invocation.Root); err != nil {
		return exitFailure, err
	}
	defer options.Journal.Close()
	restored, err := options.Journal.UndoAllTemporaryEdits()
	if err != nil {
		return exitFailure, err
	}
	for _, name := range restored {
		a.printNotice("an earlier fix was cut short; its unproven edits of " + name + " are now undone")
	}

	ctx, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer release()
	options.Plan = planner.runAndExplainTerraformPlan
	outcome, err := fix.Run(ctx, options)
	r.printFixesMadeAndNotMade(outcome, options.IsDryRun)
	if err != nil {
		return exitFailure, err
	}
	result := outcome.Final.Result
	result.AddDefaultAdviceToFindings()
	result.Closing = []string{summaryLineForFixCommand(outcome, options.IsDryRun)}
	if options.IsDryRun {
		isComplete, err := r.printDryRunEditsAsPatch(outcome, invocation.Root)
		if err != nil {
			return exitFailure, err
		}
		if !isComplete {
			result.Closing = append(result.Closing, "the patch does not have all of these edits")
		}
	}
	return r.applyAcceptRulesAndPublishReport(result, exitOK), nil
}

// fixCommandPlanRunner runs `terraform plan` for the fix command, and works out the cause of each planned change. The fix command
// plans once before it edits any file, and again to test its edits.
type fixCommandPlanRunner struct {
	*commandRun
	invocation engine.Invocation
	tool       engine.Engine
	profiles   *profile.ProviderProfileCatalog
	plans      int
}

func (p *fixCommandPlanRunner) findTerraformAndCheckSettings() (err error) {
	profiles, faults := profile.BuiltinCatalog().WithProfilesFromHCLBlocks(p.settings.Profiles)
	if faults.HasErrors() {
		return faults
	}
	p.profiles = profiles
	if p.tool, err = engine.Find(p.settings.Engine, p.invocation); err != nil {
		return err
	}
	return p.validateSinceOptionIsGitCommit()
}

// runAndExplainTerraformPlan runs `terraform plan` and returns the plan with the cause of each change. editCount is the number of source
// edits that this plan is meant to test. Terraform's errors are shown only if the plan fails while editCount is 0,
// because the failure is then in the user's own, unedited files.
func (p *fixCommandPlanRunner) runAndExplainTerraformPlan(editCount int) (*fix.PlanWithCausesAndFindings, error) {
	p.plans++
	activity := "planning"
	if editCount > 0 {
		activity = fmt.Sprintf("plan %d, to prove %s", p.plans, phrase.CountWithNoun(editCount, "edit"))
	}
	stopProgress := showElapsedTime(p.app.stderr, activity)
	var engineErrors bytes.Buffer
	options := p.optionsForWatchingTerraform(p.tool, p.invocation, p.profiles)
	options.EngineErrors = &engineErrors
	if p.plans > 1 {
		// Discard tfwitness's notices about how it observes Terraform and the providers. The same notices were already
		// printed during the first plan.
		options.Stderr = io.Discard
	}
	outcome, err := watch.Run(options)
	stopProgress()
	switch {
	case err != nil:
		return nil, err
	case outcome.Plan == nil && editCount == 0:
		_, _ = engineErrors.WriteTo(p.app.stderr)
		return nil, fmt.Errorf("%w, so nothing can be fixed", fix.ErrPlanFailed)
	case outcome.Plan == nil:
		return nil, fix.ErrPlanFailed
	case outcome.Plan.Err != nil:
		return nil, fmt.Errorf("fix cannot read the plan: %w", outcome.Plan.Err)
	case outcome.Plan.Invocation.Root != p.invocation.Root:
		return nil, errors.New("the engine's wrapper plans another folder; run fix in that folder")
	}
	explanation, err := p.addRootCausesOfPlannedChanges(outcome.Plan, p.profiles, &outcome.Result)
	return &fix.PlanWithCausesAndFindings{Explanation: explanation, Result: outcome.Result}, err
}
