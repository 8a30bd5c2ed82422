package config

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// VarOption is one -var or -var-file option.
type VarOption struct {
	IsFile bool
	// Text is the option's value: a file name for -var-file, or NAME=VALUE for -var.
	Text string
}

// VariableAssignment is a value that was given to a root variable, not yet converted to its type.
type VariableAssignment struct {
	Name  string
	Value cty.Value
	// Origin is the file, option or environment variable that the value came from.
	Origin string
}

// ReadVariableAssignments returns the assignments to the root module's variables in Terraform's order of precedence, in
// which the last one for a name wins: TF_VAR_*, terraform.tfvars, *.auto.tfvars, then -var and -var-file. A relative
// -var-file path starts from the folder root. The diagnostics never quote a variable's value.
func ReadVariableAssignments(root string, module *Module, environ []string, options []VarOption) ([]VariableAssignment, hcl.Diagnostics) {
	var assignments []VariableAssignment
	var diags hcl.Diagnostics
	collect := func(more []VariableAssignment, moreDiags hcl.Diagnostics) {
		assignments = append(assignments, more...)
		diags = append(diags, moreDiags...)
	}
	for _, entry := range environ {
		key, text, _ := strings.Cut(entry, "=")
		if name, ok := strings.CutPrefix(key, "TF_VAR_"); ok && module.Variables[name] != nil {
			collect(parseVarOptionOrEnvValue(module.Variables[name], text, key))
		}
	}
	for _, name := range AutoLoadedVarFilesInFolders(root) {
		collect(ReadVarFile(root, name, module))
	}
	for _, option := range options {
		name, text, hasValue := strings.Cut(option.Text, "=")
		switch {
		case option.IsFile:
			collect(ReadVarFile(root, option.Text, module))
		case !hasValue:
			collect(nil, errorDiagnostics(nil, "Invalid -var option", "A -var option must have the form NAME=VALUE."))
		case module.Variables[name] == nil:
			collect(nil, errorDiagnostics(nil, "Value for undeclared variable",
				"A -var option sets %q, but the root module declares no variable of that name.", name))
		default:
			collect(parseVarOptionOrEnvValue(module.Variables[name], text, "-var "+name))
		}
	}
	return assignments, diags
}

// AutoLoadedVarFilesInFolders returns the names of the variable files that Terraform loads automatically
// (terraform.tfvars and *.auto.tfvars), in the order that it loads them. With several folders, it returns the names
// found in any of them.
func AutoLoadedVarFilesInFolders(roots ...string) []string {
	var names []string
	for _, root := range roots {
		// An unreadable folder is reported when the module is loaded.
		entries, _ := os.ReadDir(root)
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
	}
	return SelectAutoLoadedVarFiles(names)
}

// SelectAutoLoadedVarFiles filters file names down to the variable files that Terraform loads automatically
// (terraform.tfvars and *.auto.tfvars), and returns them in the order that Terraform loads them.
func SelectAutoLoadedVarFiles(names []string) []string {
	var standard, automatic []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		switch native := strings.TrimSuffix(name, ".json"); {
		case native == "terraform.tfvars":
			standard = append(standard, name)
		case strings.HasSuffix(native, ".auto.tfvars"):
			automatic = append(automatic, name)
		}
	}
	return append(standard, automatic...)
}

// ReadVarFile returns the assignments in a .tfvars file, sorted by variable name. It leaves out variables that the
// module does not declare. A relative file name starts from the folder root.
func ReadVarFile(root, name string, module *Module) ([]VariableAssignment, hcl.Diagnostics) {
	onDisk := (&diskModuleStore{root: root}).diskPath(name)
	file, diags := parseFile(filepath.ToSlash(name), func() (io.ReadCloser, error) { return os.Open(onDisk) })
	attributes, more := file.Body.JustAttributes()
	diags = append(diags, more...)
	var assignments []VariableAssignment
	for _, variable := range slices.Sorted(maps.Keys(attributes)) {
		if module.Variables[variable] == nil {
			continue
		}
		value, more := attributes[variable].Expr.Value(nil)
		diags = append(diags, more...)
		if !more.HasErrors() && value.IsWhollyKnown() {
			assignments = append(assignments, VariableAssignment{variable, value, name})
		}
	}
	return assignments, removeSourceQuotesFromDiagnostics(diags)
}

// parseVarOptionOrEnvValue parses the text of a -var option or TF_VAR_ variable as Terraform does. The text is a plain
// string if the variable's type is primitive or not declared, and an HCL expression otherwise.
func parseVarOptionOrEnvValue(variable *Variable, text, origin string) ([]VariableAssignment, hcl.Diagnostics) {
	if variable.TypeExpr == nil || variable.Type.IsPrimitiveType() {
		return []VariableAssignment{{variable.Name, cty.StringVal(text), origin}}, nil
	}
	value, diags := parseConstantExpression(origin, text)
	if diags.HasErrors() {
		return nil, removeSourceQuotesFromDiagnostics(diags)
	}
	return []VariableAssignment{{variable.Name, value, origin}}, nil
}

var quotation = regexp.MustCompile(` ".*"`)

// removeSourceQuotesFromDiagnostics removes quoted source text from the diagnostics of a variable file or value. The
// parser may quote a part of a secret, such as a password written without quotes.
func removeSourceQuotesFromDiagnostics(diags hcl.Diagnostics) hcl.Diagnostics {
	for _, diag := range diags {
		if diag.Subject != nil && strings.Contains(diag.Summary+diag.Detail, `"`) && !strings.Contains(diag.Summary, "redefined") {
			diag.Summary = quotation.ReplaceAllString(diag.Summary, "")
			diag.Detail = "Each line must be NAME = VALUE, where the value is a constant and text is in straight double quotes."
		}
	}
	return diags
}
