// Package protocol presents provider protocols 5 and 6 as one set of Go types.
package protocol

import (
	"context"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"
)

// Version is a major version of Terraform's provider plugin protocol.
type Version int

// These are the versions of the provider protocol that tfwitness supports.
const (
	V5 Version = 5
	V6 Version = 6
)

// RPC identifies a method of the provider protocol, independently of its name in version 5 or 6.
type RPC int

// These are the provider methods that tfwitness understands. The constant Other stands for any other method.
const (
	Other RPC = iota
	GetSchema
	ValidateProvider
	ValidateResource
	ValidateDataSource
	ValidateEphemeral
	Configure
	UpgradeState
	MoveState
	Import
	Read
	Plan
	Apply
	ReadDataSource
	OpenEphemeral
	CloseEphemeral
	Stop
)

var methodNames = [...]struct{ v5, v6 string }{
	GetSchema:          {"GetSchema", "GetProviderSchema"},
	ValidateProvider:   {"PrepareProviderConfig", "ValidateProviderConfig"},
	ValidateResource:   {"ValidateResourceTypeConfig", "ValidateResourceConfig"},
	ValidateDataSource: {"ValidateDataSourceConfig", "ValidateDataResourceConfig"},
	ValidateEphemeral:  {"ValidateEphemeralResourceConfig", "ValidateEphemeralResourceConfig"},
	Configure:          {"Configure", "ConfigureProvider"},
	UpgradeState:       {"UpgradeResourceState", "UpgradeResourceState"},
	MoveState:          {"MoveResourceState", "MoveResourceState"},
	Import:             {"ImportResourceState", "ImportResourceState"},
	Read:               {"ReadResource", "ReadResource"},
	Plan:               {"PlanResourceChange", "PlanResourceChange"},
	Apply:              {"ApplyResourceChange", "ApplyResourceChange"},
	ReadDataSource:     {"ReadDataSource", "ReadDataSource"},
	OpenEphemeral:      {"OpenEphemeralResource", "OpenEphemeralResource"},
	CloseEphemeral:     {"CloseEphemeralResource", "CloseEphemeralResource"},
	Stop:               {"Stop", "StopProvider"},
}

// GRPCServicePrefix is the prefix of the version's gRPC method names.
func (v Version) GRPCServicePrefix() string {
	if v == V6 {
		return "/tfplugin6.Provider/"
	}
	return "/tfplugin5.Provider/"
}

func (v Version) rpcName(rpc RPC) string {
	if v == V6 {
		return methodNames[rpc].v6
	}
	return methodNames[rpc].v5
}

// GRPCMethodName returns the full gRPC method name of an RPC in this protocol version,
// such as "/tfplugin6.Provider/ReadResource".
func (v Version) GRPCMethodName(rpc RPC) string { return v.GRPCServicePrefix() + v.rpcName(rpc) }

// RPCForMethod returns the RPC that a full gRPC method name stands for in this protocol version, or Other.
func (v Version) RPCForMethod(method string) RPC {
	if name, ok := strings.CutPrefix(method, v.GRPCServicePrefix()); ok {
		for rpc := Other + 1; int(rpc) < len(methodNames); rpc++ {
			if v.rpcName(rpc) == name {
				return rpc
			}
		}
	}
	return Other
}

// Caller sends an encoded request to a provider and returns the encoded response.
type Caller interface {
	Call(ctx context.Context, rpc RPC, request []byte) ([]byte, error)
}

// InvokeProviderRPC encodes a protobuf request, sends it to a provider, and decodes the answer into response.
func InvokeProviderRPC(ctx context.Context, provider Caller, rpc RPC, request, response proto.Message) error {
	encoded, err := proto.Marshal(request)
	if err != nil {
		return fmt.Errorf("encoding a request: %w", err)
	}
	answer, err := provider.Call(ctx, rpc, encoded)
	if err != nil {
		return err
	}
	if err := proto.Unmarshal(answer, response); err != nil {
		return fmt.Errorf("decoding the provider's response: %w", err)
	}
	return nil
}
