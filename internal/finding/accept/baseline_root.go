package accept

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding/repo"
)

// withPortableRoot returns the entry with its root module named in a way that holds in every checkout. Outside a
// repository, reports name a root module by its absolute path. That becomes a path relative to the baseline's
// folder.
func (b *Baseline) withPortableRoot(entry baselineEntry) baselineEntry {
	if repo.IsPortable(entry.Root) {
		return entry
	}
	if folder, err := filepath.Rel(b.dir, filepath.FromSlash(entry.Root)); err == nil {
		entry.Folder = filepath.ToSlash(folder)
	}
	entry.Root = ""
	return entry
}

// rootMatcher decides which root modules a baseline's entries are for.
type rootMatcher struct {
	baseline *Baseline
	// modules caches the result of statModuleFolder for each entry's Folder. The value is nil for a folder without
	// a module.
	modules map[string]os.FileInfo
}

func newRootMatcher(b *Baseline) *rootMatcher {
	return &rootMatcher{baseline: b, modules: map[string]os.FileInfo{}}
}

// appliesTo reports whether a baseline entry applies to a root module. root is the module's name as a report gives
// it.
func (m *rootMatcher) appliesTo(entry *baselineEntry, root string) bool {
	if entry.Root != "" {
		return entry.Root == root
	}
	if m.appliesToAll(entry) {
		return true
	}
	dir := filepath.FromSlash(root)
	if repo.IsPortable(root) {
		dir = filepath.Join(m.baseline.top, dir)
	}
	info, err := os.Stat(dir)
	return err == nil && os.SameFile(info, m.statModuleFolder(entry.Folder))
}

// appliesToAll reports whether a baseline entry applies to every root module. That is so if it names none. It is
// also so if the folder that it names no longer holds a module: the baseline or the module has moved, and nothing
// says where to.
func (m *rootMatcher) appliesToAll(entry *baselineEntry) bool {
	if entry.Root != "" {
		return false
	}
	return entry.Folder == "" || m.statModuleFolder(entry.Folder) == nil
}

func (m *rootMatcher) statModuleFolder(folder string) os.FileInfo {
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
