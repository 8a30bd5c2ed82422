package accept

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding/repo"
)

// withRelativeRootModulePath returns the entry with its root module named in a way that holds in every checkout. Outside a
// repository, reports name a root module by its absolute path. That becomes a path relative to the baseline's
// folder.
func (b *Baseline) withRelativeRootModulePath(entry baselineEntry) baselineEntry {
	if repo.IsRootNameRelative(entry.Root) {
		return entry
	}
	if folder, err := filepath.Rel(b.dir, filepath.FromSlash(entry.Root)); err == nil {
		entry.Folder = filepath.ToSlash(folder)
	}
	entry.Root = ""
	return entry
}

// rootModuleMatcher decides which root modules a baseline's entries are for.
type rootModuleMatcher struct {
	baseline *Baseline
	// modules caches the result of statModuleFolder for each entry's Folder. The value is nil for a folder without
	// a module.
	modules map[string]os.FileInfo
}

func newRootModuleMatcher(b *Baseline) *rootModuleMatcher {
	return &rootModuleMatcher{baseline: b, modules: map[string]os.FileInfo{}}
}

// entryAppliesToRootModule reports whether a baseline entry applies to a root module. root is the module's name as a
// report gives it.
func (m *rootModuleMatcher) entryAppliesToRootModule(entry *baselineEntry, root string) bool {
	if entry.Root != "" {
		return entry.Root == root
	}
	if m.entryAppliesToAllRootModules(entry) {
		return true
	}
	dir := filepath.FromSlash(root)
	if repo.IsRootNameRelative(root) {
		dir = filepath.Join(m.baseline.top, dir)
	}
	info, err := os.Stat(dir)
	return err == nil && os.SameFile(info, m.statModuleFolder(entry.Folder))
}

// entryAppliesToAllRootModules reports whether a baseline entry applies to every root module. That is so if it names
// none. It is also so if the folder that it names no longer holds a module: the baseline or the module has moved, and
// nothing says where to.
func (m *rootModuleMatcher) entryAppliesToAllRootModules(entry *baselineEntry) bool {
	if entry.Root != "" {
		return false
	}
	return entry.Folder == "" || m.statModuleFolder(entry.Folder) == nil
}

func (m *rootModuleMatcher) statModuleFolder(folder string) os.FileInfo {
	if info, known := m.modules[folder]; known {
		return info
	}
	m.modules[folder] = nil
	dir := filepath.Join(m.baseline.dir, filepath.FromSlash(folder))
	files, _ := os.ReadDir(dir)
	if slices.ContainsFunc(files, func(file os.DirEntry) bool { return isModuleFile(file.Name()) }) {
		m.modules[folder], _ = os.Stat(dir)
	}
	return m.modules[folder]
}
