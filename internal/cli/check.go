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

// checkFlags are the options that only check has.
type checkFlags struct {
	vars             []config.VarOption
	emitTests, since string
	budget           int
	recursive        bool
}

func (a *app) checkCommand() *cobra.Command {
	var options checkFlags
	command := &cobra.Command{
		Use:   checkCommand + " [DIR...]",
		Short: "Find the inputs that break a module, and those that it ignores",
		Long: `Evaluate the module in each DIR under many sets of inputs, and ask its providers to validate
each resource. It needs no credentials and calls no API, but init must have been run.

The search starts from the defaults, and from -var, -var-file, *.tfvars and examples/.`,
		Example: `  tfwitness check
  tfwitness check --recursive --since origin/main --fail-on warning
  tfwitness check modules/network -var-file=prod.tfvars --emit-tests modules/network/tests`,
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(command *cobra.Command, dirs []string) (err error) {
			if command.Flags().Changed("since") && options.since == "" {
				return errors.New("--since needs a Git revision, such as origin/main")
			}
			a.status, err = a.check(command.Context(), dirs, options)
			return err
		},
	}
	flags := command.Flags()
	flags.Var(varOptions{&options.vars, false}, "var", "also search around `NAME=VALUE`; repeatable")
	flags.Var(varOptions{&options.vars, true}, "var-file", "also search around the values in `FILE`; repeatable")
	flags.BoolVar(&options.recursive, "recursive", false, "also check the modules in the folders below")
	flags.StringVar(&options.since, "since", "", "report only the findings that the Git revision `REF` did not have")
	flags.StringVar(&options.emitTests, "emit-tests", "", "write a test that reproduces each finding into `DIR`")
	flags.IntVar(&options.budget, "budget", check.DefaultBudget, "try at most `N` input sets for each resource")
	return command
}

// varOptions keeps -var and -var-file in one list, since their order decides which wins.
type varOptions struct {
	list   *[]config.VarOption
	isFile bool
}

func (v varOptions) String() string { return "" }
func (v varOptions) Type() string   { return "string" }

func (v varOptions) Set(text string) error {
	*v.list = append(*v.list, config.VarOption{IsFile: v.isFile, Text: text})
	return nil
}

// withTwoDashes lets check take -var, -var-file and -no-color as the engine spells them.
func withTwoDashes(args []string) []string {
	args = slices.Clone(args)
	for i := slices.Index(args, checkCommand); i >= 0 && i < len(args); i++ {
		if name, _, _ := strings.Cut(args[i], "="); slices.Contains([]string{"-var", "-var-file", "-no-color"}, name) {
			args[i] = "-" + args[i]
		}
	}
	return args
}

// check returns the exit status.
func (a *app) check(ctx context.Context, dirs []string, flags checkFlags) (int, error) {
	several := len(dirs) > 1 || flags.recursive
	switch {
	case flags.budget < 1:
		return exitFailure, errors.New("--budget must be at least 1")
	case several && flags.emitTests != "" && !filepath.IsLocal(flags.emitTests):
		return exitFailure, errors.New("with several modules, --emit-tests names a folder within each, such as tests")
	case len(dirs) == 0:
		dirs = []string{"."}
	}
	modules, passedOver, err := findModules(dirs, flags.recursive)
	if err != nil {
		return exitFailure, err
	}
	ctx, release := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer release()
	c := &checker{app: a, flags: flags, several: several, revisions: map[string]*revision.Copy{}, downloads: modsource.NewDownloader(os.Environ())}
	defer c.close()
	if several {
		return c.checkSeveral(ctx, modules, passedOver)
	}
	return c.checkOne(ctx, modules[0])
}

// fromHere takes a variable file from the working directory, as a shell completes it, and from the
// module only if it is not there.
func fromHere(option config.VarOption, root string) string {
	path, err := filepath.Abs(option.Text)
	if _, missing := os.Stat(path); !option.IsFile || err != nil || missing != nil {
		return option.Text
	}
	if relative, err := filepath.Rel(root, path); err == nil {
		return relative
	}
	return path
}

// engineVersion returns "" if no engine can be asked: check does not need one.
func engineVersion(ctx context.Context, name string, module engine.Invocation) string {
	found, err := engineItself(ctx, name, module)
	if err != nil {
		return ""
	}
	return found.Version(ctx)
}

// engineItself returns the engine for a module without any wrapper around it. A wrapper may ask for a
// code or spend a token, and the user did not ask for it to run.
func engineItself(ctx context.Context, name string, module engine.Invocation) (engine.Engine, error) {
	found, err := engine.Find(name, module)
	if err != nil {
		return found, errors.New("no engine is installed")
	}
	if !found.IsWrapper() {
		return found, nil
	}
	inner, _, err := found.Inspect(ctx, engine.Parse([]string{"version"}, os.Environ(), module.Root))
	if err != nil {
		return found, errors.New("the engine is behind a wrapper that tfwitness does not run unasked")
	}
	return inner, nil
}

// dialect needs no engine to be installed, unless one is asked for by its path.
func dialect(name string, invocation engine.Invocation) (config.Dialect, error) {
	if name != engine.Tofu && name != engine.Terraform {
		found, err := engine.Find(name, invocation)
		if err != nil && name != "" {
			return 0, err
		} else if err == nil {
			name = found.Name()
		}
	}
	return engine.DialectOf(name), nil
}
