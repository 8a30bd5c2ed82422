package client

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// This file holds the calls that only a command without an engine makes. Elsewhere the engine
// configures providers and writes through them.

// Refusal is a provider's answer that holds errors, as opposed to a call that broke off.
type Refusal struct {
	// Errors is never empty. Its texts may quote secrets.
	Errors []*pb.Diagnostic
}

func (r *Refusal) Error() string { return protocol.Text(r.Errors[0]) }

// Refused returns a *Refusal if any of the diagnostics is an error, and otherwise nil.
func Refused(diagnostics []*pb.Diagnostic) error {
	errs := slices.DeleteFunc(slices.Clone(diagnostics), func(d *pb.Diagnostic) bool { return !protocol.IsError(d) })
	if len(errs) == 0 {
		return nil
	}
	return &Refusal{errs}
}

// Configure validates a provider's configuration and hands it over, as an engine of that version would.
func (c Client) Configure(ctx context.Context, engineVersion string, config cty.Value) error {
	_, encoded, err := c.encode(protocol.ProviderConfig, "", config)
	if err != nil {
		return err
	}
	// Both versions of the protocol have this answer's diagnostics in field 2.
	var validated pb.StateResponse
	err = protocol.Invoke(ctx, c.Caller, protocol.ValidateProvider, &pb.ValidateProviderRequest{Config: encoded[0]}, &validated)
	if err := refusal(err, validated.GetDiagnostics(), nil); err != nil {
		return err
	}
	var response pb.DiagnosticsResponse
	err = protocol.Invoke(ctx, c.Caller, protocol.Configure, &pb.ConfigureRequest{EngineVersion: engineVersion, Config: encoded[0]}, &response)
	return refusal(err, response.GetDiagnostics(), nil)
}

// ReadData reads a data source.
func (c Client) ReadData(ctx context.Context, typeName string, config cty.Value) (cty.Value, error) {
	schema, encoded, err := c.encode(protocol.Data, typeName, config)
	if err != nil {
		return cty.NilVal, err
	}
	var response pb.StateResponse
	err = protocol.Invoke(ctx, c.Caller, protocol.ReadDataSource, &pb.ConfigRequest{TypeName: typeName, Config: encoded[0]}, &response)
	if err := refusal(err, response.GetDiagnostics(), nil); err != nil {
		return cty.NilVal, err
	}
	value, err := schema.Decode(response.GetState())
	if err != nil {
		return cty.NilVal, ErrMisfit
	}
	return value, nil
}

// Apply carries out a plan. A provider that fails half-way says what exists, so the object
// counts even beside an error. Its Value is null if the provider named none.
func (c Client) Apply(ctx context.Context, prior Object, plan PlannedChange, config cty.Value) (Object, error) {
	result := Object{Type: prior.Type, Value: compare.Absent, Meta: prior.Meta}
	schema, encoded, err := c.encode(protocol.Managed, prior.Type, prior.Value, plan.Planned, config)
	if err != nil {
		return result, err
	}
	var response pb.ApplyResponse
	err = protocol.Invoke(ctx, c.Caller, protocol.Apply, &pb.ApplyRequest{
		TypeName: prior.Type, Prior: encoded[0], Planned: encoded[1], Config: encoded[2], Private: plan.Private, Meta: prior.Meta, Identity: plan.Identity,
	}, &response)
	if err != nil {
		return result, err
	}
	value, err := schema.Decode(response.GetState())
	if err != nil {
		return result, ErrMisfit
	}
	result.Value, result.Private, result.Identity = compare.FillBlocks(schema, cty.UnknownAsNull(value)), response.GetPrivate(), response.Identity
	return result, Refused(response.GetDiagnostics())
}

// Destroy removes an object.
func (c Client) Destroy(ctx context.Context, object Object) error {
	_, err := c.Apply(ctx, object, PlannedChange{Planned: compare.Absent, Private: object.Private, Identity: object.Identity}, compare.Absent)
	return err
}

// Interrupt asks the provider to cut short the calls that it is serving. It is of no use afterwards.
func (c Client) Interrupt(ctx context.Context) error {
	_, err := c.Caller.Call(ctx, protocol.Stop, nil)
	return err
}
