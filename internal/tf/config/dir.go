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

// LoadDir reads the root module in the folder root, and all its descendants. Modules with a remote source are read from
// dataDir, the .terraform folder where `init` installed them. dataDir may be relative to root. The returned tree is
// never nil.
func LoadDir(root, dataDir string, dialect Dialect) (*ModuleTree, hcl.Diagnostics) {
	folders := &diskModuleStore{root: root}
	diags := folders.readManifest(folders.diskPath(filepath.Join(dataDir, "modules", "modules.json")))
	tree, more := loadModuleTree(folders, dialect)
	return tree, append(diags, more...)
}

// LoadWithoutChildren reads the module in dir, but not the modules that it calls.
func LoadWithoutChildren(dir string, dialect Dialect) (*Module, hcl.Diagnostics) {
	l := newModuleLoader(&diskModuleStore{root: dir}, dialect)
	return l.loadModule("", "."), l.diags
}

// moduleManifestEntry is one entry of modules.json, the file in which `init` lists the installed modules.
type moduleManifestEntry struct {
	Key string
	Dir string
	InstalledModule
}

// moduleManifest holds the entries of modules.json by module key, such as "app.db".
type moduleManifest map[string]moduleManifestEntry

// locate returns the folder in which `init` installed the module with the given key.
func (m moduleManifest) locate(key string, _ *Module, _ *ModuleCall) (string, bool) {
	entry, ok := m[key]
	return entry.Dir, ok
}

func (m moduleManifest) installedModuleForKey(key string) InstalledModule {
	return m[key].InstalledModule
}

// diskModuleStore reads module files from folders on disk.
type diskModuleStore struct {
	root string
	moduleManifest
}

func (s *diskModuleStore) readManifest(file string) hcl.Diagnostics {
	var stored struct{ Modules []moduleManifestEntry }
	text, err := readSizeLimitedText(func() (io.ReadCloser, error) { return textfile.OpenRegularFile(file) })
	if err == nil {
		err = json.Unmarshal(text, &stored)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return errorDiagnostics(nil, "Cannot read the list of installed modules", "%s cannot be read: %v. Run init again.", file, err)
	}
	s.moduleManifest = moduleManifest{}
	for _, entry := range stored.Modules {
		entry.Dir = s.relativeToRoot(entry.Dir)
		s.moduleManifest[entry.Key] = entry
	}
	return nil
}

func (s *diskModuleStore) relativeToRoot(dir string) string {
	if root, err := filepath.Abs(s.root); err == nil && filepath.IsAbs(dir) {
		if relative, err := filepath.Rel(root, dir); err == nil {
			dir = relative
		}
	}
	return path.Clean(filepath.ToSlash(dir))
}

func (s *diskModuleStore) diskPath(name string) string {
	if filepath.IsAbs(name) || s.root == "" {
		return name
	}
	// Join the two paths by hand. filepath.Join would simplify "a/link/../x" to "a/x", which is a different file if
	// "link" is a symbolic link to a folder elsewhere.
	return s.root + string(filepath.Separator) + filepath.FromSlash(name)
}

func (s *diskModuleStore) locate(key string, parent *Module, call *ModuleCall) (string, bool) {
	source := strings.ReplaceAll(call.Source, `\`, "/")
	if IsLocalSource(source) {
		return s.resolveSymlinks(path.Join(parent.Dir, source)), true
	}
	return s.moduleManifest.locate(key, parent, call)
}

// IsLocalSource reports whether a module's source is a relative path, which init does not download.
func IsLocalSource(source string) bool {
	return slices.ContainsFunc([]string{"./", "../", `.\`, `..\`}, func(start string) bool { return strings.HasPrefix(source, start) })
}

// ModuleCallsByDownloadFolder maps the folder of each downloaded module, and of each of its descendants, to the module
// block in the user's own code that caused the download.
func (t *ModuleTree) ModuleCallsByDownloadFolder() map[string]*ModuleCall {
	downloads := map[string]*ModuleCall{}
	for module := range t.Root.SelfAndDescendants() {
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

// isDownloaded reports whether the called module has a remote source. If the source argument is not a constant, it
// uses the source that `init` recorded.
func (c *ModuleCall) isDownloaded() bool {
	source := cmp.Or(c.Source, c.Installed.Source)
	return source != "" && !IsLocalSource(source)
}

// resolveSymlinks returns a module's folder with its symbolic links resolved, as `terraform init` does. This matters
// when the module calls another one with a source such as "../x", because that path starts from the real folder. An
// absolute dir is returned unchanged.
func (s *diskModuleStore) resolveSymlinks(dir string) string {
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

func (s *diskModuleStore) listFiles(module *Module) ([]string, error) {
	entries, err := os.ReadDir(s.diskPath(module.Dir))
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func (s *diskModuleStore) open(module *Module, name string) (io.ReadCloser, error) {
	return textfile.OpenRegularFile(s.diskPath(path.Join(module.Dir, name)))
}
