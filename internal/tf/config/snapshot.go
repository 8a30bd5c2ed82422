package config

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctymsgpack "github.com/zclconf/go-cty/cty/msgpack"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

// LoadFromSavedPlan reads the configuration that is embedded in a saved plan file. The tree is nil if the file is not a
// plan or is encrypted.
func LoadFromSavedPlan(file string, dialect Dialect) (*ModuleTree, hcl.Diagnostics) {
	archive, opened, err := openPlan(file)
	if err != nil {
		return nil, unreadablePlanError(file, err)
	}
	defer func() { _ = opened.Close() }()

	var entries []moduleManifestEntry
	text, err := readSizeLimitedText(func() (io.ReadCloser, error) { return archive.Open("tfconfig/modules.json") })
	if err == nil {
		err = json.Unmarshal(text, &entries)
	}
	if err != nil {
		return nil, unreadablePlanError(file, err)
	}
	snapshot := &savedPlanModuleStore{moduleManifest: moduleManifest{}, files: map[string]map[string]*zip.File{}}
	for _, entry := range entries {
		entry.Dir = path.Clean(strings.ReplaceAll(entry.Dir, `\`, "/"))
		snapshot.moduleManifest[entry.Key] = entry
		snapshot.files[entry.Key] = map[string]*zip.File{}
	}
	for _, member := range archive.File {
		rest, inSnapshot := strings.CutPrefix(member.Name, "tfconfig/m-")
		if key, name, _ := strings.Cut(rest, "/"); inSnapshot && snapshot.files[key] != nil {
			snapshot.files[key][name] = member
		}
	}
	return loadModuleTree(snapshot, dialect)
}

// ReadStateFromSavedPlan returns the state that a saved plan file holds, as it was after the plan's refresh. It fails
// for an encrypted plan.
func ReadStateFromSavedPlan(file string) ([]byte, error) {
	return readPlanArchiveMember(file, "tfstate")
}

// ReadPreRefreshStateFromSavedPlan returns the state that a saved plan file holds, as it was before the plan's refresh.
// It fails for an encrypted plan.
func ReadPreRefreshStateFromSavedPlan(file string) ([]byte, error) {
	return readPlanArchiveMember(file, "tfstate-prev")
}

// ReadLockFileFromSavedPlan returns the dependency lock file that a saved plan was made with. It fails for an
// encrypted plan.
func ReadLockFileFromSavedPlan(file string) ([]byte, error) {
	return readPlanArchiveMember(file, ".terraform.lock.hcl")
}

// readPlanArchiveMember returns the content of one file inside a saved plan, which is a zip archive.
func readPlanArchiveMember(file, member string) ([]byte, error) {
	archive, opened, err := openPlan(file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = opened.Close() }()
	return fs.ReadFile(archive, member)
}

// The protobuf field numbers that are needed to read a variable's value from a saved plan. They come from
// planfile.proto in Terraform and OpenTofu.
const (
	planVariablesField protowire.Number = 2
	mapKeyField        protowire.Number = 1
	mapValueField      protowire.Number = 2
	msgpackField       protowire.Number = 1
)

// ReadVariablesFromSavedPlan returns the values that the root module's variables had when a saved plan was made.
// It returns none for an encrypted plan.
func ReadVariablesFromSavedPlan(file string) map[string]cty.Value {
	plan, _ := readPlanArchiveMember(file, "tfplan")
	values := map[string]cty.Value{}
	for _, entry := range protobufFieldsWithNumber(plan, planVariablesField) {
		name := bytes.Join(protobufFieldsWithNumber(entry, mapKeyField), nil)
		wrapped := bytes.Join(protobufFieldsWithNumber(entry, mapValueField), nil)
		encoded := bytes.Join(protobufFieldsWithNumber(wrapped, msgpackField), nil)
		if value, err := ctymsgpack.Unmarshal(encoded, cty.DynamicPseudoType); err == nil {
			values[string(name)] = value
		}
	}
	return values
}

// protobufFieldsWithNumber returns the bytes of every length-delimited field with the wanted number in an encoded
// protobuf message.
func protobufFieldsWithNumber(message []byte, wanted protowire.Number) (contents [][]byte) {
	for len(message) > 0 {
		number, wireType, size := protowire.ConsumeField(message)
		if size < 0 {
			break
		}
		if number == wanted && wireType == protowire.BytesType {
			content, _ := protowire.ConsumeBytes(message[protowire.SizeTag(number):])
			contents = append(contents, content)
		}
		message = message[size:]
	}
	return contents
}

func openPlan(file string) (*zip.Reader, io.Closer, error) {
	opened, err := textfile.OpenRegularFile(file)
	if err != nil {
		return nil, nil, err
	}
	size, _ := opened.Seek(0, io.SeekEnd) // The error is ignored because, if Seek fails, reading the archive fails too.
	archive, err := zip.NewReader(opened, size)
	if err != nil {
		return nil, nil, errors.Join(err, opened.Close())
	}
	return archive, opened, nil
}

func unreadablePlanError(file string, err error) hcl.Diagnostics {
	return errorDiagnostics(nil, "Cannot read saved plan", "The configuration in %s cannot be read: %v.", file, err)
}

// savedPlanModuleStore reads module files from the zip archive of a saved plan. It identifies each module by the names
// of the module calls that lead to it, such as "app.db".
type savedPlanModuleStore struct {
	moduleManifest
	files map[string]map[string]*zip.File
}

func (s *savedPlanModuleStore) listFiles(module *Module) ([]string, error) {
	return slices.Collect(maps.Keys(s.files[module.Key])), nil
}

func (s *savedPlanModuleStore) open(module *Module, name string) (io.ReadCloser, error) {
	return s.files[module.Key][name].Open()
}
