package cause

import (
	"slices"
	"strings"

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

// placeArguments lists the arguments that say where a remote object is located. Two objects that differ in one of them
// are never treated as a rename, even if they have the same name.
var placeArguments = []string{"region", "location", "zone", "project", "namespace", "database", "schema", "resource_group_name", "backend", "mount"}

// Move is a moved block to suggest to the user. From and To are relative to the module in which the block
// should be written.
type Move struct{ From, To string }

// renameSearch holds the state of the search for renamed resources. A rename shows in a plan as one instance that is
// destroyed, and an equivalent one that is created under another address.
type renameSearch struct {
	// These maps index the instances that the plan destroys. The key of byText is the resource type plus any one string
	// in the object. The key of byKeys is the type plus the instance keys. The key of byType is the type alone.
	byText, byKeys, byType map[string][]*plan.Instance
	// predecessorOf maps each created instance that has been examined to the destroyed instance that it was renamed
	// from, or to nil if it is not a rename.
	predecessorOf map[*plan.Instance]*plan.Instance
	// causeOf maps both the destroyed and the created instance of each rename to the cause that reports the rename.
	causeOf map[*plan.Instance]*Cause
	listed  map[renameMove]bool
}

func (a *analysis) findRenames() {
	r := &renameSearch{
		byText: map[string][]*plan.Instance{}, byKeys: map[string][]*plan.Instance{}, byType: map[string][]*plan.Instance{},
		predecessorOf: map[*plan.Instance]*plan.Instance{}, causeOf: map[*plan.Instance]*Cause{}, listed: map[renameMove]bool{},
	}
	a.renames = r
	for _, instance := range a.Project.Plan.Instances {
		if instance.Action != plan.Destroy || instance.IsDeposed {
			continue
		}
		typeName := instance.Addr.Resource.Type
		r.byType[typeName] = append(r.byType[typeName], instance)
		r.byKeys[typeAndInstanceKeys(instance)] = append(r.byKeys[typeAndInstanceKeys(instance)], instance)
		for _, text := range stringsIn(instance.Refreshed()) {
			r.byText[typeName+" "+text] = append(r.byText[typeName+" "+text], instance)
		}
	}
	for _, instance := range a.Project.Plan.Instances {
		// Ignore a panic in the search. The rename is then reported as one new resource and one removed resource.
		_ = parallel.Guard(func() error { a.predecessorOf(instance); return nil })
	}
}

// typeAndInstanceKeys returns an instance's type with all the keys in its address.
func typeAndInstanceKeys(instance *plan.Instance) string {
	text := instance.Addr.Resource.Type
	for _, l := range levelsOf(instance.Addr) {
		if l.key != addrs.NoKey {
			text += " " + l.key.GoString()
		}
	}
	return text
}

// stringsIn returns the strings in a value that are not empty, each once.
func stringsIn(value cty.Value) []string {
	return slices.Compact(slices.Sorted(slices.Values(compare.StringsIn(value))))
}

// predecessorOf takes an instance that the plan creates, and returns the destroyed instance that it was renamed from.
// It returns nil if the creation is not a rename.
func (a *analysis) predecessorOf(created *plan.Instance) *plan.Instance {
	r := a.renames
	if predecessor, isKnown := r.predecessorOf[created]; isKnown {
		return predecessor
	}
	if created.Action != plan.Create || created.HasVanished || len(r.byType[created.Addr.Resource.Type]) == 0 || a.Today.Block(created) == nil {
		return nil
	}
	r.predecessorOf[created] = nil
	var best []*plan.Instance
	bestLikeness := 0
	for _, old := range a.renameCandidates(created) {
		likeness := addressLikeness(old, created)
		if r.causeOf[old] != nil || old.Provider != created.Provider || likeness < bestLikeness || !a.isSameObject(old, created) {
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
	r.causeOf[created] = a.renameCause(best[0], created)
	r.causeOf[best[0]] = r.causeOf[created]
	return best[0]
}

// renameCandidates returns the destroyed instances that a created instance may have been renamed from. Of the strings
// in the created instance's configuration, it picks the one that the fewest destroyed instances contain, and
// returns those instances.
func (a *analysis) renameCandidates(created *plan.Instance) []*plan.Instance {
	typeName := created.Addr.Resource.Type
	candidates := a.renames.byType[typeName]
	for _, text := range stringsIn(a.Today.Block(created).Value()) {
		if sharing := a.renames.byText[typeName+" "+text]; len(sharing) > 0 && len(sharing) < len(candidates) {
			candidates = sharing
		}
	}
	if len(candidates) > maxRenameCandidates {
		candidates = a.renames.byKeys[typeAndInstanceKeys(created)]
	}
	if len(candidates) > maxRenameCandidates {
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(old *plan.Instance) bool { return old.Addr.Resource != created.Addr.Resource })
	}
	return candidates[:min(len(candidates), maxRenameCandidates)]
}

// addressLikeness scores how similar two addresses are, with one point each for the same instance keys, the same
// resource name and the same module. It breaks the tie when several destroyed objects match one created object.
func addressLikeness(old, created *plan.Instance) (likeness int) {
	for _, isAlike := range []bool{
		typeAndInstanceKeys(old) == typeAndInstanceKeys(created), old.Addr.Resource == created.Addr.Resource, old.Addr.Module.String() == created.Addr.Module.String(),
	} {
		if isAlike {
			likeness++
		}
	}
	return likeness
}

// isSameObject reports whether a destroyed and a created instance describe the same remote object. That is so if, with
// a moved block, the plan would show no change other than the user's own edits.
func (a *analysis) isSameObject(old, created *plan.Instance) bool {
	block := a.Today.Block(created)
	ignored := a.resourceOf(created).IgnoreChangesPaths()
	isNamed := len(stringsIn(block.Value())) > 0 || !block.Value().IsWhollyKnown()
	switch {
	case !isNamed && typeAndInstanceKeys(old) != typeAndInstanceKeys(created) && old.Addr.Key != addrs.NoKey && created.Addr.Key != addrs.NoKey:
		// The configuration has no string that identifies the object, so different instance keys mean different
		// objects. An example is a random_password with one instance for each user.
		return false
	case block.Value().LengthInt() == 0 && old.Addr.Resource != created.Addr.Resource && holdsNoData(created):
		return false
	}
	for _, difference := range created.DifferencesFrom(old) {
		argument := a.newArgument(created, difference)
		switch {
		case difference.Class == compare.Cosmetic || argument.isComputedAnew() || compare.OverlapsAny(difference.Path, ignored):
		case difference.Class == compare.Unknown:
			if !a.becomesOldValue(argument) {
				return false
			}
		case spelling.Same(difference.Want, difference.Have):
		case len(difference.Path) == 0 || slices.Contains(placeArguments, compare.Text(compare.StepKey(difference.Path[0]))):
			return false
		case !hasSameName(old, block):
			return false
		}
	}
	return true
}

// holdsNoData reports whether an instance is a null_resource or a terraform_data. Those exist only to run provisioners
// or to trigger changes in other resources.
func holdsNoData(instance *plan.Instance) bool {
	return instance.Addr.Resource.Type == "terraform_data" || instance.Addr.Resource.Type == "null_resource"
}

// hasSameName reports whether the new block sets name, bucket or identifier to the id of the old object. Two objects
// cannot have the same id, so the block must describe the old object.
func hasSameName(old *plan.Instance, block *source.Block) bool {
	id := cty.StringVal(compare.ID(old.Refreshed()))
	return slices.ContainsFunc([]string{"name", "bucket", "identifier"}, func(name string) bool {
		return id.AsString() != "" && source.Same(block.ValueOf(name), id) && source.Same(source.Part(old.Refreshed(), cty.StringVal(name)), id)
	})
}

// becomesOldValue takes an argument of a renamed resource that is planned as unknown. It reports whether the argument
// would keep its old value if the renamed resources that it refers to were given moved blocks too.
func (a *analysis) becomesOldValue(argument *Argument) bool {
	for _, origin := range a.tracerAgainst(nil).TraceSlot(argument.Place.Slot, source.Slot{}, "") {
		upstream := a.byAddress[origin.Instance]
		if upstream == nil || upstream.Action != plan.Create {
			continue
		}
		predecessor := a.predecessorOf(upstream)
		if predecessor == nil {
			return false
		}
		held, _ := source.PartAt(predecessor.Refreshed(), origin.Attribute)
		if held.Type() == cty.String && compare.IsKnownNonNull(held) && !holdsText(argument.Have, held.AsString()) {
			return false
		}
	}
	return !argument.Have.IsNull()
}

// renameCause returns the cause that reports a rename, and adds to it the simplest moved block that covers the rename.
// That block moves a whole module if the rest of the address is unchanged, and a whole resource if the instance
// keys are unchanged.
func (a *analysis) renameCause(old, created *plan.Instance) *Cause {
	from, to := levelsOf(old.Addr), levelsOf(created.Addr)
	isSame := func(a, b addressLevel) bool { return a.name == b.name && addrs.KeyText(a.key) == addrs.KeyText(b.key) }
	for len(from) > 1 && len(to) > 1 && isSame(from[len(from)-1], to[len(to)-1]) {
		from, to = from[:len(from)-1], to[:len(to)-1]
	}
	oldBlock, newBlock := from[len(from)-1], to[len(to)-1]
	for len(from) > 1 && len(to) > 1 && isSame(from[0], to[0]) {
		from, to = from[1:], to[1:]
	}
	keepsKey := addrs.KeyText(oldBlock.key) == addrs.KeyText(newBlock.key)
	move := Move{From: addressOf(from, keepsKey), To: addressOf(to, keepsKey)}

	like := Cause{Kind: finding.CauseRenamed, Subject: newBlock.address(), Others: []string{oldBlock.address()}}
	module, _ := a.Project.Tree.DeepestLoadedModule(newBlock.module)
	_, like.At, _ = newBlock.blockIn(module)
	rename := a.findOrAddCause(like)
	rename.Others = appendOnce(rename.Others, oldBlock.address())
	if !a.renames.listed[renameMove{rename, move}] {
		rename.Moves = append(rename.Moves, move)
		a.renames.listed[renameMove{rename, move}] = true
	}
	return rename
}

// renameMove is a map key that records that a cause already suggests a certain moved block, so that the block is
// not suggested twice.
type renameMove struct {
	cause *Cause
	move  Move
}

func addressOf(segments []addressLevel, omitsLastKey bool) string {
	steps := make([]string, len(segments))
	for i, l := range segments {
		steps[i] = l.name
		if i < len(segments)-1 || !omitsLastKey {
			steps[i] += addrs.KeyText(l.key)
		}
	}
	return strings.Join(steps, ".")
}

// withoutRenamedReferences drops the edits that only update a reference to use the new name of a renamed resource.
func (a *analysis) withoutRenamedReferences(edits []*trace.Origin, argument *Argument) []*trace.Origin {
	readsRenamed := slices.ContainsFunc(argument.Sources, func(origin *trace.Origin) bool {
		return a.renames.causeOf[a.byAddress[origin.Instance]] != nil
	})
	if !readsRenamed {
		return edits
	}
	return slices.DeleteFunc(slices.Clone(edits), func(edit *trace.Origin) bool { return edit.IsComputed && !edit.Now.IsWhollyKnown() })
}
