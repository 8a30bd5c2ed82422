// Package providertest implements a fake in-memory provider, for fast tests of code that calls providers. The fake
// handles protobuf-encoded requests, so tests can use it with the real code of the packages client and record.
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

// FakeResourceType defines one resource type of the fake provider. If only Schema is set, the type behaves like a
// correct provider. Each optional function field simulates some odd or faulty behaviour.
type FakeResourceType struct {
	Schema *protocol.BlockSchema
	// Mode says whether the type is a managed resource, which is the default, or a data source or ephemeral resource.
	Mode protocol.SchemaKind
	// Legacy makes the fake provider set the legacy_type_system flag in its plans, as providers built on the legacy
	// plugin SDK do.
	Legacy bool
	// ForceNew lists the arguments whose change replaces the object.
	ForceNew []string

	// ID returns the id under which the fake API stores an object. If ID is nil, the id is the object's name attribute.
	ID func(object cty.Value) string
	// Validate returns the diagnostics for a configuration.
	Validate func(config cty.Value) []*pb.Diagnostic
	// Plan turns Terraform's proposed new state into the planned state. prior is null for a new object.
	Plan func(prior, proposed cty.Value) cty.Value
	// Store returns what the fake API keeps when an object is written. old is null for a new object.
	Store func(old, written cty.Value) cty.Value
	// Read returns what a refresh reports for the stored object, or an error to fail the refresh.
	Read func(stored cty.Value) (cty.Value, error)
	// Answer returns the new state that an apply call reports. It does not affect what the fake API stores.
	Answer func(written cty.Value) cty.Value
	// Lingers reports whether destroying an object should report success but leave the object in place.
	Lingers func(old cty.Value) bool
	// Unread lists the arguments that a refresh copies from the prior state, and does not read from the fake API.
	Unread []string
	// Refuse returns the errors with which the fake API rejects a create, update or destroy. written is null for a
	// destroy, and old is null for a create.
	Refuse func(old, written cty.Value) []*pb.Diagnostic
}

// Provider is a fake provider that keeps its remote objects in a map. It is a protocol.Caller, and is safe for
// concurrent use.
type Provider struct {
	Schemas *protocol.ProviderSchemas

	resources map[string]FakeResourceType

	mu      sync.Mutex
	objects map[string]cty.Value
	calls   map[protocol.RPC]int
}

// New returns a fake provider that has the given resource types. The map's keys are the type names.
func New(resources map[string]FakeResourceType) *Provider {
	p := &Provider{Schemas: protocol.NewProviderSchemas(protocol.V6, nil), resources: resources, objects: map[string]cty.Value{}, calls: map[protocol.RPC]int{}}
	for name, resource := range resources {
		p.Schemas.RegisterSchemaForTest(resource.Mode, name, resource.Schema)
	}
	return p
}

// Client returns a client of the provider.
func (p *Provider) Client() client.Client { return client.Client{Caller: p, Schemas: p.Schemas} }

// CallCount returns how many calls of one method the provider has received.
func (p *Provider) CallCount(rpc protocol.RPC) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.calls[rpc]
}

// SetRemoteObject sets an object in the fake API directly, to simulate drift. A null object deletes the one with
// that id.
func (p *Provider) SetRemoteObject(typeName, id string, object cty.Value) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.objects[typeName+" "+id] = object
}

// RemoteObjectKeys returns a sorted list of the objects in the fake API. Each is given as its resource type, a space
// and its id.
func (p *Provider) RemoteObjectKeys() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.objects)), func(key string) bool { return p.objects[key].IsNull() })
}

// RemoteObject returns the object that the API holds under an id, or null.
func (p *Provider) RemoteObject(typeName, id string) cty.Value {
	p.mu.Lock()
	defer p.mu.Unlock()
	if object, found := p.objects[typeName+" "+id]; found {
		return object
	}
	return compare.Absent
}

// Call handles one protobuf-encoded request to the fake provider, and returns the encoded response.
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
		return decodeRequestAndEncodeResponse(request, &pb.ConfigRequest{}, p.validate)
	case protocol.Read:
		return decodeRequestAndEncodeResponse(request, &pb.ReadRequest{}, p.read)
	case protocol.ReadDataSource:
		return decodeRequestAndEncodeResponse(request, &pb.ConfigRequest{}, p.readDataSource)
	case protocol.Plan:
		return decodeRequestAndEncodeResponse(request, &pb.PlanRequest{}, p.plan)
	case protocol.Apply:
		return decodeRequestAndEncodeResponse(request, &pb.ApplyRequest{}, p.apply)
	default:
		return nil, fmt.Errorf("the provider in memory does not answer %s", protocol.V6.GRPCMethodName(rpc))
	}
}

func decodeRequestAndEncodeResponse[Request proto.Message](encoded []byte, request Request, serve func(Request) proto.Message) ([]byte, error) {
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
	stored := p.RemoteObject(request.GetTypeName(), resource.idOf(resource.decode(request.GetState())))
	if resource.Read != nil && !stored.IsNull() {
		var err error
		if stored, err = resource.Read(stored); err != nil {
			return &pb.ReadResponse{Diagnostics: []*pb.Diagnostic{ErrorDiagnostic(nil, err.Error(), "")}}
		}
	}
	for _, name := range resource.Unread {
		if !stored.IsNull() {
			stored = WithAttribute(stored, name, resource.decode(request.GetState()).GetAttr(name))
		}
	}
	return &pb.ReadResponse{State: resource.encode(stored)}
}

// readDataSource reads a fake data source. The result is its configuration, with id set as for a resource.
func (p *Provider) readDataSource(request *pb.ConfigRequest) proto.Message {
	resource := p.resources[request.GetTypeName()]
	config := resource.decode(request.GetConfig())
	return &pb.StateResponse{State: resource.encode(WithAttribute(config, "id", cty.StringVal(resource.idOf(config))))}
}

func (p *Provider) plan(request *pb.PlanRequest) proto.Message {
	resource := p.resources[request.GetTypeName()]
	prior := resource.decode(request.GetPrior())
	planned := resource.decode(request.GetProposed())
	if prior.IsNull() && resource.Schema.Field("id") != nil {
		planned = WithAttribute(planned, "id", cty.UnknownVal(cty.String))
	}
	if resource.Plan != nil {
		planned = resource.Plan(prior, planned)
	}
	response := &pb.PlanResponse{State: resource.encode(planned), LegacyTypeSystem: resource.Legacy}
	for _, name := range resource.ForceNew {
		if !prior.IsNull() && !compare.Equal(prior.GetAttr(name), planned.GetAttr(name)) {
			response.RequiresReplace = append(response.RequiresReplace, encodePath(cty.GetAttrPath(name)))
		}
	}
	return response
}

// apply stores the object in the fake API and returns the planned state, like a provider that does not read back
// after writing.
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
			p.SetRemoteObject(request.GetTypeName(), resource.idOf(prior), compare.Absent)
		}
		return &pb.ApplyResponse{}
	}
	if resource.Schema.Field("id") != nil {
		written = WithAttribute(written, "id", cty.StringVal(resource.idOf(written)))
	}
	written = cty.UnknownAsNull(written)
	stored := written
	if resource.Store != nil {
		stored = resource.Store(p.RemoteObject(request.GetTypeName(), resource.idOf(written)), written)
	}
	p.SetRemoteObject(request.GetTypeName(), resource.idOf(written), stored)
	if resource.Answer != nil {
		written = resource.Answer(written)
	}
	return &pb.ApplyResponse{State: resource.encode(written)}
}

func (r FakeResourceType) idOf(object cty.Value) string {
	if r.ID != nil {
		return r.ID(object)
	}
	if name := compare.ValueAtPath(object, cty.GetAttrPath("name")); compare.IsKnownNonNull(name) {
		return name.AsString()
	}
	return ""
}

func (r FakeResourceType) decode(value *pb.DynamicValue) cty.Value {
	return must(r.Schema.DecodeValue(value))
}

func (r FakeResourceType) encode(value cty.Value) *pb.DynamicValue {
	return must(r.Schema.EncodeValue(value))
}

// must returns the value, or panics on an error, which here means that the test itself is wrong.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
