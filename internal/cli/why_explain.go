package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/base/textfile"
	"github.com/tfwitness/tfwitness/internal/cli/settings"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/install"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
	"github.com/tfwitness/tfwitness/internal/tf/revision"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
	"github.com/tfwitness/tfwitness/internal/watch"
	whyplan "github.com/tfwitness/tfwitness/internal/why"
	"github.com/tfwitness/tfwitness/internal/why/source"
)

// saveThePlanAdvice is added to the error message when tfwitness could not capture the plan that Terraform made.
const saveThePlanAdvice = "save the plan with -out, and give `tfwitness why` that file or the JSON that `show -json` makes of it"

// validateSinceOptionIsGitCommit returns an error if the --since option is set but names no Git commit. It is called before
// Terraform runs, so that the user does not have to wait for a whole plan to see the mistake.
func (r *commandRun) validateSinceOptionIsGitCommit() error {
	if r.settings.Since == "" {
		return nil
	}
	if err := revision.CheckCommitExists(context.Background(), r.root.Home, r.settings.Since); err != nil {
		return fmt.Errorf("--since: %w", err)
	}
	return nil
}

// addRootCausesOfPlannedChanges works out the root cause of each change in the plan that Terraform has just made, and
// adds those causes to result.
func (r *commandRun) addRootCausesOfPlannedChanges(captured *watch.CapturedPlan, profiles *profile.ProviderProfileCatalog, result *finding.Result) (whyplan.Explanation, error) {
	if captured.Err != nil {
		return whyplan.Explanation{}, fmt.Errorf("%w; %s", captured.Err, saveThePlanAdvice)
	}
	made, err := plan.Parse(captured.JSON, func(provider string, mode protocol.SchemaKind, typeName string) *protocol.BlockSchema {
		for _, served := range captured.Providers {
			if schemas, err := served.Schemas(); err == nil && served.Source == provider {
				block, _ := schemas.SchemaOfType(mode, typeName)
				return block
			}
		}
		return nil
	})
	if err != nil {
		return whyplan.Explanation{}, err
	}
	made.AddDataSourceResultsFromState(captured.PreviousState)
	in := captured.Invocation
	hasChanges := len(made.ChangedOutputs) > 0 || slices.ContainsFunc(made.Instances, (*plan.ResourceInstance).HasPlannedChange)
	if captured.OmitsUnsavedNote && r.task.command == "plan" && hasChanges && !in.IsBoolFlagSet("json") {
		captured.Engine.PrintUnsavedPlanNote(in, os.Stdout)
	}
	project := r.gatherRootModuleDetailsForPlan(in, captured.Engine.Dialect(), made)
	project.Tree = captured.Tree
	if project.Tree == nil {
		project.Tree, _ = config.LoadDir(in.Root, in.DataDir, project.Dialect)
	}
	if in.FlagValue("refresh") == "false" {
		result.Closing = append(result.Closing, "without a refresh, drift cannot be seen")
	}
	return r.addChangeCausesToResult(in, whyplan.Options{Project: project, WasWatched: captured.Tree != nil}, profiles, result)
}

// gatherRootModuleDetailsForPlan gathers the facts about a root module that are needed to explain its plan, such as its
// folders, variable files and provider versions. The caller has to fill in the parsed configuration.
func (r *commandRun) gatherRootModuleDetailsForPlan(invocation engine.Invocation, dialect config.Dialect, parsedPlan *plan.Plan) *source.RootModuleWithPlan {
	project := &source.RootModuleWithPlan{
		Root: invocation.Root, Home: invocation.Root, StartDir: invocation.StartDir, Workspace: invocation.Workspace(),
		Dialect: dialect, Plan: parsedPlan, VariableFiles: invocation.RootVariableSources(),
	}
	if home, err := filepath.EvalSymlinks(r.root.Home); err == nil {
		project.Home = home
	}
	for _, option := range invocation.VarOptions() {
		if option.IsFile {
			project.NamedVariableFiles = append(project.NamedVariableFiles, option.Text)
		}
	}
	lockFile, _ := textfile.ReadRegularFile(filepath.Join(invocation.Root, install.LockFile), config.MaxFileSize>>20)
	project.ProviderVersions = source.ProviderVersionsInLockFile(lockFile)
	return project
}

// addChangeCausesToResult works out the root cause of each change in a plan, and adds those causes to result. It first
// copies the user's settings, such as --since, into options.
func (r *commandRun) addChangeCausesToResult(
	invocation engine.Invocation,
	options whyplan.Options,
	profiles *profile.ProviderProfileCatalog,
	result *finding.Result,
) (explanation whyplan.Explanation, err error) {
	var location history.FileLocation
	if r.settings.HistoryDir != settings.Off {
		location = history.LocateHistoryFile(invocation, r.root.Name, r.settings.HistoryDir)
	}
	options.History = history.Open(location)
	options.Since = r.settings.Since
	options.Policy = redact.ValueDisplayPolicy{Secrets: r.secrets, ShowValues: r.settings.ShowValues}
	options.HasAPI = func(provider string) bool {
		return provider != config.BuiltInProvider && profiles.ProviderProfile(path.Base(provider)).API
	}
	err = parallel.RunRecoveringPanic(func() error {
		explanation = whyplan.Explain(context.Background(), options, result)
		return nil
	})
	return explanation, err
}

// runWhyCommandOnPlanFile runs `tfwitness why PLANFILE`, which prints the root causes of the changes in a saved plan or
// in the JSON form of one. It returns the exit status.
func (a *tfwitnessCLI) runWhyCommandOnPlanFile(invocation engine.Invocation) (int, error) {
	r, err := a.newCommandRun(commandInfo{
		command:            why,
		root:               invocation.RootDirKeepingSymlinks(),
		workspace:          invocation.Workspace(),
		noColor:            invocation.IsBoolFlagSet("no-color"),
		failsOnlyOnRequest: true,
	})
	if err != nil {
		return exitFailure, err
	}
	profiles, faults := profile.BuiltinCatalog().WithProfilesFromHCLBlocks(r.settings.Profiles)
	if faults.HasErrors() {
		return exitFailure, faults
	}
	if err := r.validateSinceOptionIsGitCommit(); err != nil {
		return exitFailure, err
	}
	options, ran, err := r.readPlanFile(invocation)
	result := finding.Result{Root: invocation.RootDirKeepingSymlinks(), Engine: ran}
	if err == nil {
		_, err = r.addChangeCausesToResult(invocation, options, profiles, &result)
	}
	if err != nil {
		return exitFailure, fmt.Errorf("cannot explain %s: %w", invocation.Operand, err)
	}
	return r.applyAcceptRulesAndPublishReport(result, exitOK), nil
}

// readPlanFile reads the plan file that the command line names, and loads the configuration that belongs to it. It also
// returns the name and version of the program, Terraform or OpenTofu, that made the plan.
func (r *commandRun) readPlanFile(invocation engine.Invocation) (whyplan.Options, *finding.ProgramNameAndVersion, error) {
	file := invocation.AbsolutePath(invocation.Operand)
	text, isSavedPlan, err := r.readPlanAsJSON(invocation, file)
	if err != nil {
		return whyplan.Options{}, nil, err
	}
	made, err := plan.Parse(text, nil)
	if err != nil {
		return whyplan.Options{}, nil, err
	}
	ran := &finding.ProgramNameAndVersion{Name: guessIfTofuOrTerraformMadePlan(made, r.settings.Engine, invocation), Version: made.EngineVersion}
	options := whyplan.Options{Project: r.gatherRootModuleDetailsForPlan(invocation, engine.DialectOf(ran.Name), made)}
	project := options.Project
	if isSavedPlan {
		// A saved plan contains the configuration, the previous state and the lock file. Errors are ignored, because
		// none of these can be read from an encrypted plan.
		project.Tree, _ = config.LoadFromSavedPlan(file, project.Dialect)
		previousState, _ := config.ReadPreRefreshStateFromSavedPlan(file)
		made.AddDataSourceResultsFromState(previousState)
		if lockFile, err := config.ReadLockFileFromSavedPlan(file); err == nil {
			project.ProviderVersions = source.ProviderVersionsInLockFile(lockFile)
		}
	}
	if project.Tree == nil {
		options.SourceMayDiffer = true
		project.Tree, _ = config.LoadDir(invocation.Root, invocation.DataDir, project.Dialect)
	}
	if len(project.Tree.Files) == 0 {
		return options, ran, errors.New("this folder has no configuration files; run tfwitness in the plan's root module, or name that folder with -chdir")
	}
	if len(project.NamedVariableFiles) == 0 {
		project.NamedVariableFiles = source.GuessVarFilesOfSavedPlan(invocation.Root, project.Tree.Root, made)
		for _, name := range project.NamedVariableFiles {
			project.VariableFiles = invocation.WithOption("-var-file=" + name).RootVariableSources()
		}
	}
	return options, ran, nil
}

// guessIfTofuOrTerraformMadePlan guesses whether "tofu" or "terraform" made a plan. The answer is "tofu" if any
// provider in the plan comes from OpenTofu's registry. Otherwise it is the program that tfwitness would run in this
// folder, or "terraform" if none is installed.
func guessIfTofuOrTerraformMadePlan(parsedPlan *plan.Plan, executableSetting string, invocation engine.Invocation) string {
	for _, instance := range parsedPlan.Instances {
		if strings.HasPrefix(instance.Provider, "registry.opentofu.org/") {
			return engine.Tofu
		}
	}
	if found, err := engine.Find(executableSetting, invocation); err == nil {
		return found.Name()
	}
	return engine.Terraform
}

// readPlanAsJSON returns a plan as JSON text. A JSON file, or standard input, is simply read. A saved binary plan is
// converted by running `terraform show -json`.
func (r *commandRun) readPlanAsJSON(invocation engine.Invocation, file string) (text []byte, isSavedPlan bool, err error) {
	if invocation.Operand == standardInput {
		text, err = textfile.ReadAll(r.app.stdin, "standard input", plan.MaxMiB)
		return text, false, err
	}
	if !invocation.IsFileRereadable(invocation.Operand) || !plan.IsSavedPlan(file) {
		text, err = textfile.Read(file, plan.MaxMiB)
		return text, false, err
	}
	const printItYourself = "give tfwitness the JSON that `show -json` makes of it"
	ctx, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer release()
	tool, err := findTerraformBypassingWrapper(ctx, r.settings.Engine, invocation)
	if err != nil {
		return nil, true, fmt.Errorf("only the engine can read a saved plan, and %w; %s", err, printItYourself)
	}
	if text, err = tool.ShowPlan(ctx, invocation, file); err != nil {
		return nil, true, fmt.Errorf(
			"`%s show -json` failed on it, and says why if you run it; it needs a whole plan of this version of the engine, and the folder in which init was run",
			tool.Name(),
		)
	}
	return text, true, nil
}
