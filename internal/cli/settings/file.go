package settings

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
	"github.com/tfwitness/tfwitness/internal/finding/repo"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
)

// FileName is the name of the settings file.
const FileName = ".tfwitness.hcl"

const (
	formatVersionKey = "format_version"
	formatVersion    = "1"
	acceptBlock      = "accept"
	maxFileMiB       = 1
)

// file is a settings file. The zero value stands for none.
type file struct {
	path    string
	text    []byte
	content hcl.BodyContent
	faults  hcl.Diagnostics
	// wasFound is set for a file that nobody named. It may have come with a checkout.
	wasFound bool
}

func (f *Flags) readFile(root string) (*file, error) {
	named := &Settings{}
	if err := f.resolve(configOption(), &file{}, named); err != nil {
		return nil, err
	}
	wasFound := named.File == ""
	if dir, ok := repo.FindUp(root, FileName); ok && wasFound {
		named.File = filepath.Join(dir, FileName)
	}
	if named.File == "" || named.File == Off {
		return &file{}, nil
	}
	text, err := textfile.Read(named.File, maxFileMiB)
	if err != nil {
		return nil, fmt.Errorf("cannot read the settings file: %w", err)
	}
	parsed := parseFile(named.File, text)
	parsed.wasFound = wasFound
	return parsed, nil
}

func parseFile(path string, text []byte) *file {
	// HCL knows neither a lone CR, which would end no comment, nor the spaces of a web page.
	text = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(string(text)))
	parsed := &file{path: path, text: text}
	syntax, faults := config.ParseText(path, text)
	content, unknown := syntax.Body.Content(fileSchema())
	parsed.content, parsed.faults = *content, faults
	if !faults.HasErrors() {
		parsed.faults = append(parsed.checkVersion(), unknown...)
	}
	return parsed
}

func fileSchema() *hcl.BodySchema {
	schema := &hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: formatVersionKey}},
		Blocks:     append([]hcl.BlockHeaderSchema{{Type: acceptBlock}}, profile.BlockSchemas...),
	}
	for _, o := range options() {
		if o.name != configOption().name {
			schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: o.key()})
		}
	}
	return schema
}

func (f *file) checkVersion() hcl.Diagnostics {
	attribute := f.content.Attributes[formatVersionKey]
	if attribute == nil {
		return nil
	}
	values, faults := config.ConstantStrings(attribute, false)
	if faults.HasErrors() || len(values) == 0 || values[0] == formatVersion {
		return faults
	}
	return config.ErrorAt("Unsupported format version",
		fmt.Sprintf("This release reads version %s. Install a later one.", formatVersion), attribute.Expr.Range())
}

func (f *file) check() error {
	if f.faults.HasErrors() {
		return f.faults
	}
	return nil
}

// mayHide reports whether the file seems to set a key that a syntax error kept from being read.
func (f *file) mayHide(key string) bool {
	return f.faults.HasErrors() && f.content.Attributes[key] == nil &&
		regexp.MustCompile(`(?m)^\s*`+key+`\b`).Match(f.text)
}

const foundFileNamesNoProgram = `A settings file that comes with a checkout may not choose a program to run, so here engine must be "tofu" or "terraform". ` +
	"To use another program, give it to --engine or TFWITNESS_ENGINE, or name this file with --config or TFWITNESS_CONFIG."

func isEngineName(name string) bool { return name == engine.Tofu || name == engine.Terraform }

func (f *file) apply(o option, into *Settings) error {
	attribute := f.content.Attributes[o.key()]
	if attribute == nil {
		return nil
	}
	values, faults := config.ConstantStrings(attribute, o.repeatable)
	if faults.HasErrors() {
		return faults
	}
	for _, value := range values {
		if f.wasFound && o.name == engineOption().name && !isEngineName(value) {
			return config.ErrorAt("Invalid value for engine", foundFileNamesNoProgram, attribute.Expr.Range())
		}
		if err := o.set(into, value, filepath.Dir(f.path)); err != nil {
			return config.ErrorAt("Invalid value for "+o.key(), err.Error()+".", attribute.Expr.Range())
		}
	}
	return nil
}

func (f *file) copyBlocks(into *Settings) {
	into.File = f.path
	for _, block := range f.content.Blocks {
		if block.Type == acceptBlock {
			into.Accepts = append(into.Accepts, block)
		} else {
			into.Profiles = append(into.Profiles, block)
		}
	}
}
