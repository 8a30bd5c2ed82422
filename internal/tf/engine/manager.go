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
	// trialLimit is the time limit for running `terraform version` through a version manager such as tfenv, which may
	// first have to download Terraform.
	trialLimit = 2 * time.Minute
	// maxShimMiB limits the size of the files that are searched for text which identifies them as wrapper scripts
	// around terraform or tofu. The limit is high because the wrappers that GitHub actions such as setup-terraform
	// install have their libraries bundled in.
	maxShimMiB = 16
)

// managerNames are the executable names of known version managers. The terraform and tofu shims that a manager installs
// are links to its executable, or scripts that start it.
var managerNames = []string{"aqua", "aqua-proxy", "asdf", "hermit", "mise", "pkgx", "proto", "proto-shim", "rtx", "tenv", "tfenv", "tofuenv"}

// managerModules are the Go modules of the version managers whose terraform and tofu shims are compiled programs.
var managerModules = []string{"github.com/tofuutils/tenv", "github.com/aquaproj/aqua"}

// markedShims says how to recognise the wrappers around terraform or tofu that cannot be recognised by their file name
// or Go module. A program matches an entry if its file contains the entry's `text`, and its folder also holds a file
// with the name given in `neighbour`.
var markedShims = []struct{ text, neighbour string }{
	{"tfenv-exec", "tfenv"},
	{"tofuenv-exec", "tofuenv"},
	{"TERRAFORM_CLI_PATH", "terraform-bin"}, // The wrapper of the GitHub action setup-terraform.
	{"TOFU_CLI_PATH", "tofu-bin"},           // The wrapper of the GitHub action setup-opentofu.
	{"makeCWrapper", ".terraform-wrapped"},  // Nix's compiled wrappers, which only set variables.
	{"makeCWrapper", ".tofu-wrapped"},
}

// isVersionManager reports whether a program belongs to a version manager or a CI setup action. Such a program only
// picks a tofu or terraform executable and starts it, so tfwitness can safely run it an extra time to see which one.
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
		if text, _ := textfile.ReadRegularFile(program, maxShimMiB); bytes.Contains(text, []byte(shim.text)) {
			return true
		}
	}
	return false
}

// argumentsPassedOnToEngine returns the arguments that tofu or terraform will receive as the result of a program
// launch. If the launched program is a version manager, the manager's own arguments are dropped, so
// `asdf exec terraform plan` gives just "plan". understood is false if the manager is told to run some other program.
func argumentsPassedOnToEngine(launch shell.ProgramLaunch) (args []string, understood bool) {
	name := filepath.Base(launch.Path)
	if !slices.Contains(managerNames, name) {
		return launch.Args, true
	}
	// tfenv and tofuenv each manage only one program, so the command is `tfenv exec plan`, with no program name
	// after exec.
	managesOneProgram := strings.HasSuffix(name, "env")
	for i, arg := range launch.Args {
		switch {
		case arg == Tofu, arg == Terraform, arg == "exec" && managesOneProgram:
			return launch.Args[i+1:], true
		case arg == "install", arg == "use":
			return nil, true
		case arg == "exec", arg == "x", arg == "run", arg == "--", strings.Contains(arg, "@"):
		default:
			return nil, false
		}
	}
	return nil, false
}

// resolveEngineThroughVersionManager finds out which tofu or terraform executable a version manager such as tfenv will
// start, and with which environment and working folder. To do so, it runs the manager with the harmless subcommand
// `version` in place of the user's subcommand, and inspects the process that the manager starts.
func resolveEngineThroughVersionManager(ctx context.Context, manager shell.ProgramLaunch, subcommand string) (shell.ProgramLaunch, error) {
	trap, err := newEnginePausingPipe()
	if err != nil {
		return manager, fmt.Errorf("its version manager cannot be tried: %w", err)
	}
	defer trap.closeAndDelete()

	trialEnv := withoutLogAndCLIArgsVariables(manager.Env).WithVariables(
		"TF_TEMP_LOG_PATH="+trap.path,
		"CHECKPOINT_DISABLE=1",
		// TF_FORK=0 stops Terraform before 1.1 from starting a second copy of itself, which would log to a different
		// file. tfwitness finds the Terraform process by looking for the process that has opened the log file
		// in TF_TEMP_LOG_PATH.
		"TF_FORK=0",
		// GitHub actions such as setup-terraform install a wrapper that writes Terraform's output to the file in
		// GITHUB_OUTPUT. Discard it, so that this extra `terraform version` run does not set the CI step's outputs.
		"GITHUB_OUTPUT="+os.DevNull,
	)
	commandAt := slices.Index(manager.Args, subcommand)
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
		_ = trial.Wait() // The exit status does not matter: the command is run only to inspect its process.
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
	if difference := peer.DescribeHowProcessIsIsolated(pid); difference != "" {
		return peer.Process{}, fmt.Errorf("its wrapper runs it %s, where tfwitness cannot start its providers", difference)
	}
	process, err := peer.DescribeProcess(pid)
	if err != nil {
		return peer.Process{}, errUnseen
	}
	return process, nil
}

// restoreUserEnvironment returns the environment that Terraform would get from a version manager in the user's real
// run. engineEnv is the environment that Terraform got in a test run of `terraform version`. For that test run,
// tfwitness had changed the user's environment, userEnv, into managerEnv. The function undoes those changes in
// engineEnv, and keeps the changes that the version manager made.
func restoreUserEnvironment(engineEnv, managerEnv, userEnv environ.Environ) environ.Environ {
	for _, entry := range slices.Concat(managerEnv, userEnv) {
		name, _, _ := strings.Cut(entry, "=")
		if given := managerEnv.Get(name); given == userEnv.Get(name) || given != engineEnv.Get(name) {
			continue
		}
		engineEnv = engineEnv.WithoutVariables(name)
		if value, set := userEnv.Lookup(name); set {
			engineEnv = append(engineEnv, name+"="+value)
		}
	}
	return engineEnv
}
