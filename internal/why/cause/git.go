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

// recentRevisions is how many of the newest revisions may hold a change that has not been applied yet, when nothing
// else says so. An upgrade from before them is taken to have been applied long ago.
const recentRevisions = 5

// revisionComparison is how an earlier version of the source differs from today's in one argument.
type revisionComparison struct {
	isSame bool
	edits  []*trace.Origin
	// wroteStored is set if that version wrote what the state holds, in any spelling, or did not write the argument at all.
	wroteStored bool
	// wroteExactly is set if it wrote the stored value in the very same spelling.
	wroteExactly bool
}

// compareWith compares an argument with an earlier version. It returns false if that version lacks the instance.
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

// evidenceOf returns the evidence that the revision at an index of Revisions.Ancestors gives.
func evidenceOf(index int, revision *source.Revision) Evidence {
	if index == 0 {
		return Evidence{Kind: FromUncommittedEdit, Revision: revision.Name()}
	}
	return Evidence{Kind: FromEarlierCommit, Revision: revision.Name()}
}

// evidenceFromGit looks through the revisions, the newest first, for one that wrote the stored value.
func (a *analysis) evidenceFromGit(argument *Argument) evidenceOfLastApply {
	instance := argument.Instance
	ancestors := a.Revisions.Ancestors()
	var found evidenceOfLastApply
	// A provider may store a hash or another form of what is written. No revision can then be seen to have written it.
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
			// The older revisions have another version of the module, or not yet this resource.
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

// editOnOtherBranch looks for a branch that writes the stored value, since somebody may have applied that branch.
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

// recentRevisionsToCompare returns the versions that a change may have been made since, each with the evidence that it
// gives: the revision of --since, or else the newest few.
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

// recentEdits returns the edits of an argument that have plainly not been applied yet.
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
			// This revision explains the stored value, so whatever was edited before it has been applied.
			return nil
		}
	}
	return nil
}

// editOfExactValue returns the recent edits that changed an argument from exactly the stored value.
func (a *analysis) editOfExactValue(argument *Argument) []causeLink {
	for version, evidence := range a.recentRevisionsToCompare() {
		if compared, _ := a.compareWith(version, argument); compared.wroteExactly && !argument.wasChangedByRefresh() {
			return a.editLinks(compared.edits, evidence)
		}
	}
	return nil
}

// hasAllInputsInRepository reports whether the revisions hold all that an argument's value is made from, so that a
// value which is the same in them has not changed. With trustsResources, the attributes of other resources count as
// unchanged too.
func (a *analysis) hasAllInputsInRepository(argument *Argument, trustsResources bool) bool {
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
		case origin.Kind == trace.Object && upstream != nil && a.isKnownToBeUnchanged(upstream, origin, trustsResources):
		default:
			return false
		}
	}
	return isHeld(a.blockRange(argument.Instance).Filename) && !a.mayComeFromProviderBlock(argument)
}

// isKnownToBeUnchanged reports whether an attribute of another resource has had its value for as long as the state has.
// A computed value may have been refreshed into the state by a run that did not apply this resource.
func (a *analysis) isKnownToBeUnchanged(upstream *plan.Instance, origin *trace.Origin, trustsResources bool) bool {
	if !upstream.IsManaged() {
		return trustsResources && upstream.Stored().IsKnown()
	}
	if trustsResources || len(origin.Attribute) == 0 {
		return trustsResources
	}
	name := compare.Text(origin.Attribute[0])
	block := a.Today.Block(upstream)
	return slices.Contains([]string{"id", "arn"}, name) || block != nil && !block.ValueOf(name).IsNull()
}

// isPinned reports whether a module call can give only one version of its module.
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

// moduleVersionEdit returns the edit of the first module call around an instance whose source or version is not what
// an earlier version of the configuration has.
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

// differencesInProviderBlock returns what differs in the provider's own configuration and shows in an argument that the
// resource leaves out, as default tags do.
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

// mayComeFromProviderBlock reports whether an argument is left to the provider, and its planned value stands in
// the provider's configuration.
func (a *analysis) mayComeFromProviderBlock(argument *Argument) bool {
	block := a.Today.ProviderBlock(argument.Instance)
	return argument.isLeftToProvider() && block != nil && sharesText(block.Value(), argument.Want)
}

// sharesText reports whether any string in one value is a part of a string in another.
func sharesText(written, held cty.Value) bool {
	return slices.ContainsFunc(compare.StringsIn(written), func(text string) bool { return holdsText(held, text) })
}
