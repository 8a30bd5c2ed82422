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

// maxRenameCandidates is the most destroyed objects that one new object is compared with. If more are alike, only the
// one with the same instance keys is.
const maxRenameCandidates = 50

// placeArguments say where an object lives. An object of the same name in another place is another object.
var placeArguments = []string{"region", "location", "zone", "project", "namespace", "database", "schema", "resource_group_name", "backend", "mount"}

// Move is one moved block. Its addresses are relative to the module that it belongs in.
type Move struct{ From, To string }

// renameSearch pairs the objects that a plan destroys with those that it creates in their place under another address.
type renameSearch struct {
	// byText holds the destroyed instances by their type and each string in them, byKeys by their type and instance
	// keys, and byType by their type alone.
	byText, byKeys, byType map[string][]*plan.Instance
	// predecessorOf has an entry, which may be nil, for each created instance that has been looked at.
	predecessorOf map[*plan.Instance]*plan.Instance
	// causeOf holds the cause for both instances of each pair.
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
		// If the search breaks down, the two instances are told as one that is new and one that is removed.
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

// predecessorOf returns the destroyed instance whose object a created one would be, or nil.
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

// renameCandidates returns the destroyed instances that share the rarest of a created one's written strings.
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

// addressLikeness decides among several destroyed objects that all fit.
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

// isSameObject reports whether moving the old object to the new address would leave no change that the user did not write.
func (a *analysis) isSameObject(old, created *plan.Instance) bool {
	block := a.Today.Block(created)
	ignored := a.resourceOf(created).IgnoreChangesPaths()
	isNamed := len(stringsIn(block.Value())) > 0 || !block.Value().IsWhollyKnown()
	switch {
	case !isNamed && typeAndInstanceKeys(old) != typeAndInstanceKeys(created) && old.Addr.Key != addrs.NoKey && created.Addr.Key != addrs.NoKey:
		// Nothing but the key tells such objects apart, as with one password for each person.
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

// holdsNoData reports whether a resource is one of the two that exist only to run provisioners or to set off others.
func holdsNoData(instance *plan.Instance) bool {
	return instance.Addr.Resource.Type == "terraform_data" || instance.Addr.Resource.Type == "null_resource"
}

// hasSameName reports whether a block writes the name that is an object's id. Both cannot exist, so they are one object.
func hasSameName(old *plan.Instance, block *source.Block) bool {
	id := cty.StringVal(compare.ID(old.Refreshed()))
	return slices.ContainsFunc([]string{"name", "bucket", "identifier"}, func(name string) bool {
		return id.AsString() != "" && source.Same(block.ValueOf(name), id) && source.Same(source.Part(old.Refreshed(), cty.StringVal(name)), id)
	})
}

// becomesOldValue reports whether an unknown argument would be what the old object has, once the resources that it is
// made from are moved too.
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

// renameCause returns the cause for the smallest move that turns one address into the other: that of a module if the
// rest of the address stays, and of a whole block if the keys stay.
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

// renameMove is one moved block that a cause already lists.
type renameMove struct {
	cause *Cause
	move  Move
}

func addressOf(levels []addressLevel, omitsLastKey bool) string {
	steps := make([]string, len(levels))
	for i, l := range levels {
		steps[i] = l.name
		if i < len(levels)-1 || !omitsLastKey {
			steps[i] += addrs.KeyText(l.key)
		}
	}
	return strings.Join(steps, ".")
}

// withoutRenamedReferences drops the edits that only make an argument refer to a renamed resource by its new name.
func (a *analysis) withoutRenamedReferences(edits []*trace.Origin, argument *Argument) []*trace.Origin {
	readsRenamed := slices.ContainsFunc(argument.Sources, func(origin *trace.Origin) bool {
		return a.renames.causeOf[a.byAddress[origin.Instance]] != nil
	})
	if !readsRenamed {
		return edits
	}
	return slices.DeleteFunc(slices.Clone(edits), func(edit *trace.Origin) bool { return edit.IsComputed && !edit.Now.IsWhollyKnown() })
}
