package cause

import (
	"bytes"
	"path"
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
func (a *rootCauseAnalysis) whyDataSourceResultChanges(dataSource *plan.ResourceInstance, attributePath []cty.Value) []linkToRootCause {
	now, _ := source.NestedValueAtKeys(dataSource.PlannedValue(), attributePath)
	before, _ := source.NestedValueAtKeys(dataSource.ValueBeforeRefresh(), attributePath)
	isUnchanged := source.AreEqualAfterTypeConversion(now, before) || !dataSource.ValueBeforeRefresh().IsKnown() && now.IsWhollyKnown()
	if isUnchanged {
		return nil
	}
	if explained := a.explanations[dataSource]; explained != nil {
		return explained.whole
	}
	explained := &instanceChangeExplanation{}
	a.explanations[dataSource] = explained
	explained.whole = a.whyDataSourceArgumentsChange(dataSource)
	switch {
	case dataSource.Action == plan.Read && dataSource.Reason != plan.ArgumentsUnknown:
		explained.whole = append(a.whyDataSourceReadIsDeferred(dataSource), explained.whole...)
	case len(explained.whole) == 0 && dataSource.Action != plan.Read:
		explained.whole = a.linkToCauseAtResourceBlock(Cause{Kind: finding.CauseLookupChanged}, dataSource)
	}
	return explained.whole
}

// whyDataSourceArgumentsChange returns the causes of the changes in a data source's own arguments.
func (a *rootCauseAnalysis) whyDataSourceArgumentsChange(dataSource *plan.ResourceInstance) []linkToRootCause {
	block := a.Today.BlockOfInstance(dataSource)
	if block == nil {
		return nil
	}
	var links []linkToRootCause
	if earlier := a.before.BlockOfInstance(dataSource); earlier != nil {
		links = a.causesOfChangesAtValueOrigins(a.tracerOfChangesSinceConfigVersion(a.before).TraceBlock(block, earlier, dataSource.Addr.ResourceBlockAddress()))
	}
	if len(links) == 0 && dataSource.Reason == plan.ArgumentsUnknown {
		links = a.causesOfChangesAtValueOrigins(a.tracerOfChangesSinceConfigVersion(nil).TraceBlock(block, nil, dataSource.Addr.ResourceBlockAddress()))
	}
	if !dataSource.ValueBeforeRefresh().IsKnown() {
		return append(links, a.recentEditsOfDataSource(dataSource)...)
	}
	// The state holds the arguments with which the data source was last read. An API cannot change those, so a
	// difference comes from an edit or from an upstream change.
	for _, difference := range dataSource.DriftFromStoredState() {
		argument := a.newArgument(dataSource, difference)
		if !difference.Want.IsWhollyKnown() || argument.Place.Block == nil || difference.Class == compare.Cosmetic {
			continue
		}
		argument.Sources = a.tracerOfChangesSinceConfigVersion(nil).TraceArgumentOrNestedBlocks(argument.Place.Slot, source.Slot{}, dataSource.Addr.ResourceBlockAddress())
		switch edits := a.recentUnappliedEdits(argument); {
		case len(edits) > 0:
			links = append(links, edits...)
		case argument.isSetInConfig() && len(a.causesFromUpstreamChanges(argument)) == 0:
			links = append(links, a.locateEditOfArgument(argument, Evidence{Kind: FromLackOfAPI})...)
		}
	}
	return links
}

// recentEditsOfDataSource returns the recent edits of a data source's block, for a data source whose result from the
// previous run is not known. It compares the block only with the Git revision named by --since, or with HEAD if there
// is none. Older commits are not searched, because without the previous result nothing shows which of them was applied.
func (a *rootCauseAnalysis) recentEditsOfDataSource(dataSource *plan.ResourceInstance) []linkToRootCause {
	for version, evidence := range a.recentRevisionsToCompare() {
		if now, then := a.Today.BlockOfInstance(dataSource), version.BlockOfInstance(dataSource); now != nil && then != nil {
			return a.linksToEditCauses(
				filterOriginsThatAreEdits(a.tracerOfChangesSinceConfigVersion(version).TraceBlock(now, then, dataSource.Addr.ResourceBlockAddress())),
				evidence,
			)
		}
		break
	}
	return nil
}

// dataSourcesWithUnknownLastResult returns the addresses of the data sources that an argument's value depends on, and
// whose results from the previous run are not known.
func (a *rootCauseAnalysis) dataSourcesWithUnknownLastResult(argument *ChangedArgument) []string {
	var addresses []string
	for _, origin := range argument.Sources {
		if lookup := a.byAddress[origin.Instance]; lookup != nil && !lookup.IsManaged() && !lookup.ValueBeforeRefresh().IsKnown() {
			addresses = append(addresses, lookup.Address)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(addresses)))
}

// editsOfDataSourcesWithUnknownLastResult finds the data sources that an argument's value depends on, and whose results
// from the previous run are not known. It returns the causes of the changes in those data sources' own arguments.
func (a *rootCauseAnalysis) editsOfDataSourcesWithUnknownLastResult(argument *ChangedArgument) []linkToRootCause {
	var links []linkToRootCause
	for _, origin := range argument.Sources {
		if lookup := a.byAddress[origin.Instance]; lookup != nil && !lookup.IsManaged() && !lookup.ValueBeforeRefresh().IsKnown() {
			links = append(links, a.whyDataSourceArgumentsChange(lookup)...)
		}
	}
	return links
}

// whyDataSourceReadIsDeferred returns why the read of a data source is deferred until the apply, although its arguments
// are known. Terraform defers the read if a change is pending in a resource that the data source refers to directly, or
// in anything that a depends_on lists.
func (a *rootCauseAnalysis) whyDataSourceReadIsDeferred(dataSource *plan.ResourceInstance) []linkToRootCause {
	frame, resource := a.Today.FindModuleAndResourceBlock(dataSource.Addr)
	if resource == nil {
		return nil
	}
	arguments := slices.DeleteFunc(config.AllExpressionsInBody(resource.Body), func(expr hcl.Expression) bool {
		return len(resource.DependsOn) > 0 && expr.Range().Overlaps(resource.DependsOn[0].Range())
	})
	if pending := a.changingInstancesReferencedBy(frame, arguments, false); len(pending) > 0 {
		return a.causesOfUpstreamInstanceChanges(pending)
	}
	dependsOn := resource.DependsOn
	for holder := frame; holder != nil; holder = holder.Caller {
		if pending := a.changingInstancesReferencedBy(holder, dependsOn, true); len(pending) > 0 {
			like := Cause{Kind: finding.CauseDeferredRead, At: a.dependsOnRange(dependsOn[0]), Subject: holder.Module.Address().String()}
			deferral := a.findOrAddCause(like)
			for i, dependency := range dependsOn {
				if len(a.changingInstancesReferencedBy(holder, dependsOn[i:i+1], true)) > 0 && !slices.Contains(deferral.PendingDependencies, dependency.Range()) {
					deferral.PendingDependencies = append(deferral.PendingDependencies, dependency.Range())
				}
			}
			if at := slices.IndexFunc(pending, func(changing *plan.ResourceInstance) bool {
				return a.dataSourceReadsObjectOfResource(dataSource, changing)
			}); at >= 0 {
				deferral.ReadsFrom = pending[at].Address
			}
			deferral.Others = appendIfAbsent(deferral.Others, dataSource.Addr.ResourceBlockAddress())
			deferral.WaitsFor = appendIfAbsent(deferral.WaitsFor, pending[0].Addr.ResourceBlockAddress())
			return []linkToRootCause{{cause: deferral}}
		}
		if holder.Caller != nil {
			dependsOn = holder.Module.Call.DependsOn
		}
	}
	// No depends_on or direct reference explains why the read of the data source is deferred, so assume that the data
	// source has a precondition or postcondition. Terraform then defers the read if any of its dependencies changes,
	// even an indirect one.
	return a.causesOfUpstreamInstanceChanges(a.changingInstancesReferencedBy(frame, arguments, true))
}

// dataSourceReadsObjectOfResource reports whether a data source reads the remote object that a resource manages. It
// does if one of its string arguments equals the resource's id, its arn, or its attribute of the same name. Arguments
// that only give a location, such as region, are ignored.
func (a *rootCauseAnalysis) dataSourceReadsObjectOfResource(dataSource, resource *plan.ResourceInstance) bool {
	block := a.Today.BlockOfInstance(dataSource)
	return block != nil && slices.ContainsFunc(block.ArgumentAndBlockTypeNames(), func(name string) bool {
		asked := block.ValueOfArgumentOrBlockType(name)
		if asked.Type() != cty.String || !compare.IsKnownNonNull(asked) || slices.Contains(placeArguments, name) {
			return false
		}
		return slices.ContainsFunc([]string{name, "id", "arn"}, func(attribute string) bool {
			held := source.ElementOrAttributeAtKey(resource.PlannedValue(), cty.StringVal(attribute))
			// Compare the two strings as cleaned paths, so that file names such as "./a.txt" and "a.txt" count
			// as equal.
			return held.Type() == cty.String && compare.IsKnownNonNull(held) && path.Clean(held.AsString()) == path.Clean(asked.AsString())
		})
	})
}

func appendIfAbsent(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// dependsOnRange returns a source range that starts at the depends_on keyword, given the first element of its list.
// That element may be on a later line than the keyword.
func (a *rootCauseAnalysis) dependsOnRange(firstElement hcl.Expression) hcl.Range {
	at := firstElement.Range()
	if file := a.Project.Tree.Files[at.Filename]; file != nil && at.Start.Byte <= len(file.Bytes) {
		before := file.Bytes[:at.Start.Byte]
		if start := bytes.LastIndex(before, []byte("depends_on")); start >= 0 {
			at.Start.Line -= bytes.Count(before[start:], []byte("\n"))
			at.Start.Byte = start
		}
	}
	return at
}

func (a *rootCauseAnalysis) causesOfUpstreamInstanceChanges(upstream []*plan.ResourceInstance) []linkToRootCause {
	var links []linkToRootCause
	for _, instance := range upstream[:min(len(upstream), maxFollowed)] {
		links = append(links, copyLinksWithParentInstance(instance, a.explainInstance(instance).allCauseLinks())...)
	}
	return links
}

// changingInstancesReferencedBy returns the managed resource instances that the expressions refer to, and that the plan
// changes. With isTransitive, it also follows references through variables, local values and outputs, and includes
// every changing resource in a referenced module.
func (a *rootCauseAnalysis) changingInstancesReferencedBy(frame *eval.EvaluationFrame, exprs []hcl.Expression, isTransitive bool) []*plan.ResourceInstance {
	var blocks []string
	for _, expr := range exprs {
		for _, reference := range expr.Variables() {
			ref := addrs.ParseRef(reference)
			if isManaged := ref.Resource.Mode == addrs.Managed; isManaged || isTransitive && ref.Kind == addrs.ModuleCall {
				blocks = append(blocks, frame.Module.Address().PrefixAddress(ref.ReferencedAddress()))
			}
		}
	}
	upstream := map[*config.Resource]bool{}
	if isTransitive {
		scope := graph.ReferenceScope{Module: frame.Module}
		for _, resource := range scope.Dependencies(exprs...).Resources {
			upstream[resource] = true
		}
	}
	var pending []*plan.ResourceInstance
	for _, block := range a.changingBlocks() {
		isNamed := slices.ContainsFunc(blocks, func(address string) bool { return isInstanceInBlockOrModule(block[0], address) })
		if isNamed || upstream[a.resourceBlockOfInstance(block[0])] {
			pending = append(pending, block[:min(len(block), maxFollowed)]...)
		}
	}
	return pending
}

// groupChangingInstancesByBlock returns the managed resource instances that the plan changes, grouped by their resource
// block.
func (a *rootCauseAnalysis) groupChangingInstancesByBlock() [][]*plan.ResourceInstance {
	var blocks [][]*plan.ResourceInstance
	positions := map[string]int{}
	for _, instance := range a.Project.Plan.Instances {
		if !instance.IsManaged() || instance.Action == plan.NoOp {
			continue
		}
		address := instance.Addr.ResourceBlockAddress()
		if _, isListed := positions[address]; !isListed {
			positions[address] = len(blocks)
			blocks = append(blocks, nil)
		}
		blocks[positions[address]] = append(blocks[positions[address]], instance)
	}
	return blocks
}
