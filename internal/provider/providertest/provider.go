// Package providertest is a provider that lives in memory, for fast tests of whatever talks to
// one. It answers encoded requests, so the real client and the real record of calls run against it.
//
// Only tests import it.
package providertest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/proto"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Resource is one type of the provider. With only a schema it behaves well; each function that is
// set gives it a habit or a fault.
type Resource struct {
	Schema *protocol.Block
	// Mode is protocol.Managed unless set.
	Mode protocol.Mode
	// Legacy makes it answer as the older SDK does.
	Legacy bool
	// ForceNew lists the arguments whose change replaces the object.
	ForceNew []string

	// ID returns the id by which the API knows an object. Unless it is set, that is the object's name.
	ID func(object cty.Value) string
	// Validate returns the diagnostics for a configuration.
	Validate func(config cty.Value) []*pb.Diagnostic
	// Plan changes the engine's proposal. prior is null for a new object.
	Plan func(prior, proposed cty.Value) cty.Value
	// Store changes what the API keeps of a write. old is null for a new object.
	Store func(old, written cty.Value) cty.Value
	// Read changes what is read back of the stored object, or fails the read.
	Read func(stored cty.Value) (cty.Value, error)
	// Answer changes what an apply answers, and not what the API keeps.
	Answer func(written cty.Value) cty.Value
	// Lingers says of an object whether its destroy succeeds without removing it.
	Lingers func(old cty.Value) bool
	// Unread lists the arguments that a read leaves as the state has them.
	Unread []string
	// Refuse returns the API's errors for a write. written is null for a destroy, and old for a new object.
	Refuse func(old, written cty.Value) []*pb.Diagnostic
}

// Provider is a protocol.Caller whose API is a map. It is safe for concurrent use.
type Provider struct {
	Schemas *protocol.Schemas

	resources map[string]Resource

	mu      sync.Mutex
	objects map[string]cty.Value
	calls   map[protocol.RPC]int
}

// New returns a provider with the given types, by name.
func New(resources map[string]Resource) *Provider {
	p := &Provider{Schemas: protocol.NewSchemas(protocol.V6, nil), resources: resources, objects: map[string]cty.Value{}, calls: map[protocol.RPC]int{}}
	for name, resource := range resources {
		p.Schemas.Predefine(resource.Mode, name, resource.Schema)
	}
	return p
}

// Client returns a client of the provider.
func (p *Provider) Client() client.Client { return client.Client{Caller: p, Schemas: p.Schemas} }

// Calls returns how many calls of a kind it has answered.
func (p *Provider) Calls(rpc protocol.RPC) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.calls[rpc]
}

// Put changes an object behind the provider's back. A null object removes the one with that id.
func (p *Provider) Put(typeName, id string, object cty.Value) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.objects[typeName+" "+id] = object
}

// Stored names the objects that the API holds, as "TYPE ID", sorted.
func (p *Provider) Stored() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.objects)), func(key string) bool { return p.objects[key].IsNull() })
}

// Get returns the object that the API holds under an id, or null.
func (p *Provider) Get(typeName, id string) cty.Value {
	p.mu.Lock()
	defer p.mu.Unlock()
	if object, found := p.objects[typeName+" "+id]; found {
		return object
	}
	return compare.Absent
}

// Call answers one encoded request.
func (p *Provider) Call(ctx context.Context, rpc protocol.RPC, request []byte) ([]byte, error) {
	p.mu.Lock()
	p.calls[rpc]++
	p.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	switch rpc {
	case protocol.Configure, protocol.ValidateProvider, protocol.Stop:
		return nil, nil
	case protocol.ValidateResource, protocol.ValidateDataSource, protocol.ValidateEphemeral:
		return answer(request, &pb.ConfigRequest{}, p.validate)
	case protocol.Read:
		return answer(request, &pb.ReadRequest{}, p.read)
	case protocol.ReadDataSource:
		return answer(request, &pb.ConfigRequest{}, p.readData)
	case protocol.Plan:
		return answer(request, &pb.PlanRequest{}, p.plan)
	case protocol.Apply:
		return answer(request, &pb.ApplyRequest{}, p.apply)
	default:
		return nil, fmt.Errorf("the provider in memory does not answer %s", protocol.V6.Method(rpc))
	}
}

func answer[Request proto.Message](encoded []byte, request Request, serve func(Request) proto.Message) ([]byte, error) {
	if err := proto.Unmarshal(encoded, request); err != nil {
		return nil, err
	}
	return proto.Marshal(serve(request))
}

func (p *Provider) validate(request *pb.ConfigRequest) proto.Message {
	resource := p.resources[request.GetTypeName()]
	if resource.Validate == nil {
		return &pb.DiagnosticsResponse{}
	}
	return &pb.DiagnosticsResponse{Diagnostics: resource.Validate(resource.decode(request.GetConfig()))}
}

func (p *Provider) read(request *pb.ReadRequest) proto.Message {
	resource := p.resources[request.GetTypeName()]
	stored := p.Get(request.GetTypeName(), resource.idOf(resource.decode(request.GetState())))
	if resource.Read != nil && !stored.IsNull() {
		var err error
		if stored, err = resource.Read(stored); err != nil {
			return &pb.ReadResponse{Diagnostics: []*pb.Diagnostic{Error(nil, err.Error(), "")}}
		}
	}
	for _, name := range resource.Unread {
		if !stored.IsNull() {
			stored = With(stored, name, resource.decode(request.GetState()).GetAttr(name))
		}
	}
	return &pb.ReadResponse{State: resource.encode(stored)}
}

// readData answers with the configuration, and its name as the id.
func (p *Provider) readData(request *pb.ConfigRequest) proto.Message {
	resource := p.resources[request.GetTypeName()]
	config := resource.decode(request.GetConfig())
	return &pb.StateResponse{State: resource.encode(With(config, "id", cty.StringVal(resource.idOf(config))))}
}

func (p *Provider) plan(request *pb.PlanRequest) proto.Message {
	resource := p.resources[request.GetTypeName()]
	prior := resource.decode(request.GetPrior())
	planned := resource.decode(request.GetProposed())
	if prior.IsNull() && resource.Schema.Field("id") != nil {
		planned = With(planned, "id", cty.UnknownVal(cty.String))
	}
	if resource.Plan != nil {
		planned = resource.Plan(prior, planned)
	}
	response := &pb.PlanResponse{State: resource.encode(planned), LegacyTypeSystem: resource.Legacy}
	for _, name := range resource.ForceNew {
		if !prior.IsNull() && !compare.Equal(prior.GetAttr(name), planned.GetAttr(name)) {
			response.RequiresReplace = append(response.RequiresReplace, protocol.EncodePath(cty.GetAttrPath(name)))
		}
	}
	return response
}

// apply answers with what was planned, as a provider does that does not read after its write.
func (p *Provider) apply(request *pb.ApplyRequest) proto.Message {
	resource := p.resources[request.GetTypeName()]
	prior := resource.decode(request.GetPrior())
	written := resource.decode(request.GetPlanned())
	if resource.Refuse != nil {
		if errs := resource.Refuse(prior, written); len(errs) > 0 {
			return &pb.ApplyResponse{State: resource.encode(prior), Diagnostics: errs}
		}
	}
	if written.IsNull() {
		if resource.Lingers == nil || !resource.Lingers(prior) {
			p.Put(request.GetTypeName(), resource.idOf(prior), compare.Absent)
		}
		return &pb.ApplyResponse{}
	}
	if resource.Schema.Field("id") != nil {
		written = With(written, "id", cty.StringVal(resource.idOf(written)))
	}
	written = cty.UnknownAsNull(written)
	stored := written
	if resource.Store != nil {
		stored = resource.Store(p.Get(request.GetTypeName(), resource.idOf(written)), written)
	}
	p.Put(request.GetTypeName(), resource.idOf(written), stored)
	if resource.Answer != nil {
		written = resource.Answer(written)
	}
	return &pb.ApplyResponse{State: resource.encode(written)}
}

func (r Resource) idOf(object cty.Value) string {
	if r.ID != nil {
		return r.ID(object)
	}
	if name := compare.Follow(object, cty.GetAttrPath("name")); compare.Present(name) {
		return name.AsString()
	}
	return ""
}

func (r Resource) decode(value *pb.DynamicValue) cty.Value { return must(r.Schema.Decode(value)) }

func (r Resource) encode(value cty.Value) *pb.DynamicValue {
	if value.IsNull() {
		value = cty.NullVal(r.Schema.Type)
	}
	return must(r.Schema.Encode(value))
}

// must panics on a mistake in the test itself.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
