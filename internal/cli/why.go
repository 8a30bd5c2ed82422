package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

const why = "why"

// whyCommand only gives help. The arguments of why are the engine's, so runEngine runs it.
func whyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   why + " [PLAN ARGS...]",
		Short: "Say why each change is in the plan",
		Long: `Run plan, and give a verdict on each changed argument: an edit that is yet to be applied, drift,
another spelling, two resources that undo each other, or a change that follows from another.

It needs no history, takes no lock and writes nothing. Options of tfwitness go before "why", and
everything after it goes to plan.`,
		Example: `  tfwitness why
  tfwitness --show-values -chdir=live/app why -var-file=prod.tfvars`,
		DisableFlagParsing: true,
		RunE:               func(c *cobra.Command, _ []string) error { return c.Help() },
	}
}

func asksForHelp(arg string) bool { return arg == "-h" || arg == "-help" || arg == "--help" }

func (a *app) why(asked engine.Invocation) (int, error) {
	plan, err := planFor(asked)
	if err != nil {
		return exitFailure, err
	}
	if !plan.Watched() {
		return a.passThrough(plan)
	}
	return a.watch(why, plan)
}

// planFor turns a command line with why in it into that of a plan which writes nothing.
func planFor(asked engine.Invocation) (engine.Invocation, error) {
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
