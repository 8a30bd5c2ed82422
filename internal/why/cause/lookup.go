package cause

import (
	"bytes"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
	"github.com/tfwitness/tfwitness/internal/tf/graph"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
	"github.com/tfwitness/tfwitness/internal/why/source"
)

// whyDataSourceResultChanges returns why an attribute of a data source has a new value, or one that is not known yet.
func (a *analysis) whyDataSourceResultChanges(lookup *plan.Instance, attribute []cty.Value) []causeLink {
	now, _ := source.PartAt(lookup.Planned(), attribute)
	before, _ := source.PartAt(lookup.Stored(), attribute)
	isUnchanged := source.Same(now, before) || !lookup.Stored().IsKnown() && now.IsWhollyKnown()
	if isUnchanged {
		return nil
	}
	if explained := a.explanations[lookup]; explained != nil {
		return explained.whole
	}
	explained := &explanation{}
	a.explanations[lookup] = explained
	explained.whole = a.whyDataSourceArgumentsChange(lookup)
	switch {
	case lookup.Action == plan.Read && lookup.Reason != plan.ArgumentsUnknown:
		explained.whole = append(a.whyDeferred(lookup), explained.whole...)
	case len(explained.whole) == 0 && lookup.Action != plan.Read:
		explained.whole = a.linkToCauseInOwnBlock(Cause{Kind: finding.CauseLookupChanged}, lookup)
	}
	return explained.whole
}

// whyDataSourceArgumentsChange returns the causes of the changes in a data source's own arguments.
func (a *analysis) whyDataSourceArgumentsChange(lookup *plan.Instance) []causeLink {
	block := a.Today.Block(lookup)
	if block == nil {
		return nil
	}
	var links []causeLink
	if earlier := a.before.Block(lookup); earlier != nil {
		links = a.causesBehindOrigins(a.tracerAgainst(a.before).TraceBlock(block, earlier, lookup.Addr.Block()))
	}
	if len(links) == 0 && lookup.Reason == plan.ArgumentsUnknown {
		links = a.causesBehindOrigins(a.tracerAgainst(nil).TraceBlock(block, nil, lookup.Addr.Block()))
	}
	if !lookup.Stored().IsKnown() {
		return append(links, a.recentEditsOfDataSource(lookup)...)
	}
	// The state holds the arguments that the data source was last read with, and no API can have changed those.
	for _, difference := range lookup.ChangesSinceState() {
		argument := a.newArgument(lookup, difference)
		if !difference.Want.IsWhollyKnown() || argument.Place.Block == nil || difference.Class == compare.Cosmetic {
			continue
		}
		argument.Sources = a.tracerAgainst(nil).TraceSlot(argument.Place.Slot, source.Slot{}, lookup.Addr.Block())
		switch edits := a.recentEdits(argument); {
		case len(edits) > 0:
			links = append(links, edits...)
		case argument.isWritten() && len(a.causesFromOtherChanges(argument)) == 0:
			links = append(links, a.locateEdit(argument, Evidence{Kind: FromLackOfAPI})...)
		}
	}
	return links
}

// recentEditsOfDataSource returns the edits of a data source whose last result is not known. Only the revision of --since
// and an edit that is not committed can be trusted then.
func (a *analysis) recentEditsOfDataSource(lookup *plan.Instance) []causeLink {
	for version, evidence := range a.recentRevisionsToCompare() {
		if now, then := a.Today.Block(lookup), version.Block(lookup); now != nil && then != nil {
			return a.editLinks(onlyEdits(a.tracerAgainst(version).TraceBlock(now, then, lookup.Addr.Block())), evidence)
		}
		break
	}
	return nil
}

// dataSourcesWithUnknownLastResult returns the addresses of the data sources that an argument is made from, and whose
// last results are not known.
func (a *analysis) dataSourcesWithUnknownLastResult(argument *Argument) []string {
	var addresses []string
	for _, origin := range argument.Sources {
		if lookup := a.byAddress[origin.Instance]; lookup != nil && !lookup.IsManaged() && !lookup.Stored().IsKnown() {
			addresses = append(addresses, lookup.Address)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(addresses)))
}

// editsOfDataSourcesWithUnknownLastResult returns the edits of the data sources that dataSourcesWithUnknownLastResult
// lists.
func (a *analysis) editsOfDataSourcesWithUnknownLastResult(argument *Argument) []causeLink {
	var links []causeLink
	for _, origin := range argument.Sources {
		if lookup := a.byAddress[origin.Instance]; lookup != nil && !lookup.IsManaged() && !lookup.Stored().IsKnown() {
			links = append(links, a.whyDataSourceArgumentsChange(lookup)...)
		}
	}
	return links
}

// whyDeferred returns why a data source whose arguments are known waits for the apply. The engine puts the read off
// if a change is pending in a resource that the data source refers to directly, or in what a depends_on names.
func (a *analysis) whyDeferred(lookup *plan.Instance) []causeLink {
	frame, resource := a.Today.Resource(lookup.Addr)
	if resource == nil {
		return nil
	}
	arguments := slices.DeleteFunc(config.Expressions(resource.Body), func(expr hcl.Expression) bool {
		return len(resource.DependsOn) > 0 && expr.Range().Overlaps(resource.DependsOn[0].Range())
	})
	if pending := a.changingInstancesNamedBy(frame, arguments, false); len(pending) > 0 {
		return a.linksThroughEachInstance(pending)
	}
	dependsOn := resource.DependsOn
	for holder := frame; holder != nil; holder = holder.Caller {
		if pending := a.changingInstancesNamedBy(holder, dependsOn, true); len(pending) > 0 {
			like := Cause{Kind: finding.CauseDeferredRead, At: a.dependsOnRange(dependsOn[0]), Subject: holder.Module.Address().String()}
			deferral := a.findOrAddCause(like)
			deferral.Others = appendOnce(deferral.Others, lookup.Addr.Block())
			deferral.WaitsFor = appendOnce(deferral.WaitsFor, pending[0].Addr.Block())
			return []causeLink{{cause: deferral}}
		}
		if holder.Caller != nil {
			dependsOn = holder.Module.Call.DependsOn
		}
	}
	// A data source with conditions waits for everything that it depends on, however indirectly.
	return a.linksThroughEachInstance(a.changingInstancesNamedBy(frame, arguments, true))
}

func appendOnce(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// dependsOnRange returns the line of a depends_on argument, given its first element, which may be on a later line.
func (a *analysis) dependsOnRange(first hcl.Expression) hcl.Range {
	at := first.Range()
	if file := a.Project.Tree.Files[at.Filename]; file != nil && at.Start.Byte <= len(file.Bytes) {
		before := file.Bytes[:at.Start.Byte]
		if start := bytes.LastIndex(before, []byte("depends_on")); start >= 0 {
			at.Start.Line -= bytes.Count(before[start:], []byte("\n"))
			at.Start.Byte = start
		}
	}
	return at
}

func (a *analysis) linksThroughEachInstance(pending []*plan.Instance) []causeLink {
	var links []causeLink
	for _, instance := range pending[:min(len(pending), maxFollowed)] {
		links = append(links, linksThroughInstance(instance, a.explainInstance(instance).links())...)
	}
	return links
}

// changingInstancesNamedBy returns the changing instances of the managed resources that some expressions of a module name.
// With isTransitive, it also counts those behind variables, local values and outputs, and all those in a module that is
// named.
func (a *analysis) changingInstancesNamedBy(frame *eval.Frame, exprs []hcl.Expression, isTransitive bool) []*plan.Instance {
	var blocks []string
	for _, expr := range exprs {
		for _, reference := range expr.Variables() {
			ref := addrs.ParseRef(reference)
			if isManaged := ref.Resource.Mode == addrs.Managed; isManaged || isTransitive && ref.Kind == addrs.ModuleCall {
				blocks = append(blocks, frame.Module.Address().Qualify(ref.ReferencedAddress()))
			}
		}
	}
	upstream := map[*config.Resource]bool{}
	if isTransitive {
		scope := graph.Scope{Module: frame.Module}
		for _, resource := range scope.Dependencies(exprs...).Resources {
			upstream[resource] = true
		}
	}
	var pending []*plan.Instance
	for _, block := range a.changingBlocks() {
		isNamed := slices.ContainsFunc(blocks, func(address string) bool { return isWithin(block[0], address) })
		if isNamed || upstream[a.resourceOf(block[0])] {
			pending = append(pending, block[:min(len(block), maxFollowed)]...)
		}
	}
	return pending
}

// listChangingBlocks groups the managed instances that have an action by their resource block.
func (a *analysis) listChangingBlocks() [][]*plan.Instance {
	var blocks [][]*plan.Instance
	positions := map[string]int{}
	for _, instance := range a.Project.Plan.Instances {
		if !instance.IsManaged() || instance.Action == plan.NoOp {
			continue
		}
		address := instance.Addr.Block()
		if _, isListed := positions[address]; !isListed {
			positions[address] = len(blocks)
			blocks = append(blocks, nil)
		}
		blocks[positions[address]] = append(blocks[positions[address]], instance)
	}
	return blocks
}
