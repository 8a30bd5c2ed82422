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

// Unknown is the placeholder in a command line for text that is not known until the command runs, such as a
// variable's value.
const Unknown = "\ue000"

var errUnknownCommand = errors.New("takes a command from a variable, itself or in a script that it starts")

// launchers are the commands whose arguments include another command to run, as in `timeout 5 terraform plan`.
var launchers = []string{"builtin", "command", "env", "exec", "nice", "nohup", "stdbuf", "time", "timeout", "xargs"}

// awkCommand matches an argument that may make awk start another command: a call of system(), a pipe, or the option -f.
// That option names a file with an awk program, which tfwitness does not read.
var awkCommand = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bsystem\s*\(|\|\s*(getline|")|^-f`) })

// StartedProgramFinder lists the programs that a command line might start, on any of its branches and in any of
// the shell scripts that it starts. It runs nothing.
type StartedProgramFinder struct {
	// Env is the command's environment, and Dir its working directory.
	Env environ.Environ
	Dir string
	// IsKnown is a callback that returns true for the name of a program which needs no further analysis. Such a program
	// is only listed by name. If the program is a shell script, the script's text is not searched for further programs.
	IsKnown func(program string) bool
	// Variable names an environment variable. The caller is interested only in the programs that would inherit this
	// variable. So once a script unsets the variable, the rest of that script is not searched for programs.
	Variable string
}

// StartedPrograms lists the programs that a command line might start.
type StartedPrograms struct {
	// Names holds the name or path of each program, spelled as in the command. Shells and shell scripts are not listed,
	// but the programs that they start are.
	Names []string
	// ChangesPath is set if the command line, or a script that it starts, may change the PATH variable.
	ChangesPath bool
}

// ProgramsStartedBy returns the programs that a command line might start. The error says what could not be read, as a
// clause such as "runs deploy.sh, which tfwitness cannot read".
func (s StartedProgramFinder) ProgramsStartedBy(args []string) (StartedPrograms, error) {
	walk := &startedProgramCollector{StartedProgramFinder: s, dirs: []string{s.Dir}, functions: map[string]bool{}, scripts: map[string]bool{}}
	err := walk.collectFromCommand(args, 0)
	return walk.found, err
}

// startedProgramCollector holds the state of one call of ProgramsStartedBy while it walks through the commands and scripts.
type startedProgramCollector struct {
	StartedProgramFinder
	found StartedPrograms
	// dirs holds every folder that could be the script's working directory. There can be several, because the script is
	// only read and not run, so it is not known which of its cd commands take effect.
	dirs      []string
	functions map[string]bool
	// scripts holds the real paths of the scripts that were already read, so that each is read only once.
	scripts map[string]bool
}

// collectFromCommand collects the programs that one simple shell command might start. In args, any text that is known
// only at run time, such as the value of $HOME, has been replaced with a placeholder character (the constant Unknown).
func (s *startedProgramCollector) collectFromCommand(args []string, depth int) error {
	if len(args) == 0 {
		return nil
	}
	program := args[0]
	name := filepath.Base(program)
	onlyLooksUp := program == "command" && len(args) > 1 && strings.EqualFold(args[1], "-v")
	switch {
	case depth > maxDepth:
		return errTooDeep
	case strings.Contains(program, Unknown):
		return errUnknownCommand
	case onlyLooksUp, s.functions[program]:
		// There is nothing to collect. `command -v NAME` only looks a program up, and the programs that a shell
		// function starts were already collected where the function was declared.
		return nil
	case slices.Contains(launchers, name):
		return s.collectFromCommand(s.skipOptionsBeforeWrappedCommand(args[1:]), depth+1)
	case name == "find":
		return s.collectFromFindExec(args[1:], depth)
	case strings.HasSuffix(name, "awk") && slices.ContainsFunc(args, awkCommand().MatchString):
		return errors.New("has awk start a command")
	case isShell(name):
		return s.collectFromShellCommandLine(args[1:], depth)
	case interp.IsBuiltin(program):
		return s.collectFromShellBuiltin(args, depth)
	}
	if !s.IsKnown(program) {
		if scripts := slices.DeleteFunc(s.possiblePathsOfProgram(program), func(path string) bool { return !isShellScript(path) }); len(scripts) > 0 {
			return s.collectFromScriptFiles(scripts, depth)
		}
	}
	s.found.Names = append(s.found.Names, program)
	return nil
}

// skipOptionsBeforeWrappedCommand returns the command that a program such as env, nice or timeout will run, by skipping
// that program's options, numbers and assignments.
func (s *startedProgramCollector) skipOptionsBeforeWrappedCommand(args []string) []string {
	for i, arg := range args {
		s.found.ChangesPath = s.found.ChangesPath || strings.HasPrefix(arg, "PATH=")
		isOwnArgument := arg == "" || strings.ContainsAny(arg[:1], "-{0123456789") || strings.Contains(arg, "=")
		if !isOwnArgument {
			return args[i:]
		}
	}
	return nil
}

// collectFromFindExec collects the programs that a find command runs with -exec or -ok.
func (s *startedProgramCollector) collectFromFindExec(args []string, depth int) error {
	for i, arg := range args {
		if !strings.HasPrefix(arg, "-exec") && !strings.HasPrefix(arg, "-ok") {
			continue
		}
		if err := s.collectFromCommand(args[i+1:], depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (s *startedProgramCollector) collectFromShellCommandLine(args []string, depth int) error {
	call := parseShellCommandLine(args)
	s.found.ChangesPath = s.found.ChangesPath || call.readsProfile
	switch {
	case len(call.operands) == 0:
		return errors.New("gives commands to a shell on its standard input")
	case call.runsText:
		return s.collectFromScriptText(call.operands[0], depth)
	default:
		return s.collectFromScriptAtPath(call.operands[0], depth)
	}
}

func (s *startedProgramCollector) collectFromShellBuiltin(args []string, depth int) error {
	if len(args) < 2 {
		return nil
	}
	switch args[0] {
	case "eval":
		return s.collectFromScriptText(strings.Join(args[1:], " "), depth)
	case "trap":
		return s.collectFromScriptText(args[1], depth)
	case "source", ".":
		return s.collectFromScriptAtPath(args[1], depth)
	case "alias":
		return errors.New("defines an alias")
	case "cd", "pushd":
		latest := s.dirs[len(s.dirs)-1]
		s.dirs = append(s.dirs, AbsolutePath(s.Dir, args[len(args)-1]), AbsolutePath(latest, args[len(args)-1]))
	}
	return nil
}

// collectFromScriptAtPath reads a shell script, and collects the programs that the script might start. scriptPath is
// the path as it is written in a command such as `bash deploy.sh` or `source env.sh`.
func (s *startedProgramCollector) collectFromScriptAtPath(scriptPath string, depth int) error {
	paths := s.possiblePathsOfProgram(AbsolutePath(".", scriptPath))
	if len(paths) == 0 {
		return fmt.Errorf("runs %s, which tfwitness cannot read", strings.ReplaceAll(filepath.Base(scriptPath), Unknown, "..."))
	}
	return s.collectFromScriptFiles(paths, depth)
}

// possiblePathsOfProgram returns the files that a command name in a shell script may refer to. There can be several,
// because the script is not run, so it is not known which of the script's cd commands take effect.
func (s *startedProgramCollector) possiblePathsOfProgram(program string) []string {
	if !strings.Contains(program, "/") {
		path, err := interp.LookPathDir(s.Dir, expand.ListEnviron(s.Env...), program)
		if err != nil || s.found.ChangesPath {
			return nil
		}
		return []string{path}
	}
	var paths []string
	for _, dir := range s.dirs {
		path := AbsolutePath(dir, program)
		if strings.Contains(path, Unknown) {
			return nil
		}
		if _, err := os.Stat(path); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

func (s *startedProgramCollector) collectFromScriptFiles(paths []string, depth int) error {
	for _, path := range paths {
		physical, _ := filepath.EvalSymlinks(path)
		if s.scripts[physical] {
			continue
		}
		s.scripts[physical] = true
		file, err := readAndParseScript(path)
		if err != nil {
			return err
		}
		if err := s.collectFromStatements(file, depth); err != nil {
			return err
		}
	}
	return nil
}

func (s *startedProgramCollector) collectFromScriptText(scriptText string, depth int) error {
	file, err := parseScriptText(scriptText, "")
	if err != nil {
		return err
	}
	return s.collectFromStatements(file, depth)
}

// collectFromStatements collects the programs that a parsed script might start, including those in functions
// and command substitutions.
func (s *startedProgramCollector) collectFromStatements(file *syntax.File, depth int) (err error) {
	for _, statement := range file.Stmts {
		if s.unsetsTrackedEnvVariable(statement) {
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
				s.found.ChangesPath = s.found.ChangesPath || assignsPathVariable(node)
			case *syntax.CallExpr:
				s.found.ChangesPath = s.found.ChangesPath || slices.ContainsFunc(node.Assigns, assignsPathVariable)
				err = s.collectFromCommand(shellWordsToStrings(node.Args, file.Name), depth+1)
			}
			return true
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func assignsPathVariable(assign *syntax.Assign) bool {
	return assign.Name != nil && assign.Name.Value == "PATH"
}

// unsetsTrackedEnvVariable reports whether a shell statement is `unset NAME`, where NAME is the environment variable
// whose name is stored in s.Variable. A statement such as `unset NAME && make` counts too.
func (s *startedProgramCollector) unsetsTrackedEnvVariable(statement *syntax.Stmt) bool {
	if chain, isChain := statement.Cmd.(*syntax.BinaryCmd); isChain && chain.Op == syntax.AndStmt {
		return !statement.Background && s.unsetsTrackedEnvVariable(chain.X)
	}
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	if !isCall || statement.Background {
		return false
	}
	args := shellWordsToStrings(call.Args, "")
	return len(args) > 0 && args[0] == "unset" && slices.Contains(args, s.Variable)
}
