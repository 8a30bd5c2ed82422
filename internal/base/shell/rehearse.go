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

// ProgramLaunch describes one launch of a program: its path, arguments, environment and working folder.
type ProgramLaunch struct {
	Path string
	// Args holds the arguments, without the program's own name.
	Args []string
	Env  environ.Environ
	Dir  string
	// OutputIsRead is set if the shell script that launches the program captures the program's output, as in
	// $(terraform output).
	OutputIsRead bool
}

// ScriptSimulator simulates a wrapper script, to learn how the script would launch a program such as Terraform. Its
// fields say which programs' launches to record, and which exit status those programs appear to return.
type ScriptSimulator struct {
	// IsTarget reports whether the simulation should record the launches of the program at path, such as terraform.
	IsTarget func(path string) bool
	// TargetStatus is the exit status that the simulated script gets from each program for which IsTarget returns true.
	// Those programs are not really run, so they have no exit status of their own.
	TargetStatus uint8
}

// Simulate works out what running a program would do. It returns, in order, every launch of a program for which
// r.IsTarget returns true. Shell scripts are interpreted in memory. The recorded programs are not really run and no
// file is written, so the simulation never prompts the user or uses up a one-time password.
//
// If the script does something that cannot be simulated, the error says what, in a clause such as "runs vault".
func (r ScriptSimulator) Simulate(ctx context.Context, program ProgramLaunch) ([]ProgramLaunch, error) {
	ctx, cancel := context.WithTimeout(ctx, rehearsalLimit)
	defer cancel()
	running := &scriptSimulation{ScriptSimulator: r, stop: cancel}
	// The error from simulateProgram is ignored, because the script's own exit status does not matter. Only the
	// programs that the script launched are of interest.
	_ = running.simulateProgram(ctx, program, standardStreams{out: nullStream{}}, 0)

	running.mu.Lock()
	defer running.mu.Unlock()
	if running.obstacle == nil && ctx.Err() != nil {
		return nil, errors.New("does not finish")
	}
	return slices.Clone(running.starts), running.obstacle
}

// scriptSimulation is the state of one call of Simulate. The commands of a pipeline use it concurrently.
type scriptSimulation struct {
	ScriptSimulator
	stop context.CancelFunc

	mu     sync.Mutex
	starts []ProgramLaunch
	// fileChanger is the name of the last file-modifying program, such as rm, that the script tried to run and that the
	// simulation skipped. It is "" if the script has tried to run no such program.
	fileChanger string
	// obstacle is the error for the first thing in the script that could not be simulated.
	obstacle error
}

// standardStreams are a command's standard input and output. A nil input means that the command would read from
// the user's terminal.
type standardStreams struct {
	in  io.Reader
	out io.Writer
}

// nullStream is an empty stream that drops all writes. In a simulated script it replaces the user's terminal and
// every file that is written.
type nullStream struct{}

func (nullStream) Read([]byte) (int, error)    { return 0, io.EOF }
func (nullStream) Write(p []byte) (int, error) { return len(p), nil }
func (nullStream) Close() error                { return nil }

// abortWithReason records why the script cannot be simulated, and cancels the whole simulation. It would not be enough
// to fail only the current command, because the script may ignore a failed command and carry on.
func (s *scriptSimulation) abortWithReason(reason error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.obstacle = cmp.Or(s.obstacle, reason)
	s.stop()
	return reason
}

// simulateProgram handles one program that a simulated shell script launches. If s.IsTarget returns true for the
// program, the launch is only recorded. Another shell script is interpreted, a read-only program such as cat is really
// run, and a harmless program such as mkdir is skipped. Any other program aborts the simulation.
func (s *scriptSimulation) simulateProgram(ctx context.Context, program ProgramLaunch, stdio standardStreams, depth int) error {
	name := filepath.Base(program.Path)
	switch {
	case depth > maxDepth:
		return s.abortWithReason(errTooDeep)
	case s.IsTarget(program.Path):
		return s.recordLaunchWithoutRunning(program, stdio)
	case name == "env":
		return s.simulateEnvCommand(ctx, program, stdio, depth)
	case isShell(name):
		return s.simulateShell(ctx, program, stdio, depth)
	case isReadOnlyCommand(program):
		return runReadOnlyProgram(ctx, program, stdio)
	case slices.Contains(skippedPrograms, name):
		return nil
	case slices.Contains(fileChangers, name):
		s.mu.Lock()
		defer s.mu.Unlock()
		s.fileChanger = name
		return nil
	case isShellScript(program.Path):
		return s.simulateScriptFile(ctx, program, stdio, depth)
	case depth == 0:
		return s.abortWithReason(errors.New("is neither a shell script nor a version manager that tfwitness knows"))
	default:
		return s.abortWithReason(fmt.Errorf("runs %s", name))
	}
}

func (s *scriptSimulation) recordLaunchWithoutRunning(target ProgramLaunch, stdio standardStreams) error {
	_, isDiscarded := stdio.out.(nullStream)
	target.OutputIsRead = !isDiscarded
	s.mu.Lock()
	s.starts = append(s.starts, target)
	fileChanger := s.fileChanger
	s.mu.Unlock()
	if fileChanger != "" {
		return s.abortWithReason(fmt.Errorf("runs %s", fileChanger))
	}
	if s.TargetStatus != 0 {
		return interp.ExitStatus(s.TargetStatus)
	}
	return nil
}

// lookUpAndSimulateCommand finds a command's executable on the script's PATH, and then simulates running it.
func (s *scriptSimulation) lookUpAndSimulateCommand(
	ctx context.Context,
	args []string,
	env environ.Environ,
	dir string,
	stdio standardStreams,
	depth int,
) error {
	path, err := interp.LookPathDir(dir, expand.ListEnviron(env...), args[0])
	if err != nil {
		// The script runs a program that is not on its PATH. A real shell would fail only this command, but here the
		// whole simulation is aborted, because in a real run an earlier command might have installed the program.
		return s.abortWithReason(fmt.Errorf("runs %s, which cannot be found", filepath.Base(args[0])))
	}
	return s.simulateProgram(ctx, ProgramLaunch{Path: path, Args: args[1:], Env: env, Dir: dir}, stdio, depth+1)
}

// simulateEnvCommand imitates the env program, which changes the environment and starts another program.
func (s *scriptSimulation) simulateEnvCommand(ctx context.Context, program ProgramLaunch, stdio standardStreams, depth int) error {
	env := program.Env
	for args := program.Args; len(args) > 0; args = args[1:] {
		switch arg := args[0]; {
		case arg == "--":
		case arg == "-i":
			env = nil
		case arg == "-u" && len(args) > 1:
			args = args[1:]
			env = env.WithoutVariables(args[0])
		case strings.HasPrefix(arg, "-"):
			return s.abortWithReason(fmt.Errorf("runs env %s", arg))
		case strings.Contains(arg, "="):
			env = env.WithVariables(arg)
		default:
			return s.lookUpAndSimulateCommand(ctx, args, env, program.Dir, stdio, depth)
		}
	}
	_, err := fmt.Fprintln(stdio.out, strings.Join(env, "\n"))
	return err
}

// simulateShell imitates a shell that is given a script's path, or commands with -c.
func (s *scriptSimulation) simulateShell(ctx context.Context, program ProgramLaunch, stdio standardStreams, depth int) error {
	call := parseShellCommandLine(program.Args)
	if call.readsProfile || len(call.operands) == 0 {
		return s.abortWithReason(errors.New("starts a login shell or an interactive one"))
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
	file, err := parseScriptText(call.operands[0], program.Path)
	if err != nil {
		return s.abortWithReason(err)
	}
	return s.interpretScript(ctx, file, program, stdio, depth)
}

func (s *scriptSimulation) simulateScriptFile(ctx context.Context, program ProgramLaunch, stdio standardStreams, depth int) error {
	file, err := readAndParseScript(program.Path)
	if err != nil {
		return s.abortWithReason(err)
	}
	return s.interpretScript(ctx, file, program, stdio, depth)
}

func (s *scriptSimulation) interpretScript(ctx context.Context, file *syntax.File, program ProgramLaunch, stdio standardStreams, depth int) error {
	startProgram := func(ctx context.Context, args []string) error {
		caller := interp.HandlerCtx(ctx)
		return s.lookUpAndSimulateCommand(ctx, args, exportedVariables(caller.Env), caller.Dir, standardStreams{caller.Stdin, caller.Stdout}, depth)
	}
	runner, err := interp.New(
		interp.Env(expand.ListEnviron(program.Env...)),
		interp.Dir(program.Dir),
		interp.Params(append([]string{"--"}, program.Args...)...),
		interp.StdIO(stdio.in, stdio.out, nullStream{}),
		interp.CallHandler(s.rejectUnsupportedBuiltin),
		interp.OpenHandler(s.openFileDiscardingWrites),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return startProgram }),
	)
	if err != nil {
		return s.abortWithReason(fmt.Errorf("cannot be read: %w", err))
	}
	err = runner.Run(ctx, file)
	runner.WaitBackground()
	// This script may have been started by another simulated script. Return only the exit status, without the shell
	// interpreter's error around it, so that an `exit` in this script does not also end the calling script.
	status := interp.ExitStatus(1)
	errors.As(err, &status)
	if err == nil || status == 0 {
		return nil
	}
	return status
}

// rejectUnsupportedBuiltin is called before each command of the script. It aborts the simulation if the command is a
// shell built-in that cannot be simulated, such as `ulimit`, or a `read` that would wait for the user's input.
func (s *scriptSimulation) rejectUnsupportedBuiltin(ctx context.Context, args []string) ([]string, error) {
	switch name := args[0]; {
	case name == "umask" && len(args) > 1:
		return nil, s.abortWithReason(errors.New("sets a umask"))
	case name == "ulimit" || name == "kill" || name == "newgrp":
		return nil, s.abortWithReason(fmt.Errorf("runs %s", name))
	case name == "read" && interp.HandlerCtx(ctx).Stdin == nil:
		return nil, s.abortWithReason(errors.New("asks for input"))
	case name == "exec" && len(args) > 3 && args[1] == "-a":
		// Remove the option `-a NAME` from the exec command. The option, which Nix's wrapper scripts use, only changes
		// the name of the new process.
		return append([]string{name}, args[3:]...), nil
	default:
		return args, nil
	}
}

// openFileDiscardingWrites opens a file for a simulated script's redirection or `source`. Regular files are really
// read, and all writes are discarded.
func (s *scriptSimulation) openFileDiscardingWrites(ctx context.Context, path string, flag int, _ os.FileMode) (io.ReadWriteCloser, error) {
	if flag != os.O_RDONLY || path == os.DevNull {
		return nullStream{}, nil
	}
	file, err := textfile.OpenRegularFile(AbsolutePath(interp.HandlerCtx(ctx).Dir, path))
	if errors.Is(err, textfile.ErrNotRegular) {
		return nil, s.abortWithReason(fmt.Errorf("reads from %s", path))
	}
	if err != nil {
		return nil, err
	}
	return file, nil
}

// exportedVariables returns the shell's exported variables, which make up the environment of any program that the
// shell starts.
func exportedVariables(variables expand.Environ) environ.Environ {
	var env environ.Environ
	// variables.Each may yield the same variable name more than once. The last value for a name is the current one, so
	// it replaces any earlier value.
	for name, variable := range variables.Each {
		env = env.WithoutVariables(name)
		if variable.IsSet() && variable.Exported && variable.Kind == expand.String {
			env = append(env, name+"="+variable.Str)
		}
	}
	return env
}

// AbsolutePath makes a path absolute without cleaning it, so that the system resolves ".." after any symbolic link.
func AbsolutePath(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + string(filepath.Separator) + path
}
