// Package cli reads the command line, runs the command and decides the exit status.
package cli

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/spf13/cobra"

	"github.com/tfwitness/tfwitness/internal/cli/settings"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

// The exit statuses of tfwitness itself. Any other status is passed on from Terraform or OpenTofu.
const (
	exitOK       = 0
	exitFailure  = 1
	exitFindings = 3
)

// tfwitnessCLI holds the state of one invocation of tfwitness: its standard streams, its options and its exit status.
type tfwitnessCLI struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	flags          *settings.Flags
	// linkedAs is "terraform" or "tofu" when tfwitness was started under that name, as through a symbolic link.
	// tfwitness then runs the real program of that name, unless the settings name another program.
	linkedAs string
	// status is where one of tfwitness's own commands, such as the check command, stores its exit status. tfwitness
	// exits with this status unless the command returned an error.
	status int
	// acceptanceTest is nil unless a provider's acceptance test has started tfwitness.
	acceptanceTest *acceptanceTest
}

// Run runs tfwitness and returns its exit status. Like os.Args, argv starts with the program's own name.
func Run(argv []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &tfwitnessCLI{stdin: stdin, stdout: stdout, stderr: stderr}
	root := a.newRootCommand()
	args := argv[1:]
	if name := strings.TrimSuffix(filepath.Base(argv[0]), ".exe"); name == engine.Terraform || name == engine.Tofu {
		a.linkedAs = name
		return a.runTerraformCommand(args)
	}

	line, err := splitTfwitnessAndTerraformArgs(root, args)
	if err != nil {
		return a.printError(err)
	}
	if line.engine == nil {
		args = rewriteOptionsWithDoubleDashes(args, checkCommand, "-var", "-var-file", "-no-color")
		args = rewriteOptionsWithDoubleDashes(args, probeCommand, "-var", "-var-file", "-no-color", "-auto-approve", "-parallelism")
		root.SetArgs(args)
		if err := root.Execute(); err != nil {
			return a.printError(err)
		}
		return a.status
	}
	if err := root.PersistentFlags().Parse(line.options); err != nil {
		return a.printError(explainFlagError(root, err))
	}
	return a.runTerraformCommand(line.engine)
}

// tfwitnessAndTerraformArgs is a command line split in two: the options of tfwitness, and the arguments for Terraform
// or OpenTofu.
type tfwitnessAndTerraformArgs struct {
	options []string
	// engine holds the arguments to pass to Terraform or OpenTofu. It is nil for tfwitness's own commands.
	engine []string
}

func splitTfwitnessAndTerraformArgs(root *cobra.Command, args []string) (tfwitnessAndTerraformArgs, error) {
	var line tfwitnessAndTerraformArgs
	for i := 0; i < len(args); i++ {
		arg := args[i]
		name, _, hasValue := strings.Cut(arg, "=")
		switch {
		case slices.Contains([]string{"--help", "-h", "--version"}, arg) && line.engine == nil:
			return tfwitnessAndTerraformArgs{}, nil
		case arg == "--":
			line.engine = append(line.engine, args[i+1:]...)
			return line, nil
		case isTerraformGlobalOption(name):
			line.engine = append(line.engine, arg)
		case strings.HasPrefix(arg, "-"):
			flag := root.PersistentFlags().Lookup(strings.TrimPrefix(name, "--"))
			if flag == nil {
				return line, unknownOptionError(root.PersistentFlags(), name)
			}
			line.options = append(line.options, arg)
			if !hasValue && flag.NoOptDefVal == "" && i+1 < len(args) {
				i++
				line.options = append(line.options, args[i])
			}
		case !isTfwitnessCommand(root, arg), (arg == why || arg == fixCommand) && !slices.ContainsFunc(args[i:], isHelpFlag):
			line.engine = append(line.engine, args[i:]...)
			return line, nil
		case line.engine != nil:
			return line, fmt.Errorf("%s is an option of the engine, and %s is a command of tfwitness", line.engine[0], arg)
		default:
			return tfwitnessAndTerraformArgs{}, nil
		}
	}
	return line, nil
}

// isTerraformGlobalOption reports whether name is an option that Terraform takes before its subcommand, such as -chdir.
func isTerraformGlobalOption(name string) bool {
	return slices.Contains([]string{
		"-chdir", "-help", "--help", "-h", "-version", "--version", "-v",
		"-install-autocomplete", "-uninstall-autocomplete",
	}, name)
}

func isTfwitnessCommand(root *cobra.Command, name string) bool {
	return name == cobra.ShellCompRequestCmd || name == cobra.ShellCompNoDescRequestCmd ||
		slices.ContainsFunc(root.Commands(), func(c *cobra.Command) bool { return c.Name() == name })
}

// printNotice prints a message of tfwitness itself on standard error.
func (a *tfwitnessCLI) printNotice(message string) {
	_, _ = fmt.Fprintln(a.stderr, report.EscapeControlCharacters("tfwitness: "+message+"."))
}

// printError prints an error of tfwitness itself on standard error, and returns the exit status for a failure.
func (a *tfwitnessCLI) printError(err error) (exitStatus int) {
	problems := []error{err}
	if faults := hcl.Diagnostics(nil); errors.As(err, &faults) && faults.HasErrors() && err.Error() == faults.Error() {
		problems = faults.Errs()
	}
	for _, problem := range problems[:min(len(problems), maxProblems)] {
		_, _ = fmt.Fprintln(a.stderr, report.EscapeControlCharacters("tfwitness: "+problem.Error()))
	}
	return exitFailure
}

const maxProblems = 10
