package cause

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
	"github.com/tfwitness/tfwitness/internal/why/source"
	"github.com/tfwitness/tfwitness/internal/why/trace"
)

// causesFromUpstreamChanges returns the root causes of the upstream changes that give an argument its new value, such as
// the replacement of a resource whose id the argument refers to.
func (a *rootCauseAnalysis) causesFromUpstreamChanges(argument *ChangedArgument) []linkToRootCause {
	instance := argument.Instance
	if argument.Place.Block == nil {
		return nil
	}
	var origins []*trace.ValueOrigin
	if earlier := a.before.BlockOfInstance(instance); earlier != nil {
		now, then, _ := argument.Place.MatchWithEarlierBlock(earlier)
		origins = a.tracerOfChangesSinceConfigVersion(a.before).TraceArgumentOrNestedBlocks(now, then, instance.Addr.ResourceBlockAddress())
	}
	if argument.isUnsetOrEmptyMapInConfig() && len(origins) == 0 {
		origins = a.differencesInProviderBlock(a.before, argument)
	}
	links := a.causesOfChangesAtValueOrigins(origins)
	if len(links) == 0 && !argument.Place.Written.IsWhollyKnown() {
		// The argument's planned value is unknown, but no upstream change was found to explain that, because some
		// expression could not be evaluated. Fall back to blaming every changing resource that the argument's value
		// depends on.
		links = a.causesOfChangesAtValueOrigins(argument.Sources)
	}
	for _, l := range links {
		if l.parent != nil && !slices.Contains(argument.Follows, l.parent) && len(argument.Follows) < maxFollowed {
			argument.Follows = append(argument.Follows, l.parent)
		}
	}
	return links
}

// maxFollowed limits how many upstream resource instances are recorded as the reason for one changed argument.
const maxFollowed = 20

// causesOfChangesAtValueOrigins takes the places that a value comes from, and returns the root causes of their changes. It
// considers only attributes of resources and data sources, and calls of functions such as timestamp().
func (a *rootCauseAnalysis) causesOfChangesAtValueOrigins(origins []*trace.ValueOrigin) []linkToRootCause {
	var links []linkToRootCause
	seen := map[linkToRootCause]bool{}
	perCause := map[*Cause]int{}
	for _, origin := range origins {
		for _, l := range a.causesOfChangeAtValueOrigin(origin) {
			if !seen[l] && perCause[l.cause] < maxFollowed {
				seen[l] = true
				perCause[l.cause]++
				links = append(links, l)
			}
		}
	}
	return links
}

func (a *rootCauseAnalysis) causesOfChangeAtValueOrigin(origin *trace.ValueOrigin) []linkToRootCause {
	upstream := a.byAddress[origin.Instance]
	switch {
	case origin.Kind == trace.AlwaysNew:
		return []linkToRootCause{{cause: a.findOrAddCause(Cause{Kind: finding.CauseAlwaysNew, At: origin.At, Origin: origin})}}
	case origin.Kind != trace.Object || upstream == nil:
		return nil
	case upstream.IsManaged():
		return a.whyAttributeChanges(upstream, origin.Attribute)
	default:
		return a.whyDataSourceResultChanges(upstream, origin.Attribute)
	}
}

// whyAttributeChanges returns why an attribute of a managed resource changes, as causes for the downstream resources
// that refer to the attribute. If attributePath is empty, a change of any attribute counts.
func (a *rootCauseAnalysis) whyAttributeChanges(upstream *plan.ResourceInstance, attributePath []cty.Value) []linkToRootCause {
	valueIn := func(object cty.Value) cty.Value {
		value, _ := source.NestedValueAtKeys(object, attributePath)
		return value
	}
	if source.AreEqualAfterTypeConversion(valueIn(upstream.PlannedValue()), valueIn(upstream.ValueAfterRefresh())) && upstream.Action != plan.Forget {
		if source.AreEqualAfterTypeConversion(valueIn(upstream.ValueAfterRefresh()), valueIn(upstream.ValueBeforeRefresh())) {
			return nil
		}
		// The plan does not change the referenced attribute of the upstream resource, but the refresh found a new value
		// for it. So report drift in the upstream resource as the cause.
		return a.linkToCauseAtResourceBlock(Cause{Kind: finding.CauseDrift}, upstream)
	}
	explained := a.explainInstance(upstream)
	var path cty.Path
	for _, key := range attributePath {
		path = path.Index(key)
	}
	var own, forcing []linkToRootCause
	for _, argument := range explained.arguments {
		if len(path) > 0 && compare.PathsOverlap(argument.Path, path) {
			own = append(own, argument.links...)
		}
		if argument.Replaces || upstream.Action != plan.Replace {
			forcing = append(forcing, argument.links...)
		}
	}
	if len(own) == 0 {
		// The referenced attribute is not among the upstream resource's changed arguments, so the provider must be
		// recomputing it as a side effect. Use the causes for which the upstream resource is updated or replaced.
		own = slices.Concat(explained.whole, explained.triggers, forcing)
		own = slices.DeleteFunc(own, func(l linkToRootCause) bool { return l.cause.Kind == finding.CauseMoved })
	}
	return copyLinksWithParentInstance(upstream, own)
}

// copyLinksWithParentInstance copies the references to the root causes of one resource instance, parent, for use by a
// resource that depends on it. Each copy records that the change reaches the dependent resource through parent.
func copyLinksWithParentInstance(parent *plan.ResourceInstance, links []linkToRootCause) []linkToRootCause {
	var followed []linkToRootCause
	for _, l := range links {
		if next := (linkToRootCause{cause: l.cause, parent: parent}); !slices.Contains(followed, next) {
			followed = append(followed, next)
		}
	}
	return followed
}

// whyReplaceTriggeredByFired returns the root causes of the changes in the resources that an instance lists in
// replace_triggered_by.
func (a *rootCauseAnalysis) whyReplaceTriggeredByFired(instance *plan.ResourceInstance) []linkToRootCause {
	block := a.Today.BlockOfInstance(instance)
	if block == nil {
		return nil
	}
	var links []linkToRootCause
	for _, expr := range a.resourceBlockOfInstance(instance).ReplaceTriggeredBy {
		for _, origin := range a.tracerOfChangesSinceConfigVersion(nil).TraceExpression(block.Frame, expr) {
			upstream := a.byAddress[origin.Instance]
			switch {
			case upstream == nil || upstream.Action == plan.NoOp:
			case len(origin.Attribute) > 0:
				links = append(links, a.whyAttributeChanges(upstream, origin.Attribute)...)
			default:
				links = append(links, copyLinksWithParentInstance(upstream, a.explainInstance(upstream).allCauseLinks())...)
			}
		}
	}
	return links
}

// causesStatedByTerraformInPlan returns the causes that Terraform itself states in the plan for a resource that is neither
// created nor destroyed: an import, a move, a taint or the -replace option.
func (a *rootCauseAnalysis) causesStatedByTerraformInPlan(instance *plan.ResourceInstance) []linkToRootCause {
	var links []linkToRootCause
	if instance.IsImported {
		links = append(links, a.linkToImportCause(instance)...)
	}
	if instance.IsMoved {
		links = append(links, a.linkToMoveCause(instance)...)
	}
	switch instance.Reason {
	case plan.BecauseTainted:
		return append(links, a.linkToCauseAtResourceBlock(Cause{Kind: finding.CauseTainted}, instance)...)
	case plan.ByRequest:
		return append(links, a.linkToCauseAtResourceBlock(Cause{Kind: finding.CauseRequested}, instance)...)
	default:
		return links
	}
}

func (a *rootCauseAnalysis) linkToImportCause(instance *plan.ResourceInstance) []linkToRootCause {
	like := Cause{Kind: finding.CauseImported}
	for _, block := range a.Project.Tree.Root.Imports {
		if a.fullAddressWithoutKeys(a.Project.Tree.Root, block.To) == instance.Addr.ResourceBlockAddress() {
			like.At = block.DeclRange
			break
		}
	}
	return a.linkToCauseAtResourceBlock(like, instance)
}

func (a *rootCauseAnalysis) linkToMoveCause(instance *plan.ResourceInstance) []linkToRootCause {
	like := Cause{Kind: finding.CauseMoved}
	for module, _ := a.Project.Tree.DeepestLoadedModuleAlongAddress(instance.Addr.Module); module != nil; module = module.Parent {
		for _, block := range module.Moved {
			if to := a.fullAddressWithoutKeys(module, block.To); isInstanceInBlockOrModule(instance, to) && like.Subject == "" {
				like.At = block.DeclRange
				like.Subject = to
			}
		}
	}
	return a.linkToCauseAtResourceBlock(like, instance)
}

// fullAddressWithoutKeys takes the from or to expression of a moved, import or removed block. It returns that address
// with the module's address in front, and without instance keys.
func (a *rootCauseAnalysis) fullAddressWithoutKeys(module *config.Module, expr hcl.Expression) string {
	if expr == nil {
		return ""
	}
	return module.Address().PrefixAddress(addrs.WithoutIndexesAndKeys(strings.Trim(a.Project.Tree.SourceWithoutFormatting(expr.Range()), `"`)))
}

// isInstanceInBlockOrModule reports whether a resource instance belongs to the resource block or module with the given
// address. The address must have no instance keys.
func isInstanceInBlockOrModule(instance *plan.ResourceInstance, address string) bool {
	return address != "" && strings.HasPrefix(instance.Addr.ResourceBlockAddress()+".", address+".")
}
