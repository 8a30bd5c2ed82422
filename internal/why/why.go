// Package why explains a Terraform plan: it groups the planned changes by root cause, and lists the changes that each
// cause leads to. It uses these packages:
//
//	why/source   evaluates the current configuration and its earlier Git revisions, using the plan's resource values
//	why/trace    follows a value back to the expressions that it comes from
//	why/cause    decides on the root causes of each change
//	why/remedy   proposes edits of the configuration that would remove unnecessary changes
//
// This package writes the messages for the user, and redacts every value in them as needed.
package why

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/edit"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
	"github.com/tfwitness/tfwitness/internal/why/cause"
	"github.com/tfwitness/tfwitness/internal/why/remedy"
	"github.com/tfwitness/tfwitness/internal/why/source"
)

// Options holds the plan to explain, and what is known about earlier applies of its configuration.
type Options struct {
	Project *source.RootModuleWithPlan
	// Since is the value of the --since option, which names the Git revision that was last applied. It is empty if the
	// option was not given.
	Since   string
	History *history.ApplyHistory
	// HasAPI reports whether the provider with the given source address manages real objects through an API. It is
	// false for a provider whose objects exist only in the Terraform state.
	HasAPI func(provider string) bool
	Policy redact.ValueDisplayPolicy
	// WasWatched is set if tfwitness intercepted and checked the provider calls while the plan was made. The result
	// that is passed to Explain then already holds the findings of those checks.
	WasWatched bool
	// SourceMayDiffer is set if the configuration was read from the work tree, and not from the saved plan. Its files
	// may then have been edited since the plan was made.
	SourceMayDiffer bool
}

// planExplainer turns the root causes of one plan into findings and messages for the user.
type planExplainer struct {
	Options
	// downloads maps each module folder that `terraform init` downloaded to the module block in the user's own code
	// that caused the download.
	downloads map[string]*config.ModuleCall
	// earlier maps the fingerprint of each finding that existed before Explain was called to the finding's
	// index in result.Findings.
	earlier map[string]int

	proposals     remedy.Proposals
	fixesByCause  map[*cause.Cause][]*remedy.Fix
	fixByArgument map[causeAndArgument]*remedy.Fix
	// suggested is the set of proposed fixes that have already been attached to at least one finding.
	suggested map[*remedy.Fix]bool
}

// Explanation holds a plan, the root causes of its changes and the proposed fixes, for use by the `tfwitness fix`
// command. Its values are not redacted, so it may contain secrets.
type Explanation struct {
	Plan   *plan.Plan
	Causes []*cause.Cause
	Fixes  []DescribedFix
	// Files maps a file name to the parsed file, for every file that a fix would edit. The byte offsets in the fixes'
	// edits refer to the text of these files.
	Files map[string]*edit.File
	// SecretVariables holds the names of the root module's sensitive and ephemeral variables.
	SecretVariables []string
}

// Explain finds the root causes of a plan's changes, and adds them to result together with a finding for each change.
// It returns the unredacted causes and the proposed fixes.
func Explain(ctx context.Context, options Options, result *finding.Result) Explanation {
	e := &planExplainer{Options: options, downloads: options.Project.Tree.ModuleCallsByDownloadFolder(), earlier: map[string]int{}}
	for i, f := range result.Findings {
		e.earlier[f.Fingerprint] = i
	}
	e.collectSecretsForRedaction()
	today := options.Project.CurrentConfigWithPlannedValues()
	revisions, err := source.OpenGitRevisions(ctx, options.Project, today, options.Since)
	if err != nil {
		result.Unverified = append(result.Unverified, finding.Unverified{Address: "--since", Reason: "it was not used, because " + err.Error()})
	} else if revisions.Since != nil && revisions.Since.Version() == nil {
		result.Unverified = append(
			result.Unverified,
			finding.Unverified{Address: "--since", Reason: "it was not used, because that revision has no root module here that can be read"},
		)
	}
	// OpenGitRevisions returns a usable value even when it also returns an error, so that value must always be closed.
	defer revisions.Close()
	input := cause.Input{
		Project: options.Project, Today: today, Revisions: revisions, History: options.History,
		HasAPI: options.HasAPI, SourceMayDiffer: options.SourceMayDiffer,
	}
	if options.WasWatched {
		input.FailedBefore = e.hasPerpetualDiffFinding
	}
	found := cause.FindRootCauses(input)
	slices.SortStableFunc(found.Causes, compareCausesMostSevereFirst)
	e.proposeFixes(today, found.Causes)

	result.Causes = make([]finding.Cause, len(found.Causes))
	for i, c := range found.Causes {
		result.Causes[i] = e.describeCause(c, e.Policy)
		result.Causes[i].OnTerminal = new(e.describeCause(c, e.Policy.ForTerminalOutput()))
	}
	e.addFindings(found, result)
	e.reportUnexplainedPartsOfPlan(found, result)
	result.Closing = append(result.Closing, finding.SummarizeAvailableFixes(safetyLevelOfEachDistinctFix(e.proposals.Fixes))...)

	explanation := Explanation{Plan: options.Project.Plan, Causes: found.Causes, Files: e.proposals.Files}
	for _, fix := range e.proposals.Fixes {
		explanation.Fixes = append(explanation.Fixes, e.describeFix(fix))
	}
	for name, variable := range options.Project.Tree.Root.Variables {
		if variable.IsSensitiveOrEphemeral() {
			explanation.SecretVariables = append(explanation.SecretVariables, name)
		}
	}
	return explanation
}

// collectSecretsForRedaction registers the plan's sensitive values and credentials for redaction. A value that is not
// marked as sensitive may still contain one of them.
func (e *planExplainer) collectSecretsForRedaction() {
	secrets := e.Policy.Secrets
	secrets.AddFromModuleSource(e.Project.Tree.Root)
	for name, value := range e.Project.Plan.Variables {
		if variable := e.Project.Tree.Root.Variables[name]; variable == nil || variable.IsSensitiveOrEphemeral() {
			secrets.AddAllValuesAndMapKeysAsSecrets(value)
		} else {
			secrets.AddCredentialsFoundInValue(value, name)
		}
	}
	for _, instance := range e.Project.Plan.Instances {
		for value := range instance.SensitiveValues() {
			secrets.AddAllValuesAndMapKeysAsSecrets(value)
		}
	}
}

func (e *planExplainer) reportUnexplainedPartsOfPlan(found cause.RootCausesOfPlan, result *finding.Result) {
	add := func(address, reason string) {
		result.Unverified = append(result.Unverified, finding.Unverified{Address: address, Reason: reason})
	}
	for _, instance := range found.Untraced {
		add(instance.Address, "its cause could not be traced: "+parallel.ErrPanic.Error())
	}
	for _, address := range e.Project.Plan.Deferred {
		add(address, "the engine has put it off until a later plan")
	}
	for _, c := range found.Causes {
		if c.Variant == cause.SourceDisagrees {
			add(c.Subject, "the source in the work tree no longer agrees with the plan; explain the saved plan itself, which holds its own source")
		}
	}
	if outputs := len(e.Project.Plan.ChangedOutputs); len(found.Causes) == 0 && outputs > 0 {
		result.Closing = append(result.Closing, "the plan changes "+phrase.CountWithNoun(outputs, "output")+", and no resource")
	}
}

// compareCausesMostSevereFirst is a sort comparison that orders causes by severity: those that destroy resources, then
// those that replace resources, then other faults, and then the rest. Among equally severe causes, the one with more
// changes comes first.
func compareCausesMostSevereFirst(a, b *cause.Cause) int {
	return cmp.Or(cmp.Compare(severityRankOfCause(b), severityRankOfCause(a)), cmp.Compare(len(b.Changes), len(a.Changes)))
}

func severityRankOfCause(c *cause.Cause) int {
	actions := finding.PlannedActionsBySeverity()
	gravest := len(actions)
	for _, change := range c.Changes {
		gravest = min(gravest, slices.Index(actions, mostSevereActionOnInstance(change.Instance)))
	}
	isFault := findingKindOf(c) != finding.Pending
	if isFault {
		// Compute the sort rank of a root cause that is a fault, such as a perpetual diff. It ranks just above an
		// intentional change with the same planned action, and above every intentional change that destroys or
		// replaces nothing.
		return 2*(len(actions)-min(gravest, slices.Index(actions, finding.Forgets))) + 1
	}
	return 2 * (len(actions) - gravest)
}
