// Package match works out which call from the engine, and so which resource, a provider's HTTP request was made
// for. A provider serves ten calls at once, and does not say which request is for which. So the package goes by
// time first, and then by the values in the request.
package match

import (
	"path"
	"slices"
	"time"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/traffic"
)

// Matcher assigns the HTTP exchanges of one run to the provider calls that caused them. It is not safe for
// concurrent use.
type Matcher struct {
	capture   traffic.CapturedExchanges
	timelines map[*record.ProviderProcess]*callTimeline
	// groups holds the exchanges that a provider logged with the same call id, and that therefore belong to one
	// call.
	groups map[loggedCallID][]*traffic.Exchange
	// maxLag is the greatest Lag of any exchange.
	maxLag time.Duration

	identifiers map[*record.Call]*resourceIdentifiers
	owners      map[*traffic.Exchange][]*record.Call
	groupOwners map[loggedCallID][]*record.Call
}

type loggedCallID struct {
	instance *record.ProviderProcess
	callID   string
}

// New returns a Matcher for the captured HTTP exchanges. calls must hold every call that the providers served,
// including those that tfwitness made itself.
func New(calls []*record.Call, capture traffic.CapturedExchanges) *Matcher {
	m := &Matcher{
		capture: capture, timelines: callTimelinesByInstance(calls), groups: map[loggedCallID][]*traffic.Exchange{},
		identifiers: map[*record.Call]*resourceIdentifiers{}, owners: map[*traffic.Exchange][]*record.Call{}, groupOwners: map[loggedCallID][]*record.Call{},
	}
	m.capture.Exchanges = slices.SortedStableFunc(slices.Values(capture.Exchanges), func(a, b *traffic.Exchange) int { return a.End.Compare(b.End) })
	for _, e := range m.capture.Exchanges {
		m.maxLag = max(m.maxLag, e.Lag)
		// Group only exchanges that were logged with a resource type. A provider that reuses the context of its
		// Configure call logs that call's id for everything, and no type.
		if key := (loggedCallID{e.Instance, e.CallID}); e.CallID != "" && e.ResourceType != "" {
			m.groups[key] = append(m.groups[key], e)
		}
	}
	return m
}

// PossibleCallsOf returns the provider calls that an HTTP exchange may have been made for. There are several if the match
// is ambiguous, or if several calls were about the same resource.
func (m *Matcher) PossibleCallsOf(e *traffic.Exchange) []*record.Call {
	owners, known := m.owners[e]
	if !known {
		owners = m.possibleCallsForLoggedID(loggedCallID{e.Instance, e.CallID})
		if len(owners) == 0 {
			owners = m.possibleCallsForSingleExchange(e)
		}
		m.owners[e] = owners
	}
	return owners
}

// possibleCallsForLoggedID returns the calls that a group of exchanges with one call id may belong to. The exchanges are
// compared together, so one that names the resource decides for all.
func (m *Matcher) possibleCallsForLoggedID(key loggedCallID) []*record.Call {
	group := m.groups[key]
	owners, known := m.groupOwners[key]
	if known || len(group) < 2 {
		return owners
	}
	owners = slices.DeleteFunc(m.timelines[key.instance].callsDuring(group[0]), func(call *record.Call) bool {
		return slices.ContainsFunc(group, func(e *traffic.Exchange) bool { return !happenedDuringCall(e, call) })
	})
	if len(owners) > 1 {
		owners = m.bestMatchingCalls(owners, stringsInRequests(group...))
	}
	m.groupOwners[key] = owners
	return owners
}

func (m *Matcher) possibleCallsForSingleExchange(e *traffic.Exchange) []*record.Call {
	owners := m.timelines[e.Instance].callsDuring(e)
	if len(owners) < 2 {
		return owners
	}
	contents := stringsInRequests(e)
	owners = m.bestMatchingCalls(owners, contents)
	// Also compare the response, but only if the request names no resource, as when an operation is polled. A
	// response shows which object was read, and not which call asked for it.
	isNamed := func(call *record.Call) bool { return m.IsValueInCallsResource(call, path.Base(e.Path())) }
	if len(owners) > 1 && !e.IsWriteRequest() && !slices.ContainsFunc(owners, isNamed) {
		contents.addResponse(e)
		owners = m.bestMatchingCalls(owners, contents)
	}
	return owners
}

// CallTraffic holds the HTTP exchanges that happened during one provider call, in the order in which they ended.
type CallTraffic struct {
	// Own holds the exchanges that were made for this call. Ambiguous holds those that may have been made for this
	// call or for another.
	Own, Ambiguous []*traffic.Exchange
	// AllWrites is set if none of the call's write requests was dropped to save memory. AllReads is the same for
	// reads.
	AllWrites, AllReads bool
}

// TrafficOf returns the HTTP exchanges of a provider call. It leaves out warnings that were only printed, and not
// seen in a response.
func (m *Matcher) TrafficOf(call *record.Call) CallTraffic {
	t := CallTraffic{AllWrites: m.capture.WritesSince.Before(call.Start), AllReads: m.capture.ReadsSince.Before(call.Start)}
	first, _ := slices.BinarySearchFunc(m.capture.Exchanges, call.Start.Add(-clockGrain), func(e *traffic.Exchange, at time.Time) int { return e.End.Compare(at) })
	for _, e := range m.capture.Exchanges[first:] {
		if e.End.After(call.End.Add(m.maxLag)) {
			break
		}
		if e.Printed || !happenedDuringCall(e, call) {
			continue
		}
		// Count only the calls that could really have made this request: those of the same RPC and, for a read
		// request, calls that read. The plan just before an apply does not count.
		rivals := slices.DeleteFunc(slices.Clone(m.PossibleCallsOf(e)), func(owner *record.Call) bool {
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
