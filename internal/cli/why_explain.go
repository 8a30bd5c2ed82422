package cli

import (
	"context"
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

// saveThePlanAdvice is the way out whenever the plan of a run cannot be had.
const saveThePlanAdvice = "save the plan with -out, and give `tfwitness why` that file or the JSON that `show -json` makes of it"

// checkSinceRevision fails if --since names no commit, so that nobody waits for a plan to learn that.
func (r *commandRun) checkSinceRevision() error {
	if r.settings.Since == "" {
		return nil
	}
	if err := revision.CheckCommit(context.Background(), r.root.Home, r.settings.Since); err != nil {
		return fmt.Errorf("--since: %w", err)
	}
	return nil
}

// explainKeptPlan adds the causes of the plan that a run has just made to the run's result.
func (r *commandRun) explainKeptPlan(kept *watch.KeptPlan, profiles *profile.Catalog, result *finding.Result) error {
	if kept.Err != nil {
		return fmt.Errorf("%w; %s", kept.Err, saveThePlanAdvice)
	}
	made, err := plan.Parse(kept.JSON, func(provider string, mode protocol.Mode, typeName string) *protocol.Block {
		for _, served := range kept.Providers {
			if schemas, err := served.Schemas(); err == nil && served.Source == provider {
				block, _ := schemas.Block(mode, typeName)
				return block
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	made.AddPreviousState(kept.PreviousState)
	in := kept.Invocation
	hasChanges := made.ChangedOutputs > 0 || slices.ContainsFunc(made.Instances, (*plan.Instance).Changes)
	if kept.OmitsUnsavedNote && r.task.command != why && hasChanges && !in.Has("json") {
		kept.Engine.PrintUnsavedPlanNote(in, os.Stdout)
	}
	project := r.newProject(in, kept.Engine.Dialect(), made)
	project.Tree = kept.Tree
	if project.Tree == nil {
		project.Tree, _ = config.LoadDir(in.Root, in.DataDir, project.Dialect)
	}
	if in.Value("refresh") == "false" {
		result.Closing = append(result.Closing, "without a refresh, drift cannot be seen")
	}
	return r.explainPlan(in, whyplan.Options{Project: project, WasWatched: kept.Tree != nil}, profiles, result)
}

// newProject describes the root module of an engine command, with all but its source.
func (r *commandRun) newProject(in engine.Invocation, dialect config.Dialect, made *plan.Plan) *source.Project {
	project := &source.Project{
		Root: in.Root, Home: in.Root, StartDir: in.StartDir, Workspace: in.Workspace(),
		Dialect: dialect, Plan: made, VariableFiles: in.VariableFiles(),
	}
	if home, err := filepath.EvalSymlinks(r.root.Home); err == nil {
		project.Home = home
	}
	for _, option := range in.VarOptions() {
		if option.IsFile {
			project.NamedVariableFiles = append(project.NamedVariableFiles, option.Text)
		}
	}
	lockFile, _ := textfile.ReadRegular(filepath.Join(in.Root, install.LockFile), config.MaxFileSize>>20)
	project.ProviderVersions = source.ProviderVersionsIn(lockFile)
	return project
}

// explainPlan completes the options with the user's settings, and adds the causes to a result.
func (r *commandRun) explainPlan(in engine.Invocation, options whyplan.Options, profiles *profile.Catalog, result *finding.Result) error {
	var location history.Location
	if r.settings.HistoryDir != settings.Off {
		location = history.LocationOf(in, r.root.Name, r.settings.HistoryDir)
	}
	options.History = history.Open(location)
	options.Since = r.settings.Since
	options.Policy = redact.Policy{Secrets: r.secrets, ShowValues: r.settings.ShowValues}
	options.HasAPI = func(provider string) bool {
		return provider != config.BuiltInProvider && profiles.ProviderProfile(path.Base(provider)).API
	}
	return parallel.Guard(func() error {
		whyplan.Explain(context.Background(), options, result)
		return nil
	})
}

// explainPlanFile explains a saved plan or its JSON, and returns the exit status. asked is the why command line.
func (a *app) explainPlanFile(asked engine.Invocation) (int, error) {
	r, err := a.newRun(commandInfo{
		command: why, root: asked.RootDirKeepingSymlinks(), workspace: asked.Workspace(), noColor: asked.Has("no-color"), failsOnlyOnRequest: true,
	})
	if err != nil {
		return exitFailure, err
	}
	profiles, faults := profile.Builtin().WithProfilesFromBlocks(r.settings.Profiles)
	if faults.HasErrors() {
		return exitFailure, faults
	}
	if err := r.checkSinceRevision(); err != nil {
		return exitFailure, err
	}
	options, ran, err := r.readPlanFile(asked)
	result := finding.Result{Root: asked.RootDirKeepingSymlinks(), Engine: ran}
	if err == nil {
		err = r.explainPlan(asked, options, profiles, &result)
	}
	if err != nil {
		return exitFailure, fmt.Errorf("cannot explain %s: %w", asked.Operand, err)
	}
	return r.acceptAndPublishFindings(result, exitOK), nil
}

// readPlanFile reads the plan that the command line names, with its source. It also returns the engine that made it.
func (r *commandRun) readPlanFile(asked engine.Invocation) (whyplan.Options, *finding.Software, error) {
	file := asked.AbsolutePath(asked.Operand)
	text, isSavedPlan, err := r.planAsJSON(asked, file)
	if err != nil {
		return whyplan.Options{}, nil, err
	}
	made, err := plan.Parse(text, nil)
	if err != nil {
		return whyplan.Options{}, nil, err
	}
	ran := &finding.Software{Name: engineThatMade(made, r.settings.Engine, asked), Version: made.EngineVersion}
	options := whyplan.Options{Project: r.newProject(asked, engine.DialectOf(ran.Name), made)}
	project := options.Project
	if isSavedPlan {
		// An encrypted plan gives none of these.
		project.Tree, _ = config.LoadFromSavedPlan(file, project.Dialect)
		previousState, _ := config.PlanPreviousState(file)
		made.AddPreviousState(previousState)
		if lockFile, err := config.PlanLockFile(file); err == nil {
			project.ProviderVersions = source.ProviderVersionsIn(lockFile)
		}
	}
	if project.Tree == nil {
		options.SourceMayDiffer = true
		project.Tree, _ = config.LoadDir(asked.Root, asked.DataDir, project.Dialect)
	}
	if len(project.NamedVariableFiles) == 0 {
		project.NamedVariableFiles = source.LikelyVariableFiles(asked.Root, project.Tree.Root, made)
		for _, name := range project.NamedVariableFiles {
			project.VariableFiles = asked.WithOption("-var-file=" + name).VariableFiles()
		}
	}
	return options, ran, nil
}

// engineThatMade goes by the registry of the plan's providers, and else by the engine that would run here.
func engineThatMade(made *plan.Plan, setting string, asked engine.Invocation) string {
	for _, instance := range made.Instances {
		if strings.HasPrefix(instance.Provider, "registry.opentofu.org/") {
			return engine.Tofu
		}
	}
	if found, err := engine.Find(setting, asked); err == nil {
		return found.Name()
	}
	return engine.Terraform
}

// planAsJSON returns the content of a JSON file, or has the engine print a saved plan.
func (r *commandRun) planAsJSON(asked engine.Invocation, file string) (text []byte, isSavedPlan bool, err error) {
	if asked.Operand == standardInput {
		text, err = textfile.ReadAll(r.app.stdin, "standard input", plan.MaxMiB)
		return text, false, err
	}
	if !asked.CanReadAgain(asked.Operand) || !plan.IsSavedPlan(file) {
		text, err = textfile.Read(file, plan.MaxMiB)
		return text, false, err
	}
	const printItYourself = "give tfwitness the JSON that `show -json` makes of it"
	ctx, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer release()
	tool, err := findEngineBypassingWrapper(ctx, r.settings.Engine, asked)
	if err != nil {
		return nil, true, fmt.Errorf("only the engine can read a saved plan, and %w; %s", err, printItYourself)
	}
	if text, err = tool.ShowPlan(ctx, asked, file); err != nil {
		return nil, true, fmt.Errorf("`%s show -json` failed on it, and says why if you run it; it needs a whole plan of this version of the engine, and the folder in which init was run", tool.Name())
	}
	return text, true, nil
}
