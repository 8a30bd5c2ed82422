package watch

import (
	"os"
	"runtime"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// learnSecrets gathers every secret that the run has shown us. It decodes a lot, so it is done
// only when there is something to print.
func (r *run) learnSecrets(calls []*record.Call) {
	r.secrets.AddEnviron(os.Environ())
	r.learnVariables()
	parallel.Each(runtime.GOMAXPROCS(0), calls, func(call *record.Call) error {
		schema, err := call.Schema()
		mode := call.Mode()
		if err != nil || mode != protocol.ProviderConfig && mode != protocol.Ephemeral && !schema.HoldsSecret() {
			return err
		}
		values, err := call.Values()
		if err != nil {
			return err
		}
		for _, object := range []cty.Value{values.Config, values.Prior, values.Result} {
			r.secrets.AddFields(schema, object, mode != protocol.Managed && mode != protocol.Data)
		}
		if mode == protocol.Ephemeral {
			r.learnComputed(values)
		}
		return nil
	})
}

// learnComputed takes all that an ephemeral resource produced for secret, marked or not.
func (r *run) learnComputed(values record.Values) {
	for _, field := range values.Schema.Fields {
		if field.Computed && !values.Result.IsNull() {
			r.secrets.AddValue(values.Result.GetAttr(field.Name))
		}
	}
}

func (r *run) learnVariables() {
	var options []config.VarOption
	for _, flag := range r.Invocation.Flags {
		if flag.Name == "var" || flag.Name == "var-file" {
			options = append(options, config.VarOption{IsFile: flag.Name == "var-file", Text: flag.Value})
		}
	}
	assignments, _ := config.ReadValues(r.Invocation.Root, r.tree.Root, os.Environ(), options)
	for _, assignment := range assignments {
		if variable := r.tree.Root.Variables[assignment.Name]; variable != nil && (variable.Sensitive || variable.Ephemeral) {
			r.secrets.AddValue(assignment.Value)
		}
	}
	for module := range r.tree.Root.All() {
		for _, variable := range module.Variables {
			if (variable.Sensitive || variable.Ephemeral) && !variable.Required() {
				r.secrets.AddValue(variable.Default)
			}
		}
	}
}

// schemaOf returns nil for a resource of a provider that we do not serve.
func (r *run) schemaOf(resource *config.Resource) *protocol.Block {
	for _, s := range r.providers {
		if schemas, err := s.observed.Schemas(); err == nil && s.locked.Matches(resource.Provider) {
			block, _ := schemas.Block(resource.Mode.InProtocol(), resource.Type)
			return block
		}
	}
	// The engine's own terraform_data passes its input on, marks and all.
	if resource.Type == "terraform_data" {
		return protocol.NewBlock(&protocol.Field{Name: "input", Type: cty.DynamicPseudoType})
	}
	return nil
}
