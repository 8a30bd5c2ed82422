package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

const why = "why"

// whyCommand declares the why command for the help text only. Its arguments are those of plan, so runEngine is
// what runs it.
func whyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   why + " [PLAN ARGS...]",
		Short: "Say why each change is in the plan",
		Long: `Run plan, and say why each argument would change. The cause may be an edit that has not been
applied yet, drift, another spelling of the same value, two resources that overwrite each
other, or a change in another resource.

why works without any earlier run of tfwitness. It does not lock the state, and writes nothing.
Put the options of tfwitness before "why"; everything after it goes to plan.`,
		Example: `  tfwitness why
  tfwitness --show-values -chdir=live/app why -var-file=prod.tfvars`,
		DisableFlagParsing: true,
		RunE:               func(c *cobra.Command, _ []string) error { return c.Help() },
	}
}

func asksForHelp(arg string) bool { return arg == "-h" || arg == "-help" || arg == "--help" }

func (a *app) runWhyCommand(asked engine.Invocation) (int, error) {
	plan, err := planInvocationForWhyCommand(asked)
	if err != nil {
		return exitFailure, err
	}
	if !plan.Watched() {
		return a.runEngineUnwatched(plan)
	}
	return a.runEngineWatched(why, plan)
}

// planInvocationForWhyCommand turns a why command line into that of a plan which takes no lock. It refuses the options with which
// plan would write a file, or would not compare the configuration with the objects.
func planInvocationForWhyCommand(asked engine.Invocation) (engine.Invocation, error) {
	at := slices.Index(asked.Args, why)
	plan := engine.ParseArgs(slices.Concat(asked.Args[:at], []string{"plan", "-lock=false"}, asked.Args[at+1:]))
	for _, option := range []string{"out", "generate-config-out"} {
		if plan.Value(option) != "" {
			return plan, fmt.Errorf("why writes nothing, so it does not take -%s, on the command line or in TF_CLI_ARGS_plan; use plan", option)
		}
	}
	if plan.Has("destroy") || plan.Has("refresh-only") {
		return plan, errors.New("why explains how the configuration differs from the objects, so it takes neither -destroy nor -refresh-only")
	}
	return plan, nil
}
