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

// addressesBeforeAndAfterApply holds the addresses of the resource blocks and module instances that contain at least
// one managed object. There is one set for before the apply, and one for after it.
type addressesBeforeAndAfterApply struct{ before, after map[string]bool }

// anyResource is the map key for the root module in the address sets of addressesBeforeAndAfterApply. Every resource is
// inside the root module, so the entry for this key is true if any managed resource exists at all.
const anyResource = ""

func (a *rootCauseAnalysis) listAddressesBeforeAndAfterApply() addressesBeforeAndAfterApply {
	existing := addressesBeforeAndAfterApply{before: map[string]bool{}, after: map[string]bool{}}
	for _, instance := range a.Project.Plan.Instances {
		if !instance.IsManaged() {
			continue
		}
		addresses := []string{anyResource, instance.Addr.ResourceBlockAddress()}
		for depth := range instance.Addr.Module {
			module := instance.Addr.Module[:depth+1]
			addresses = append(addresses, module.String(), wildcardAddressOfModuleCall(module))
		}
		for _, address := range addresses {
			existing.before[address] = existing.before[address] || instance.Action != plan.Create || instance.HasVanished
			existing.after[address] = existing.after[address] || instance.Action != plan.Destroy && instance.Action != plan.Forget
		}
	}
	return existing
}

// wildcardAddressOfModuleCall returns a map key that stands for all the instances of a module call, such as
// module.vpc[*]. The suffix keeps it distinct from module.vpc, which is the address of the single instance of a call
// without count or for_each.
func wildcardAddressOfModuleCall(module addrs.ModuleInstance) string {
	return module.WithoutInstanceKeys().String() + "[*]"
}

// addressSegment is one segment of a resource instance's address: a module call or the resource block, with its instance
// key. For example, module.vpc["a"].aws_subnet.main[0] has two segments.
type addressSegment struct {
	// module is the module instance that contains the resource block or module block which this address segment names.
	module addrs.ModuleInstance
	// name is the address of the resource block or module block, relative to the module that contains it, such as
	// module.vpc or aws_vpc.main.
	name string
	key  cty.Value
}

// blockAddressWithoutKeys returns the full address of the segment's module call or resource block, without instance keys.
func (l addressSegment) blockAddressWithoutKeys() string {
	return l.module.WithoutInstanceKeys().PrefixAddress(l.name)
}

// findBlockInModule looks in a module for the module call or resource block that this address segment names. It returns the
// block's count or for_each and the range of its header, or false if the module has no such block.
func (l addressSegment) findBlockInModule(module *config.Module) (repetition config.CountOrForEach, header hcl.Range, exists bool) {
	if name, isCall := strings.CutPrefix(l.name, "module."); isCall && module.Calls[name] != nil {
		return module.Calls[name].CountOrForEach, module.Calls[name].DeclRange, true
	}
	if resource := module.Resources[l.name]; resource != nil {
		return resource.CountOrForEach, resource.DeclRange, true
	}
	return config.CountOrForEach{}, hcl.Range{}, false
}

// findInstanceInConfigVersion reports whether a version of the configuration has the instance that this address segment
// names. It also returns the evaluation scope of the enclosing module, which is nil if that version lacks the block
// altogether.
func (l addressSegment) findInstanceInConfigVersion(
	version *source.EvaluatedConfigVersion,
) (frame *eval.EvaluationFrame, repetition config.CountOrForEach, exists bool) {
	if frame = version.World.FrameOfModuleInstance(l.module); frame == nil {
		return nil, repetition, false
	}
	repetition, _, hasBlock := l.findBlockInModule(frame.Module)
	if !hasBlock {
		return nil, repetition, false
	}
	return frame, repetition, frame.ExpandCountOrForEach(repetition).FrameForInstanceKey(l.key) != nil
}

// splitAddressIntoSegments splits a resource instance's address into one segment for each module call, the outermost
// first, followed by one for the resource.
func splitAddressIntoSegments(address addrs.ResourceInstance) []addressSegment {
	var levels []addressSegment
	for depth, step := range address.Module {
		levels = append(levels, addressSegment{module: address.Module[:depth], name: "module." + step.Name, key: step.Key})
	}
	return append(levels, addressSegment{module: address.Module, name: address.Resource.String(), key: address.Key})
}

func (a *rootCauseAnalysis) whyCreated(instance *plan.ResourceInstance) []linkToRootCause {
	if instance.HasVanished {
		like := Cause{Kind: finding.CauseDrift, Variant: Vanished}
		if a.FailedBefore != nil && a.FailedBefore(instance, nil) {
			like = Cause{Kind: finding.CauseNotKept, Variant: Vanished, Evidence: Evidence{Kind: FromFailedApply}}
		}
		return a.linkToCauseAtResourceBlock(like, instance)
	}
	if rename := a.renames.causeOf[instance]; rename != nil {
		return []linkToRootCause{{cause: rename}}
	}
	// Decide whether to report the created resource itself as new, or a whole module around it. Choose the outermost
	// enclosing module instance that had no resources before this plan, if there is one.
	levels := splitAddressIntoSegments(instance.Addr)
	outermost := len(levels) - 1
	for depth := len(instance.Addr.Module); depth > 0 && !a.existing().before[instance.Addr.Module[:depth].String()]; depth-- {
		outermost = depth - 1
	}
	// Check whether a changed count or for_each, on the resource or on an enclosing module, explains why the resource
	// is created. A module that had no resources before is not necessarily new, because all of them may have had count
	// = 0.
	for _, l := range levels[outermost:] {
		if links := a.whyInstanceWasAddedOrRemoved(l, instance, true); len(links) > 0 {
			return links
		}
	}
	return a.linkToAddedOrRemovedBlockCause(finding.CauseNew, levels[outermost], a.existing().before)
}

func (a *rootCauseAnalysis) whyDestroyedOrForgotten(instance *plan.ResourceInstance) []linkToRootCause {
	switch {
	case instance.IsDeposed:
		return a.linkToCauseAtResourceBlock(Cause{Kind: finding.CauseRemoved, Variant: Deposed}, instance)
	case a.renames.causeOf[instance] != nil:
		return []linkToRootCause{{cause: a.renames.causeOf[instance]}}
	}
	kind := finding.CauseRemoved
	if instance.Action == plan.Forget {
		kind = finding.CauseForgotten
	}
	for module, _ := a.Project.Tree.DeepestLoadedModuleAlongAddress(instance.Addr.Module); module != nil; module = module.Parent {
		for _, block := range module.Removed {
			if from := a.fullAddressWithoutKeys(module, block.From); isInstanceInBlockOrModule(instance, from) {
				return []linkToRootCause{{cause: a.findOrAddCause(Cause{Kind: kind, At: block.DeclRange, Subject: from})}}
			}
		}
	}
	if instance.Reason == "" && instance.Action == plan.Destroy && a.Today.BlockOfInstance(instance) != nil {
		return []linkToRootCause{{cause: a.findOrAddCause(Cause{Kind: finding.CauseRequested, Variant: DestroyMode})}}
	}
	// Decide whether to report the destroyed resource itself as removed, or a whole module around it. Choose the
	// outermost part of the resource's address that no longer exists in the current configuration.
	levels := splitAddressIntoSegments(instance.Addr)
	gone := levels[len(levels)-1]
	for _, l := range slices.Backward(levels) {
		if _, _, exists := l.findInstanceInConfigVersion(a.Today); !exists {
			gone = l
		}
	}
	if links := a.whyInstanceWasAddedOrRemoved(gone, instance, false); len(links) > 0 && kind == finding.CauseRemoved {
		return links
	}
	return a.linkToAddedOrRemovedBlockCause(kind, gone, a.existing().after)
}

// linkToAddedOrRemovedBlockCause returns a reference to the root cause "this resource or module block was added or
// removed". That cause is also used when a block gained or lost instances for an unknown reason. addressesWithObjects
// is the set of block addresses that have remote objects: before the apply when a creation is explained, and after the
// apply when a removal is explained.
func (a *rootCauseAnalysis) linkToAddedOrRemovedBlockCause(
	kind finding.PlanChangeCauseKind,
	segment addressSegment,
	addressesWithObjects map[string]bool,
) []linkToRootCause {
	like := Cause{Kind: kind, Subject: segment.blockAddressWithoutKeys()}
	if module, missing := a.Project.Tree.DeepestLoadedModuleAlongAddress(segment.module); len(missing) == 0 {
		var isInSource bool
		_, like.At, isInSource = segment.findBlockInModule(module)
		hasOthers := addressesWithObjects[segment.blockAddressWithoutKeys()] || addressesWithObjects[segment.blockAddressWithoutKeys()+"[*]"]
		if isInSource && (hasOthers || kind != finding.CauseNew) {
			like.Variant = OnlySomeInstances
		}
	}
	return []linkToRootCause{{cause: a.findOrAddCause(like)}}
}

// whyInstanceWasAddedOrRemoved returns why the count or for_each of a resource or module block has gained or lost an
// instance. It returns nil if the whole block was added or removed, or if no evidence shows the reason.
func (a *rootCauseAnalysis) whyInstanceWasAddedOrRemoved(segment addressSegment, instance *plan.ResourceInstance, isCreated bool) []linkToRootCause {
	if shift := a.shifts.byBlock[segment.module.PrefixAddress(segment.name)]; shift != nil {
		return []linkToRootCause{{cause: shift}}
	}
	return a.whyCountOrForEachChanges(segment, instance, isCreated)
}

func (a *rootCauseAnalysis) whyCountOrForEachChanges(segment addressSegment, instance *plan.ResourceInstance, isCreated bool) []linkToRootCause {
	if !a.existing().before[anyResource] {
		// The state is empty, so every resource is simply new. Do not blame any edit in Git.
		return nil
	}
	nowFrame, now, _ := segment.findInstanceInConfigVersion(a.Today)
	originsSince := func(version *source.EvaluatedConfigVersion) []*trace.ValueOrigin {
		thenFrame, then, existed := segment.findInstanceInConfigVersion(version)
		if nowFrame == nil || thenFrame == nil || existed == isCreated {
			return nil
		}
		return a.tracerOfChangesSinceConfigVersion(version).TraceCountOrForEach(nowFrame, now, thenFrame, then, segment.key, trace.VariableOrArgumentName{Owner: segment.blockAddressWithoutKeys()})
	}
	if links := a.causesOfChangesAtValueOrigins(originsSince(a.before)); len(links) > 0 {
		return links
	}
	for version, evidence := range a.recentRevisionsToCompare() {
		if edits := filterOriginsThatAreEdits(originsSince(version)); len(edits) > 0 {
			return a.linksToEditCauses(edits, evidence)
		}
		if edit := a.findModuleSourceOrVersionEdit(version, instance, evidence); len(edit) > 0 {
			return edit
		}
		if frame, _, _ := segment.findInstanceInConfigVersion(version); frame == nil && isCreated {
			break
		}
	}
	return nil
}
