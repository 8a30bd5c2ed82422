package config

import (
	"io"
	"path/filepath"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

// RootVariableSources records where each root module variable got its value in a run of Terraform or OpenTofu: from a
// line of a .tfvars file, from a -var option, or from the environment. The method FindVarFileAssignment accepts a nil
// receiver, which it treats as a run in which no variable was set.
type RootVariableSources struct {
	// given has an entry for each root module variable that was set. The entry is the assignment in the .tfvars file
	// that supplied the final value. It is nil if the final value came from a -var option or from the environment.
	given map[string]*hcl.Attribute
	// texts holds the raw text of each variable that was last set by a -var option or by the environment.
	texts map[string]string
	// missedFile is set if tfwitness could not read one of the .tfvars files that Terraform read, for example because
	// the file is a pipe. That file may have set any variable, so only the assignments with higher precedence than the
	// file are still certain.
	missedFile bool
}

// ReadRootVariableSources reads the variable files, -var options and TF_VAR_ variables of a run in Terraform's order of
// precedence, in which the last value wins. It skips files for which canReadAgain is false, such as pipes. A relative
// file name starts from the folder root.
func ReadRootVariableSources(root string, environ []string, options []VarOption, canReadAgain func(name string) bool) *RootVariableSources {
	v := &RootVariableSources{given: map[string]*hcl.Attribute{}, texts: map[string]string{}}
	var sources []VarOption
	for _, entry := range environ {
		if assignment, found := strings.CutPrefix(entry, "TF_VAR_"); found {
			sources = append(sources, VarOption{Text: assignment})
		}
	}
	for _, name := range AutoLoadedVarFilesInFolders(root) {
		sources = append(sources, VarOption{IsFile: true, Text: name})
	}
	for _, source := range append(sources, options...) {
		switch name, text, _ := strings.Cut(source.Text, "="); {
		case !source.IsFile:
			v.given[name] = nil
			v.texts[name] = text
		case canReadAgain(source.Text):
			v.readVarFile(&diskModuleStore{root: root}, source.Text)
		default:
			clear(v.given)
			v.missedFile = true
		}
	}
	return v
}

func (v *RootVariableSources) readVarFile(folder *diskModuleStore, name string) {
	file, _ := parseFile(folder.relativeToRoot(filepath.Clean(name)), func() (io.ReadCloser, error) { return textfile.OpenRegularFile(folder.diskPath(name)) })
	attributes, _ := file.Body.JustAttributes()
	for variable, attribute := range attributes {
		v.given[variable] = attribute
		delete(v.texts, variable)
	}
}

// ValuesByVariableName returns the values that the variables were given, as far as they are known. They are not
// converted to the variables' types.
func (v *RootVariableSources) ValuesByVariableName() map[string]cty.Value {
	values := map[string]cty.Value{}
	for name, text := range v.texts {
		values[name] = cty.StringVal(text)
		if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
			continue
		}
		if collection, diags := parseConstantExpression(name, text); !diags.HasErrors() {
			values[name] = collection
		}
	}
	for name, attribute := range v.given {
		if attribute != nil {
			values[name], _ = attribute.Expr.Value(nil)
		}
	}
	return values
}

// FindVarFileAssignment returns the assignment in a .tfvars file that gave a root variable its value. It returns nil
// and false if nothing set the variable. It returns nil and true if the value came from a -var option or the
// environment, or may have come from a file that tfwitness could not read.
func (v *RootVariableSources) FindVarFileAssignment(variableName string) (attribute *hcl.Attribute, mayHaveBeenSet bool) {
	if v == nil {
		return nil, false
	}
	attribute, mayHaveBeenSet = v.given[variableName]
	return attribute, mayHaveBeenSet || v.missedFile
}
