package wire

import (
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/traffic"
)

// clockGrain allows for log timestamps that are cut to the millisecond.
const clockGrain = time.Millisecond

var quotedWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"([^"\n]{1,200})"`) })

// Attributor tells which call an exchange was made for. Providers serve ten calls at once and say
// nothing of which is which, so it goes by time, and then by the values that the exchange holds.
// It is not safe for concurrent use.
type Attributor struct {
	timelines map[*record.Instance]*timeline
	marks     map[*record.Call]*marks
	owners    map[*traffic.Exchange][]*record.Call
}

// timeline holds one process's calls in the order of their ends.
type timeline struct {
	calls []*record.Call
	// earliest[i] is the earliest start among calls[i:].
	earliest []time.Time
}

// marks are the strings, in lower case, by which a call's resource can be recognised.
type marks struct {
	// all maps each string to whether it is a whole value of the configuration.
	all map[string]bool
	id  string
}

// NewAttributor takes every call that providers served.
func NewAttributor(calls []*record.Call) *Attributor {
	a := &Attributor{timelines: map[*record.Instance]*timeline{}, marks: map[*record.Call]*marks{}, owners: map[*traffic.Exchange][]*record.Call{}}
	for _, call := range calls {
		if a.timelines[call.Instance] == nil {
			a.timelines[call.Instance] = &timeline{}
		}
		a.timelines[call.Instance].calls = append(a.timelines[call.Instance].calls, call)
	}
	for _, line := range a.timelines {
		slices.SortFunc(line.calls, func(a, b *record.Call) int { return a.End.Compare(b.End) })
		line.earliest = make([]time.Time, len(line.calls))
		for i, call := range slices.Backward(line.calls) {
			if line.earliest[i] = call.Start; i+1 < len(line.calls) && line.earliest[i+1].Before(call.Start) {
				line.earliest[i] = line.earliest[i+1]
			}
		}
	}
	return a
}

func during(e *traffic.Exchange, call *record.Call) bool {
	return e.Instance == call.Instance && !call.Start.After(e.Start.Add(clockGrain)) && !call.End.Before(e.End.Add(-e.Lag))
}

func (a *Attributor) inFlight(e *traffic.Exchange) []*record.Call {
	line := a.timelines[e.Instance]
	if line == nil {
		return nil
	}
	var calls []*record.Call
	first := sort.Search(len(line.calls), func(i int) bool { return !line.calls[i].End.Before(e.End.Add(-e.Lag)) })
	for i := first; i < len(line.calls) && !line.earliest[i].After(e.Start.Add(clockGrain)); i++ {
		call := line.calls[i]
		// A provider that names a type is believed. One that kept Configure's context names none.
		if during(e, call) && (e.ResourceType == "" || e.ResourceType == call.Type && (e.RPC == "" || protocol.V6.Method(call.RPC) == protocol.V6.Service()+e.RPC)) {
			calls = append(calls, call)
		}
	}
	return calls
}

// Owners returns the calls that the exchange may have been made for. More than one is a tie, or
// several calls about one resource.
func (a *Attributor) Owners(e *traffic.Exchange) []*record.Call {
	owners, known := a.owners[e]
	if !known {
		if owners = a.inFlight(e); len(owners) > 1 {
			owners = a.narrow(e, contents(e, nil), owners)
		}
		// An answer tells which object it was, not who asked. So it helps only where the request
		// names none, as when an operation is polled.
		path, _, _ := strings.Cut(e.Target, "?")
		named := func(call *record.Call) bool { return a.IsValueOf(call, path[strings.LastIndexByte(path, '/')+1:]) }
		if len(owners) > 1 && !e.Writes() && !slices.ContainsFunc(owners, named) {
			owners = a.narrow(e, contents(e, e.Body), owners)
		}
		a.owners[e] = owners
	}
	return owners
}

func (a *Attributor) marksOf(call *record.Call) *marks {
	if known := a.marks[call]; known != nil {
		return known
	}
	m := &marks{all: map[string]bool{}}
	a.marks[call] = m
	values, err := call.Values()
	if err != nil || call.RPC == protocol.Configure {
		return m
	}
	for _, object := range []cty.Value{values.Prior, values.Result} {
		m.add(object, false)
		if id := compare.Follow(object, cty.GetAttrPath("id")); compare.Present(id) && id.Type() == cty.String {
			m.id = strings.ToLower(id.AsString())
		}
	}
	m.add(values.Config, true)
	return m
}

func (m *marks) add(object cty.Value, configured bool) {
	for _, leaf := range compare.Leaves(object) {
		if leaf.Type() != cty.String || strings.Trim(leaf.AsString(), "/") == "" {
			continue
		}
		text := strings.ToLower(leaf.AsString())
		// A document, such as a job or a policy, is often taken apart before it is sent.
		words := quotedWord().FindAllStringSubmatch(text, -1)
		for _, word := range words {
			m.put(word[1], false)
		}
		m.put(text, configured && len(words) == 0)
	}
}

func (m *marks) put(mark string, configured bool) { m.all[mark] = m.all[mark] || configured }

// IsValueOf reports whether a word is, whatever its case, one of the call's values.
func (a *Attributor) IsValueOf(call *record.Call, word string) bool {
	_, found := a.marksOf(call).all[strings.ToLower(word)]
	return found
}
