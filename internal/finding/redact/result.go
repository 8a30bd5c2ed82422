package redact

import (
	"encoding/json"
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding"
)

// MaskSecretsInResult masks the secrets in a command's result, as the last step before the result is printed or stored.
// This catches a secret that became known only after a finding had quoted it. Only whole secrets of at least 8 bytes
// (minFragment) are masked, because a shorter secret may equal an ordinary word in tfwitness's own messages.
func (s *Secrets) MaskSecretsInResult(result *finding.Result) {
	for i := range result.Findings {
		f := &result.Findings[i]
		s.maskSecretsInFinding(f)
		if f.OnTerminal != nil {
			s.maskSecretsInFinding(f.OnTerminal)
		}
	}
	for i := range result.Causes {
		c := &result.Causes[i]
		s.maskSecretsInPlanChangeCause(c)
		if c.OnTerminal != nil {
			s.maskSecretsInPlanChangeCause(c.OnTerminal)
		}
	}
	for i, entry := range result.Unverified {
		result.Unverified[i].Reason = s.maskWholeSecrets(entry.Reason)
	}
}

func (s *Secrets) maskSecretsInFinding(f *finding.Finding) {
	f.Detail = s.maskWholeSecrets(f.Detail)
	for i, fix := range f.Fixes {
		if slices.ContainsFunc(fix.Edits, func(edit finding.TextEdit) bool { return s.maskWholeSecrets(edit.Text) != edit.Text }) {
			f.Fixes[i].Edits = nil
		}
	}
	f.Wrote = s.nilIfContainsSecret(f.Wrote)
	f.Got = s.nilIfContainsSecret(f.Got)
	for i, stage := range f.Trail {
		f.Trail[i].Value = s.maskWholeSecrets(stage.Value)
		f.Trail[i].Via = s.maskWholeSecrets(stage.Via)
	}
	if f.Snippet != nil && (s.maskWholeSecrets(f.Snippet.Code) != f.Snippet.Code || SourceLineContainsCredential(f.Snippet.Code)) {
		f.Snippet.Code = ""
	}
	for name, value := range f.Inputs {
		if s.nilIfContainsSecret(value) == nil {
			f.Inputs[name] = json.RawMessage(`"` + Mask + `"`)
		}
	}
}

func (s *Secrets) maskWholeSecrets(text string) string {
	found := slices.DeleteFunc(s.findSecretRanges(text, false), func(at byteRange) bool { return at.end-at.start < minFragment || !at.isWholeWordIn(text) })
	return maskRanges(text, found, Mask)
}

func (s *Secrets) nilIfContainsSecret(value json.RawMessage) json.RawMessage {
	if s.maskWholeSecrets(string(value)) != string(value) {
		return nil
	}
	return value
}

// maskSecretsInPlanChangeCause masks the secrets in the detail and in the old and new values of a root cause of a
// plan's changes. Resource addresses are left as they are, because an address is not secret.
func (s *Secrets) maskSecretsInPlanChangeCause(c *finding.Cause) {
	maskValues := func(changes []finding.ValueChange) {
		for i, change := range changes {
			changes[i].From = s.maskWholeSecrets(change.From)
			changes[i].To = s.maskWholeSecrets(change.To)
		}
	}
	c.Detail = s.maskWholeSecrets(c.Detail)
	maskValues(c.Edit)
	for _, effect := range c.Effects {
		maskValues(effect.Values)
	}
}
