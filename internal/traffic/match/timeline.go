package match

import (
	"slices"
	"sort"
	"time"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/traffic"
)

// clockGrain is the tolerance when a logged time is compared with a call's start, because log timestamps are cut
// to the millisecond.
const clockGrain = time.Millisecond

// providerCallsSortedByEndTime holds the calls that one provider instance served, sorted by when they ended.
type providerCallsSortedByEndTime struct {
	calls []*record.Call
	// earliest[i] is the earliest start time among the provider calls in calls[i:]. It lets a search for the calls that
	// were running at some time stop as soon as all the remaining calls started later.
	earliest []time.Time
}

func groupCallsByProviderProcess(calls []*record.Call) map[*record.ProviderProcess]*providerCallsSortedByEndTime {
	timelines := map[*record.ProviderProcess]*providerCallsSortedByEndTime{}
	for _, call := range calls {
		if timelines[call.Instance] == nil {
			timelines[call.Instance] = &providerCallsSortedByEndTime{}
		}
		timelines[call.Instance].calls = append(timelines[call.Instance].calls, call)
	}
	for _, line := range timelines {
		slices.SortFunc(line.calls, func(a, b *record.Call) int { return a.End.Compare(b.End) })
		line.earliest = make([]time.Time, len(line.calls))
		for i, call := range slices.Backward(line.calls) {
			line.earliest[i] = call.Start
			if i+1 < len(line.calls) && line.earliest[i+1].Before(call.Start) {
				line.earliest[i] = line.earliest[i+1]
			}
		}
	}
	return timelines
}

// callsRunningDuringExchange returns the provider calls that were running from the start to the end of an HTTP
// exchange. If the provider logged a resource type with the exchange, only calls with that resource type and the logged
// RPC are returned.
func (t *providerCallsSortedByEndTime) callsRunningDuringExchange(e *traffic.HTTPExchange) []*record.Call {
	if t == nil {
		return nil
	}
	var calls []*record.Call
	first := sort.Search(len(t.calls), func(i int) bool { return !t.calls[i].End.Before(e.End.Add(-e.Lag)) })
	for i := first; i < len(t.calls) && !t.earliest[i].After(e.Start.Add(clockGrain)); i++ {
		if call := t.calls[i]; happenedDuringCall(e, call) && callMatchesLoggedTypeAndRPC(e, call) {
			calls = append(calls, call)
		}
	}
	return calls
}

func happenedDuringCall(e *traffic.HTTPExchange, call *record.Call) bool {
	return e.Instance == call.Instance && !call.Start.After(e.Start.Add(clockGrain)) && !call.End.Before(e.End.Add(-e.Lag))
}

// callMatchesLoggedTypeAndRPC reports whether a call has the resource type and RPC that the provider logged with an
// HTTP exchange. It is true if the provider logged no type.
func callMatchesLoggedTypeAndRPC(e *traffic.HTTPExchange, call *record.Call) bool {
	sameRPC := e.RPC == "" || protocol.V6.GRPCMethodName(call.RPC) == protocol.V6.GRPCServicePrefix()+e.RPC
	isSameCall := e.ResourceType == call.Type && sameRPC
	return e.ResourceType == "" || isSameCall
}
