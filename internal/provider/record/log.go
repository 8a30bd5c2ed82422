package record

import (
	"bytes"
	"hash/maphash"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
)

const (
	// MaxMessage is the size in bytes of the largest provider request or response whose resource values are kept in the
	// call log. A larger call is recorded without its values.
	MaxMessage = 32 << 20

	maxShown = 4096
)

// CallLog collects the calls that Terraform makes to its providers during a run. The zero value is ready to use, and it
// is safe for concurrent use.
type CallLog struct {
	mu    sync.Mutex
	calls []*Call
	// values holds one copy of each encoded value, by hash. This saves memory, because the same configuration is
	// sent in several calls.
	values  map[uint64]*pb.DynamicValue
	shown   map[string]bool
	stopped bool
}

// timeoutWording matches the errors with which providers report that they have given up waiting.
var timeoutWording = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)time[d ]? ?out|deadline|waiting for|couldn't find resource \(\d+ retries\)`)
})

var valueSeed = maphash.MakeSeed()

// Record adds one provider call to the log, and returns the new record. It returns nil for RPCs that are not recorded,
// such as validation. It does not decode the resource's values. Pass a nil response if the call failed without
// a response.
func (l *CallLog) Record(instance *ProviderProcess, rpc protocol.RPC, start time.Time, request, response []byte) *Call {
	call := &Call{Instance: instance, RPC: rpc, Start: start, End: time.Now(), Failed: response == nil}
	diagnostics, kept := call.fillFromRequestAndResponse(request, response)

	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopped = l.stopped || rpc == protocol.Stop
	if !kept {
		return nil
	}
	if l.values == nil {
		l.values = map[uint64]*pb.DynamicValue{}
		l.shown = map[string]bool{}
	}
	for _, diagnostic := range diagnostics {
		call.Failed = call.Failed || protocol.IsError(diagnostic)
		call.TimedOut = call.TimedOut || protocol.IsError(diagnostic) && timeoutWording().MatchString(protocol.DiagnosticText(diagnostic))
		if len(l.shown) < maxShown {
			l.shown[protocol.DiagnosticText(diagnostic)] = true
		}
	}
	call.TooLarge = max(len(request), len(response)) > MaxMessage
	if call.TooLarge {
		call.Config = nil
		call.Prior = nil
		call.Planned = nil
		call.Result = nil
		call.Private = nil
	}
	call.Config, call.Prior, call.Planned, call.Result = l.deduplicateValue(call.Config), l.deduplicateValue(call.Prior), l.deduplicateValue(call.Planned), l.deduplicateValue(call.Result)
	l.calls = append(l.calls, call)
	return call
}

// unmarshalRequestAndResponse decodes a call's request and response, and marks the call as failed if either
// is malformed.
func unmarshalRequestAndResponse[In, Out proto.Message](c *Call, request []byte, in In, response []byte, out Out) (In, Out) {
	lean := proto.UnmarshalOptions{DiscardUnknown: true}
	if lean.Unmarshal(request, in) != nil || lean.Unmarshal(response, out) != nil {
		c.Failed = true
	}
	return in, out
}

// fillFromRequestAndResponse sets the call's fields from its encoded request and response. isRecordedRPC is false for
// an RPC that the log does not keep, such as validation.
func (c *Call) fillFromRequestAndResponse(request, response []byte) (diagnostics []*pb.Diagnostic, isRecordedRPC bool) {
	switch c.RPC {
	case protocol.Configure:
		in, out := unmarshalRequestAndResponse(c, request, &pb.ConfigureRequest{}, response, &pb.DiagnosticsResponse{})
		c.Config = in.GetConfig()
		return out.GetDiagnostics(), true
	case protocol.Read:
		in, out := unmarshalRequestAndResponse(c, request, &pb.ReadRequest{}, response, &pb.ReadResponse{})
		c.Type, c.Prior, c.Result = in.GetTypeName(), in.GetState(), out.GetState()
		return out.GetDiagnostics(), true
	case protocol.Plan:
		in, out := unmarshalRequestAndResponse(c, request, &pb.PlanRequest{}, response, &pb.PlanResponse{})
		c.Type, c.Config, c.Prior, c.Result = in.GetTypeName(), in.GetConfig(), in.GetPrior(), out.GetState()
		c.Private, c.Identity, c.Meta, c.Legacy = in.GetPrivate(), in.GetIdentity(), in.GetMeta(), out.GetLegacyTypeSystem()
		for _, path := range out.GetRequiresReplace() {
			c.Replace = append(c.Replace, protocol.DecodeAttributePath(path))
		}
		capabilities := in.GetCapabilities()
		c.Instance.capabilities.Store(&capabilities)
		return out.GetDiagnostics(), true
	case protocol.Apply:
		in, out := unmarshalRequestAndResponse(c, request, &pb.ApplyRequest{}, response, &pb.ApplyResponse{})
		c.Type, c.Prior, c.Result = in.GetTypeName(), in.GetPrior(), out.GetState()
		c.Private, c.Identity, c.Meta = out.GetPrivate(), out.GetIdentity(), in.GetMeta()
		if !protocol.IsEncodedNull(in.GetPlanned()) {
			c.Config, c.Planned = in.GetConfig(), in.GetPlanned()
		}
		return out.GetDiagnostics(), true
	case protocol.ReadDataSource:
		in, out := unmarshalRequestAndResponse(c, request, &pb.ConfigRequest{}, response, &pb.StateResponse{})
		c.Type, c.Config, c.Result = in.GetTypeName(), in.GetConfig(), out.GetState()
		return out.GetDiagnostics(), true
	case protocol.OpenEphemeral:
		in, out := unmarshalRequestAndResponse(c, request, &pb.ConfigRequest{}, response, &pb.OpenEphemeralResponse{})
		c.Type, c.Config, c.Result = in.GetTypeName(), in.GetConfig(), out.GetResult()
		return out.GetDiagnostics(), true
	default:
		return nil, false
	}
}

// deduplicateValue returns the log's single shared copy of an encoded value, or nil if the value is null.
func (l *CallLog) deduplicateValue(value *pb.DynamicValue) *pb.DynamicValue {
	if protocol.IsEncodedNull(value) {
		return nil
	}
	if len(value.GetMsgpack()) == 0 {
		return value
	}
	sum := maphash.Bytes(valueSeed, value.GetMsgpack())
	if known := l.values[sum]; bytes.Equal(known.GetMsgpack(), value.GetMsgpack()) {
		return known
	}
	l.values[sum] = value
	return value
}

// Calls returns the calls so far, in the order in which they ended.
func (l *CallLog) Calls() []*Call {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.calls)
}

// WithOnly returns a log that holds the given calls, and otherwise knows what this log knows now.
func (l *CallLog) WithOnly(calls []*Call) *CallLog {
	l.mu.Lock()
	defer l.mu.Unlock()
	return &CallLog{calls: calls, shown: maps.Clone(l.shown), stopped: l.stopped}
}

// DiagnosticTexts returns the text of the diagnostics that providers gave Terraform.
func (l *CallLog) DiagnosticTexts() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Keys(l.shown))
}

// SawStopRequest reports whether Terraform told a provider to stop, as it does when interrupted.
func (l *CallLog) SawStopRequest() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stopped
}
