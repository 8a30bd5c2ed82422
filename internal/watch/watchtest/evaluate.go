package watchtest

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// resourceInstance is one instance of a resource, with its configuration evaluated.
type resourceInstance struct {
	addr     addrs.ResourceInstance
	resource *config.Resource
	config   cty.Value
}

func (r resourceInstance) address() string { return r.addr.String() }

// forEachResourceInstance evaluates the configuration and calls visit for every resource instance. What visit returns
// becomes the instance's value in references to it.
func (w *fakeTerraform) forEachResourceInstance(visit func(resourceInstance) cty.Value) {
	w.evaluateResourceInstances(func(instance *eval.ResourceInstance) cty.Value {
		w.failTestOnError(instance.Err)
		value, _ := instance.Config.UnmarkDeep()
		return visit(resourceInstance{instance.Addr, instance.Object.Resource, value})
	})
}

// providerConfig returns the configuration of the provider that the resources use.
func (w *fakeTerraform) providerConfig() cty.Value {
	value := eval.EmptyBlockValue(providerSchema)
	w.evaluateResourceInstances(func(instance *eval.ResourceInstance) cty.Value {
		if instance.Provider.Block != nil {
			value, _ = instance.Provider.Config.UnmarkDeep()
		}
		return cty.DynamicVal
	})
	return value
}

func (w *fakeTerraform) evaluateResourceInstances(visit func(*eval.ResourceInstance) cty.Value) {
	program, diags := eval.Compile(w.tree.Root, eval.CompileOptions{
		Dir:            w.root,
		Actual:         &eval.WorkspaceAndWorkingDir{},
		ResourceSchema: func(*config.Resource) *protocol.BlockSchema { return w.schema },
		ProviderSchema: func(string) *protocol.BlockSchema { return providerSchema },
	})
	if diags.HasErrors() {
		w.t.Fatal(diags)
	}
	program.EvaluateAllResourceInstances(w.inputVariableValue, visit)
}

func (w *fakeTerraform) inputVariableValue(variable *eval.Declaration) *eval.HashedValue {
	source, isGiven := w.Variables[variable.Name]
	if !isGiven {
		return eval.VariableDefaultValue(variable)
	}
	value, err := eval.ConvertToVariableValue(variable.Variable, providertest.ValueFromHCL(source))
	w.failTestOnError(err)
	return eval.NewHashedValue(value)
}
