package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tfwitness/tfwitness/internal/check"
	"github.com/tfwitness/tfwitness/internal/check/modsource"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/tf/revision"
)

const checkCommand = "check"

// checkCommandFlags holds the options that only the check command has.
type checkCommandFlags struct {
	vars      []config.VarOption
	emitTests string
	budget    int
	recursive bool
}

func (a *tfwitnessCLI) newCheckCommand() *cobra.Command {
	var options checkCommandFlags
	command := &cobra.Command{
		Use:   checkCommand + " [DIR...]",
		Short: "Find the inputs that break a module, and those that it ignores",
		Long: `Evaluate the module in each DIR with many combinations of variable values, and ask its
providers to validate each resource. Report the values that cause an error, and the
variables that have no effect.

The values to try start from the defaults, -var, -var-file, *.tfvars and examples/.
Run init first. check needs no credentials and calls no API.`,
		Example: `  tfwitness check
  tfwitness check --recursive --since origin/main --fail-on warning
  tfwitness check modules/network -var-file=prod.tfvars --emit-tests modules/network/tests`,
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(command *cobra.Command, dirs []string) (err error) {
			a.status, err = a.runCheckCommand(command.Context(), dirs, options)
			return err
		},
	}
	flags := command.Flags()
	flags.Var(varOrVarFileFlag{&options.vars, false}, "var", "also try the variable value `NAME=VALUE`, and variations of it (repeatable)")
	flags.Var(varOrVarFileFlag{&options.vars, true}, "var-file", "also try the variable values in `FILE`, and variations of them (repeatable)")
	flags.BoolVar(&options.recursive, "recursive", false, "also check the modules in all subfolders")
	flags.StringVar(&options.emitTests, "emit-tests", "", "write a test that reproduces each warning and error into `DIR`")
	flags.IntVar(&options.budget, "budget", check.DefaultBudget, "try at most `N` combinations of variable values for each resource")
	return command
}

// varOrVarFileFlag implements pflag.Value for the options -var and -var-file. Both options append to the same list,
// because their order on the command line decides which value of a variable wins.
type varOrVarFileFlag struct {
	list   *[]config.VarOption
	isFile bool
}

func (v varOrVarFileFlag) String() string { return "" }
func (v varOrVarFileFlag) Type() string   { return "string" }

func (v varOrVarFileFlag) Set(text string) error {
	*v.list = append(*v.list, config.VarOption{IsFile: v.isFile, Text: text})
	return nil
}

// rewriteOptionsWithDoubleDashes rewrites options such as -var to --var, where they follow the given command. Users can
// then spell them as Terraform does, although our flag parser needs two dashes.
func rewriteOptionsWithDoubleDashes(args []string, command string, options ...string) []string {
	args = slices.Clone(args)
	for i := slices.Index(args, command); i >= 0 && i < len(args); i++ {
		if name, _, _ := strings.Cut(args[i], "="); slices.Contains(options, name) {
			args[i] = "-" + args[i]
		}
	}
	return args
}

// runCheckCommand runs the check command on the folders, and returns the exit status.
func (a *tfwitnessCLI) runCheckCommand(ctx context.Context, dirs []string, flags checkCommandFlags) (exitStatus int, err error) {
	several := len(dirs) > 1 || flags.recursive
	switch {
	case flags.budget < 1:
		return exitFailure, errors.New("--budget must be at least 1")
	case several && flags.emitTests != "" && !filepath.IsLocal(flags.emitTests):
		return exitFailure, errors.New("when several modules are checked, --emit-tests must be a relative path within each module, such as tests")
	case len(dirs) == 0:
		dirs = []string{"."}
	}
	modules, skipped, err := findModules(dirs, flags.recursive)
	if err != nil {
		return exitFailure, err
	}
	ctx, release := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer release()
	c := &moduleChecker{
		app:       a,
		flags:     flags,
		several:   several,
		revisions: map[string]*revision.TempCheckout{},
		downloads: modsource.NewDownloader(os.Environ()),
	}
	defer c.close()
	if several {
		return c.checkAndReportSeveralModules(ctx, modules, skipped)
	}
	return c.checkAndReportOneModule(ctx, modules[0])
}

// varOptionValueRelativeToModule returns the value of a -var or -var-file option, for use with the given module. If a
// -var-file path exists relative to the working directory, as it does after tab completion, the path is rewritten to be
// relative to the module. Any other value is returned unchanged.
func varOptionValueRelativeToModule(option config.VarOption, moduleDirectory string) string {
	path, err := filepath.Abs(option.Text)
	if _, missing := os.Stat(path); !option.IsFile || err != nil || missing != nil {
		return option.Text
	}
	if relative, err := filepath.Rel(moduleDirectory, path); err == nil {
		return relative
	}
	return path
}

// terraformOrTofuVersion returns the version of the installed Terraform or OpenTofu, or "" if neither can be run. That
// is not an error, because the check command also works without them.
func terraformOrTofuVersion(ctx context.Context, executableName string, module engine.Invocation) string {
	found, err := findTerraformBypassingWrapper(ctx, executableName, module)
	if err != nil {
		return ""
	}
	return found.Version(ctx)
}

// findTerraformBypassingWrapper returns the real Terraform or OpenTofu executable for a module, even if the program on
// PATH is a wrapper script. The user did not ask to run the wrapper, which might prompt for a one-time password or use
// up a token.
func findTerraformBypassingWrapper(ctx context.Context, executableName string, module engine.Invocation) (engine.Engine, error) {
	found, err := engine.Find(executableName, module)
	if err != nil {
		return found, errors.New("no engine is installed")
	}
	if !found.IsWrapperProgram() {
		return found, nil
	}
	inner, _, err := found.ResolveEngineBehindWrapper(ctx, engine.Parse([]string{"version"}, os.Environ(), module.Root))
	if err != nil {
		return found, errors.New("the engine is behind a wrapper that tfwitness does not run unasked")
	}
	return inner, nil
}

// detectTerraformOrTofuDialect decides whether a module is read by the language rules of Terraform or of OpenTofu. It
// returns an error only if executableName names a custom program, such as a wrapper script, that cannot be found. The
// names "terraform", "tofu" and "" work even if no such program is installed.
func detectTerraformOrTofuDialect(executableName string, invocation engine.Invocation) (config.Dialect, error) {
	if executableName != engine.Tofu && executableName != engine.Terraform {
		found, err := engine.Find(executableName, invocation)
		if err != nil && executableName != "" {
			return 0, err
		} else if err == nil {
			executableName = found.Name()
		}
	}
	return engine.DialectOf(executableName), nil
}
