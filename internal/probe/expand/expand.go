// Package expand lists the resource instances of a root module, and evaluates their configurations as Terraform would.
// It tracks which values are secret, and which come from outside the .tf files, such as input variables. Any value that
// this package cannot evaluate is returned as unknown.
//
// This evaluation could differ from Terraform's. So the caller compares each instance's configuration with the one that
// a real `terraform plan` sent to the provider.
package expand

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

// Options holds everything besides the module's source code that is needed to evaluate the module.
type Options struct {
	Invocation engine.Invocation
	Engine     funcs.EngineRelease
	// Schema looks up the schema of a resource type or provider. It returns nil if tfwitness does not run that
	// provider, or the type is unknown.
	Schema func(source string, mode protocol.SchemaKind, typeName string) *protocol.BlockSchema
	// Planned returns a resource instance's planned attribute values from a real `terraform plan`, or an unknown value
	// if there are none. It is called once for each instance, after the calls for the instances that it depends on.
	Planned func(*Instance) cty.Value
}

// ExpandedRootModule is a root module whose count and for_each arguments have been expanded into instances.
type ExpandedRootModule struct {
	// Unexpanded lists the resources and module calls that could not be expanded into instances, because tfwitness
	// cannot evaluate their count or for_each.
	Unexpanded []finding.Unverified
	// Variables holds the values of the root module's variables, with their cty marks removed.
	Variables map[string]cty.Value

	options   Options
	tree      *config.ModuleTree
	inputs    map[string]*eval.HashedValue
	expansion *eval.ExpandedModuleTree
	instances map[*eval.ResourceInstance]*Instance
}

// Instance is one instance of a managed resource or a data source.
type Instance struct {
	Address  string
	Resource *config.Resource
	// Schema is the schema of the resource type. It is nil if tfwitness does not run the provider.
	Schema *protocol.BlockSchema
	// Needs holds the instances that this instance refers to, or names in depends_on.
	Needs []*Instance
	// Protection is the lifecycle setting that forbids destroying the resource, such as prevent_destroy. A setting that
	// cannot be evaluated counts as forbidding it. Protection is "" if the resource may be destroyed.
	Protection DestroyProtection
	// Planned is the instance's configuration as evaluated at plan time. If the evaluation failed, Planned is empty and
	// Err holds the error.
	Planned ValueWithSensitivityMarks
	Err     error
	// Provider is the provider configuration that the instance uses.
	Provider ProviderConfig

	evaluated *eval.ResourceInstance
}

// ProviderConfig is a provider configuration. It comes from a provider block, or is the empty configuration that
// Terraform assumes when there is no such block.
type ProviderConfig struct {
	// Name is the configuration's address, such as "aws", "aws.west" or "module.network.aws".
	Name string
	// Block is the provider block. It is nil if the provider is configured only by environment variables.
	Block *config.ProviderBlock
	// ValueWithSensitivityMarks holds the evaluated arguments of the provider block. The value is unknown if the block
	// cannot be evaluated.
	ValueWithSensitivityMarks
}

// EvaluateRootModule evaluates a root module and expands its resources into instances. Call it only after Terraform has
// planned the module without an error.
func EvaluateRootModule(tree *config.ModuleTree, options Options) (*ExpandedRootModule, error) {
	m := &ExpandedRootModule{options: options, tree: tree, instances: map[*eval.ResourceInstance]*Instance{}}
	if err := m.readVariables(); err != nil {
		return nil, err
	}
	return m, parallel.RunRecoveringPanic(m.expandResourceInstances)
}

func (m *ExpandedRootModule) expandResourceInstances() error {
	in := m.options.Invocation
	program, diags := eval.Compile(m.tree.Root, eval.CompileOptions{
		Dir:    in.Root,
		Engine: m.options.Engine,
		Actual: &eval.WorkspaceAndWorkingDir{Workspace: in.Workspace(), StartDir: in.StartDir},
		ResourceSchema: func(r *config.Resource) *protocol.BlockSchema {
			return m.options.Schema(r.Provider, r.ProviderSchemaKind(), r.Type)
		},
		ProviderSchema: m.providerSchema,
	})
	if diags.HasErrors() {
		return fmt.Errorf("tfwitness cannot evaluate the configuration: %s", diags[0].Summary)
	}
	m.expansion = program.EvaluateAllResourceInstances(func(variable *eval.Declaration) *eval.HashedValue { return m.inputs[variable.Name] }, m.addResourceInstance)
	for _, address := range m.expansion.Unexpanded {
		m.Unexpanded = append(m.Unexpanded, finding.Unverified{Address: address, Reason: "tfwitness cannot evaluate its count or for_each"})
	}
	return nil
}

func (m *ExpandedRootModule) providerSchema(providerSource string) *protocol.BlockSchema {
	return m.options.Schema(providerSource, protocol.ProviderConfig, "")
}

// addResourceInstance records a newly evaluated resource instance. It returns the object that Terraform planned for the
// instance, which it gets from the caller's Options.Planned callback.
func (m *ExpandedRootModule) addResourceInstance(evaluated *eval.ResourceInstance) (plannedObject cty.Value) {
	resource := evaluated.Object.Resource
	instance := &Instance{
		Address:    evaluated.Addr.String(),
		Resource:   resource,
		Schema:     evaluated.Object.Schema,
		Protection: destroyProtectionOf(resource),
		Err:        evaluated.Err,
		Provider:   m.providerConfig(resource, evaluated.Provider),
		evaluated:  evaluated,
	}
	m.instances[evaluated] = instance
	for _, need := range evaluated.Needs {
		instance.Needs = append(instance.Needs, m.instances[need])
	}
	if instance.Schema == nil {
		instance.Err = fmt.Errorf("tfwitness does not run its provider, %s", resource.Provider)
	}
	if instance.Err == nil {
		instance.Planned = newValueWithSensitivityMarks(instance.Schema, evaluated.Config)
	}
	object := m.options.Planned(instance)
	return instance.valueWhenReferencedInExpressions(instance.Planned.ReplaceValueKeepingMarks(object))
}

func (m *ExpandedRootModule) providerConfig(resource *config.Resource, evaluated eval.ProviderConfig) ProviderConfig {
	schema := m.providerSchema(resource.Provider)
	if evaluated.Block == nil && schema != nil {
		evaluated.Config = eval.EmptyBlockValue(schema)
	}
	return ProviderConfig{Name: evaluated.Name, Block: evaluated.Block, ValueWithSensitivityMarks: newValueWithSensitivityMarks(schema, evaluated.Config)}
}

// valueWhenReferencedInExpressions returns the value that an expression such as aws_vpc.main gets when it refers to this
// instance. That value is the given object, with cty marks on the parts that are secret or come from a data source.
func (i *Instance) valueWhenReferencedInExpressions(object ValueWithSensitivityMarks) cty.Value {
	if i.Resource.Mode == addrs.Data {
		return object.toCtyWithMarks().Mark(funcs.Outside)
	}
	return object.toCtyWithMarks()
}

// EvaluateInstanceConfig evaluates a resource instance's configuration. objectOfDependency supplies the object of each
// instance that the configuration refers to. The method is safe for concurrent use.
func (m *ExpandedRootModule) EvaluateInstanceConfig(instance *Instance, objectOfDependency func(*Instance) ValueWithSensitivityMarks) (evaluated ValueWithSensitivityMarks, err error) {
	err = parallel.RunRecoveringPanic(func() error {
		marked, err := m.expansion.ReevaluateInstanceConfig(instance.evaluated, func(need *eval.ResourceInstance) cty.Value {
			return m.instances[need].valueWhenReferencedInExpressions(objectOfDependency(m.instances[need]))
		})
		if err == nil {
			evaluated = newValueWithSensitivityMarks(instance.Schema, marked)
		}
		return err
	})
	return evaluated, err
}

// DestroyProtection is a lifecycle setting, such as prevent_destroy, that keeps Terraform from destroying an object.
type DestroyProtection string

// These are the lifecycle settings that prevent a destroy. Each constant's value is the setting as it is written in a
// .tf file.
const (
	PreventDestroy DestroyProtection = "prevent_destroy"
	NoDestroy      DestroyProtection = "destroy = false"
)

func destroyProtectionOf(resource *config.Resource) DestroyProtection {
	switch {
	case !isUnsetOrEqualTo(resource.Destroy, cty.True):
		return NoDestroy
	case !isUnsetOrEqualTo(resource.PreventDestroy, cty.False):
		return PreventDestroy
	default:
		return ""
	}
}

// isUnsetOrEqualTo reports whether a lifecycle setting is omitted, or is a constant that equals want.
func isUnsetOrEqualTo(setting hcl.Expression, want cty.Value) bool {
	if setting == nil {
		return true
	}
	value, _ := setting.Value(nil)
	return value.RawEquals(want)
}
