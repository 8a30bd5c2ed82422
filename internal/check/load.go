package check

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/check/space"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

// SourceError is a fault in the source that leaves nothing to check, such as a syntax error.
type SourceError struct {
	Diagnostics hcl.Diagnostics
	// Files holds the files that may be quoted.
	Files map[string]*hcl.File
}

func (e *SourceError) Error() string { return e.Diagnostics.Error() }

// load reads the module, and returns the values that the engine would give its variables.
func (c *checker) load(options Options) ([]config.Assignment, error) {
	if info, err := os.Stat(options.Root); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", options.Root)
	}
	var diags hcl.Diagnostics
	c.tree, diags = config.LoadDir(options.Root, options.DataDir, options.Dialect)
	if diags.HasErrors() {
		return nil, c.sourceError(diags)
	}
	if len(c.tree.Files) == 0 {
		return nil, errors.New("there are no configuration files in " + options.Root)
	}
	given, diags := config.ReadValues(options.Root, c.tree.Root, options.Environ, options.Vars)
	if diags = append(diags, c.admit(given)...); diags.HasErrors() {
		// A variable file is not quoted: any line of it may be a secret.
		return nil, &SourceError{Diagnostics: diags}
	}
	for module := range c.tree.Root.All() {
		for _, variable := range module.Variables {
			if variable.Secret() && !variable.Required() {
				c.secrets.AddValue(variable.Default)
			}
		}
	}
	return given, nil
}

// admit learns the secrets among some values, and refuses the values that do not fit their types.
func (c *checker) admit(assignments []config.Assignment) hcl.Diagnostics {
	var diags hcl.Diagnostics
	for i, assignment := range assignments {
		variable := c.tree.Root.Variables[assignment.Name]
		if variable.Secret() {
			c.secrets.AddValue(assignment.Value)
		}
		overridden := slices.ContainsFunc(assignments[i+1:], func(later config.Assignment) bool { return later.Name == assignment.Name })
		if _, err := eval.Assign(variable, assignment.Value); err != nil && !overridden {
			why := err.Error()
			if variable.Secret() {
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

// sourceError does not quote a line that is part of a sensitive variable's declaration.
func (c *checker) sourceError(diags hcl.Diagnostics) error {
	files := maps.Clone(c.tree.Files)
	for _, diag := range diags {
		if diag.Subject != nil && c.insideSensitiveVariable(*diag.Subject) {
			delete(files, diag.Subject.Filename)
		}
	}
	return &SourceError{Diagnostics: diags, Files: files}
}

func (c *checker) insideSensitiveVariable(at hcl.Range) bool {
	file := c.tree.Files[at.Filename]
	if file == nil {
		return false
	}
	block := file.OutermostBlockAtPos(at.Start)
	if block == nil || block.Type != "variable" {
		return false
	}
	content, _, _ := block.Body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "sensitive"}, {Name: "ephemeral"}}})
	return len(content.Attributes) > 0
}

func (c *checker) compile(options Options) error {
	program, diags := eval.Compile(c.tree.Root, eval.Environment{
		Dir: options.Root, Engine: funcs.Engine{Dialect: options.Dialect, Version: options.EngineVersion},
		ResourceSchema: c.providers.schema, ProviderSchema: c.providers.configurationSchema,
	})
	if diags.HasErrors() {
		return c.sourceError(diags)
	}
	c.program, c.space = program, space.New(program)
	for name, variable := range c.tree.Root.Variables {
		if !variable.Required() {
			c.space.LearnSecrets(name, variable.Default, c.secrets)
		}
	}
	return nil
}
