package proxy_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"pgregory.net/rapid"

	"github.com/tfwitness/tfwitness/internal/base/peer"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/watch/proxy"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

var bothWays = &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}

func dial(t *testing.T, listener net.Listener) *grpc.ClientConn {
	t.Helper()
	conn, err := grpc.NewClient("passthrough:local", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.ForceCodecV2(protocol.RawCodec{})),
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) { return net.Dial("unix", listener.Addr().String()) }))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// echoProvider's processes answer every frame with the same bytes, over real gRPC.
type echoProvider struct {
	conn *grpc.ClientConn

	mu      sync.Mutex
	started []*echoProcess
}

type echoProcess struct {
	conn    *grpc.ClientConn
	stopped chan struct{}
	stop    sync.Once
	// config is the last Configure request, and calls counts the others.
	config atomic.Pointer[string]
	calls  atomic.Int64
}

func (*echoProvider) Version() protocol.Version { return protocol.V6 }
func (*echoProvider) Schema() ([]byte, error)   { return []byte("schema"), nil }

func (p *echoProvider) Start() (proxy.Backend, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.started = append(p.started, &echoProcess{conn: p.conn, stopped: make(chan struct{})})
	return p.started[len(p.started)-1], nil
}

func (p *echoProvider) processes() []*echoProcess {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.started)
}

func (p *echoProcess) Call(ctx context.Context, rpc protocol.RPC, request []byte) (response []byte, err error) {
	if config := string(request); rpc == protocol.Configure {
		p.config.Store(&config)
		return nil, nil
	}
	p.calls.Add(1)
	err = p.conn.Invoke(ctx, protocol.V6.Method(rpc), &request, &response)
	return response, err
}

func (p *echoProcess) Stream(ctx context.Context, method string) (grpc.ClientStream, error) {
	return p.conn.NewStream(ctx, bothWays, method)
}
func (p *echoProcess) Retire(proxy.Backend) { p.Stop() }
func (p *echoProcess) Stop()                { p.stop.Do(func() { close(p.stopped) }) }

func (p *echoProcess) Exited() bool {
	select {
	case <-p.stopped:
		return true
	default:
		return false
	}
}

func echo(_ any, stream grpc.ServerStream) error {
	for {
		var frame []byte
		if err := stream.RecvMsg(&frame); err != nil {
			return nil
		}
		if string(frame) == "refuse" {
			return status.Error(codes.PermissionDenied, "the provider's own words")
		}
		if err := stream.SendMsg(&frame); err != nil {
			return err
		}
	}
}

// serve starts a proxy whose gate admits the process `child` and its descendants.
func serve(t *testing.T, child int) (*echoProvider, *proxy.Server, net.Listener) {
	t.Helper()
	behind, behindErr := net.Listen("unix", peer.NewSocketName())
	gate := proxy.NewGate()
	gate.Open(child)
	listener, err := gate.Listen()
	if err := errors.Join(behindErr, err); err != nil {
		t.Fatal(err)
	}
	echoes := grpc.NewServer(grpc.ForceServerCodecV2(protocol.RawCodec{}), grpc.UnknownServiceHandler(echo))
	go func() { _ = echoes.Serve(behind) }()
	t.Cleanup(echoes.Stop)
	provider := &echoProvider{conn: dial(t, behind)}
	server := proxy.Serve(listener, provider, nil)
	t.Cleanup(server.Close)
	return provider, server, listener
}

func call(t *testing.T, conn *grpc.ClientConn, rpc protocol.RPC, request string) {
	t.Helper()
	in, out := []byte(request), []byte(nil)
	if err := conn.Invoke(t.Context(), protocol.V6.Method(rpc), &in, &out); err != nil {
		t.Fatal(err)
	}
}

func TestReturnsTheBytesItWasGiven(t *testing.T) {
	_, _, listener := serve(t, os.Getpid())
	conn := dial(t, listener)
	frame := rapid.Custom(func(t *rapid.T) []byte {
		return bytes.Repeat(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"), rapid.SampledFrom([]int{1, 1, 5000}).Draw(t, "times"))
	})
	rapid.Check(t, func(t *rapid.T) {
		method, most := "/tfplugin6.Provider/NotInventedYet", 4
		if rapid.Bool().Draw(t, "known") {
			method, most = protocol.V6.Method(protocol.RPC(rapid.IntRange(int(protocol.UpgradeState), int(protocol.Stop)).Draw(t, "rpc"))), 1
		}
		stream, err := conn.NewStream(t.Context(), bothWays, method)
		if err != nil {
			t.Fatal(err)
		}
		for _, sent := range rapid.SliceOfN(frame, 1, most).Draw(t, "frames") {
			var received []byte
			if err := errors.Join(stream.SendMsg(&sent), stream.RecvMsg(&received)); err != nil || !bytes.Equal(sent, received) {
				t.Fatalf("sent %d bytes, received %d: %v", len(sent), len(received), err)
			}
		}
		_ = stream.CloseSend()
		if err := stream.RecvMsg(new([]byte)); !errors.Is(err, io.EOF) {
			t.Fatalf("the call ended with %v", err)
		}
	})
}

func TestPassesOnTheProvidersStatus(t *testing.T) {
	_, _, listener := serve(t, os.Getpid())
	for _, method := range []string{protocol.V6.Method(protocol.Plan), "/tfplugin6.Provider/NotInventedYet"} {
		request := []byte("refuse")
		got := status.Convert(dial(t, listener).Invoke(t.Context(), method, &request, new([]byte)))
		if got.Code() != codes.PermissionDenied || got.Message() != "the provider's own words" {
			t.Errorf("%s: got %v", method, got)
		}
	}
}

func TestSharesOneProcessUntilConfigured(t *testing.T) {
	provider, server, listener := serve(t, os.Getpid())
	east, west := dial(t, listener), dial(t, listener)
	call(t, east, protocol.ValidateResource, "")
	call(t, west, protocol.ValidateResource, "")
	if started := len(provider.processes()); started != 1 {
		t.Fatalf("%d processes before any is configured", started)
	}
	call(t, east, protocol.Configure, "east")
	call(t, west, protocol.Configure, "west")
	call(t, west, protocol.Apply, "")
	processes := provider.processes()
	if len(processes) != 2 || *processes[0].config.Load() != "east" || *processes[1].config.Load() != "west" || processes[1].calls.Load() != 1 {
		t.Fatalf("the aliases are not apart: %+v", processes)
	}
	server.Close()
	if !processes[0].Exited() || !processes[1].Exited() {
		t.Error("a process outlived the server")
	}
}

func TestRetiresThePlansProcessAndRevivesItIfNeedBe(t *testing.T) {
	provider, _, listener := serve(t, os.Getpid())
	planning := dial(t, listener)
	call(t, planning, protocol.Configure, "same")
	call(t, planning, protocol.Plan, "")
	applying := dial(t, listener)
	call(t, applying, protocol.Configure, "same")
	<-provider.processes()[0].stopped

	call(t, applying, protocol.Plan, "")
	call(t, applying, protocol.Apply, "")
	call(t, dial(t, listener), protocol.Configure, "same")
	call(t, applying, protocol.Read, "")
	if applied := provider.processes()[1]; applied.calls.Load() != 3 {
		t.Error("a process that had applied was replaced")
	}

	call(t, planning, protocol.Plan, "")
	if processes := provider.processes(); len(processes) != 4 || *processes[3].config.Load() != "same" || processes[3].calls.Load() != 1 {
		t.Errorf("the retired instance got no configured process: %+v", processes)
	}
}

func TestServesNoOtherProcess(t *testing.T) {
	const noSuchProcess = 1 << 30
	provider, _, listener := serve(t, noSuchProcess)
	err := dial(t, listener).Invoke(t.Context(), protocol.V6.Method(protocol.Plan), new([]byte), new([]byte))
	if status.Code(err) != codes.Unavailable || len(provider.processes()) > 0 {
		t.Errorf("got %v, with %d processes", err, len(provider.processes()))
	}
}
