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

// UnsupportedEngineWrapperError says why tfwitness cannot intercept the provider calls of a Terraform that is started
// by a wrapper, such as a shell script. The message advises calling tfwitness from inside the wrapper, so that
// tfwitness gets the same environment and permissions as Terraform.
type UnsupportedEngineWrapperError struct{ reason error }

func (e UnsupportedEngineWrapperError) Error() string {
	return e.reason.Error() + ". To watch this run, put tfwitness inside the wrapper: where the wrapper starts the engine, " +
		"write `tfwitness --engine` before the engine's path, and then call the wrapper directly"
}

// ResolveEngineBehindWrapper predicts how a wrapper, such as a shell script or a version manager like tfenv, will run
// tofu or terraform. It returns the real executable and its invocation, or an UnsupportedEngineWrapperError.
//
// Running a shell script an extra time could prompt for a one-time password or use up a token, so a script is only
// simulated in memory. A known version manager is really run, with the harmless `version` command. Later, when the real
// Terraform process connects to the providers, tfwitness inspects that process and stops using the prediction.
func (e Engine) ResolveEngineBehindWrapper(ctx context.Context, in Invocation) (Engine, Invocation, error) {
	// Test whether the wrapper script passes TF_REATTACH_PROVIDERS on to Terraform, by giving that variable a
	// recognisable value. The value is the user's own JSON, or "{}", with a space in front, which does not change
	// its meaning.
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

// predictEngineLaunchByWrapper simulates a shell script that wraps tofu or terraform. It returns the program launch by
// which the script would run the user's subcommand, such as "plan". The launched program is tofu, terraform, or a
// version manager that starts one of them.
func predictEngineLaunchByWrapper(ctx context.Context, wrapper shell.ProgramLaunch, subcommand string) (shell.ProgramLaunch, error) {
	isTarget := func(path string) bool { return !Engine{Path: path}.IsWrapperProgram() || isVersionManager(path) }
	starts, err := shell.ScriptSimulator{IsTarget: isTarget}.Simulate(ctx, wrapper)
	if err != nil {
		return wrapper, fmt.Errorf("its wrapper %w", err)
	}
	// Simulate the script again, this time pretending that Terraform exits with an error. A script may run
	// `terraform init` or other commands only after a failure.
	startsAfterFailure, err := shell.ScriptSimulator{IsTarget: isTarget, TargetStatus: 1}.Simulate(ctx, wrapper)
	if err != nil {
		return wrapper, fmt.Errorf("its wrapper %w", err)
	}

	asked := slices.IndexFunc(starts, func(start shell.ProgramLaunch) bool { return invocationOfProgramLaunch(start).Command == subcommand })
	if asked < 0 {
		return wrapper, errUnseen
	}
	if slices.ContainsFunc(starts[:asked], func(start shell.ProgramLaunch) bool { return start.OutputIsRead }) {
		return wrapper, errors.New("its wrapper decides what to do by the output of another command of the engine")
	}
	for _, start := range slices.Concat(starts, startsAfterFailure) {
		if err := checkLaunchWorksWithReattachedProviders(start, invocationOfProgramLaunch(starts[asked]).Root); err != nil {
			return wrapper, err
		}
	}
	return starts[asked], nil
}

// checkLaunchWorksWithReattachedProviders checks one tofu or terraform command that a wrapper script would run. Every
// such command inherits the TF_REATTACH_PROVIDERS that tfwitness sets, and the function returns an error if that would
// change the command's behaviour. For example, `init` would not install the providers. rootModuleDir is the folder of
// the root module that the user asked to plan, apply or validate.
func checkLaunchWorksWithReattachedProviders(launch shell.ProgramLaunch, rootModuleDir string) error {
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
