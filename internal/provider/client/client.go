// Package client starts the providers that a lock file lists, and calls them. All of tfwitness's commands use it for
// that. StartVerifyingInstalledProviders finds the provider packages and verifies their checksums, Provider starts a
// provider, and Client makes typed calls to it.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/proto"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

var (
	// ErrDeferred means that the provider answered a read or a plan with a deferral, and so gave no result.
	ErrDeferred = errors.New("the provider deferred it")
	// ErrMisfit says that a value does not fit the provider's schema. It replaces the decoder's own error, which
	// could quote a secret value.
	ErrMisfit = errors.New("a value does not fit the provider's schema")
)

// Client makes typed calls to one provider, either a real process or the fake in package providertest. Its errors
// may quote the provider, and so may contain secrets.
type Client struct {
	Caller  protocol.Caller
	Schemas *protocol.ProviderSchemas
	// Capabilities is the protobuf-encoded ClientCapabilities message to send with each read and plan request.
	Capabilities []byte
}

// ResourceState is the state of one managed resource instance, with the opaque data that its provider keeps for it.
type ResourceState struct {
	Type string
	// Value holds the object's attributes. It is null if the object does not exist.
	Value cty.Value
	// Private, Identity and Meta are the protocol's private data, resource identity and provider_meta. They are
	// passed back to the provider without being decoded.
	Private, Identity, Meta []byte
}

// validateRPCs maps a kind of block to the provider method that validates it.
var validateRPCs = map[protocol.SchemaKind]protocol.RPC{
	protocol.Managed: protocol.ValidateResource, protocol.Data: protocol.ValidateDataSource, protocol.Ephemeral: protocol.ValidateEphemeral,
}

// Validate asks the provider to validate the configuration of one resource, and returns its diagnostics. The
// provider need not be configured.
func (c Client) Validate(ctx context.Context, mode protocol.SchemaKind, typeName string, config cty.Value) ([]*pb.Diagnostic, error) {
	_, encoded, err := c.encodeValuesWithTypeSchema(mode, typeName, config)
	if err != nil {
		return nil, err
	}
	request := &pb.ConfigRequest{TypeName: typeName, Config: encoded[0]}
	if mode == protocol.Managed {
		// Tell the provider that this client supports write-only arguments and computed blocks. Otherwise the provider
		// would reject every write-only argument, and every resource type that has a computed block.
		capabilities := &pb.ClientCapabilities{WriteOnlyAttributesAllowed: true, ComputedBlocksAllowed: true}
		if request.Capabilities, err = proto.Marshal(capabilities); err != nil {
			return nil, err
		}
	}
	rpc := cmp.Or(validateRPCs[mode], protocol.ValidateDataSource)
	var response pb.DiagnosticsResponse
	err = protocol.InvokeProviderRPC(ctx, c.Caller, rpc, request, &response)
	return response.GetDiagnostics(), err
}

// ReadResource refreshes a resource instance: it asks the provider for the current state of the remote object.
func (c Client) ReadResource(ctx context.Context, object ResourceState) (ResourceState, error) {
	schema, encoded, err := c.encodeValuesWithTypeSchema(protocol.Managed, object.Type, object.Value)
	if err != nil {
		return ResourceState{}, err
	}
	var response pb.ReadResponse
	err = protocol.InvokeProviderRPC(ctx, c.Caller, protocol.Read, &pb.ReadRequest{
		TypeName: object.Type, State: encoded[0], Private: object.Private, Meta: object.Meta, Identity: object.Identity, Capabilities: c.Capabilities,
	}, &response)
	if err := errorFromProviderResponse(err, response.GetDiagnostics(), response.Deferred); err != nil {
		return ResourceState{}, err
	}
	value, err := schema.DecodeValue(response.GetState())
	if err != nil {
		return ResourceState{}, ErrMisfit
	}
	return ResourceState{Type: object.Type, Value: compare.NullBlocksToEmpty(schema, value), Private: response.GetPrivate(), Identity: response.Identity, Meta: object.Meta}, nil
}

// PlannedChange is a provider's plan for one resource instance.
type PlannedChange struct {
	Planned cty.Value
	// Replace holds the paths of the changed attributes that force the resource to be replaced.
	Replace []cty.Path
	// Legacy is true if the provider is built on the legacy plugin SDK, which does not reliably distinguish null from
	// empty values.
	Legacy bool
	// Private and Identity are the provider's opaque data from the plan, which must be passed to the apply call.
	Private, Identity []byte
}

// Plan asks the provider to plan the change from the prior state to config, as Terraform would. prior.Value is null for
// a resource that does not exist yet. ignoreChanges holds the paths in the resource's ignore_changes.
func (c Client) Plan(ctx context.Context, prior ResourceState, config cty.Value, ignoreChanges []cty.Path) (PlannedChange, error) {
	schema, err := c.Schemas.SchemaOfType(protocol.Managed, prior.Type)
	if err != nil {
		return PlannedChange{}, err
	}
	config = compare.EmptyComputedBlocksToNull(schema, compare.ApplyIgnoreChanges(config, prior.Value, ignoreChanges))
	_, encoded, err := c.encodeValuesWithTypeSchema(protocol.Managed, prior.Type, prior.Value, compare.ProposedNewState(schema, prior.Value, config), config)
	if err != nil {
		return PlannedChange{}, err
	}
	var response pb.PlanResponse
	err = protocol.InvokeProviderRPC(ctx, c.Caller, protocol.Plan, &pb.PlanRequest{
		TypeName: prior.Type, Prior: encoded[0], Proposed: encoded[1], Config: encoded[2],
		Private: prior.Private, Meta: prior.Meta, Identity: prior.Identity, Capabilities: c.Capabilities,
	}, &response)
	if err := errorFromProviderResponse(err, response.GetDiagnostics(), response.Deferred); err != nil {
		return PlannedChange{}, err
	}
	plan := PlannedChange{Legacy: response.GetLegacyTypeSystem(), Private: response.GetPrivate(), Identity: response.Identity}
	if plan.Planned, err = schema.DecodeValue(response.GetState()); err != nil || plan.Planned.IsNull() {
		return PlannedChange{}, ErrMisfit
	}
	if plan.Legacy {
		// The legacy SDK may plan a change to an argument that is in ignore_changes, so apply ignore_changes again
		// to its plan.
		plan.Planned = compare.ApplyIgnoreChanges(compare.NullBlocksToEmpty(schema, plan.Planned), prior.Value, ignoreChanges)
	}
	for _, named := range response.GetRequiresReplace() {
		if path := protocol.DecodeAttributePath(named); !compare.Equal(compare.ValueAtPath(plan.Planned, path), compare.ValueAtPath(prior.Value, path)) {
			plan.Replace = append(plan.Replace, path)
		}
	}
	return plan, nil
}

// encodeValuesWithTypeSchema looks up the schema of a resource type, and encodes the values with it for the provider
// protocol. It returns the schema and the encoded values.
func (c Client) encodeValuesWithTypeSchema(mode protocol.SchemaKind, typeName string, values ...cty.Value) (*protocol.BlockSchema, []*pb.DynamicValue, error) {
	schema, err := c.Schemas.SchemaOfType(mode, typeName)
	if err != nil {
		return nil, nil, err
	}
	encoded := make([]*pb.DynamicValue, len(values))
	for i, value := range values {
		if encoded[i], err = schema.EncodeValue(value); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", typeName, ErrMisfit)
		}
	}
	return schema, encoded, nil
}

// errorFromProviderResponse returns an error if a provider call failed at the gRPC level, returned error diagnostics or
// was deferred by the provider. Otherwise it returns nil.
func errorFromProviderResponse(callErr error, diagnostics []*pb.Diagnostic, deferred []byte) error {
	if err := cmp.Or(callErr, ErrorFromDiagnostics(diagnostics)); err != nil || deferred == nil {
		return err
	}
	return ErrDeferred
}
