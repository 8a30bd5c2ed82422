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

// EarlierFiles gives the files of an earlier revision of a configuration. Names are relative to the root module.
type EarlierFiles interface {
	// ReadDir returns false for a folder that the revision does not have.
	ReadDir(dir string) (names []string, exists bool)
	ReadFile(name string) (content []byte, exists bool)
}

// LoadEarlier reads an earlier revision of this tree without writing it to disk.
//
// No revision holds the modules that init downloaded, nor a module outside the repository. A call that today's
// tree has too gets today's files of such a module, even if the revision asks for another version.
func (t *Tree) LoadEarlier(files EarlierFiles, dialect Dialect) (*Tree, hcl.Diagnostics) {
	store := &earlierStore{files: files, today: t, todaysModules: map[string]*Module{}, borrowed: map[string][]string{}}
	for module := range t.Root.All() {
		store.todaysModules[module.Key] = module
	}
	return loadModuleTree(store, dialect)
}

// parsedFileStore is a moduleStore that may have a file's syntax tree at hand, so that it need not be parsed again.
type parsedFileStore interface {
	// parsedFile returns nil if the file has to be opened and parsed.
	parsedFile(module *Module, name string) *hcl.File
}

// earlierStore is the moduleStore of LoadEarlier.
type earlierStore struct {
	files         EarlierFiles
	today         *Tree
	todaysModules map[string]*Module
	// borrowed holds the names of the files in each folder that is taken from today's tree.
	borrowed map[string][]string
}

func (s *earlierStore) locate(key string, parent *Module, call *Call) (string, bool) {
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

func (s *earlierStore) installedModuleForKey(string) InstalledModule { return InstalledModule{} }

func (s *earlierStore) listFiles(module *Module) ([]string, error) {
	if names := s.borrowed[module.Dir]; names != nil {
		return names, nil
	}
	if names, exists := s.files.ReadDir(module.Dir); exists {
		return names, nil
	}
	return nil, fs.ErrNotExist
}

func (s *earlierStore) parsedFile(module *Module, name string) *hcl.File {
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

func (s *earlierStore) open(module *Module, name string) (io.ReadCloser, error) {
	content, exists := s.files.ReadFile(path.Join(module.Dir, name))
	if !exists {
		return nil, fs.ErrNotExist
	}
	return io.NopCloser(bytes.NewReader(content)), nil
}
