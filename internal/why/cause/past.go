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

// evidenceOfLastApply is what one source of evidence says of an argument. The zero value says nothing.
type evidenceOfLastApply struct {
	evidence Evidence
	// edits holds the edits that have changed the argument since it was last applied.
	edits []causeLink
	// isUnchanged is set if the argument is written as it was then.
	isUnchanged bool
	// upgrade is set if the provider's version has changed since then.
	upgrade *Cause
}

// evidenceFromSinceOrHistory asks the two sources that know what was last applied: the revision of --since, and then
// history.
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
		// History knows only the top-level argument, of which another part may be the edited one.
		if isInsideArgument && (argument.undoesDrift() || argument.spellingKind() != "") {
			return evidenceOfLastApply{}
		}
		found.edits = a.locateEdit(argument, found.evidence)
	case history.Unchanged:
		// History's hashes ignore order. But the last apply read the old order back, so the new one is an edit.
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

// historyKey returns the key under which history knows an instance's object.
func historyKey(instance *plan.Instance) string {
	if instance.Schema != nil {
		return record.RemoteObjectKey(instance.Addr.Resource.Type, instance.Schema, instance.Stored())
	}
	return record.KeyOfID(instance.Addr.Resource.Type, compare.ID(instance.Stored()))
}

// compareWithHistory says whether the top-level argument around a difference is written as it was at the last apply.
func (a *analysis) compareWithHistory(argument *Argument) history.Comparison {
	block := a.Today.Block(argument.Instance)
	if block == nil || len(argument.Path) == 0 || !argument.Instance.IsManaged() {
		return history.NotRecorded
	}
	name := compare.Text(compare.StepKey(argument.Path[0]))
	if schema := argument.Instance.Schema; schema != nil && !schema.Field(name).Optional && schema.Field(name).Computed {
		// History has no entry for what cannot be written. It says that nothing else was edited, if it knows the object.
		return a.History.CompareArgument(historyKey(argument.Instance), name, compare.Absent, compare.Absent)
	}
	stored := compare.Follow(argument.Instance.Stored(), argument.Path[:1])
	return a.History.CompareArgument(historyKey(argument.Instance), name, block.ValueOf(name), stored)
}

// locateEdit finds the line of an edit that is known to have happened.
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

// editWithoutEarlierSource places an edit when no revision shows it: at the inputs that history knows to have changed,
// or else where the value is most likely written.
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
			// One line may be reached both through a secret and by a public way.
			links[i].cause.Origin = origin
		}
	}
	return links
}

// likeliestSourceOfNewValue returns the one place in the source that most likely gives an argument its new value, or nil.
func (a *analysis) likeliestSourceOfNewValue(argument *Argument) *trace.Origin {
	written := slices.DeleteFunc(slices.Clone(argument.Sources), func(origin *trace.Origin) bool {
		return origin.Kind == trace.Object || origin.Kind == trace.AlwaysNew
	})
	if len(written) > 1 && argument.Missing != nil {
		// A whole block is missing, and no single value of it.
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
		// The user has not edited a downloaded file.
		return nil
	}
	return written[0]
}

// likeliestOfEachHolder keeps one origin for each variable or local value, and prefers one whose value is new.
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

// showsOnlyInPlannedValue reports whether an origin's value shows in the planned value of an argument, and not in the
// stored one.
func showsOnlyInPlannedValue(argument *Argument, origin *trace.Origin) bool {
	if origin.Now.Type() == cty.NilType || !compare.IsKnownNonNull(origin.Now) || !origin.Now.Type().IsPrimitiveType() {
		return false
	}
	return holdsText(argument.Want, compare.Text(origin.Now)) && !holdsText(argument.Have, compare.Text(origin.Now))
}

// holdsText reports whether any primitive in a value has a text in it, in any case.
func holdsText(value cty.Value, text string) bool {
	for _, leaf := range compare.Leaves(value) {
		if strings.Contains(strings.ToLower(compare.Text(leaf)), strings.ToLower(text)) {
			return true
		}
	}
	return false
}

// recentUpgrade returns the cause for an instance's provider if history or a recent revision has another version of it,
// or nil.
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

// upgradeFrom returns the cause for a provider whose version is no longer the given one, or nil.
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

// upgradeSince goes by a revision's lock file or, if it has none, by a version constraint that rules out today's version.
func (a *analysis) upgradeSince(version *source.Version, instance *plan.Instance, evidence Evidence) *Cause {
	old := version.ProviderVersions[instance.Provider]
	constraints := version.Tree.ProviderVersionConstraints()[instance.Provider]
	today := install.LockedProvider{Source: instance.Provider, Version: a.Today.ProviderVersions[instance.Provider]}
	if old == "" && today.Version != "" && !today.MeetsConstraints(constraints...) {
		old = strings.Join(constraints, ", ")
	}
	return a.upgradeFrom(old, instance, evidence)
}
