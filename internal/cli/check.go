package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tfwitness/tfwitness/internal/check"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

const checkCommand = "check"

func (a *app) checkCommand() *cobra.Command {
	var options check.Options
	command := &cobra.Command{
		Use:   checkCommand + " [DIR]",
		Short: "Find the inputs that break a module",
		Long: `Evaluate the module in DIR under many sets of inputs, and ask its providers to validate
each resource. It needs no credentials and calls no API, but init must have been run.

The search starts from the defaults, and from -var, -var-file, *.tfvars and examples/.`,
		Example: `  tfwitness check
  tfwitness check modules/network -var-file=prod.tfvars --emit-tests modules/network/tests`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(command *cobra.Command, args []string) error {
			return a.check(command.Context(), cmp.Or(append(args, ".")...), options)
		},
	}
	flags := command.Flags()
	flags.Var(varOptions{&options.Vars, false}, "var", "also search around `NAME=VALUE`; repeatable")
	flags.Var(varOptions{&options.Vars, true}, "var-file", "also search around the values in `FILE`; repeatable")
	flags.StringVar(&options.EmitTests, "emit-tests", "", "write a .tftest.hcl file for each finding into `DIR`")
	flags.IntVar(&options.Budget, "budget", check.DefaultBudget, "try at most `N` input sets for each resource")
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

func (a *app) check(ctx context.Context, dir string, options check.Options) error {
	if options.Budget < 1 {
		return errors.New("--budget must be at least 1")
	}
	invocation := engine.ParseArgs([]string{"-chdir=" + dir, "validate"})
	r, err := a.open(task{command: checkCommand, root: invocation.Root})
	if err != nil {
		return err
	}
	if options.Dialect, err = dialect(r.settings.Engine, invocation); err != nil {
		return err
	}
	options.EngineVersion = sync.OnceValue(func() string { return engineVersion(ctx, r.settings.Engine, invocation) })
	options.Root, options.DataDir, options.Environ = invocation.Root, invocation.DataDir, os.Environ()
	pool := check.NewPool(client.NewSchemaCache(r.settings.CacheDir), os.Environ())
	defer pool.Close()
	options.Providers, options.Secrets = pool, r.secrets
	for i, option := range options.Vars {
		options.Vars[i].Text = fromHere(option, invocation.Root)
	}

	ctx, release := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer release()
	progress := newProgress(a.stderr)
	options.Progress = progress.show
	result, err := check.Run(ctx, options)
	progress.clear()
	if source := (*check.SourceError)(nil); errors.As(err, &source) {
		a.status = exitFailure
		return printSourceError(a.stderr, source, r.terminal())
	}
	if ctx.Err() != nil {
		return fmt.Errorf("check was stopped: %w", context.Cause(ctx))
	}
	if err != nil {
		return err
	}
	a.status = r.conclude(result, exitOK)
	return nil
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

// engineVersion returns "" if no engine is installed: check does not need one.
func engineVersion(ctx context.Context, name string, invocation engine.Invocation) string {
	found, err := engine.Find(name, invocation)
	if err != nil {
		return ""
	}
	return found.Version(ctx)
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
	if name == engine.Terraform {
		return config.Terraform, nil
	}
	return config.OpenTofu, nil
}
