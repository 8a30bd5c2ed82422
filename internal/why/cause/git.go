package cause

import (
	"cmp"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
	"github.com/tfwitness/tfwitness/internal/why/source"
	"github.com/tfwitness/tfwitness/internal/why/trace"
)

// recentRevisions is the number of newest Git commits that may contain edits which have not been applied yet. It is
// used when nothing shows which commit was last applied. A provider or module upgrade in an older commit is assumed to
// have been applied.
const recentRevisions = 5

// argumentComparisonWithRevision is the result of comparing one argument in the current configuration with the same
// argument in an earlier Git revision.
type argumentComparisonWithRevision struct {
	isSame bool
	edits  []*trace.ValueOrigin
	// wroteStored is set if the earlier revision configured the value that the state holds, ignoring formatting, or did
	// not set the argument at all.
	wroteStored bool
	// wroteExactly is set if the earlier revision configured exactly the value that the refresh found, with no
	// difference in formatting.
	wroteExactly bool
	// wasUnset is true if the earlier Git revision did not set the argument at all.
	wasUnset bool
}

// compareArgumentWithEarlierConfig compares an argument in the current configuration with the same argument in an
// earlier version of the configuration. It returns false if either version lacks the resource instance.
func (a *rootCauseAnalysis) compareArgumentWithEarlierConfig(
	version *source.EvaluatedConfigVersion,
	argument *ChangedArgument,
) (compared argumentComparisonWithRevision, exists bool) {
	instance := argument.Instance
	earlier := version.BlockOfInstance(instance)
	if earlier == nil || argument.Place.Block == nil {
		return argumentComparisonWithRevision{}, false
	}
	now, then, steps := argument.Place.MatchWithEarlierBlock(earlier)
	origins := a.tracerOfChangesSinceConfigVersion(version).TraceArgumentOrNestedBlocks(now, then, instance.Addr.ResourceBlockAddress())
	compared.isSame = source.AreEqualAfterTypeConversion(now.Value(), then.Value())
	if compared.isSame && argument.isUnsetOrEmptyMapInConfig() {
		origins = a.differencesInProviderBlock(version, argument)
	}
	compared.edits = filterOriginsThatAreEdits(origins)
	stored := instance.ValueAtCorrespondingPath(instance.ValueBeforeRefresh(), instance.PlannedValue(), argument.Path[:steps])
	refreshed := instance.ValueAtCorrespondingPath(instance.ValueAfterRefresh(), instance.PlannedValue(), argument.Path[:steps])
	compared.wasUnset = then.Value().IsNull()
	compared.wroteExactly = source.AreEqualAfterTypeConversion(then.Value(), refreshed)
	compared.wroteStored = then.Value().IsNull() || source.IsConfiguredValueContainedIn(then.Value(), stored) ||
		source.IsConfiguredValueContainedIn(then.Value(), refreshed)
	return compared, true
}

func filterOriginsThatAreEdits(origins []*trace.ValueOrigin) []*trace.ValueOrigin {
	return slices.DeleteFunc(slices.Clone(origins), func(origin *trace.ValueOrigin) bool { return !origin.IsEdit() })
}

// evidenceOfEditSinceRevision returns the evidence to cite for an edit that was found by comparing the work tree with
// a Git revision. index is the revision's position in the Git log. For index 0, which is HEAD, the evidence is an
// uncommitted edit. For any other index, it is an earlier commit.
func evidenceOfEditSinceRevision(index int, revision *source.GitRevision) Evidence {
	if index == 0 {
		return Evidence{Kind: FromUncommittedEdit, Revision: revision.Name()}
	}
	return Evidence{Kind: FromEarlierCommit, Revision: revision.Name()}
}

// evidenceFromGit searches the Git commits, the newest first, for one that configured the value that is now in the
// state. If there is one, the argument has been edited since that commit.
func (a *rootCauseAnalysis) evidenceFromGit(argument *ChangedArgument) evidenceOfEditsSinceLastApply {
	instance := argument.Instance
	ancestors := a.Revisions.HeadAndEarlierCommits()
	var found evidenceOfEditsSinceLastApply
	// Some providers store a hash or another transformation of the configured value. The value in the state then cannot
	// be compared with what any commit configured.
	isComparable := !argument.isSetInConfig() || source.IsConfiguredValueContainedIn(argument.Place.Written, argument.Want)
	isConclusive := len(ancestors) > 0 && isComparable
	for i, revision := range ancestors {
		version := revision.Version()
		isConclusive = isConclusive && !revision.HasMissingFiles() && (version != nil || i > 0)
		if version == nil {
			continue
		}
		evidence := evidenceOfEditSinceRevision(i, revision)
		compared, exists := a.compareArgumentWithEarlierConfig(version, argument)
		isEdit := compared.wroteStored || i == 0 || !isComparable || !a.HasAPI(instance.Provider)
		if len(compared.edits) > 0 && isEdit {
			return evidenceOfEditsSinceLastApply{evidence: evidence, edits: a.linksToEditCauses(compared.edits, evidence)}
		}
		if edit := a.findModuleSourceOrVersionEdit(version, instance, evidence); len(edit) > 0 && i < recentRevisions {
			return evidenceOfEditsSinceLastApply{evidence: evidence, edits: edit}
		} else if len(edit) > 0 || !exists {
			// Stop searching the Git history at this commit, because it uses another version of the resource's module,
			// or does not contain the resource. If this commit is HEAD (i is 0), no commit could be compared, so the
			// search proves nothing.
			isConclusive = isConclusive && i > 0
			break
		}
		if i < recentRevisions {
			isConclusive = isConclusive && compared.isSame
			found.upgrade = cmp.Or(found.upgrade, a.providerUpgradeCauseSinceRevision(version, instance, evidence))
		}
	}
	if !isConclusive || a.Revisions.IsShallowClone() || !a.areAllValueSourcesTrackedInGit(argument, false) {
		return found
	}
	if edits := a.editsComparedWithUnmergedBranch(argument); len(edits) > 0 {
		return evidenceOfEditsSinceLastApply{edits: edits}
	}
	found.isUnchanged = true
	found.evidence = Evidence{Kind: FromAllCommits}
	return found
}

// editsComparedWithUnmergedBranch looks for an unmerged Git branch that configures the value that the remote object
// has, since somebody may have applied that branch. It returns the differences from that branch as edits.
func (a *rootCauseAnalysis) editsComparedWithUnmergedBranch(argument *ChangedArgument) []linkToRootCause {
	for _, branch := range a.Revisions.UnmergedBranchTips() {
		if version := branch.Version(); version != nil {
			if compared, _ := a.compareArgumentWithEarlierConfig(version, argument); compared.wroteExactly && !compare.IsNullOrZeroValue(argument.Have) && len(compared.edits) > 0 {
				return a.linksToEditCauses(compared.edits, Evidence{Kind: FromOtherBranch, Revision: branch.Name()})
			}
		}
	}
	return nil
}

// recentRevisionsToCompare yields the earlier versions of the configuration that may have been the last one applied:
// the Git revision named with --since, or else the newest few commits. With each, it yields the evidence to cite for an
// edit made since that version.
func (a *rootCauseAnalysis) recentRevisionsToCompare() iter.Seq2[*source.EvaluatedConfigVersion, Evidence] {
	return func(yield func(*source.EvaluatedConfigVersion, Evidence) bool) {
		if since := a.Revisions.Since; since != nil {
			if version := since.Version(); version != nil {
				yield(version, Evidence{Kind: FromSince, Revision: since.Name()})
			}
			return
		}
		ancestors := a.Revisions.HeadAndEarlierCommits()
		for i, revision := range ancestors[:min(recentRevisions, len(ancestors))] {
			if version := revision.Version(); version != nil && !yield(version, evidenceOfEditSinceRevision(i, revision)) {
				return
			}
		}
	}
}

// recentUnappliedEdits returns the edits of an argument that Git shows, and that clearly have not been applied yet.
func (a *rootCauseAnalysis) recentUnappliedEdits(argument *ChangedArgument) []linkToRootCause {
	for version, evidence := range a.recentRevisionsToCompare() {
		compared, exists := a.compareArgumentWithEarlierConfig(version, argument)
		if !exists {
			return nil
		}
		if compared.wroteStored || evidence.Kind != FromEarlierCommit {
			if links := a.linksToEditCauses(a.dropEditsOfReferencesToRenamedBlocks(compared.edits, argument), evidence); len(links) > 0 {
				return links
			}
		}
		if compared.wroteStored && argument.isSetInConfig() {
			// This commit configured the value that is now in the state, so any older edit has already been applied.
			return nil
		}
	}
	return nil
}

// editsSinceCommitMatchingState looks for a recent Git revision that configured exactly the value that is now in the
// state, and returns the edits of the argument since that revision.
func (a *rootCauseAnalysis) editsSinceCommitMatchingState(argument *ChangedArgument) []linkToRootCause {
	for version, evidence := range a.recentRevisionsToCompare() {
		if compared, _ := a.compareArgumentWithEarlierConfig(version, argument); compared.wroteExactly && !argument.wasChangedByRefresh() {
			return a.linksToEditCauses(compared.edits, evidence)
		}
	}
	return nil
}

// areAllValueSourcesTrackedInGit reports whether everything that an argument's value is built from is tracked in Git. Only
// then does an unchanged configuration in Git prove that the value is unchanged. If trustOtherResources is set, the
// attributes of other resources are assumed to be unchanged.
func (a *rootCauseAnalysis) areAllValueSourcesTrackedInGit(argument *ChangedArgument, trustOtherResources bool) bool {
	downloads := a.downloads()
	isHeld := func(file string) bool {
		if call := downloads[path.Dir(file)]; call != nil {
			return isModuleVersionPinned(call)
		}
		return a.Revisions.IsFileInHeadCommit(file)
	}
	for _, origin := range argument.Sources {
		switch upstream := a.byAddress[origin.Instance]; {
		case origin.Kind == trace.Literal && isHeld(origin.At.Filename):
		case origin.Kind == trace.File && isHeld(origin.Name):
		case origin.Kind == trace.Object && upstream != nil && a.isUpstreamAttributeKnownUnchanged(upstream, origin, trustOtherResources):
		default:
			return false
		}
	}
	return isHeld(a.resourceBlockHeaderRange(argument.Instance).Filename) && !a.mayComeFromProviderBlock(argument)
}

// isUpstreamAttributeKnownUnchanged takes an attribute of another resource that an argument refers to, and reports
// whether the attribute can be assumed to be unchanged since the last apply. This is assumed for id, arn and configured
// arguments. For other attributes it is assumed only if trustOtherResources is true, because a refresh may have changed
// them without an apply of the referring resource.
func (a *rootCauseAnalysis) isUpstreamAttributeKnownUnchanged(upstream *plan.ResourceInstance, origin *trace.ValueOrigin, trustOtherResources bool) bool {
	if !upstream.IsManaged() {
		return trustOtherResources && upstream.ValueBeforeRefresh().IsKnown()
	}
	if trustOtherResources || len(origin.Attribute) == 0 {
		return trustOtherResources
	}
	name := compare.PrimitiveAsString(origin.Attribute[0])
	block := a.Today.BlockOfInstance(upstream)
	return slices.Contains([]string{"id", "arn"}, name) || block != nil && !block.ValueOfArgumentOrBlockType(name).IsNull()
}

// isModuleVersionPinned reports whether a module block is pinned to one version, by an exact version argument or by a
// ref= in its source address.
func isModuleVersionPinned(call *config.ModuleCall) bool {
	if call.Installed.Version == "" {
		return strings.Contains(call.Source, "ref=")
	}
	return strings.TrimLeft(versionArgumentOfModuleCall(call), "= v") == call.Installed.Version
}

// versionArgumentOfModuleCall returns the version argument of a module call, or "".
func versionArgumentOfModuleCall(call *config.ModuleCall) string {
	if call.VersionExpr != nil {
		if version, isConstant := config.ConstantValue(call.VersionExpr); isConstant && version.Type() == cty.String && !version.IsNull() {
			return version.AsString()
		}
	}
	return ""
}

// findModuleSourceOrVersionEdit checks the module blocks that enclose a resource instance, the outermost first. It
// returns an edit cause for the first one whose source or version argument differs from the earlier configuration, or
// nil.
func (a *rootCauseAnalysis) findModuleSourceOrVersionEdit(
	version *source.EvaluatedConfigVersion,
	instance *plan.ResourceInstance,
	evidence Evidence,
) []linkToRootCause {
	today, earlier := a.Project.Tree.Root, version.Tree.Root
	for _, step := range instance.Addr.Module {
		call, then := today.Calls[step.Name], earlier.Calls[step.Name]
		if call == nil || then == nil || call.Child == nil || then.Child == nil {
			return nil
		}
		isLocal := config.IsLocalSource(call.Source) && config.IsLocalSource(then.Source)
		if !isLocal && (call.Source != then.Source || versionArgumentOfModuleCall(call) != versionArgumentOfModuleCall(then)) {
			return a.linkToModuleVersionEditCause(call, call.Child.Address().String(), versionArgumentOfModuleCall(then), evidence)
		}
		today, earlier = call.Child, then.Child
	}
	return nil
}

func (a *rootCauseAnalysis) linkToModuleVersionEditCause(call *config.ModuleCall, address, oldVersion string, evidence Evidence) []linkToRootCause {
	like := Cause{Kind: finding.CauseEdit, Variant: ModuleVersion, At: call.DeclRange, Subject: address, Evidence: evidence}
	if expr := cmp.Or(call.VersionExpr, call.SourceExpr); expr != nil {
		like.At = expr.Range()
	}
	if oldVersion != versionArgumentOfModuleCall(call) {
		like.OldVersion = oldVersion
		like.NewVersion = versionArgumentOfModuleCall(call)
	}
	return []linkToRootCause{{cause: a.findOrAddCause(like)}}
}

// differencesInProviderBlock returns the expressions in the provider block that have changed since an earlier version
// of the configuration, and that explain a change in an argument which the resource itself does not set. For example,
// an edit of the provider's default_tags changes a resource's tags_all.
func (a *rootCauseAnalysis) differencesInProviderBlock(version *source.EvaluatedConfigVersion, argument *ChangedArgument) []*trace.ValueOrigin {
	now := a.Today.ProviderBlock(argument.Instance)
	then := version.ProviderBlock(argument.Instance)
	if now == nil || then == nil {
		return nil
	}
	showsIn := func(written, held cty.Value) bool {
		return written.Type() != cty.NilType && anyStringAppearsInOtherValue(written, held)
	}
	origins := a.tracerOfChangesSinceConfigVersion(version).TraceBlock(now, then, "the provider "+path.Base(argument.Instance.Provider))
	return slices.DeleteFunc(slices.Clone(origins), func(origin *trace.ValueOrigin) bool {
		if !origin.IsEdit() {
			return argument.Want.IsWhollyKnown()
		}
		isWholeBlock := !origin.Now.IsKnown() &&
			(anyStringAppearsInOtherValue(now.ValueOfArgumentOrBlockType(origin.Holder.Name), argument.Want) || anyStringAppearsInOtherValue(then.ValueOfArgumentOrBlockType(origin.Holder.Name), argument.Have))
		return !isWholeBlock && !showsIn(origin.Now, argument.Want) && !showsIn(origin.Then, argument.Have)
	})
}

// mayComeFromProviderBlock reports whether the resource does not set an argument, and the argument's planned value
// contains a string from the provider block, as with default_tags.
func (a *rootCauseAnalysis) mayComeFromProviderBlock(argument *ChangedArgument) bool {
	block := a.Today.ProviderBlock(argument.Instance)
	return argument.isUnsetOrEmptyMapInConfig() && block != nil && anyStringAppearsInOtherValue(block.Value(), argument.Want)
}

// anyStringAppearsInOtherValue reports whether any string in sought is a substring of a value in searched, ignoring case.
func anyStringAppearsInOtherValue(sought, searched cty.Value) bool {
	return slices.ContainsFunc(compare.StringsIn(sought), func(text string) bool { return containsTextIgnoringCase(searched, text) })
}

// didAnyCommitConfigureRemoteValue reports whether an earlier Git commit set the argument to the value that the remote
// object has now. isCertain is false if the Git history is not enough to tell, as in a shallow clone.
func (a *rootCauseAnalysis) didAnyCommitConfigureRemoteValue(argument *ChangedArgument) (wasConfigured, isCertain bool) {
	commits := a.Revisions.HeadAndEarlierCommits()
	isCertain = len(commits) > 0 && !a.Revisions.IsShallowClone() && a.areAllValueSourcesTrackedInGit(argument, true)
	for _, commit := range commits {
		if version := commit.Version(); version != nil {
			compared, exists := a.compareArgumentWithEarlierConfig(version, argument)
			if exists && !compared.wasUnset && !compared.isSame && compared.wroteStored {
				return true, true
			}
		}
		isCertain = isCertain && !commit.HasMissingFiles()
	}
	return false, isCertain
}

// isArgumentFullyCommittedToGit reports whether an argument has no uncommitted edit, and everything that its value
// depends on is tracked in Git. It returns false for a shallow clone, in which the earlier commits cannot be checked.
func (a *rootCauseAnalysis) isArgumentFullyCommittedToGit(argument *ChangedArgument) bool {
	commits := a.Revisions.HeadAndEarlierCommits()
	if len(commits) == 0 || commits[0].Version() == nil || a.Revisions.IsShallowClone() {
		return false
	}
	compared, exists := a.compareArgumentWithEarlierConfig(commits[0].Version(), argument)
	// If the HEAD commit has no resource instance at this address, the instance was renamed or moved since then. Do not
	// count that as an uncommitted edit of the argument.
	return (compared.isSame || !exists) && a.areAllValueSourcesTrackedInGit(argument, true)
}
