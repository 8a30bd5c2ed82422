package why

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
	"github.com/tfwitness/tfwitness/internal/why/cause"
)

// maxRelated limits how many related resources one finding lists.
const maxRelated = 20

// findingKindOf returns the kind of finding to report for the resources that a root cause changes directly.
func findingKindOf(c *cause.Cause) finding.Kind {
	replaces := func(change *cause.InstanceChange) bool { return actionCausedBy(c, change) == finding.Replaces }
	if c.Kind == finding.CauseDeferredRead && !slices.ContainsFunc(c.Changes, replaces) {
		return finding.Pending
	}
	return c.Kind.FindingKind()
}

// findingKindAndSeverity returns the kind and the severity of the finding for one changed instance. An instance that
// changes only because an upstream resource does is reported as a note, even if the root cause is a fault.
func findingKindAndSeverity(c *cause.Cause, kindOfCause finding.Kind, change *cause.InstanceChange) (finding.Kind, finding.Severity) {
	isHarmlessHalf := kindOfCause == finding.Avoidable && change.Instance.Action == plan.Create
	switch {
	case change.Parent != nil || isHarmlessHalf || kindOfCause == finding.Pending:
		return finding.Pending, finding.Note
	case c.Kind == finding.CauseProviderUnknown && c.Evidence.Kind == cause.FromPlan:
		// Lower the severity to a note. The provider plans an attribute as unknown, but nothing shows that it did so
		// before the last apply too, so this may be a one-time effect of a provider upgrade.
		return kindOfCause, finding.Note
	default:
		return kindOfCause, finding.Warning
	}
}

// addFindings adds a finding for each changed argument, and for each resource that changes as a whole. If the checks
// that ran during the plan already reported the same finding, it only adds the cause and the fixes to that finding.
func (e *planExplainer) addFindings(found cause.RootCausesOfPlan, result *finding.Result) {
	isTold := map[string]bool{}
	for i, c := range found.Causes {
		kindOfCause := findingKindOf(c)
		heads := mapInstancesToStartOfChangeChain(c)
		for _, change := range c.Changes {
			arguments := change.Arguments
			if len(arguments) == 0 || change.IsTriggered {
				arguments = append([]*cause.ChangedArgument{nil}, arguments...)
			}
			for _, argument := range arguments {
				kind, severity := findingKindAndSeverity(c, kindOfCause, change)
				fingerprint := e.findingFingerprint(kind, change.Instance, argument)
				if at, isWatched := e.earlier[fingerprint]; isWatched {
					watched := &result.Findings[at]
					watched.Cause = cmp.Or(watched.Cause, c.Kind)
					watched.NextStep = result.Causes[i].NextStep
					watched.Fixes = e.suggestedFixesForChange(c, change, argument)
					continue
				}
				f := e.newFinding(change.Instance, argument, c.At)
				f.Kind, f.Severity, f.Fingerprint, f.Cause = kind, severity, fingerprint, c.Kind
				f.Fixes = e.suggestedFixesForChange(c, change, argument)
				if change.Parent == nil {
					f.NextStep = result.Causes[i].NextStep
				}
				f.Related = relatedResourceAddresses(c, change, argument, heads[change.Instance])
				onTerminal := e.withSummaryAndDetail(f, c, change, argument, result.Causes[i].OnTerminal, e.Policy.ForTerminalOutput())
				f = e.withSummaryAndDetail(f, c, change, argument, &result.Causes[i], e.Policy)
				f.OnTerminal = &onTerminal
				if key := fingerprint + onTerminal.Path; !isTold[key] {
					isTold[key] = true
					result.Findings = append(result.Findings, f)
				}
			}
		}
	}
	for _, argument := range found.UnplannedDrift {
		if f := e.findingForDriftNotUndoneByPlan(argument); !isTold[f.Fingerprint+f.OnTerminal.Path] {
			isTold[f.Fingerprint+f.OnTerminal.Path] = true
			result.Findings = append(result.Findings, f)
		}
	}
}

// mapInstancesToStartOfChangeChain maps each instance that a cause changes to the start of its chain of changes. For
// example, if the cause changes A, which changes B, which changes C, then all three map to A.
func mapInstancesToStartOfChangeChain(c *cause.Cause) map[*plan.ResourceInstance]*plan.ResourceInstance {
	parents := map[*plan.ResourceInstance]*plan.ResourceInstance{}
	for _, change := range c.Changes {
		parents[change.Instance] = change.Parent
	}
	heads := map[*plan.ResourceInstance]*plan.ResourceInstance{}
	var headOf func(instance *plan.ResourceInstance) *plan.ResourceInstance
	headOf = func(instance *plan.ResourceInstance) *plan.ResourceInstance {
		if heads[instance] == nil {
			heads[instance] = instance
			if parent := parents[instance]; parent != nil {
				heads[instance] = headOf(parent)
			}
		}
		return heads[instance]
	}
	for _, change := range c.Changes {
		headOf(change.Instance)
	}
	return heads
}

// relatedResourceAddresses returns the addresses to list as related in a finding: the upstream resources whose changes
// lead to this change, or the other resources that manage the same setting.
func relatedResourceAddresses(c *cause.Cause, change *cause.InstanceChange, argument *cause.ChangedArgument, startOfChain *plan.ResourceInstance) []string {
	if change.Parent == nil && c.Kind == finding.CauseManagedTwice {
		return c.Others
	}
	if change.Parent == nil {
		return nil
	}
	related := []string{startOfChain.Address, change.Parent.Address}
	if argument != nil {
		for _, followed := range argument.Follows {
			related = append(related, followed.Address)
		}
	}
	related = related[:min(len(related), maxRelated)]
	return slices.Compact(slices.Sorted(slices.Values(related)))
}

// newFinding returns a finding with the resource's address, provider and source location filled in. argument is nil for
// a finding about a whole resource. causeRange is used as the location if the resource's block no longer exists.
func (e *planExplainer) newFinding(instance *plan.ResourceInstance, argument *cause.ChangedArgument, causeRange hcl.Range) finding.Finding {
	f := finding.Finding{Address: instance.Address, Replaces: instance.Action == plan.Replace && (argument == nil || argument.Replaces)}
	if instance.Provider != config.BuiltInProvider {
		f.Provider = &finding.ProgramNameAndVersion{Name: instance.Provider, Version: e.Project.ProviderVersions[instance.Provider]}
	}
	at := causeRange
	module, missing := e.Project.Tree.DeepestLoadedModuleAlongAddress(instance.Addr.Module)
	if resource := module.Resources[instance.Addr.Resource.String()]; resource != nil && len(missing) == 0 {
		at = resource.DeclRange
		f.Snippet = &finding.Snippet{Context: resource.BlockHeaderText()}
	}
	if argument != nil && f.Snippet != nil {
		at = argument.Place.At
		_, isSecret := classifyIfArgumentIsSecret(argument)
		if line := e.Project.Tree.SourceLineIfSafeToQuote(at); !isSecret && !instance.HasSensitiveValueAtPath(argument.Path[:min(1, len(argument.Path))]) && e.Policy.MayShowSourceLine(line) {
			f.Snippet.Code = line
		}
	}
	f.File = at.Filename
	f.Line = at.Start.Line
	if call := e.downloads[path.Dir(at.Filename)]; call != nil {
		f.ModuleCall = e.sourceLine(call.DeclRange)
	}
	return f
}

func (e *planExplainer) sourceLine(at hcl.Range) *finding.SourceLine {
	return &finding.SourceLine{File: at.Filename, Line: at.Start.Line, Downloaded: e.downloads[path.Dir(at.Filename)] != nil}
}

// withSummaryAndDetail returns the finding with its attribute path, values, summary and detail filled in, showing only
// what the redaction policy allows. describedCause is the text for the root cause, and must have been made under
// the same policy.
func (e *planExplainer) withSummaryAndDetail(
	f finding.Finding,
	c *cause.Cause,
	change *cause.InstanceChange,
	argument *cause.ChangedArgument,
	describedCause *finding.Cause,
	policy redact.ValueDisplayPolicy,
) finding.Finding {
	if argument != nil {
		f = withArgumentPathAndValues(f, c, argument, policy)
	}
	f.Summary = findingSummary(c, change, f.Path)
	f.Detail = strings.TrimSpace(describedCause.Summary + ". " + describedCause.Detail)
	if change.Parent != nil {
		f.Detail = "It changes because " + change.Parent.Address + " does. The root cause: " + describedCause.Summary + "."
	}
	isElsewhere := c.At.Filename != f.File || c.At.Start.Line != f.Line
	if change.Parent == nil && c.Origin != nil && isElsewhere {
		f.Input = e.sourceLine(c.At)
	}
	return f
}

// withArgumentPathAndValues returns the finding with an argument's attribute path, planned value and old value filled in.
func withArgumentPathAndValues(f finding.Finding, c *cause.Cause, argument *cause.ChangedArgument, policy redact.ValueDisplayPolicy) finding.Finding {
	printer := newValueDiffFormatter(c, argument, policy)
	f.Path = redactedArgumentPathText(argument, printer.to, policy)
	if argument.StandsForSeveral {
		return f
	}
	planned := printer.formatRedactedValue(argument.Want, printer.to)
	stored := printer.formatRedactedValue(argument.Have, printer.from)
	f.Trail = []finding.AttributeValueAtApplyStage{{Name: "written", Value: planned.Text}, {Name: "stored", Value: stored.Text}}
	f.Wrote = planned.JSON
	f.Got = stored.JSON
	if argument.Place.Written.IsNull() {
		f.Wrote = printer.formatRedactedValue(compare.Absent, printer.to).JSON
		if !argument.Want.IsNull() {
			f.Trail[0].Name = "planned"
		}
	}
	if f.Kind == finding.Drift {
		f.Trail[1].Name = "found"
	}
	return f
}

// findingForDriftNotUndoneByPlan builds the finding for an argument that was changed outside Terraform, and that the
// plan does not change back.
func (e *planExplainer) findingForDriftNotUndoneByPlan(argument *cause.ChangedArgument) finding.Finding {
	c := &cause.Cause{Kind: finding.CauseDrift}
	f := e.newFinding(argument.Instance, argument, hcl.Range{})
	f.Kind, f.Severity, f.Cause = finding.Drift, finding.Warning, finding.CauseDrift
	f.IsOutsidePlan = true
	f.Fingerprint = e.findingFingerprint(f.Kind, argument.Instance, argument)
	f.Detail = "The object has changed since the state was written. The configuration does not set this argument, so the plan leaves the change in force, " +
		"and the next apply records it in the state without a word."
	f.NextStep = "Write the change in the configuration if you want it, and otherwise undo it by hand."
	worded := func(policy redact.ValueDisplayPolicy) finding.Finding {
		printer := newValueDiffFormatter(c, argument, policy)
		worded := f
		worded.Path = redactedArgumentPathText(argument, printer.to, policy)
		worded.Summary = worded.Path + " has drifted, and the plan does not undo that"
		for _, difference := range truncateValueChanges(printer.formatSmallestDifferences("", argument.Want, argument.Have)) {
			for _, stage := range []finding.AttributeValueAtApplyStage{{Name: "stored", Value: difference.From}, {Name: "found", Value: difference.To}} {
				if stage.Value != "" {
					worded.Trail = append(worded.Trail, stage)
				}
			}
		}
		return worded
	}
	inReport := worded(e.Policy)
	inReport.OnTerminal = new(worded(e.Policy.ForTerminalOutput()))
	return inReport
}
