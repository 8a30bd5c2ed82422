package explain

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
)

const (
	absent = "(absent)"
	hidden = "(not shown)"
	// maxShown keeps a finding small enough to read, and thousands of them small enough to hold.
	maxShown = 300
	maxPath  = 500
)

// A log has no schema, and Terraform before 0.14 has no sensitive variables, so a name is the only
// hint at a secret.
var secretName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)passw|passphrase|secret|token|credential|private|(api|access|auth)_?key`)
})

var mapKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\["(?:[^"\\]|\\.)*(?:"\]|$)`) })

func (x *Explainer) describe(address string, v verdict) finding.Finding {
	path := v.path
	if !x.options.ShowValues {
		// A map's key is as likely to be secret as its value.
		path = mapKey().ReplaceAllString(path, "[...]")
	}
	path = strings.ToValidUTF8(strings.Clone(path[:min(len(path), maxPath)]), "")
	subject := cmp.Or(path, "The resource")

	f := finding.Finding{
		Kind: v.kind, Severity: finding.Warning, Address: address, Path: path,
		Fingerprint: finding.Fingerprint(v.kind, address, mapKey().ReplaceAllString(v.path, "")),
		Summary:     subject + " did not take effect",
		Detail:      "The provider returned another value than it had planned.",
	}
	if v.kind == finding.Dropped {
		f.Summary, f.Detail = subject+" was dropped", "The provider did not return what it had planned."
	}
	if v.doubt != "" {
		f.Severity, f.Summary = finding.Note, subject+" may not have taken effect"
		f.Detail += " " + v.doubt + ` A log cannot settle that, but "tfwitness apply" can.`
	}
	if v.hasValues() {
		open := x.options.ShowValues && !secretName().MatchString(v.path)
		f.Wrote, v.before = show(v.was, open)
		f.Got, v.after = show(v.now, open)
	}
	if v.before != "" {
		f.Trail = []finding.Stage{{Name: "planned", Value: v.before}, {Name: "stored", Value: v.after}}
	}
	return f
}

// show returns a value as JSON and as text. Unless it is open, only one that can hold no secret.
func show(value cty.Value, open bool) (json.RawMessage, string) {
	if value.IsNull() {
		return json.RawMessage("null"), absent
	}
	if !value.IsWhollyKnown() {
		return nil, hidden
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(plain(value)) != nil {
		return nil, hidden
	}
	shown := strings.TrimSpace(text.String())
	switch {
	case value.Type() == cty.Bool, shown == `""`, shown == "0", shown == "[]", shown == "{}":
	case !open || (value.Type() != cty.Number && secretName().MatchString(shown)):
		return nil, hidden
	case len(shown) > maxShown:
		return nil, strings.ToValidUTF8(shown[:maxShown], "") + "..."
	}
	return json.RawMessage(shown), shown
}

// plain turns a known value into what encoding/json prints. cty's own encoder would escape < and &.
func plain(value cty.Value) any {
	switch kind := value.Type(); {
	case value.IsNull():
		return nil
	case kind == cty.Bool:
		return value.True()
	case kind == cty.Number:
		return json.Number(value.AsBigFloat().Text('f', -1))
	case kind == cty.String:
		return value.AsString()
	case kind.IsObjectType():
		object := map[string]any{}
		for key, element := range value.AsValueMap() {
			object[key] = plain(element)
		}
		return object
	default:
		list := []any{}
		for _, element := range value.AsValueSlice() {
			list = append(list, plain(element))
		}
		return list
	}
}
