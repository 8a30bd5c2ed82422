package shell

import (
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

// rehearsalLimit ends the rehearsal of a script that waits in a loop.
const rehearsalLimit = 5 * time.Second

// Start is one start of a program.
type Start struct {
	Path string
	// Args leaves out the program's own name.
	Args []string
	Env  environ.Environ
	Dir  string
	// OutputIsRead is set when the script reads what the program prints.
	OutputIsRead bool
}

// Rehearsal says which programs the rehearsal of a script looks for.
type Rehearsal struct {
	// IsTarget reports whether the program at a path is one whose starts are to be recorded.
	IsTarget func(path string) bool
	// TargetStatus is the exit status that the script sees for each of them.
	TargetStatus uint8
}

// Rehearse works out how a program would start the targets, in order. If it is a shell script, it
// is interpreted here. No target is run and no file is written, so nothing is spent or asked twice.
//
// The error says what the script does that cannot be rehearsed, as a clause such as "runs vault".
func (r Rehearsal) Rehearse(ctx context.Context, program Start) ([]Start, error) {
	ctx, cancel := context.WithTimeout(ctx, rehearsalLimit)
	defer cancel()
	stage := &stage{Rehearsal: r, stop: cancel}
	// The script's own exit status says nothing that the list of starts does not.
	_ = stage.start(ctx, program, streams{out: discard{}}, 0)

	stage.mu.Lock()
	defer stage.mu.Unlock()
	if stage.obstacle == nil && ctx.Err() != nil {
		return nil, errors.New("does not finish")
	}
	return slices.Clone(stage.starts), stage.obstacle
}

// stage is one rehearsal under way. The commands of a pipeline use it concurrently.
type stage struct {
	Rehearsal
	stop context.CancelFunc

	mu     sync.Mutex
	starts []Start
	// fileChanger is the latest program of fileChangers that was passed over, or "".
	fileChanger string
	// obstacle is the first thing that could not be rehearsed.
	obstacle error
}

// streams are a command's standard input and output. A nil input stands for the user's own.
type streams struct {
	in  io.Reader
	out io.Writer
}

// discard takes the place of the user's terminal, and of every file that a script writes.
type discard struct{}

func (discard) Read([]byte) (int, error)    { return 0, io.EOF }
func (discard) Write(p []byte) (int, error) { return len(p), nil }
func (discard) Close() error                { return nil }

// giveUp ends the whole rehearsal, since a script may ignore the failure of one command.
func (s *stage) giveUp(obstacle error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.obstacle == nil {
		s.obstacle = obstacle
	}
	s.stop()
	return obstacle
}

// start does what starting one program would do, as far as the rest of the script can tell.
func (s *stage) start(ctx context.Context, program Start, stdio streams, depth int) error {
	name := filepath.Base(program.Path)
	switch {
	case depth > maxDepth:
		return s.giveUp(errTooDeep)
	case s.IsTarget(program.Path):
		return s.record(program, stdio)
	case name == "env":
		return s.env(ctx, program, stdio, depth)
	case isShell(name):
		return s.shell(ctx, program, stdio, depth)
	case onlyReads(program):
		return runReader(ctx, program, stdio)
	case slices.Contains(skippedPrograms, name):
		return nil
	case slices.Contains(fileChangers, name):
		s.mu.Lock()
		defer s.mu.Unlock()
		s.fileChanger = name
		return nil
	case isScript(program.Path):
		return s.script(ctx, program, stdio, depth)
	case depth == 0:
		return s.giveUp(errors.New("is neither a shell script nor a version manager that tfwitness knows"))
	default:
		return s.giveUp(fmt.Errorf("runs %s", name))
	}
}

func (s *stage) record(target Start, stdio streams) error {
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
func (s *stage) startByName(ctx context.Context, args []string, env environ.Environ, dir string, stdio streams, depth int) error {
	path, err := interp.LookPathDir(dir, expand.ListEnviron(env...), args[0])
	if err != nil {
		// An earlier command that was skipped may have been the one to install it.
		return s.giveUp(fmt.Errorf("runs %s, which cannot be found", filepath.Base(args[0])))
	}
	return s.start(ctx, Start{Path: path, Args: args[1:], Env: env, Dir: dir}, stdio, depth+1)
}

// env stands in for the program env, which changes the environment and starts another program.
func (s *stage) env(ctx context.Context, program Start, stdio streams, depth int) error {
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

// shell stands in for a shell that is given a script, or text with -c.
func (s *stage) shell(ctx context.Context, program Start, stdio streams, depth int) error {
	call := parseShellCall(program.Args)
	if call.readsProfile || len(call.operands) == 0 {
		return s.giveUp(errors.New("starts a login shell or an interactive one"))
	}
	program.Args = call.operands[1:]
	if !call.runsText {
		program.Path = inFolder(program.Dir, call.operands[0])
		return s.script(ctx, program, stdio, depth)
	}
	if len(program.Args) > 0 {
		// The first argument after the text is its $0.
		program.Path = program.Args[0]
		program.Args = program.Args[1:]
	}
	file, err := parse(call.operands[0], program.Path)
	if err != nil {
		return s.giveUp(err)
	}
	return s.interpret(ctx, file, program, stdio, depth)
}

func (s *stage) script(ctx context.Context, program Start, stdio streams, depth int) error {
	file, err := readScript(program.Path)
	if err != nil {
		return s.giveUp(err)
	}
	return s.interpret(ctx, file, program, stdio, depth)
}

func (s *stage) interpret(ctx context.Context, file *syntax.File, program Start, stdio streams, depth int) error {
	startProgram := func(ctx context.Context, args []string) error {
		caller := interp.HandlerCtx(ctx)
		return s.startByName(ctx, args, exported(caller.Env), caller.Dir, streams{caller.Stdin, caller.Stdout}, depth)
	}
	runner, err := interp.New(
		interp.Env(expand.ListEnviron(program.Env...)),
		interp.Dir(program.Dir),
		interp.Params(append([]string{"--"}, program.Args...)...),
		interp.StdIO(stdio.in, stdio.out, discard{}),
		interp.CallHandler(s.beforeCommand),
		interp.OpenHandler(s.open),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return startProgram }),
	)
	if err != nil {
		return s.giveUp(fmt.Errorf("cannot be read: %w", err))
	}
	err = runner.Run(ctx, file)
	runner.WaitBackground()
	if err == nil {
		return nil
	}
	// The caller of a script sees only its status, and goes on after its exit.
	status := interp.ExitStatus(1)
	errors.As(err, &status)
	if status == 0 {
		return nil
	}
	return status
}

// beforeCommand sees every command, and stops at the shell's own commands that cannot be rehearsed.
func (s *stage) beforeCommand(ctx context.Context, args []string) ([]string, error) {
	switch name := args[0]; {
	case name == "umask" && len(args) > 1:
		return nil, s.giveUp(errors.New("sets a umask"))
	case name == "ulimit" || name == "kill" || name == "newgrp":
		return nil, s.giveUp(fmt.Errorf("runs %s", name))
	case name == "read" && interp.HandlerCtx(ctx).Stdin == nil:
		return nil, s.giveUp(errors.New("asks for input"))
	case name == "exec" && len(args) > 3 && args[1] == "-a":
		// This only renames the process, as Nix's wrappers do.
		return append([]string{name}, args[3:]...), nil
	default:
		return args, nil
	}
}

// open serves a script's redirections, and the files that it sources.
func (s *stage) open(ctx context.Context, path string, flag int, _ os.FileMode) (io.ReadWriteCloser, error) {
	if flag != os.O_RDONLY || path == os.DevNull {
		return discard{}, nil
	}
	file, err := textfile.OpenRegular(inFolder(interp.HandlerCtx(ctx).Dir, path))
	if errors.Is(err, textfile.ErrNotRegular) {
		return nil, s.giveUp(fmt.Errorf("reads from %s", path))
	}
	if err != nil {
		return nil, err
	}
	return file, nil
}

// exported returns the variables that a program gets from the shell.
func exported(variables expand.Environ) environ.Environ {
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

// inFolder makes a path absolute. It leaves ".." for the system to resolve, past symbolic links.
func inFolder(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + string(filepath.Separator) + path
}
