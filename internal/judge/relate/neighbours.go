package relate

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/provider/record"
)

const (
	// readsPerWrite is how many unchanged resources may be read back for each changed one. minReads is how many
	// may be read in all, however small the change.
	readsPerWrite = 8
	minReads      = 20
	// maxSiblings is the most resources that can mention one name and still be assumed to manage the same object.
	// If more do, the name is probably a region, a network or a namespace.
	maxSiblings = 20
)

// Neighbours returns the unchanged resources that the run's changes may have affected. They share an id with a
// changed resource, refer to it, are referred to by it, or refer to the same object. Their number is limited, and
// left counts the most loosely related ones that were cut.
func (i *Index) Neighbours() (neighbours []*record.Call, left int) {
	x := i.load()
	type group struct {
		written *resource
		members []*resource
	}
	var near, siblings []group
	writes, taken := 0, map[**resource]bool{}
	add := func(groups *[]group, written *resource, members []*resource) {
		// Add each group only once, since thousands of changed resources can be linked to the same large group.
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
		for _, members := range x.linked(r) {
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
	seen := map[*resource]bool{}
	for _, g := range append(near, siblings...) {
		for _, member := range g.members {
			if member.untouched && member.isOtherOfSameProvider(g.written) && !seen[member] {
				seen[member] = true
				neighbours = append(neighbours, member.call)
			}
		}
	}
	budget := min(len(neighbours), max(minReads, readsPerWrite*writes))
	return neighbours[:budget], len(neighbours) - budget
}
