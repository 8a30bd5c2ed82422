package redact_test

import (
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
)

func TestASecretDocument(t *testing.T) {
	const manifest = "spec:\n  hostNetworking: true\n  image: registry-of-ours\n  motto: open-sesame-now # was close-sesame\n"
	for name, test := range map[string]struct {
		secret, text string
		isMasked     bool
	}{
		"a key of YAML":             {manifest, "hostNetworking", false},
		"a value of YAML":           {manifest, "open-sesame-now", true},
		"a comment of YAML":         {manifest, "was close-sesame", true},
		"a value that is public":    {manifest, "registry-of-ours", false},
		"a public password":         {"user: a\npassword: registry-of-ours\n", "registry-of-ours", true},
		"a key of properties":       {"spec.hostNetworking=true\nmotto=open-sesame-now\n", "spec.hostNetworking", false},
		"a value of properties":     {"spec.hostNetworking=true\nmotto=open-sesame-now\n", "open-sesame-now", true},
		"one line that has a colon": {"open-sesame-now: twice", "open-sesame-now", true},
		"lines of base64":           {"b3Blbi1zZXNhbWUtbm93\nYW5kIGFnYWlu==\n", "b3Blbi1zZXNhbWUtbm93", true},
	} {
		secrets := &redact.Secrets{}
		secrets.AddExceptPublicMembers(test.secret, func(member string) bool { return member == "registry-of-ours" })
		if got := secrets.MaskSecretsInText("saw " + test.text); strings.Contains(got, test.text) == test.isMasked {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
