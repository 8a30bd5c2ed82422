// Package proxy is a gRPC server that stands in for one provider. It forwards the calls of Terraform or OpenTofu to
// real provider processes as encoded bytes, without interpreting the resource values in them.
package proxy

import (
	"context"
	"errors"
	"io"
	"math"
	"net"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/tfwitness/tfwitness/internal/base/peer"
	"github.com/tfwitness/tfwitness/internal/protocol"
)

// streamWorkers is the number of long-lived goroutines that the gRPC server keeps for handling calls. Reusing them is
// faster than starting a new goroutine and growing its stack for every call. If all of them are busy, a call still gets
// a new goroutine.
const streamWorkers = 48

// RunningProvider is a running provider process.
type RunningProvider interface {
	protocol.Caller
	Stream(ctx context.Context, method string) (grpc.ClientStream, error)
	Exited() bool
	// StopResumably stops the provider process, but allows tfwitness to call the provider again later. Such a call uses
	// the resume function to get a running process with the same configuration.
	StopResumably(resume func(context.Context) (RunningProvider, error))
	Stop()
}

// Provider is a provider package that can be started any number of times.
type Provider interface {
	// Schema returns the provider's encoded response to GetSchema. The proxy answers Terraform's GetSchema calls with
	// this response, and does not forward those calls to a provider process.
	Schema() ([]byte, error)
	Start() (RunningProvider, error)
	// IsStartedByUser reports whether Start only connects to a process that the user runs. Terraform never stops such a
	// process, and uses it for all of the provider's configurations.
	IsStartedByUser() bool
	// IsConfiguredInTestFile reports whether a test file has a provider block for this provider. Terraform may then use
	// one process for all the plans and applies of that file.
	IsConfiguredInTestFile() bool
	// ProviderBlockCount returns how many provider blocks the configuration has for this provider, or 0 if that is not
	// known. Terraform configures at most that many instances of the provider in one graph walk.
	ProviderBlockCount() int
	// MayBeSameProviderBlock reports whether two Configure requests may come from the same provider block, the earlier
	// one during the plan and the later one during the apply.
	MayBeSameProviderBlock(earlier, later []byte) bool
}

// ProcessPoolLookupFunc returns the pool of provider processes for the Terraform process with the given id. If the
// function returns an error, the proxy sends that error to the Terraform process, which shows it to the user.
type ProcessPoolLookupFunc func(pid int) (*ProcessPool, error)

// Server is the gRPC server that Terraform connects to in place of one real provider.
type Server struct {
	// Address is the Unix socket that the server listens on.
	Address net.Addr

	version     protocol.Version
	connections *terraformConnectionTracker
	grpc        *grpc.Server
}

// Serve starts a gRPC server for one provider on a new Unix socket. It runs until Close is called.
func Serve(version protocol.Version, poolForPID ProcessPoolLookupFunc) (*Server, error) {
	listener, err := net.Listen("unix", peer.NewSocketName())
	if err != nil {
		return nil, err
	}
	s := &Server{Address: listener.Addr(), version: version, connections: newTerraformConnectionTracker(poolForPID)}
	s.grpc = grpc.NewServer(
		grpc.ForceServerCodecV2(protocol.RawCodec{}), grpc.UnknownServiceHandler(s.handleRPCFromTerraform),
		grpc.StatsHandler(s.connections),
		grpc.MaxRecvMsgSize(math.MaxInt32), grpc.MaxSendMsgSize(math.MaxInt32),
		grpc.InitialWindowSize(protocol.Window), grpc.InitialConnWindowSize(protocol.Window),
		grpc.NumStreamWorkers(streamWorkers),
	)
	go func() { _ = s.grpc.Serve(listenerWithPeerPID{listener}) }()
	return s, nil
}

// WaitForTerraformProcessesToDisconnect blocks until every Terraform process that used this provider has disconnected.
func (s *Server) WaitForTerraformProcessesToDisconnect() { s.connections.waitUntilAllClosed() }

// Close stops the gRPC server. It leaves the provider processes running, since ProviderProcessGroup.Stop ends those.
func (s *Server) Close() { s.grpc.Stop() }

func (s *Server) handleRPCFromTerraform(_ any, stream grpc.ServerStream) error {
	method, _ := grpc.MethodFromServerStream(stream)
	ctx := stream.Context()
	switch {
	case method == "/plugin.GRPCBroker/StartStream":
		// Keep go-plugin's broker stream open until Terraform disconnects, as a real provider does. gRPC drops a
		// connection that has had no open stream for half an hour. Terraform would then reconnect, and the new
		// connection would get a provider that has not been configured.
		<-ctx.Done()
		return nil
	case strings.HasPrefix(method, "/plugin."):
		// Answer "unimplemented" to calls to the built-in services of HashiCorp's go-plugin library, such as
		// shutdown and stdio. Those services belong to whoever started the provider process, which here is tfwitness
		// and not Terraform.
		return status.Error(codes.Unimplemented, "unknown service")
	}
	if incoming, ok := metadata.FromIncomingContext(ctx); ok {
		ctx = metadata.NewOutgoingContext(ctx, incoming)
	}
	instance, err := providerInstanceFromContext(ctx)
	if err != nil {
		return err
	}
	rpc := s.version.RPCForMethod(method)
	if rpc == protocol.Other {
		return instance.runRPCOnProviderProcess(ctx, rpc, nil, func(backend RunningProvider) error { return forwardUnknownRPC(ctx, stream, backend, method) })
	}

	var request, response []byte
	err = stream.RecvMsg(&request)
	switch {
	case err != nil:
	case rpc == protocol.GetSchema:
		response, err = instance.pool.provider.Schema()
	default:
		err = instance.runRPCOnProviderProcess(ctx, rpc, request, func(backend RunningProvider) (err error) {
			response, err = backend.Call(ctx, rpc, request)
			return err
		})
	}
	if err != nil {
		return err
	}
	return stream.SendMsg(&response)
}

// forwardUnknownRPC passes a gRPC call that tfwitness does not recognize between Terraform and the provider, frame by
// frame. It works for streaming calls too.
func forwardUnknownRPC(ctx context.Context, terraformStream grpc.ServerStream, realProvider RunningProvider, method string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	provider, err := realProvider.Stream(ctx, method)
	if err != nil {
		return err
	}
	go func() {
		if err := copyGRPCMessages(provider, terraformStream); err == nil {
			_ = provider.CloseSend()
		}
	}()
	return copyGRPCMessages(terraformStream, provider)
}

type grpcMessageStream interface {
	SendMsg(any) error
	RecvMsg(any) error
}

func copyGRPCMessages(to, from grpcMessageStream) error {
	for {
		var frame []byte
		if err := from.RecvMsg(&frame); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := to.SendMsg(&frame); err != nil {
			return err
		}
	}
}
