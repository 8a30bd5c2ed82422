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

// evidenceOfLastApply holds what Git or the record of earlier applies shows about whether an argument has been edited
// since the last apply. The zero value means that nothing is known.
type evidenceOfLastApply struct {
	evidence Evidence
	// edits holds the edits that have changed the argument since it was last applied.
	edits []causeLink
	// isUnchanged is set if the argument's configured value is the same as at the last apply.
	isUnchanged bool
	// upgrade is the cause to report if the provider's version has changed since the last apply. Otherwise it is nil.
	upgrade *Cause
}

// evidenceFromSinceOrHistory finds out whether an argument has been edited since the last apply. It first compares with
// the Git revision that the user named with --since, and then with tfwitness's record of earlier applies.
func (a *analysis) evidenceFromSinceOrHistory(argument *Argument) evidenceOfLastApply {
	if argument.Place.Block == nil {
		return evidenceOfLastApply{}
	}
	if since := a.evidenceFromSince(argument); since.isUnchanged || len(since.edits) > 0 {
		return since
	}
	return a.evidenceFromHistory(argument)
}

func (a *analysis) evidenceFromSince(argument *Argument) evidenceOfLastApply {
	if a.Revisions.Since == nil || a.Revisions.Since.Version() == nil {
		return evidenceOfLastApply{}
	}
	version := a.Revisions.Since.Version()
	found := evidenceOfLastApply{evidence: Evidence{Kind: FromSince, Revision: version.Name}}
	compared, exists := a.compareWith(version, argument)
	found.edits = a.editLinks(compared.edits, found.evidence)
	if len(found.edits) == 0 {
		found.edits = a.moduleVersionEdit(version, argument.Instance, found.evidence)
	}
	found.isUnchanged = exists && len(found.edits) == 0 && compared.isSame && a.hasAllInputsInRepository(argument, true)
	if exists {
		found.upgrade = a.upgradeSince(version, argument.Instance, found.evidence)
	}
	return found
}

func (a *analysis) evidenceFromHistory(argument *Argument) evidenceOfLastApply {
	found := evidenceOfLastApply{evidence: Evidence{Kind: FromHistory}}
	instance := argument.Instance
	isInsideArgument := len(argument.Path) > 1
	switch a.compareWithHistory(argument) {
	case history.Changed:
		// The record of the last apply has one hash for the whole top-level argument. The edit may therefore be in
		// another part of that argument, and not in the nested value examined here.
		if isInsideArgument && (argument.undoesDrift() || argument.spellingKind() != "") {
			return evidenceOfLastApply{}
		}
		found.edits = a.locateEdit(argument, found.evidence)
	case history.Unchanged:
		// The recorded hashes ignore the order of elements, so they cannot reveal a reordering. But the state had the
		// old order before the refresh too, so the new order must come from an edit.
		if argument.Class == compare.Reordered && !argument.wasChangedByRefresh() {
			found.edits = a.locateEdit(argument, found.evidence)
			break
		}
		// The provider's own configuration may have been edited, as with default tags.
		if found.edits = a.recentEdits(argument); len(found.edits) > 0 {
			break
		}
		found.isUnchanged = !a.mayComeFromProviderBlock(argument)
		found.upgrade = a.upgradeFrom(a.History.ProviderVersion(historyKey(instance)), instance, found.evidence)
	case history.NotRecorded:
		return evidenceOfLastApply{}
	}
	return found
}

// historyKey returns the key that identifies an instance's remote object in the record of earlier applies.
func historyKey(instance *plan.Instance) string {
	if instance.Schema != nil {
		return record.RemoteObjectKey(instance.Addr.Resource.Type, instance.Schema, instance.Stored())
	}
	return record.KeyOfID(instance.Addr.Resource.Type, compare.ID(instance.Stored()))
}

// compareWithHistory reports whether the top-level argument that contains a changed value is configured the same way as
// at the last recorded apply.
func (a *analysis) compareWithHistory(argument *Argument) history.Comparison {
	block := a.Today.Block(argument.Instance)
	if block == nil || len(argument.Path) == 0 || !argument.Instance.IsManaged() {
		return history.NotRecorded
	}
	name := compare.Text(compare.StepKey(argument.Path[0]))
	if schema := argument.Instance.Schema; schema != nil && !schema.Field(name).Optional && schema.Field(name).Computed {
		// No hash is recorded for a computed-only attribute. Comparing null with null gives "unchanged" if the object
		// is on record, and "not recorded" otherwise.
		return a.History.CompareArgument(historyKey(argument.Instance), name, compare.Absent, compare.Absent)
	}
	stored := compare.Follow(argument.Instance.Stored(), argument.Path[:1])
	return a.History.CompareArgument(historyKey(argument.Instance), name, block.ValueOf(name), stored)
}

// locateEdit finds the source line at which an argument was edited, when other evidence has already shown that there
// was an edit.
func (a *analysis) locateEdit(argument *Argument, evidence Evidence) []causeLink {
	for i, revision := range a.Revisions.Ancestors() {
		version := revision.Version()
		if version == nil {
			continue
		}
		if compared, _ := a.compareWith(version, argument); len(compared.edits) > 0 && compared.wroteStored {
			if evidence.Kind == FromLackOfAPI {
				evidence = evidenceOf(i, revision)
			}
			return a.editLinks(compared.edits, evidence)
		}
	}
	if edits := a.recentEdits(argument); len(edits) > 0 {
		return edits
	}
	return a.editWithoutEarlierSource(argument, evidence)
}

// editWithoutEarlierSource guesses where an argument was edited, when no Git revision shows the edit. It prefers the
// variables, local values and module versions whose hashes differ from the last apply. Otherwise it picks the line that
// most likely supplies the new value.
func (a *analysis) editWithoutEarlierSource(argument *Argument, evidence Evidence) []causeLink {
	hasChanged := func(input string) bool { return a.History.CompareInput(a.historyInputs(), input) == history.Changed }
	changed := slices.DeleteFunc(slices.Clone(argument.Sources), func(origin *trace.Origin) bool {
		return origin.Kind == trace.Object || !hasChanged(origin.Holder.Input)
	})
	if len(changed) > 0 {
		return a.editLinks(likeliestOfEachHolder(changed, argument), evidence)
	}
	for module, _ := a.Project.Tree.DeepestLoadedModule(argument.Instance.Addr.Module); module.Call != nil; module = module.Parent {
		if hasChanged(module.Address().String()) {
			return a.moduleVersionLink(module.Call, module.Address().String(), "", evidence)
		}
	}
	if len(a.dataSourcesWithUnknownLastResult(argument)) > 0 {
		return a.linkToUndecidedCause(argument)
	}
	if supply := a.likeliestSourceOfNewValue(argument); supply != nil {
		return a.editLinks([]*trace.Origin{supply}, evidence)
	}
	origin := &trace.Origin{Kind: trace.Literal, At: argument.Place.At, Holder: trace.Holder{Name: argument.Place.Name, Owner: argument.Instance.Addr.Block()}}
	return a.editLinks([]*trace.Origin{origin}, evidence)
}

func (a *analysis) editLinks(origins []*trace.Origin, evidence Evidence) []causeLink {
	links := make([]causeLink, len(origins))
	for i, origin := range origins {
		links[i].cause = a.findOrAddCause(Cause{Kind: finding.CauseEdit, At: origin.At, Origin: origin, Evidence: evidence})
		if origin.IsSecret {
			// Several arguments can share this cause, and only some may get the value through a secret. Keep the origin
			// that is marked as secret, so that the value is hidden.
			links[i].cause.Origin = origin
		}
	}
	return links
}

// likeliestSourceOfNewValue returns the one place in the source that most likely gives an argument its new
// value, or nil.
func (a *analysis) likeliestSourceOfNewValue(argument *Argument) *trace.Origin {
	written := slices.DeleteFunc(slices.Clone(argument.Sources), func(origin *trace.Origin) bool {
		return origin.Kind == trace.Object || origin.Kind == trace.AlwaysNew
	})
	if len(written) > 1 && argument.Missing != nil {
		// The object lacks a whole nested block, so none of the block's values can be singled out as the new one.
		return nil
	}
	if len(written) > 1 {
		written = slices.DeleteFunc(written, func(origin *trace.Origin) bool { return !showsOnlyInPlannedValue(argument, origin) })
	}
	isElsewhere := func(origin *trace.Origin) bool {
		return origin.At.Filename != written[0].At.Filename || origin.At.Start.Line != written[0].At.Start.Line
	}
	if len(written) == 0 || slices.ContainsFunc(written, isElsewhere) {
		return nil
	}
	if a.downloads()[path.Dir(written[0].At.Filename)] != nil {
		// The line is in a downloaded module, so the user cannot have edited it.
		return nil
	}
	return written[0]
}

// likeliestOfEachHolder keeps only one origin for each variable or local value. It prefers an origin whose value
// appears in the argument's planned value and not in its old value.
func likeliestOfEachHolder(origins []*trace.Origin, argument *Argument) []*trace.Origin {
	var kept []*trace.Origin
	for _, origin := range origins {
		at := slices.IndexFunc(kept, func(other *trace.Origin) bool { return other.Holder.Input == origin.Holder.Input })
		if at < 0 {
			kept = append(kept, origin)
		} else if showsOnlyInPlannedValue(argument, origin) && !showsOnlyInPlannedValue(argument, kept[at]) {
			kept[at] = origin
		}
	}
	return kept
}

// showsOnlyInPlannedValue reports whether the value at an origin, such as a literal, appears in an argument's planned
// value but not in its old value.
func showsOnlyInPlannedValue(argument *Argument, origin *trace.Origin) bool {
	if origin.Now.Type() == cty.NilType || !compare.IsKnownNonNull(origin.Now) || !origin.Now.Type().IsPrimitiveType() {
		return false
	}
	return holdsText(argument.Want, compare.Text(origin.Now)) && !holdsText(argument.Have, compare.Text(origin.Now))
}

// holdsText reports whether any string, number or bool inside value contains text, ignoring case.
func holdsText(value cty.Value, text string) bool {
	for _, leaf := range compare.Leaves(value) {
		if strings.Contains(strings.ToLower(compare.Text(leaf)), strings.ToLower(text)) {
			return true
		}
	}
	return false
}

// recentUpgrade returns a "provider upgrade" cause if the last recorded apply, or a recent Git revision, used another
// version of the instance's provider. Otherwise it returns nil.
func (a *analysis) recentUpgrade(instance *plan.Instance) *Cause {
	if applied := a.History.ProviderVersion(historyKey(instance)); applied != "" {
		return a.upgradeFrom(applied, instance, Evidence{Kind: FromHistory})
	}
	for version, evidence := range a.recentRevisionsToCompare() {
		if upgrade := a.upgradeSince(version, instance, evidence); upgrade != nil && version.Block(instance) != nil {
			return upgrade
		}
	}
	return nil
}

// upgradeFrom returns a "provider upgrade" cause if the current version of the instance's provider differs from
// oldVersion. It returns nil if the two are equal, or if either is not known.
func (a *analysis) upgradeFrom(oldVersion string, instance *plan.Instance, evidence Evidence) *Cause {
	newVersion := a.Today.ProviderVersions[instance.Provider]
	if oldVersion == "" || newVersion == "" || oldVersion == newVersion {
		return nil
	}
	return a.findOrAddCause(Cause{
		Kind: finding.CauseProviderUpgrade, At: a.blockRange(instance), Subject: instance.Provider, Evidence: evidence,
		OldVersion: oldVersion, NewVersion: newVersion,
	})
}

// upgradeSince returns a "provider upgrade" cause if an earlier Git revision used another version of the instance's
// provider, and otherwise nil. It reads the revision's lock file. Without one, it checks whether the revision's version
// constraints exclude the current version.
func (a *analysis) upgradeSince(version *source.Version, instance *plan.Instance, evidence Evidence) *Cause {
	old := version.ProviderVersions[instance.Provider]
	constraints := version.Tree.ProviderVersionConstraints()[instance.Provider]
	today := install.LockedProvider{Source: instance.Provider, Version: a.Today.ProviderVersions[instance.Provider]}
	if old == "" && today.Version != "" && !today.MeetsConstraints(constraints...) {
		old = strings.Join(constraints, ", ")
	}
	return a.upgradeFrom(old, instance, evidence)
}
