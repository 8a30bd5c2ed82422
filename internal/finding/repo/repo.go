// Package repo finds the repository around a root module, and gives the module and its files paths relative to
// that repository.
package repo

import (
	"os"
	"path/filepath"
	"strings"
)

// RootModuleLocation says where a root module lies in its repository.
type RootModuleLocation struct {
	// Dir is the absolute path of the folder in which Terraform or OpenTofu runs.
	Dir string
	// Home is the root module's folder as the user sees it. It is usually the folder in which Terraform runs. Under
	// Terragrunt it is the folder with terragrunt.hcl, while Terraform runs in a copy in Terragrunt's cache.
	Home string
	// Top is the absolute path of the repository's top folder. For a root module outside any repository, Top is the
	// current working directory, or the module's own folder if the module is not below the working directory.
	Top string
	// Name identifies the root module in reports. It is the module's path relative to the repository, with forward
	// slashes. Outside a repository it is the module's absolute path, so that two root modules never share a name.
	Name string

	copy  *terragruntCacheFolder
	stack *terragruntStackUnit
}

// LocateRootModule finds the repository around the root module in dir, which is an absolute path.
func LocateRootModule(dir string) RootModuleLocation {

	root := RootModuleLocation{Dir: dir, Home: dir, copy: findTerragruntCacheFolder(dir)}
	if root.copy != nil {
		root.Home = root.copy.unit
	}
	if top, ok := findRepositoryRootDir(root.Home); ok {
		root.Top = top
		root.Name, _ = RelativePathWithin(top, root.Home)
	} else {
		root.Top = fallbackRepositoryRootDir(root.Home)
		root.Name = filepath.ToSlash(root.Home)
	}
	root.stack = findTerragruntStackUnit(root.Home, root.Top)
	return root
}

// fallbackRepositoryRootDir chooses a folder to treat as the repository's top folder when a module is in no
// repository. It returns the current working directory if that contains moduleDir, and otherwise moduleDir.
func fallbackRepositoryRootDir(moduleDir string) string {
	working, err := os.Getwd()
	if _, isWithin := RelativePathWithin(working, moduleDir); err == nil && isWithin {
		return working
	}
	return moduleDir
}

// RepoRelativePath turns a path relative to the root module into one relative to the repository. It returns "" for a
// file that is outside the repository.
func (r RootModuleLocation) RepoRelativePath(file string) string {
	path := filepath.FromSlash(file)
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.Dir, path)
	}
	if r.copy != nil {
		path = r.copy.originalPathOfCopiedFile(path, r)
	}
	if r.stack != nil {
		path = r.stack.originalPathOfCopiedFile(path)
	}
	relative, _ := RelativePathWithin(r.Top, path)
	return relative
}

// IsRootModulePathRelative reports whether the path by which reports name a root module is relative, and so is the same in
// every checkout. The path is absolute for a root module that is outside any repository.
func IsRootModulePathRelative(rootModulePath string) bool {
	return !strings.HasPrefix(rootModulePath, "/") && !filepath.IsAbs(rootModulePath)
}

// RelativePathWithin returns path relative to dir, with forward slashes, if it lies within dir.
func RelativePathWithin(dir, path string) (string, bool) {
	relative, err := filepath.Rel(dir, path)
	if err != nil || !filepath.IsLocal(relative) {
		return "", false
	}
	return filepath.ToSlash(relative), true
}

// FindAncestorContaining returns the nearest folder, from dir upward, that has an entry with the given name.
func FindAncestorContaining(dir, entryName string) (string, bool) {
	for !exists(filepath.Join(dir, entryName)) {
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
	return dir, true
}

func findRepositoryRootDir(dir string) (string, bool) {
	if top, ok := FindAncestorContaining(dir, ".git"); ok {
		return top, true
	}
	// A CI job may have the repository's files without a .git folder.
	for _, variable := range []string{"GITHUB_WORKSPACE", "CI_PROJECT_DIR"} {
		if _, ok := RelativePathWithin(os.Getenv(variable), dir); ok {
			return os.Getenv(variable), true
		}
	}
	return FindAncestorContaining(dir, terragruntRoot)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
