// Package remedy works out the edits of the source that would take needless changes out of a plan. It only proposes them:
// package fix makes the edits and proves them with a new plan.
//
// The root cause decides whether there is a fix, and each kind of cause has a file here. There is never a fix for a value
// that the API did not keep. Writing what the API stored would empty the plan too, but would only hide the fault.
package remedy

import (
	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/edit"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
	"github.com/tfwitness/tfwitness/internal/why/cause"
	"github.com/tfwitness/tfwitness/internal/why/source"
)

// Fix is a proposed change of the source for one root cause, or for one of the arguments that the cause changes.
type Fix struct {
	Cause *cause.Cause
	// Action says what the fix does, and completes the sentence "Run tfwitness fix to ...". It holds no value.
	Action string
	Safety finding.FixSafety
	// Doubt says why a fix of a kind that is usually safe is unsafe here. It is empty otherwise.
	Doubt string
	// Edits must be made together. It is empty if Obstacle is set.
	Edits []edit.Edit
	// Obstacle says why the fix cannot be made automatically, so that the user has to make it by hand.
	Obstacle error
	// WritesValueFromAPI is set if the text of the edits holds a value that was read from the remote object.
	WritesValueFromAPI bool
	// ExclusiveKey is the same for different fixes that cannot be made at once, although their edits do not overlap.
	// Two that each add a lifecycle block to one resource are an example. It is empty for most fixes.
	ExclusiveKey string

	// Resolves holds the changed arguments that the fix is meant to take out of the plan.
	Resolves []*cause.ChangedArgument
	// Moves holds an entry for each address to which the fix moves an existing object. The entry is the instance of the
	// present plan whose planned values are meant for that address.
	Moves map[string]*plan.ResourceInstance
	// Adds holds the same for each address that the fix introduces, and that has no object yet.
	Adds map[string]*plan.ResourceInstance
	// Abandons holds the addresses of the objects that the plan may destroy after the fix, because the user has removed
	// them.
	Abandons []string
}

// needsDecision makes a fix unsafe, for the given reason.
func (f *Fix) needsDecision(doubt string) {
	f.Safety = finding.UnsafeFix
	f.Doubt = doubt
}

// Input is a plan together with its root causes.
type Input struct {
	Project *source.RootModuleWithPlan
	// Current is the configuration that the plan was made from, evaluated with the planned values.
	Current *source.EvaluatedConfigVersion
	Causes  []*cause.Cause
	Secrets *redact.Secrets
	// IsSecret reports whether the values of an argument are secret, and so must not be written into a file.
	IsSecret func(*cause.ChangedArgument) bool
}

// Proposals is the fixes for one plan.
type Proposals struct {
	Fixes []*Fix
	// Files holds each file that a fix edits, by its name, with the text that the edits refer to.
	Files map[string]*edit.File
}

// fixProposer builds the fixes for one plan.
type fixProposer struct {
	Input
	files map[string]*edit.File
	// downloads maps each folder that init has downloaded to the user's own module call that asked for it.
	downloads map[string]*config.ModuleCall
}

// Propose returns the fixes for the causes of a plan.
func Propose(input Input) Proposals {
	p := &fixProposer{Input: input, files: map[string]*edit.File{}, downloads: input.Project.Tree.ModuleCallsByDownloadFolder()}
	proposers := map[finding.PlanChangeCauseKind]func(*cause.Cause) []*Fix{
		finding.CauseSpelling:        p.proposeStoredSpellings,
		finding.CauseUnwritten:       p.proposeWritingWhatAPIAdds,
		finding.CauseRenamed:         p.proposeMovedBlocks,
		finding.CauseDrift:           p.proposeAdoptingDrift,
		finding.CauseImported:        p.proposeImportedArguments,
		finding.CauseEmpty:           p.proposeRemovingEmptyValues,
		finding.CauseProviderUnknown: p.proposeIgnoringUnknownValues,
		finding.CauseDeferredRead:    p.proposeNarrowingDependsOn,
		finding.CauseIndexShift:      p.proposeForEach,
	}
	proposals := Proposals{Files: p.files}
	for _, c := range input.Causes {
		if propose := proposers[c.Kind]; propose != nil {
			// If a fix cannot be worked out, the cause is still explained, and the other fixes are still proposed.
			_ = parallel.RunRecoveringPanic(func() error {
				proposals.Fixes = append(proposals.Fixes, propose(c)...)
				return nil
			})
		}
	}
	return proposals
}

// directlyChangedArguments returns the arguments that a cause changes itself, and not through another resource.
func directlyChangedArguments(c *cause.Cause) []*cause.ChangedArgument {
	var arguments []*cause.ChangedArgument
	for _, change := range c.Changes {
		for _, argument := range change.Arguments {
			if change.Parent == nil && argument.Place.Block != nil {
				arguments = append(arguments, argument)
			}
		}
	}
	return arguments
}
