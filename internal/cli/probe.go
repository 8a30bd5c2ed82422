package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/tfwitness/tfwitness/internal/cli/settings"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/probe"
	"github.com/tfwitness/tfwitness/internal/probe/sandbox"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

const (
	probeCommand = "probe"
	// defaultProbeSteps is the default of the probe command's --budget option. The option limits how many creates and
	// updates are tried for each resource type. The default is enough for a type with about a thousand arguments.
	defaultProbeSteps       = 5000
	defaultProbeParallelism = 4
	// probeSettle is how long the probe command waits for a written value to appear in an API before it considers the
	// value lost. probeLongSettle is the longer wait for slow APIs, which --settle-time overrides.
	probeSettle     = 2 * time.Second
	probeLongSettle = 15 * time.Second
)

var probeLimits = sandbox.TimeLimits{Step: 20 * time.Second, Destroy: 2 * time.Minute, Retry: time.Second}

// probeCommandFlags holds the options that only the probe command has. They can be given only on the command line, so that
// neither a settings file nor an environment variable can approve writes to a real API on the user's behalf.
type probeCommandFlags struct {
	autoApprove bool
	recursive   bool
	budget      string
	parallelism int
	vars        []config.VarOption
}

func (a *tfwitnessCLI) newProbeCommand() *cobra.Command {
	var given probeCommandFlags
	command := &cobra.Command{
		Use:   probeCommand + " [DIR]",
		Short: "Try a provider's arguments on throw-away copies of these resources",
		Long: `Find the arguments that a provider silently loses. probe creates a throw-away copy of each
resource in DIR. On that copy it sets, changes, empties and removes every optional argument,
and reports the values that did not take effect. Then it destroys the copies.

This command WRITES to real APIs, so use a sandbox account. Each copy gets a name of its own,
with a random part. Run init in DIR first. Its state must be empty.

With --recursive, probe takes each example in and below DIR on its own, and runs init for it.`,
		Example: `  tfwitness probe
  tfwitness probe -auto-approve --report vault.json --bug-reports bugs --skip vault_mount.options
  tfwitness probe -auto-approve --recursive examples --baseline last-release.json`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE:              func(_ *cobra.Command, args []string) error { return a.runProbeCommand(append(args, "")[0], given) },
	}
	flags := command.Flags()
	flags.BoolVar(&given.autoApprove, "auto-approve", false, "do not ask before creating anything")
	flags.BoolVar(&given.recursive, "recursive", false, "probe each example in and below DIR, such as a provider's examples folder")
	flags.StringVar(
		&given.budget,
		"budget",
		strconv.Itoa(defaultProbeSteps),
		"stop at `LIMIT`: a number of steps for each resource type, or a duration such as 10m for the whole run",
	)
	flags.IntVar(&given.parallelism, "parallelism", defaultProbeParallelism, "probe `N` resources at once")
	flags.Var(varOrVarFileFlag{&given.vars, false}, "var", "set a variable, as `NAME=VALUE` (repeatable)")
	flags.Var(varOrVarFileFlag{&given.vars, true}, "var-file", "read variables from `FILE` (repeatable)")
	return command
}

// probeWaitTimesAfterWrite returns how long the probe command waits for a written value to appear in an API. short is
// the usual wait, and long is the wait for an API that may be slow. If the user set --settle-time, long is that value,
// and short does not exceed it.
func probeWaitTimesAfterWrite(s *settings.Settings) (short, long time.Duration) {
	if !s.HasSettleTime {
		return probeSettle, probeLongSettle
	}
	return min(s.SettleTime, probeSettle), s.SettleTime
}

func (f probeCommandFlags) toProbeOptions() (probe.Options, error) {
	options := probe.Options{Parallelism: f.parallelism, Limits: probeLimits}
	var err error
	if options.Steps, err = strconv.Atoi(f.budget); err != nil {
		options.Steps = 0
		options.Time, _ = time.ParseDuration(f.budget)
	}
	switch {
	case options.Steps < 1 && options.Time <= 0:
		return options, fmt.Errorf("--budget: %q is neither a number of steps nor a duration such as 10m", f.budget)
	case f.parallelism < 1:
		return options, errors.New("-parallelism must be at least 1")
	case history.UserStateDir() == "":
		return options, errors.New("probe needs a folder for its record of what it creates; set XDG_STATE_HOME or HOME")
	}
	options.JournalDir = filepath.Join(history.UserStateDir(), "probe")
	return options, nil
}

func (f probeCommandFlags) toTerraformPlanInvocation(dir string) engine.Invocation {
	root := engine.ParseArgs(probe.TerraformPlanCommandArgs(dir, nil)).Root
	var options []string
	for _, option := range f.vars {
		if option.IsFile {
			options = append(options, "-var-file="+varOptionValueRelativeToModule(option, root))
		} else {
			options = append(options, "-var="+option.Text)
		}
	}
	return engine.ParseArgs(probe.TerraformPlanCommandArgs(dir, options))
}

func (a *tfwitnessCLI) runProbeCommand(dir string, flags probeCommandFlags) error {
	options, err := flags.toProbeOptions()
	if err != nil {
		return err
	}
	if !flags.autoApprove && !isTerminal(a.stdin) {
		return errors.New(
			"probe creates and destroys real objects, and has no terminal to ask for confirmation; if this is a sandbox account, pass -auto-approve",
		)
	}
	ctx, release := a.interruptibleContext()
	defer release()
	p := &rootModuleProber{app: a, flags: flags}
	if flags.recursive {
		return p.probeExamples(ctx, cmp.Or(dir, "."), options)
	}
	invocation := flags.toTerraformPlanInvocation(dir)
	r, err := a.newCommandRun(commandInfo{command: probeCommand, root: invocation.RootDirKeepingSymlinks(), workspace: invocation.Workspace()})
	if err != nil {
		return err
	}
	outcome, err := p.probeRootModule(ctx, r, invocation, options)
	if err != nil {
		return err
	}
	r.switchRootModule(outcome.Root)
	a.status = r.publishReport(r.buildProbeReport(outcome.Result), exitOK)
	printProbeCoverageTable(a.stdout, outcome.Table)
	printUndestroyedObjects(a.stderr, outcome.Left)
	if len(outcome.Left) > 0 || outcome.Blocked || ctx.Err() != nil {
		a.status = exitFailure
	}
	return nil
}

// rootModuleProber probes the root modules that one probe command was given.
type rootModuleProber struct {
	app   *tfwitnessCLI
	flags probeCommandFlags
	// approved holds the providers, each with its server and account, that the user has allowed this command to write to.
	approved [][sha256.Size]byte
}

// probeRootModule plans a root module, asks for the user's approval, and probes its resources.
func (p *rootModuleProber) probeRootModule(ctx context.Context, r *commandRun, invocation engine.Invocation, options probe.Options) (probe.RunResult, error) {
	progress := newProgressLine(p.app.stderr, 0, probeLogInterval)
	defer progress.erase()
	options.Progress = func(now probe.Progress) { progress.show(describeProbeProgress(now)) }
	options.Settle, options.LongSettle = probeWaitTimesAfterWrite(r.settings)
	options.Skip = r.settings.Skip
	options.ShowValues = r.settings.ShowValues
	options.BugReports = isPathSetAndNotOff(r.settings.BugReports)
	options.Secrets = r.secrets

	prepared, err := r.runPlanAndPrepareProbe(ctx, invocation, options)
	if err != nil {
		return probe.RunResult{}, fmt.Errorf("cannot probe: %s", r.secrets.MaskSecretsInText(err.Error()))
	}
	defer prepared.Close()
	if intents := prepared.ListObjectsToCreateAndDestroy(); len(intents) > 0 {
		if err := p.askUserToApprove(ctx, intents); err != nil {
			return probe.RunResult{}, err
		}
	}
	return prepared.Run(ctx), nil
}

func (r *commandRun) buildProbeReport(result finding.Result) *report.Report {
	found := r.buildReport(result, exitOK)
	if isPathSetAndNotOff(r.settings.Baseline) && found.Runs[0].Summary != "" {
		found.Runs[0].Summary += "; " + found.SummarizeChangesSinceBaseline()
	}
	return found
}

func (r *commandRun) runPlanAndPrepareProbe(ctx context.Context, invocation engine.Invocation, options probe.Options) (*probe.Probe, error) {
	tool, err := engine.Find(r.settings.Engine, invocation)
	if err != nil {
		return nil, err
	}
	plan, err := probe.RunAndRecordTerraformPlan(ctx, tool, invocation, client.NewSchemaCache(r.settings.CacheDir), r.app.stderr)
	if err != nil {
		return nil, err
	}
	r.task.workspace = plan.Invocation.Workspace()
	return probe.Prepare(plan, options)
}

// duplicateSignalWindow is how long after a signal a second one is ignored as a duplicate. timeout(1) and some CI
// runners signal both a process and its group.
const duplicateSignalWindow = time.Second

// interruptibleContext returns a context that is cancelled at the first interrupt signal, which gives the probe command
// time to destroy the objects that it created. A second interrupt ends the program at once.
func (a *tfwitnessCLI) interruptibleContext() (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	received := make(chan os.Signal, 1)
	signal.Notify(received, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(received, syscall.SIGHUP)
	}
	// Catch SIGPIPE, so that a closed output pipe cannot end the program before it has destroyed what it created.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		select {
		case <-received:
			cancel(probe.ErrInterrupted)
			_, _ = fmt.Fprintln(a.stderr, "\ntfwitness: interrupted; removing what was created. Interrupt again to stop now; the next probe then removes it.")
			time.Sleep(duplicateSignalWindow)
			signal.Stop(received)
		case <-ctx.Done():
			signal.Stop(received)
		}
	}()
	return ctx, func() { cancel(nil) }
}
