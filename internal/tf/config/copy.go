package config

import "github.com/hashicorp/hcl/v2"

// Locator returns the folder of the module that a call names. The folder is absolute, or else
// relative to the root module. A parent's own call is always located before the calls in it.
type Locator func(parent *Module, call *Call) (dir string, ok bool)

// LoadCopy reads a module tree for which init was never run, such as an earlier revision. A call
// that locate cannot find has no Child, and gives a diagnostic with SummaryNotInstalled.
func LoadCopy(root string, dialect Dialect, locate Locator) (*Tree, hcl.Diagnostics) {
	return load(&copyStore{folderStore: folderStore{root: root}, locator: locate}, dialect)
}

type copyStore struct {
	folderStore
	locator Locator
}

func (s *copyStore) locate(_ string, parent *Module, call *Call) (string, bool) {
	dir, ok := s.locator(parent, call)
	if !ok {
		return "", false
	}
	return s.withoutLinks(dir), true
}
