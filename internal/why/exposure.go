package why

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/why/cause"
	"github.com/tfwitness/tfwitness/internal/why/source"
	"github.com/tfwitness/tfwitness/internal/why/trace"
)

// moduleFile matches the name of a file of a module's own source, as opposed to a variable file.
var moduleFile = regexp.MustCompile(`\.(tf|tofu)(\.json)?$`)

// secrecyOf returns Sensitive or Credential for an argument whose values may be shown nowhere, and false for any other.
func secrecyOf(argument *cause.Argument) (exposure redact.Exposure, isSecret bool) {
	instance := argument.Instance
	if _, isSensitive := instance.SensitivePrefix(argument.Path); isSensitive {
		return redact.Sensitive, true
	}
	isMadeFromSecret := slices.ContainsFunc(argument.Sources, func(origin *trace.Origin) bool { return origin.IsSecret })
	// Nested blocks have many sources, of which a secret one does not make the others so. Each value is judged when it
	// is shown.
	isOneValue := argument.Place.Block != nil && argument.Place.Block.Arguments[argument.Place.Name] != nil
	isNamedSo := redact.IsCredentialAt(instance.Planned(), argument.Path) || redact.IsCredentialAt(instance.Refreshed(), argument.Path)
	return redact.Credential, isMadeFromSecret && isOneValue || isNamedSo
}

// exposuresOf returns what is known of where an argument's planned and stored values come from.
func exposuresOf(c *cause.Cause, argument *cause.Argument) (planned, stored redact.Exposure) {
	if exposure, isSecret := secrecyOf(argument); isSecret {
		return exposure, exposure
	}
	planned, stored = redact.Outside, redact.Outside
	isInSource := func(origin *trace.Origin) bool {
		return origin.Kind == trace.Literal && moduleFile.MatchString(origin.At.Filename) && !origin.IsSecret
	}
	isLiteral := len(argument.Sources) > 0 && !slices.ContainsFunc(argument.Sources, func(origin *trace.Origin) bool { return !isInSource(origin) })
	if isLiteral && redact.RevealsOnlyWrittenValue(cty.UnknownAsNull(argument.Want), argument.Place.Written) {
		planned = redact.Literal
	}
	if planned == redact.Literal && spelling.Same(argument.Want, argument.Have) {
		stored = redact.FromLiteral
	}
	if edit := c.Origin; edit != nil && edit.IsEdit() && isOldValueInSource(edit) && source.Same(edit.Then, argument.Have) {
		stored = redact.Literal
	}
	return planned, stored
}

// isOldValueInSource reports whether an earlier revision spelled an edit's old value out in a module's own source.
func isOldValueInSource(edit *trace.Origin) bool {
	return !edit.IsComputed && !edit.IsSecret && moduleFile.MatchString(edit.EarlierFile)
}

// pathOf returns an argument's path as text. It stops before a key of a map that the policy does not allow.
func pathOf(argument *cause.Argument, exposure redact.Exposure, policy redact.Policy) string {
	if argument.StandsForSeveral {
		return ""
	}
	path := argument.Path
	if steps, isSensitive := argument.Instance.SensitivePrefix(path); isSensitive {
		path = path[:steps]
	}
	mayShowKey := func(step int, key string) bool {
		if exposure == redact.Credential {
			exposure = redact.Outside // The key is the credential's name.
		}
		isInPlainLiteral := argument.Place.IsLiteral && exposure != redact.Sensitive
		isAllowed := step < argument.Place.SpelledSteps || isInPlainLiteral || policy.Allows(exposure)
		return isAllowed && !policy.Secrets.AppearWholeIn(key)
	}
	if schema := argument.Instance.Schema; schema != nil {
		return redact.PathText(schema.Type, path, mayShowKey)
	}
	// Without a schema, whatever lies inside a written argument may be a key that the user chose.
	firstKey := len(path)
	if place := argument.Place; place.Block != nil && place.Block.Arguments[place.Name] != nil {
		firstKey = place.SlotSteps - len(place.Keys)
	}
	for step := range path {
		_, isAttribute := path[step].(cty.GetAttrStep)
		key := compare.StepKey(path[step])
		if (step >= firstKey || !isAttribute) && key.Type() == cty.String && !mayShowKey(step, key.AsString()) {
			return plainPathText(path[:step])
		}
	}
	return plainPathText(path)
}

// plainPathText returns a path as the language would write it.
func plainPathText(path cty.Path) string {
	var text strings.Builder
	for _, step := range path {
		key := compare.StepKey(step)
		_, isAttribute := step.(cty.GetAttrStep)
		switch {
		case key.Type() == cty.Number:
			fmt.Fprintf(&text, "[%s]", compare.Text(key))
		case key.Type() != cty.String:
		case isAttribute && hclsyntax.ValidIdentifier(key.AsString()):
			text.WriteString("." + key.AsString())
		default:
			fmt.Fprintf(&text, "[%q]", key.AsString())
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// fingerprintOf identifies a finding on an argument across runs. The argument is nil for a whole resource.
// The path in it has only the keys that the resource's own block spells out, as in the findings of an apply.
func (e *explainer) fingerprintOf(kind finding.Kind, instance *plan.Instance, argument *cause.Argument) string {
	if argument == nil {
		return finding.Fingerprint(kind, instance.Address, "")
	}
	exposure := redact.Uncertain
	if secrecy, isSecret := secrecyOf(argument); isSecret && secrecy == redact.Sensitive {
		exposure = redact.Sensitive
	} else if argument.Place.IsLiteral {
		exposure = redact.Literal
	}
	return finding.Fingerprint(kind, instance.Address, pathOf(argument, exposure, e.Policy))
}

// failedBefore reports whether the watched run has found that a change was applied before and did not hold.
func (e *explainer) failedBefore(instance *plan.Instance, argument *cause.Argument) bool {
	_, hasFailed := e.earlier[e.fingerprintOf(finding.PerpetualDiff, instance, argument)]
	return hasFailed
}
