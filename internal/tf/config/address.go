package config

import "github.com/tfwitness/tfwitness/internal/tf/addrs"

// Descend follows the calls in a module's address, as far as they exist and could be read. It
// returns the module that it reached, and the calls that are left.
func (t *Tree) Descend(address addrs.ModuleInstance) (module *Module, left addrs.ModuleInstance) {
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
