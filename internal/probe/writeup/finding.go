// Package writeup turns the faults that probe found into findings, and into configurations for bug reports. It
// redacts every value that it shows.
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

// ProbedResource is a resource as it was created, or a data source as it was read.
type ProbedResource struct {
	*expand.Instance
	Provider finding.Software
	// ProviderValue is the configuration that the engine gave the resource's provider.
	ProviderValue cty.Value
	Config        expand.MarkedValue
	Object        cty.Value
	// Needs holds the resources that this resource depends on.
	Needs []*ProbedResource
}

// FindingBuilder turns the faults of one probe run into findings.
type FindingBuilder struct {
	Policy redact.Policy
	// Variables holds the values of the root module's variables. A bug report reuses their names for the values
	// that it must not show.
	Variables map[string]cty.Value
	// Configurations asks for each finding to include the HCL that reproduces it, for a bug report.
	Configurations bool
}

func newFinding(kind finding.Kind, r *ProbedResource, path cty.Path) finding.Finding {
	at := r.Resource.LocateArgument(r.Schema, r.Config.Value, path).Range
	f := finding.Finding{
		Kind: kind, Severity: finding.Warning, Address: r.Address, Path: pathText(r.Schema, path), Provider: &r.Provider,
		// The snippet omits the source line, because that has the user's value and not the one that was tried.
		File: at.Filename, Line: at.Start.Line, Snippet: &finding.Snippet{Context: r.Resource.Header()},
	}
	f.Fingerprint = finding.Fingerprint(kind, f.Address, f.Path)
	return f
}

// pathText formats a path as in "rule[0].port". It stops at the last attribute in the schema, and leaves out map
// keys and set elements, which could be secret.
func pathText(schema *protocol.Block, path cty.Path) string {
	var text, index strings.Builder
	for _, step := range path {
		key := compare.StepKey(step)
		if attribute, ok := step.(cty.GetAttrStep); ok && schema.Field(attribute.Name) != nil {
			text.WriteString(index.String() + "." + attribute.Name)
			index.Reset()
			schema = schema.Field(attribute.Name).Nested
		} else if key.Type() == cty.Number {
			fmt.Fprintf(&index, "[%s]", compare.Text(key))
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// FindingForArgumentNeverReadBack returns the note for an argument that the provider never refreshes from the API.
func FindingForArgumentNeverReadBack(r *ProbedResource, a *argument.Argument) finding.Finding {
	f := newFinding(finding.NeverRead, r, a.Path())
	f.Severity = finding.Note
	f.Summary = f.Path + " is never read back"
	f.Detail = "The provider never refreshes this argument from the API. So no plan shows whether it took effect, or whether it has drifted."
	return f
}

// FindingForFault returns the finding for a value that was lost, and lost again on a fresh object.
func (w FindingBuilder) FindingForFault(r *ProbedResource, found *trial.ConfirmedFault) finding.Finding {
	path := found.Path
	if len(path) == 0 && found.Argument != nil {
		path = found.Argument.Path()
	}
	f := newFinding(found.Kind, r, path)
	f.Summary = strings.NewReplacer("{path}", cmp.Or(pathText(r.Schema, found.Path), "The resource"), "{effect}", "does not take effect").Replace(found.Summary)
	f.Severity = cmp.Or(found.Severity, f.Severity)
	f.Replaces = found.Replaces
	f.Probe = &finding.ProbeReproduction{Triggers: []finding.TriggeringEdit{}}
	switch {
	case found.APIChooses:
		f.Severity = finding.Note
	case found.Replaces:
		f.Severity = finding.Error
	}
	f.Detail = describeFaultTriggers(found)
	if len(found.Path) > 0 {
		written := w.redactValueForReport(r, found, found.Written, redact.Literal)
		stored := w.redactValueForReport(r, found, found.Stored, redactionLevelOfReadBackValue(r, found))
		f.Wrote, f.Got = written.JSON, stored.JSON
		f.Trail = []finding.ValueAtStage{{Name: "written", Value: written.Text}, {Name: "stored", Value: stored.Text}}
	}
	for _, trigger := range found.Triggers {
		shown := finding.TriggeringEdit{Argument: trigger.Argument, When: trigger.When, Action: trigger.Action}
		if !trigger.Only.IsNull() {
			// Leave out a trigger that applies to only one value, if that value must not be shown.
			if shown.Only = w.Policy.Show(trigger.Only, redactionLevelOfArgument(r, trigger.Argument, redact.Literal), "element").JSON; shown.Only == nil {
				continue
			}
		}
		f.Probe.Triggers = append(f.Probe.Triggers, shown)
	}
	if w.Configurations && f.Severity != finding.Note {
		for _, config := range found.Configs {
			f.Probe.Configurations = append(f.Probe.Configurations, w.reproConfiguration(r, config))
		}
	}
	return f
}

// redactionLevelOfReadBackValue says how safe it is to show the value that was read back. It is cautious if the API may
// have supplied that value itself, or built it from another argument that could be secret.
func redactionLevelOfReadBackValue(r *ProbedResource, found *trial.ConfirmedFault) redact.Exposure {
	fromWritten := found.KeptOld || !compare.IsBlank(found.Written)
	isPlain := r.Config.IsLiteral() || found.Stored.Type() == cty.Number || redact.RevealsOnlyWrittenValue(found.Stored, found.Written)
	if fromWritten && isPlain {
		return redact.FromLiteral
	}
	return redact.Uncertain
}

// redactionLevelOfArgument says how safe it is to show any value of the named argument. It returns public unless the
// argument is sensitive, is named like a credential, or gets its value from outside the source.
func redactionLevelOfArgument(r *ProbedResource, name string, public redact.Exposure) redact.Exposure {
	schema := r.Schema
	for part := range strings.SplitSeq(name, ".") {
		field := schema.Field(part)
		if field == nil || field.IsSecret() {
			return redact.Sensitive
		}
		schema = field.Nested
	}
	switch marked := r.Config.ExposureOfArgument(name); {
	case marked == redact.Sensitive:
		return marked
	case redact.NamesSuggestCredential(strings.Split(name, ".")...):
		return redact.Credential
	case marked != redact.Literal:
		return marked
	default:
		return public
	}
}

func (w FindingBuilder) redactValueForReport(r *ProbedResource, found *trial.ConfirmedFault, value cty.Value, public redact.Exposure) redact.PrintableValue {
	fields := r.Schema.FieldsAlongPath(found.Path)
	if last := fields[len(fields)-1]; last.Nested != nil {
		return redact.DescribeBySizeOnly(value, "block")
	}
	return w.Policy.Show(value, redactionLevelOfArgument(r, found.Name, public), "element")
}

func describeFaultTriggers(found *trial.ConfirmedFault) string {
	var clauses []string
	for _, t := range found.Triggers {
		clause := finding.TriggeringEdit{When: t.When, Action: t.Action}.DescribeEdit()
		clauses = append(clauses, "when "+t.Argument+" "+clause)
	}
	if len(clauses) == 0 {
		clauses = []string{"when the resource is created as it is written"}
	}
	text := "This happens " + clauses[0] + ". " + describeFaultEffect(found)
	if len(found.Triggers) > 0 && !found.Triggers[0].Only.IsNull() {
		text += " Other values may work."
	}
	if len(clauses) > 1 {
		text += " It also goes wrong " + strings.Join(clauses[1:], ", and ") + "."
	}
	return text
}

func describeFaultEffect(found *trial.ConfirmedFault) string {
	const showsAgain = " Every later plan shows this change again."
	switch {
	case found.APIChooses:
		return "The old value stays in force. That may be intended: without this argument, a new object gets a generated value or is refused."
	case found.Seen == judge.InPlan && found.KeptOld:
		return "The provider plans no change, so the old value stays in force, though a new object with this configuration does not get it. No plan shows this."
	case found.Detail != "":
		return found.Detail
	case found.Kind == finding.NotApplied:
		return "The update succeeds, but the old value is still in force." + showsAgain
	case found.Kind == finding.Dropped:
		return "The apply succeeds, but this is missing when the resource is read back." + showsAgain
	case found.Kind == finding.Changed:
		return "The apply succeeds, but the resource reads back with another value." + showsAgain
	default:
		return "The resource reads back with something that the configuration does not have." + showsAgain
	}
}
