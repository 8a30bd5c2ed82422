package config

import "github.com/tfwitness/tfwitness/internal/tf/addrs"

// DeepestLoadedModuleAlongAddress walks from the root down the module calls in an address. It returns the deepest
// module that was loaded, and the steps of the address that it could not follow, which are nil if it reached the end.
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
