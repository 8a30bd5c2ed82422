package secrets

import (
	"maps"
	"slices"

	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

// AddInvocation adds what the engine was given from outside the source: its variables that are named
// like credentials, and the values of the root module's variables. A sensitive one may never cross
// the protocol, and still reach an API through a provisioner.
func (c *Collector) AddInvocation(in engine.Invocation, files *config.VariableFiles) {
	c.into.AddEnviron(in.Env)
	given := files.Values()
	if plan := in.SavedPlan(); plan != "" {
		given = config.PlanVariables(plan)
	}
	isInSource := c.tree.SourceSearch()
	for name, value := range given {
		switch variable := c.tree.Root.Variables[name]; {
		case variable == nil:
		case variable.Secret():
			c.into.AddValue(value)
		default:
			c.into.AddGiven(name, value, isInSource)
		}
	}
	for module := range c.tree.Root.All() {
		c.addLiterals(module)
	}
}

// addLiterals adds the secrets that a module's source spells out, away from any resource.
func (c *Collector) addLiterals(module *config.Module) {
	for name, variable := range module.Variables {
		switch {
		case variable.Required():
		case variable.Secret():
			c.into.AddValue(variable.Default)
		default:
			c.into.AddCredentials(variable.Default, name)
		}
	}
	attributes := slices.Collect(maps.Values(module.Locals))
	for _, call := range module.Calls {
		attributes = slices.AppendSeq(attributes, maps.Values(call.Arguments))
	}
	for _, attribute := range attributes {
		// Whatever is not a constant comes out unknown.
		value, _ := attribute.Expr.Value(nil)
		c.into.AddCredentials(value, attribute.Name)
	}
}
