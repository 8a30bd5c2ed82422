package config

import (
	"bytes"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// EarlierRevisionFiles reads the files of a configuration as they were in an earlier Git revision. Paths are relative
// to the root module.
type EarlierRevisionFiles interface {
	// ReadDir returns the names of the files in a folder. exists is false if the Git revision has no such folder.
	ReadDir(dir string) (names []string, exists bool)
	ReadFile(name string) (content []byte, exists bool)
}

// LoadEarlierRevision loads this module tree as it was in an earlier Git revision, without writing any file to disk.
//
// Git does not hold the modules that `terraform init` downloaded, or those outside the repository. For such a module,
// the files that are installed today are used, provided that the current configuration has a module call with the same
// address. This is so even if the earlier revision asked for another version of the module.
func (t *ModuleTree) LoadEarlierRevision(files EarlierRevisionFiles, dialect Dialect) (*ModuleTree, hcl.Diagnostics) {
	store := &earlierRevisionModuleStore{files: files, today: t, todaysModules: map[string]*Module{}, borrowed: map[string][]string{}}
	for module := range t.Root.SelfAndDescendants() {
		store.todaysModules[module.Key] = module
	}
	return loadModuleTree(store, dialect)
}

// parsedFileStore is a source of module files that can return some files already parsed, so that the loader need not
// parse them again.
type parsedFileStore interface {
	// parsedFile returns the already parsed form of a module's file, or nil if the caller has to open and parse it.
	parsedFile(module *Module, name string) *hcl.File
}

// earlierRevisionModuleStore supplies the module loader with the files of an earlier Git revision.
type earlierRevisionModuleStore struct {
	files         EarlierRevisionFiles
	today         *ModuleTree
	todaysModules map[string]*Module
	// borrowed lists the modules that are not in the earlier Git revision, such as downloaded modules, and whose
	// current files are used instead. It maps each such module's folder to the names of its files.
	borrowed map[string][]string
}

func (s *earlierRevisionModuleStore) locate(key string, parent *Module, call *ModuleCall) (string, bool) {
	source := strings.ReplaceAll(call.Source, `\`, "/")
	if dir := path.Join(parent.Dir, source); IsLocalSource(source) && s.borrowed[parent.Dir] == nil {
		if _, exists := s.files.ReadDir(dir); exists {
			return dir, true
		}
	}
	module := s.todaysModules[key]
	if module == nil {
		return "", false
	}
	if s.borrowed[module.Dir] == nil {
		s.borrowed[module.Dir] = []string{}
		for _, name := range slices.Sorted(maps.Keys(s.today.Files)) {
			if path.Dir(name) == module.Dir {
				s.borrowed[module.Dir] = append(s.borrowed[module.Dir], path.Base(name))
			}
		}
	}
	return module.Dir, true
}

func (s *earlierRevisionModuleStore) installedModuleForKey(string) InstalledModule {
	return InstalledModule{}
}

func (s *earlierRevisionModuleStore) listFiles(module *Module) ([]string, error) {
	if names := s.borrowed[module.Dir]; names != nil {
		return names, nil
	}
	if names, exists := s.files.ReadDir(module.Dir); exists {
		return names, nil
	}
	return nil, fs.ErrNotExist
}

func (s *earlierRevisionModuleStore) parsedFile(module *Module, name string) *hcl.File {
	name = path.Join(module.Dir, name)
	today := s.today.Files[name]
	if today == nil || s.borrowed[module.Dir] != nil {
		return today
	}
	if content, _ := s.files.ReadFile(name); bytes.Equal(content, today.Bytes) {
		return today
	}
	return nil
}

func (s *earlierRevisionModuleStore) open(module *Module, name string) (io.ReadCloser, error) {
	content, exists := s.files.ReadFile(path.Join(module.Dir, name))
	if !exists {
		return nil, fs.ErrNotExist
	}
	return io.NopCloser(bytes.NewReader(content)), nil
}
