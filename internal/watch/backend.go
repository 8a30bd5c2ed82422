package watch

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

	"github.com/tfwitness/tfwitness/internal/cli/settings"
	"github.com/tfwitness/tfwitness/internal/provider/process"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/tap"
	"github.com/tfwitness/tfwitness/internal/watch/proxy"
)

// backend is one provider process with our taps on it. It is a proxy.Backend.
type backend struct {
	*process.Process
	served    *served
	launch    process.Launch
	instance  *record.Instance
	relay     atomic.Pointer[tap.Relay]
	successor atomic.Pointer[backend]
	// broke is set once a call got no answer.
	broke atomic.Bool

	logMu sync.Mutex
	log   *tap.LogTap
}

func startBackend(s *served) (*backend, error) {
	launch, err := s.launch()
	if err != nil {
		return nil, err
	}
	b := &backend{served: s, launch: launch}
	b.instance = &record.Instance{Provider: s.observed, Caller: ownCalls{b}}
	var emit func(*traffic.Exchange)
	if s.tapped {
		emit = func(e *traffic.Exchange) {
			// The relay sees the same exchanges, and better.
			if b.relay.Load() == nil {
				b.emit(e)
			}
		}
	}
	b.log = s.run.userLog.Tap(filepath.Base(launch.Package.Executable()), s.switches, emit)
	launch.Prints = b.log.Print
	launch.Log = func(line []byte) { b.withLog(func() { b.log.Line(line) }) }
	b.Process, err = process.Start(launch)
	return b, err
}

func (b *backend) withLog(work func()) {
	b.logMu.Lock()
	defer b.logMu.Unlock()
	b.served.run.guard(work)
}

func (b *backend) emit(e *traffic.Exchange) {
	e.Instance = b.instance
	b.served.run.guard(func() { b.served.run.wire.Add(e) })
}

// Call serves a call of the engine. All that we do beside it is guarded, so that it cannot fail the call.
func (b *backend) Call(ctx context.Context, rpc protocol.RPC, request []byte) ([]byte, error) {
	r, start, sent := b.served.run, time.Now(), request
	if rpc == protocol.Configure {
		r.guard(func() { sent = b.configure(request) })
	}
	var response []byte
	var err error
	if rpc == protocol.ValidateProvider {
		response, err = b.served.validations.ask(request, func() ([]byte, error) { return b.call(ctx, rpc, sent) })
	} else {
		response, err = b.call(ctx, rpc, sent)
	}
	r.guard(func() {
		if err == nil && response == nil {
			response = []byte{}
		}
		call := r.log.Record(b.instance, rpc, start, request, response)
		if rpc == protocol.Plan && call.Result != call.Prior && r.Invocation.Command == "apply" && r.Invocation.SavedPlan() == "" {
			b.served.forApply.Do(b.served.server.StartAhead)
		}
	})
	if err == nil {
		r.guard(func() { response = r.deprecations.filter(b.served, rpc, request, response) })
	}
	return response, err
}

func (b *backend) call(ctx context.Context, rpc protocol.RPC, request []byte) ([]byte, error) {
	response, err := b.Process.Call(ctx, rpc, request)
	if err != nil {
		b.broke.Store(true)
		return nil, err
	}
	if relay := b.relay.Load(); relay != nil {
		b.served.run.guard(func() { response = relay.Restore(rpc, response) })
	}
	return response, nil
}

// configure returns the request to send: the engine's own, unless a relay takes the endpoint's place.
func (b *backend) configure(encoded []byte) []byte {
	s := b.served
	var request pb.ConfigureRequest
	if proto.Unmarshal(encoded, &request) != nil {
		return encoded
	}
	s.run.engineVersion.Store(&request.EngineVersion)
	if !s.tapped || s.run.Settings.Wire != settings.WireRelay || s.profile.Relay == nil {
		return encoded
	}
	rerouted, err := b.reroute(&request)
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.declined = err
		return encoded
	}
	return rerouted
}

func (b *backend) reroute(request *pb.ConfigureRequest) ([]byte, error) {
	values, err := (&record.Call{Instance: b.instance, RPC: protocol.Configure, Config: request.GetConfig()}).Values()
	if err != nil {
		return nil, err
	}
	relay, err := tap.StartRelay(tap.RelayOptions{Profile: b.served.profile.Relay, Config: values.Config, Dir: b.launch.Dir, Env: b.launch.Env, PID: b.PID, Emit: b.emit})
	if err != nil {
		return nil, err
	}
	b.relay.Store(relay)
	if request.Config, err = values.Schema.Encode(relay.Config); err != nil {
		return nil, err
	}
	return proto.Marshal(request)
}

func (b *backend) Retire(successor proxy.Backend) {
	b.successor.Store(successor.(*backend))
	b.Stop()
}

// Stop also waits for the end of the log, so that no exchange is missed.
func (b *backend) Stop() {
	b.Process.Stop()
	b.withLog(b.log.Flush)
	if relay := b.relay.Load(); relay != nil {
		relay.Close()
	}
}

// ownCalls carries tfwitness's own reads and plans, which are not recorded.
type ownCalls struct{ backend *backend }

func (c ownCalls) Call(ctx context.Context, rpc protocol.RPC, request []byte) ([]byte, error) {
	b := c.backend
	for b.successor.Load() != nil {
		b = b.successor.Load()
	}
	response, err := b.call(ctx, rpc, request)
	if status.Code(err) == codes.Unavailable {
		err = errors.New("its provider crashed or was killed")
	}
	return response, err
}
