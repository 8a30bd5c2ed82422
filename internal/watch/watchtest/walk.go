package watchtest

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

var providerSchema = protocol.NewBlockSchema(
	&protocol.AttributeOrBlockSchema{Name: "endpoint", Type: cty.String, Optional: true},
	&protocol.AttributeOrBlockSchema{Name: "token", Type: cty.String, Optional: true},
)

// instanceInState is one resource instance in the state.
type instanceInState struct {
	resourceInstance
	value   cty.Value
	tainted bool
}

// fakeTerraform makes the provider calls that the real Terraform would make in one run.
type fakeTerraform struct {
	*SimulatedProject
	tree     *config.ModuleTree
	provider *record.Provider
	log      *record.CallLog
	// instance is the simulated provider process that currently receives the calls. As in Terraform, the plan phase and
	// the apply phase each get a new process.
	instance *record.ProviderProcess
}

// Call forwards a gRPC call to the fake provider, and records the request and the response.
func (w *fakeTerraform) Call(ctx context.Context, rpc protocol.RPC, request []byte) ([]byte, error) {
	start := time.Now()
	response, err := w.Provider.Call(ctx, rpc, request)
	w.log.Record(w.instance, rpc, start, request, append([]byte{}, response...))
	return response, err
}

func (w *fakeTerraform) configureProvider() client.Client {
	w.instance = &record.ProviderProcess{Provider: w.provider, Caller: w.Provider}
	encoded, err := providerSchema.EncodeValue(w.providerConfig())
	w.failTestOnError(err)
	w.failTestOnError(protocol.InvokeProviderRPC(w.t.Context(), w, protocol.Configure, &pb.ConfigureRequest{Config: encoded}, &pb.DiagnosticsResponse{}))
	return client.Client{Caller: w, Schemas: w.Provider.Schemas}
}

// run simulates a plan, followed by an apply if that is the command. It returns whether the real Terraform would
// have succeeded.
func (w *fakeTerraform) run(in engine.Invocation) (succeeded bool) {
	state := maps.Clone(w.state)
	// Terraform does not repeat the plan phase when it applies a saved plan. This simulation has to, so in that case it
	// records the provider calls of the plan phase in a log that is thrown away.
	log := w.log
	if in.SavedPlanPath() != "" {
		w.log = &record.CallLog{}
	}
	provider := w.configureProvider()
	changes := map[string]bool{}
	seen := map[string]bool{}
	w.forEachResourceInstance(func(r resourceInstance) cty.Value {
		seen[r.address()] = true
		stored := state[r.address()]
		stored.resourceInstance = r
		if stored.value.IsNull() {
			stored.value = compare.Absent
		} else {
			read, err := provider.ReadResource(w.t.Context(), client.ResourceState{Type: Type, Value: stored.value})
			w.failTestOnError(err)
			stored.value = read.Value
		}
		state[r.address()] = stored
		planned, replace := w.plan(provider, r, stored.value, in.FlagValue("replace") == r.address())
		changes[r.address()] = replace || !planned.RawEquals(stored.value)
		return planned
	})
	for address, orphan := range state {
		if !seen[address] {
			_, err := provider.ReadResource(w.t.Context(), client.ResourceState{Type: Type, Value: orphan.value})
			w.failTestOnError(err)
		}
	}
	if in.IsBoolFlagSet("destroy") {
		clear(seen)
	}
	if out := in.FlagValue("out"); out != "" {
		w.savePlan(in.AbsolutePath(out), state)
	}
	w.log = log
	if in.Command != "apply" {
		return true
	}

	w.state, provider, succeeded = state, w.configureProvider(), true
	for _, address := range slices.Sorted(maps.Keys(state)) {
		if !seen[address] {
			w.apply(state[address].value, compare.Absent, compare.Absent)
			delete(state, address)
		}
	}
	w.forEachResourceInstance(func(r resourceInstance) cty.Value {
		if !seen[r.address()] {
			return compare.Absent
		}
		prior := state[r.address()].value
		if !changes[r.address()] {
			return prior
		}
		planned, replace := w.plan(provider, r, prior, in.FlagValue("replace") == r.address())
		if replace {
			prior = w.apply(prior, compare.Absent, compare.Absent)
		}
		applied := instanceInState{resourceInstance: r, value: w.apply(prior, planned, r.config), tainted: r.address() == w.FailsAfter}
		state[r.address()] = applied
		succeeded = succeeded && !applied.tainted
		return applied.value
	})
	return succeeded
}

func (w *fakeTerraform) plan(provider client.Client, r resourceInstance, prior cty.Value, forceReplacement bool) (planned cty.Value, replace bool) {
	var ignored []cty.Path
	if !prior.IsNull() {
		ignored = r.resource.IgnoreChangesPaths()
	}
	plan, err := provider.Plan(w.t.Context(), client.ResourceState{Type: Type, Value: prior}, r.config, ignored)
	w.failTestOnError(err)
	replace = len(plan.Replace) > 0 || forceReplacement
	if replace {
		plan, err = provider.Plan(w.t.Context(), client.ResourceState{Type: Type, Value: compare.Absent}, r.config, nil)
		w.failTestOnError(err)
	}
	return plan.Planned, replace
}

func (w *fakeTerraform) apply(prior, planned, configuration cty.Value) cty.Value {
	encode := func(value cty.Value) *pb.DynamicValue {
		encoded, err := w.schema.EncodeValue(value)
		w.failTestOnError(err)
		return encoded
	}
	var response pb.ApplyResponse
	w.failTestOnError(
		protocol.InvokeProviderRPC(
			w.t.Context(),
			w,
			protocol.Apply,
			&pb.ApplyRequest{TypeName: Type, Prior: encode(prior), Planned: encode(planned), Config: encode(configuration)},
			&response,
		),
	)
	applied, err := w.schema.DecodeValue(response.GetState())
	w.failTestOnError(err)
	return applied
}

// savePlan writes a minimal plan file. It holds only the state, and a random comment that makes each plan file unique.
func (e *SimulatedProject) savePlan(path string, state map[string]instanceInState) {
	var saved bytes.Buffer
	archive := zip.NewWriter(&saved)
	member, err := archive.Create("tfstate")
	e.failTestOnError(err)
	_, err = member.Write(e.stateFile(state))
	e.failTestOnError(errors.Join(err, archive.SetComment(rand.Text()), archive.Close()))
	e.failTestOnError(os.WriteFile(path, saved.Bytes(), 0o644))
}

// stateFile encodes the state as the JSON of a state file. It marks nothing as sensitive.
func (e *SimulatedProject) stateFile(state map[string]instanceInState) []byte {
	type instance struct {
		IndexKey   json.RawMessage `json:"index_key,omitempty"`
		Status     string          `json:"status,omitempty"`
		Attributes json.RawMessage `json:"attributes"`
	}
	type resource struct {
		Module, Mode, Type, Name string
		Instances                []instance
	}
	var resources []resource
	for _, address := range slices.Sorted(maps.Keys(state)) {
		if state[address].value.IsNull() {
			continue
		}
		stored := state[address]
		attributes, err := ctyjson.Marshal(stored.value, e.schema.Type)
		e.failTestOnError(err)
		entry := instance{Attributes: attributes}
		if key := stored.addr.Key; key != addrs.NoKey {
			entry.IndexKey, err = ctyjson.Marshal(key, key.Type())
			e.failTestOnError(err)
		}
		if stored.tainted {
			entry.Status = "tainted"
		}
		resources = append(resources, resource{stored.addr.Module.String(), "managed", Type, stored.resource.Name, []instance{entry}})
	}
	encoded, err := json.Marshal(struct{ Resources []resource }{resources})
	e.failTestOnError(err)
	return encoded
}
