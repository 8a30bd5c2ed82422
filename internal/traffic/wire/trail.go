package wire

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/traffic"
)

// FieldMatch is a written value as one exchange had it. The zero value is none.
type FieldMatch struct {
	Presence Presence
	// Value is set for Other, where the field held a plain value. It is not redacted.
	Value    cty.Value
	Exchange *traffic.Exchange
}

// Trail is a value's way to the API and back.
type Trail struct {
	Sent, Answered FieldMatch
	// NoWrite is set when the provider read the resource, and wrote nothing at all.
	NoWrite bool
	// Overwritten is set when the API held the value at first, and no longer does.
	Overwritten bool
	LostBy      finding.Culprit
}

// LostValue is a written value that does not read back as written.
type LostValue struct {
	// Call applied the resource, and Reread, which may be nil, read it back.
	Call, Reread *record.Call
	// Config is the resource's whole configuration, and Path leads through it to Written.
	Config          cty.Value
	Path            cty.Path
	Written, Stored cty.Value
}

// Follow traces a lost value through the exchanges of the call that applied it.
func (r *Recorder) Follow(loss LostValue, attributor *Attributor) Trail {
	if len(loss.Path) == 0 || !compare.Present(loss.Written) || hasSurplus(loss) {
		return Trail{}
	}
	f := newField(loss.Config, loss.Path, loss.Written)
	applying, complete := r.exchangesOf(loss.Call, attributor)
	var trail Trail
	trail.Sent, trail.NoWrite = f.sent(applying, complete)
	atFirst := f.answered(applying.own)
	if trail.Answered = atFirst; loss.Reread != nil {
		rereading, _ := r.exchangesOf(loss.Reread, attributor)
		if atLast := f.answered(rereading.own); atLast.Presence != Unclear {
			trail.Answered = atLast
		}
	}
	trail.Overwritten = atFirst.Presence == Same && trail.Answered.Presence != Same
	trail.LostBy = f.verdict(trail)
	return trail
}

// hasSurplus reports that all that was written is there, and the fault is what came on top.
func hasSurplus(loss LostValue) bool {
	if loss.Written.Type().IsPrimitiveType() || compare.IsEmpty(loss.Written) {
		return false
	}
	stored := leafTexts(loss.Stored)
	return !slices.ContainsFunc(leafTexts(loss.Written), func(text string) bool { return !slices.Contains(stored, text) })
}

// verdict follows one rule: no evidence, no verdict.
func (f field) verdict(t Trail) finding.Culprit {
	switch {
	case t.Overwritten:
		return ""
	case t.Answered.Presence == Same, t.NoWrite:
		return finding.ByProvider
	case t.Sent.Presence == Same && t.Answered.Presence != Unclear:
		return finding.ByAPI
	case t.Sent.Presence == Other && t.Answered.Presence == Other:
		return finding.ByProvider
	case t.Sent.Presence == Absent && (t.Answered.Presence == Other || len(f.distinctive) > 0):
		// Absence counts only if we know the API's name for the field, or would know its value anywhere.
		return finding.ByProvider
	default:
		return ""
	}
}

// callTraffic is the exchanges during a call, in order.
type callTraffic struct {
	// own were made for the call, and tied may have been.
	own, tied []*traffic.Exchange
}

func (r *Recorder) exchangesOf(call *record.Call, attributor *Attributor) (t callTraffic, complete bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, window := range []window{r.writes, r.reads} {
		for _, e := range window.exchanges {
			if !during(e, call) {
				continue
			}
			// The plan that comes just before an apply is no rival to it.
			rivals := slices.DeleteFunc(slices.Clone(attributor.Owners(e)), func(owner *record.Call) bool { return owner.RPC != call.RPC })
			if len(rivals) == 1 && rivals[0] == call {
				t.own = append(t.own, e)
			} else if slices.Contains(rivals, call) {
				t.tied = append(t.tied, e)
			}
		}
	}
	slices.SortStableFunc(t.own, func(a, b *traffic.Exchange) int { return a.End.Compare(b.End) })
	return t, r.writes.lostUntil.Before(call.Start)
}

func (f field) sighting(e *traffic.Exchange, body []byte) FieldMatch {
	presence, other := f.find(parseBody(body))
	sighting := FieldMatch{Presence: presence, Exchange: e}
	if presence == Other && other.isLeaf {
		sighting.Value = cty.StringVal(other.text)
		if typed, err := convert.Convert(sighting.Value, f.written.Type()); err == nil {
			sighting.Value = typed
		}
	}
	return sighting
}

func (f field) inRequest(e *traffic.Exchange) FieldMatch {
	sighting := f.sighting(e, e.RequestBody)
	if sighting.Presence != Absent {
		return sighting
	}
	if _, query, found := strings.Cut(e.Target, "?"); found {
		if inQuery := f.sighting(e, []byte(query)); inQuery.Presence > Absent {
			return inQuery
		}
	}
	// It is in there somewhere, in a form that we do not know.
	raw := strings.ToLower(e.Target + string(e.RequestBody))
	if slices.ContainsFunc(f.distinctive, func(text string) bool { return strings.Contains(raw, text) }) {
		sighting.Presence = Unclear
	}
	return sighting
}

func (f field) sent(t callTraffic, complete bool) (sent FieldMatch, noWrite bool) {
	writes := 0
	for _, e := range t.own {
		if !e.Writes() || e.Status != 0 && !e.Succeeded() {
			continue
		}
		writes++
		switch sighting := f.inRequest(e); {
		case sighting.Presence == Unclear:
			complete = false
		case sighting.Presence == Same, sighting.Presence == Other && sent.Presence != Same:
			sent = sighting
		case sent.Presence == Unclear, sent.Presence == Absent && len(e.RequestBody) > len(sent.Exchange.RequestBody):
			sent = sighting
		}
	}
	for _, e := range t.tied {
		if e.Writes() {
			writes++
			complete = complete && f.inRequest(e).Presence == Absent
		}
	}
	if !complete && sent.Presence != Same {
		return FieldMatch{}, false
	}
	return sent, writes == 0 && len(t.own) > 0
}

// answered takes the last word on the field, or else the fullest answer that lacks it.
func (f field) answered(exchanges []*traffic.Exchange) FieldMatch {
	var answered FieldMatch
	for _, e := range exchanges {
		// What was read before a write says nothing of its effect.
		if e.Writes() && answered.Presence != Same {
			answered = FieldMatch{}
		}
		if !e.Succeeded() || len(e.Body) == 0 {
			continue
		}
		switch sighting := f.sighting(e, e.Body); {
		case sighting.Presence > Absent:
			answered = sighting
		case sighting.Presence == Absent && !e.Writes() && (answered.Presence == Unclear || answered.Presence == Absent && len(e.Body) > len(answered.Exchange.Body)):
			answered = sighting
		}
	}
	return answered
}
