// Package match tells which provider call an exchange was made for. Providers serve ten calls at
// once and do not say which request is for which, so it goes by time, and then by the values that
// the exchange holds.
package match

import (
	"path"
	"slices"
	"time"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/traffic"
)

// Matcher matches the exchanges of one run to its calls. It is not safe for concurrent use.
type Matcher struct {
	capture   traffic.Capture
	timelines map[*record.Instance]*timeline
	// groups holds the exchanges that a provider logged under one id of a call.
	groups map[groupKey][]*traffic.Exchange
	// maxLag is the greatest Lag of any exchange.
	maxLag time.Duration

	identifiers map[*record.Call]*identifiers
	owners      map[*traffic.Exchange][]*record.Call
	groupOwners map[groupKey][]*record.Call
}

type groupKey struct {
	instance *record.Instance
	callID   string
}

// New takes every call that providers served, tfwitness's own included, and the exchanges that were kept.
func New(calls []*record.Call, capture traffic.Capture) *Matcher {
	m := &Matcher{
		capture: capture, timelines: timelinesOf(calls), groups: map[groupKey][]*traffic.Exchange{},
		identifiers: map[*record.Call]*identifiers{}, owners: map[*traffic.Exchange][]*record.Call{}, groupOwners: map[groupKey][]*record.Call{},
	}
	m.capture.Exchanges = slices.SortedStableFunc(slices.Values(capture.Exchanges), func(a, b *traffic.Exchange) int { return a.End.Compare(b.End) })
	for _, e := range m.capture.Exchanges {
		m.maxLag = max(m.maxLag, e.Lag)
		// A provider that kept the context of Configure logs that call's id, and no type.
		if key := (groupKey{e.Instance, e.CallID}); e.CallID != "" && e.ResourceType != "" {
			m.groups[key] = append(m.groups[key], e)
		}
	}
	return m
}

// Owners returns the calls that the exchange may have been made for. More than one means that it is
// ambiguous, or that several calls were about one resource.
func (m *Matcher) Owners(e *traffic.Exchange) []*record.Call {
	owners, known := m.owners[e]
	if !known {
		owners = m.ownersOfGroup(groupKey{e.Instance, e.CallID})
		if len(owners) == 0 {
			owners = m.ownersOfOne(e)
		}
		m.owners[e] = owners
	}
	return owners
}

// ownersOfGroup weighs a call's exchanges together: one that names the resource speaks for all.
func (m *Matcher) ownersOfGroup(key groupKey) []*record.Call {
	group := m.groups[key]
	owners, known := m.groupOwners[key]
	if known || len(group) < 2 {
		return owners
	}
	owners = slices.DeleteFunc(m.timelines[key.instance].inFlight(group[0]), func(call *record.Call) bool {
		return slices.ContainsFunc(group, func(e *traffic.Exchange) bool { return !isDuring(e, call) })
	})
	if len(owners) > 1 {
		owners = m.bestMatches(owners, requestContents(group...))
	}
	m.groupOwners[key] = owners
	return owners
}

func (m *Matcher) ownersOfOne(e *traffic.Exchange) []*record.Call {
	owners := m.timelines[e.Instance].inFlight(e)
	if len(owners) < 2 {
		return owners
	}
	contents := requestContents(e)
	owners = m.bestMatches(owners, contents)
	// An answer tells which object it was, not who asked. So it helps only where the request
	// names none, as when an operation is polled.
	isNamed := func(call *record.Call) bool { return m.IsValueOf(call, path.Base(e.Path())) }
	if len(owners) > 1 && !e.Writes() && !slices.ContainsFunc(owners, isNamed) {
		contents.addAnswer(e)
		owners = m.bestMatches(owners, contents)
	}
	return owners
}

// CallTraffic is the exchanges during one call, in the order of their ends.
type CallTraffic struct {
	// Own were made for the call. Ambiguous may have been.
	Own, Ambiguous []*traffic.Exchange
	// AllWrites and AllReads are set if none of the call's was dropped for want of memory.
	AllWrites, AllReads bool
}

// TrafficOf returns the exchanges of a call. It leaves out the warnings that were only printed.
func (m *Matcher) TrafficOf(call *record.Call) CallTraffic {
	t := CallTraffic{AllWrites: m.capture.WritesSince.Before(call.Start), AllReads: m.capture.ReadsSince.Before(call.Start)}
	first, _ := slices.BinarySearchFunc(m.capture.Exchanges, call.Start.Add(-clockGrain), func(e *traffic.Exchange, at time.Time) int { return e.End.Compare(at) })
	for _, e := range m.capture.Exchanges[first:] {
		if e.End.After(call.End.Add(m.maxLag)) {
			break
		}
		if e.Printed || !isDuring(e, call) {
			continue
		}
		// The plan that comes just before an apply is no rival to it, but a read may be.
		rivals := slices.DeleteFunc(slices.Clone(m.Owners(e)), func(owner *record.Call) bool {
			mayHaveRead := (owner.RPC == protocol.Read || owner.RPC == protocol.ReadDataSource) && !e.Writes()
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
