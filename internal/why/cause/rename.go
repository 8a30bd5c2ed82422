package cause

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/why/source"
	"github.com/tfwitness/tfwitness/internal/why/trace"
)

// maxRenameCandidates limits how many destroyed objects are compared with one new object in order to detect a rename.
// If more are similar, the search is narrowed to those that have the same instance keys as the new object.
const maxRenameCandidates = 50

// placeArguments lists the names of arguments that say where a remote object is located. If a destroyed and a created
// resource differ in one of these arguments, they are different objects and not a rename, even if their names
// are equal.
var placeArguments = []string{"region", "location", "zone", "project", "namespace", "database", "schema", "resource_group_name", "backend", "mount"}

// SuggestedMovedBlock is a moved block to suggest to the user. From and To are relative to the module in which the block
// should be written.
type SuggestedMovedBlock struct {
	From, To string
	// After is the source range of the header of the renamed resource or module block. The suggested moved block should
	// be inserted after that block.
	After hcl.Range
}

// renamedResourceSearch holds the state of the search for renamed resources. A rename shows in a plan as one instance
// that is destroyed, and an equivalent one that is created under another address.
type renamedResourceSearch struct {
	// These maps index the resource instances that the plan destroys, to find the one that a created instance was
	// renamed from. byText is keyed by the resource type and a string value that the instance contains. byKeys is keyed
	// by the resource type and the instance keys. byType is keyed by the resource type alone.
	byText, byKeys, byType map[string][]*plan.ResourceInstance
	// predecessorOf maps each created instance that has been examined to the destroyed instance that it was renamed
	// from, or to nil if it is not a rename.
	predecessorOf map[*plan.ResourceInstance]*plan.ResourceInstance
	// causeOf maps both the destroyed and the created instance of each rename to the cause that reports the rename.
	causeOf map[*plan.ResourceInstance]*Cause
	listed  map[causeAndMovedBlockKey]bool
}

func (a *rootCauseAnalysis) findRenamedResources() {
	r := &renamedResourceSearch{
		byText:        map[string][]*plan.ResourceInstance{},
		byKeys:        map[string][]*plan.ResourceInstance{},
		byType:        map[string][]*plan.ResourceInstance{},
		predecessorOf: map[*plan.ResourceInstance]*plan.ResourceInstance{},
		causeOf:       map[*plan.ResourceInstance]*Cause{},
		listed:        map[causeAndMovedBlockKey]bool{},
	}
	a.renames = r
	for _, instance := range a.Project.Plan.Instances {
		if instance.Action != plan.Destroy || instance.IsDeposed {
			continue
		}
		typeName := instance.Addr.Resource.Type
		r.byType[typeName] = append(r.byType[typeName], instance)
		r.byKeys[typeAndInstanceKeys(instance)] = append(r.byKeys[typeAndInstanceKeys(instance)], instance)
		for _, text := range distinctNonEmptyStringsIn(instance.ValueAfterRefresh()) {
			r.byText[typeName+" "+text] = append(r.byText[typeName+" "+text], instance)
		}
	}
	for _, instance := range a.Project.Plan.Instances {
		// Ignore a panic while checking whether this instance was renamed. If it was, the report then shows one new
		// resource and one removed resource instead of a rename.
		_ = parallel.RunRecoveringPanic(func() error { a.findInstanceBeforeRename(instance); return nil })
	}
}

// typeAndInstanceKeys returns an instance's type with all the keys in its address.
func typeAndInstanceKeys(instance *plan.ResourceInstance) string {
	text := instance.Addr.Resource.Type
	for _, l := range splitAddressIntoSegments(instance.Addr) {
		if l.key != addrs.NoKey {
			text += " " + l.key.GoString()
		}
	}
	return text
}

// distinctNonEmptyStringsIn returns the strings in a value that are not empty, each once.
func distinctNonEmptyStringsIn(value cty.Value) []string {
	return slices.Compact(slices.Sorted(slices.Values(compare.StringsIn(value))))
}

// findInstanceBeforeRename takes an instance that the plan creates, and returns the destroyed instance that it was
// renamed from. It returns nil if the creation is not a rename.
func (a *rootCauseAnalysis) findInstanceBeforeRename(created *plan.ResourceInstance) *plan.ResourceInstance {
	r := a.renames
	if predecessor, isKnown := r.predecessorOf[created]; isKnown {
		return predecessor
	}
	if created.Action != plan.Create || created.HasVanished || len(r.byType[created.Addr.Resource.Type]) == 0 || a.Today.BlockOfInstance(created) == nil {
		return nil
	}
	r.predecessorOf[created] = nil
	var best []*plan.ResourceInstance
	bestLikeness := 0
	for _, old := range a.destroyedInstancesSimilarTo(created) {
		likeness := addressSimilarityScore(old, created)
		if r.causeOf[old] != nil || old.Provider != created.Provider || likeness < bestLikeness || !a.isSameObjectUnderNewAddress(old, created) {
			continue
		}
		if likeness > bestLikeness {
			best = nil
		}
		best = append(best, old)
		bestLikeness = likeness
	}
	if len(best) != 1 {
		return nil
	}
	r.predecessorOf[created] = best[0]
	r.causeOf[created] = a.findOrAddRenameCause(best[0], created)
	r.causeOf[best[0]] = r.causeOf[created]
	return best[0]
}

// destroyedInstancesSimilarTo returns the destroyed instances that a created instance may have been renamed from. Of
// the strings in the created instance's configuration, it picks the one that the fewest destroyed instances contain,
// and returns those instances.
func (a *rootCauseAnalysis) destroyedInstancesSimilarTo(created *plan.ResourceInstance) []*plan.ResourceInstance {
	typeName := created.Addr.Resource.Type
	candidates := a.renames.byType[typeName]
	for _, text := range distinctNonEmptyStringsIn(a.Today.BlockOfInstance(created).Value()) {
		if sharing := a.renames.byText[typeName+" "+text]; len(sharing) > 0 && len(sharing) < len(candidates) {
			candidates = sharing
		}
	}
	if len(candidates) > maxRenameCandidates {
		candidates = a.renames.byKeys[typeAndInstanceKeys(created)]
	}
	if len(candidates) > maxRenameCandidates {
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(old *plan.ResourceInstance) bool { return old.Addr.Resource != created.Addr.Resource })
	}
	return candidates[:min(len(candidates), maxRenameCandidates)]
}

// addressSimilarityScore scores how similar two addresses are, with one point each for the same instance keys, the same
// resource name and the same module. It breaks the tie when several destroyed objects match one created object.
func addressSimilarityScore(old, created *plan.ResourceInstance) (likeness int) {
	for _, isAlike := range []bool{
		typeAndInstanceKeys(old) == typeAndInstanceKeys(created), old.Addr.Resource == created.Addr.Resource, old.Addr.Module.String() == created.Addr.Module.String(),
	} {
		if isAlike {
			likeness++
		}
	}
	return likeness
}

// isSameObjectUnderNewAddress reports whether a destroyed and a created instance describe the same remote object. That
// is so if, with a moved block, the plan would show no change other than the user's own edits.
func (a *rootCauseAnalysis) isSameObjectUnderNewAddress(old, created *plan.ResourceInstance) bool {
	block := a.Today.BlockOfInstance(created)
	ignored := a.resourceBlockOfInstance(created).IgnoreChangesPaths()
	isNamed := len(distinctNonEmptyStringsIn(block.Value())) > 0 || !block.Value().IsWhollyKnown()
	switch {
	case !isNamed && typeAndInstanceKeys(old) != typeAndInstanceKeys(created) && old.Addr.Key != addrs.NoKey && created.Addr.Key != addrs.NoKey:
		// The destroyed and the created instance are not the same object: their instance keys differ, and the resource
		// block sets no string, such as a name, that could show otherwise. An example is a random_password with one
		// instance for each user.
		return false
	case block.Value().LengthInt() == 0 && old.Addr.Resource != created.Addr.Resource && isNullResourceOrTerraformData(created):
		return false
	}
	for _, difference := range created.DiffPlannedAgainstOtherInstance(old) {
		argument := a.newArgument(created, difference)
		switch {
		case difference.Class == compare.Cosmetic || argument.isUnsetAndPlannedAsUnknown() || compare.PathOverlapsAny(difference.Path, ignored):
		case difference.Class == compare.Unknown:
			if !a.wouldMovedBlocksKeepArgumentUnchanged(argument) {
				return false
			}
		case spelling.EqualIgnoringNotation(difference.Want, difference.Have):
		case len(difference.Path) == 0 || slices.Contains(placeArguments, compare.PrimitiveAsString(compare.StepKey(difference.Path[0]))):
			return false
		case !blockSetsNameEqualToOldObjectID(old, block):
			return false
		}
	}
	return true
}

// isNullResourceOrTerraformData reports whether an instance is a null_resource or a terraform_data. Those exist only to
// run provisioners or to trigger changes in other resources.
func isNullResourceOrTerraformData(instance *plan.ResourceInstance) bool {
	return instance.Addr.Resource.Type == "terraform_data" || instance.Addr.Resource.Type == "null_resource"
}

// blockSetsNameEqualToOldObjectID reports whether the new block sets name, bucket or identifier to the id of the old
// object. Two objects cannot have the same id, so the block must describe the old object.
func blockSetsNameEqualToOldObjectID(old *plan.ResourceInstance, block *source.EvaluatedBlock) bool {
	id := cty.StringVal(compare.IDAttribute(old.ValueAfterRefresh()))
	return slices.ContainsFunc([]string{"name", "bucket", "identifier"}, func(name string) bool {
		return id.AsString() != "" && source.AreEqualAfterTypeConversion(block.ValueOfArgumentOrBlockType(name), id) &&
			source.AreEqualAfterTypeConversion(source.ElementOrAttributeAtKey(old.ValueAfterRefresh(), cty.StringVal(name)), id)
	})
}

// wouldMovedBlocksKeepArgumentUnchanged is for an argument that is planned as unknown because it refers to other resources,
// which are being recreated after a rename. It reports whether the argument would keep its old value if the user added
// moved blocks for those resources.
func (a *rootCauseAnalysis) wouldMovedBlocksKeepArgumentUnchanged(argument *ChangedArgument) bool {
	for _, origin := range a.tracerOfChangesSinceConfigVersion(nil).TraceArgumentOrNestedBlocks(argument.Place.Slot, source.Slot{}, "") {
		upstream := a.byAddress[origin.Instance]
		if upstream == nil || upstream.Action != plan.Create {
			continue
		}
		predecessor := a.findInstanceBeforeRename(upstream)
		if predecessor == nil {
			return false
		}
		held, _ := source.NestedValueAtKeys(predecessor.ValueAfterRefresh(), origin.Attribute)
		if held.Type() == cty.String && compare.IsKnownNonNull(held) && !containsTextIgnoringCase(argument.Have, held.AsString()) {
			return false
		}
	}
	return !argument.Have.IsNull()
}

// findOrAddRenameCause returns the cause that reports a rename, and adds to it the simplest moved block that covers the
// rename. That block moves a whole module if the rest of the address is unchanged, and a whole resource if the instance
// keys are unchanged.
func (a *rootCauseAnalysis) findOrAddRenameCause(old, created *plan.ResourceInstance) *Cause {
	from, to := splitAddressIntoSegments(old.Addr), splitAddressIntoSegments(created.Addr)
	isSame := func(a, b addressSegment) bool {
		return a.name == b.name && addrs.FormatInstanceKey(a.key) == addrs.FormatInstanceKey(b.key)
	}
	for len(from) > 1 && len(to) > 1 && isSame(from[len(from)-1], to[len(to)-1]) {
		from, to = from[:len(from)-1], to[:len(to)-1]
	}
	oldBlock, newBlock := from[len(from)-1], to[len(to)-1]
	for len(from) > 1 && len(to) > 1 && isSame(from[0], to[0]) {
		from, to = from[1:], to[1:]
	}
	keepsKey := addrs.FormatInstanceKey(oldBlock.key) == addrs.FormatInstanceKey(newBlock.key)
	move := SuggestedMovedBlock{From: joinAddressSegments(from, keepsKey), To: joinAddressSegments(to, keepsKey)}
	moduleOfMove, _ := a.Project.Tree.DeepestLoadedModuleAlongAddress(to[0].module)
	_, move.After, _ = to[0].findBlockInModule(moduleOfMove)

	like := Cause{Kind: finding.CauseRenamed, Subject: newBlock.blockAddressWithoutKeys(), Others: []string{oldBlock.blockAddressWithoutKeys()}}
	module, _ := a.Project.Tree.DeepestLoadedModuleAlongAddress(newBlock.module)
	_, like.At, _ = newBlock.findBlockInModule(module)
	rename := a.findOrAddCause(like)
	rename.Others = appendIfAbsent(rename.Others, oldBlock.blockAddressWithoutKeys())
	if !a.renames.listed[causeAndMovedBlockKey{rename, move}] {
		rename.Moves = append(rename.Moves, move)
		a.renames.listed[causeAndMovedBlockKey{rename, move}] = true
	}
	return rename
}

// causeAndMovedBlockKey is a map key that records that a cause already suggests a certain moved block, so that the block is
// not suggested twice.
type causeAndMovedBlockKey struct {
	cause *Cause
	move  SuggestedMovedBlock
}

func joinAddressSegments(segments []addressSegment, omitsLastKey bool) string {
	steps := make([]string, len(segments))
	for i, l := range segments {
		steps[i] = l.name
		if i < len(segments)-1 || !omitsLastKey {
			steps[i] += addrs.FormatInstanceKey(l.key)
		}
	}
	return strings.Join(steps, ".")
}

// dropEditsOfReferencesToRenamedBlocks drops the edits that only update a reference to use the new name of a renamed
// resource.
func (a *rootCauseAnalysis) dropEditsOfReferencesToRenamedBlocks(edits []*trace.ValueOrigin, argument *ChangedArgument) []*trace.ValueOrigin {
	readsRenamed := slices.ContainsFunc(argument.Sources, func(origin *trace.ValueOrigin) bool {
		return a.renames.causeOf[a.byAddress[origin.Instance]] != nil
	})
	if !readsRenamed {
		return edits
	}
	return slices.DeleteFunc(slices.Clone(edits), func(edit *trace.ValueOrigin) bool { return edit.IsComputed && !edit.Now.IsWhollyKnown() })
}
