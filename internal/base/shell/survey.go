package shell

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/tfwitness/tfwitness/internal/base/environ"
)

// Unknown stands, in a command line, for text that is not known until the command runs.
const Unknown = "\ue000"

var errUnknownCommand = errors.New("takes a command from a variable, itself or in a script that it starts")

// launchers are the commands that start the command which follows their own options.
var launchers = []string{"builtin", "command", "env", "exec", "nice", "nohup", "stdbuf", "time", "timeout", "xargs"}

// awkCommand matches the ways in which a program of awk starts a command, and the option that hides the program in a file.
var awkCommand = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bsystem\s*\(|\|\s*(getline|")|^-f`) })

// Survey lists the programs that a command line might start, on any of its branches and in any of
// the shell scripts that it starts. It runs nothing.
type Survey struct {
	// Env is the command's environment, and Dir its working directory.
	Env environ.Environ
	Dir string
	// IsKnown reports whether a program, as the command names it, needs no further look.
	IsKnown func(program string) bool
	// Variable is the variable of interest. Nothing after a script's `unset` of it is surveyed.
	Variable string
}

// Programs is the result of a survey.
type Programs struct {
	// Names holds each program that is not a shell or a shell script, as the command names it.
	Names []string
	// ChangesPath is set if a program may be looked up on another PATH than the command was given.
	ChangesPath bool
}

// Of surveys a command line. The error says what could not be read, as a clause such as
// "runs deploy.sh, which tfwitness cannot read".
func (s Survey) Of(args []string) (Programs, error) {
	walk := &surveyor{Survey: s, dirs: []string{s.Dir}, functions: map[string]bool{}, scripts: map[string]bool{}}
	err := walk.command(args, 0)
	return walk.found, err
}

// surveyor is one survey under way.
type surveyor struct {
	Survey
	found Programs
	// dirs holds each folder that the command may be in, since any cd may or may not have happened.
	dirs      []string
	functions map[string]bool
	// scripts holds the paths of the scripts that were surveyed already.
	scripts map[string]bool
}

// command surveys one simple command, whose words are expanded as far as they are known.
func (s *surveyor) command(args []string, depth int) error {
	if len(args) == 0 {
		return nil
	}
	program := args[0]
	name := filepath.Base(program)
	switch {
	case depth > maxDepth:
		return errTooDeep
	case strings.Contains(program, Unknown):
		return errUnknownCommand
	case s.functions[program]:
		return nil // Its body was surveyed where it is declared.
	case program == "command" && len(args) > 1 && strings.EqualFold(args[1], "-v"):
		return nil
	case slices.Contains(launchers, name):
		return s.command(s.launched(args[1:]), depth+1)
	case name == "find":
		return s.find(args[1:], depth)
	case strings.HasSuffix(name, "awk") && slices.ContainsFunc(args, awkCommand().MatchString):
		return errors.New("has awk start a command")
	case isShell(name):
		return s.shell(args[1:], depth)
	case interp.IsBuiltin(program):
		return s.builtin(args, depth)
	}
	if !s.IsKnown(program) {
		if scripts := slices.DeleteFunc(s.locate(program), func(path string) bool { return !isScript(path) }); len(scripts) > 0 {
			return s.scriptsAt(scripts, depth)
		}
	}
	s.found.Names = append(s.found.Names, program)
	return nil
}

// launched returns the command that follows a launcher's options, numbers and assignments.
func (s *surveyor) launched(args []string) []string {
	for i, arg := range args {
		s.found.ChangesPath = s.found.ChangesPath || strings.HasPrefix(arg, "PATH=")
		isOwnArgument := arg == "" || strings.ContainsAny(arg[:1], "-{0123456789") || strings.Contains(arg, "=")
		if !isOwnArgument {
			return args[i:]
		}
	}
	return nil
}

// find surveys the commands that find runs for each file.
func (s *surveyor) find(args []string, depth int) error {
	for i, arg := range args {
		if !strings.HasPrefix(arg, "-exec") && !strings.HasPrefix(arg, "-ok") {
			continue
		}
		if err := s.command(args[i+1:], depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (s *surveyor) shell(args []string, depth int) error {
	call := parseShellCall(args)
	s.found.ChangesPath = s.found.ChangesPath || call.readsProfile
	switch {
	case len(call.operands) == 0:
		return errors.New("gives commands to a shell on its standard input")
	case call.runsText:
		return s.text(call.operands[0], depth)
	default:
		return s.file(call.operands[0], depth)
	}
}

func (s *surveyor) builtin(args []string, depth int) error {
	if len(args) < 2 {
		return nil
	}
	switch args[0] {
	case "eval":
		return s.text(strings.Join(args[1:], " "), depth)
	case "trap":
		return s.text(args[1], depth)
	case "source", ".":
		return s.file(args[1], depth)
	case "alias":
		return errors.New("defines an alias")
	case "cd", "pushd":
		latest := s.dirs[len(s.dirs)-1]
		s.dirs = append(s.dirs, inFolder(s.Dir, args[len(args)-1]), inFolder(latest, args[len(args)-1]))
	}
	return nil
}

// file surveys a script that is given to a shell by its path.
func (s *surveyor) file(name string, depth int) error {
	paths := s.locate(inFolder(".", name))
	if len(paths) == 0 {
		return fmt.Errorf("runs %s, which tfwitness cannot read", strings.ReplaceAll(filepath.Base(name), Unknown, "..."))
	}
	return s.scriptsAt(paths, depth)
}

// locate returns the files that a program's name may stand for.
func (s *surveyor) locate(program string) []string {
	if !strings.Contains(program, "/") {
		path, err := interp.LookPathDir(s.Dir, expand.ListEnviron(s.Env...), program)
		if err != nil || s.found.ChangesPath {
			return nil
		}
		return []string{path}
	}
	var paths []string
	for _, dir := range s.dirs {
		path := inFolder(dir, program)
		if strings.Contains(path, Unknown) {
			return nil
		}
		if _, err := os.Stat(path); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

func (s *surveyor) scriptsAt(paths []string, depth int) error {
	for _, path := range paths {
		physical, _ := filepath.EvalSymlinks(path)
		if s.scripts[physical] {
			continue
		}
		s.scripts[physical] = true
		file, err := readScript(path)
		if err != nil {
			return err
		}
		if err := s.statements(file, depth); err != nil {
			return err
		}
	}
	return nil
}

func (s *surveyor) text(text string, depth int) error {
	file, err := parse(text, "")
	if err != nil {
		return err
	}
	return s.statements(file, depth)
}

// statements surveys every command of a script, also those in functions and in substitutions.
func (s *surveyor) statements(file *syntax.File, depth int) (err error) {
	for _, statement := range file.Stmts {
		if s.unsetsVariable(statement) {
			return nil
		}
		syntax.Walk(statement, func(node syntax.Node) bool {
			if err != nil {
				return false
			}
			switch node := node.(type) {
			case *syntax.FuncDecl:
				s.functions[node.Name.Value] = true
			case *syntax.Assign:
				if node.Name != nil && node.Name.Value == "PATH" {
					s.found.ChangesPath = true
				}
			case *syntax.CallExpr:
				s.found.ChangesPath = s.found.ChangesPath || assignsPath(node)
				err = s.command(words(node.Args, file.Name), depth+1)
			}
			return true
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func assignsPath(call *syntax.CallExpr) bool {
	return slices.ContainsFunc(call.Assigns, func(assign *syntax.Assign) bool { return assign.Name.Value == "PATH" })
}

// unsetsVariable reports whether a statement is `unset VARIABLE`, alone or before &&.
func (s *surveyor) unsetsVariable(statement *syntax.Stmt) bool {
	if chain, isChain := statement.Cmd.(*syntax.BinaryCmd); isChain && chain.Op == syntax.AndStmt {
		return !statement.Background && s.unsetsVariable(chain.X)
	}
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	if !isCall || statement.Background {
		return false
	}
	args := words(call.Args, "")
	return len(args) > 0 && args[0] == "unset" && slices.Contains(args, s.Variable)
}
