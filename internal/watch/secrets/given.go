package secrets

import (
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

// CollectFromEnvAndRootVariables collects the secrets among Terraform's inputs: environment variables that are named
// like credentials, and the secret values of root module variables. Searching the provider calls would not find all of
// these. For example, a provisioner can send a sensitive variable to an API, which may then quote it in a response.
func (c *Collector) CollectFromEnvAndRootVariables(in engine.Invocation, files *config.RootVariableSources) {
	c.into.AddFromEnvironment(in.Env)
	given := files.ValuesByVariableName()
	if plan := in.SavedPlanPath(); plan != "" {
		given = config.ReadVariablesFromSavedPlan(plan)
	}
	isInSource := c.tree.NewSourceTextSearchFunc()
	for name, value := range given {
		switch variable := c.tree.Root.Variables[name]; {
		case variable == nil:
		case variable.IsSensitiveOrEphemeral():
			c.into.AddAllValuesAndMapKeysAsSecrets(value)
		default:
			c.into.AddExternallySetVariableValue(name, value, isInSource)
		}
	}
	c.into.AddFromModuleSource(c.tree.Root)
}
