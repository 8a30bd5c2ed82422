package cause

import (
	"path"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/provider/install"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
	"github.com/tfwitness/tfwitness/internal/why/source"
	"github.com/tfwitness/tfwitness/internal/why/trace"
)

// evidenceOfEditsSinceLastApply holds what Git or the record of earlier applies shows about whether an argument has
// been edited since the last apply. The zero value means that nothing is known.
type evidenceOfEditsSinceLastApply struct {
	evidence Evidence
	// edits holds one root cause for each edit of the configuration that has changed the argument since the last apply.
	edits []linkToRootCause
	// isUnchanged is set if the argument's configured value is the same as at the last apply.
	isUnchanged bool
	// upgrade is the cause to report if the provider's version has changed since the last apply. Otherwise it is nil.
	upgrade *Cause
}

// evidenceFromSinceFlagOrApplyHistory finds out whether an argument has been edited since the last apply. It first
// compares with the Git revision that the user named with --since, and then with tfwitness's record of earlier applies.
func (a *rootCauseAnalysis) evidenceFromSinceFlagOrApplyHistory(argument *ChangedArgument) evidenceOfEditsSinceLastApply {
	if argument.Place.Block == nil {
		return evidenceOfEditsSinceLastApply{}
	}
	if since := a.evidenceFromSinceFlagRevision(argument); since.isUnchanged || len(since.edits) > 0 {
		return since
	}
	return a.evidenceFromApplyHistory(argument)
}

func (a *rootCauseAnalysis) evidenceFromSinceFlagRevision(argument *ChangedArgument) evidenceOfEditsSinceLastApply {
	if a.Revisions.Since == nil || a.Revisions.Since.Version() == nil {
		return evidenceOfEditsSinceLastApply{}
	}
	version := a.Revisions.Since.Version()
	found := evidenceOfEditsSinceLastApply{evidence: Evidence{Kind: FromSince, Revision: version.Name}}
	compared, exists := a.compareArgumentWithEarlierConfig(version, argument)
	found.edits = a.linksToEditCauses(compared.edits, found.evidence)
	if len(found.edits) == 0 {
		found.edits = a.findModuleSourceOrVersionEdit(version, argument.Instance, found.evidence)
	}
	found.isUnchanged = exists && len(found.edits) == 0 && compared.isSame && a.areAllValueSourcesTrackedInGit(argument, true)
	if exists {
		found.upgrade = a.providerUpgradeCauseSinceRevision(version, argument.Instance, found.evidence)
	}
	return found
}

func (a *rootCauseAnalysis) evidenceFromApplyHistory(argument *ChangedArgument) evidenceOfEditsSinceLastApply {
	found := evidenceOfEditsSinceLastApply{evidence: Evidence{Kind: FromHistory}}
	instance := argument.Instance
	isInsideArgument := len(argument.Path) > 1
	switch a.compareArgumentWithLastApply(argument) {
	case history.Changed:
		// Draw no conclusion if the changed value is nested inside an argument, and looks like drift or reformatting.
		// tfwitness's record of the last apply has only one hash for the whole top-level argument, so the edit that
		// changed the hash may be in another part of that argument.
		if isInsideArgument && (argument.PlanOnlyUndoesDrift() || argument.kindOfFormattingOnlyDifference() != "") {
			return evidenceOfEditsSinceLastApply{}
		}
		found.edits = a.locateEditOfArgument(argument, found.evidence)
	case history.Unchanged:
		// If the plan only reorders a list's elements, and the refresh did not change their order, then the user must
		// have reordered them. tfwitness's record of the last apply cannot show such an edit, because its hashes
		// ignore order.
		if argument.Class == compare.Reordered && !argument.wasChangedByRefresh() {
			found.edits = a.locateEditOfArgument(argument, found.evidence)
			break
		}
		// The resource's own argument is the same as at the last apply. Still look for edits in Git, because an edit of
		// the provider block, such as its default_tags, can also change the argument's value.
		if found.edits = a.recentUnappliedEdits(argument); len(found.edits) > 0 {
			break
		}
		found.isUnchanged = !a.mayComeFromProviderBlock(argument)
		found.upgrade = a.providerUpgradeCauseFromVersion(a.History.ProviderVersionAtLastApply(objectKeyInApplyHistory(instance)), instance, found.evidence)
	case history.NotRecorded:
		return evidenceOfEditsSinceLastApply{}
	}
	return found
}

// objectKeyInApplyHistory returns the key that identifies an instance's remote object in the record of earlier applies.
func objectKeyInApplyHistory(instance *plan.ResourceInstance) string {
	if instance.Schema != nil {
		return record.RemoteObjectKey(instance.Addr.Resource.Type, instance.Schema, instance.ValueBeforeRefresh())
	}
	return record.RemoteObjectKeyFromID(instance.Addr.Resource.Type, compare.IDAttribute(instance.ValueBeforeRefresh()))
}

// compareArgumentWithLastApply reports whether the top-level argument that contains a changed value is configured the
// same way as at the last recorded apply.
func (a *rootCauseAnalysis) compareArgumentWithLastApply(argument *ChangedArgument) history.ComparisonWithLastApply {
	block := a.Today.BlockOfInstance(argument.Instance)
	if block == nil || len(argument.Path) == 0 || !argument.Instance.IsManaged() {
		return history.NotRecorded
	}
	name := compare.PrimitiveAsString(compare.StepKey(argument.Path[0]))
	if schema := argument.Instance.Schema; schema != nil && !schema.Field(name).Optional && schema.Field(name).Computed {
		// The attribute is computed-only, so tfwitness's record of the last apply has no hash for it. Pass null for
		// both of its values. The result is then "unchanged" if the record includes this resource at all, and "not
		// recorded" if it does not.
		return a.History.CompareArgumentWithLastApply(objectKeyInApplyHistory(argument.Instance), name, compare.Absent, compare.Absent)
	}
	stored := compare.ValueAtPath(argument.Instance.ValueBeforeRefresh(), argument.Path[:1])
	return a.History.CompareArgumentWithLastApply(objectKeyInApplyHistory(argument.Instance), name, block.ValueOfArgumentOrBlockType(name), stored)
}

// locateEditOfArgument finds the source line at which an argument was edited, when other evidence has already shown
// that there was an edit.
func (a *rootCauseAnalysis) locateEditOfArgument(argument *ChangedArgument, evidence Evidence) []linkToRootCause {
	for i, revision := range a.Revisions.HeadAndEarlierCommits() {
		version := revision.Version()
		if version == nil {
			continue
		}
		if compared, _ := a.compareArgumentWithEarlierConfig(version, argument); len(compared.edits) > 0 && compared.wroteStored {
			if evidence.Kind == FromLackOfAPI {
				evidence = evidenceOfEditSinceRevision(i, revision)
			}
			return a.linksToEditCauses(compared.edits, evidence)
		}
	}
	if edits := a.recentUnappliedEdits(argument); len(edits) > 0 {
		return edits
	}
	return a.guessEditLocationWithoutGit(argument, evidence)
}

// guessEditLocationWithoutGit guesses where an argument was edited, when no Git revision shows the edit. It prefers the
// variables, local values and module versions whose hashes differ from the last apply. Otherwise it picks the line that
// most likely supplies the new value.
func (a *rootCauseAnalysis) guessEditLocationWithoutGit(argument *ChangedArgument, evidence Evidence) []linkToRootCause {
	hasChanged := func(input string) bool {
		return a.History.CompareVarLocalOrModuleWithLastApply(a.historyInputs(), input) == history.Changed
	}
	changed := slices.DeleteFunc(slices.Clone(argument.Sources), func(origin *trace.ValueOrigin) bool {
		return origin.Kind == trace.Object || !hasChanged(origin.Holder.Input)
	})
	if len(changed) > 0 {
		return a.linksToEditCauses(likeliestOriginPerVariableOrLocal(changed, argument), evidence)
	}
	for module, _ := a.Project.Tree.DeepestLoadedModuleAlongAddress(argument.Instance.Addr.Module); module.Call != nil; module = module.Parent {
		if hasChanged(module.Address().String()) {
			return a.linkToModuleVersionEditCause(module.Call, module.Address().String(), "", evidence)
		}
	}
	if len(a.dataSourcesWithUnknownLastResult(argument)) > 0 {
		return a.linkToUndecidedCause(argument)
	}
	if supply := a.likeliestSourceOfNewValue(argument); supply != nil {
		return a.linksToEditCauses([]*trace.ValueOrigin{supply}, evidence)
	}
	origin := &trace.ValueOrigin{
		Kind:   trace.Literal,
		At:     argument.Place.At,
		Holder: trace.VariableOrArgumentName{Name: argument.Place.Name, Owner: argument.Instance.Addr.ResourceBlockAddress()},
	}
	return a.linksToEditCauses([]*trace.ValueOrigin{origin}, evidence)
}

func (a *rootCauseAnalysis) linksToEditCauses(origins []*trace.ValueOrigin, evidence Evidence) []linkToRootCause {
	links := make([]linkToRootCause, len(origins))
	for i, origin := range origins {
		links[i].cause = a.findOrAddCause(Cause{Kind: finding.CauseEdit, At: origin.At, Origin: origin, Evidence: evidence})
		if origin.IsSecret {
			// Several arguments can share this root cause, and the edited value may count as secret for only some of
			// them. Store the origin that is marked as secret in the shared cause, so that the report hides the value.
			links[i].cause.Origin = origin
		}
	}
	return links
}

// likeliestSourceOfNewValue returns the one place in the source that most likely gives an argument its new
// value, or nil.
func (a *rootCauseAnalysis) likeliestSourceOfNewValue(argument *ChangedArgument) *trace.ValueOrigin {
	written := slices.DeleteFunc(slices.Clone(argument.Sources), func(origin *trace.ValueOrigin) bool {
		return origin.Kind == trace.Object || origin.Kind == trace.AlwaysNew
	})
	if len(written) > 1 && argument.Missing != nil {
		// Name no source line. The remote object lacks a whole nested block of the configuration, and nothing shows
		// which of the values in that block is the new one.
		return nil
	}
	if len(written) > 1 {
		written = slices.DeleteFunc(written, func(origin *trace.ValueOrigin) bool { return !originAppearsOnlyInPlannedValue(argument, origin) })
	}
	isElsewhere := func(origin *trace.ValueOrigin) bool {
		return origin.At.Filename != written[0].At.Filename || origin.At.Start.Line != written[0].At.Start.Line
	}
	if len(written) == 0 || slices.ContainsFunc(written, isElsewhere) {
		return nil
	}
	if a.downloads()[path.Dir(written[0].At.Filename)] != nil {
		// Name no source line. The line that supplies the value is in a module that `terraform init` downloaded, so the
		// user cannot have edited it.
		return nil
	}
	return written[0]
}

// likeliestOriginPerVariableOrLocal takes the source expressions that an argument's value comes from, and keeps only
// one for each variable or local value. It prefers an expression whose value appears in the argument's planned value
// but not in its old value.
func likeliestOriginPerVariableOrLocal(origins []*trace.ValueOrigin, argument *ChangedArgument) []*trace.ValueOrigin {
	var kept []*trace.ValueOrigin
	for _, origin := range origins {
		at := slices.IndexFunc(kept, func(other *trace.ValueOrigin) bool { return other.Holder.Input == origin.Holder.Input })
		if at < 0 {
			kept = append(kept, origin)
		} else if originAppearsOnlyInPlannedValue(argument, origin) && !originAppearsOnlyInPlannedValue(argument, kept[at]) {
			kept[at] = origin
		}
	}
	return kept
}

// originAppearsOnlyInPlannedValue reports whether the value at an origin, such as a literal, appears in an argument's
// planned value but not in its old value.
func originAppearsOnlyInPlannedValue(argument *ChangedArgument, origin *trace.ValueOrigin) bool {
	if origin.Now.Type() == cty.NilType || !compare.IsKnownNonNull(origin.Now) || !origin.Now.Type().IsPrimitiveType() {
		return false
	}
	return containsTextIgnoringCase(argument.Want, compare.PrimitiveAsString(origin.Now)) &&
		!containsTextIgnoringCase(argument.Have, compare.PrimitiveAsString(origin.Now))
}

// containsTextIgnoringCase reports whether any string, number or bool inside value contains text, ignoring case.
func containsTextIgnoringCase(value cty.Value, text string) bool {
	for _, leaf := range compare.PrimitiveLeaves(value) {
		if strings.Contains(strings.ToLower(compare.PrimitiveAsString(leaf)), strings.ToLower(text)) {
			return true
		}
	}
	return false
}

// findRecentProviderUpgrade returns a "provider upgrade" cause if the last recorded apply, or a recent Git revision,
// used another version of the instance's provider. Otherwise it returns nil.
func (a *rootCauseAnalysis) findRecentProviderUpgrade(instance *plan.ResourceInstance) *Cause {
	if applied := a.History.ProviderVersionAtLastApply(objectKeyInApplyHistory(instance)); applied != "" {
		return a.providerUpgradeCauseFromVersion(applied, instance, Evidence{Kind: FromHistory})
	}
	for version, evidence := range a.recentRevisionsToCompare() {
		if upgrade := a.providerUpgradeCauseSinceRevision(version, instance, evidence); upgrade != nil && version.BlockOfInstance(instance) != nil {
			return upgrade
		}
	}
	return nil
}

// providerUpgradeCauseFromVersion returns a "provider upgrade" cause if the current version of the instance's provider
// differs from oldVersion. It returns nil if the two are equal, or if either is not known.
func (a *rootCauseAnalysis) providerUpgradeCauseFromVersion(oldVersion string, instance *plan.ResourceInstance, evidence Evidence) *Cause {
	newVersion := a.Today.ProviderVersions[instance.Provider]
	if oldVersion == "" || newVersion == "" || oldVersion == newVersion {
		return nil
	}
	return a.findOrAddCause(Cause{
		Kind: finding.CauseProviderUpgrade, At: a.resourceBlockHeaderRange(instance), Subject: instance.Provider, Evidence: evidence,
		OldVersion: oldVersion, NewVersion: newVersion,
	})
}

// providerUpgradeCauseSinceRevision returns a "provider upgrade" cause if an earlier Git revision used another version
// of the instance's provider, and otherwise nil. It reads the revision's lock file. Without one, it checks whether the
// revision's version constraints exclude the current version.
func (a *rootCauseAnalysis) providerUpgradeCauseSinceRevision(
	version *source.EvaluatedConfigVersion,
	instance *plan.ResourceInstance,
	evidence Evidence,
) *Cause {
	old := version.ProviderVersions[instance.Provider]
	constraints := version.Tree.ProviderVersionConstraints()[instance.Provider]
	today := install.LockedProvider{Source: instance.Provider, Version: a.Today.ProviderVersions[instance.Provider]}
	if old == "" && today.Version != "" && !today.MeetsConstraints(constraints...) {
		old = strings.Join(constraints, ", ")
	}
	return a.providerUpgradeCauseFromVersion(old, instance, evidence)
}
