package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/tfwitness/tfwitness/internal/finding/repo"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/probe"
	"github.com/tfwitness/tfwitness/internal/probe/dryrun"
	"github.com/tfwitness/tfwitness/internal/probe/sandbox"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

const (
	probeCommand = "probe"
	// defaultProbeSteps is enough for a type of about a thousand arguments.
	defaultProbeSteps       = 5000
	defaultProbeParallelism = 4
	// probeSettle is enough for most APIs that are slow to show a write, and probeLongSettle is for the others.
	probeSettle     = 2 * time.Second
	probeLongSettle = 15 * time.Second
)

var probeLimits = sandbox.Limits{Step: 20 * time.Second, Destroy: 2 * time.Minute, Retry: time.Second}

// probeFlags are the options of probe alone. None has a variable or a key, so that no file can consent for the user.
type probeFlags struct {
	autoApprove bool
	budget      string
	parallelism int
	vars        []config.VarOption
}

func (a *app) probeCommand() *cobra.Command {
	var given probeFlags
	command := &cobra.Command{
		Use:   probeCommand + " [DIR]",
		Short: "Try a provider's arguments on throw-away copies of these resources",
		Long: `Create copies of the resources in DIR, and set, change, zero and remove each optional argument
that their types have. Report the values that did not take effect, and destroy the copies.

This command WRITES through the providers. Each copy gets a name of its own, with a random part.
Use it with a sandbox account. DIR must be initialised, and its state must be empty.`,
		Example: `  tfwitness probe
  tfwitness probe -auto-approve --report vault.json --bug-reports bugs --skip vault_mount.options`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE:              func(_ *cobra.Command, args []string) error { return a.probe(append(args, "")[0], given) },
	}
	flags := command.Flags()
	flags.BoolVar(&given.autoApprove, "auto-approve", false, "do not ask before creating anything")
	flags.StringVar(&given.budget, "budget", strconv.Itoa(defaultProbeSteps), "stop at `LIMIT`: a number of steps for each resource type, or a duration for the run")
	flags.IntVar(&given.parallelism, "parallelism", defaultProbeParallelism, "probe `N` resources at once")
	flags.Var(varOptions{&given.vars, false}, "var", "set a variable to `NAME=VALUE`; repeatable")
	flags.Var(varOptions{&given.vars, true}, "var-file", "read variables from `FILE`; repeatable")
	return command
}

// withProbeDashes lets probe take the engine's options as the engine spells them.
func withProbeDashes(args []string) []string {
	args = slices.Clone(args)
	for i := slices.Index(args, probeCommand); i >= 0 && i < len(args); i++ {
		if name, _, _ := strings.Cut(args[i], "="); slices.Contains([]string{"-auto-approve", "-parallelism", "-var", "-var-file", "-no-color"}, name) {
			args[i] = "-" + args[i]
		}
	}
	return args
}

func (f probeFlags) options() (probe.Options, error) {
	options := probe.Options{Parallelism: f.parallelism, Settle: probeSettle, LongSettle: probeLongSettle, Limits: probeLimits}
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
	case history.StateDir() == "":
		return options, errors.New("probe needs a folder for its record of what it creates; set XDG_STATE_HOME or HOME")
	}
	options.JournalDir = filepath.Join(history.StateDir(), "probe")
	return options, nil
}

func (f probeFlags) invocation(dir string) engine.Invocation {
	root := engine.ParseArgs(dryrun.Args(dir, nil)).Root
	var options []string
	for _, option := range f.vars {
		if option.IsFile {
			options = append(options, "-var-file="+fromHere(option, root))
		} else {
			options = append(options, "-var="+option.Text)
		}
	}
	return engine.ParseArgs(dryrun.Args(dir, options))
}

func (a *app) probe(dir string, given probeFlags) error {
	options, err := given.options()
	if err != nil {
		return err
	}
	if !given.autoApprove && !a.canAsk() {
		return errors.New("probe creates and destroys real objects, and has no terminal to ask on; give it -auto-approve if this is a sandbox account")
	}
	invocation := given.invocation(dir)
	r, err := a.open(task{command: probeCommand, root: invocation.NamedRoot(), workspace: invocation.Workspace()})
	if err != nil {
		return err
	}
	meter := newProbeProgress(a.stderr)
	options.Skip = r.settings.Skip
	options.ShowValues = r.settings.ShowValues
	options.BugReports = isOn(r.settings.BugReports)
	options.Secrets, options.Progress = r.secrets, meter.show

	ctx, release := a.untilInterrupted()
	defer release()
	prepared, err := r.prepareProbe(ctx, invocation, options)
	if err != nil {
		return fmt.Errorf("cannot probe: %s", r.secrets.Scrub(err.Error()))
	}
	defer prepared.Close()
	if intents := prepared.Intents(); len(intents) > 0 {
		if err := a.consent(ctx, intents, given.autoApprove); err != nil {
			return err
		}
	}
	outcome := prepared.Run(ctx)
	meter.clear()
	// A wrapper may have sent the engine to another root module.
	if outcome.Root != r.root.Dir {
		r.root = repo.Locate(outcome.Root)
		r.accepts.MoveTo(r.root)
	}
	a.status = r.conclude(outcome.Result, exitOK)
	printProbeTable(a.stdout, outcome.Table)
	if printLeftovers(a.stderr, outcome.Left); len(outcome.Left) > 0 || outcome.Blocked || ctx.Err() != nil {
		a.status = exitFailure
	}
	return nil
}

func (r *run) prepareProbe(ctx context.Context, invocation engine.Invocation, options probe.Options) (*probe.Probe, error) {
	tool, err := engine.Find(r.settings.Engine, invocation)
	if err != nil {
		return nil, err
	}
	plan, err := dryrun.Run(ctx, tool, invocation, client.NewSchemaCache(r.settings.CacheDir), r.app.stderr)
	if err != nil {
		return nil, err
	}
	r.task.workspace = plan.Invocation.Workspace()
	return probe.Prepare(plan, options)
}

// echoWindow is the time within which a second signal is taken for the first one again, as
// timeout(1) and some CI runners signal both a process and its group.
const echoWindow = time.Second

// untilInterrupted returns a context that ends at the first signal. The next one ends the program.
func (a *app) untilInterrupted() (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	received := make(chan os.Signal, 1)
	signal.Notify(received, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(received, syscall.SIGHUP)
	}
	// A closed pipe must not end the program before its clean-up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		select {
		case <-received:
			cancel(probe.ErrInterrupted)
			_, _ = fmt.Fprintln(a.stderr, "\ntfwitness: interrupted; removing what was created. Interrupt again to leave that to the next probe.")
			time.Sleep(echoWindow)
			signal.Stop(received)
		case <-ctx.Done():
			signal.Stop(received)
		}
	}()
	return ctx, func() { cancel(nil) }
}
