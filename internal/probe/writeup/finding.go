// Package writeup turns the faults that the probe command found into findings, and into configurations for bug reports.
// It redacts every value that it shows.
package writeup

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/expand"
	"github.com/tfwitness/tfwitness/internal/probe/trial"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// ProbedResource holds the configuration and the resulting object of a resource that the probe command created, or of a
// data source that the command read.
type ProbedResource struct {
	*expand.Instance
	Provider finding.ProgramNameAndVersion
	// Protocol is the version of the plugin protocol that the provider speaks.
	Protocol protocol.Version
	// ProviderValue is the configuration that Terraform gave the resource's provider.
	ProviderValue cty.Value
	Config        expand.ValueWithSensitivityMarks
	Object        cty.Value
	// Needs holds the resources that this resource depends on.
	Needs []*ProbedResource
}

// FindingBuilder turns the faults of one probe run into findings.
type FindingBuilder struct {
	Policy redact.ValueDisplayPolicy
	// Variables holds the values of the user's root module variables, by name. The HCL in a bug report uses a variable
	// in place of each value that must not be published. If that value is in this map, the variable gets the same name
	// as the user's own variable.
	Variables map[string]cty.Value
	// Configurations is true if each finding should include the HCL that reproduces the fault, for use in a bug report.
	Configurations bool
}

func newFinding(kind finding.Kind, r *ProbedResource, path cty.Path) finding.Finding {
	at := r.Resource.LocateArgument(r.Schema, r.Config.Value, path).Range
	f := finding.Finding{
		Kind: kind, Severity: finding.Warning, Address: r.Address, Path: formatAttributePath(r.Schema, path), Provider: &r.Provider,
		// Point the finding at the resource block, and show only the block's header line as its source code snippet.
		// Showing the argument's line would mislead, because that line has the user's value and not the value that the
		// probe command tested.
		File: at.Filename, Line: at.Start.Line, Snippet: &finding.Snippet{Context: r.Resource.BlockHeaderText()},
	}
	f.Fingerprint = finding.Fingerprint(kind, f.Address, f.Path)
	return f
}

// formatAttributePath formats a path as in "rule[0].port". It leaves out map keys and set elements, which could be
// secret. It also leaves out any steps into an attribute's value, so the result ends at an attribute that the
// schema declares.
func formatAttributePath(schema *protocol.BlockSchema, path cty.Path) string {
	var text, index strings.Builder
	for _, step := range path {
		key := compare.StepKey(step)
		if attribute, ok := step.(cty.GetAttrStep); ok && schema.Field(attribute.Name) != nil {
			text.WriteString(index.String() + "." + attribute.Name)
			index.Reset()
			schema = schema.Field(attribute.Name).Nested
		} else if key.Type() == cty.Number {
			fmt.Fprintf(&index, "[%s]", compare.PrimitiveAsString(key))
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// FindingForArgumentNeverRefreshedFromAPI returns a finding with the severity "note" for an argument that the provider
// never refreshes from the API.
func FindingForArgumentNeverRefreshedFromAPI(r *ProbedResource, a *argument.Argument) finding.Finding {
	f := newFinding(finding.NeverRead, r, a.Path())
	f.Severity = finding.Note
	f.Summary = f.Path + " is never read back"
	f.Detail = "The provider never refreshes this argument from the API. So no plan shows whether it took effect, or whether it has drifted."
	return f
}

// FindingForFault returns the finding that reports a confirmed fault, which is a configured value that did not take
// effect in two separate tests.
func (w FindingBuilder) FindingForFault(r *ProbedResource, fault *trial.ConfirmedFault) finding.Finding {
	path := fault.Path
	if len(path) == 0 && fault.Argument != nil {
		path = fault.Argument.Path()
	}
	f := newFinding(fault.Kind, r, path)
	subject := cmp.Or(formatAttributePath(r.Schema, fault.Path), "The resource")
	f.Summary = strings.NewReplacer("{path}", subject, "{effect}", "does not take effect").Replace(fault.SummaryTemplate())
	f.Severity = cmp.Or(fault.Severity, f.Severity)
	f.Replaces = fault.Replaces
	f.Probe = &finding.FaultReproductionSteps{Triggers: []finding.ConfigEditTriggeringFault{}}
	switch {
	case fault.Excuse != trial.NoExcuse:
		f.Severity = finding.Note
	case fault.Replaces:
		f.Severity = finding.Error
	}
	f.Detail = describeFaultTriggers(fault)
	if len(fault.Path) > 0 {
		written := w.redactValueForReport(r, fault, fault.Written, redact.Literal)
		stored := w.redactValueForReport(r, fault, fault.Stored, redactionLevelOfValueReadFromAPI(r, fault))
		f.Wrote, f.Got = written.JSON, stored.JSON
		f.Trail = []finding.AttributeValueAtApplyStage{{Name: "written", Value: written.Text}, {Name: "stored", Value: stored.Text}}
	}
	for _, trigger := range fault.Triggers {
		shown := finding.ConfigEditTriggeringFault{Argument: trigger.Argument, When: trigger.When, Action: trigger.Action}
		if !trigger.Only.IsNull() {
			// trigger describes a configuration change that causes the fault, and trigger.Only is the one argument
			// value with which the fault occurs. Format that value for the report. If the value is too sensitive to
			// show, leave this configuration change out of the report.
			if shown.Only = w.Policy.FormatValueForDisplay(trigger.Only, redactionLevelOfArgument(r, trigger.Argument, redact.Literal), "element").JSON; shown.Only == nil {
				continue
			}
		}
		f.Probe.Triggers = append(f.Probe.Triggers, shown)
	}
	if w.Configurations && f.Severity != finding.Note {
		for _, config := range fault.Configs {
			f.Probe.Configurations = append(f.Probe.Configurations, w.bugReproductionHCL(r, config, ""))
		}
		f.Probe.AcceptanceTest = w.acceptanceTestSource(r, fault, f)
	}
	return f
}

// redactionLevelOfValueReadFromAPI says how safe it is to print the value that the provider read back from the API. It
// returns redact.Uncertain if the API may have generated the value, or may have built the value from another argument
// that could be secret.
func redactionLevelOfValueReadFromAPI(r *ProbedResource, fault *trial.ConfirmedFault) redact.ValueConfidentiality {
	fromWritten := fault.KeptOld || !compare.IsNullOrZeroLength(fault.Written)
	isPlain := r.Config.IsNonSecretLiteral() || fault.Stored.Type() == cty.Number || redact.APIValueRevealsNothingBeyondConfig(fault.Stored, fault.Written)
	if fromWritten && isPlain {
		return redact.FromLiteral
	}
	return redact.Uncertain
}

// redactionLevelOfArgument says how safe it is to print any value of the named argument. It returns a stricter level if
// the argument is sensitive, is named like a credential, or gets its value from outside the .tf files. Otherwise it
// returns levelIfNotSecret.
func redactionLevelOfArgument(r *ProbedResource, name string, levelIfNotSecret redact.ValueConfidentiality) redact.ValueConfidentiality {
	schema := r.Schema
	for part := range strings.SplitSeq(name, ".") {
		field := schema.Field(part)
		if field == nil || field.IsSecret() {
			return redact.Sensitive
		}
		schema = field.Nested
	}
	switch marked := r.Config.SensitivityOfArgument(name); {
	case marked == redact.Sensitive:
		return marked
	case redact.NamesSuggestCredential(strings.Split(name, ".")...):
		return redact.Credential
	case marked != redact.Literal:
		return marked
	default:
		return levelIfNotSecret
	}
}

func (w FindingBuilder) redactValueForReport(
	r *ProbedResource,
	fault *trial.ConfirmedFault,
	value cty.Value,
	levelIfNotSecret redact.ValueConfidentiality,
) redact.PrintableValue {
	fields := r.Schema.FieldsAlongPath(fault.Path)
	if last := fields[len(fields)-1]; last.Nested != nil {
		return redact.DescribeBySizeOnly(value, "block")
	}
	return w.Policy.FormatValueForDisplay(value, redactionLevelOfArgument(r, fault.Name, levelIfNotSecret), "element")
}

func describeFaultTriggers(fault *trial.ConfirmedFault) string {
	var clauses []string
	for _, t := range fault.Triggers {
		clause := finding.ConfigEditTriggeringFault{When: t.When, Action: t.Action}.DescribeEdit()
		clauses = append(clauses, "when "+t.Argument+" "+clause)
	}
	if len(clauses) == 0 {
		clauses = []string{"when the resource is created as it is written"}
	}
	text := "This happens " + clauses[0] + ". " + describeFaultEffect(fault)
	if len(fault.Triggers) > 0 && !fault.Triggers[0].Only.IsNull() {
		text += " Other values may work."
	}
	if len(clauses) > 1 {
		text += " It also goes wrong " + strings.Join(clauses[1:], ", and ") + "."
	}
	return text
}

func describeFaultEffect(fault *trial.ConfirmedFault) string {
	const showsAgain = " Every later plan shows this change again."
	switch {
	case fault.Excuse == trial.EmptyStringMeansDefault:
		return "The argument gets its default instead, which is probably intended. To get the default without a difference in the plan, leave the argument out."
	case fault.Excuse == trial.APIChoosesValue:
		return "The old value stays in force. That may be intended: without this argument, a new object gets a generated value or is refused."
	case fault.Seen == judge.InPlan && fault.KeptOld:
		return "The provider plans no change, so the old value stays in force, though a new object with this configuration does not get it. No plan shows this."
	case fault.Detail != "":
		return fault.Detail
	case fault.Kind == finding.NotApplied:
		return "The update succeeds, but the old value is still in force." + showsAgain
	case fault.Kind == finding.Dropped:
		return "The apply succeeds, but this is missing when the resource is read back." + showsAgain
	case fault.Kind == finding.Changed:
		return "The apply succeeds, but the resource reads back with another value." + showsAgain
	default:
		return "The resource reads back with something that the configuration does not have." + showsAgain
	}
}
