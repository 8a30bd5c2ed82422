package config

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

// LoadPlan reads the copy of the configuration that a saved plan holds. The tree is nil if the
// file is no plan, or an encrypted one.
func LoadPlan(file string, dialect Dialect) (*Tree, hcl.Diagnostics) {
	archive, opened, err := openPlan(file)
	if err != nil {
		return nil, unreadablePlan(file, err)
	}
	defer func() { _ = opened.Close() }()

	var entries []manifestEntry
	text, err := readText(func() (io.ReadCloser, error) { return archive.Open("tfconfig/modules.json") })
	if err == nil {
		err = json.Unmarshal(text, &entries)
	}
	if err != nil {
		return nil, unreadablePlan(file, err)
	}
	snapshot := &snapshotStore{installed: manifest{}, files: map[string]map[string]*zip.File{}}
	for _, entry := range entries {
		entry.Dir = path.Clean(strings.ReplaceAll(entry.Dir, `\`, "/"))
		snapshot.installed[entry.Key] = entry
		snapshot.files[entry.Key] = map[string]*zip.File{}
	}
	for _, member := range archive.File {
		rest, inSnapshot := strings.CutPrefix(member.Name, "tfconfig/m-")
		if key, name, _ := strings.Cut(rest, "/"); inSnapshot && snapshot.files[key] != nil {
			snapshot.files[key][name] = member
		}
	}
	return load(snapshot, dialect)
}

// PlanState returns the state, as refreshed, from which a saved plan was made. It fails for an encrypted plan.
func PlanState(file string) ([]byte, error) {
	archive, opened, err := openPlan(file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = opened.Close() }()
	return fs.ReadFile(archive, "tfstate")
}

func openPlan(file string) (*zip.Reader, io.Closer, error) {
	opened, err := textfile.OpenRegular(file)
	if err != nil {
		return nil, nil, err
	}
	var archive *zip.Reader
	info, err := opened.Stat()
	if err == nil {
		archive, err = zip.NewReader(opened, info.Size())
	}
	if err != nil {
		return nil, nil, errors.Join(err, opened.Close())
	}
	return archive, opened, nil
}

func unreadablePlan(file string, err error) hcl.Diagnostics {
	return failure(nil, "Cannot read saved plan", "The configuration in %s cannot be read: %v.", file, err)
}

// snapshotStore is keyed by module key.
type snapshotStore struct {
	installed manifest
	files     map[string]map[string]*zip.File
}

func (s *snapshotStore) locate(key string, _ *Module, _ *Call) (string, bool) {
	entry, ok := s.installed[key]
	return entry.Dir, ok
}

func (s *snapshotStore) record(key string) Installed { return s.installed[key].Installed }

func (s *snapshotStore) list(module *Module) ([]string, error) {
	var names []string
	for name := range s.files[module.Key] {
		names = append(names, name)
	}
	return names, nil
}

func (s *snapshotStore) open(module *Module, name string) (io.ReadCloser, error) {
	return s.files[module.Key][name].Open()
}
