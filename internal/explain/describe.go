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

func (x *TerraformLogAnalyzer) findingForValueDifference(address string, difference classifiedValueDifference) finding.Finding {
	path := truncatedCopy(x.redactMapKeysInAttributePath(difference.path), maxPath)
	subject := cmp.Or(path, "The resource")

	f := finding.Finding{
		Kind: difference.kind, Severity: finding.Warning, Address: address, Path: path,
		Fingerprint: finding.Fingerprint(difference.kind, address, mapKey().ReplaceAllString(difference.path, "")),
		Summary:     subject + " did not take effect",
		Detail:      "The provider returned another value than it had planned.",
	}
	if difference.kind == finding.Dropped {
		f.Summary = subject + " was dropped"
		f.Detail = "The provider did not return what it had planned."
	}
	if difference.noteReason != "" {
		f.Severity = finding.Note
		f.Summary = subject + " may not have taken effect"
		f.Detail += " " + difference.noteReason + ` The log does not show whether that is so. To find out, run "tfwitness apply".`
	}
	if difference.hasBeforeAndAfterValues() {
		f.Wrote, difference.before = x.redactedValueAsJSONAndText(difference.path, difference.was)
		f.Got, difference.after = x.redactedValueAsJSONAndText(difference.path, difference.now)
	}
	if difference.before != "" {
		f.Trail = []finding.AttributeValueAtApplyStage{{Name: "planned", Value: difference.before}, {Name: "stored", Value: difference.after}}
	}
	return f
}

// truncatedCopy returns at most maxBytes bytes of a text, as valid UTF-8. It copies them, so that a finding does not
// keep a whole log entry in memory.
func truncatedCopy(text string, maxBytes int) string {
	return strings.ToValidUTF8(strings.Clone(text[:min(len(text), maxBytes)]), "")
}

// redactedValueAsJSONAndText returns a value as JSON and as text, with possible secrets hidden. If any part of the
// value has to be hidden, the JSON result is nil.
func (x *TerraformLogAnalyzer) redactedValueAsJSONAndText(path string, value cty.Value) (asJSON json.RawMessage, asText string) {
	if !value.IsWhollyKnown() {
		return nil, redact.Hidden
	}
	exposure := redact.Uncertain
	if pathSuggestsCredential(path) {
		exposure = redact.Credential
	}
	shown := x.policy.FormatValueForDisplay(value, exposure, "element")
	return shown.JSON, shown.Text
}
