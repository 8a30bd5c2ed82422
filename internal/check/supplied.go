package check

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/search"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

const (
	maxExamples     = 100
	maxExampleDepth = 3
	// minMatchingArguments helps to guess whether a module block in the examples folder calls the module being checked,
	// when the block has a registry or Git source and not a local path. The block must set at least this many of the
	// module's variables. A block that sets just a name and tags could be calling any module.
	minMatchingArguments = 4
)

// inputsFromUserAndExamplesFolder returns the combinations of variable values that people wrote, so that the module can
// be tested with them. The first holds the values that Terraform would use. One more follows for each .tfvars file that
// is not loaded automatically, such as prod.tfvars, and one for each call to the module in its examples folder.
func (m *loadedModule) inputsFromUserAndExamplesFolder(space *inputs.SearchSpace) []search.UserOrExampleInputs {
	secrets := m.options.Secrets
	usersValues := m.variableAssignmentsPerVarFile()
	m.registerSecretsOfVariables(space)
	var supplied []search.UserOrExampleInputs
	add := func(values map[string]cty.Value, byUser bool) {
		if set := space.InputSetWithSecretsReplaced(values, secrets); len(set) > 0 {
			supplied = append(supplied, search.UserOrExampleInputs{Inputs: set, AsGenerated: space.CopyWithValuesMarkedAsGenerated(set), ByUser: byUser})
		}
	}
	for _, assignments := range usersValues {
		values := m.lastValueOfEachVariable(assignments)
		add(values, true)
		if exact := space.NewInputSetWithSecretsUnredacted(values, secrets); exact.HoldsSecret() {
			supplied = append(supplied, search.UserOrExampleInputs{Inputs: exact})
		}
	}
	for _, values := range m.variableValuesFromExamplesFolder() {
		add(values, false)
	}
	return supplied
}

// registerSecretsOfVariables registers the defaults and the user's values that are secret, judging by how space uses them.
func (m *loadedModule) registerSecretsOfVariables(space *inputs.SearchSpace) {
	for name, variable := range m.tree.Root.Variables {
		if !variable.Required() {
			space.RegisterSecretsInVariableValue(name, variable.Default, m.options.Secrets)
		}
	}
	for _, assignment := range slices.Concat(m.variableAssignmentsPerVarFile()...) {
		space.RegisterSecretsInVariableValue(assignment.Name, assignment.Value, m.options.Secrets)
	}
}

// variableAssignmentsPerVarFile returns one list of variable assignments for each way in which the user may run the
// module. The first list is what Terraform would use for this run. Each further list is what Terraform would use if it
// were also given one of the folder's other .tfvars files, as with -var-file=prod.tfvars.
func (m *loadedModule) variableAssignmentsPerVarFile() [][]config.VariableAssignment {
	all := [][]config.VariableAssignment{m.assignments}
	for _, assignments := range m.extraVarFiles {
		all = append(all, slices.Concat(m.assignments, assignments))
	}
	return all
}

// lastValueOfEachVariable returns the last value assigned to each variable.
func (m *loadedModule) lastValueOfEachVariable(assignments []config.VariableAssignment) map[string]cty.Value {
	values := map[string]cty.Value{}
	for _, assignment := range assignments {
		values[assignment.Name] = assignment.Value
		// A -var option always gives a string, so convert it to the variable's type.
		if variable := m.tree.Root.Variables[assignment.Name]; variable.Type.IsPrimitiveType() {
			values[assignment.Name], _ = variable.ConvertToDeclaredType(assignment.Value)
		}
	}
	return values
}

func nonAutoloadedVarFileNames(moduleDir string) []string {
	names, _ := fs.Glob(os.DirFS(moduleDir), "*.tfvars*")
	automatic := config.AutoLoadedVarFilesInFolders(moduleDir)
	return slices.DeleteFunc(names, func(name string) bool {
		return path.Ext(strings.TrimSuffix(name, ".json")) != ".tfvars" || slices.Contains(automatic, name)
	})
}

// variableValuesFromExamplesFolder returns the arguments of each call to this module under examples/. An example that
// cannot be loaded is skipped without an error, since the examples are not what is being checked.
func (m *loadedModule) variableValuesFromExamplesFolder() []map[string]cty.Value {
	var all []map[string]cty.Value
	_ = fs.WalkDir(os.DirFS(m.dir), "examples", func(dir string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
			return nil
		case strings.HasPrefix(entry.Name(), ".") || strings.Count(dir, "/") > maxExampleDepth || len(all) >= maxExamples:
			return fs.SkipDir
		}
		all = append(all, m.moduleCallArgumentsInExample(filepath.Join(m.dir, dir), dir)...)
		return nil
	})
	return all
}

func (m *loadedModule) moduleCallArgumentsInExample(absoluteDir, relativeDir string) []map[string]cty.Value {
	example, diags := config.LoadWithoutChildren(absoluteDir, m.options.Dialect)
	if diags.HasErrors() {
		return nil
	}
	// To read the arguments that the example passes, evaluate the example against a fake child module, which has the
	// same variables as the real module but no types. With the real types, Terraform's conversion would fill in every
	// optional attribute, and it would be impossible to tell which attributes the example sets.
	untyped := &config.Module{Variables: map[string]*config.Variable{}}
	for name := range m.tree.Root.Variables {
		untyped.Variables[name] = &config.Variable{Name: name, Type: cty.DynamicPseudoType, Nullable: true}
	}
	maps.DeleteFunc(example.Calls, func(_ string, call *config.ModuleCall) bool { return !m.isCallToModuleBeingChecked(call, relativeDir) })
	for _, call := range example.Calls {
		call.Child = untyped
		call.Enabled = nil
	}
	if len(example.Calls) == 0 {
		return nil
	}
	program, diags := eval.Compile(example, eval.CompileOptions{Dir: absoluteDir})
	if diags.HasErrors() {
		return nil
	}
	run := program.NewEvaluator().StartEvaluation(eval.VariableDefaultValue)
	var all []map[string]cty.Value
	for _, name := range slices.Sorted(maps.Keys(example.Calls)) {
		values := map[string]cty.Value{}
		for _, visit := range slices.Backward(run.Evaluate(program.Root.Objects["module."+name]).Visits) {
			if visit.Node.Receiver != nil {
				values[visit.Node.Name] = visit.Value.Value
			}
		}
		all = append(all, values)
	}
	return all
}

// isCallToModuleBeingChecked reports whether a module block in the example at exampleDir calls the module that is being
// checked. If the block has a registry or Git source, the decision is based on whether the block's arguments match
// the module's variables.
func (m *loadedModule) isCallToModuleBeingChecked(call *config.ModuleCall, exampleDir string) bool {
	if strings.HasPrefix(call.Source, ".") {
		return path.Join(exampleDir, call.Source) == "."
	}
	if namesSubfolder := strings.Contains(strings.Replace(call.Source, "://", "", 1), "//"); namesSubfolder {
		return false
	}
	for name := range call.Arguments {
		if m.tree.Root.Variables[name] == nil {
			return false
		}
	}
	for name, variable := range m.tree.Root.Variables {
		if variable.Required() && call.Arguments[name] == nil {
			return false
		}
	}
	return len(call.Arguments) >= min(minMatchingArguments, len(m.tree.Root.Variables))
}
