package cause

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
	"github.com/tfwitness/tfwitness/internal/why/source"
	"github.com/tfwitness/tfwitness/internal/why/trace"
)

// existingAddresses holds the addresses of the module instances and of the blocks that have a managed object,
// before the apply and after it.
type existingAddresses struct{ before, after map[string]bool }

// anyResource is the entry of existingAddresses that stands for the whole root module.
const anyResource = ""

func (a *analysis) listExistingAddresses() existingAddresses {
	existing := existingAddresses{before: map[string]bool{}, after: map[string]bool{}}
	for _, instance := range a.Project.Plan.Instances {
		if !instance.IsManaged() {
			continue
		}
		addresses := []string{anyResource, instance.Addr.Block()}
		for depth := range instance.Addr.Module {
			module := instance.Addr.Module[:depth+1]
			addresses = append(addresses, module.String(), callKey(module))
		}
		for _, address := range addresses {
			existing.before[address] = existing.before[address] || instance.Action != plan.Create || instance.HasVanished
			existing.after[address] = existing.after[address] || instance.Action != plan.Destroy && instance.Action != plan.Forget
		}
	}
	return existing
}

// callKey stands for all the instances of a module call. It differs from the address of a call's only instance.
func callKey(module addrs.ModuleInstance) string { return module.WithoutKeys().String() + "[*]" }

// addressLevel is one of the blocks that decide whether a resource instance exists: a module call around it, or its own
// block.
type addressLevel struct {
	// module is the instance of the module that holds the block.
	module addrs.ModuleInstance
	// name is the block's address within that module, such as module.vpc or aws_vpc.main.
	name string
	key  cty.Value
}

// address returns the address of the level's block, without any key.
func (l addressLevel) address() string { return l.module.WithoutKeys().Qualify(l.name) }

// blockIn returns the level's block in a module. It returns false if the module has none.
func (l addressLevel) blockIn(module *config.Module) (repetition config.Repetition, header hcl.Range, exists bool) {
	if name, isCall := strings.CutPrefix(l.name, "module."); isCall && module.Calls[name] != nil {
		return module.Calls[name].Repetition, module.Calls[name].DeclRange, true
	}
	if resource := module.Resources[l.name]; resource != nil {
		return resource.Repetition, resource.DeclRange, true
	}
	return config.Repetition{}, hcl.Range{}, false
}

// instanceIn reports whether a version has the level's instance. The frame is nil if it lacks the block itself.
func (l addressLevel) instanceIn(version *source.Version) (frame *eval.Frame, repetition config.Repetition, exists bool) {
	if frame = version.World.ModuleFrame(l.module); frame == nil {
		return nil, repetition, false
	}
	repetition, _, hasBlock := l.blockIn(frame.Module)
	if !hasBlock {
		return nil, repetition, false
	}
	return frame, repetition, frame.Expand(repetition).Frame(l.key) != nil
}

// levelsOf returns the levels of an instance, the outermost first.
func levelsOf(address addrs.ResourceInstance) []addressLevel {
	var levels []addressLevel
	for depth, step := range address.Module {
		levels = append(levels, addressLevel{module: address.Module[:depth], name: "module." + step.Name, key: step.Key})
	}
	return append(levels, addressLevel{module: address.Module, name: address.Resource.String(), key: address.Key})
}

func (a *analysis) whyCreated(instance *plan.Instance) []causeLink {
	if instance.HasVanished {
		like := Cause{Kind: finding.CauseDrift, Variant: Vanished}
		if a.FailedBefore != nil && a.FailedBefore(instance, nil) {
			like = Cause{Kind: finding.CauseNotKept, Variant: Vanished, Evidence: Evidence{Kind: FromFailedApply}}
		}
		return a.linkToCauseInOwnBlock(like, instance)
	}
	if rename := a.renames.causeOf[instance]; rename != nil {
		return []causeLink{{cause: rename}}
	}
	// The outermost thing that has had no object is what is new.
	levels := levelsOf(instance.Addr)
	outermost := len(levels) - 1
	for depth := len(instance.Addr.Module); depth > 0 && !a.existing().before[instance.Addr.Module[:depth].String()]; depth-- {
		outermost = depth - 1
	}
	// A module may have been there all along with each of its resources switched off.
	for _, l := range levels[outermost:] {
		if links := a.whyInstanceCameOrWent(l, instance, true); len(links) > 0 {
			return links
		}
	}
	return a.wholeBlockLink(finding.CauseNew, levels[outermost], a.existing().before)
}

func (a *analysis) whyDestroyedOrForgotten(instance *plan.Instance) []causeLink {
	switch {
	case instance.IsDeposed:
		return a.linkToCauseInOwnBlock(Cause{Kind: finding.CauseRemoved, Variant: Deposed}, instance)
	case a.renames.causeOf[instance] != nil:
		return []causeLink{{cause: a.renames.causeOf[instance]}}
	}
	kind := finding.CauseRemoved
	if instance.Action == plan.Forget {
		kind = finding.CauseForgotten
	}
	for module, _ := a.Project.Tree.DeepestLoadedModule(instance.Addr.Module); module != nil; module = module.Parent {
		for _, block := range module.Removed {
			if from := a.fullAddressWithoutKeys(module, block.From); isWithin(instance, from) {
				return []causeLink{{cause: a.findOrAddCause(Cause{Kind: kind, At: block.DeclRange, Subject: from})}}
			}
		}
	}
	if instance.Reason == "" && instance.Action == plan.Destroy && a.Today.Block(instance) != nil {
		return []causeLink{{cause: a.findOrAddCause(Cause{Kind: finding.CauseRequested, Variant: DestroyMode})}}
	}
	// The outermost thing that today's source lacks is what was removed.
	levels := levelsOf(instance.Addr)
	gone := levels[len(levels)-1]
	for _, l := range slices.Backward(levels) {
		if _, _, exists := l.instanceIn(a.Today); !exists {
			gone = l
		}
	}
	if links := a.whyInstanceCameOrWent(gone, instance, false); len(links) > 0 && kind == finding.CauseRemoved {
		return links
	}
	return a.wholeBlockLink(kind, gone, a.existing().after)
}

// wholeBlockLink returns the link for a block that is new or removed as a whole, or has gained or lost instances for
// no reason that is known. hasObjects holds the addresses that have objects on the other side of the apply.
func (a *analysis) wholeBlockLink(kind finding.CauseKind, l addressLevel, hasObjects map[string]bool) []causeLink {
	like := Cause{Kind: kind, Subject: l.address()}
	if module, missing := a.Project.Tree.DeepestLoadedModule(l.module); len(missing) == 0 {
		var isInSource bool
		_, like.At, isInSource = l.blockIn(module)
		hasOthers := hasObjects[l.address()] || hasObjects[l.address()+"[*]"]
		if isInSource && (hasOthers || kind != finding.CauseNew) {
			like.Variant = OnlySomeInstances
		}
	}
	return []causeLink{{cause: a.findOrAddCause(like)}}
}

// whyInstanceCameOrWent returns why the count or for_each of a level has gained or lost the instance's key.
// It returns nothing if the whole block came or went, or if no evidence says why.
func (a *analysis) whyInstanceCameOrWent(l addressLevel, instance *plan.Instance, isCreated bool) []causeLink {
	if shift := a.shifts.byBlock[l.module.Qualify(l.name)]; shift != nil {
		return []causeLink{{cause: shift}}
	}
	return a.whyRepetitionChanges(l, instance, isCreated)
}

func (a *analysis) whyRepetitionChanges(l addressLevel, instance *plan.Instance, isCreated bool) []causeLink {
	if !a.existing().before[anyResource] {
		// On a first apply everything is new, whatever was edited before it.
		return nil
	}
	nowFrame, now, _ := l.instanceIn(a.Today)
	originsSince := func(version *source.Version) []*trace.Origin {
		thenFrame, then, existed := l.instanceIn(version)
		if nowFrame == nil || thenFrame == nil || existed == isCreated {
			return nil
		}
		return a.tracerAgainst(version).TraceCountOrForEach(nowFrame, now, thenFrame, then, l.key, trace.Holder{Owner: l.address()})
	}
	if links := a.causesBehindOrigins(originsSince(a.before)); len(links) > 0 {
		return links
	}
	for version, evidence := range a.recentRevisionsToCompare() {
		if edits := onlyEdits(originsSince(version)); len(edits) > 0 {
			return a.editLinks(edits, evidence)
		}
		if edit := a.moduleVersionEdit(version, instance, evidence); len(edit) > 0 {
			return edit
		}
		if frame, _, _ := l.instanceIn(version); frame == nil && isCreated {
			break
		}
	}
	return nil
}
