package trail

import (
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/body"
)

// follow returns the trail of one field.
func (t *Tracer) follow(s *search, stored cty.Value, calls resourceTraffic) Trail {
	sent, atFirst, answered := t.gather(s, calls)
	// A value that the provider did not store is probably another field's of the same name.
	if answered.presence == Other && answered.node != nil && !compare.IsEmpty(stored) && !s.withValue(stored).isHeldBy(answered.node) {
		answered = evidence{}
	}
	// An API may leave a zero value out of its answers, and still hold it.
	if answered.presence == Absent && compare.IsEmpty(s.value) && !compare.IsEmpty(stored) {
		answered = evidence{}
	}
	// Absence counts only if the API's name for the field is known, or its value would be recognised under any.
	if isRecognisable := s.distinctive || sent.presence == Same || sent.byName || answered.byName; !isRecognisable {
		sent, answered = unlessAbsent(sent), unlessAbsent(answered)
	}
	trail := Trail{
		Sent: s.describe(sent), Answered: s.describe(answered),
		// No object comes into being without a write, so then the provider has a client that logs nothing.
		NoWrite:     !calls.creates && wroteNothing(calls.applying),
		Overwritten: atFirst.presence == Same && (answered.presence == Absent || answered.presence == Other),
	}
	if _, respelled := spelling.Compare(s.value, stored); respelled {
		trail.LostBy = trail.whoRespelledIt()
	} else {
		trail.LostBy = trail.whoLostIt()
	}
	return trail
}

// gather returns what was sent, what the API answered during the apply, and what it answered last.
func (t *Tracer) gather(s *search, calls resourceTraffic) (sent, atFirst, atLast evidence) {
	sent = t.sent(s, calls.applying)
	var write *traffic.Exchange
	if sent.presence == Same {
		write = sent.exchange
		if !sent.byName && !s.inList {
			s.alias = aliasOf(sent.node)
		}
	}
	atFirst = t.answered(s, calls.applying, write)
	if len(calls.rereading.Own) == 0 {
		return sent, atFirst, atFirst
	}
	atLast = t.answered(s, calls.rereading, nil)
	// An unclear read leaves open whether the value is still there, but not that it never was.
	if atLast.presence == Unclear && atFirst.presence != Same {
		atLast = atFirst
	}
	return sent, atFirst, atLast
}

// aliasOf returns the name under which a request has a value, unless that name says nothing.
func aliasOf(n *body.Node) string {
	if strings.HasSuffix(strings.ToLower(n.Name), "value") {
		// Unpack puts the field that a pair stands for after the pair.
		if last := n.Parent.Children[len(n.Parent.Children)-1]; last != n && last.Text == n.Text {
			return normalise(last.Name)
		}
		return ""
	}
	return normalise(n.Name)
}

func unlessAbsent(found evidence) evidence {
	if found.presence == Absent {
		return evidence{}
	}
	return found
}

func (s *search) withValue(value cty.Value) *search {
	other := *s
	other.value = value
	return &other
}

func (s *search) describe(found evidence) FieldMatch {
	described := FieldMatch{Presence: found.presence, Value: compare.Absent, Exchange: found.exchange}
	if found.node == nil || !found.node.IsLeaf || !s.value.Type().IsPrimitiveType() {
		return described
	}
	described.Respelled = found.presence == Same && !isSameText(s.value, found.node.Text)
	if found.presence == Other || described.Respelled {
		described.Value = cty.StringVal(body.Decoded(found.node.Text))
		if typed, err := convert.Convert(described.Value, s.value.Type()); err == nil {
			described.Value = typed
		}
	}
	return described
}

func (t Trail) whoLostIt() finding.Culprit {
	sent, answered := t.Sent.Presence, t.Answered.Presence
	switch {
	case t.Overwritten:
		return ""
	case answered == Same, t.NoWrite:
		return finding.ByProvider
	case sent == Same && answered != Unclear:
		return finding.ByAPI
	case sent == Absent:
		return finding.ByProvider
	case sent == Other && answered == Other && spelling.Same(t.Sent.Value, t.Answered.Value):
		// Had the API answered with a third value, the one that was sent might be a right translation.
		return finding.ByProvider
	default:
		return ""
	}
}

func (t Trail) whoRespelledIt() finding.Culprit {
	switch {
	case t.Sent.Respelled, t.Answered.Presence == Same && !t.Answered.Respelled:
		return finding.ByProvider
	case t.Sent.Presence == Same && t.Answered.Respelled:
		return finding.ByAPI
	default:
		return ""
	}
}
