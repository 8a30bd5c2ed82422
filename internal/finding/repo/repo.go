// Package repo places a root module and its files in the repository that holds them.
package repo

import (
	"os"
	"path/filepath"
	"strings"
)

// Root is a root module's place in its repository.
type Root struct {
	// Dir is the absolute path in which the engine runs.
	Dir string
	// Home is the folder that the user knows as the root module. It differs from Dir under
	// Terragrunt, which runs the engine in a copy.
	Home string
	// Top is the absolute path of the repository. Outside one it is the working directory, or
	// Home when that lies elsewhere.
	Top string
	// Name is Home's path below Top, with forward slashes. Outside a repository it is Home's
	// absolute path, so that two root modules never share a name.
	Name string

	copy  *terragruntCopy
	stack *stackUnit
}

// Locate finds the repository around the root module in dir, which is an absolute path.
func Locate(dir string) Root {
	root := locate(dir)
	root.stack = findStackUnit(root.Home, root.Top)
	return root
}

func locate(dir string) Root {
	root := Root{Dir: dir, Home: dir, copy: findTerragruntCopy(dir)}
	if root.copy != nil {
		root.Home = root.copy.unit
	}
	if top, ok := findTop(root.Home); ok {
		root.Top = top
		root.Name, _ = Below(top, root.Home)
		return root
	}
	root.Top = root.Home
	root.Name = filepath.ToSlash(root.Home)
	if working, err := os.Getwd(); err == nil {
		if _, ok := Below(working, root.Home); ok {
			root.Top = working
		}
	}
	return root
}

// File turns a path relative to the root module into one relative to the repository. It returns
// "" for a file that lies outside.
func (r Root) File(file string) string {
	path := filepath.FromSlash(file)
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.Dir, path)
	}
	if r.copy != nil {
		path = r.copy.original(path, r)
	}
	if r.stack != nil {
		path = r.stack.original(path)
	}
	relative, _ := Below(r.Top, path)
	return relative
}

// IsPortable reports whether a root module's name is the same in every checkout.
func IsPortable(name string) bool {
	return !strings.HasPrefix(name, "/") && !filepath.IsAbs(name)
}

// Below returns path relative to dir, with forward slashes, if it lies within dir.
func Below(dir, path string) (string, bool) {
	relative, err := filepath.Rel(dir, path)
	if err != nil || !filepath.IsLocal(relative) {
		return "", false
	}
	return filepath.ToSlash(relative), true
}

// FindUp returns the nearest folder, from dir upward, that has an entry with the given name.
func FindUp(dir, name string) (string, bool) {
	for !exists(filepath.Join(dir, name)) {
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
	return dir, true
}

func findTop(dir string) (string, bool) {
	if top, ok := FindUp(dir, ".git"); ok {
		return top, true
	}
	// A CI job may have the files without their history.
	for _, variable := range []string{"GITHUB_WORKSPACE", "CI_PROJECT_DIR"} {
		if _, ok := Below(os.Getenv(variable), dir); ok {
			return os.Getenv(variable), true
		}
	}
	return FindUp(dir, terragruntRoot)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
