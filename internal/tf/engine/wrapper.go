package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tfwitness/tfwitness/internal/base/shell"
)

var (
	errUnseen   = errors.New("its wrapper does not start an engine that tfwitness can see")
	errRunsInit = errors.New("its wrapper runs init, which would not install a provider that tfwitness serves")
)

// UnwatchableWrapperError says why tfwitness cannot watch an engine that is started by a wrapper, such as a shell
// script. Its message advises calling tfwitness from inside the wrapper, where it gets the same environment and rights
// as the engine.
type UnwatchableWrapperError struct{ reason error }

func (e UnwatchableWrapperError) Error() string {
	return e.reason.Error() + ". To watch this run, put tfwitness inside the wrapper: where the wrapper starts the engine, " +
		"write `tfwitness --engine` before the engine's path, and then call the wrapper directly"
}

// ResolveEngineBehindWrapper predicts how a wrapper, such as a shell script or a version manager's shim, will run the
// engine. It returns the real engine and its invocation, or an UnwatchableWrapperError.
//
// A wrapper may ask for a one-time code or spend a token, so it is not run for this. A shell script is interpreted
// in memory. Only a known version manager is really run, with `version`. The result is only a prediction: what
// counts in the end is the engine process that connects to the providers.
func (e Engine) ResolveEngineBehindWrapper(ctx context.Context, in Invocation) (Engine, Invocation, error) {
	// Set TF_REATTACH_PROVIDERS to a recognisable value, to see whether the wrapper passes it on. The leading
	// space does not change the meaning of its JSON.
	marker := " " + cmp.Or(in.Env.Get(ReattachVariable), "{}")
	marked := in.Env.With(ReattachVariable + "=" + marker)
	start, err := simulateWrapper(ctx, shell.ProgramLaunch{Path: e.Path, Args: in.Args, Env: marked, Dir: in.StartDir}, in.Command)
	if err == nil && isVersionManager(start.Path) {
		start, err = resolveEngineThroughVersionManager(ctx, start, in.Command)
	}
	if err == nil && start.Env.Get(ReattachVariable) != marker {
		err = fmt.Errorf("its wrapper does not pass %s on", ReattachVariable)
	}
	if err != nil {
		return e, in, UnwatchableWrapperError{err}
	}
	env := start.Env.Without(ReattachVariable)
	if users, set := in.Env.Lookup(ReattachVariable); set {
		env = env.With(ReattachVariable + "=" + users)
	}
	return Engine{Path: start.Path}, Parse(start.Args, env, start.Dir), nil
}

// simulateWrapper interprets a wrapper script in memory, and returns how it would start the engine, or a version
// manager, for the user's command.
func simulateWrapper(ctx context.Context, wrapper shell.ProgramLaunch, command string) (shell.ProgramLaunch, error) {
	isTarget := func(path string) bool { return !Engine{Path: path}.IsWrapper() || isVersionManager(path) }
	starts, err := shell.ScriptSimulator{IsTarget: isTarget}.Simulate(ctx, wrapper)
	if err != nil {
		return wrapper, fmt.Errorf("its wrapper %w", err)
	}
	// Simulate again with an engine that fails, because a wrapper may run init or other commands only after a
	// failure.
	startsAfterFailure, err := shell.ScriptSimulator{IsTarget: isTarget, TargetStatus: 1}.Simulate(ctx, wrapper)
	if err != nil {
		return wrapper, fmt.Errorf("its wrapper %w", err)
	}

	asked := slices.IndexFunc(starts, func(start shell.ProgramLaunch) bool { return invocationOf(start).Command == command })
	if asked < 0 {
		return wrapper, errUnseen
	}
	if slices.ContainsFunc(starts[:asked], func(start shell.ProgramLaunch) bool { return start.OutputIsRead }) {
		return wrapper, errors.New("its wrapper decides what to do by the output of another command of the engine")
	}
	for _, start := range slices.Concat(starts, startsAfterFailure) {
		if err := checkUnaffectedByReattachProviders(start, invocationOf(starts[asked]).Root); err != nil {
			return wrapper, err
		}
	}
	return starts[asked], nil
}

// checkUnaffectedByReattachProviders returns an error if an engine command that a wrapper runs would behave differently
// because it inherits tfwitness's TF_REATTACH_PROVIDERS. root is the root module of the user's own command.
func checkUnaffectedByReattachProviders(start shell.ProgramLaunch, root string) error {
	if _, understood := engineArguments(start); !understood {
		return errors.New("its wrapper has a version manager run something other than the engine")
	}
	switch in := invocationOf(start); {
	case in.Command == "init":
		return errRunsInit
	case in.Root != root && in.Command != "" && in.Command != "version":
		return errors.New("its wrapper runs the engine in several root modules")
	default:
		return nil
	}
}

func invocationOf(start shell.ProgramLaunch) Invocation {
	args, _ := engineArguments(start)
	return Parse(args, start.Env, start.Dir)
}
