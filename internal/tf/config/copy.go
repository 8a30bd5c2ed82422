package config

import "github.com/hashicorp/hcl/v2"

// ChildModuleLocator returns the folder of the child module that a module block calls, either absolute or relative to the
// root module. It is always asked about a module before it is asked about that module's children.
type ChildModuleLocator func(parent *Module, call *Call) (dir string, ok bool)

// LoadWithoutInit reads a module tree in which `init` was never run, such as the files of an earlier Git revision. locate
// finds each child module. If it cannot, that call has no Child, and a diagnostic with SummaryNotInstalled is
// returned.
func LoadWithoutInit(root string, dialect Dialect, locate ChildModuleLocator) (*Tree, hcl.Diagnostics) {
	return loadModuleTree(&locatorBackedModuleStore{diskModuleStore: diskModuleStore{root: root}, locator: locate}, dialect)
}

type locatorBackedModuleStore struct {
	diskModuleStore
	locator ChildModuleLocator
}

func (s *locatorBackedModuleStore) locate(_ string, parent *Module, call *Call) (string, bool) {
	dir, ok := s.locator(parent, call)
	if !ok {
		return "", false
	}
	return s.resolveSymlinks(dir), true
}
