// Package why explains a plan: it groups the changes by root cause, and says what follows from each cause.
//
//	why/source   evaluates today's configuration, and earlier revisions of it, with the objects of the plan
//	why/trace    follows one value back through the expressions that make it
//	why/cause    weighs the evidence, and ties each change to its causes
//
// This package puts the causes into words, and sees that every value passes through redaction.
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
	"github.com/tfwitness/tfwitness/internal/why/cause"
	"github.com/tfwitness/tfwitness/internal/why/source"
)

// Options describe the plan to explain, and the evidence that there is of its past.
type Options struct {
	Project *source.Project
	// Since is the Git revision that was last applied, or "".
	Since   string
	History *history.History
	// HasAPI reports whether the provider with that source address keeps its objects anywhere but in the state.
	HasAPI func(provider string) bool
	Policy redact.Policy
	// WasWatched is set if the plan was made in a watched run, whose findings are then in the result already.
	WasWatched bool
	// SourceMayDiffer is set if the source is the work tree's, and so may have been edited since the plan was made.
	SourceMayDiffer bool
}

// explainer puts the causes of one plan into words.
type explainer struct {
	Options
	// downloads holds the user's own module call for each folder that init has downloaded.
	downloads map[string]*config.Call
	// earlier holds the index in the result of each finding that the watched run has made, by its fingerprint.
	earlier map[string]int
}

// Explain adds the causes of the plan's changes to a result, with a finding for each change.
func Explain(ctx context.Context, options Options, result *finding.Result) {
	e := &explainer{Options: options, downloads: options.Project.Tree.CallsByDownloadedFolder(), earlier: map[string]int{}}
	for i, f := range result.Findings {
		e.earlier[f.Fingerprint] = i
	}
	e.addSecrets()
	today := options.Project.Today()
	revisions, err := source.OpenRevisions(ctx, options.Project, today, options.Since)
	defer revisions.Close()
	if err != nil {
		result.Unverified = append(result.Unverified, finding.Unverified{Address: "--since", Reason: "it was not used, because " + err.Error()})
	} else if revisions.Since != nil && revisions.Since.Version() == nil {
		result.Unverified = append(result.Unverified, finding.Unverified{Address: "--since", Reason: "it was not used, because that revision has no root module here that can be read"})
	}
	input := cause.Input{
		Project: options.Project, Today: today, Revisions: revisions, History: options.History,
		HasAPI: options.HasAPI, SourceMayDiffer: options.SourceMayDiffer,
	}
	if options.WasWatched {
		input.FailedBefore = e.failedBefore
	}
	found := cause.Find(input)
	slices.SortStableFunc(found.Causes, gravestFirst)

	result.Causes = make([]finding.Cause, len(found.Causes))
	for i, c := range found.Causes {
		result.Causes[i] = e.describeCause(c, e.Policy)
		result.Causes[i].OnTerminal = new(e.describeCause(c, e.Policy.OnTerminal()))
	}
	e.addFindings(found, result)
	e.addWhatIsNotExplained(found, result)
}

// addSecrets learns the secrets of the plan, since a value that is not marked may still hold one of them.
func (e *explainer) addSecrets() {
	secrets := e.Policy.Secrets
	secrets.AddFromModuleSource(e.Project.Tree.Root)
	for name, value := range e.Project.Plan.Variables {
		if variable := e.Project.Tree.Root.Variables[name]; variable == nil || variable.Secret() {
			secrets.AddValue(value)
		} else {
			secrets.AddCredentials(value, name)
		}
	}
	for _, instance := range e.Project.Plan.Instances {
		for value := range instance.SensitiveValues() {
			secrets.AddValue(value)
		}
	}
}

func (e *explainer) addWhatIsNotExplained(found cause.Result, result *finding.Result) {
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
	if outputs := e.Project.Plan.ChangedOutputs; len(found.Causes) == 0 && outputs > 0 {
		result.Closing = append(result.Closing, "the plan changes "+phrase.Count(outputs, "output")+", and no resource")
	}
}

// gravestFirst puts first the causes that destroy, then those that replace, and then the other faults.
// Among those that are as grave, the one with more changes comes first.
func gravestFirst(a, b *cause.Cause) int {
	return cmp.Or(cmp.Compare(gravity(b), gravity(a)), cmp.Compare(len(b.Changes), len(a.Changes)))
}

func gravity(c *cause.Cause) int {
	actions := finding.EffectActions()
	gravest := len(actions)
	for _, change := range c.Changes {
		gravest = min(gravest, slices.Index(actions, actionOf(change.Instance)))
	}
	isFault := findingKindOf(c) != finding.Pending
	if isFault {
		// A fault comes before an intended change that does as much, and before all that destroy nothing.
		return 2*(len(actions)-min(gravest, slices.Index(actions, finding.Forgets))) + 1
	}
	return 2 * (len(actions) - gravest)
}
