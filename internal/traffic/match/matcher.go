// Package match works out which gRPC call from Terraform caused each HTTP request of a provider, and so which resource
// the request is for. A provider handles up to ten calls at once by default, and does not say which request belongs to
// which call. So the package first finds the calls that were running at the time of the request, and then compares
// their resources' values with the values in the request.
package match

import (
	"path"
	"slices"
	"time"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/traffic"
)

// ExchangeToCallMatcher assigns the HTTP exchanges of one run to the provider calls that caused them. It is not safe
// for concurrent use.
type ExchangeToCallMatcher struct {
	capture   traffic.CapturedHTTPExchanges
	timelines map[*record.ProviderProcess]*providerCallsSortedByEndTime
	// groups holds the HTTP exchanges by the id of the gRPC call (tf_req_id) that the provider logged with them. All
	// the exchanges with one id were caused by the same gRPC call from Terraform.
	groups map[loggedProviderCallID][]*traffic.HTTPExchange
	// maxLag is the largest timestamp error among the HTTP exchanges. An exchange may have happened up to this much
	// earlier than its recorded time, because log lines can wait in a pipe before they are read.
	maxLag time.Duration

	identifiers map[*record.Call]*resourceIdentifiers
	owners      map[*traffic.HTTPExchange][]*record.Call
	groupOwners map[loggedProviderCallID][]*record.Call
}

type loggedProviderCallID struct {
	instance *record.ProviderProcess
	callID   string
}

// New returns a matcher for the captured HTTP exchanges. calls must hold every call that the providers served,
// including those that tfwitness made itself.
func New(calls []*record.Call, capture traffic.CapturedHTTPExchanges) *ExchangeToCallMatcher {
	m := &ExchangeToCallMatcher{
		capture: capture, timelines: groupCallsByProviderProcess(calls), groups: map[loggedProviderCallID][]*traffic.HTTPExchange{},
		identifiers: map[*record.Call]*resourceIdentifiers{}, owners: map[*traffic.HTTPExchange][]*record.Call{}, groupOwners: map[loggedProviderCallID][]*record.Call{},
	}
	m.capture.Exchanges = slices.SortedStableFunc(slices.Values(capture.Exchanges), func(a, b *traffic.HTTPExchange) int { return a.End.Compare(b.End) })
	for _, e := range m.capture.Exchanges {
		m.maxLag = max(m.maxLag, e.Lag)
		// Group the HTTP exchanges by the id of the gRPC call (tf_req_id) that the provider logged with them. Trust the
		// id only if the provider logged a resource type too. Some providers log the id of their Configure call, which
		// has no resource type, with every later HTTP request.
		if key := (loggedProviderCallID{e.Instance, e.CallID}); e.CallID != "" && e.ResourceType != "" {
			m.groups[key] = append(m.groups[key], e)
		}
	}
	return m
}

// CallsThatMayHaveSentRequest returns the provider calls that may have caused an HTTP request. It returns several calls
// if the evidence is ambiguous, or if several calls were about the same resource.
func (m *ExchangeToCallMatcher) CallsThatMayHaveSentRequest(e *traffic.HTTPExchange) []*record.Call {
	owners, known := m.owners[e]
	if !known {
		owners = m.callsThatMayHaveLoggedCallID(loggedProviderCallID{e.Instance, e.CallID})
		if len(owners) == 0 {
			owners = m.callsMatchingExchangeByTimeAndValues(e)
		}
		m.owners[e] = owners
	}
	return owners
}

// callsThatMayHaveLoggedCallID takes the id that a provider logged for one gRPC call (tf_req_id), and returns the
// recorded calls that may be that call. All the HTTP requests that were logged with the id are compared with the calls
// together, so one request that names a resource is enough to identify the call for all of them.
func (m *ExchangeToCallMatcher) callsThatMayHaveLoggedCallID(key loggedProviderCallID) []*record.Call {
	group := m.groups[key]
	owners, known := m.groupOwners[key]
	if known || len(group) < 2 {
		return owners
	}
	owners = slices.DeleteFunc(m.timelines[key.instance].callsRunningDuringExchange(group[0]), func(call *record.Call) bool {
		return slices.ContainsFunc(group, func(e *traffic.HTTPExchange) bool { return !happenedDuringCall(e, call) })
	})
	if len(owners) > 1 {
		owners = m.bestMatchingCalls(owners, stringsInRequests(group...))
	}
	m.groupOwners[key] = owners
	return owners
}

func (m *ExchangeToCallMatcher) callsMatchingExchangeByTimeAndValues(e *traffic.HTTPExchange) []*record.Call {
	owners := m.timelines[e.Instance].callsRunningDuringExchange(e)
	if len(owners) < 2 {
		return owners
	}
	contents := stringsInRequests(e)
	owners = m.bestMatchingCalls(owners, contents)
	// If several provider calls may still have sent this read request, also compare the response body with each call's
	// resource. That helps when a provider polls a long-running operation, whose URL does not name the resource. The
	// response is weaker evidence, because a call for one resource may read another resource's remote object. So it is
	// used only if the URL does not end in a value, such as the name, of any of the calls' resources.
	isNamed := func(call *record.Call) bool { return m.ResourceOfCallHasStringValue(call, path.Base(e.Path())) }
	if len(owners) > 1 && !e.IsWriteRequest() && !slices.ContainsFunc(owners, isNamed) {
		contents.addResponse(e)
		owners = m.bestMatchingCalls(owners, contents)
	}
	return owners
}

// HTTPExchangesOfProviderCall holds the HTTP exchanges that happened during one provider call, in the order in which
// they ended.
type HTTPExchangesOfProviderCall struct {
	// Own holds the HTTP exchanges that were made for this call. Ambiguous holds those that may have been made for this
	// call or for another.
	Own, Ambiguous []*traffic.HTTPExchange
	// AllWrites is true if the record of the call's HTTP write requests is complete, because none was dropped to save
	// memory. AllReads is true if the record of its read requests is complete.
	AllWrites, AllReads bool
}

// HTTPExchangesOfCall returns the HTTP exchanges that a provider call caused, or may have caused. It leaves out the
// artificial exchanges that represent warnings which the provider printed to stderr.
func (m *ExchangeToCallMatcher) HTTPExchangesOfCall(call *record.Call) HTTPExchangesOfProviderCall {
	t := HTTPExchangesOfProviderCall{AllWrites: m.capture.WritesSince.Before(call.Start), AllReads: m.capture.ReadsSince.Before(call.Start)}
	for _, e := range m.AllExchangesDuringCall(call) {
		// List the provider calls that may have sent this HTTP request. Calls count only if they have the same RPC as
		// the given call, or if they read a resource or data source and the HTTP request is a read too. This rules out,
		// for example, the plan call that Terraform makes for the same resource just before each apply call.
		rivals := slices.DeleteFunc(slices.Clone(m.CallsThatMayHaveSentRequest(e)), func(owner *record.Call) bool {
			mayHaveRead := (owner.RPC == protocol.Read || owner.RPC == protocol.ReadDataSource) && !e.IsWriteRequest()
			return owner.RPC != call.RPC && !mayHaveRead
		})
		if len(rivals) == 1 && rivals[0] == call {
			t.Own = append(t.Own, e)
		} else if slices.Contains(rivals, call) {
			t.Ambiguous = append(t.Ambiguous, e)
		}
	}
	return t
}
