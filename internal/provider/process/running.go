package process

import (
	"context"
	"fmt"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/install"
)

// connectToRunningProvider connects to a provider that the user started. Like Terraform, it does so without TLS.
func connectToRunningProvider(provider install.LockedProvider) (*Process, error) {
	dial := func(ctx context.Context, _ string) (net.Conn, error) {
		return (&net.Dialer{}).DialContext(ctx, provider.Running.Network, provider.Running.Address)
	}
	// gRPC connects only when the first call is made, so find out now whether the provider is listening.
	trial, err := dial(context.Background(), "")
	if err != nil {
		return nil, fmt.Errorf("provider %s is not running where TF_REATTACH_PROVIDERS says: %w", provider.Source, err)
	}
	_ = trial.Close()
	conn, err := grpc.NewClient("passthrough:///provider",
		grpc.WithContextDialer(dial), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithIdleTimeout(0),
		grpc.WithInitialWindowSize(protocol.Window), grpc.WithInitialConnWindowSize(protocol.Window),
	)
	if err != nil {
		return nil, err
	}
	return &Process{Version: provider.Running.Protocol, conn: conn, crash: &crashRecorder{}}, nil
}
