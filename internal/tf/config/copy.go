package config

import "github.com/hashicorp/hcl/v2"

// ChildModuleLocator returns the folder of the child module that a module block calls, either absolute or relative to
// the root module. While a module tree is loaded, each module is located before any of its own children.
type ChildModuleLocator func(parent *Module, call *ModuleCall) (dir string, ok bool)

// LoadWithoutInit reads a module tree in which `init` was never run, such as the files of an earlier Git revision. It
// calls locate to find the folder of each child module. A module that locate cannot find is left unloaded, and is
// reported in a "Module not installed" diagnostic.
func LoadWithoutInit(root string, dialect Dialect, locate ChildModuleLocator) (*ModuleTree, hcl.Diagnostics) {
	return loadModuleTree(&locatorBackedModuleStore{diskModuleStore: diskModuleStore{root: root}, locator: locate}, dialect)
}

type locatorBackedModuleStore struct {
	diskModuleStore
	locator ChildModuleLocator
}

func (s *locatorBackedModuleStore) locate(_ string, parent *Module, call *ModuleCall) (string, bool) {
	dir, ok := s.locator(parent, call)
	if !ok {
		return "", false
	}
	return s.resolveSymlinks(dir), true
}
