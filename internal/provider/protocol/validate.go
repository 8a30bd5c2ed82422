package protocol

import (
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/tfwitness/tfwitness/internal/provider/protocol/pb"
)

// Validate asks a provider, which need not be configured, what it thinks of one resource body.
func Validate(ctx context.Context, provider Caller, mode Mode, typeName string, config *pb.DynamicValue) ([]*pb.Diagnostic, error) {
	request := &pb.ConfigRequest{TypeName: typeName, Config: config}
	rpc := ValidateDataSource
	switch mode {
	case Managed:
		// Without this capability the provider refuses every write-only argument.
		capabilities, err := proto.Marshal(&pb.ClientCapabilities{WriteOnlyAttributesAllowed: true})
		if err != nil {
			return nil, err
		}
		rpc, request.Capabilities = ValidateResource, capabilities
	case Ephemeral:
		rpc = ValidateEphemeral
	case Data, ProviderConfig:
	}
	var response pb.DiagnosticsResponse
	err := Invoke(ctx, provider, rpc, request, &response)
	return response.GetDiagnostics(), err
}
