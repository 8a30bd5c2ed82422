package explain

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
)

const (
	absent  = "(absent)"
	maxPath = 500
)

var mapKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\["(?:[^"\\]|\\.)*(?:"\]|$)`) })

func (x *LogExplainer) findingFor(address string, c differenceClassification) finding.Finding {
	path := truncatedCopy(x.withoutSecretKeys(c.path), maxPath)
	subject := cmp.Or(path, "The resource")

	f := finding.Finding{
		Kind: c.kind, Severity: finding.Warning, Address: address, Path: path,
		Fingerprint: finding.Fingerprint(c.kind, address, mapKey().ReplaceAllString(c.path, "")),
		Summary:     subject + " did not take effect",
		Detail:      "The provider returned another value than it had planned.",
	}
	if c.kind == finding.Dropped {
		f.Summary = subject + " was dropped"
		f.Detail = "The provider did not return what it had planned."
	}
	if c.noteReason != "" {
		f.Severity = finding.Note
		f.Summary = subject + " may not have taken effect"
		f.Detail += " " + c.noteReason + ` The log does not show whether that is so. To find out, run "tfwitness apply".`
	}
	if c.hasBeforeAndAfterValues() {
		f.Wrote, c.before = x.printableValue(c.path, c.was)
		f.Got, c.after = x.printableValue(c.path, c.now)
	}
	if c.before != "" {
		f.Trail = []finding.ValueAtStage{{Name: "planned", Value: c.before}, {Name: "stored", Value: c.after}}
	}
	return f
}

// truncatedCopy returns at most limit bytes of a text, as valid UTF-8. It copies them, so that a finding does not
// keep a whole log entry in memory.
func truncatedCopy(text string, limit int) string {
	return strings.ToValidUTF8(strings.Clone(text[:min(len(text), limit)]), "")
}

// printableValue returns a value as JSON and as text, without anything that may be secret. The JSON is nil unless
// the whole value may be shown.
func (x *LogExplainer) printableValue(path string, value cty.Value) (json.RawMessage, string) {
	if !value.IsWhollyKnown() {
		return nil, redact.Hidden
	}
	exposure := redact.Uncertain
	if pathSuggestsCredential(path) {
		exposure = redact.Credential
	}
	shown := x.policy.Show(value, exposure, "element")
	return shown.JSON, shown.Text
}
