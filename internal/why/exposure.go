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

// moduleFile matches the names of configuration files, such as main.tf, but not of variable files, such as prod.tfvars.
var moduleFile = regexp.MustCompile(`\.(tf|tofu)(\.json)?$`)

// classifyIfArgumentIsSecret reports whether an argument's values are secret, and so must never be shown. If they are,
// exposure says whether they are marked as sensitive, or only look like a credential.
func classifyIfArgumentIsSecret(argument *cause.ChangedArgument) (exposure redact.ValueConfidentiality, isSecret bool) {
	instance := argument.Instance
	if _, isSensitive := instance.CountPathStepsToSensitiveValue(argument.Path); isSensitive {
		return redact.Sensitive, true
	}
	isMadeFromSecret := slices.ContainsFunc(argument.Sources, func(origin *trace.ValueOrigin) bool { return origin.IsSecret })
	// isOneValue is true if the attribute is written as an argument, and false if it is written as nested blocks. An
	// argument is secret as a whole if any of its inputs is secret. Nested blocks hold many independent values, which
	// are checked for secrets one by one when they are formatted.
	isOneValue := argument.Place.Block != nil && argument.Place.Block.Arguments[argument.Place.Name] != nil
	isNamedSo := redact.PathNamesSuggestCredential(instance.PlannedValue(), argument.Path) ||
		redact.PathNamesSuggestCredential(instance.ValueAfterRefresh(), argument.Path)
	return redact.Credential, isMadeFromSecret && isOneValue || isNamedSo
}

// redactionClassesOfArgumentValues classifies an argument's planned value and old value for redaction: as a secret, as
// a literal that anyone can read in the configuration, or as a value that comes from elsewhere.
func redactionClassesOfArgumentValues(c *cause.Cause, argument *cause.ChangedArgument) (planned, stored redact.ValueConfidentiality) {
	if exposure, isSecret := classifyIfArgumentIsSecret(argument); isSecret {
		return exposure, exposure
	}
	planned, stored = redact.Outside, redact.Outside
	isInSource := func(origin *trace.ValueOrigin) bool {
		return origin.Kind == trace.Literal && moduleFile.MatchString(origin.At.Filename) && !origin.IsSecret
	}
	isLiteral := len(argument.Sources) > 0 && !slices.ContainsFunc(argument.Sources, func(origin *trace.ValueOrigin) bool { return !isInSource(origin) })
	if isLiteral && redact.APIValueRevealsNothingBeyondConfig(cty.UnknownAsNull(argument.Want), argument.Place.Written) {
		planned = redact.Literal
	}
	if planned == redact.Literal && spelling.EqualIgnoringNotation(argument.Want, argument.Have) {
		stored = redact.FromLiteral
	}
	if edit := c.Origin; edit != nil && edit.IsEdit() && wasOldValueLiteralInModuleFile(edit) && source.AreEqualAfterTypeConversion(edit.Then, argument.Have) {
		stored = redact.Literal
	}
	return planned, stored
}

// wasOldValueLiteralInModuleFile reports whether the value before an edit was a non-secret literal in a configuration
// file such as main.tf, as opposed to a computed value or a line of a variable file.
func wasOldValueLiteralInModuleFile(edit *trace.ValueOrigin) bool {
	return !edit.IsComputed && !edit.IsSecret && moduleFile.MatchString(edit.EarlierFile)
}

// redactedArgumentPathText formats an argument's attribute path, such as tags["env"]. It cuts the path off before any
// map key that the redaction policy does not allow to be shown.
func redactedArgumentPathText(argument *cause.ChangedArgument, exposure redact.ValueConfidentiality, policy redact.ValueDisplayPolicy) string {
	if argument.StandsForSeveral {
		return ""
	}
	path := argument.Path
	if steps, isSensitive := argument.Instance.CountPathStepsToSensitiveValue(path); isSensitive {
		path = path[:steps]
	}
	mayShowKey := func(step int, key string) bool {
		if exposure == redact.Credential {
			// When the value is a credential, its map key, such as "db_password", is only a name and is not secret. So
			// give the key the milder redaction class redact.Outside, which is for non-secret values that do not appear
			// in the configuration files.
			exposure = redact.Outside
		}
		isInPlainLiteral := argument.Place.IsLiteral && exposure != redact.Sensitive
		isAllowed := step < argument.Place.SpelledSteps || isInPlainLiteral || policy.AllowsShowing(exposure)
		return isAllowed && !policy.Secrets.AnyWholeSecretAppearsIn(key)
	}
	if schema := argument.Instance.Schema; schema != nil {
		return redact.FormatAttributePath(schema.Type, path, mayShowKey)
	}
	// Without a schema, attribute names cannot be told from map keys. So treat every step inside a configured argument
	// as a map key, which may need to be hidden.
	firstKey := len(path)
	if place := argument.Place; place.Block != nil && place.Block.Arguments[place.Name] != nil {
		firstKey = place.SlotSteps - len(place.Keys)
	}
	for step := range path {
		_, isAttribute := path[step].(cty.GetAttrStep)
		key := compare.StepKey(path[step])
		if (step >= firstKey || !isAttribute) && key.Type() == cty.String && !mayShowKey(step, key.AsString()) {
			return formatPathInHCLSyntax(path[:step])
		}
	}
	return formatPathInHCLSyntax(path)
}

// formatPathInHCLSyntax formats an attribute path in HCL syntax, such as rule[0].tags["env"], without redacting anything.
func formatPathInHCLSyntax(path cty.Path) string {
	var text strings.Builder
	for _, step := range path {
		key := compare.StepKey(step)
		_, isAttribute := step.(cty.GetAttrStep)
		switch {
		case key.Type() == cty.Number:
			fmt.Fprintf(&text, "[%s]", compare.PrimitiveAsString(key))
		case key.Type() != cty.String:
		case isAttribute && hclsyntax.ValidIdentifier(key.AsString()):
			text.WriteString("." + key.AsString())
		default:
			fmt.Fprintf(&text, "[%q]", key.AsString())
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// findingFingerprint returns the fingerprint that identifies a finding across runs. argument is nil for a finding about a
// whole resource. The fingerprint includes only the map keys that are written literally in the resource block, so that
// it matches the fingerprint that an apply computes for the same finding.
func (e *planExplainer) findingFingerprint(kind finding.Kind, instance *plan.ResourceInstance, argument *cause.ChangedArgument) string {
	if argument == nil {
		return finding.Fingerprint(kind, instance.Address, "")
	}
	exposure := redact.Uncertain
	if secrecy, isSecret := classifyIfArgumentIsSecret(argument); isSecret && secrecy == redact.Sensitive {
		exposure = redact.Sensitive
	} else if argument.Place.IsLiteral {
		exposure = redact.Literal
	}
	return finding.Fingerprint(kind, instance.Address, redactedArgumentPathText(argument, exposure, e.Policy))
}

// hasPerpetualDiffFinding reports whether the checks that ran during the plan already reported this argument as a
// perpetual diff, which means that an earlier apply made the same change without effect.
func (e *planExplainer) hasPerpetualDiffFinding(instance *plan.ResourceInstance, argument *cause.ChangedArgument) bool {
	_, hasFailed := e.earlier[e.findingFingerprint(finding.PerpetualDiff, instance, argument)]
	return hasFailed
}
