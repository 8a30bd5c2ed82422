// Package source evaluates a configuration with the objects of a plan: as it is today, and as it was in earlier
// Git revisions. Comparing two such versions shows what has made a value change.
package source

import (
	"io"
	"maps"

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

// maxReadFileMiB is the size of the largest file that a function such as filesha256 is evaluated for.
const maxReadFileMiB = 32

// Project is a root module together with a plan that was made for it.
type Project struct {
	// Root is the absolute path of the root module, and StartDir that of the folder in which the engine was started.
	Root, StartDir string
	// Home is the folder at which Git knows the root module. It differs from Root under Terragrunt, which runs the
	// engine in a copy.
	Home      string
	Workspace string
	Dialect   config.Dialect
	Tree      *config.Tree
	Plan      *plan.Plan
	// VariableFiles says where the root variables got their values, and NamedVariableFiles lists the -var-file options.
	VariableFiles      *config.VariableFiles
	NamedVariableFiles []string
	// ProviderVersions holds the locked version of each provider, by its source address.
	ProviderVersions map[string]string
}

// Version is one version of a configuration, evaluated with one set of objects. It is not safe for concurrent use.
type Version struct {
	// Name is that of the Git revision, as a message gives it. It is empty for today's source.
	Name string
	// Root is the absolute path of the root module.
	Root  string
	Tree  *config.Tree
	World *eval.World
	// Assignments holds the root variables that were given a value. The others have their defaults.
	Assignments map[string]Assignment
	// ProviderVersions is empty if the version has no lock file.
	ProviderVersions map[string]string
	// ReadFile returns the content that a file has in this version, given its absolute path.
	ReadFile func(name string) (content []byte, exists bool)

	blocks map[string]*Block
	bodies map[hcl.Body]config.Body
}

// Assignment is the value that a root variable was given.
type Assignment struct {
	Value cty.Value
	// Attribute is the line of a variable file that gave it. It is nil for an option or an environment variable.
	Attribute *hcl.Attribute
}

// Today returns today's source with the objects that the plan will leave.
func (p *Project) Today() *Version {
	files := map[string][]byte{}
	readFile := func(name string) ([]byte, bool) {
		if _, isRead := files[name]; !isRead {
			files[name] = readRegularFileWithinLimit(name)
		}
		return files[name], files[name] != nil
	}
	today := &Version{Tree: p.Tree, Assignments: p.todaysAssignments(), ProviderVersions: p.ProviderVersions, ReadFile: readFile}
	today.start(p, newObjects(p.Plan, plannedObject), nil)
	return today
}

// readRegularFileWithinLimit returns nil for anything but a regular file within the limit. A pipe is never opened.
func readRegularFileWithinLimit(name string) []byte {
	file, err := textfile.OpenRegular(name)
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

// BeforeThePlan returns today's source with the objects that the state held. Whatever differs between this version
// and today's comes from another resource, from a data source or from a function such as timestamp.
func (p *Project) BeforeThePlan(today *Version) *Version {
	before := &Version{Tree: p.Tree, Assignments: today.Assignments, ProviderVersions: p.ProviderVersions, ReadFile: today.ReadFile}
	before.start(p, newObjects(p.Plan, storedObject), pastResults)
	return before
}

// start makes the version ready to evaluate. overrides replaces some of the language's functions.
func (v *Version) start(p *Project, objects *instanceObjects, overrides map[string]function.Function) {
	functions := funcs.UnmarkedTable(p.Root, funcs.EngineRelease{Dialect: p.Dialect}, v.ReadFile)
	maps.Copy(functions, overrides)
	v.Root = p.Root
	v.blocks = map[string]*Block{}
	v.bodies = map[hcl.Body]config.Body{}
	v.World = &eval.World{
		Root: v.Tree.Root, Functions: functions, Workspace: p.Workspace, StartDir: p.StartDir, Objects: objects.of,
		GivenValue: func(name string) (cty.Value, bool) {
			assignment, isGiven := v.Assignments[name]
			return assignment.Value, isGiven
		},
	}
}

// pastResults stands in for the functions that give a new result on every run. An earlier run had known results,
// which lets a comparison tell which of several unknown inputs reaches a value.
var pastResults = map[string]function.Function{
	"timestamp":     constantFunction("2000-01-01T00:00:00Z"),
	"plantimestamp": constantFunction("2000-01-01T00:00:00Z"),
	"uuid":          constantFunction("00000000-0000-0000-0000-000000000000"),
	"bcrypt":        constantFunction("$2a$10$"),
}

// IsAlwaysNew reports whether the function with that name gives a new result on every run.
func IsAlwaysNew(function string) bool {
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

// todaysAssignments takes each value from the plan, and keeps a line of a variable file only if it gives that value.
func (p *Project) todaysAssignments() map[string]Assignment {
	assignments := map[string]Assignment{}
	given := p.VariableFiles.Values()
	for name, variable := range p.Tree.Root.Variables {
		attribute, isGiven := p.VariableFiles.LookUp(name)
		value, isInPlan := p.Plan.Variables[name]
		switch {
		case !isInPlan && isGiven:
			// The plan leaves out an ephemeral variable.
			assignments[name] = Assignment{Value: cty.DynamicVal}
		case !isInPlan:
		case attribute != nil && isSameForVariable(variable, given[name], value):
			assignments[name] = Assignment{Value: given[name], Attribute: attribute}
		case !isGiven && !variable.Required() && isSameForVariable(variable, variable.Default, value):
		default:
			assignments[name] = Assignment{Value: value}
		}
	}
	return assignments
}

func isSameForVariable(variable *config.Variable, a, b cty.Value) bool {
	a, errA := eval.ConvertToVariableValue(variable, a)
	b, errB := eval.ConvertToVariableValue(variable, b)
	return errA == nil && errB == nil && Same(a, b)
}

// Resource returns the frame of an instance's module, and the resource's block there. The block is nil if this
// version does not have it, and both are nil if it does not have that instance of the module.
func (v *Version) Resource(address addrs.ResourceInstance) (*eval.Frame, *config.Resource) {
	frame := v.World.ModuleFrame(address.Module)
	if frame == nil {
		return nil, nil
	}
	return frame, frame.Module.Resources[address.Resource.String()]
}

// Block returns the configuration of a resource instance, or nil if this version has no such instance.
// An instance that the plan moves is looked for under both of its addresses.
func (v *Version) Block(instance *plan.Instance) *Block {
	if block, isKnown := v.blocks[instance.Address]; isKnown {
		return block
	}
	v.blocks[instance.Address] = nil
	for _, address := range []addrs.ResourceInstance{instance.Addr, instance.PreviousAddr} {
		module, resource := v.Resource(address)
		if resource == nil {
			continue
		}
		if frame := module.Expand(resource.Repetition).Frame(address.Key); frame != nil {
			v.blocks[instance.Address] = v.readBlock(frame, resource.Body, resource.DeclRange, instance.Schema)
			break
		}
	}
	return v.blocks[instance.Address]
}

// ProviderBlock returns the configuration of the provider that an instance uses, or nil if it has no provider block.
func (v *Version) ProviderBlock(instance *plan.Instance) *Block {
	frame, resource := v.Resource(instance.Addr)
	if resource == nil {
		return nil
	}
	holder, name, block := frame.Module.ProviderFor(resource)
	if block == nil {
		return nil
	}
	for frame.Module != holder {
		frame = frame.Caller.Top
	}
	key := frame.Address.Qualify("provider." + name)
	if v.blocks[key] == nil {
		v.blocks[key] = v.readBlock(frame, block.Body, block.DeclRange, nil)
	}
	return v.blocks[key]
}
