// Package remedy proposes edits of a Terraform configuration that would remove unnecessary changes from its plan. It
// does not modify any file: package fix applies the edits, and verifies them by planning again.
//
// Whether a change can be fixed depends on its root cause, and each fixable kind of cause has its own file in this
// package. No fix is proposed when the API failed to store a configured value. Copying the API's value into the
// configuration would make the plan empty, but would only hide that failure.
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

// Fix is a proposed set of edits to the configuration. It addresses either a root cause of planned changes as a whole,
// or one of the arguments that the cause changes.
type Fix struct {
	Cause *cause.Cause
	// Action is a phrase that completes the sentence "Run tfwitness fix to ...", such as "add the moved block". It
	// never quotes an argument's value, so it needs no redaction.
	Action string
	Safety finding.FixSafety
	// Doubt explains why this fix is marked unsafe, although fixes of its kind are normally safe. An example is
	// "somebody may have set this value by hand". It is empty for every other fix.
	Doubt string
	// Edits holds the text edits that make up the fix, which must be applied all together or not at all. It is empty if
	// the fix cannot be applied automatically.
	Edits []edit.Edit
	// Obstacle is the reason why tfwitness cannot apply the fix automatically, such as a read-only file. It is nil if
	// the fix can be applied.
	Obstacle error
	// WritesValueFromAPI is true if the fix's edits may contain a value that is not in the configuration files, usually
	// one that was read from the remote object. Reports may then have to hide the edits.
	WritesValueFromAPI bool
	// ExclusiveKey marks fixes that conflict even though their edits do not overlap: two different fixes with the same
	// non-empty key must not be applied together. For example, two fixes could each add a lifecycle block to the same
	// resource. The key is empty for most fixes.
	ExclusiveKey string

	// Resolves holds the changed arguments that should no longer appear in the plan once the fix has been applied.
	Resolves []*cause.ChangedArgument
	// Moves describes the moved blocks that the fix adds. Each key is the address to which an existing object is moved.
	// Its value is the resource instance in the current plan whose planned values the moved object should end up with.
	Moves map[string]*plan.ResourceInstance
	// Adds lists the new resource addresses that the fix introduces, and at which a remote object will have to be
	// created. It maps each address to the resource instance in the current plan whose planned values that object
	// should get.
	Adds map[string]*plan.ResourceInstance
	// Abandons holds the addresses of the resource instances that the plan is allowed to destroy once the fix has been
	// applied, because the user has already removed them from the configuration.
	Abandons []string
}

// markAsUnsafe marks the fix as unsafe, so that it is applied only with the --unsafe option, and records the reason to
// show to the user.
func (f *Fix) markAsUnsafe(reason string) {
	f.Safety = finding.UnsafeFix
	f.Doubt = reason
}

// Input holds what is needed to propose fixes: a Terraform configuration, its plan, and the root causes of the
// planned changes.
type Input struct {
	Project *source.RootModuleWithPlan
	// Current is the configuration that the plan was made from, evaluated with the planned values.
	Current *source.EvaluatedConfigVersion
	Causes  []*cause.Cause
	Secrets *redact.Secrets
	// IsSecret reports whether the values of an argument are secret, and so must not be written into a file.
	IsSecret func(*cause.ChangedArgument) bool
}

// Proposals holds the fixes that are proposed for one plan, and the files that they would edit.
type Proposals struct {
	Fixes []*Fix
	// Files maps a file name to the parsed file, for every file that a fix would edit. The byte offsets in the fixes'
	// edits refer to the text of these files.
	Files map[string]*edit.File
}

// fixProposer works out the edits of the configuration that would remove unnecessary changes from one plan.
type fixProposer struct {
	Input
	files map[string]*edit.File
	// downloads maps each module folder that `terraform init` downloaded to the module block in the user's own code
	// that caused the download.
	downloads map[string]*config.ModuleCall
}

// Propose returns suggested edits of the configuration for those root causes of a plan's changes that tfwitness knows
// how to fix.
func Propose(input Input) Proposals {
	p := &fixProposer{Input: input, files: map[string]*edit.File{}, downloads: input.Project.Tree.ModuleCallsByDownloadFolder()}
	proposers := map[finding.PlanChangeCauseKind]func(*cause.Cause) []*Fix{
		finding.CauseSpelling:        p.proposeRewritingValuesInAPIFormat,
		finding.CauseUnwritten:       p.proposeCopyingAPIDefaultsIntoConfig,
		finding.CauseRenamed:         p.proposeMovedBlocks,
		finding.CauseDrift:           p.proposeCopyingDriftIntoConfig,
		finding.CauseImported:        p.proposeCopyingImportedValuesIntoConfig,
		finding.CauseEmpty:           p.proposeRemovingEmptyValues,
		finding.CauseProviderUnknown: p.proposeIgnoreChangesForUnknownValues,
		finding.CauseDeferredRead:    p.proposeRemovingDependsOnEntries,
		finding.CauseIndexShift:      p.proposeConvertingCountToForEach,
	}
	proposals := Proposals{Files: p.files}
	for _, c := range input.Causes {
		if propose := proposers[c.Kind]; propose != nil {
			// Ignore a panic while the fixes for one root cause are worked out. That cause is then reported without a
			// fix, and the other causes still get theirs.
			_ = parallel.RunRecoveringPanic(func() error {
				proposals.Fixes = append(proposals.Fixes, propose(c)...)
				return nil
			})
		}
	}
	return proposals
}

// directlyChangedArguments returns the resource arguments that a root cause changes directly. It leaves out the
// arguments that change only because they refer to another changing resource.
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
