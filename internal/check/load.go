package check

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

// SourceError is an error in the module's source, such as a syntax error, that prevents the module from being checked
// at all.
type SourceError struct {
	Diagnostics hcl.Diagnostics
	// Files holds the parsed source files from which the error messages may quote lines.
	Files map[string]*hcl.File
}

func (e *SourceError) Error() string { return e.Diagnostics.Error() }

// loadedModule is the source of the module to check, with the values that Terraform would give its variables.
type loadedModule struct {
	options Options
	// dir is the folder that holds the module's source. It is either options.Root or, for an earlier Git revision, the
	// temporary folder into which that revision's files were copied.
	dir         string
	tree        *config.ModuleTree
	assignments []config.VariableAssignment
	// extraVarFiles holds the assignments in each of the folder's .tfvars files that Terraform does not load
	// automatically, such as prod.tfvars.
	extraVarFiles [][]config.VariableAssignment
	// unverified lists the variable files and child modules that could not be used as written, each with the
	// reason.
	unverified []finding.Unverified
}

func loadModule(options Options) (*loadedModule, error) {
	if !isFolder(options.Root) {
		return nil, fmt.Errorf("%s is not a folder", options.Root)
	}
	tree, diags := config.LoadDir(options.Root, options.DataDir, options.Dialect)
	m := &loadedModule{options: options, dir: options.Root, tree: tree}
	if diags.HasErrors() {
		return nil, m.wrapDiagnosticsInSourceError(diags)
	}
	if len(tree.Files) == 0 {
		return nil, errors.New("there are no configuration files in " + options.Root)
	}
	m.assignments, diags = config.ReadVariableAssignments(options.Root, tree.Root, options.Environ, m.applicableVarAndVarFileOptions())
	diags = append(diags, m.checkVariableTypesAndCollectSecrets(m.assignments)...)
	if diags.HasErrors() {
		// The error's Files field is left empty, so that no line of a variable file is shown. Any such line may
		// hold a secret.
		return nil, &SourceError{Diagnostics: diags}
	}
	diags, m.unverified = m.diagnoseModuleCallsEditedSinceInit()
	if diags.HasErrors() {
		// The error's Files field is left empty, so that the module block is not shown. The block's source address may
		// hold a credential.
		return nil, &SourceError{Diagnostics: diags}
	}
	m.readNonAutoloadedVarFiles()
	options.Secrets.AddFromModuleSource(tree.Root)
	return m, nil
}

// readNonAutoloadedVarFiles reads the .tfvars files that Terraform does not load automatically, such as prod.tfvars. A
// file with a mistake in it is listed as not verified and does not stop the run, since Terraform would not have
// read that file.
func (m *loadedModule) readNonAutoloadedVarFiles() {
	for _, name := range nonAutoloadedVarFileNames(m.dir) {
		assignments, diags := config.ReadVarFile(m.dir, name, m.tree.Root)
		diags = append(diags, m.checkVariableTypesAndCollectSecrets(assignments)...)
		if diags.HasErrors() {
			m.unverified = append(m.unverified, finding.Unverified{Address: name, Reason: "not used as inputs: " + diags[0].Summary})
			continue
		}
		m.extraVarFiles = append(m.extraVarFiles, assignments)
	}
}

func (m *loadedModule) applicableVarAndVarFileOptions() []config.VarOption {
	return slices.DeleteFunc(slices.Clone(m.options.Vars), func(option config.VarOption) bool {
		name, _, hasValue := strings.Cut(option.Text, "=")
		return m.options.SkipUndeclaredVars && !option.IsFile && hasValue && m.tree.Root.Variables[name] == nil
	})
}

// checkVariableTypesAndCollectSecrets returns an error for each value that does not fit its variable's type, and
// collects the values of sensitive variables as secrets.
func (m *loadedModule) checkVariableTypesAndCollectSecrets(assignments []config.VariableAssignment) hcl.Diagnostics {
	var diags hcl.Diagnostics
	for i, assignment := range assignments {
		variable := m.tree.Root.Variables[assignment.Name]
		if variable.IsSensitiveOrEphemeral() {
			m.options.Secrets.AddAllValuesAndMapKeysAsSecrets(assignment.Value)
		}
		overridden := slices.ContainsFunc(assignments[i+1:], func(later config.VariableAssignment) bool { return later.Name == assignment.Name })
		if _, err := eval.ConvertToVariableValue(variable, assignment.Value); err != nil && !overridden {
			why := err.Error()
			if variable.IsSensitiveOrEphemeral() {
				why = "it does not fit the variable's type"
			}
			diags = append(diags, &hcl.Diagnostic{
				Severity: hcl.DiagError, Summary: "Invalid value for input variable",
				Detail: fmt.Sprintf("The value from %s is not suitable for var.%s: %s.", assignment.Origin, assignment.Name, why),
			})
		}
	}
	return diags
}

// wrapDiagnosticsInSourceError wraps diagnostics in a *SourceError. If a diagnostic points into the declaration of a
// sensitive variable, that source file is left out of the error, so that the declaration is not printed.
func (m *loadedModule) wrapDiagnosticsInSourceError(diags hcl.Diagnostics) error {
	files := maps.Clone(m.tree.Files)
	for _, diag := range diags {
		if diag.Subject != nil && m.isRangeInSensitiveVariableBlock(*diag.Subject) {
			delete(files, diag.Subject.Filename)
		}
	}
	return &SourceError{Diagnostics: diags, Files: files}
}

func (m *loadedModule) isRangeInSensitiveVariableBlock(sourceRange hcl.Range) bool {
	file := m.tree.Files[sourceRange.Filename]
	if file == nil {
		return false
	}
	block := file.OutermostBlockAtPos(sourceRange.Start)
	if block == nil || block.Type != "variable" {
		return false
	}
	content, _, _ := block.Body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "sensitive"}, {Name: "ephemeral"}}})
	return len(content.Attributes) > 0
}

func (m *loadedModule) compileForEvaluation(providers *moduleProviders) (*eval.CompiledModuleTree, error) {
	program, diags := eval.Compile(m.tree.Root, eval.CompileOptions{
		Dir: m.dir, Engine: funcs.EngineRelease{Dialect: m.options.Dialect, Version: m.options.EngineVersion},
		ResourceSchema: providers.resourceSchema, ProviderSchema: providers.providerBlockSchema,
	})
	if diags.HasErrors() {
		return nil, m.wrapDiagnosticsInSourceError(diags)
	}
	return program, nil
}
