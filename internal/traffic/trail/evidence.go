package trail

import (
	"cmp"
	"slices"

	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/match"
)

// evidence is what one exchange says of a field.
type evidence struct {
	result
	exchange *traffic.Exchange
}

// sent returns what a call's writes say of a field. One create is often many requests, so the field
// is absent only if all of them were seen whole and none has it.
func (t *Tracer) sent(s *search, calls match.CallTraffic) evidence {
	var best evidence
	conclusive := calls.AllWrites
	for _, e := range calls.Own {
		if !e.Writes() {
			continue
		}
		found := evidence{s.in(t.request(e), true), e}
		switch {
		case e.Status != 0 && !e.Succeeded():
			// The provider did send what the API refused, and may have carried on without it.
			conclusive = conclusive && found.presence == Absent
		case found.presence == Unclear:
			conclusive = false
		case found.presence == Same, found.presence == Other && best.presence != Same:
			best = found
		case best.presence == Unclear, best.presence == Absent && len(e.Request.Body) > len(best.exchange.Request.Body):
			best = found
		}
	}
	mayHoldIt := func(e *traffic.Exchange) bool { return e.Writes() && s.in(t.request(e), true).presence != Absent }
	if best.presence != Same && (!conclusive || slices.ContainsFunc(calls.Ambiguous, mayHoldIt)) {
		return evidence{}
	}
	return best
}

// answered returns what the API's answers say of a field, from a write on. With a nil write, it
// starts from the call's last. What is read back counts for more than what a write echoes.
func (t *Tracer) answered(s *search, calls match.CallTraffic, write *traffic.Exchange) evidence {
	from := slices.Index(calls.Own, write)
	for i, e := range calls.Own {
		if write == nil && e.Writes() {
			from = i
		}
	}
	hasWrites := from >= 0 || slices.ContainsFunc(calls.Ambiguous, (*traffic.Exchange).Writes)

	var echo, fullest evidence
	// latest holds the last word of each kind of read, since a provider polls until a value is there.
	var latest []evidence
	conclusive := calls.AllReads
	for _, e := range calls.Own[max(0, from):] {
		if !e.Succeeded() {
			continue
		}
		found := evidence{s.in(t.response(e), false), e}
		switch {
		case e.Writes():
			if found.presence == Same || found.presence == Other {
				echo = found
			}
		case found.presence == Same || found.presence == Other:
			latest = append(slices.DeleteFunc(latest, func(earlier evidence) bool { return earlier.exchange.Name() == e.Name() }), found)
		case found.presence == Unclear:
			conclusive = false
		case e.Method == "" && hasWrites:
			// It may be the bare receipt of a write.
		case fullest.exchange == nil || t.saysMore(s, e, fullest.exchange):
			fullest = found
		}
	}
	if len(latest) > 0 {
		if slices.ContainsFunc(latest, func(found evidence) bool { return found.presence != latest[0].presence }) {
			return evidence{}
		}
		return latest[len(latest)-1]
	}
	mayHoldIt := func(e *traffic.Exchange) bool {
		return e.Succeeded() && !e.Writes() && s.in(t.response(e), false).presence != Absent
	}
	switch {
	case !conclusive || slices.ContainsFunc(calls.Ambiguous, mayHoldIt):
		return evidence{}
	case fullest.exchange != nil && len(fullest.exchange.Response.Body) > 0:
		return fullest
	default:
		return echo
	}
}

// saysMore reports whether one read is the better witness that a field is absent. A provider also
// reads other things, such as the server's settings, so the resource's own values count before size.
func (t *Tracer) saysMore(s *search, read, other *traffic.Exchange) bool {
	own := func(e *traffic.Exchange) int { return s.census.countIn(t.request(e).raw + t.response(e).raw) }
	return cmp.Or(cmp.Compare(own(read), own(other)), cmp.Compare(len(read.Response.Body), len(other.Response.Body))) > 0
}

// wroteNothing reports whether a call is known to have read and not written.
func wroteNothing(calls match.CallTraffic) bool {
	hasRequest := slices.ContainsFunc(calls.Own, func(e *traffic.Exchange) bool { return e.Method != "" })
	possible := slices.Concat(calls.Own, calls.Ambiguous)
	// Some providers log no request that lacks a body, so that only its response shows. It may have been a write.
	unseenRequests := 0
	for _, e := range possible {
		if e.Method == "" && !e.Printed {
			unseenRequests++
		} else if e.Method != "" && e.Status == 0 {
			unseenRequests--
		}
	}
	return calls.AllWrites && hasRequest && unseenRequests <= 0 && !slices.ContainsFunc(possible, (*traffic.Exchange).Writes)
}
