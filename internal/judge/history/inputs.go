package history

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// ConfigValuesAndModuleVersionsByAddress maps the address of each variable, local value and module call to a text that
// defines it. For var.region or module.vpc.local.tags, the text is the value or the expression. For module.vpc, it is
// the module's source and version. Addresses have no instance keys.
//
// A short hash of each text is stored at every apply, so that a later plan can tell what was edited without using Git.
type ConfigValuesAndModuleVersionsByAddress map[string]string

// ListVariablesLocalsAndModuleVersions lists the variables, local values and module versions of a configuration, given
// the values of its root variables. It leaves out those that are sensitive, or that are named like a credential.
func ListVariablesLocalsAndModuleVersions(tree *config.ModuleTree, rootVariableValues map[string]cty.Value) ConfigValuesAndModuleVersionsByAddress {
	inputs := ConfigValuesAndModuleVersionsByAddress{}
	addSource := func(address, name string, attribute *hcl.Attribute) {
		if attribute == nil || redact.NamesSuggestCredential(name) {
			return
		}
		if source := tree.SourceWithoutFormatting(attribute.Expr.Range()); !config.CallsSensitiveFunction([]byte(source)) {
			inputs[address] = source
		}
	}
	for module := range tree.Root.SelfAndDescendants() {
		address := module.Address()
		for name, local := range module.Locals {
			addSource(address.PrefixAddress("local."+name), name, local)
		}
		for name, variable := range module.Variables {
			switch {
			case variable.IsSensitiveOrEphemeral() || redact.NamesSuggestCredential(name):
			case module.Call == nil:
				inputs.addRootVariable(variable, rootVariableValues)
			case module.Call.Arguments[name] != nil:
				addSource(address.PrefixAddress("var."+name), name, module.Call.Arguments[name])
			default:
				addSource(address.PrefixAddress("var."+name), name, variable.DefaultAttr)
			}
		}
		if call := module.Call; call != nil {
			inputs[address.String()] = call.Source + " " + call.Installed.Version
		}
	}
	return inputs
}

func (i ConfigValuesAndModuleVersionsByAddress) addRootVariable(variable *config.Variable, rootVariableValues map[string]cty.Value) {
	value, isGiven := rootVariableValues[variable.Name]
	if !isGiven && variable.Required() {
		return
	}
	if !isGiven {
		value = variable.Default
	}
	if converted, err := eval.ConvertToVariableValue(variable, value); err == nil {
		i["var."+variable.Name] = compare.FingerprintOfValue(converted)
	}
}

// RecordVariableLocalAndModuleHashes replaces the recorded hashes of the variables, local values and module versions.
// The next call of RecordApply writes them to the history file.
func (h *ApplyHistory) RecordVariableLocalAndModuleHashes(inputs ConfigValuesAndModuleVersionsByAddress) {
	h.inputs = make(map[string]string, len(inputs))
	for address, text := range inputs {
		h.inputs[h.saltedHash(address)] = h.shortHashOfNamedValue(address, text)
	}
}

// CompareVarLocalOrModuleWithLastApply reports whether the variable, local value or module version at an address is the
// same as at the last apply.
func (h *ApplyHistory) CompareVarLocalOrModuleWithLastApply(current ConfigValuesAndModuleVersionsByAddress, address string) ComparisonWithLastApply {
	recorded, wasRecorded := h.inputs[h.saltedHash(address)]
	text, exists := current[address]
	switch {
	case !wasRecorded || !exists:
		return NotRecorded
	case recorded == h.shortHashOfNamedValue(address, text):
		return Unchanged
	default:
		return Changed
	}
}
