package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/tfwitness/tfwitness/internal/cli/settings"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/fix"
	"github.com/tfwitness/tfwitness/internal/judge/known"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
	"github.com/tfwitness/tfwitness/internal/watch"
	"github.com/tfwitness/tfwitness/internal/watch/examine"
)

// runTerraformCommand runs a command of Terraform or OpenTofu, and returns the exit status. args holds all the
// arguments for that program, including global options such as -chdir.
func (a *tfwitnessCLI) runTerraformCommand(args []string) (exitStatus int) {
	invocation := engine.ParseArgs(args)
	if a.acceptanceTest = findAcceptanceTest(invocation); a.acceptanceTest != nil {
		a.flags.BaseDir = a.acceptanceTest.packageDir
	}
	for _, flag := range invocation.Flags {
		if flag.Name != "no-color" && invocation.IsWatchedCommand() && slices.Contains(settings.OptionNames(), flag.Name) {
			a.printNotice(fmt.Sprintf("--%s is an option of tfwitness, so it has to come before the word %s", flag.Name, invocation.Command))
		}
	}
	run := a.passCommandThroughToTerraform
	switch {
	case invocation.Command == why:
		run = a.runWhyCommand
	case invocation.Command == fixCommand:
		run = a.runFixCommand
	case invocation.IsWatchedCommand():
		run = func(invocation engine.Invocation) (int, error) {
			return a.runTerraformAndReportFindings(invocation.Command, invocation)
		}
	}
	status, err := run(invocation)
	if err != nil {
		return a.printError(err)
	}
	return status
}

// passCommandThroughToTerraform runs a Terraform command in which tfwitness looks for no faults, such as `terraform
// init`. The only setting that it reads is the one that chooses Terraform or OpenTofu, so that a mistake in another
// setting cannot stop the command.
func (a *tfwitnessCLI) passCommandThroughToTerraform(invocation engine.Invocation) (exitStatus int, err error) {
	asked, err := a.flags.LoadTerraformExecutableSetting(cmp.Or(a.flags.BaseDir, invocation.RootDirKeepingSymlinks()))
	if err != nil {
		return exitFailure, err
	}
	tool, err := engine.Find(cmp.Or(asked, a.linkedAs), invocation)
	if err != nil {
		return exitFailure, err
	}
	return tool.Exec(invocation.Args)
}

// runTerraformAndReportFindings runs Terraform while tfwitness intercepts Terraform's calls to the providers, and then
// reports the findings. command is the subcommand that the user typed, and invocation is the Terraform command line to
// run. For example, for `tfwitness why`, command is "why" and invocation is a `terraform plan`.
func (a *tfwitnessCLI) runTerraformAndReportFindings(command string, invocation engine.Invocation) (exitStatus int, err error) {
	r, err := a.newCommandRun(commandInfo{
		command: command, root: invocation.RootDirKeepingSymlinks(), workspace: invocation.Workspace(),
		isEngineCommand: true, noColor: invocation.IsBoolFlagSet("no-color"), toStdout: command == why && !invocation.IsBoolFlagSet("json"),
	})
	if err != nil {
		return exitFailure, err
	}
	profiles, faults := profile.BuiltinCatalog().WithProfilesFromHCLBlocks(r.settings.Profiles)
	if faults.HasErrors() {
		return exitFailure, faults
	}
	tool, err := engine.Find(r.settings.Engine, invocation)
	if err != nil {
		return exitFailure, err
	}
	options := r.optionsForWatchingTerraform(tool, invocation, profiles)
	if a.acceptanceTest != nil && options.HistoryDir == "" {
		// The history is of use only to the later steps of this test, so keep it where the test will delete it.
		options.HistoryDir = filepath.Join(invocation.DataDir, "tfwitness")
	}
	if options.Examine.KnownFaults, err = known.ReadProbeReports(r.settings.KnownFaults); err != nil {
		return exitFailure, err
	}
	if command == why {
		if err := r.validateSinceOptionIsGitCommit(); err != nil {
			return exitFailure, err
		}
	}
	if dirForFixUndoJournals() != "" && fix.HasEditsFromUnfinishedFixRun(dirForFixUndoJournals(), invocation.Root) {
		a.printNotice("the files hold edits that `tfwitness fix` has not proven; if it is no longer running, run it again to undo them")
	}
	outcome, err := watch.Run(options)
	if err != nil {
		return exitFailure, err
	}
	r.switchRootModule(outcome.Root)
	r.task.workspace = outcome.Workspace
	var unexplained error
	if outcome.Plan != nil {
		_, unexplained = r.addRootCausesOfPlannedChanges(outcome.Plan, profiles, &outcome.Result)
	}
	outcome.AddDefaultAdviceToFindings()
	if outcome.Plan == nil {
		outcome.Closing = append(outcome.Closing, finding.SummarizeAvailableFixes(outcome.SafetyLevelOfEachSuggestedFix())...)
	}
	if unexplained != nil {
		outcome.Unverified = append(outcome.Unverified, finding.Unverified{Address: "the causes of the plan's changes", Reason: unexplained.Error()})
	}
	status := r.applyAcceptRulesAndPublishReport(outcome.Result, outcome.Status)
	if unexplained != nil && command == why {
		// tfwitness could not work out the causes of the plan's changes, which is the only purpose of `tfwitness why`.
		// Exit with a failure, so that a CI job which relies on the command does not pass.
		return exitFailure, nil
	}
	return status, nil
}

// rereadDelay is how long tfwitness waits before it reads a resource from its API a second time, when the first read
// after an apply differs from the configuration. An eventually consistent API may need that time to catch up.
const rereadDelay = 2 * time.Second

func (r *commandRun) optionsForWatchingTerraform(tool engine.Engine, invocation engine.Invocation, profiles *profile.ProviderProfileCatalog) watch.Options {
	s := r.settings
	scopes := map[settings.ResourceReadBackMode]examine.WhichResourcesToVerify{
		settings.VerifyChanged: examine.Changed,
		settings.VerifyAll:     examine.All,
		settings.VerifyOff:     examine.None,
	}
	keep := watch.KeepNothing
	if r.task.command == why || r.task.command == fixCommand {
		keep = watch.KeepAlways
	} else if r.task.command == "plan" && s.Why {
		keep = watch.KeepIfHarmless
	}
	return watch.Options{
		Engine: tool, Invocation: invocation, Keep: keep, Profiles: profiles, WatchTraffic: s.Wire != settings.WireOff,
		Cache: client.NewSchemaCache(s.CacheDir), HistoryDir: s.HistoryDir, NoHistory: s.HistoryDir == settings.Off,
		Secrets: r.secrets, Stderr: r.app.stderr, Printable: report.EscapeControlCharacters,
		Examine: examine.Options{
			IsPlanExplained: keep != watch.KeepNothing,
			Scope:           scopes[s.Verify],
			Skip:            s.Skip,
			Timeout:         s.VerifyTimeout,
			RereadDelay:     rereadDelay,
			SettleTime:      s.SettleTime,
			ShowValues:      s.ShowValues,
			Relay:           s.Wire == settings.WireRelay,
			Progress:        r.app.stderr,
		},
	}
}
