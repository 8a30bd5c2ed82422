// Package engine finds and runs tofu or terraform, and knows how an engine reads its command line,
// its environment and its data folder.
package engine

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-shellwords"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/base/peer"
	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

// valueFlags are the options of apply, plan and validate whose value may be the next argument.
var valueFlags = []string{
	"backup", "deprecation", "exclude", "exclude-file", "generate-config-out", "invoke", "json-into", "lock-timeout", "out",
	"parallelism", "policies", "replace", "state", "state-out", "target", "target-file", "test-directory", "var", "var-file",
}

// Flag is one option of an engine command. A bare switch has the value "true".
type Flag struct {
	Name, Value string
}

// Invocation is one run of an engine: its command line, environment and folders, as the engine
// will understand them.
type Invocation struct {
	// Args is the command line as it was given.
	Args    []string
	Command string
	Env     environ.Environ
	// StartDir is where the engine is started, and Root where it works after -chdir. Like DataDir
	// they are absolute and free of symbolic links, since the system resolves ".." from there.
	StartDir, Root, DataDir string
	// Flags holds the command's options in order, those from TF_CLI_ARGS first.
	Flags []Flag
	// Operand is the first argument after the options: for apply, a saved plan.
	Operand string

	// globalOptions counts the arguments before the command.
	globalOptions int
	chdir         string
	asksForHelp   bool
}

// ParseArgs is Parse for an engine that this process starts.
func ParseArgs(args []string) Invocation {
	working, _ := os.Getwd()
	return Parse(args, os.Environ(), working)
}

// Parse reads an engine's command line and the variables that add to it. It never fails: the
// engine is the one to refuse a bad line.
func Parse(args []string, env environ.Environ, startDir string) Invocation {
	invocation := Invocation{Args: args, Env: env, StartDir: physical(startDir)}
	rest := args
	for len(rest) > 0 && invocation.Command == "" {
		if !strings.HasPrefix(rest[0], "-") {
			invocation.Command = rest[0]
		} else {
			invocation.globalOptions++
		}
		if dir, found := strings.CutPrefix(rest[0], "-chdir="); found {
			invocation.chdir = dir
		}
		rest = rest[1:]
	}
	invocation.setRoot(physical(resolve(invocation.StartDir, invocation.chdir)))

	forAll, _ := shellwords.Parse(env.Get("TF_CLI_ARGS"))
	forCommand, _ := shellwords.Parse(env.Get("TF_CLI_ARGS_" + invocation.Command))
	invocation.readFlags(slices.Concat(forCommand, forAll, rest))
	invocation.asksForHelp = slices.ContainsFunc(slices.Concat(forCommand, forAll, args), func(arg string) bool {
		return slices.Contains([]string{"-h", "-help", "--help", "-v", "-version", "--version"}, arg)
	})
	return invocation
}

// Running describes an engine that has already acted on -chdir, as one has that calls a provider.
func Running(process peer.Process) (Engine, Invocation) {
	env := environ.Environ(process.Env)
	// An engine leaves PWD as its shell set it.
	invocation := Parse(process.Args, env, env.Get("PWD"))
	if invocation.Root != process.Dir {
		invocation.StartDir = process.Dir
		invocation.setRoot(process.Dir)
	}
	return Engine{Path: process.Executable}, invocation
}

func (i *Invocation) setRoot(root string) {
	i.Root, i.DataDir = root, cmp.Or(i.Env.Get("TF_DATA_DIR"), ".terraform")
	// Unlike other paths, the engine tidies this one before the system sees it.
	i.DataDir = physical(resolve(root, filepath.Clean(i.DataDir)))
}

// resolve leaves "link/.." in a path for the system, which goes to the parent of the link's target.
func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + string(filepath.Separator) + path
}

// physical follows the symbolic links in a path. One that does not exist is only tidied.
func physical(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

// NamedRoot is Root as the user's shell names it, through any symbolic link. Reports and
// baselines go by that name.
func (i Invocation) NamedRoot() string {
	if named := filepath.Clean(resolve(i.Env.Get("PWD"), i.chdir)); filepath.IsAbs(named) && physical(named) == i.Root {
		return named
	}
	return i.Root
}

// readFlags follows package flag, which the engines use: the options end at "--" or an operand.
func (i *Invocation) readFlags(args []string) {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") && args[0] != "-" {
		arg := args[0]
		args = args[1:]
		if arg == "--" {
			break
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if !hasValue {
			value = "true"
			if slices.Contains(valueFlags, name) && len(args) > 0 {
				value, args = args[0], args[1:]
			}
		}
		i.Flags = append(i.Flags, Flag{name, value})
	}
	if len(args) > 0 {
		i.Operand = args[0]
	}
	// The engines take this one out of the line before they parse it, wherever it stands.
	if slices.Contains(args, "-no-color") {
		i.Flags = append(i.Flags, Flag{"no-color", "true"})
	}
}

// Watched reports whether the command runs through the proxy.
func (i Invocation) Watched() bool {
	return !i.asksForHelp && slices.Contains([]string{"apply", "plan", "validate"}, i.Command)
}

// Value returns the last value of an option, or "".
func (i Invocation) Value(name string) string {
	for _, flag := range slices.Backward(i.Flags) {
		if flag.Name == name {
			return flag.Value
		}
	}
	return ""
}

// Has reports whether a switch such as "no-color" is on.
func (i Invocation) Has(name string) bool {
	on, _ := strconv.ParseBool(i.Value(name))
	return on
}

// Resolve makes a path absolute the way the engine does, after -chdir.
func (i Invocation) Resolve(path string) string { return resolve(i.Root, path) }

// SavedPlan is the absolute path of the plan file being applied, or "".
func (i Invocation) SavedPlan() string {
	if i.Command != "apply" || i.Operand == "" {
		return ""
	}
	return i.Resolve(i.Operand)
}

// Workspace is the name of the selected workspace.
func (i Invocation) Workspace() string {
	selected, _ := textfile.ReadRegular(filepath.Join(i.DataDir, "environment"), 1)
	return cmp.Or(i.Env.Get("TF_WORKSPACE"), strings.TrimSpace(string(selected)), "default")
}
