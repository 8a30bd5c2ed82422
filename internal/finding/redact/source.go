package redact

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// AddFromModuleSource marks the secrets that are written in the source of a module and its child modules, outside any
// resource: in a variable's default, a local value or an argument of a module call.
func (s *Secrets) AddFromModuleSource(root *config.Module) {
	for module := range root.SelfAndDescendants() {
		for name, variable := range module.Variables {
			switch {
			case variable.Required():
			case variable.IsSensitiveOrEphemeral():
				s.AddAllValuesAndMapKeysAsSecrets(variable.Default)
			default:
				s.AddCredentialsFoundInValue(variable.Default, name)
			}
		}
		s.addCredentialsFromHCLLiterals(module.Locals)
		for _, call := range module.Calls {
			s.addCredentialsFromHCLLiterals(call.Arguments)
		}
	}
}

func (s *Secrets) addCredentialsFromHCLLiterals(attributes hcl.Attributes) {
	for name, attribute := range attributes {
		// Evaluate the expression in two ways, because that matters for strings in .tf.json files. With a nil context
		// HCL returns such a string's raw text, and with an empty context HCL evaluates the string as a template.
		for _, context := range []*hcl.EvalContext{nil, {}} {
			// Errors are ignored. A part of the expression that is not a constant evaluates to an unknown value, and
			// the constant parts can still be searched for credentials.
			value, _ := attribute.Expr.Value(context)
			s.AddCredentialsFoundInValue(value, name)
		}
	}
}
