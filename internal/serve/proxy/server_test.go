package proxy_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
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
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/serve/proxy"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

var bothWays = &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}

func dial(t *testing.T, address net.Addr) *grpc.ClientConn {
	t.Helper()
	conn, err := grpc.NewClient("passthrough:local", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.ForceCodecV2(protocol.RawCodec{})),
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) { return net.Dial("unix", address.String()) }))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// echoProvider's processes answer every frame with the same bytes, over real gRPC.
type echoProvider struct {
	conn                   *grpc.ClientConn
	blocks                 int
	isConfiguredInTestFile bool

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
	resume func(context.Context) (proxy.RunningProvider, error)
}

func (*echoProvider) IsStartedByUser() bool { return false }

func (p *echoProvider) IsConfiguredInTestFile() bool { return p.isConfiguredInTestFile }

func (p *echoProvider) ProviderBlockCount() int { return p.blocks }

// MayBeSameProviderBlock takes "?" for a configuration that was unknown in the plan.
func (*echoProvider) MayBeSameProviderBlock(earlier, later []byte) bool {
	return string(earlier) == "?" || bytes.Equal(earlier, later)
}
func (*echoProvider) Schema() ([]byte, error) { return []byte("schema"), nil }

func (p *echoProvider) Start() (proxy.RunningProvider, error) {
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
	err = p.conn.Invoke(ctx, protocol.V6.GRPCMethodName(rpc), &request, &response)
	return response, err
}

func (p *echoProcess) Stream(ctx context.Context, method string) (grpc.ClientStream, error) {
	return p.conn.NewStream(ctx, bothWays, method)
}

func (p *echoProcess) StopResumably(resume func(context.Context) (proxy.RunningProvider, error)) {
	p.resume = resume
	p.Stop()
}

func (p *echoProcess) Stop() { p.stop.Do(func() { close(p.stopped) }) }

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

// serve starts a proxy for a provider with the given number of provider blocks.
func serve(t *testing.T, group *proxy.ProviderProcessGroup, blocks int) (*echoProvider, net.Addr) {
	t.Helper()
	behind, err := net.Listen("unix", peer.NewSocketName())
	if err != nil {
		t.Fatal(err)
	}
	echoes := grpc.NewServer(grpc.ForceServerCodecV2(protocol.RawCodec{}), grpc.UnknownServiceHandler(echo))
	go func() { _ = echoes.Serve(behind) }()
	t.Cleanup(echoes.Stop)
	provider := &echoProvider{conn: dial(t, behind.Addr()), blocks: blocks}
	pool := group.AddProviderPool(provider, nil)
	server, err := proxy.Serve(protocol.V6, func(int) (*proxy.ProcessPool, error) { return pool, nil })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return provider, server.Address
}

func call(t *testing.T, conn *grpc.ClientConn, rpc protocol.RPC, request string) {
	t.Helper()
	in, out := []byte(request), []byte(nil)
	if err := conn.Invoke(t.Context(), protocol.V6.GRPCMethodName(rpc), &in, &out); err != nil {
		t.Fatal(err)
	}
}

func TestReturnsTheBytesItWasGiven(t *testing.T) {
	_, address := serve(t, &proxy.ProviderProcessGroup{}, 1)
	conn := dial(t, address)
	frame := rapid.Custom(func(t *rapid.T) []byte {
		return bytes.Repeat(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"), rapid.SampledFrom([]int{1, 1, 5000}).Draw(t, "times"))
	})
	rapid.Check(t, func(t *rapid.T) {
		method, most := "/tfplugin6.Provider/NotInventedYet", 4
		if rapid.Bool().Draw(t, "known") {
			method, most = protocol.V6.GRPCMethodName(protocol.RPC(rapid.IntRange(int(protocol.UpgradeState), int(protocol.Stop)).Draw(t, "rpc"))), 1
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
	_, address := serve(t, &proxy.ProviderProcessGroup{}, 1)
	for _, method := range []string{protocol.V6.GRPCMethodName(protocol.Plan), "/tfplugin6.Provider/NotInventedYet"} {
		request := []byte("refuse")
		got := status.Convert(dial(t, address).Invoke(t.Context(), method, &request, new([]byte)))
		if got.Code() != codes.PermissionDenied || got.Message() != "the provider's own words" {
			t.Errorf("%s: got %v", method, got)
		}
	}
}

func TestSharesOneProcessUntilConfigured(t *testing.T) {
	group := &proxy.ProviderProcessGroup{}
	provider, address := serve(t, group, 2)
	east, west := dial(t, address), dial(t, address)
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
	group.Stop()
	if !processes[0].Exited() || !processes[1].Exited() {
		t.Error("a process outlived the server")
	}
}

func TestRoutesByProcess(t *testing.T) {
	server, err := proxy.Serve(protocol.V6, func(pid int) (*proxy.ProcessPool, error) { return nil, fmt.Errorf("not process %d", pid) })
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	err = dial(t, server.Address).Invoke(t.Context(), protocol.V6.GRPCMethodName(protocol.Plan), new([]byte), new([]byte))
	if status.Convert(err).Message() != fmt.Sprintf("not process %d", os.Getpid()) {
		t.Errorf("got %v", err)
	}
	// A refused process is not waited for.
	server.WaitForTerraformProcessesToDisconnect()
}

func TestKeepsTheBrokersStreamOpen(t *testing.T) {
	_, address := serve(t, &proxy.ProviderProcessGroup{}, 1)
	conn := dial(t, address)
	ctx, cancel := context.WithCancel(t.Context())
	stream, err := conn.NewStream(ctx, bothWays, "/plugin.GRPCBroker/StartStream")
	if err != nil {
		t.Fatal(err)
	}
	// By the end of these calls, a refusal would have arrived.
	for range 20 {
		call(t, conn, protocol.ValidateResource, "")
	}
	cancel()
	if err := stream.RecvMsg(new([]byte)); status.Code(err) != codes.Canceled {
		t.Errorf("the stream ended with %v", err)
	}
}
