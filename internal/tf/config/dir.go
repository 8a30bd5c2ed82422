package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

// LoadDir reads the module in root with its local children, and with the others that init has
// installed in dataDir. A relative dataDir is taken from root. The tree is never nil.
func LoadDir(root, dataDir string, dialect Dialect) (*Tree, hcl.Diagnostics) {
	folders := &folderStore{root: root}
	diags := folders.readManifest(folders.onDisk(filepath.Join(dataDir, "modules", "modules.json")))
	tree, more := load(folders, dialect)
	return tree, append(diags, more...)
}

// LoadAlone reads the module in dir without its children.
func LoadAlone(dir string, dialect Dialect) (*Module, hcl.Diagnostics) {
	l := newLoader(&folderStore{root: dir}, dialect)
	return l.module("", "."), l.diags
}

// manifestEntry is a record of modules.json.
type manifestEntry struct {
	Key string
	Dir string
	Installed
}

// manifest holds the records of modules.json by their keys.
type manifest map[string]manifestEntry

type folderStore struct {
	root      string
	installed manifest
}

func (s *folderStore) readManifest(file string) hcl.Diagnostics {
	var stored struct{ Modules []manifestEntry }
	text, err := readText(func() (io.ReadCloser, error) { return textfile.OpenRegular(file) })
	if err == nil {
		err = json.Unmarshal(text, &stored)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return failure(nil, "Cannot read the list of installed modules", "%s cannot be read: %v. Run init again.", file, err)
	}
	s.installed = manifest{}
	for _, entry := range stored.Modules {
		entry.Dir = s.fromRoot(entry.Dir)
		s.installed[entry.Key] = entry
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
	if filepath.IsAbs(name) || s.root == "" {
		return name
	}
	// Joining would take a leading ".." from the root's name, and not from the folder itself.
	return s.root + string(filepath.Separator) + filepath.FromSlash(name)
}

func (s *folderStore) locate(key string, parent *Module, call *Call) (string, bool) {
	source := strings.ReplaceAll(call.Source, `\`, "/")
	if IsLocalSource(source) {
		return s.withoutLinks(path.Join(parent.Dir, source)), true
	}
	entry, ok := s.installed[key]
	return entry.Dir, ok
}

func (s *folderStore) record(key string) Installed { return s.installed[key].Installed }

// IsLocalSource reports whether a module's source is a relative path, which init does not download.
func IsLocalSource(source string) bool {
	return slices.ContainsFunc([]string{"./", "../", `.\`, `..\`}, func(start string) bool { return strings.HasPrefix(source, start) })
}

// Downloads returns, for the folder of each module that init downloaded, the user's own call that brought it in.
func (t *Tree) Downloads() map[string]*Call {
	downloads := map[string]*Call{}
	for module := range t.Root.All() {
		for _, call := range module.Calls {
			if call.Child == nil {
				continue
			}
			if outer := downloads[module.Dir]; outer != nil {
				downloads[call.Child.Dir] = outer
			} else if call.isDownloaded() {
				downloads[call.Child.Dir] = call
			}
		}
	}
	return downloads
}

// isDownloaded goes by init's record where the source is not a constant.
func (c *Call) isDownloaded() bool {
	source := cmp.Or(c.Source, c.Installed.Source)
	return source != "" && !IsLocalSource(source)
}

// withoutLinks follows symbolic links to a module's folder, as init does. A "../" in that module
// then leads on from where the module really is.
func (s *folderStore) withoutLinks(dir string) string {
	if filepath.IsAbs(dir) {
		return dir
	}
	root, rootErr := filepath.EvalSymlinks(s.root)
	resolved, err := filepath.EvalSymlinks(filepath.Join(root, filepath.FromSlash(dir)))
	relative, relErr := filepath.Rel(root, resolved)
	if errors.Join(rootErr, err, relErr) != nil {
		return dir
	}
	return filepath.ToSlash(relative)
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
	return textfile.OpenRegular(s.onDisk(path.Join(module.Dir, name)))
}
