// Package repo places a root module and its files in the repository that holds them.
package repo

import (
	"os"
	"path/filepath"
	"strings"
)

// Root is a root module's place in its repository.
type Root struct {
	// Top is the absolute path of the repository. Outside one it is the working directory, or
	// the root module itself when that lies elsewhere.
	Top string
	// Name is the root module's path below Top, with forward slashes.
	Name string

	dir string
}

// Locate finds the repository around the root module in dir, which is an absolute path.
func Locate(dir string) Root {
	root := Root{Top: top(dir), dir: dir}
	root.Name, _ = Below(root.Top, dir)
	return root
}

// File turns a path relative to the root module into one relative to the repository. It returns
// "" for a file that lies outside.
func (r Root) File(file string) string {
	path, _ := Below(r.Top, filepath.Join(r.dir, filepath.FromSlash(file)))
	return path
}

// Below returns path relative to dir, with forward slashes, if it lies within dir.
func Below(dir, path string) (string, bool) {
	relative, err := filepath.Rel(dir, path)
	if err != nil || relative == ".." || strings.HasPrefix(relative, ".."+string(filepath.Separator)) {
		return "", false
	}
	return filepath.ToSlash(relative), true
}

// FindUp returns the nearest folder, from dir upward, that has an entry with the given name.
func FindUp(dir, name string) (string, bool) {
	for {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return dir, true
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
}

func top(dir string) string {
	if found, ok := FindUp(dir, ".git"); ok {
		return found
	}
	if working, err := os.Getwd(); err == nil {
		if _, ok := Below(working, dir); ok {
			return working
		}
	}
	return dir
}
