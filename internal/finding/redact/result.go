package redact

import (
	"encoding/json"
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding"
)

// Clear is the last gate before a result is printed or stored. It removes any whole secret from
// the fields that can hold text from outside, such as one that was learnt only after its finding
// was made. Short secrets are left to Scrub, as they are also words of our own sentences.
func (s *Secrets) Clear(result *finding.Result) {
	for i := range result.Findings {
		f := &result.Findings[i]
		s.clearFinding(f)
		if f.OnTerminal != nil {
			s.clearFinding(f.OnTerminal)
		}
	}
	for i, entry := range result.Unverified {
		result.Unverified[i].Reason = s.clearText(entry.Reason)
	}
}

func (s *Secrets) clearFinding(f *finding.Finding) {
	f.Detail = s.clearText(f.Detail)
	f.Wrote = s.clearValue(f.Wrote)
	f.Got = s.clearValue(f.Got)
	for i, stage := range f.Trail {
		f.Trail[i].Value = s.clearText(stage.Value)
		f.Trail[i].Via = s.clearText(stage.Via)
	}
	if f.Snippet != nil && (s.clearText(f.Snippet.Code) != f.Snippet.Code || SourceHoldsCredential(f.Snippet.Code)) {
		f.Snippet.Code = ""
	}
	for name, value := range f.Inputs {
		if s.clearValue(value) == nil {
			f.Inputs[name] = json.RawMessage(`"` + Mask + `"`)
		}
	}
}

func (s *Secrets) clearText(text string) string {
	found := slices.DeleteFunc(s.find(text, false), func(at span) bool { return at.end-at.start < minStretch || !at.isWordOf(text) })
	return mask(text, found, Mask)
}

func (s *Secrets) clearValue(value json.RawMessage) json.RawMessage {
	if s.clearText(string(value)) != string(value) {
		return nil
	}
	return value
}
