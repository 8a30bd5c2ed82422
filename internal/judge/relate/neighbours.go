package relate

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/provider/record"
)

const (
	// readsPerWrite and minReads limit how many unchanged resources are read again after an apply. The limit is
	// readsPerWrite for each changed resource, but never less than minReads in total.
	readsPerWrite = 8
	minReads      = 20
	// maxSiblings limits when resources count as related just because their configurations contain the same name. Up to
	// this many resources that share a name probably manage parts of one remote object. If more resources share the
	// name, it is probably the name of a region, a network or a namespace.
	maxSiblings = 20
)

// UnchangedResourcesRelatedToChanges returns the unchanged resources that the run's changes may have affected. Such a
// resource shares an id with a changed resource, refers to one, is referred to by one, or refers to the same object as
// one. The list is limited in length, and omittedCount is the number of loosely related resources that did not fit.
func (i *RelatedResourceIndex) UnchangedResourcesRelatedToChanges() (planCalls []*record.Call, omittedCount int) {
	x := i.load()
	type group struct {
		written *indexedResource
		members []*indexedResource
	}
	var near, siblings []group
	writes, taken := 0, map[**indexedResource]bool{}
	add := func(groups *[]group, written *indexedResource, members []*indexedResource) {
		// members is a group of resources that are linked by one id or name. Add each group only once, because
		// thousands of changed resources can be linked to the same large group.
		if len(members) > 0 && !taken[&members[0]] {
			taken[&members[0]] = true
			*groups = append(*groups, group{written, members})
		}
	}
	for _, r := range x.all {
		if r.untouched {
			continue
		}
		writes++
		for _, members := range x.resourceGroupsLinkedByIDOrName(r) {
			add(&near, r, members)
		}
		for _, mention := range r.mentions {
			members := x.byMention[mention]
			if len(x.byIdentifier[mention]) == 0 && slices.Contains(r.required, mention) {
				members = x.byRequired[mention]
			} else if len(x.byIdentifier[mention]) == 0 {
				continue
			}
			if len(members) <= maxSiblings {
				add(&siblings, r, members)
			}
		}
	}
	smallestFirst := func(a, b group) int { return len(a.members) - len(b.members) }
	slices.SortStableFunc(near, smallestFirst)
	slices.SortStableFunc(siblings, smallestFirst)
	seen := map[*indexedResource]bool{}
	for _, g := range append(near, siblings...) {
		for _, member := range g.members {
			if member.untouched && member.isDifferentResourceOfSameProvider(g.written) && !seen[member] {
				seen[member] = true
				planCalls = append(planCalls, member.call)
			}
		}
	}
	budget := min(len(planCalls), max(minReads, readsPerWrite*writes))
	return planCalls[:budget], len(planCalls) - budget
}
