package secrets

import (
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
	c.into.AddSource(c.tree.Root)
}
