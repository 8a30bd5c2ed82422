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

// UnsupportedEngineWrapperError says why tfwitness cannot intercept the provider calls of a Terraform that is started by a
// wrapper, such as a shell script. The message advises calling tfwitness from inside the wrapper, so that tfwitness
// gets the same environment and permissions as Terraform.
type UnsupportedEngineWrapperError struct{ reason error }

func (e UnsupportedEngineWrapperError) Error() string {
	return e.reason.Error() + ". To watch this run, put tfwitness inside the wrapper: where the wrapper starts the engine, " +
		"write `tfwitness --engine` before the engine's path, and then call the wrapper directly"
}

// ResolveEngineBehindWrapper predicts how a wrapper, such as a shell script or a version manager's shim, will run tofu
// or terraform. It returns the real executable and its invocation, or an UnsupportedEngineWrapperError.
//
// Running a wrapper an extra time could prompt for a one-time password or use up a token, so a shell script is only
// simulated in memory. A known version manager is really run, with the harmless `version` command. The result is only a
// prediction, and is superseded by the facts of the real process once that connects to the providers.
func (e Engine) ResolveEngineBehindWrapper(ctx context.Context, in Invocation) (Engine, Invocation, error) {
	// Set TF_REATTACH_PROVIDERS to a recognisable value, to see whether the wrapper passes it on. The leading
	// space does not change the meaning of its JSON.
	marker := " " + cmp.Or(in.Env.Get(ReattachVariable), "{}")
	marked := in.Env.WithVariables(ReattachVariable + "=" + marker)
	start, err := predictEngineLaunchByWrapper(ctx, shell.ProgramLaunch{Path: e.Path, Args: in.Args, Env: marked, Dir: in.StartDir}, in.Command)
	if err == nil && isVersionManager(start.Path) {
		start, err = resolveEngineThroughVersionManager(ctx, start, in.Command)
	}
	if err == nil && start.Env.Get(ReattachVariable) != marker {
		err = fmt.Errorf("its wrapper does not pass %s on", ReattachVariable)
	}
	if err != nil {
		return e, in, UnsupportedEngineWrapperError{err}
	}
	env := start.Env.WithoutVariables(ReattachVariable)
	if users, set := in.Env.Lookup(ReattachVariable); set {
		env = env.WithVariables(ReattachVariable + "=" + users)
	}
	return Engine{Path: start.Path}, Parse(start.Args, env, start.Dir), nil
}

// predictEngineLaunchByWrapper interprets a wrapper script in memory, and returns how it would start the engine, or a version
// manager, for the user's command.
func predictEngineLaunchByWrapper(ctx context.Context, wrapper shell.ProgramLaunch, command string) (shell.ProgramLaunch, error) {
	isTarget := func(path string) bool { return !Engine{Path: path}.IsWrapperProgram() || isVersionManager(path) }
	starts, err := shell.ScriptSimulator{IsTarget: isTarget}.Simulate(ctx, wrapper)
	if err != nil {
		return wrapper, fmt.Errorf("its wrapper %w", err)
	}
	// Simulate again with an engine that fails, because a wrapper may run init or other commands only after a failure.
	startsAfterFailure, err := shell.ScriptSimulator{IsTarget: isTarget, TargetStatus: 1}.Simulate(ctx, wrapper)
	if err != nil {
		return wrapper, fmt.Errorf("its wrapper %w", err)
	}

	asked := slices.IndexFunc(starts, func(start shell.ProgramLaunch) bool { return invocationOfProgramLaunch(start).Command == command })
	if asked < 0 {
		return wrapper, errUnseen
	}
	if slices.ContainsFunc(starts[:asked], func(start shell.ProgramLaunch) bool { return start.OutputIsRead }) {
		return wrapper, errors.New("its wrapper decides what to do by the output of another command of the engine")
	}
	for _, start := range slices.Concat(starts, startsAfterFailure) {
		if err := checkUnaffectedByReattachProviders(start, invocationOfProgramLaunch(starts[asked]).Root); err != nil {
			return wrapper, err
		}
	}
	return starts[asked], nil
}

// checkUnaffectedByReattachProviders returns an error if an engine command that a wrapper runs would behave differently
// because it inherits tfwitness's TF_REATTACH_PROVIDERS. root is the root module of the user's own command.
func checkUnaffectedByReattachProviders(launch shell.ProgramLaunch, rootModuleDir string) error {
	if _, understood := argumentsPassedOnToEngine(launch); !understood {
		return errors.New("its wrapper has a version manager run something other than the engine")
	}
	switch in := invocationOfProgramLaunch(launch); {
	case in.Command == "init":
		return errRunsInit
	case in.Root != rootModuleDir && in.Command != "" && in.Command != "version":
		return errors.New("its wrapper runs the engine in several root modules")
	default:
		return nil
	}
}

func invocationOfProgramLaunch(launch shell.ProgramLaunch) Invocation {
	args, _ := argumentsPassedOnToEngine(launch)
	return Parse(args, launch.Env, launch.Dir)
}
