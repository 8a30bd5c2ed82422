package warning_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/warning"
)

func TestWarningsAboutEmptyParameters(t *testing.T) {
	exchange := &traffic.HTTPExchange{}
	exchange.Request.Body = []byte(`{"limit": 0, "strict": false, "size": 3}`)
	for text, want := range map[string]bool{
		"Ignored these unknown parameters: [limit]":        true,
		"Ignored these unknown parameters: [limit strict]": true,
		"Ignored these unknown parameters: [limit size]":   false,
		"Ignored these unknown parameters: [other]":        false,
		"These parameters are deprecated: [limit]":         false,
	} {
		if got := (warning.Warning{Text: text, Exchange: exchange}).IsOnlyAboutEmptyParameters(); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}
