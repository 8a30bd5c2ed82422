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

// installedModule is a module that init installed for one of today's calls.
type installedModule struct {
	call *config.Call
	// source is what the call asks for, and dir is the absolute folder of what init installed.
	source modsource.Source
	dir    string
}

// installedModules returns the modules whose source can be known, parents first. It leaves out a
// constant local path, which is read where it is.
func (m *loadedModule) installedModules() []installedModule {
	var installed []installedModule
	constants := eval.NewConstants(m.dir, m.assignments)
	for parent := range m.tree.Root.All() {
		for _, name := range slices.Sorted(maps.Keys(parent.Calls)) {
			call := parent.Calls[name]
			source, isKnown := modsource.Resolve(constants, parent, call)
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

// outdatedModules finds the calls that were edited after init. The engine refuses those, and checking
// the old download would vouch for a module that the configuration no longer uses. A source that
// comes from a variable is only listed, because init may have been given another value than check.
func (m *loadedModule) outdatedModules() (hcl.Diagnostics, []finding.Unverified) {
	var diags hcl.Diagnostics
	var unverified []finding.Unverified
	for _, module := range m.installedModules() {
		if !module.source.DiffersFrom(module.call.Installed) {
			continue
		}
		if isConstant(module.call.SourceExpr) && isConstant(module.call.VersionExpr) {
			diags = append(diags, config.ErrorAt("Module has changed since init",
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

func isConstant(expr hcl.Expression) bool { return expr == nil || len(expr.Variables()) == 0 }

// fixedVariables returns the root module's variables that choose a module's source or version, each with
// the value that it has to keep. That is unknown unless it asks for the very module that init installed.
func (m *loadedModule) fixedVariables() map[string]cty.Value {
	fixed := map[string]cty.Value{}
	constants := eval.NewConstants(m.dir, m.assignments)
	for parent := range m.tree.Root.All() {
		for _, call := range parent.Calls {
			source, isKnown := modsource.Resolve(constants, parent, call)
			isInstalled := isKnown && !source.DiffersFrom(call.Installed)
			for _, name := range (graph.Scope{Module: parent}).Behind(call.SourceExpr, call.VersionExpr).RootVariables {
				if !isInstalled {
					fixed[name] = cty.DynamicVal
				} else if fixed[name] == cty.NilVal {
					fixed[name] = constants.Variable(m.tree.Root, m.tree.Root.Variables[name])
				}
			}
		}
	}
	return fixed
}
