package accept

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding/repo"
)

// placed returns an entry whose root module has a name that is the same in every checkout. Outside a
// repository a report names it by its absolute path, which becomes the way there from the baseline.
func (b *Baseline) placed(entry baselineEntry) baselineEntry {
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
	// modules holds, by an entry's Folder, the module that is there. It is nil where there is none.
	modules map[string]os.FileInfo
}

func newRootMatcher(b *Baseline) *rootMatcher {
	return &rootMatcher{baseline: b, modules: map[string]os.FileInfo{}}
}

// covers reports whether an entry is for the root module that has a name in a report.
func (m *rootMatcher) covers(entry *baselineEntry, root string) bool {
	if entry.Root != "" {
		return entry.Root == root
	}
	if m.coversAny(entry) {
		return true
	}
	dir := filepath.FromSlash(root)
	if repo.IsPortable(root) {
		dir = filepath.Join(m.baseline.top, dir)
	}
	info, err := os.Stat(dir)
	return err == nil && os.SameFile(info, m.moduleIn(entry.Folder))
}

// coversAny reports whether an entry is for every root module. That is also so once its folder holds
// no module, because the baseline or the module has moved, and nothing says where it is now.
func (m *rootMatcher) coversAny(entry *baselineEntry) bool {
	if entry.Root != "" {
		return false
	}
	return entry.Folder == "" || m.moduleIn(entry.Folder) == nil
}

func (m *rootMatcher) moduleIn(folder string) os.FileInfo {
	if info, known := m.modules[folder]; known {
		return info
	}
	m.modules[folder] = nil
	dir := filepath.Join(m.baseline.dir, filepath.FromSlash(folder))
	files, _ := os.ReadDir(dir)
	if slices.ContainsFunc(files, func(file os.DirEntry) bool { return makesModule(file.Name()) }) {
		m.modules[folder], _ = os.Stat(dir)
	}
	return m.modules[folder]
}
