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

// causesFromOtherChanges returns the causes of the other changes that an argument's new value comes from.
func (a *analysis) causesFromOtherChanges(argument *Argument) []causeLink {
	instance := argument.Instance
	if argument.Place.Block == nil {
		return nil
	}
	var origins []*trace.Origin
	if earlier := a.before.Block(instance); earlier != nil {
		now, then, _ := argument.Place.Counterpart(earlier)
		origins = a.tracerAgainst(a.before).TraceSlot(now, then, instance.Addr.Block())
	}
	if argument.isLeftToProvider() && len(origins) == 0 {
		origins = a.differencesInProviderBlock(a.before, argument)
	}
	links := a.causesBehindOrigins(origins)
	if len(links) == 0 && !argument.Place.Written.IsWhollyKnown() {
		// Something on the way could not be evaluated, so every change that the value is made from has to count.
		links = a.causesBehindOrigins(argument.Sources)
	}
	for _, l := range links {
		if l.parent != nil && !slices.Contains(argument.Follows, l.parent) && len(argument.Follows) < maxFollowed {
			argument.Follows = append(argument.Follows, l.parent)
		}
	}
	return links
}

// maxFollowed is the most instances that one argument is said to follow from.
const maxFollowed = 20

// causesBehindOrigins returns the causes behind the origins that are other resources, data sources or functions such as
// timestamp.
func (a *analysis) causesBehindOrigins(origins []*trace.Origin) []causeLink {
	var links []causeLink
	seen := map[causeLink]bool{}
	perCause := map[*Cause]int{}
	for _, origin := range origins {
		for _, l := range a.causesBehindOrigin(origin) {
			if !seen[l] && perCause[l.cause] < maxFollowed {
				seen[l] = true
				perCause[l.cause]++
				links = append(links, l)
			}
		}
	}
	return links
}

func (a *analysis) causesBehindOrigin(origin *trace.Origin) []causeLink {
	upstream := a.byAddress[origin.Instance]
	switch {
	case origin.Kind == trace.AlwaysNew:
		return []causeLink{{cause: a.findOrAddCause(Cause{Kind: finding.CauseAlwaysNew, At: origin.At, Origin: origin})}}
	case origin.Kind != trace.Object || upstream == nil:
		return nil
	case upstream.IsManaged():
		return a.whyAttributeChanges(upstream, origin.Attribute)
	default:
		return a.whyDataSourceResultChanges(upstream, origin.Attribute)
	}
}

// whyAttributeChanges returns the causes of the change of one attribute of a managed instance, for whatever reads it.
// With no attribute, any change of the instance counts.
func (a *analysis) whyAttributeChanges(upstream *plan.Instance, attribute []cty.Value) []causeLink {
	valueIn := func(object cty.Value) cty.Value {
		value, _ := source.PartAt(object, attribute)
		return value
	}
	if source.Same(valueIn(upstream.Planned()), valueIn(upstream.Refreshed())) && upstream.Action != plan.Forget {
		if source.Same(valueIn(upstream.Refreshed()), valueIn(upstream.Stored())) {
			return nil
		}
		// The plan leaves the attribute as it is, but the refresh has found a new value for it.
		return a.linkToCauseInOwnBlock(Cause{Kind: finding.CauseDrift}, upstream)
	}
	explained := a.explainInstance(upstream)
	var path cty.Path
	for _, key := range attribute {
		path = path.Index(key)
	}
	var own, forcing []causeLink
	for _, argument := range explained.arguments {
		if len(path) > 0 && compare.Overlaps(argument.Path, path) {
			own = append(own, argument.links...)
		}
		if argument.Replaces || upstream.Action != plan.Replace {
			forcing = append(forcing, argument.links...)
		}
	}
	if len(own) == 0 {
		// The provider computes the attribute anew, because of whatever changes the instance.
		own = slices.Concat(explained.whole, explained.triggers, forcing)
		own = slices.DeleteFunc(own, func(l causeLink) bool { return l.cause.Kind == finding.CauseMoved })
	}
	return linksThroughInstance(upstream, own)
}

// linksThroughInstance returns the same causes for something that follows from an instance's change.
func linksThroughInstance(parent *plan.Instance, links []causeLink) []causeLink {
	var followed []causeLink
	for _, l := range links {
		if next := (causeLink{cause: l.cause, parent: parent}); !slices.Contains(followed, next) {
			followed = append(followed, next)
		}
	}
	return followed
}

// whyTriggered returns the causes of the changes that an instance's replace_triggered_by names.
func (a *analysis) whyTriggered(instance *plan.Instance) []causeLink {
	block := a.Today.Block(instance)
	if block == nil {
		return nil
	}
	var links []causeLink
	for _, expr := range a.resourceOf(instance).ReplaceTriggeredBy {
		for _, origin := range a.tracerAgainst(nil).TraceExpression(block.Frame, expr) {
			upstream := a.byAddress[origin.Instance]
			switch {
			case upstream == nil || upstream.Action == plan.NoOp:
			case len(origin.Attribute) > 0:
				links = append(links, a.whyAttributeChanges(upstream, origin.Attribute)...)
			default:
				links = append(links, linksThroughInstance(upstream, a.explainInstance(upstream).links())...)
			}
		}
	}
	return links
}

// causesNamedByEngine returns the causes that the engine itself names for an object that stays in the state.
func (a *analysis) causesNamedByEngine(instance *plan.Instance) []causeLink {
	var links []causeLink
	if instance.IsImported {
		links = append(links, a.importLink(instance)...)
	}
	if instance.IsMoved {
		links = append(links, a.moveLink(instance)...)
	}
	switch instance.Reason {
	case plan.BecauseTainted:
		return append(links, a.linkToCauseInOwnBlock(Cause{Kind: finding.CauseTainted}, instance)...)
	case plan.ByRequest:
		return append(links, a.linkToCauseInOwnBlock(Cause{Kind: finding.CauseRequested}, instance)...)
	default:
		return links
	}
}

func (a *analysis) importLink(instance *plan.Instance) []causeLink {
	like := Cause{Kind: finding.CauseImported}
	for _, block := range a.Project.Tree.Root.Imports {
		if a.fullAddressWithoutKeys(a.Project.Tree.Root, block.To) == instance.Addr.Block() {
			like.At = block.DeclRange
			break
		}
	}
	return a.linkToCauseInOwnBlock(like, instance)
}

func (a *analysis) moveLink(instance *plan.Instance) []causeLink {
	like := Cause{Kind: finding.CauseMoved}
	for module, _ := a.Project.Tree.DeepestLoadedModule(instance.Addr.Module); module != nil; module = module.Parent {
		for _, block := range module.Moved {
			if to := a.fullAddressWithoutKeys(module, block.To); isWithin(instance, to) && like.Subject == "" {
				like.At = block.DeclRange
				like.Subject = to
			}
		}
	}
	return a.linkToCauseInOwnBlock(like, instance)
}

// fullAddressWithoutKeys returns the address that a moved, import or removed block of a module names, in full and
// without keys.
func (a *analysis) fullAddressWithoutKeys(module *config.Module, expr hcl.Expression) string {
	if expr == nil {
		return ""
	}
	return module.Address().Qualify(addrs.WithoutKeys(strings.Trim(a.Project.Tree.SourceWithoutFormatting(expr.Range()), `"`)))
}

// isWithin reports whether an address without keys is that of an instance's block, or of a module around it.
func isWithin(instance *plan.Instance, address string) bool {
	return address != "" && strings.HasPrefix(instance.Addr.Block()+".", address+".")
}
