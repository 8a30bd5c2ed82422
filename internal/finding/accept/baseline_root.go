package accept

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding/repo"
)

// withRelativeRootModulePath returns the entry with a relative path for its root module, so that the baseline also
// works on other machines. Reports give an absolute path for a root module that is outside any repository. This
// function makes such a path relative to the baseline file's folder.
func (b *Baseline) withRelativeRootModulePath(entry baselineEntry) baselineEntry {
	if repo.IsRootModulePathRelative(entry.Root) {
		return entry
	}
	if folder, err := filepath.Rel(b.dir, filepath.FromSlash(entry.Root)); err == nil {
		entry.Folder = filepath.ToSlash(folder)
	}
	entry.Root = ""
	return entry
}

// baselineRootModuleMatcher decides whether an entry of a baseline file applies to a given root module.
type baselineRootModuleMatcher struct {
	baseline *Baseline
	// modules caches the file information of each root module folder that a baseline entry names. The value is nil if
	// the folder holds no Terraform module.
	modules map[string]os.FileInfo
}

func newBaselineRootModuleMatcher(b *Baseline) *baselineRootModuleMatcher {
	return &baselineRootModuleMatcher{baseline: b, modules: map[string]os.FileInfo{}}
}

// entryAppliesToRootModule reports whether a baseline entry applies to a root module. rootModulePath is relative to the
// repository, or is absolute for a module outside any repository.
func (m *baselineRootModuleMatcher) entryAppliesToRootModule(entry *baselineEntry, rootModulePath string) bool {
	if entry.Root != "" {
		return entry.Root == rootModulePath
	}
	if m.entryAppliesToAllRootModules(entry) {
		return true
	}
	dir := filepath.FromSlash(rootModulePath)
	if repo.IsRootModulePathRelative(rootModulePath) {
		dir = filepath.Join(m.baseline.top, dir)
	}
	info, err := os.Stat(dir)
	return err == nil && os.SameFile(info, m.statModuleFolder(entry.Folder))
}

// entryAppliesToAllRootModules reports whether a baseline entry applies to every root module. That is true of an entry
// that names no root module. It is also true if the entry names a folder that no longer holds a module, because the
// baseline file or the module has then been moved to an unknown place.
func (m *baselineRootModuleMatcher) entryAppliesToAllRootModules(entry *baselineEntry) bool {
	if entry.Root != "" {
		return false
	}
	return entry.Folder == "" || m.statModuleFolder(entry.Folder) == nil
}

func (m *baselineRootModuleMatcher) statModuleFolder(folder string) os.FileInfo {
	if info, known := m.modules[folder]; known {
		return info
	}
	m.modules[folder] = nil
	dir := filepath.Join(m.baseline.dir, filepath.FromSlash(folder))
	files, _ := os.ReadDir(dir)
	if slices.ContainsFunc(files, func(file os.DirEntry) bool { return isTerraformOrTerragruntFile(file.Name()) }) {
		m.modules[folder], _ = os.Stat(dir)
	}
	return m.modules[folder]
}
