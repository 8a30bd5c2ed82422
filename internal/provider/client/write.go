package client

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// This file holds the provider calls that configure a provider or change remote objects. Only the probe command makes
// these calls itself. When tfwitness wraps a Terraform run, Terraform makes them.

// DiagnosticsError is the error for a provider call that returned error diagnostics. It is not used for a call that
// failed at the gRPC level.
type DiagnosticsError struct {
	// Errors holds the provider's error diagnostics, and is never empty. Their texts may contain secrets.
	Errors []*pb.Diagnostic
}

func (r *DiagnosticsError) Error() string { return protocol.DiagnosticText(r.Errors[0]) }

// ErrorFromDiagnostics returns a *DiagnosticsError if any of the diagnostics is an error, and otherwise nil.
func ErrorFromDiagnostics(diagnostics []*pb.Diagnostic) error {
	errs := slices.DeleteFunc(slices.Clone(diagnostics), func(d *pb.Diagnostic) bool { return !protocol.IsError(d) })
	if len(errs) == 0 {
		return nil
	}
	return &DiagnosticsError{errs}
}

// Configure validates a provider's configuration and then configures the provider with it. engineVersion is the
// Terraform version to report to the provider.
func (c Client) Configure(ctx context.Context, engineVersion string, config cty.Value) error {
	_, encoded, err := c.encodeValuesWithTypeSchema(protocol.ProviderConfig, "", config)
	if err != nil {
		return err
	}
	// Decode the validation response as a pb.StateResponse. That works because both message types have their
	// diagnostics in protobuf field 2.
	var validated pb.StateResponse
	err = protocol.InvokeProviderRPC(ctx, c.Caller, protocol.ValidateProvider, &pb.ValidateProviderRequest{Config: encoded[0]}, &validated)
	if err := errorFromProviderResponse(err, validated.GetDiagnostics(), nil); err != nil {
		return err
	}
	var response pb.DiagnosticsResponse
	err = protocol.InvokeProviderRPC(ctx, c.Caller, protocol.Configure, &pb.ConfigureRequest{EngineVersion: engineVersion, Config: encoded[0]}, &response)
	return errorFromProviderResponse(err, response.GetDiagnostics(), nil)
}

// ReadDataSource reads a data source.
func (c Client) ReadDataSource(ctx context.Context, typeName string, config cty.Value) (cty.Value, error) {
	schema, encoded, err := c.encodeValuesWithTypeSchema(protocol.Data, typeName, config)
	if err != nil {
		return cty.NilVal, err
	}
	var response pb.StateResponse
	err = protocol.InvokeProviderRPC(ctx, c.Caller, protocol.ReadDataSource, &pb.ConfigRequest{TypeName: typeName, Config: encoded[0]}, &response)
	if err := errorFromProviderResponse(err, response.GetDiagnostics(), nil); err != nil {
		return cty.NilVal, err
	}
	value, err := schema.DecodeValue(response.GetState())
	if err != nil {
		return cty.NilVal, ErrMisfit
	}
	return value, nil
}

// Apply carries out a planned change and returns the resource's new state. The state is meaningful even with an error,
// because a provider that fails half-way reports what it has created. The state's Value is null if the provider
// returned no state.
func (c Client) Apply(ctx context.Context, prior ResourceState, plan PlannedChange, config cty.Value) (ResourceState, error) {
	result := ResourceState{Type: prior.Type, Value: compare.Absent, Meta: prior.Meta}
	schema, encoded, err := c.encodeValuesWithTypeSchema(protocol.Managed, prior.Type, prior.Value, plan.Planned, config)
	if err != nil {
		return result, err
	}
	var response pb.ApplyResponse
	err = protocol.InvokeProviderRPC(ctx, c.Caller, protocol.Apply, &pb.ApplyRequest{
		TypeName: prior.Type, Prior: encoded[0], Planned: encoded[1], Config: encoded[2], Private: plan.Private, Meta: prior.Meta, Identity: plan.Identity,
	}, &response)
	if err != nil {
		return result, err
	}
	value, err := schema.DecodeValue(response.GetState())
	if err != nil {
		return result, ErrMisfit
	}
	result.Value, result.Private, result.Identity = compare.NullBlocksToEmpty(schema, cty.UnknownAsNull(value)), response.GetPrivate(), response.Identity
	return result, ErrorFromDiagnostics(response.GetDiagnostics())
}

// Destroy asks the provider to destroy the remote object of a resource instance.
func (c Client) Destroy(ctx context.Context, object ResourceState) error {
	_, err := c.Apply(ctx, object, PlannedChange{Planned: compare.Absent, Private: object.Private, Identity: object.Identity}, compare.Absent)
	return err
}

// Interrupt asks the provider to cancel the calls in progress. The provider cannot be used afterwards.
func (c Client) Interrupt(ctx context.Context) error {
	_, err := c.Caller.Call(ctx, protocol.Stop, nil)
	return err
}
