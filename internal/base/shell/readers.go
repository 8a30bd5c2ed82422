package shell

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/interp"
)

// readOnlyPrograms are the programs that tfwitness really runs while it simulates a shell script. Scripts use these
// programs to work out a path or a variable's value, and the programs have no side effects.
var readOnlyPrograms = []string{
	"basename", "cat", "cut", "dirname", "grep", "head", "id", "jq", "ls",
	"readlink", "realpath", "tail", "tr", "uname", "wc", "which", "whoami",
}

// skippedPrograms are not run while a script is being simulated, and are treated as having succeeded. Wrapper scripts
// use them to write a log or make a cache folder, which does not affect how Terraform is started.
var skippedPrograms = []string{"date", "logger", "mkdir", "sleep", "tee", "touch"}

// fileChangers are the programs that modify files. When tfwitness simulates a shell script, it skips these programs. If
// the script goes on to start Terraform, the simulation fails, because the skipped program might have changed files
// that Terraform reads.
var fileChangers = []string{"chmod", "cp", "ln", "mv", "rm"}

// isReadOnlyCommand reports whether a command has no side effects, so that it is safe to really run it while
// simulating a script.
func isReadOnlyCommand(program ProgramLaunch) bool {
	switch name := filepath.Base(program.Path); name {
	case "git":
		return len(program.Args) > 0 && program.Args[0] == "rev-parse"
	case "xargs":
		// Without a command, xargs only joins its input's lines, as in `export $(xargs <.env)`.
		return len(program.Args) == 0
	default:
		namesPipe := slices.ContainsFunc(program.Args, func(arg string) bool { return isPipeOrDevice(AbsolutePath(program.Dir, arg)) })
		return slices.Contains(readOnlyPrograms, name) && !namesPipe
	}
}

// isPipeOrDevice reports whether a path names a pipe, a device or an inherited descriptor.
func isPipeOrDevice(path string) bool {
	if path == os.DevNull {
		return false
	}
	if strings.HasPrefix(path, "/dev/") {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

func runReadOnlyProgram(ctx context.Context, program ProgramLaunch, stdio standardStreams) error {
	command := exec.CommandContext(ctx, program.Path, program.Args...)
	command.Dir = program.Dir
	// command.Env must not be nil. With a nil Env, os/exec would give the program the environment of tfwitness, and not
	// the environment of the simulated script.
	command.Env = append([]string{}, program.Env...)
	command.Stdin = stdio.in
	command.Stdout = stdio.out
	err := command.Run()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		return interp.ExitStatus(exit.ExitCode())
	}
	return err
}
