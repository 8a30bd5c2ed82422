package config

import "github.com/tfwitness/tfwitness/internal/tf/addrs"

// DeepestLoadedModuleAlongAddress looks up the module at an address such as module.app.module.db. If that module was
// not loaded, it returns the nearest ancestor that was, such as module.app, and the rest of the address as
// unresolvedSteps. Otherwise unresolvedSteps is nil.
func (t *ModuleTree) DeepestLoadedModuleAlongAddress(address addrs.ModuleInstance) (module *Module, unresolvedSteps addrs.ModuleInstance) {
	module = t.Root
	for i, step := range address {
		call := module.Calls[step.Name]
		if call == nil || call.Child == nil {
			return module, address[i:]
		}
		module = call.Child
	}
	return module, nil
}
