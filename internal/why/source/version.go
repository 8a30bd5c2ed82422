// Package source evaluates a Terraform configuration, using the resource values from a plan. It can evaluate both the
// current configuration and earlier Git revisions of it. Comparing two of these shows what made a value change.
package source

import (
	"io"
	"maps"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
)

// maxReadFileMiB limits the size of the files that are read in order to evaluate functions such as filesha256.
const maxReadFileMiB = 32

// RootModuleWithPlan is a root module together with a plan that was made for it.
type RootModuleWithPlan struct {
	// Root is the absolute path of the root module. StartDir is the absolute path of the folder in which
	// Terraform was started.
	Root, StartDir string
	// Home is the root module's folder in the Git work tree. It differs from Root under Terragrunt, which runs
	// Terraform in a copy of that folder.
	Home      string
	Workspace string
	Dialect   config.Dialect
	Tree      *config.ModuleTree
	Plan      *plan.Plan
	// VariableFiles records which file or option gave each root module variable its value. NamedVariableFiles lists the
	// files that were passed with -var-file.
	VariableFiles      *config.RootVariableSources
	NamedVariableFiles []string
	// ProviderVersions holds the locked version of each provider, by its source address.
	ProviderVersions map[string]string
}

// AbsolutePath returns the path of a file whose name is relative to the root module, or is absolute already.
func (p *RootModuleWithPlan) AbsolutePath(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.Root, filepath.FromSlash(name))
}

// EvaluatedConfigVersion is the current configuration or a Git revision of it, ready to be evaluated with either the
// planned resource values or those in the state. It is not safe for concurrent use.
type EvaluatedConfigVersion struct {
	// Name is the name of the Git revision, for use in messages. It is empty for the current configuration.
	Name string
	// Root is the absolute path of the root module.
	Root  string
	Tree  *config.ModuleTree
	World *eval.PlanOrStateEvaluator
	// Assignments maps the name of each root module variable that was given a value to that value. A variable that is
	// not in the map has its default value.
	Assignments map[string]RootVariableAssignment
	// ProviderVersions maps each provider's source address to its locked version. It is empty if this version of the
	// configuration has no lock file.
	ProviderVersions map[string]string
	// ReadFile returns the content that a file has in this version, given its absolute path.
	ReadFile func(name string) (content []byte, exists bool)

	blocks map[string]*EvaluatedBlock
	bodies map[hcl.Body]config.ArgumentsAndBlocks
}

// RootVariableAssignment is the value that a root variable was given.
type RootVariableAssignment struct {
	Value cty.Value
	// Attribute is the line of a variable file that set the value. It is nil if the value came from a -var option or
	// an environment variable.
	Attribute *hcl.Attribute
}

// CurrentConfigWithPlannedValues returns the current configuration, in which references to resources evaluate to their
// planned values.
func (p *RootModuleWithPlan) CurrentConfigWithPlannedValues() *EvaluatedConfigVersion {
	files := map[string][]byte{}
	readFile := func(name string) ([]byte, bool) {
		if _, isRead := files[name]; !isRead {
			files[name] = readRegularFileWithinLimit(name)
		}
		return files[name], files[name] != nil
	}
	today := &EvaluatedConfigVersion{Tree: p.Tree, Assignments: p.currentRootVariableAssignments(), ProviderVersions: p.ProviderVersions, ReadFile: readFile}
	today.initializeEvaluator(p, newResourceValueLookup(p.Plan, instanceValueAfterApply), nil)
	return today
}

// readRegularFileWithinLimit returns a file's content, or nil if the file is unreadable, is larger than maxReadFileMiB,
// or is not a regular file. It never opens a pipe.
func readRegularFileWithinLimit(name string) []byte {
	file, err := textfile.OpenRegularFile(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxReadFileMiB<<20+1))
	if err != nil || len(content) > maxReadFileMiB<<20 {
		return nil
	}
	return content
}

// CurrentConfigWithStateValues returns the current configuration, set up so that references to resources evaluate to
// their values in the state. If an expression evaluates differently here than with the planned values, the difference
// must come from another resource, a data source or a function such as timestamp(), since the source code is the same.
func (p *RootModuleWithPlan) CurrentConfigWithStateValues(current *EvaluatedConfigVersion) *EvaluatedConfigVersion {
	before := &EvaluatedConfigVersion{Tree: p.Tree, Assignments: current.Assignments, ProviderVersions: p.ProviderVersions, ReadFile: current.ReadFile}
	before.initializeEvaluator(p, newResourceValueLookup(p.Plan, instanceValueBeforeRefresh), pastResults)
	return before
}

// initializeEvaluator prepares this version of the configuration for evaluating expressions. The functions in
// functionOverrides replace the built-in Terraform functions of the same names.
func (v *EvaluatedConfigVersion) initializeEvaluator(p *RootModuleWithPlan, objects *resourceValueLookup, functionOverrides map[string]function.Function) {
	functions := funcs.LanguageFunctionsIgnoringMarks(p.Root, funcs.EngineRelease{Dialect: p.Dialect}, v.ReadFile)
	maps.Copy(functions, functionOverrides)
	v.Root = p.Root
	v.blocks = map[string]*EvaluatedBlock{}
	v.bodies = map[hcl.Body]config.ArgumentsAndBlocks{}
	v.World = &eval.PlanOrStateEvaluator{
		Root: v.Tree.Root, Functions: functions, Workspace: p.Workspace, StartDir: p.StartDir, Objects: objects.valueOfResource,
		GivenValue: func(name string) (cty.Value, bool) {
			assignment, isGiven := v.Assignments[name]
			return assignment.Value, isGiven
		},
	}
}

// pastResults maps Terraform functions that give a new result on every run, such as timestamp(), to replacements that
// return a constant. The replacements are used to work out what an expression's value was before this plan. That old
// value must be known, so that a comparison can tell which of several unknown inputs changes it.
var pastResults = map[string]function.Function{
	"timestamp":     constantFunction("2000-01-01T00:00:00Z"),
	"plantimestamp": constantFunction("2000-01-01T00:00:00Z"),
	"uuid":          constantFunction("00000000-0000-0000-0000-000000000000"),
	"bcrypt":        constantFunction("$2a$10$"),
}

// FunctionGivesNewResultOnEveryRun reports whether the function with that name gives a new result on every run.
func FunctionGivesNewResultOnEveryRun(function string) bool {
	_, isAlwaysNew := pastResults[function]
	return isAlwaysNew
}

func constantFunction(text string) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Type: cty.DynamicPseudoType},
		Type:     function.StaticReturnType(cty.String),
		Impl:     func([]cty.Value, cty.Type) (cty.Value, error) { return cty.StringVal(text), nil },
	})
}

// currentRootVariableAssignments returns the values of the root module's variables, as the plan records them. Each also
// gets the line of the variable file that sets it, but only if that line gives the same value as the plan.
func (p *RootModuleWithPlan) currentRootVariableAssignments() map[string]RootVariableAssignment {
	assignments := map[string]RootVariableAssignment{}
	given := p.VariableFiles.ValuesByVariableName()
	for name, variable := range p.Tree.Root.Variables {
		attribute, isGiven := p.VariableFiles.FindVarFileAssignment(name)
		value, isInPlan := p.Plan.Variables[name]
		switch {
		case !isInPlan && isGiven:
			// The variable was given a value but is not in the plan, as happens with ephemeral variables. Treat its
			// value as unknown.
			assignments[name] = RootVariableAssignment{Value: cty.DynamicVal}
		case !isInPlan:
		case attribute != nil && areEqualAsValuesOfVariable(variable, given[name], value):
			assignments[name] = RootVariableAssignment{Value: given[name], Attribute: attribute}
		case !isGiven && !variable.Required() && areEqualAsValuesOfVariable(variable, variable.Default, value):
		default:
			assignments[name] = RootVariableAssignment{Value: value}
		}
	}
	return assignments
}

func areEqualAsValuesOfVariable(variable *config.Variable, a, b cty.Value) bool {
	a, errA := eval.ConvertToVariableValue(variable, a)
	b, errB := eval.ConvertToVariableValue(variable, b)
	return errA == nil && errB == nil && AreEqualAfterTypeConversion(a, b)
}

// FindModuleAndResourceBlock returns the evaluation scope of the module instance that contains a resource, and the
// resource's block. The block is nil if this version of the configuration lacks it. Both are nil if it lacks the module
// instance.
func (v *EvaluatedConfigVersion) FindModuleAndResourceBlock(address addrs.ResourceInstance) (*eval.EvaluationFrame, *config.Resource) {
	frame := v.World.FrameOfModuleInstance(address.Module)
	if frame == nil {
		return nil, nil
	}
	return frame, frame.Module.Resources[address.Resource.String()]
}

// BlockOfInstance returns the evaluated block of a resource instance, or nil if this version of the configuration has
// no such instance. If the plan moves the instance, both its new and its old address are tried.
func (v *EvaluatedConfigVersion) BlockOfInstance(instance *plan.ResourceInstance) *EvaluatedBlock {
	if block, isKnown := v.blocks[instance.Address]; isKnown {
		return block
	}
	v.blocks[instance.Address] = nil
	for _, address := range []addrs.ResourceInstance{instance.Addr, instance.PreviousAddr} {
		module, resource := v.FindModuleAndResourceBlock(address)
		if resource == nil {
			continue
		}
		if frame := module.ExpandCountOrForEach(resource.CountOrForEach).FrameForInstanceKey(address.Key); frame != nil {
			v.blocks[instance.Address] = v.readBlockAndExpandDynamicBlocks(frame, resource.Body, resource.DeclRange, instance.Schema)
			break
		}
	}
	return v.blocks[instance.Address]
}

// ProviderBlock returns the configuration of the provider that an instance uses, or nil if it has no provider block.
func (v *EvaluatedConfigVersion) ProviderBlock(instance *plan.ResourceInstance) *EvaluatedBlock {
	frame, resource := v.FindModuleAndResourceBlock(instance.Addr)
	if resource == nil {
		return nil
	}
	holder, name, block := frame.Module.FindProviderBlockOfResource(resource)
	if block == nil {
		return nil
	}
	for frame.Module != holder {
		frame = frame.Caller.Top
	}
	key := frame.Address.PrefixAddress("provider." + name)
	if v.blocks[key] == nil {
		v.blocks[key] = v.readBlockAndExpandDynamicBlocks(frame, block.Body, block.DeclRange, nil)
	}
	return v.blocks[key]
}
