package redact

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// AddSource adds the secrets that the source of a module and its descendants spells out, away from any
// resource: in a variable's default, a local value or an argument of a module call.
func (s *Secrets) AddSource(root *config.Module) {
	for module := range root.All() {
		for name, variable := range module.Variables {
			switch {
			case variable.Required():
			case variable.Secret():
				s.AddValue(variable.Default)
			default:
				s.AddCredentials(variable.Default, name)
			}
		}
		s.addConstants(module.Locals)
		for _, call := range module.Calls {
			s.addConstants(call.Arguments)
		}
	}
}

func (s *Secrets) addConstants(attributes hcl.Attributes) {
	for name, attribute := range attributes {
		// A string in a JSON file gives its raw text without a context, and its value as a template with one.
		for _, context := range []*hcl.EvalContext{nil, {}} {
			// Errors are ignored. A part that is no constant comes out unknown, and the constants beside it remain.
			value, _ := attribute.Expr.Value(context)
			s.AddCredentials(value, name)
		}
	}
}
