package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

func (c *checker) describe(v verdict) finding.Finding {
	described := finding.Finding{
		Kind: v.kind, Severity: v.severity, Fingerprint: v.fingerprint(),
		Address: v.object.Address, Path: v.path,
		File: v.at.Filename, Line: v.at.Start.Line,
		Snippet: &finding.Snippet{Context: blockHeader(v.object), Code: c.sourceLine(v)},
		Summary: c.secrets.Scrub(v.headline()), Detail: c.detail(v),
		Inputs: map[string]json.RawMessage{},
	}
	shown, hidden := c.space.Shown(v.cause, c.secrets)
	for _, name := range hidden {
		shown[name] = cty.StringVal(redact.Mask)
	}
	for name, value := range shown {
		// Only an unknown or an infinite value cannot be encoded, and no choice is either.
		described.Inputs[name], _ = ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
	}
	if v.isProviders() {
		locked := c.providers.bySource[v.object.Resource.Provider].locked
		described.Provider = &finding.Software{Name: locked.Source, Version: locked.Version}
	}
	return described
}

// fingerprint tells apart two blocks of one type by their order, and two failures in one
// expression by their offset within it.
func (v verdict) fingerprint() string {
	order, offset := 0, 0
	if v.site != nil {
		for site := range v.object.AllSites() {
			if site.Path == v.site.Path && site.Range.Start.Byte < v.site.Range.Start.Byte {
				order++
			}
		}
		offset = v.at.Start.Byte - v.site.Range.Start.Byte
	}
	return finding.Fingerprint(v.kind, v.object.Address, v.path, v.what, strconv.Itoa(order), strconv.Itoa(offset))
}

func (v verdict) headline() string {
	subject := cmp.Or(v.path, v.object.Address)
	var paths []string
	for _, party := range v.involved {
		if party.path != v.path && (v.kind == finding.Conflict || !party.set) {
			paths = append(paths, party.path)
		}
	}
	switch {
	case v.summary != "":
		return v.summary
	case v.kind == finding.Conflict && len(paths) > 0:
		return subject + " conflicts with " + strings.Join(paths, " and ")
	case v.kind == finding.Conflict:
		return subject + " conflicts with another argument"
	case v.kind == finding.MissingRequired && len(v.involved) > 1:
		return "A required argument is missing"
	case v.kind == finding.MissingRequired:
		return subject + " is required but not set"
	case v.kind == finding.AlwaysOnDynamic:
		return "No input can switch off the " + subject + " block"
	case v.kind == finding.DeprecatedInUse:
		return subject + " is deprecated, and in use by default"
	case v.kind == finding.DeprecatedReachable:
		return subject + " is deprecated, and some inputs put it to use"
	case v.kind == finding.DeprecatedDormant:
		return subject + " is deprecated, but not set by default"
	}
	return "The provider refuses the value of " + subject
}

var quotation = regexp.MustCompile(`"[^"]*"|'[^']*'`)

func (c *checker) detail(v verdict) string {
	text := strings.Join(v.words, "\n")
	if v.cause.HoldsSecret() {
		text = "The message is not shown, because it may quote a sensitive value that you gave."
	} else if c.mayHoldSecret(v) {
		own := &redact.Secrets{}
		if v.value != cty.NilVal {
			own.AddValue(v.value)
		}
		if text = own.Scrub(text); v.kind == finding.EvalError || v.kind == finding.InvalidValue {
			text = quotation.ReplaceAllString(text, redact.Hidden)
		}
	}
	if v.waitsForApply() {
		text += "\n\nThe engine reports this only when it reads the data source, which may be in the middle of an apply."
	}
	if v.excuse != "" {
		text += "\n\nThis is a note because " + v.excuse + "."
	}
	return c.secrets.Scrub(text)
}

// waitsForApply picks a provider's complaint about a data source that depends on a managed resource.
func (v verdict) waitsForApply() bool {
	hasMode := func(object *eval.Object, mode config.Mode) bool {
		return object.Resource != nil && object.Resource.Mode == mode
	}
	return v.isProviders() && hasMode(v.object, config.Data) &&
		slices.ContainsFunc(v.object.Upstream(), func(object *eval.Object) bool { return hasMode(object, config.Managed) })
}

// mayHoldSecret picks the faults whose words may quote something that is not one of our inputs.
func (c *checker) mayHoldSecret(v verdict) bool {
	return v.site != nil && (v.site.IsSecret() || c.space.ReadsFile(v.site))
}

func (c *checker) sourceLine(v verdict) string {
	line := c.tree.Line(v.at)
	sharesLine := slices.ContainsFunc(slices.Collect(v.object.AllSites()), func(site *eval.Site) bool {
		return site.IsSecret() && site.Range.Start.Line == v.at.Start.Line
	})
	if v.site != nil && v.site.IsSecret() || sharesLine || c.secrets.Holds(line) {
		return ""
	}
	return line
}

func blockHeader(object *eval.Object) string {
	switch object.Kind {
	case eval.Resource:
		return object.Resource.Header()
	case eval.Call:
		return fmt.Sprintf("module %q", object.Name)
	case eval.Output:
		return fmt.Sprintf("output %q", object.Name)
	case eval.Variable:
		return fmt.Sprintf("variable %q", object.Name)
	default:
		return "locals"
	}
}
