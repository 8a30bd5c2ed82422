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

// ownCommands lists the commands that tfwitness answers itself. Every other goes to the engine.
// Each but why, which is a watched plan, starts with a.open and ends with `a.status = run.conclude(result, exitOK)`.
func (a *app) ownCommands() []*cobra.Command {
	return []*cobra.Command{a.checkCommand(), a.explainCommand(), a.probeCommand(), a.reportCommand(), whyCommand()}
}

const about = `tfwitness runs Terraform or OpenTofu and reports what did not take effect.

Use it in place of the engine: "tfwitness apply". Any engine command works;
apply, plan and validate are watched. Options of tfwitness go before the
command, and everything after an engine command belongs to the engine.

Each option is also a variable (--fail-on is TFWITNESS_FAIL_ON) and a key in
.tfwitness.hcl (fail_on).

Exit status: the engine's if it failed, else 3 if a finding reaches --fail-on,
else the engine's. --fail-on is "never" for engine commands and why, and
"error" for the other commands below, which exit 1 when they fail.`

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:                   "tfwitness [options] ENGINE-COMMAND [ARGS...]",
		Long:                  about,
		Version:               tool().Version,
		SilenceErrors:         true,
		SilenceUsage:          true,
		DisableFlagsInUseLine: true,
		RunE:                  func(c *cobra.Command, _ []string) error { return c.Help() },
		ValidArgsFunction:     completeEngineCommand,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetVersionTemplate("tfwitness {{.Version}}\n")
	root.SetFlagErrorFunc(explainFlagError)
	// Declared here so that cobra does not take -v, which is the engine's.
	root.Flags().Bool("version", false, "print the version of tfwitness")
	root.PersistentFlags().SortFlags = false
	root.Flags().SortFlags = false
	a.flags = settings.AddFlags(root.PersistentFlags())
	root.AddCommand(a.ownCommands()...)
	addCompletion(root)
	root.InitDefaultHelpCmd()
	return root
}

func explainFlagError(command *cobra.Command, err error) error {
	if unknown := (*pflag.NotExistError)(nil); errors.As(err, &unknown) {
		if unknown.GetSpecifiedShortnames() != "" {
			name, _, _ := strings.Cut(unknown.GetSpecifiedShortnames(), "=")
			return unknownOption(command.Flags(), "-"+name)
		}
		return unknownOption(command.Flags(), "--"+unknown.GetSpecifiedName())
	}
	if invalid := (*pflag.InvalidValueError)(nil); errors.As(err, &invalid) {
		return fmt.Errorf("--%s: %w", invalid.GetFlag().Name, invalid.Unwrap())
	}
	return err
}

func unknownOption(flags *pflag.FlagSet, given string) error {
	advice := `see "tfwitness --help"; the engine's options go after its command`
	closest := 3
	flags.VisitAll(func(flag *pflag.Flag) {
		if distance := levenshtein.Distance(strings.TrimLeft(given, "-"), flag.Name, nil); distance < closest {
			advice, closest = "did you mean --"+flag.Name+"?", distance
		}
	})
	return fmt.Errorf("unknown option %s: %s", given, advice)
}
