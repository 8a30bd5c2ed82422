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
func (w *fakeEngine) forEachResourceInstance(visit func(resourceInstance) cty.Value) {
	w.evaluateResourceInstances(func(instance *eval.ResourceInstance) cty.Value {
		w.failTestOnError(instance.Err)
		value, _ := instance.Config.UnmarkDeep()
		return visit(resourceInstance{instance.Addr, instance.Object.Resource, value})
	})
}

// providerConfig returns the configuration of the provider that the resources use.
func (w *fakeEngine) providerConfig() cty.Value {
	value := eval.EmptyBody(providerSchema)
	w.evaluateResourceInstances(func(instance *eval.ResourceInstance) cty.Value {
		if instance.Provider.Block != nil {
			value, _ = instance.Provider.Config.UnmarkDeep()
		}
		return cty.DynamicVal
	})
	return value
}

func (w *fakeEngine) evaluateResourceInstances(visit func(*eval.ResourceInstance) cty.Value) {
	program, diags := eval.Compile(w.tree.Root, eval.Environment{
		Dir:            w.root,
		Actual:         &eval.WorkspaceAndWorkingDir{},
		ResourceSchema: func(*config.Resource) *protocol.Block { return w.schema },
		ProviderSchema: func(string) *protocol.Block { return providerSchema },
	})
	if diags.HasErrors() {
		w.t.Fatal(diags)
	}
	program.EvaluateAllResourceInstances(w.inputVariableValue, visit)
}

func (w *fakeEngine) inputVariableValue(variable *eval.Object) *eval.Value {
	source, isGiven := w.Variables[variable.Name]
	if !isGiven {
		return eval.DefaultValue(variable)
	}
	value, err := eval.ConvertToVariableValue(variable.Variable, providertest.Value(source))
	w.failTestOnError(err)
	return eval.NewValue(value)
}
