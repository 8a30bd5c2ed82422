package engine

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/base/peer"
	"github.com/tfwitness/tfwitness/internal/base/shell"
	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

const (
	// trialLimit is the time limit for running `version` through a version manager, which may first have to
	// download the engine.
	trialLimit = 2 * time.Minute
	// maxShimMiB is the size limit for a shim that is searched for a marker text. It is large because the wrappers
	// of the GitHub setup actions bundle their libraries.
	maxShimMiB = 16
)

// managerNames are the executable names of known version managers. Their terraform and tofu shims are links to
// them, or scripts that start them.
var managerNames = []string{"aqua", "aqua-proxy", "asdf", "hermit", "mise", "pkgx", "proto", "proto-shim", "rtx", "tenv", "tfenv", "tofuenv"}

// managerModules are the Go modules of the version managers whose terraform and tofu shims are compiled programs.
var managerModules = []string{"github.com/tofuutils/tenv", "github.com/aquaproj/aqua"}

// markedShims identifies the version managers' shims that cannot be recognised by name or Go module. Each is known
// by a text that it contains and by a file in the same folder.
var markedShims = []struct{ text, neighbour string }{
	{"tfenv-exec", "tfenv"},
	{"tofuenv-exec", "tofuenv"},
	{"TERRAFORM_CLI_PATH", "terraform-bin"}, // The wrapper of the GitHub action setup-terraform.
	{"TOFU_CLI_PATH", "tofu-bin"},           // The wrapper of the GitHub action setup-opentofu.
	{"makeCWrapper", ".terraform-wrapped"},  // Nix's compiled wrappers, which only set variables.
	{"makeCWrapper", ".tofu-wrapped"},
}

// isVersionManager reports whether a program belongs to a version manager or a CI setup action. Such a
// program only picks an engine and starts it, so running it once more does no harm.
func isVersionManager(path string) bool {
	program := realPath(path)
	dir := filepath.Dir(program)
	if slices.Contains(managerNames, filepath.Base(program)) || strings.HasSuffix(dir, filepath.Join(".proto", "shims")) {
		return true
	}
	module := goModuleOfBinary(program)
	if slices.ContainsFunc(managerModules, func(prefix string) bool { return strings.HasPrefix(module, prefix) }) {
		return true
	}
	for _, shim := range markedShims {
		if _, err := os.Stat(filepath.Join(dir, shim.neighbour)); err != nil || module != "" {
			continue
		}
		if text, _ := textfile.ReadRegular(program, maxShimMiB); bytes.Contains(text, []byte(shim.text)) {
			return true
		}
	}
	return false
}

// engineArguments returns the arguments that the engine itself will receive when a wrapper starts a program. It
// drops a version manager's own arguments, such as the first two in `asdf exec terraform plan`. understood is
// false if the manager is told to run anything but an engine.
func engineArguments(start shell.ProgramLaunch) (args []string, understood bool) {
	name := filepath.Base(start.Path)
	if !slices.Contains(managerNames, name) {
		return start.Args, true
	}
	// tfenv and its kin manage only one program, so their exec is not followed by its name.
	managesOneProgram := strings.HasSuffix(name, "env")
	for i, arg := range start.Args {
		switch {
		case arg == Tofu, arg == Terraform, arg == "exec" && managesOneProgram:
			return start.Args[i+1:], true
		case arg == "install", arg == "use":
			return nil, true
		case arg == "exec", arg == "x", arg == "run", arg == "--", strings.Contains(arg, "@"):
		default:
			return nil, false
		}
	}
	return nil, false
}

// resolveEngineThroughVersionManager finds out which executable, environment and folder a version manager will give the
// engine for the user's command. To do so it runs the manager with `version` in place of that command, and inspects the
// engine's process.
func resolveEngineThroughVersionManager(ctx context.Context, manager shell.ProgramLaunch, command string) (shell.ProgramLaunch, error) {
	trap, err := newEnginePausingPipe()
	if err != nil {
		return manager, fmt.Errorf("its version manager cannot be tried: %w", err)
	}
	defer trap.closeAndDelete()

	trialEnv := withoutLogAndCLIArgsVariables(manager.Env).With(
		"TF_TEMP_LOG_PATH="+trap.path,
		"CHECKPOINT_DISABLE=1",
		// Without this, Terraform before 1.1 would start a second process with a log of its own.
		"TF_FORK=0",
		// The wrappers of the GitHub setup actions would publish the result of this `version` run as the step's
		// outputs.
		"GITHUB_OUTPUT="+os.DevNull,
	)
	commandAt := slices.Index(manager.Args, command)
	ctx, cancel := context.WithTimeout(ctx, trialLimit)
	defer cancel()
	trial := exec.CommandContext(ctx, manager.Path, append(slices.Clone(manager.Args[:commandAt]), "version")...)
	trial.Dir = manager.Dir
	trial.Env = trialEnv
	trial.WaitDelay = queryGrace
	stopWithParent(trial)
	if err := trial.Start(); err != nil {
		return manager, errUnseen
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = trial.Wait() // Only what the engine showed of itself counts.
	}()
	process, err := describeEngineProcess(trap.awaitWriterPID(exited))
	trap.drainUntil(exited)
	if err != nil {
		return manager, err
	}
	globalOptions := process.Args[:Parse(process.Args, process.Env, process.Dir).globalOptions]
	return shell.ProgramLaunch{
		Path: process.Executable,
		Args: slices.Concat(globalOptions, manager.Args[commandAt:]),
		Env:  restoreUserEnvironment(process.Env, trialEnv, manager.Env),
		Dir:  process.Dir,
	}, nil
}

func describeEngineProcess(pid int) (peer.Process, error) {
	if pid == 0 {
		return peer.Process{}, errUnseen
	}
	if difference := peer.IsolationDifference(pid); difference != "" {
		return peer.Process{}, fmt.Errorf("its wrapper runs it %s, where tfwitness cannot start its providers", difference)
	}
	process, err := peer.Describe(pid)
	if err != nil {
		return peer.Process{}, errUnseen
	}
	return process, nil
}

// restoreUserEnvironment undoes the changes that tfwitness made to the environment for its `version` run. seen is
// what the engine had in that run, trial is what the version manager was given, and users is the user's own. A
// variable that the manager itself changed is left alone.
func restoreUserEnvironment(seen, trial, users environ.Environ) environ.Environ {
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
