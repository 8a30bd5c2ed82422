package cli

import (
	"time"

	"github.com/tfwitness/tfwitness/internal/cli/settings"
	"github.com/tfwitness/tfwitness/internal/finding/repo"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/judge/known"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
	"github.com/tfwitness/tfwitness/internal/watch"
	"github.com/tfwitness/tfwitness/internal/watch/examine"
)

// runEngine runs an engine command. args are all the engine's, its global options included.
func (a *app) runEngine(args []string) int {
	invocation := engine.ParseArgs(args)
	run := a.passThrough
	switch {
	case invocation.Command == why:
		run = a.why
	case invocation.Watched():
		run = func(invocation engine.Invocation) (int, error) { return a.watch(invocation.Command, invocation) }
	}
	status, err := run(invocation)
	if err != nil {
		return a.fail(err)
	}
	return status
}

// passThrough reads no setting but the engine's name, so that a fault in another cannot stop it.
func (a *app) passThrough(invocation engine.Invocation) (int, error) {
	asked, err := a.flags.LoadEngine(invocation.NamedRoot())
	if err != nil {
		return exitFailure, err
	}
	tool, err := engine.Find(a.engineName(asked), invocation)
	if err != nil {
		return exitFailure, err
	}
	return tool.Exec(invocation.Args)
}

// watch takes the name of the command that the user gave.
func (a *app) watch(command string, invocation engine.Invocation) (int, error) {
	r, err := a.open(task{
		command: command, root: invocation.NamedRoot(), workspace: invocation.Workspace(),
		engine: true, noColor: invocation.Has("no-color"), toStdout: command == why && !invocation.Has("json"),
	})
	if err != nil {
		return exitFailure, err
	}
	profiles, faults := profile.Builtin().With(r.settings.Profiles)
	if faults.HasErrors() {
		return exitFailure, faults
	}
	tool, err := engine.Find(r.settings.Engine, invocation)
	if err != nil {
		return exitFailure, err
	}
	options := r.watchOptions(tool, invocation, profiles)
	if options.Examine.KnownFaults, err = known.Read(r.settings.KnownFaults); err != nil {
		return exitFailure, err
	}
	outcome, err := watch.Run(options)
	if err != nil {
		return exitFailure, err
	}
	// A wrapper may have sent the engine to another root module or workspace.
	if outcome.Root != r.root.Dir {
		r.root = repo.Locate(outcome.Root)
		r.accepts.MoveTo(r.root)
	}
	r.task.workspace = outcome.Workspace
	return r.conclude(outcome.Result, outcome.Status), nil
}

// rereadDelay is the pause before a resource that differs is read again.
const rereadDelay = 2 * time.Second

func (r *run) watchOptions(tool engine.Engine, invocation engine.Invocation, profiles *profile.Set) watch.Options {
	s := r.settings
	scopes := map[settings.Verify]examine.Scope{settings.VerifyChanged: examine.Changed, settings.VerifyAll: examine.All, settings.VerifyOff: examine.None}
	return watch.Options{
		Engine: tool, Invocation: invocation, Profiles: profiles, WatchTraffic: s.Wire != settings.WireOff,
		Cache: client.NewSchemaCache(s.CacheDir), HistoryDir: s.HistoryDir, NoHistory: s.HistoryDir == settings.Off,
		Secrets: r.secrets, Stderr: r.app.stderr, Printable: report.Printable,
		Examine: examine.Options{
			Why: r.task.command == why, Scope: scopes[s.Verify], Skip: s.Skip, Timeout: s.VerifyTimeout, RereadDelay: rereadDelay, SettleTime: s.SettleTime,
			ShowValues: s.ShowValues, Relay: s.Wire == settings.WireRelay, Progress: r.app.stderr,
		},
	}
}
