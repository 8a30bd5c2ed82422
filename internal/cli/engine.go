package cli

import (
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
	"github.com/tfwitness/tfwitness/internal/watch"
)

// runEngine runs an engine command. args are all the engine's, its global options included.
func (a *app) runEngine(args []string) int {
	invocation := engine.ParseArgs(args)
	run := a.passThrough
	if invocation.Watched() {
		run = a.watch
	}
	status, err := run(invocation)
	if err != nil {
		return a.fail(err)
	}
	return status
}

// passThrough reads no setting but the engine's name, so that a fault in another cannot stop it.
func (a *app) passThrough(invocation engine.Invocation) (int, error) {
	asked, err := a.flags.LoadEngine(invocation.Root)
	if err != nil {
		return exitFailure, err
	}
	tool, err := engine.Find(a.engineName(asked), invocation)
	if err != nil {
		return exitFailure, err
	}
	return tool.Exec(invocation.Args)
}

func (a *app) watch(invocation engine.Invocation) (int, error) {
	r, err := a.open(task{
		command: invocation.Command, root: invocation.Root, workspace: invocation.Workspace(),
		engine: true, noColor: invocation.Has("no-color"),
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
	result, status, err := watch.Run(watch.Options{
		Engine: tool, Invocation: invocation, Settings: r.settings, Profiles: profiles,
		Project: r.root.Name, Stderr: a.stderr, Printable: report.Printable,
	})
	if err != nil {
		return exitFailure, err
	}
	return r.conclude(result, status), nil
}
