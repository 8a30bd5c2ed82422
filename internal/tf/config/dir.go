package config

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// LoadDir reads the module in root with its local children, and with the others that init has
// installed in dataDir. A relative dataDir is taken from root. The tree is never nil.
func LoadDir(root, dataDir string, dialect Dialect) (*Tree, hcl.Diagnostics) {
	folders := &folderStore{root: root}
	diags := folders.readManifest(filepath.Join(folders.onDisk(dataDir), "modules", "modules.json"))
	tree, more := load(folders, dialect)
	return tree, append(diags, more...)
}

// LoadAlone reads the module in dir without its children.
func LoadAlone(dir string, dialect Dialect) (*Module, hcl.Diagnostics) {
	l := newLoader(&folderStore{root: dir}, dialect)
	return l.module("", "."), l.diags
}

// manifestEntry is a record of modules.json.
type manifestEntry struct{ Key, Dir string }

type folderStore struct {
	root      string
	installed map[string]string
}

func (s *folderStore) readManifest(file string) hcl.Diagnostics {
	var manifest struct{ Modules []manifestEntry }
	text, err := readText(func() (io.ReadCloser, error) { return os.Open(file) })
	if err == nil {
		err = json.Unmarshal(text, &manifest)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return failure(nil, "Cannot read the list of installed modules", "%s cannot be read: %v. Run init again.", file, err)
	}
	s.installed = map[string]string{}
	for _, entry := range manifest.Modules {
		s.installed[entry.Key] = s.fromRoot(entry.Dir)
	}
	return nil
}

func (s *folderStore) fromRoot(dir string) string {
	if root, err := filepath.Abs(s.root); err == nil && filepath.IsAbs(dir) {
		if relative, err := filepath.Rel(root, dir); err == nil {
			dir = relative
		}
	}
	return path.Clean(filepath.ToSlash(dir))
}

func (s *folderStore) onDisk(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.root, filepath.FromSlash(name))
}

func (s *folderStore) locate(key string, parent *Module, source string) (string, bool) {
	source = strings.ReplaceAll(source, `\`, "/")
	if strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../") {
		return path.Join(parent.Dir, source), true
	}
	dir, ok := s.installed[key]
	return dir, ok
}

func (s *folderStore) list(module *Module) ([]string, error) {
	entries, err := os.ReadDir(s.onDisk(module.Dir))
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func (s *folderStore) open(module *Module, name string) (io.ReadCloser, error) {
	return os.Open(s.onDisk(path.Join(module.Dir, name)))
}
