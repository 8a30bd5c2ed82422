package relate

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/provider/record"
)

const (
	// readsPerWrite keeps the reads in proportion to the change, and minReads gives a small change room.
	readsPerWrite = 8
	minReads      = 20
	// maxSiblings is the most resources that are taken to be about one object because they name the
	// same thing. More than that share a region, a network or a namespace, and not an object.
	maxSiblings = 20
)

// Neighbours returns the untouched resources that the run's writes may have undone: those that
// share an identifier with a written one, refer to it or are referred to by it, and those that
// refer to the same object. left counts the ones beyond the budget, which are the loosest.
func (i *Index) Neighbours() (neighbours []*record.Call, left int) {
	x := i.load()
	type group struct {
		written *resource
		members []*resource
	}
	var near, siblings []group
	writes, taken := 0, map[**resource]bool{}
	add := func(groups *[]group, written *resource, members []*resource) {
		// Thousands of writes can lead to one large group.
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
			if member.untouched && member.isPeerOf(g.written) && !seen[member] {
				seen[member] = true
				neighbours = append(neighbours, member.call)
			}
		}
	}
	budget := min(len(neighbours), max(minReads, readsPerWrite*writes))
	return neighbours[:budget], len(neighbours) - budget
}
