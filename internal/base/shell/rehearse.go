package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

// rehearsalLimit is the time limit for simulating a script, which might wait in an endless loop.
const rehearsalLimit = 5 * time.Second

// Start describes one launch of a program: its path, arguments, environment and working folder.
type Start struct {
	Path string
	// Args holds the arguments, without the program's own name.
	Args []string
	Env  environ.Environ
	Dir  string
	// OutputIsRead is set when the script reads what the program prints.
	OutputIsRead bool
}

// Rehearsal configures the simulation of a wrapper script: which programs to look for (the targets), and what exit
// status they seem to have.
type Rehearsal struct {
	// IsTarget reports whether a program, such as the engine, is one whose launches the simulation should record.
	IsTarget func(path string) bool
	// TargetStatus is the exit status that the script sees whenever it launches a recorded program, which is not
	// really run.
	TargetStatus uint8
}

// Simulate simulates running a program, and returns in order the launches of the programs that IsTarget selects. A
// shell script is interpreted in memory. No target is run and no file is written, so no one-time code is spent and
// the user is asked nothing.
//
// The error says what the script does that cannot be simulated, as a clause such as "runs vault".
func (r Rehearsal) Simulate(ctx context.Context, program Start) ([]Start, error) {
	ctx, cancel := context.WithTimeout(ctx, rehearsalLimit)
	defer cancel()
	running := &simulation{Rehearsal: r, stop: cancel}
	// The script's own exit status does not matter, only the programs that it launched.
	_ = running.simulateProgram(ctx, program, streams{out: discard{}}, 0)

	running.mu.Lock()
	defer running.mu.Unlock()
	if running.obstacle == nil && ctx.Err() != nil {
		return nil, errors.New("does not finish")
	}
	return slices.Clone(running.starts), running.obstacle
}

// simulation is the state of one call of Rehearse. The commands of a pipeline use it concurrently.
type simulation struct {
	Rehearsal
	stop context.CancelFunc

	mu     sync.Mutex
	starts []Start
	// fileChanger is the name of the last file-modifying program, such as rm, that the simulation skipped, or "".
	fileChanger string
	// obstacle is the error for the first thing in the script that could not be simulated.
	obstacle error
}

// streams are a command's standard input and output. A nil input stands for the user's own.
type streams struct {
	in  io.Reader
	out io.Writer
}

// discard is an empty stream that drops all writes. In a simulated script it replaces the user's terminal and
// every file that is written.
type discard struct{}

func (discard) Read([]byte) (int, error)    { return 0, io.EOF }
func (discard) Write(p []byte) (int, error) { return len(p), nil }
func (discard) Close() error                { return nil }

// giveUp records why the script cannot be simulated, and cancels the whole simulation. Failing only the current
// command is not enough, since the script may ignore that.
func (s *simulation) giveUp(obstacle error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.obstacle = cmp.Or(s.obstacle, obstacle)
	s.stop()
	return obstacle
}

// simulateProgram handles one program that the script launches. Depending on the program, it records the launch,
// interprets it, really runs it, skips it or gives up.
func (s *simulation) simulateProgram(ctx context.Context, program Start, stdio streams, depth int) error {
	name := filepath.Base(program.Path)
	switch {
	case depth > maxDepth:
		return s.giveUp(errTooDeep)
	case s.IsTarget(program.Path):
		return s.recordTarget(program, stdio)
	case name == "env":
		return s.simulateEnv(ctx, program, stdio, depth)
	case isShell(name):
		return s.simulateShell(ctx, program, stdio, depth)
	case onlyReads(program):
		return runReadOnlyProgram(ctx, program, stdio)
	case slices.Contains(skippedPrograms, name):
		return nil
	case slices.Contains(fileChangers, name):
		s.mu.Lock()
		defer s.mu.Unlock()
		s.fileChanger = name
		return nil
	case isScript(program.Path):
		return s.simulateScriptFile(ctx, program, stdio, depth)
	case depth == 0:
		return s.giveUp(errors.New("is neither a shell script nor a version manager that tfwitness knows"))
	default:
		return s.giveUp(fmt.Errorf("runs %s", name))
	}
}

func (s *simulation) recordTarget(target Start, stdio streams) error {
	_, isDiscarded := stdio.out.(discard)
	target.OutputIsRead = !isDiscarded
	s.mu.Lock()
	s.starts = append(s.starts, target)
	fileChanger := s.fileChanger
	s.mu.Unlock()
	if fileChanger != "" {
		return s.giveUp(fmt.Errorf("runs %s", fileChanger))
	}
	if s.TargetStatus != 0 {
		return interp.ExitStatus(s.TargetStatus)
	}
	return nil
}

// startByName looks a command up on the script's PATH, and starts it.
func (s *simulation) startByName(ctx context.Context, args []string, env environ.Environ, dir string, stdio streams, depth int) error {
	path, err := interp.LookPathDir(dir, expand.ListEnviron(env...), args[0])
	if err != nil {
		// An earlier command that was skipped may have been the one to install it.
		return s.giveUp(fmt.Errorf("runs %s, which cannot be found", filepath.Base(args[0])))
	}
	return s.simulateProgram(ctx, Start{Path: path, Args: args[1:], Env: env, Dir: dir}, stdio, depth+1)
}

// simulateEnv imitates the env program, which changes the environment and starts another program.
func (s *simulation) simulateEnv(ctx context.Context, program Start, stdio streams, depth int) error {
	env := program.Env
	for args := program.Args; len(args) > 0; args = args[1:] {
		switch arg := args[0]; {
		case arg == "--":
		case arg == "-i":
			env = nil
		case arg == "-u" && len(args) > 1:
			args = args[1:]
			env = env.Without(args[0])
		case strings.HasPrefix(arg, "-"):
			return s.giveUp(fmt.Errorf("runs env %s", arg))
		case strings.Contains(arg, "="):
			env = env.With(arg)
		default:
			return s.startByName(ctx, args, env, program.Dir, stdio, depth)
		}
	}
	_, err := fmt.Fprintln(stdio.out, strings.Join(env, "\n"))
	return err
}

// simulateShell imitates a shell that is given a script's path, or commands with -c.
func (s *simulation) simulateShell(ctx context.Context, program Start, stdio streams, depth int) error {
	call := parseShellCall(program.Args)
	if call.readsProfile || len(call.operands) == 0 {
		return s.giveUp(errors.New("starts a login shell or an interactive one"))
	}
	program.Args = call.operands[1:]
	if !call.runsText {
		program.Path = AbsolutePath(program.Dir, call.operands[0])
		return s.simulateScriptFile(ctx, program, stdio, depth)
	}
	if len(program.Args) > 0 {
		// In `sh -c TEXT NAME ARGS...`, NAME becomes $0.
		program.Path = program.Args[0]
		program.Args = program.Args[1:]
	}
	file, err := parse(call.operands[0], program.Path)
	if err != nil {
		return s.giveUp(err)
	}
	return s.interpret(ctx, file, program, stdio, depth)
}

func (s *simulation) simulateScriptFile(ctx context.Context, program Start, stdio streams, depth int) error {
	file, err := readScript(program.Path)
	if err != nil {
		return s.giveUp(err)
	}
	return s.interpret(ctx, file, program, stdio, depth)
}

func (s *simulation) interpret(ctx context.Context, file *syntax.File, program Start, stdio streams, depth int) error {
	startProgram := func(ctx context.Context, args []string) error {
		caller := interp.HandlerCtx(ctx)
		return s.startByName(ctx, args, exportedVariables(caller.Env), caller.Dir, streams{caller.Stdin, caller.Stdout}, depth)
	}
	runner, err := interp.New(
		interp.Env(expand.ListEnviron(program.Env...)),
		interp.Dir(program.Dir),
		interp.Params(append([]string{"--"}, program.Args...)...),
		interp.StdIO(stdio.in, stdio.out, discard{}),
		interp.CallHandler(s.beforeCommand),
		interp.OpenHandler(s.openFile),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return startProgram }),
	)
	if err != nil {
		return s.giveUp(fmt.Errorf("cannot be read: %w", err))
	}
	err = runner.Run(ctx, file)
	runner.WaitBackground()
	// Reduce the error to a plain exit status, so that `exit` in this script does not also end the script that
	// called it.
	status := interp.ExitStatus(1)
	errors.As(err, &status)
	if err == nil || status == 0 {
		return nil
	}
	return status
}

// beforeCommand is called before each command of the script. It gives up at shell built-ins that cannot be
// simulated, such as ulimit, or read from the terminal.
func (s *simulation) beforeCommand(ctx context.Context, args []string) ([]string, error) {
	switch name := args[0]; {
	case name == "umask" && len(args) > 1:
		return nil, s.giveUp(errors.New("sets a umask"))
	case name == "ulimit" || name == "kill" || name == "newgrp":
		return nil, s.giveUp(fmt.Errorf("runs %s", name))
	case name == "read" && interp.HandlerCtx(ctx).Stdin == nil:
		return nil, s.giveUp(errors.New("asks for input"))
	case name == "exec" && len(args) > 3 && args[1] == "-a":
		// Drop `-a NAME` from exec. It only renames the process, as Nix's wrappers do.
		return append([]string{name}, args[3:]...), nil
	default:
		return args, nil
	}
}

// openFile opens a file for a simulated script's redirection or `source`. Regular files are really read, and all
// writes are discarded.
func (s *simulation) openFile(ctx context.Context, path string, flag int, _ os.FileMode) (io.ReadWriteCloser, error) {
	if flag != os.O_RDONLY || path == os.DevNull {
		return discard{}, nil
	}
	file, err := textfile.OpenRegular(AbsolutePath(interp.HandlerCtx(ctx).Dir, path))
	if errors.Is(err, textfile.ErrNotRegular) {
		return nil, s.giveUp(fmt.Errorf("reads from %s", path))
	}
	if err != nil {
		return nil, err
	}
	return file, nil
}

// exportedVariables returns the variables that a program gets from the shell.
func exportedVariables(variables expand.Environ) environ.Environ {
	var env environ.Environ
	// A name can come more than once, and the last one is in force.
	for name, variable := range variables.Each {
		env = env.Without(name)
		if variable.IsSet() && variable.Exported && variable.Kind == expand.String {
			env = append(env, name+"="+variable.Str)
		}
	}
	return env
}

// AbsolutePath makes a path absolute without cleaning it, so that the system resolves ".." after any symbolic
// link.
func AbsolutePath(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + string(filepath.Separator) + path
}
