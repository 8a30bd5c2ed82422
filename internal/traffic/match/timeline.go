package match

import (
	"slices"
	"sort"
	"time"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/traffic"
)

// clockGrain allows for log timestamps that are cut to the millisecond.
const clockGrain = time.Millisecond

// timeline holds one process's calls in the order of their ends.
type timeline struct {
	calls []*record.Call
	// earliest[i] is the earliest start among calls[i:].
	earliest []time.Time
}

func timelinesOf(calls []*record.Call) map[*record.Instance]*timeline {
	timelines := map[*record.Instance]*timeline{}
	for _, call := range calls {
		if timelines[call.Instance] == nil {
			timelines[call.Instance] = &timeline{}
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

// inFlight returns the calls that were running throughout an exchange, and that its log entry does not rule out.
func (t *timeline) inFlight(e *traffic.Exchange) []*record.Call {
	if t == nil {
		return nil
	}
	var calls []*record.Call
	first := sort.Search(len(t.calls), func(i int) bool { return !t.calls[i].End.Before(e.End.Add(-e.Lag)) })
	for i := first; i < len(t.calls) && !t.earliest[i].After(e.Start.Add(clockGrain)); i++ {
		if call := t.calls[i]; isDuring(e, call) && fitsLabels(e, call) {
			calls = append(calls, call)
		}
	}
	return calls
}

func isDuring(e *traffic.Exchange, call *record.Call) bool {
	return e.Instance == call.Instance && !call.Start.After(e.Start.Add(clockGrain)) && !call.End.Before(e.End.Add(-e.Lag))
}

// fitsLabels reports whether a call is of the type and RPC that the provider logged, if it logged a type.
func fitsLabels(e *traffic.Exchange, call *record.Call) bool {
	sameRPC := e.RPC == "" || protocol.V6.Method(call.RPC) == protocol.V6.Service()+e.RPC
	return e.ResourceType == "" || e.ResourceType == call.Type && sameRPC
}
