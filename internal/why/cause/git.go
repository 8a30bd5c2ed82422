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

// recentRevisions is how many of the newest Git commits are assumed to possibly hold changes that have not been applied
// yet, unless other evidence says which commit was applied. A provider or module upgrade in an older commit is assumed
// to have been applied.
const recentRevisions = 5

// revisionComparison is the result of comparing one argument in the current configuration with the same argument in an
// earlier Git revision.
type revisionComparison struct {
	isSame bool
	edits  []*trace.Origin
	// wroteStored is set if the earlier revision configured the value that the state holds, ignoring formatting, or did
	// not set the argument at all.
	wroteStored bool
	// wroteExactly is set if the earlier revision configured exactly the value that the refresh found, with no
	// difference in formatting.
	wroteExactly bool
}

// compareWith compares an argument in the current configuration with the same argument in an earlier version of the
// configuration. It returns false if either version lacks the resource instance.
func (a *analysis) compareWith(version *source.Version, argument *Argument) (compared revisionComparison, exists bool) {
	instance := argument.Instance
	earlier := version.Block(instance)
	if earlier == nil || argument.Place.Block == nil {
		return revisionComparison{}, false
	}
	now, then, steps := argument.Place.Counterpart(earlier)
	origins := a.tracerAgainst(version).TraceSlot(now, then, instance.Addr.Block())
	compared.isSame = source.Same(now.Value(), then.Value())
	if compared.isSame && argument.isLeftToProvider() {
		origins = a.differencesInProviderBlock(version, argument)
	}
	compared.edits = onlyEdits(origins)
	stored := instance.ValueAt(instance.Stored(), instance.Planned(), argument.Path[:steps])
	refreshed := instance.ValueAt(instance.Refreshed(), instance.Planned(), argument.Path[:steps])
	compared.wroteExactly = source.Same(then.Value(), refreshed)
	compared.wroteStored = then.Value().IsNull() || source.IsHeldBy(then.Value(), stored) || source.IsHeldBy(then.Value(), refreshed)
	return compared, true
}

func onlyEdits(origins []*trace.Origin) []*trace.Origin {
	return slices.DeleteFunc(slices.Clone(origins), func(origin *trace.Origin) bool { return !origin.IsEdit() })
}

// evidenceOf returns the kind of evidence that a difference from a Git revision gives. Index 0 is HEAD, so the
// difference is an uncommitted edit. Any higher index is an earlier commit.
func evidenceOf(index int, revision *source.Revision) Evidence {
	if index == 0 {
		return Evidence{Kind: FromUncommittedEdit, Revision: revision.Name()}
	}
	return Evidence{Kind: FromEarlierCommit, Revision: revision.Name()}
}

// evidenceFromGit searches the Git commits, the newest first, for one that configured the value that is now in the
// state. If there is one, the argument has been edited since that commit.
func (a *analysis) evidenceFromGit(argument *Argument) evidenceOfLastApply {
	instance := argument.Instance
	ancestors := a.Revisions.Ancestors()
	var found evidenceOfLastApply
	// Some providers store a hash or another transformation of the configured value. The value in the state then cannot
	// be compared with what any commit configured.
	isComparable := !argument.isWritten() || source.IsHeldBy(argument.Place.Written, argument.Want)
	isConclusive := len(ancestors) > 0 && isComparable
	for i, revision := range ancestors {
		version := revision.Version()
		isConclusive = isConclusive && !revision.IsUnreadable() && (version != nil || i > 0)
		if version == nil {
			continue
		}
		evidence := evidenceOf(i, revision)
		compared, exists := a.compareWith(version, argument)
		isEdit := compared.wroteStored || i == 0 || !isComparable || !a.HasAPI(instance.Provider)
		if len(compared.edits) > 0 && isEdit {
			return evidenceOfLastApply{evidence: evidence, edits: a.editLinks(compared.edits, evidence)}
		}
		if edit := a.moduleVersionEdit(version, instance, evidence); len(edit) > 0 && i < recentRevisions {
			return evidenceOfLastApply{evidence: evidence, edits: edit}
		} else if len(edit) > 0 || !exists {
			// Stop here, because this commit and the older ones use another version of the module, or do not have
			// this resource yet.
			isConclusive = isConclusive && i > 0
			break
		}
		if i < recentRevisions {
			isConclusive = isConclusive && compared.isSame
			found.upgrade = cmp.Or(found.upgrade, a.upgradeSince(version, instance, evidence))
		}
	}
	if !isConclusive || a.Revisions.IsShallow() || !a.hasAllInputsInRepository(argument, false) {
		return found
	}
	if edits := a.editOnOtherBranch(argument); len(edits) > 0 {
		return evidenceOfLastApply{edits: edits}
	}
	found.isUnchanged = true
	found.evidence = Evidence{Kind: FromAllCommits}
	return found
}

// editOnOtherBranch looks for an unmerged Git branch that configures the value that the remote object has, since
// somebody may have applied that branch. It returns the differences from that branch as edits.
func (a *analysis) editOnOtherBranch(argument *Argument) []causeLink {
	for _, branch := range a.Revisions.Branches() {
		if version := branch.Version(); version != nil {
			if compared, _ := a.compareWith(version, argument); compared.wroteExactly && !compare.IsEmpty(argument.Have) && len(compared.edits) > 0 {
				return a.editLinks(compared.edits, Evidence{Kind: FromOtherBranch, Revision: branch.Name()})
			}
		}
	}
	return nil
}

// recentRevisionsToCompare yields the earlier versions of the configuration that may have been the last one applied:
// the Git revision named with --since, or else the newest few commits. With each, it yields the evidence to cite for an
// edit made since that version.
func (a *analysis) recentRevisionsToCompare() iter.Seq2[*source.Version, Evidence] {
	return func(yield func(*source.Version, Evidence) bool) {
		if since := a.Revisions.Since; since != nil {
			if version := since.Version(); version != nil {
				yield(version, Evidence{Kind: FromSince, Revision: since.Name()})
			}
			return
		}
		ancestors := a.Revisions.Ancestors()
		for i, revision := range ancestors[:min(recentRevisions, len(ancestors))] {
			if version := revision.Version(); version != nil && !yield(version, evidenceOf(i, revision)) {
				return
			}
		}
	}
}

// recentEdits returns the edits of an argument that Git shows, and that clearly have not been applied yet.
func (a *analysis) recentEdits(argument *Argument) []causeLink {
	for version, evidence := range a.recentRevisionsToCompare() {
		compared, exists := a.compareWith(version, argument)
		if !exists {
			return nil
		}
		if compared.wroteStored || evidence.Kind != FromEarlierCommit {
			if links := a.editLinks(a.withoutRenamedReferences(compared.edits, argument), evidence); len(links) > 0 {
				return links
			}
		}
		if compared.wroteStored && argument.isWritten() {
			// This commit configured the value that is now in the state, so any older edit has already been applied.
			return nil
		}
	}
	return nil
}

// editOfExactValue looks for a recent Git revision that configured exactly the value that is now in the state, and
// returns the edits of the argument since that revision.
func (a *analysis) editOfExactValue(argument *Argument) []causeLink {
	for version, evidence := range a.recentRevisionsToCompare() {
		if compared, _ := a.compareWith(version, argument); compared.wroteExactly && !argument.wasChangedByRefresh() {
			return a.editLinks(compared.edits, evidence)
		}
	}
	return nil
}

// hasAllInputsInRepository reports whether everything that an argument's value is built from is tracked in Git. Only
// then does an unchanged configuration in Git prove that the value is unchanged. If trustOtherResources is set, the
// attributes of other resources are assumed to be unchanged.
func (a *analysis) hasAllInputsInRepository(argument *Argument, trustOtherResources bool) bool {
	downloads := a.downloads()
	isHeld := func(file string) bool {
		if call := downloads[path.Dir(file)]; call != nil {
			return isPinned(call)
		}
		return a.Revisions.IsCommitted(file)
	}
	for _, origin := range argument.Sources {
		switch upstream := a.byAddress[origin.Instance]; {
		case origin.Kind == trace.Literal && isHeld(origin.At.Filename):
		case origin.Kind == trace.File && isHeld(origin.Name):
		case origin.Kind == trace.Object && upstream != nil && a.isKnownToBeUnchanged(upstream, origin, trustOtherResources):
		default:
			return false
		}
	}
	return isHeld(a.blockRange(argument.Instance).Filename) && !a.mayComeFromProviderBlock(argument)
}

// isKnownToBeUnchanged reports whether a referenced attribute of another resource can be assumed to have had the same
// value at the last apply. That holds for id, arn and configured arguments. Any other attribute may have been refreshed
// by a run that did not apply the referring resource, so it counts only if trustOtherResources is set.
func (a *analysis) isKnownToBeUnchanged(upstream *plan.Instance, origin *trace.Origin, trustOtherResources bool) bool {
	if !upstream.IsManaged() {
		return trustOtherResources && upstream.Stored().IsKnown()
	}
	if trustOtherResources || len(origin.Attribute) == 0 {
		return trustOtherResources
	}
	name := compare.Text(origin.Attribute[0])
	block := a.Today.Block(upstream)
	return slices.Contains([]string{"id", "arn"}, name) || block != nil && !block.ValueOf(name).IsNull()
}

// isPinned reports whether a module block is pinned to one version, by an exact version argument or by a ref= in
// its source address.
func isPinned(call *config.Call) bool {
	if call.Installed.Version == "" {
		return strings.Contains(call.Source, "ref=")
	}
	return strings.TrimLeft(versionOf(call), "= v") == call.Installed.Version
}

// versionOf returns the version argument of a module call, or "".
func versionOf(call *config.Call) string {
	if call.VersionExpr != nil {
		if version, isConstant := config.ConstantValue(call.VersionExpr); isConstant && version.Type() == cty.String && !version.IsNull() {
			return version.AsString()
		}
	}
	return ""
}

// moduleVersionEdit checks the module blocks that enclose a resource instance, the outermost first. It returns an edit
// cause for the first one whose source or version argument differs from the earlier configuration, or nil.
func (a *analysis) moduleVersionEdit(version *source.Version, instance *plan.Instance, evidence Evidence) []causeLink {
	today, earlier := a.Project.Tree.Root, version.Tree.Root
	for _, step := range instance.Addr.Module {
		call, then := today.Calls[step.Name], earlier.Calls[step.Name]
		if call == nil || then == nil || call.Child == nil || then.Child == nil {
			return nil
		}
		isLocal := config.IsLocalSource(call.Source) && config.IsLocalSource(then.Source)
		if !isLocal && (call.Source != then.Source || versionOf(call) != versionOf(then)) {
			return a.moduleVersionLink(call, call.Child.Address().String(), versionOf(then), evidence)
		}
		today, earlier = call.Child, then.Child
	}
	return nil
}

func (a *analysis) moduleVersionLink(call *config.Call, address, oldVersion string, evidence Evidence) []causeLink {
	like := Cause{Kind: finding.CauseEdit, Variant: ModuleVersion, At: call.DeclRange, Subject: address, Evidence: evidence}
	if expr := cmp.Or(call.VersionExpr, call.SourceExpr); expr != nil {
		like.At = expr.Range()
	}
	if oldVersion != versionOf(call) {
		like.OldVersion = oldVersion
		like.NewVersion = versionOf(call)
	}
	return []causeLink{{cause: a.findOrAddCause(like)}}
}

// differencesInProviderBlock returns the changes in the provider block, since an earlier version of the configuration,
// that show up in an argument which the resource does not set. An example is an edit of default_tags.
func (a *analysis) differencesInProviderBlock(version *source.Version, argument *Argument) []*trace.Origin {
	now := a.Today.ProviderBlock(argument.Instance)
	then := version.ProviderBlock(argument.Instance)
	if now == nil || then == nil {
		return nil
	}
	showsIn := func(written, held cty.Value) bool {
		return written.Type() != cty.NilType && sharesText(written, held)
	}
	origins := a.tracerAgainst(version).TraceBlock(now, then, "the provider "+path.Base(argument.Instance.Provider))
	return slices.DeleteFunc(slices.Clone(origins), func(origin *trace.Origin) bool {
		if !origin.IsEdit() {
			return argument.Want.IsWhollyKnown()
		}
		isWholeBlock := !origin.Now.IsKnown() && (sharesText(now.ValueOf(origin.Holder.Name), argument.Want) || sharesText(then.ValueOf(origin.Holder.Name), argument.Have))
		return !isWholeBlock && !showsIn(origin.Now, argument.Want) && !showsIn(origin.Then, argument.Have)
	})
}

// mayComeFromProviderBlock reports whether the resource does not set an argument, and the argument's planned value
// contains a string from the provider block, as with default_tags.
func (a *analysis) mayComeFromProviderBlock(argument *Argument) bool {
	block := a.Today.ProviderBlock(argument.Instance)
	return argument.isLeftToProvider() && block != nil && sharesText(block.Value(), argument.Want)
}

// sharesText reports whether any string in sought is a substring of a value in searched, ignoring case.
func sharesText(sought, searched cty.Value) bool {
	return slices.ContainsFunc(compare.StringsIn(sought), func(text string) bool { return holdsText(searched, text) })
}
