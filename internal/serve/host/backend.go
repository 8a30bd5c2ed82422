package host

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/process"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/serve/proxy"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/relay"
	"github.com/tfwitness/tfwitness/internal/traffic/tap"
)

// providerProcess is one running provider process, with the hooks that record its calls and its HTTP traffic. It
// implements proxy.RunningProvider.
type providerProcess struct {
	*process.Process
	provider *proxiedProvider
	shared   *runtimeDataSharedByProviders
	instance *record.ProviderProcess
	relay    atomic.Pointer[relay.Relay]
	// resume holds a function that returns a replacement for this provider process, with the same provider
	// configuration. tfwitness uses the function if it needs to call the provider after this process has been stopped.
	// The field is nil until the StopResumably method sets it.
	resume atomic.Pointer[func(context.Context) (proxy.RunningProvider, error)]
	// broke is set once a call to the process has ended without an answer, as in a crash.
	broke atomic.Bool
	// configureRequest is the Configure request that Terraform sent to this process. It is nil while Terraform is only
	// validating.
	configureRequest atomic.Pointer[[]byte]

	logMu sync.Mutex
	log   *tap.ProviderOutputReader
}

func startProviderProcess(p *proxiedProvider, env environ.Environ) (*providerProcess, error) {
	verified, err := p.installed.WaitForChecksumVerifiedPackage(p.shared.serving)
	if err != nil {
		return nil, err
	}
	b := &providerProcess{provider: p, shared: p.shared}
	b.instance = &record.ProviderProcess{Provider: p.recorded, Caller: providerCallerWithoutRecording{b}}
	var emit func(*traffic.HTTPExchange)
	if p.tapped {
		emit = func(e *traffic.HTTPExchange) {
			// tfwitness can observe a provider's HTTP requests in two ways: in the provider's log, or through a local
			// HTTP proxy called the relay. This request comes from the log. Record it only if no relay is in use,
			// because the relay would record the same request in more detail.
			if b.relay.Load() == nil {
				b.recordHTTPExchange(e)
			}
		}
	}
	b.log = p.shared.userLog.NewProviderOutputReader(p.recorded.Source, filepath.Base(verified.Executable()), emit)
	b.Process, err = p.installed.Start(p.shared.serving, process.LaunchOptions{
		Dir: p.shared.dir, Env: env,
		Log:    func(line []byte) { b.withLogLock(func() { b.log.HandleLogLine(line) }) },
		Stdout: func(line []byte) { b.withLogLock(func() { b.log.HandleStdoutLine(line) }) },
		Stderr: func(line []byte) { b.withLogLock(func() { b.log.HandleStderrLine(line) }) },
	})
	return b, err
}

func (b *providerProcess) withLogLock(work func()) {
	b.logMu.Lock()
	defer b.logMu.Unlock()
	b.shared.Failures.RunAndRecordPanic(work)
}

func (b *providerProcess) recordHTTPExchange(e *traffic.HTTPExchange) {
	e.Instance = b.instance
	b.shared.Failures.RunAndRecordPanic(func() { b.shared.Traffic.Add(e) })
}

// Call forwards one gRPC call from Terraform to the provider, and records it. If the recording code panics, the panic
// is recovered, so that Terraform's call still succeeds.
func (b *providerProcess) Call(ctx context.Context, rpc protocol.RPC, request []byte) (response []byte, err error) {
	if b.shared.Calls == nil {
		return b.sendToProvider(ctx, rpc, request)
	}
	guard := b.shared.Failures.RunAndRecordPanic
	start := time.Now()
	sent := request
	if rpc == protocol.Configure {
		b.configureRequest.Store(&request)
		b.provider.lastConfigureRequest.Store(&request)
		guard(func() { sent = b.prepareConfigureRequest(request) })
	}
	if rpc == protocol.ValidateProvider {
		response, err = b.provider.validations.cachedResponseOrCallProvider(request, func() ([]byte, error) { return b.sendToProvider(ctx, rpc, sent) })
	} else {
		response, err = b.sendToProvider(ctx, rpc, sent)
	}
	guard(func() {
		// Replace a nil response of a successful call with an empty slice, because CallLog.Record treats a nil response
		// as a failed call.
		if err == nil && response == nil {
			response = []byte{}
		}
		call := b.shared.Calls.Record(b.instance, rpc, start, request, response)
		if rpc == protocol.Plan && call.Result != call.Prior && b.shared.appliesAtOnce {
			b.provider.forApply.Do(b.provider.pool.PrestartProcess)
		}
	})
	// The output of a test is left exactly as it is, since other programs read it.
	if err == nil && b.shared.Tests == nil {
		asked := validationCall{provider: b.provider.recorded, rpc: rpc, request: request, knowsVariables: b.configureRequest.Load() != nil}
		guard(func() { response = b.shared.deprecations.removeWarningsAboutUnsetArguments(asked, response) })
	}
	return response, err
}

// sendToProvider makes one gRPC call to the provider process. If the provider was pointed at tfwitness's local HTTP
// proxy, the proxy's address is replaced with the real API's address in the response.
func (b *providerProcess) sendToProvider(ctx context.Context, rpc protocol.RPC, request []byte) ([]byte, error) {
	callEnds := b.log.RecordCallStart()
	response, err := b.Process.Call(ctx, rpc, request)
	callEnds()
	if err != nil {
		b.broke.Store(true)
		return nil, err
	}
	if relay := b.relay.Load(); relay != nil {
		b.shared.Failures.RunAndRecordPanic(func() { response = relay.ReplaceRelayAddressWithAPIAddress(rpc, response) })
	}
	return response, nil
}

// prepareConfigureRequest returns the Configure request to send to the provider. Normally that is Terraform's request
// unchanged. If the provider's HTTP traffic is to be captured by a local proxy, the API endpoint in the request is
// replaced with the proxy's address.
func (b *providerProcess) prepareConfigureRequest(encoded []byte) []byte {
	var request pb.ConfigureRequest
	if proto.Unmarshal(encoded, &request) != nil {
		return encoded
	}
	b.shared.engineVersion.Store(request.GetEngineVersion())
	if !b.provider.tapped || !b.shared.Relay || b.provider.profile.Relay == nil {
		return encoded
	}
	rerouted, err := b.routeAPITrafficThroughLocalHTTPProxy(&request, encoded)
	if err != nil {
		b.provider.whyNotRelayed.Store(err.Error())
		return encoded
	}
	return rerouted
}

func (b *providerProcess) routeAPITrafficThroughLocalHTTPProxy(request *pb.ConfigureRequest, encoded []byte) ([]byte, error) {
	values, err := b.provider.decodeConfigureRequest(encoded)
	if err != nil {
		return nil, err
	}
	started, err := relay.Start(relay.Options{
		Profile: b.provider.profile.Relay, Config: values.Config, Dir: b.shared.dir, Env: b.shared.env, PID: b.PID, Emit: b.recordHTTPExchange,
	})
	if err != nil {
		return nil, err
	}
	b.relay.Store(started)
	if request.Config, err = values.Schema.EncodeValue(started.Config); err != nil {
		return nil, err
	}
	return proto.Marshal(request)
}

func (b *providerProcess) StopResumably(resume func(context.Context) (proxy.RunningProvider, error)) {
	b.resume.Store(&resume)
	b.Stop()
}

// Stop ends the provider process, and then processes the rest of its log so that no HTTP request is missed.
func (b *providerProcess) Stop() {
	b.Process.Stop()
	b.withLogLock(b.log.Flush)
	if relay := b.relay.Load(); relay != nil {
		relay.Close()
	}
}

// hasBeenConfiguredForAnotherBlock reports whether a call might now reach a different API than Terraform's calls did. That
// can happen to a provider that the user started, because one process then serves all the provider blocks.
func (b *providerProcess) hasBeenConfiguredForAnotherBlock() bool {
	own, last := b.configureRequest.Load(), b.provider.lastConfigureRequest.Load()
	if !b.provider.IsStartedByUser() || b.provider.blocks == 1 || own == nil || own == last {
		return false
	}
	return !b.provider.MayBeSameProviderBlock(*own, *last)
}

// providerCallerWithoutRecording sends the reads and plans that tfwitness itself makes to a provider. Unlike the calls that
// come from Terraform, these are not recorded.
type providerCallerWithoutRecording struct{ backend *providerProcess }

func (c providerCallerWithoutRecording) Call(ctx context.Context, rpc protocol.RPC, request []byte) ([]byte, error) {
	b := c.backend
	if b.hasBeenConfiguredForAnotherBlock() {
		return nil, errors.New("you started its provider, and that one process has since been configured for another provider block")
	}
	if resume := b.resume.Load(); resume != nil {
		resumed, err := (*resume)(ctx)
		if err != nil {
			return nil, err
		}
		b = resumed.(*providerProcess)
	}
	response, err := b.sendToProvider(ctx, rpc, request)
	if status.Code(err) == codes.Unavailable {
		err = errors.New("its provider crashed or was killed")
	}
	return response, err
}
