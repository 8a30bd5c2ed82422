// Package engine finds and runs the engine, which is this project's word for the tofu or terraform program. It also
// interprets that program's command line, environment and .terraform folder in the way that the program does.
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
	"github.com/tfwitness/tfwitness/internal/base/shell"
	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

// TestCommand is the subcommand that runs a module's .tftest.hcl files.
const TestCommand = "test"

// valueFlags are the options of apply, plan, test and validate whose value may be the next argument.
var valueFlags = []string{
	"backup", "cloud-run", "deprecation", "exclude", "exclude-file", "filter", "generate-config-out", "invoke", "json-into", "junit-xml",
	"lock-timeout", "out", "parallelism", "policies", "replace", "run-parallelism",
	"state", "state-out", "target", "target-file", "test-directory", "var", "var-file",
}

// Flag is one option on a tofu or terraform command line. An option without a value, such as -no-color, has the
// value "true".
type Flag struct {
	Name, Value string
}

// Invocation describes one run of tofu or terraform: its command line, environment and folders, interpreted in the way
// that the program itself interprets them.
type Invocation struct {
	// Args is the command line as it was given.
	Args    []string
	Command string
	Env     environ.Environ
	// StartDir is the folder in which tofu or terraform is started, Root is its working folder after -chdir, and
	// DataDir is its .terraform folder. All are absolute, with symbolic links resolved.
	StartDir, Root, DataDir string
	// Flags holds the command's options in order, those from TF_CLI_ARGS first.
	Flags []Flag
	// Operand is the first positional argument after the options. For `terraform apply`, it is the saved plan file.
	Operand string

	// globalOptions is the number of arguments, such as -chdir, that come before the subcommand.
	globalOptions int
	chdir         string
	asksForHelp   bool
}

// ParseArgs parses a tofu or terraform command line, using this process's environment and working folder.
func ParseArgs(args []string) Invocation {
	working, _ := os.Getwd()
	return Parse(args, os.Environ(), working)
}

// Parse reads a tofu or terraform command line, together with TF_CLI_ARGS and TF_CLI_ARGS_<command>. It never fails,
// because tofu or terraform will itself reject a bad command line.
func Parse(args []string, env environ.Environ, startDir string) Invocation {
	invocation := Invocation{Args: args, Env: env, StartDir: realPath(startDir)}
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
	invocation.setRootModuleDir(realPath(shell.AbsolutePath(invocation.StartDir, invocation.chdir)))

	forAll, _ := shellwords.Parse(env.Get("TF_CLI_ARGS"))
	forCommand, _ := shellwords.Parse(env.Get("TF_CLI_ARGS_" + invocation.Command))
	invocation.readFlags(slices.Concat(forCommand, forAll, rest))
	invocation.asksForHelp = slices.ContainsFunc(slices.Concat(forCommand, forAll, args), func(arg string) bool {
		return slices.Contains([]string{"-h", "-help", "--help", "-v", "-version", "--version"}, arg)
	})
	return invocation
}

// EngineAndInvocationOfProcess returns the executable and the parsed command line of a running tofu or terraform
// process. Call it only after the process has applied any -chdir option, for example once the process has called
// a provider.
func EngineAndInvocationOfProcess(process peer.Process) (Engine, Invocation) {
	env := environ.Environ(process.Env)
	// Terraform does not update PWD for -chdir, so PWD still names the folder in which Terraform was started.
	invocation := Parse(process.Args, env, env.Get("PWD"))
	if invocation.Root != process.Dir {
		invocation.StartDir = process.Dir
		invocation.setRootModuleDir(process.Dir)
	}
	return Engine{Path: process.Executable}, invocation
}

func (i *Invocation) setRootModuleDir(root string) {
	i.Root, i.DataDir = root, cmp.Or(i.Env.Get("TF_DATA_DIR"), ".terraform")
	// Compute the path of the data folder (.terraform, or TF_DATA_DIR) as Terraform does, by applying filepath.Clean
	// before resolving symbolic links. The order matters for a path in which ".." follows a symbolic link.
	i.DataDir = realPath(shell.AbsolutePath(root, filepath.Clean(i.DataDir)))
}

// realPath resolves the symbolic links in a path. If the path does not exist, it is only cleaned.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

// RootDirKeepingSymlinks returns the root module's folder as the user's shell shows it, without resolving symbolic
// links. tfwitness uses this form of the path in its reports and in its baseline files of accepted findings.
func (i Invocation) RootDirKeepingSymlinks() string {
	if named := filepath.Clean(shell.AbsolutePath(i.Env.Get("PWD"), i.chdir)); filepath.IsAbs(named) && realPath(named) == i.Root {
		return named
	}
	return i.Root
}

// readFlags parses the subcommand's arguments into the fields Flags and Operand. Options end at "--" or at the first
// argument that is not an option, as in Go's flag package, which Terraform and OpenTofu use.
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
	// Terraform and OpenTofu accept -no-color anywhere on the command line, even after a positional argument.
	if slices.Contains(args, "-no-color") {
		i.Flags = append(i.Flags, Flag{"no-color", "true"})
	}
}

// IsWatchedCommand reports whether this is a command whose provider calls tfwitness intercepts: apply, plan, test or
// validate, without a request for help or the version.
func (i Invocation) IsWatchedCommand() bool {
	isTest := i.Command == TestCommand && i.Operand == ""
	return !i.asksForHelp && (isTest || slices.Contains([]string{"apply", "plan", "validate"}, i.Command))
}

// FlagValues returns every value of a command-line option that may be repeated, such as "filter".
func (i Invocation) FlagValues(name string) (values []string) {
	for _, flag := range i.Flags {
		if flag.Name == name {
			values = append(values, flag.Value)
		}
	}
	return values
}

// FlagValue returns the value of a command-line option such as "out", or "" if it is absent. If the option is repeated,
// the last value wins.
func (i Invocation) FlagValue(name string) string {
	for _, flag := range slices.Backward(i.Flags) {
		if flag.Name == name {
			return flag.Value
		}
	}
	return ""
}

// IsBoolFlagSet reports whether a switch such as "no-color" is on.
func (i Invocation) IsBoolFlagSet(name string) bool {
	on, _ := strconv.ParseBool(i.FlagValue(name))
	return on
}

// AbsolutePath resolves a relative path against the folder in which tofu or terraform works, after any -chdir.
func (i Invocation) AbsolutePath(path string) string { return shell.AbsolutePath(i.Root, path) }

// SavedPlanPath is the absolute path of the plan file being applied, or "".
func (i Invocation) SavedPlanPath() string {
	if i.Command != "apply" || i.Operand == "" {
		return ""
	}
	return i.AbsolutePath(i.Operand)
}

// Workspace is the name of the selected workspace.
func (i Invocation) Workspace() string {
	selected, _ := textfile.ReadRegularFile(filepath.Join(i.DataDir, "environment"), 1)
	return cmp.Or(i.Env.Get("TF_WORKSPACE"), strings.TrimSpace(string(selected)), "default")
}

// WithOption returns a copy of the invocation with one more option, inserted directly after the subcommand.
func (i Invocation) WithOption(option string) Invocation {
	return Parse(slices.Insert(slices.Clone(i.Args), i.globalOptions+1, option), i.Env, i.StartDir)
}
