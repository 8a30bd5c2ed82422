// Package proxy serves one provider to the engine, and passes its calls to real provider processes
// as raw frames.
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
	"google.golang.org/grpc/stats"
	"google.golang.org/grpc/status"

	"github.com/tfwitness/tfwitness/internal/provider/protocol"
)

// streamWorkers spares each call the growing of a fresh goroutine's stack. More calls than this
// at once still get their own.
const streamWorkers = 16

// Backend is a running provider process.
type Backend interface {
	protocol.Caller
	Stream(ctx context.Context, method string) (grpc.ClientStream, error)
	Exited() bool
	// Retire stops the process. The successor was given the same configuration.
	Retire(successor Backend)
	Stop()
}

// Provider is a provider package that can be started any number of times.
type Provider interface {
	Version() protocol.Version
	// Schema is the answer to every GetSchema call.
	Schema() ([]byte, error)
	Start() (Backend, error)
}

// Server is the engine's view of one provider.
type Server struct {
	provider Provider
	pool     *pool
	grpc     *grpc.Server
}

// Serve answers on the listener until Close. first, if not nil, is a process that is already running.
func Serve(listener net.Listener, provider Provider, first Backend) *Server {
	s := &Server{provider: provider, pool: newPool(provider, first)}
	s.grpc = grpc.NewServer(
		grpc.ForceServerCodecV2(protocol.RawCodec{}), grpc.UnknownServiceHandler(s.handle),
		grpc.StatsHandler(connections{s.pool}),
		grpc.MaxRecvMsgSize(math.MaxInt32), grpc.MaxSendMsgSize(math.MaxInt32),
		grpc.InitialWindowSize(protocol.Window), grpc.InitialConnWindowSize(protocol.Window),
		grpc.NumStreamWorkers(streamWorkers),
	)
	go func() { _ = s.grpc.Serve(listener) }()
	return s
}

// StartAhead starts a process for the next provider instance, unless one is waiting already.
func (s *Server) StartAhead() { s.pool.startAhead() }

// Close stops serving and ends every process.
func (s *Server) Close() {
	s.grpc.Stop()
	s.pool.stop()
}

func (s *Server) handle(_ any, stream grpc.ServerStream) error {
	method, _ := grpc.MethodFromServerStream(stream)
	if strings.HasPrefix(method, "/plugin.") {
		// go-plugin's own services belong to whoever started the process.
		return status.Error(codes.Unimplemented, "unknown service")
	}
	ctx := stream.Context()
	if incoming, ok := metadata.FromIncomingContext(ctx); ok {
		ctx = metadata.NewOutgoingContext(ctx, incoming)
	}
	instance := ctx.Value(instanceKey{}).(*instance)
	rpc := s.provider.Version().Identify(method)
	if rpc == protocol.Other {
		return instance.use(ctx, rpc, nil, func(backend Backend) error { return splice(ctx, stream, backend, method) })
	}

	var request, response []byte
	err := stream.RecvMsg(&request)
	switch {
	case err != nil:
	case rpc == protocol.GetSchema:
		response, err = s.provider.Schema()
	default:
		err = instance.use(ctx, rpc, request, func(backend Backend) (err error) {
			response, err = backend.Call(ctx, rpc, request)
			return err
		})
	}
	if err != nil {
		return err
	}
	return stream.SendMsg(&response)
}

// splice carries a call that we know nothing of, streaming or not.
func splice(ctx context.Context, engine grpc.ServerStream, backend Backend, method string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	provider, err := backend.Stream(ctx, method)
	if err != nil {
		return err
	}
	go func() {
		if err := copyFrames(provider, engine); err == nil {
			_ = provider.CloseSend()
		}
	}()
	return copyFrames(engine, provider)
}

type frameStream interface {
	SendMsg(any) error
	RecvMsg(any) error
}

func copyFrames(to, from frameStream) error {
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

type instanceKey struct{}

// connections gives each connection an instance: the engine opens one for every provider instance.
type connections struct{ pool *pool }

func (c connections) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context {
	return context.WithValue(ctx, instanceKey{}, c.pool.newInstance())
}
func (connections) HandleConn(context.Context, stats.ConnStats)                     {}
func (connections) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context { return ctx }
func (connections) HandleRPC(context.Context, stats.RPCStats)                       {}
