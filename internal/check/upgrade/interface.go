package upgrade

import (
	"fmt"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// findChangedVariablesAndOutputs finds the variables and outputs that were removed, and the variables that have become required.
func (c *Comparison) findChangedVariablesAndOutputs() (found []issue.Issue) {
	least := c.earlier.Module.Start.Inputs
	for _, before := range c.earlier.Module.Program.Root.SortedDeclarations() {
		switch {
		case c.current.byAddress[before.Address] != nil:
		case before.Kind == eval.Variable:
			found = append(found, c.removedVariable(before))
		case before.Kind == eval.Output:
			found = append(found, newBreakingChange(before, formerFileOf(before), "removed", least,
				fmt.Sprintf("The output %s was removed", before.Name),
				`A caller who reads it now fails with "Unsupported attribute". Keep the output until the next major version.`,
			))
		}
	}
	for _, now := range c.current.Module.Program.Root.SortedDeclarations() {
		before := c.earlier.byAddress[now.Address]
		if now.Kind != eval.Variable || !now.Variable.Required() || before != nil && before.Variable.Required() {
			continue
		}
		summary, advice := "The variable %s has lost its default", "Give it its default back"
		if before == nil {
			summary, advice = "The new variable %s is required", "Give it a default"
		}
		found = append(found, newBreakingChange(now, now.Range, "required", least, fmt.Sprintf(summary, now.Name),
			`A caller who does not set it now fails with "Missing required argument". `+advice+", or release a new major version.",
		))
	}
	return found
}

func (c *Comparison) removedVariable(before *eval.Declaration) issue.Issue {
	caller := c.earlier.Module.Start.Inputs
	in := c.earlier.space.InputForRootVariable(before)
	for _, choice := range slices.Concat(c.earlier.space.DefaultValueAsTestInput(in), in.Choices) {
		if candidate := caller.CopyWithChoicesAdded(choice); !choice.Value.IsNull() && c.isAcceptedByEarlierConditions(candidate) {
			caller = candidate
			break
		}
	}
	return newBreakingChange(before, formerFileOf(before), "removed", caller,
		fmt.Sprintf("The variable %s was removed", before.Name),
		`A caller who sets it now fails with "Unsupported argument". Keep the variable until the next major version, even if it has no effect.`,
	)
}
