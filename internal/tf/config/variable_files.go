package config

import (
	"io"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

// VariableFiles says which line of which variable file gave each root variable its value, after
// an engine has read them. A nil one knows of no value at all.
type VariableFiles struct {
	// given is nil for a variable that was last set by an option or by the environment.
	given map[string]*hcl.Attribute
	// texts holds what an option or the environment gave a variable, until a file gives it another value.
	texts map[string]string
	// lost is set if some file could not be read again. It may have set any variable that is not in given.
	lost bool
}

// ReadVariableFiles follows the engine's order, in which the last value wins. canReadAgain tells a
// regular file from a pipe. A relative name is taken from root.
func ReadVariableFiles(root string, environ []string, options []VarOption, canReadAgain func(name string) bool) *VariableFiles {
	v := &VariableFiles{given: map[string]*hcl.Attribute{}, texts: map[string]string{}}
	var sources []VarOption
	for _, entry := range environ {
		if assignment, found := strings.CutPrefix(entry, "TF_VAR_"); found {
			sources = append(sources, VarOption{Text: assignment})
		}
	}
	for _, name := range AutomaticVarFiles(root) {
		sources = append(sources, VarOption{IsFile: true, Text: name})
	}
	for _, source := range append(sources, options...) {
		switch name, text, _ := strings.Cut(source.Text, "="); {
		case !source.IsFile:
			v.given[name] = nil
			v.texts[name] = text
		case canReadAgain(source.Text):
			v.read(&folderStore{root: root}, source.Text)
		default:
			clear(v.given)
			v.lost = true
		}
	}
	return v
}

func (v *VariableFiles) read(folder *folderStore, name string) {
	file, _ := parseFile(folder.fromRoot(filepath.Clean(name)), func() (io.ReadCloser, error) { return textfile.OpenRegular(folder.onDisk(name)) })
	attributes, _ := file.Body.JustAttributes()
	for variable, attribute := range attributes {
		v.given[variable] = attribute
		delete(v.texts, variable)
	}
}

// Values returns the values that the variables were given, as far as they are known. They are not
// converted to the variables' types.
func (v *VariableFiles) Values() map[string]cty.Value {
	values := map[string]cty.Value{}
	for name, text := range v.texts {
		values[name] = cty.StringVal(text)
		if isCollection := strings.HasPrefix(text, "{") || strings.HasPrefix(text, "["); isCollection && checkNesting(name, []byte(text)) == nil {
			expr, diags := hclsyntax.ParseExpression([]byte(text), name, hcl.InitialPos)
			if value, valueDiags := expr.Value(nil); !diags.HasErrors() && !valueDiags.HasErrors() {
				values[name] = value
			}
		}
	}
	for name, attribute := range v.given {
		if attribute != nil {
			values[name], _ = attribute.Expr.Value(nil)
		}
	}
	return values
}

// LookUp returns the line of a variable file that gave a variable its value. The attribute is nil
// for a variable that was, or may have been, given in another way.
func (v *VariableFiles) LookUp(name string) (attribute *hcl.Attribute, given bool) {
	if v == nil {
		return nil, false
	}
	attribute, given = v.given[name]
	return attribute, given || v.lost
}
