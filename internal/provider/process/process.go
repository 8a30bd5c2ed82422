// Package process starts, calls and stops one provider process.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/install"
)

// stopLimit is the longest time that Process.Stop waits for a provider to exit. Without a limit, it would block for as
// long as a child process of the provider keeps the provider's standard error open.
const stopLimit = 3 * time.Second

var handshake = plugin.HandshakeConfig{
	MagicCookieKey:   "TF_PLUGIN_MAGIC_COOKIE",
	MagicCookieValue: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
}

// LaunchOptions says how to start a provider.
type LaunchOptions struct {
	Package install.VerifiedPackage
	// Dir is the provider's working directory, which is the directory of the root module.
	Dir string
	Env environ.Environ
	// Log, if set, gets each line of the provider's standard error. It must not keep the slice.
	Log func(line []byte)
	// Stdout and Stderr, if set, are called with each line that the provider prints to os.Stdout and os.Stderr. Inside
	// a provider, go-plugin redirects those two streams and sends them over gRPC.
	Stdout, Stderr func(line []byte)
}

// Process is a running provider process. It implements protocol.Caller.
type Process struct {
	Version protocol.Version
	PID     int

	// client is nil for a provider that the user started.
	client *plugin.Client
	conn   *grpc.ClientConn
	crash  *crashRecorder
	stop   sync.Once
}

// rawGRPCPlugin is a minimal go-plugin Plugin, whose client is just the raw gRPC connection to the provider.
type rawGRPCPlugin struct{ plugin.NetRPCUnsupportedPlugin }

func (rawGRPCPlugin) GRPCServer(*plugin.GRPCBroker, *grpc.Server) error { return errors.ErrUnsupported }

func (rawGRPCPlugin) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return conn, nil
}

// Start launches a provider as Terraform would, and connects to it. If the user has already started the provider, Start
// only connects to it.
func Start(launch LaunchOptions) (*Process, error) {
	if launch.Package.IsStartedByUser() {
		return connectToRunningProvider(launch.Package.LockedProvider)
	}
	command := exec.Command(launch.Package.Executable())
	command.Dir = launch.Dir
	command.Env = slices.Clone(launch.Env)
	killChildWhenParentDies(command)

	process := &Process{crash: &crashRecorder{}}
	plugins := plugin.PluginSet{"provider": rawGRPCPlugin{}}
	process.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  handshake,
		VersionedPlugins: map[int]plugin.PluginSet{int(protocol.V5): plugins, int(protocol.V6): plugins},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		Cmd:              command,
		SkipHostEnv:      true,
		AutoMTLS:         launch.Env.Get("TF_DISABLE_PLUGIN_TLS") == "",
		Logger:           hclog.New(&hclog.LoggerOptions{Level: hclog.Off, Output: io.Discard}),
		Stderr:           &lineSplittingWriter{emit: []func([]byte){process.crash.observeStderrLine, launch.Log}},
		SyncStdout:       &lineSplittingWriter{emit: []func([]byte){launch.Stdout}},
		SyncStderr:       &lineSplittingWriter{emit: []func([]byte){launch.Stderr}},
		GRPCDialOptions: []grpc.DialOption{
			// Never close an idle connection. The socket file is deleted once we are connected, so gRPC could
			// not reconnect.
			grpc.WithIdleTimeout(0),
			grpc.WithInitialWindowSize(protocol.Window), grpc.WithInitialConnWindowSize(protocol.Window),
		},
	})
	if err := process.connect(); err != nil {
		process.Stop()
		return nil, process.AddPanicOutputTo(fmt.Errorf("provider %s did not start: %w", launch.Package.Source, err))
	}
	process.PID = command.Process.Pid
	return process, nil
}

func (p *Process) connect() error {
	address, err := p.client.Start()
	if err != nil {
		return err
	}
	if address.Network() == "unix" {
		// Delete the socket file once connected, so that no other process can connect and no file is left if
		// tfwitness is killed.
		defer func() { _ = os.Remove(address.String()) }()
	}
	client, err := p.client.Client()
	if err != nil {
		return err
	}
	dispensed, err := client.Dispense("provider")
	if err != nil {
		return err
	}
	p.conn, p.Version = dispensed.(*grpc.ClientConn), protocol.Version(p.client.NegotiatedVersion())
	// Ping the provider to check the gRPC connection. Only the error code Unavailable means that the connection is
	// down. Any other error, such as Unimplemented, shows that the provider answered.
	if err := client.Ping(); status.Code(err) == codes.Unavailable {
		return err
	}
	return nil
}

var rawCall = []grpc.CallOption{
	grpc.ForceCodecV2(protocol.RawCodec{}),
	grpc.MaxCallRecvMsgSize(math.MaxInt32), grpc.MaxCallSendMsgSize(math.MaxInt32),
}

// Call sends one encoded request to the provider and returns its encoded response. An error is a gRPC status; if
// the provider panicked, PanicOutput has the stack trace.
func (p *Process) Call(ctx context.Context, rpc protocol.RPC, request []byte) ([]byte, error) {
	var response []byte
	err := p.conn.Invoke(ctx, p.Version.GRPCMethodName(rpc), &request, &response, rawCall...)
	return response, err
}

// Stream opens a gRPC stream to any method of the provider, unary or streaming. Messages on the stream are not decoded:
// send and receive them as *[]byte.
func (p *Process) Stream(ctx context.Context, method string) (grpc.ClientStream, error) {
	return p.conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method, rawCall...)
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool { return p.client != nil && p.client.Exited() }

// PanicOutput returns the stack trace that the provider printed when it panicked, or "" if it did not panic. The text
// may be incomplete until Stop has returned.
func (p *Process) PanicOutput() string { return p.crash.stackTrace() }

// AddPanicOutputTo appends the provider's stack trace to an error if the provider panicked. Otherwise it returns the
// error unchanged.
func (p *Process) AddPanicOutputTo(err error) error {
	if crash := p.PanicOutput(); crash != "" {
		return fmt.Errorf("%w\n\n%s", err, crash)
	}
	return err
}

// Stop asks the provider to exit, and kills it if it does not. A provider that the user started is left running.
func (p *Process) Stop() {
	p.stop.Do(func() {
		if p.client == nil {
			_ = p.conn.Close()
			return
		}
		stopped := make(chan struct{})
		go func() {
			defer close(stopped)
			p.client.Kill()
		}()
		select {
		case <-stopped:
		case <-time.After(stopLimit):
			// Kill the process, since a frozen provider never answers the request to shut down.
			if process, err := os.FindProcess(p.PID); err == nil && p.PID != 0 && !p.Exited() {
				_ = process.Kill()
			}
		}
	})
}
