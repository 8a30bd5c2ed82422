package history

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// Inputs holds a text for each variable, local value and module version of a configuration, by its address without
// instance keys, such as var.region, module.vpc.local.tags or module.vpc. History keeps only a short hash of each,
// which is enough to say which of them was edited when there is no Git.
type Inputs map[string]string

// InputsOf lists the inputs of a tree, given the values of its root variables. It leaves out those that are
// sensitive, or that are named like a credential.
func InputsOf(tree *config.Tree, given map[string]cty.Value) Inputs {
	inputs := Inputs{}
	addSource := func(address, name string, attribute *hcl.Attribute) {
		if attribute == nil || redact.NamesSuggestCredential(name) {
			return
		}
		if source := tree.SourceWithoutFormatting(attribute.Expr.Range()); !config.CallsSensitiveFunction([]byte(source)) {
			inputs[address] = source
		}
	}
	for module := range tree.Root.All() {
		address := module.Address()
		for name, local := range module.Locals {
			addSource(address.Qualify("local."+name), name, local)
		}
		for name, variable := range module.Variables {
			switch {
			case variable.Secret() || redact.NamesSuggestCredential(name):
			case module.Call == nil:
				inputs.addRootVariable(variable, given)
			case module.Call.Arguments[name] != nil:
				addSource(address.Qualify("var."+name), name, module.Call.Arguments[name])
			default:
				addSource(address.Qualify("var."+name), name, variable.DefaultAttr)
			}
		}
		if call := module.Call; call != nil {
			inputs[address.String()] = call.Source + " " + call.Installed.Version
		}
	}
	return inputs
}

func (i Inputs) addRootVariable(variable *config.Variable, given map[string]cty.Value) {
	value, isGiven := given[variable.Name]
	if !isGiven && variable.Required() {
		return
	}
	if !isGiven {
		value = variable.Default
	}
	if converted, err := eval.ConvertToVariableValue(variable, value); err == nil {
		i["var."+variable.Name] = compare.ContentKey(converted)
	}
}

// RecordInputs replaces the inputs of the last apply. They are stored by the next call of RecordApply.
func (h *History) RecordInputs(inputs Inputs) {
	h.inputs = make(map[string]string, len(inputs))
	for address, text := range inputs {
		h.inputs[h.hash(address)] = h.shortHashOf(address, text)
	}
}

// CompareInput says whether one of today's inputs is what it was at the last apply.
func (h *History) CompareInput(today Inputs, address string) Comparison {
	recorded, wasRecorded := h.inputs[h.hash(address)]
	text, exists := today[address]
	switch {
	case !wasRecorded || !exists:
		return NotRecorded
	case recorded == h.shortHashOf(address, text):
		return Unchanged
	default:
		return Changed
	}
}
