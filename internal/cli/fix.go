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

// newFixCommand declares `tfwitness fix` to cobra, only so that it appears in the help text. Like why, the command takes
// the arguments of `terraform plan`, and cobra does not execute it.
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

// fixJournalsDir returns the folder in which fix records the edits that it has not proven yet, or "" if there is no home folder.
func fixJournalsDir() string {
	if dir := history.UserStateDir(); dir != "" {
		return filepath.Join(dir, fixCommand)
	}
	return ""
}

// planInvocationForFixCommand takes the two options of fix out of its command line, and makes a plan of the rest.
func planInvocationForFixCommand(asked engine.Invocation, options *fix.Options) (engine.Invocation, error) {
	args := slices.DeleteFunc(slices.Clone(asked.Args), func(arg string) bool {
		isUnsafe := arg == "--unsafe" || arg == "-unsafe"
		isDryRun := arg == "--dry-run" || arg == "-dry-run"
		options.AllowsUnsafe = options.AllowsUnsafe || isUnsafe
		options.IsDryRun = options.IsDryRun || isDryRun
		return isUnsafe || isDryRun
	})
	plan, err := planInvocationWithoutLock(engine.ParseArgs(args))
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
	// The plan's own output is not shown, so nobody could answer a prompt.
	return plan.WithOption("-input=false"), nil
}

func (a *tfwitnessCLI) runFixCommand(asked engine.Invocation) (int, error) {
	var options fix.Options
	invocation, err := planInvocationForFixCommand(asked, &options)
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
	planner := &fixPlanner{commandRun: r, invocation: invocation}
	if err := planner.findEngineAndCheckSettings(); err != nil {
		return exitFailure, err
	}
	if fixJournalsDir() == "" {
		return exitFailure, errors.New("fix needs a folder for its record of unproven edits; set XDG_STATE_HOME or HOME")
	}
	if options.Journal, err = fix.OpenJournal(fixJournalsDir(), invocation.Root); err != nil {
		return exitFailure, err
	}
	defer options.Journal.Close()
	restored, err := options.Journal.UndoAll()
	if err != nil {
		return exitFailure, err
	}
	for _, name := range restored {
		a.printNotice("an earlier fix was cut short; its unproven edits of " + name + " are now undone")
	}

	ctx, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer release()
	options.Plan = planner.plan
	outcome, err := fix.Run(ctx, options)
	r.printFixVerdicts(outcome, options.IsDryRun)
	if err != nil {
		return exitFailure, err
	}
	result := outcome.Final.Result
	result.AddDefaultNextSteps()
	result.Closing = []string{closingLineOfFix(outcome, options.IsDryRun)}
	if options.IsDryRun {
		isComplete, err := r.printPatch(outcome, invocation.Root)
		if err != nil {
			return exitFailure, err
		}
		if !isComplete {
			result.Closing = append(result.Closing, "the patch does not have all of these edits")
		}
	}
	return r.applyAcceptRulesAndPublishReport(result, exitOK), nil
}

// fixPlanner makes and explains the plans of one run of fix.
type fixPlanner struct {
	*commandRun
	invocation engine.Invocation
	tool       engine.Engine
	profiles   *profile.ProviderProfileCatalog
	plans      int
}

func (p *fixPlanner) findEngineAndCheckSettings() (err error) {
	profiles, faults := profile.BuiltinCatalog().WithProfilesFromHCLBlocks(p.settings.Profiles)
	if faults.HasErrors() {
		return faults
	}
	p.profiles = profiles
	if p.tool, err = engine.Find(p.settings.Engine, p.invocation); err != nil {
		return err
	}
	return p.checkSinceOptionNamesCommit()
}

// plan implements fix.Options.Plan. Terraform's output is shown only if the plan of the user's own files fails.
func (p *fixPlanner) plan(editCount int) (*fix.ExplainedPlan, error) {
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
		// Whatever there is to say about how the run is watched has been said for the first plan.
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
	explanation, err := p.addChangeCausesOfCapturedPlan(outcome.Plan, p.profiles, &outcome.Result)
	return &fix.ExplainedPlan{Explanation: explanation, Result: outcome.Result}, err
}
