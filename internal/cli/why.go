package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tfwitness/tfwitness/internal/cli/settings"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

const why = "why"

// newWhyCommand declares `tfwitness why` to cobra, only so that it appears in the help text. The command takes the
// arguments of `terraform plan`, so runTerraformCommand executes it, and cobra does not.
func newWhyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   why + " [PLAN ARGS... | PLANFILE]",
		Short: "Trace each change in a plan to its root cause",
		Long: `Run plan, and group its changes by root cause: an edit, a rename, drift, a value that the API
did not keep, and so on. Each cause is shown with its line and with all that follows from it.
why does not lock the state, and writes nothing.

With PLANFILE it explains a saved plan instead, or the JSON that "show -json" made of one
(- for standard input). That needs no credentials. To explain the plan that a pipeline makes
anyway, use "tfwitness --why plan".

Put the options of tfwitness before "why"; everything after it goes to plan.`,
		Example: `  tfwitness why
  tfwitness --since origin/main -chdir=live/app why -var-file=prod.tfvars
  tfwitness --report comment.md why tfplan`,
		DisableFlagParsing: true,
		RunE:               func(c *cobra.Command, _ []string) error { return c.Help() },
	}
}

func isHelpFlag(arg string) bool { return arg == "-h" || arg == "-help" || arg == "--help" }

func (a *tfwitnessCLI) runWhyCommand(whyInvocation engine.Invocation) (int, error) {
	plan, err := toTerraformPlanWithoutStateLock(whyInvocation)
	if err != nil {
		return exitFailure, err
	}
	if !plan.IsWatchedCommand() {
		return a.passCommandThroughToTerraform(plan)
	}
	if plan.Operand != "" {
		return a.runWhyCommandOnPlanFile(plan)
	}
	return a.runTerraformAndReportFindings(why, plan)
}

// rejectTfwitnessOptionsAfterSubcommand returns an error if an option of tfwitness comes after the subcommand, as in
// `tfwitness why --since main`. In that position, the option would be passed on to Terraform or be ignored.
func rejectTfwitnessOptionsAfterSubcommand(invocation engine.Invocation) error {
	ownOptions := pflag.NewFlagSet("", pflag.ContinueOnError)
	settings.AddFlags(ownOptions)
	for _, arg := range invocation.Args {
		name, _, _ := strings.Cut(arg, "=")
		if name != "--no-color" && strings.HasPrefix(name, "--") && ownOptions.Lookup(name[2:]) != nil {
			return fmt.Errorf("%s is an option of tfwitness, so put it before %s", name, invocation.Command)
		}
	}
	return nil
}

// toTerraformPlanWithoutStateLock converts the command line of `tfwitness why` or `tfwitness fix` into a
// `terraform plan -lock=false` command line. It rejects -out and -generate-config-out, which would write a file. It
// also rejects -destroy and -refresh-only, with which the plan would not compare the configuration with
// the real objects.
func toTerraformPlanWithoutStateLock(asked engine.Invocation) (engine.Invocation, error) {
	at := slices.Index(asked.Args, asked.Command)
	plan := engine.ParseArgs(slices.Concat(asked.Args[:at], []string{"plan", "-lock=false"}, asked.Args[at+1:]))
	if err := rejectTfwitnessOptionsAfterSubcommand(asked); err != nil {
		return plan, err
	}
	if plan.Operand != "" && plan.Operand != plan.Args[len(plan.Args)-1] {
		return plan, fmt.Errorf("nothing may follow the plan file %s; put the options of tfwitness before %s", plan.Operand, asked.Command)
	}
	if plan.Operand != "" {
		return plan, nil
	}
	for _, option := range []string{"out", "generate-config-out"} {
		if plan.FlagValue(option) != "" {
			return plan, fmt.Errorf("%s saves no plan and generates no configuration, so it does not take -%s, on the command line or in TF_CLI_ARGS_plan; use plan", asked.Command, option)
		}
	}
	if plan.IsBoolFlagSet("destroy") || plan.IsBoolFlagSet("refresh-only") {
		return plan, fmt.Errorf("%s compares the configuration with the objects, so it takes neither -destroy nor -refresh-only", asked.Command)
	}
	return plan, nil
}
