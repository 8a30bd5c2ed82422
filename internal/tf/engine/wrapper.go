package engine

import (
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

// WrapperError says why the engine cannot be watched from outside its wrapper. It can be watched
// from inside, where tfwitness gets the environment and the rights that the engine gets.
type WrapperError struct{ reason error }

func (e WrapperError) Error() string {
	return e.reason.Error() + ". To watch this run, put tfwitness inside the wrapper: where the wrapper starts the engine, " +
		"write `tfwitness --engine` before the engine's path, and then call the wrapper directly"
}

// Inspect finds out how a wrapper will run the engine. It returns the real engine and what its
// invocation will be. The error is a WrapperError.
//
// A wrapper may ask for a code or spend a token, so it is not run for this. A shell script is
// rehearsed in memory. Only a known version manager is really run, with `version`. Either way the
// result is a forecast, and the process that connects has the last word.
func (e Engine) Inspect(ctx context.Context, in Invocation) (Engine, Invocation, error) {
	// The space leaves the variable's meaning alone, and shows whether a value of ours gets through.
	marker := " " + in.Env.Get(ReattachVariable)
	if marker == " " {
		marker = " {}"
	}
	marked := in.Env.With(ReattachVariable + "=" + marker)
	start, err := rehearse(ctx, shell.Start{Path: e.Path, Args: in.Args, Env: marked, Dir: in.StartDir}, in.Command)
	if err == nil && isManager(start.Path) {
		start, err = tryManager(ctx, start, in.Command)
	}
	if err == nil && start.Env.Get(ReattachVariable) != marker {
		err = fmt.Errorf("its wrapper does not pass %s on", ReattachVariable)
	}
	if err != nil {
		return e, in, WrapperError{err}
	}
	env := start.Env.Without(ReattachVariable)
	if users, set := in.Env.Lookup(ReattachVariable); set {
		env = env.With(ReattachVariable + "=" + users)
	}
	return Engine{Path: start.Path}, Parse(start.Args, env, start.Dir), nil
}

// rehearse returns how a wrapper starts the engine, or a version manager, for the user's command.
func rehearse(ctx context.Context, wrapper shell.Start, command string) (shell.Start, error) {
	isTarget := func(path string) bool { return !Engine{Path: path}.IsWrapper() || isManager(path) }
	starts, err := shell.Rehearsal{IsTarget: isTarget}.Rehearse(ctx, wrapper)
	if err != nil {
		return wrapper, fmt.Errorf("its wrapper %w", err)
	}
	// A wrapper may run init, or anything else, only after the engine has failed.
	startsAfterFailure, err := shell.Rehearsal{IsTarget: isTarget, TargetStatus: 1}.Rehearse(ctx, wrapper)
	if err != nil {
		return wrapper, fmt.Errorf("its wrapper %w", err)
	}

	asked := slices.IndexFunc(starts, func(start shell.Start) bool { return invocationOf(start).Command == command })
	if asked < 0 {
		return wrapper, errUnseen
	}
	if slices.ContainsFunc(starts[:asked], func(start shell.Start) bool { return start.OutputIsRead }) {
		return wrapper, errors.New("its wrapper decides what to do by the output of another command of the engine")
	}
	for _, start := range slices.Concat(starts, startsAfterFailure) {
		if err := checkStart(start, invocationOf(starts[asked]).Root); err != nil {
			return wrapper, err
		}
	}
	return starts[asked], nil
}

// checkStart returns an error for a start that would end otherwise because it inherits our providers.
// root is the root module of the run that the user asked for.
func checkStart(start shell.Start, root string) error {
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

func invocationOf(start shell.Start) Invocation {
	args, _ := engineArguments(start)
	return Parse(args, start.Env, start.Dir)
}
