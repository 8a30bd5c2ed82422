package config

import "github.com/hashicorp/hcl/v2"

// Locator returns the folder of the child module that a module block calls, either absolute or relative to the
// root module. It is always asked about a module before it is asked about that module's children.
type Locator func(parent *Module, call *Call) (dir string, ok bool)

// LoadWithoutInit reads a module tree in which `init` was never run, such as the files of an earlier Git revision. locate
// finds each child module. If it cannot, that call has no Child, and a diagnostic with SummaryNotInstalled is
// returned.
func LoadWithoutInit(root string, dialect Dialect, locate Locator) (*Tree, hcl.Diagnostics) {
	return load(&locatorStore{folderStore: folderStore{root: root}, locator: locate}, dialect)
}

type locatorStore struct {
	folderStore
	locator Locator
}

func (s *locatorStore) locate(_ string, parent *Module, call *Call) (string, bool) {
	dir, ok := s.locator(parent, call)
	if !ok {
		return "", false
	}
	return s.resolveSymlinks(dir), true
}
