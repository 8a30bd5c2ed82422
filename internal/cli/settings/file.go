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

// settingsFile is a parsed .tfwitness.hcl. The zero value means that there is no such file.
type settingsFile struct {
	path    string
	text    []byte
	content hcl.BodyContent
	faults  hcl.Diagnostics
	// wasFound is set if tfwitness found the file by searching the parent folders, and the user did not name it with
	// --config. Such a file may be part of a cloned repository, so it may not name an arbitrary program to run.
	wasFound bool
}

func (f *Flags) readSettingsFile(rootModuleDir string) (*settingsFile, error) {
	named := &Settings{}
	if err := f.setOptionFromFlagEnvOrFile(settingsFileOption(), &settingsFile{}, named); err != nil {
		return nil, err
	}
	wasFound := named.File == ""
	if dir, ok := repo.FindAncestorContaining(rootModuleDir, FileName); ok && wasFound {
		named.File = filepath.Join(dir, FileName)
	}
	if named.File == "" || named.File == Off {
		return &settingsFile{}, nil
	}
	text, err := textfile.Read(named.File, maxFileMiB)
	if err != nil {
		return nil, fmt.Errorf("cannot read the settings file: %w", err)
	}
	parsed := parseSettingsFile(named.File, text)
	parsed.wasFound = wasFound
	return parsed, nil
}

func parseSettingsFile(path string, text []byte) *settingsFile {
	// Normalise line ends and non-breaking spaces. HCL does not end a comment at a lone CR, and rejects the
	// non-breaking spaces in text copied from a web page.
	text = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(string(text)))
	parsed := &settingsFile{path: path, text: text}
	syntax, faults := config.ParseFileContent(path, text)
	content, unknown := syntax.Body.Content(settingsFileSchema())
	parsed.content, parsed.faults = *content, faults
	if !faults.HasErrors() {
		parsed.faults = append(parsed.checkFormatVersion(), unknown...)
	}
	return parsed
}

func settingsFileSchema() *hcl.BodySchema {
	schema := &hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: formatVersionKey}},
		Blocks:     append([]hcl.BlockHeaderSchema{{Type: acceptBlock}}, profile.BlockSchemas...),
	}
	for _, o := range allOptions() {
		if o.name != settingsFileOption().name {
			schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: o.settingsFileKey()})
		}
	}
	return schema
}

func (f *settingsFile) checkFormatVersion() hcl.Diagnostics {
	attribute := f.content.Attributes[formatVersionKey]
	if attribute == nil {
		return nil
	}
	values, faults := config.ConstantAttributeAsStrings(attribute, false)
	if faults.HasErrors() || len(values) == 0 || values[0] == formatVersion {
		return faults
	}
	return config.ErrorDiagnosticAt("Unsupported format version",
		fmt.Sprintf("This release reads version %s. Install a later one.", formatVersion), attribute.Expr.Range())
}

// isKeyHiddenBySyntaxError reports whether the file seems to set a key that could not be read because of a syntax error.
func (f *settingsFile) isKeyHiddenBySyntaxError(key string) bool {
	return f.faults.HasErrors() && f.content.Attributes[key] == nil &&
		regexp.MustCompile(`(?m)^\s*`+key+`\b`).Match(f.text)
}

const foundFileNamesNoProgram = `A settings file that comes with a checkout may not choose a program to run, so here engine must be "tofu" or "terraform". ` +
	"To use another program, give it to --engine or TFWITNESS_ENGINE, or name this file with --config or TFWITNESS_CONFIG."

func isTofuOrTerraform(name string) bool { return name == engine.Tofu || name == engine.Terraform }

func (f *settingsFile) copyOptionIntoSettings(o optionDefinition, into *Settings) error {
	attribute := f.content.Attributes[o.settingsFileKey()]
	if attribute == nil {
		return nil
	}
	values, faults := config.ConstantAttributeAsStrings(attribute, o.repeatable)
	if faults.HasErrors() {
		return faults
	}
	for _, value := range values {
		if f.wasFound && o.name == terraformExecutableOption().name && !isTofuOrTerraform(value) {
			return config.ErrorDiagnosticAt("Invalid value for engine", foundFileNamesNoProgram, attribute.Expr.Range())
		}
		if err := o.set(into, value, filepath.Dir(f.path)); err != nil {
			return config.ErrorDiagnosticAt("Invalid value for "+o.settingsFileKey(), err.Error()+".", attribute.Expr.Range())
		}
	}
	return nil
}

func (f *settingsFile) copyHCLBlocksIntoSettings(into *Settings) {
	into.File = f.path
	for _, block := range f.content.Blocks {
		if block.Type == acceptBlock {
			into.Accepts = append(into.Accepts, block)
		} else {
			into.Profiles = append(into.Profiles, block)
		}
	}
}
