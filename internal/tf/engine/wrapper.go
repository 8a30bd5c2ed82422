package engine

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/base/peer"
	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

// inspectLimit leaves a version manager time to download an engine, and a person to type a code.
const inspectLimit = 2 * time.Minute

var (
	errUnseen   = errors.New("its wrapper does not start an engine that tfwitness can see")
	errRunsInit = errors.New("its wrapper runs init, which would not install a provider that tfwitness serves")
)

// Inspect finds out how a wrapper will run the engine, by having it run `version` once. It
// returns the real engine and what its invocation will be. An error says why that engine could
// not use providers of ours as it would its own.
//
// A wrapper may treat each command differently, so this is a forecast. The process that connects
// has the last word.
func (e Engine) Inspect(ctx context.Context, in Invocation) (Engine, Invocation, error) {
	if err := e.readScript(); err != nil {
		return e, in, err
	}
	trap, err := newLogTrap()
	if err != nil {
		return e, in, fmt.Errorf("its wrapper cannot be tried: %w", err)
	}
	defer trap.remove()

	// The space leaves the variable's meaning alone, and shows whether a value of ours gets through.
	reattach := " " + in.Env.Get(ReattachVariable)
	if reattach == " " {
		reattach = " {}"
	}
	trialEnv := withoutLogsAndOptions(in.Env).With(
		ReattachVariable+"="+reattach, "TF_TEMP_LOG_PATH="+trap.path, "CHECKPOINT_DISABLE=1",
		// Before 1.1 an engine would start a second process, with a log of its own.
		"TF_FORK=0",
		// These disarm a wrapper that ignores its arguments.
		"TF_CLI_ARGS_apply=-help", "TF_CLI_ARGS_destroy=-help", "TF_CLI_ARGS_plan=-help",
	)
	ctx, cancel := context.WithTimeout(ctx, inspectLimit)
	defer cancel()
	command := exec.CommandContext(ctx, e.Path, append(slices.Clone(in.Args[:in.globalOptions]), "version")...)
	command.Env, command.WaitDelay = trialEnv, queryGrace
	stopWithParent(command)
	if err := command.Start(); err != nil {
		return e, in, errUnseen
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = command.Wait() // Only what the engine showed of itself counts.
	}()
	process, err := describeEngine(trap.await(exited))
	log := trap.release(exited)
	switch {
	case err != nil:
		return e, in, err
	case environ.Environ(process.Env).Get(ReattachVariable) != reattach:
		return e, in, fmt.Errorf("its wrapper does not pass %s on", ReattachVariable)
	case regexp.MustCompile(`CLI args: \[\]string\{"[^"]*", ("-[^"]*", )*"init"`).Match(log):
		return e, in, errRunsInit
	}
	trial := Parse(process.Args, process.Env, process.Dir)
	args := slices.Concat(process.Args[:trial.globalOptions], in.Args[in.globalOptions:])
	return Engine{Path: process.Executable}, Parse(args, undoTrial(process.Env, trialEnv, in.Env), process.Dir), nil
}

func describeEngine(pid int) (peer.Process, error) {
	if pid == 0 {
		return peer.Process{}, errUnseen
	}
	if difference := peer.Confinement(pid); difference != "" {
		return peer.Process{}, fmt.Errorf("its wrapper runs it %s, where tfwitness cannot start its providers", difference)
	}
	process, err := peer.Describe(pid)
	if err != nil {
		return peer.Process{}, errUnseen
	}
	return process, nil
}

// undoTrial returns the environment that the engine would have had if its wrapper had been given
// the user's own: each variable that the trial changed, and the wrapper did not, is put back.
func undoTrial(seen, trial, users environ.Environ) environ.Environ {
	for _, entry := range slices.Concat(trial, users) {
		name, _, _ := strings.Cut(entry, "=")
		if given := trial.Get(name); given == users.Get(name) || given != seen.Get(name) {
			continue
		}
		seen = seen.Without(name)
		if value, set := users.Lookup(name); set {
			seen = append(seen, name+"="+value)
		}
	}
	return seen
}

// readScript looks in a wrapper's text for what it may do for apply but not for `version`.
func (e Engine) readScript() error {
	script, err := textfile.ReadRegular(e.Path, 1)
	if err != nil || slices.Contains(script, 0) {
		return nil // It is a program, which only the trial can judge.
	}
	code := regexp.MustCompile(`(?m)(^|\s)#.*$`).ReplaceAll(script, nil)
	const (
		// A command stands at the start of a line, or after an operator, a keyword or its own folder.
		commandStart = `(?m)(?:^|[;&|()/=]|\b(?:exec|then|else|do|env))[ \t"']*`
		confines     = `(unshare|nsenter|bwrap|firejail|nsjail|chroot|proot|docker|podman|nerdctl|sudo|doas|runuser|setpriv|gosu|su-exec|systemd-run|sandbox-exec)[ \t"']`
		runsInit     = `(tofu|terraform|\$\w+|\})[\w.-]*["']?[ \t]+(-chdir=\S+[ \t]+)?init\b`
	)
	if match := regexp.MustCompile(commandStart + confines).FindSubmatch(code); match != nil {
		return fmt.Errorf("its wrapper uses %s, and may run it where tfwitness cannot start its providers", match[1])
	}
	if regexp.MustCompile(runsInit).Match(code) {
		return errRunsInit
	}
	return nil
}
