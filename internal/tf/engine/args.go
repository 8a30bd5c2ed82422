// Package engine finds and runs tofu or terraform.
package engine

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-shellwords"
)

// valueFlags are the options of apply, plan and validate whose value may be the next argument.
var valueFlags = []string{
	"backup", "deprecation", "exclude", "exclude-file", "generate-config-out", "invoke", "json-into", "lock-timeout", "out",
	"parallelism", "replace", "state", "state-out", "target", "target-file", "test-directory", "var", "var-file",
}

// Flag is one option of an engine command. A bare switch has the value "true".
type Flag struct {
	Name, Value string
}

// Invocation is an engine command line, as the engine will understand it.
type Invocation struct {
	// Args is the command line as it was given.
	Args    []string
	Command string
	// Root and DataDir are absolute, and take -chdir and TF_DATA_DIR into account.
	Root, DataDir string
	// Flags holds the command's options in order, those from TF_CLI_ARGS first.
	Flags []Flag
	// Operand is the first argument after the options: for apply, a saved plan.
	Operand string

	asksForHelp bool
}

// ParseArgs reads an engine command line and the variables that add to it. It never fails: the
// engine is the one to refuse a bad line.
func ParseArgs(args []string) Invocation {
	invocation := Invocation{Args: args}
	var chdir string
	rest := args
	for len(rest) > 0 && invocation.Command == "" {
		if dir, found := strings.CutPrefix(rest[0], "-chdir="); found {
			chdir = dir
		} else if !strings.HasPrefix(rest[0], "-") {
			invocation.Command = rest[0]
		}
		rest = rest[1:]
	}
	invocation.Root, _ = filepath.Abs(chdir)
	invocation.DataDir = invocation.Resolve(cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform"))

	forAll, _ := shellwords.Parse(os.Getenv("TF_CLI_ARGS"))
	forCommand, _ := shellwords.Parse(os.Getenv("TF_CLI_ARGS_" + invocation.Command))
	invocation.readFlags(slices.Concat(forCommand, forAll, rest))
	invocation.asksForHelp = slices.ContainsFunc(slices.Concat(forCommand, forAll, args), func(arg string) bool {
		return slices.Contains([]string{"-h", "-help", "--help", "-v", "-version", "--version"}, arg)
	})
	return invocation
}

func (i *Invocation) readFlags(args []string) {
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		if !strings.HasPrefix(arg, "-") {
			i.Operand = cmp.Or(i.Operand, arg)
			continue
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
func (i Invocation) Resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(i.Root, path)
}

// SavedPlan is the absolute path of the plan file being applied, or "".
func (i Invocation) SavedPlan() string {
	if i.Command != "apply" || i.Operand == "" {
		return ""
	}
	return i.Resolve(i.Operand)
}

// Workspace is the name of the selected workspace.
func (i Invocation) Workspace() string {
	selected, _ := os.ReadFile(filepath.Join(i.DataDir, "environment"))
	return cmp.Or(os.Getenv("TF_WORKSPACE"), strings.TrimSpace(string(selected)), "default")
}
