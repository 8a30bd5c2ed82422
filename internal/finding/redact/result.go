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
		f.Detail, f.Wrote, f.Got = s.clearText(f.Detail), s.clearValue(f.Wrote), s.clearValue(f.Got)
		for j, stage := range f.Trail {
			f.Trail[j].Value, f.Trail[j].Via = s.clearText(stage.Value), s.clearText(stage.Via)
		}
		if f.Snippet != nil && s.clearText(f.Snippet.Code) != f.Snippet.Code {
			f.Snippet.Code = ""
		}
		for name, value := range f.Inputs {
			if s.clearValue(value) == nil {
				f.Inputs[name] = json.RawMessage(`"` + Mask + `"`)
			}
		}
	}
	for i, entry := range result.Unverified {
		result.Unverified[i].Reason = s.clearText(entry.Reason)
	}
}

func (s *Secrets) clearText(text string) string {
	return mask(text, slices.DeleteFunc(s.find(text, false), func(at span) bool {
		isWord := (at.start == 0 || !inWord(text[at.start-1])) && (at.end == len(text) || !inWord(text[at.end]))
		return at.end-at.start < minStretch || !isWord
	}))
}

func (s *Secrets) clearValue(value json.RawMessage) json.RawMessage {
	if s.clearText(string(value)) != string(value) {
		return nil
	}
	return value
}
