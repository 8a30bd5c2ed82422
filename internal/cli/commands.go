package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tfwitness/tfwitness/internal/cli/settings"
)

// tfwitnessCommands lists the commands that tfwitness implements itself. Any other command is passed to Terraform or
// OpenTofu. `tfwitness fix` and `tfwitness why` are listed only for the help text, and cobra does not run them. Each of
// the other commands loads its settings by calling newCommandRun, and stores its exit status in a.status.
func (a *tfwitnessCLI) tfwitnessCommands() []*cobra.Command {
	return []*cobra.Command{a.newCheckCommand(), a.newExplainCommand(), newFixCommand(), a.newProbeCommand(), a.newReportCommand(), newWhyCommand()}
}

const about = `tfwitness runs Terraform or OpenTofu and reports what did not take effect.

Type it in place of terraform or tofu (the "engine"), as in "tfwitness apply".
It looks for faults during apply, plan, test and validate, and passes other
engine commands through. Put the options of tfwitness before an engine command;
everything after that command goes to the engine.

Each option can also be set in the environment (--fail-on is TFWITNESS_FAIL_ON)
or in .tfwitness.hcl (fail_on).

Exit status:
  Engine commands and why exit with the engine's status. If the engine succeeds
  and a finding is at least as severe as --fail-on (default: never), they exit 3.
  check, explain, fix, probe and report exit 1 if they fail, and 3 if a finding is
  at least as severe as --fail-on (default: error, but never for fix).`

func (a *tfwitnessCLI) newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:                   "tfwitness [options] ENGINE-COMMAND [ARGS...]",
		Long:                  about,
		Version:               tfwitnessVersion().Version,
		SilenceErrors:         true,
		SilenceUsage:          true,
		DisableFlagsInUseLine: true,
		RunE:                  func(c *cobra.Command, _ []string) error { return c.Help() },
		ValidArgsFunction:     completeTerraformSubcommand,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetVersionTemplate("tfwitness {{.Version}}\n")
	root.SetFlagErrorFunc(explainFlagError)
	// Declare --version here, because cobra would otherwise add it with the shorthand -v. tfwitness has to pass -v on
	// to Terraform or OpenTofu.
	root.Flags().Bool("version", false, "print the version of tfwitness")
	root.PersistentFlags().SortFlags = false
	root.Flags().SortFlags = false
	a.flags = settings.AddFlags(root.PersistentFlags())
	root.AddCommand(a.tfwitnessCommands()...)
	addShellCompletion(root)
	root.InitDefaultHelpCmd()
	return root
}

func explainFlagError(command *cobra.Command, err error) error {
	if unknown := (*pflag.NotExistError)(nil); errors.As(err, &unknown) {
		if unknown.GetSpecifiedShortnames() != "" {
			name, _, _ := strings.Cut(unknown.GetSpecifiedShortnames(), "=")
			return unknownOptionError(command.Flags(), "-"+name)
		}
		return unknownOptionError(command.Flags(), "--"+unknown.GetSpecifiedName())
	}
	if invalid := (*pflag.InvalidValueError)(nil); errors.As(err, &invalid) {
		return fmt.Errorf("--%s: %w", invalid.GetFlag().Name, invalid.Unwrap())
	}
	return err
}

func unknownOptionError(flags *pflag.FlagSet, given string) error {
	advice := `see "tfwitness --help"; the engine's options go after its command`
	if given == "--unsafe" || given == "--dry-run" {
		return fmt.Errorf("%s is an option of fix, so put it after that command", given)
	}
	closest := 3
	flags.VisitAll(func(flag *pflag.Flag) {
		if distance := levenshtein.Distance(strings.TrimLeft(given, "-"), flag.Name, nil); distance < closest {
			advice, closest = "did you mean --"+flag.Name+"?", distance
		}
	})
	return fmt.Errorf("unknown option %s: %s", given, advice)
}
