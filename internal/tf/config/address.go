package config

import (
	"strings"

	"github.com/tfwitness/tfwitness/internal/tf/address"
)

// ModuleOf follows the module calls at the start of an address, as far as they exist and could be
// read. It returns the module that it reached, and the rest of the address without instance keys.
func (t *Tree) ModuleOf(resource string) (module *Module, rest string) {
	module, steps := t.Root, strings.Split(address.WithoutKeys(resource), ".")
	for len(steps) >= 2 && steps[0] == "module" {
		call := module.Calls[steps[1]]
		if call == nil || call.Child == nil {
			break
		}
		module, steps = call.Child, steps[2:]
	}
	return module, strings.Join(steps, ".")
}
