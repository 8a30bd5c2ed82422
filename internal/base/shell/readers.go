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

// readers are the programs that a rehearsal really runs. Scripts use them to work out a path or a
// variable, and they change nothing.
var readers = []string{
	"basename", "cat", "cut", "dirname", "grep", "head", "id", "jq", "ls",
	"readlink", "realpath", "tail", "tr", "uname", "wc", "which", "whoami",
}

// skippedPrograms are passed over in a rehearsal. Wrappers use them for a log or a cache folder, and
// they have no say in how the engine is started.
var skippedPrograms = []string{"date", "logger", "mkdir", "sleep", "tee", "touch"}

// fileChangers are passed over too, but only at the end of a script, since they could change what
// the engine finds.
var fileChangers = []string{"chmod", "cp", "ln", "mv", "rm"}

// onlyReads reports whether running a program one more time would go unnoticed.
func onlyReads(program Start) bool {
	switch name := filepath.Base(program.Path); name {
	case "git":
		return len(program.Args) > 0 && program.Args[0] == "rev-parse"
	case "xargs":
		// Without a command it only joins its input's lines, as in `export $(xargs <.env)`.
		return len(program.Args) == 0
	default:
		namesPipe := slices.ContainsFunc(program.Args, func(arg string) bool { return canBeReadOnlyOnce(inFolder(program.Dir, arg)) })
		return slices.Contains(readers, name) && !namesPipe
	}
}

// canBeReadOnlyOnce reports whether a path names a pipe, a device or an inherited descriptor.
func canBeReadOnlyOnce(path string) bool {
	if path == os.DevNull {
		return false
	}
	if strings.HasPrefix(path, "/dev/") {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

func runReader(ctx context.Context, program Start, stdio streams) error {
	command := exec.CommandContext(ctx, program.Path, program.Args...)
	command.Dir = program.Dir
	// An empty list, unlike nil, does not stand for our own environment.
	command.Env = append([]string{}, program.Env...)
	command.Stdin = stdio.in
	command.Stdout = stdio.out
	err := command.Run()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		return interp.ExitStatus(exit.ExitCode())
	}
	return err
}
