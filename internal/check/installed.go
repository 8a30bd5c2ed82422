package check

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/modsource"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
	"github.com/tfwitness/tfwitness/internal/tf/graph"
)

// installedModule is a child module that init installed for a module call in the current configuration.
type installedModule struct {
	call *config.ModuleCall
	// source is the source and version that the module call asks for. dir is the absolute path of the folder into which
	// `terraform init` installed the module.
	source modsource.Source
	dir    string
}

// installedModules returns the child modules that `terraform init` installed, each before its own children. It leaves
// out a module call whose source cannot be evaluated, and one whose source is a literal local path, because nothing is
// installed for a local path.
func (m *loadedModule) installedModules() []installedModule {
	var installed []installedModule
	constants := eval.NewConstantEvaluator(m.dir, m.assignments)
	for parent := range m.tree.Root.SelfAndDescendants() {
		for _, name := range slices.Sorted(maps.Keys(parent.Calls)) {
			call := parent.Calls[name]
			source, isKnown := modsource.EvaluateSourceAndVersion(constants, parent, call)
			if !isKnown || call.Child == nil || config.IsLocalSource(call.Source) {
				continue
			}
			dir := filepath.FromSlash(call.Child.Dir)
			if !filepath.IsAbs(dir) {
				dir = filepath.Join(m.dir, dir)
			}
			installed = append(installed, installedModule{call: call, source: source, dir: dir})
		}
	}
	return installed
}

// diagnoseModuleCallsEditedSinceInit returns an error for each module call whose source or version was edited after
// `terraform init`, because the check command would otherwise test an outdated child module. If the source or version
// comes from a variable, init may simply have been run with another value of that variable. Such a call gets no error,
// and goes into the second result, which lists what was not verified.
func (m *loadedModule) diagnoseModuleCallsEditedSinceInit() (hcl.Diagnostics, []finding.Unverified) {
	var diags hcl.Diagnostics
	var unverified []finding.Unverified
	for _, module := range m.installedModules() {
		if !module.source.DiffersFromInstalledModule(module.call.Installed) {
			continue
		}
		if hasNoVariableReferences(module.call.SourceExpr) && hasNoVariableReferences(module.call.VersionExpr) {
			diags = append(diags, config.ErrorDiagnosticAt("Module has changed since init",
				"The installed module is not the source or the version that this call asks for. Run init -upgrade first.", module.call.DeclRange)...)
			continue
		}
		unverified = append(unverified, finding.Unverified{
			Address: module.call.Child.Address().String(),
			Reason:  "checked as init installed it, although these variable values ask for another source or version",
		})
	}
	return diags, unverified
}

func hasNoVariableReferences(expr hcl.Expression) bool {
	return expr == nil || len(expr.Variables()) == 0
}

// variablesUsedInModuleSources returns the names and values of the root variables that a module call's source or
// version depends on. The check command must not vary these variables, because only one version of each child module is
// installed. If a variable's current value selects a module other than the installed one, the variable is returned with
// an unknown value.
func (m *loadedModule) variablesUsedInModuleSources() map[string]cty.Value {
	fixed := map[string]cty.Value{}
	constants := eval.NewConstantEvaluator(m.dir, m.assignments)
	for parent := range m.tree.Root.SelfAndDescendants() {
		for _, call := range parent.Calls {
			source, isKnown := modsource.EvaluateSourceAndVersion(constants, parent, call)
			isInstalled := isKnown && !source.DiffersFromInstalledModule(call.Installed)
			for _, name := range (graph.ReferenceScope{Module: parent}).Dependencies(call.SourceExpr, call.VersionExpr).RootVariables {
				if !isInstalled {
					fixed[name] = cty.DynamicVal
				} else if fixed[name] == cty.NilVal {
					fixed[name] = constants.ValueOfVariable(m.tree.Root, m.tree.Root.Variables[name])
				}
			}
		}
	}
	return fixed
}
