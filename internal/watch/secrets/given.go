package secrets

import (
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

// CollectFromEngineInputs collects the secrets among the engine's inputs: environment variables that are named like
// credentials, and the values of root module variables. A sensitive variable may never be sent to a provider, and
// still reach an API through a provisioner.
func (c *Collector) CollectFromEngineInputs(in engine.Invocation, files *config.VariableFiles) {
	c.into.AddFromEnvironment(in.Env)
	given := files.Values()
	if plan := in.SavedPlan(); plan != "" {
		given = config.ReadVariablesFromSavedPlan(plan)
	}
	isInSource := c.tree.SourceContainsFunc()
	for name, value := range given {
		switch variable := c.tree.Root.Variables[name]; {
		case variable == nil:
		case variable.Secret():
			c.into.AddValue(value)
		default:
			c.into.AddVariableValue(name, value, isInSource)
		}
	}
	c.into.AddFromModuleSource(c.tree.Root)
}
