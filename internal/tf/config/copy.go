package config

import (
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
)

// LoadCopy reads a copy of the module in root, such as an earlier revision. Local children come from
// the copy, and the others from where init installed them for root.
func LoadCopy(copyDir, root, dataDir string, dialect Dialect) (*Tree, hcl.Diagnostics) {
	original := &folderStore{root: root}
	diags := original.readManifest(filepath.Join(original.onDisk(dataDir), "modules", "modules.json"))
	copied := &folderStore{root: copyDir, installed: map[string]string{}}
	for key, dir := range original.installed {
		copied.installed[key] = filepath.ToSlash(original.onDisk(dir))
	}
	tree, more := load(copied, dialect)
	return tree, append(diags, more...)
}
