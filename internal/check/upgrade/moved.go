package upgrade

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// refactoringBlocks holds the moved blocks of a module tree, and the removed blocks that keep their objects.
type refactoringBlocks struct {
	moves []movedBlock
	// forgotten holds the full addresses, without instance keys, of the resources and modules that leave the state and
	// are not destroyed.
	forgotten []string
	// movesModuleCallsImplicitly is true if the engine treats the count of a module call like that of a resource.
	movesModuleCallsImplicitly bool
}

type movedBlock struct {
	// module is the address of the module that has the block, without instance keys. from and to are relative to it.
	module   addrs.ModuleInstance
	from, to addrs.Address
}

func readRefactoringBlocks(root *config.Module, dialect config.Dialect) (blocks refactoringBlocks) {
	for module := range root.SelfAndDescendants() {
		for _, moved := range module.Moved {
			from, hasFrom := parseAddress(moved.From)
			to, hasTo := parseAddress(moved.To)
			if hasFrom && hasTo && namesResource(from) == namesResource(to) {
				blocks.moves = append(blocks.moves, movedBlock{module.Address(), from, to})
			}
		}
		for _, removed := range module.Removed {
			if from, isValid := parseAddress(removed.From); isValid && removedBlockKeepsObject(removed, dialect) {
				blocks.forgotten = append(blocks.forgotten, blockAddress(module.Address(), from))
			}
		}
	}
	return blocks
}

func parseAddress(expr hcl.Expression) (address addrs.Address, isValid bool) {
	if expr == nil {
		return address, false
	}
	traversal, diags := hcl.AbsTraversalForExpr(expr)
	if diags.HasErrors() {
		return address, false
	}
	address = addrs.ParseTraversal(traversal)
	return address, namesResource(address) || len(address.Module) > 0
}

func namesResource(address addrs.Address) bool { return address.Ref.Kind == addrs.ResourceBlock }

// removedBlockKeepsObject reports whether a removed block leaves the real object alone. Without a `destroy` argument, OpenTofu
// does so and Terraform does not.
func removedBlockKeepsObject(removed *config.RemovedBlock, dialect config.Dialect) bool {
	if removed.Destroy == nil {
		return dialect == config.OpenTofu
	}
	destroy, isConstant := config.ConstantValue(removed.Destroy)
	return isConstant && destroy.RawEquals(cty.False)
}

// blockAddress returns the full address, without instance keys, of what an address inside a module names.
func blockAddress(module addrs.ModuleInstance, relative addrs.Address) string {
	calls := slices.Concat(module, relative.Module).WithoutInstanceKeys()
	if namesResource(relative) {
		return calls.PrefixAddress(relative.Ref.Resource.String())
	}
	return calls.String()
}

func isAtOrInside(address, outer string) bool { return strings.HasPrefix(address+".", outer+".") }

// mentions reports whether a moved block takes instances away from the resource with the given address.
func (r refactoringBlocks) mentions(resourceAddress string) bool {
	return slices.ContainsFunc(r.moves, func(moved movedBlock) bool {
		return isAtOrInside(resourceAddress, blockAddress(moved.module, moved.from))
	})
}

func (r refactoringBlocks) forgets(instance addrs.ResourceInstance) bool {
	return slices.ContainsFunc(r.forgotten, func(address string) bool { return isAtOrInside(instance.ResourceBlockAddress(), address) })
}

// move returns the address that an instance has after all moved blocks were applied. One block may lead to another.
func (r refactoringBlocks) move(instance addrs.ResourceInstance) (target addrs.ResourceInstance, wasMoved bool) {
	unused := slices.Clone(r.moves)
	for i := 0; i < len(unused); i++ {
		if next, applies := unused[i].apply(instance); applies {
			instance, wasMoved = next, true
			unused = slices.Delete(unused, i, i+1)
			i = -1
		}
	}
	return instance, wasMoved
}

func (m movedBlock) apply(instance addrs.ResourceInstance) (target addrs.ResourceInstance, applies bool) {
	depth := len(m.module)
	if len(instance.Module) < depth+len(m.from.Module) || instance.Module[:depth].WithoutInstanceKeys().String() != m.module.String() {
		return instance, false
	}
	outer, inner := instance.Module[:depth], instance.Module[depth:]
	if namesResource(m.from) {
		return m.applyToResource(instance, outer, inner)
	}
	// A block without instance keys at its ends moves the whole module call, and each instance keeps its key.
	from, to := slices.Clone(m.from.Module), slices.Clone(m.to.Module)
	if last := len(from) - 1; from[last].Key == addrs.NoKey && to[len(to)-1].Key == addrs.NoKey {
		from[last].Key = inner[last].Key
		to[len(to)-1].Key = inner[last].Key
	}
	if inner[:len(from)].String() != from.String() {
		return instance, false
	}
	instance.Module = slices.Concat(outer, to, inner[len(from):])
	return instance, true
}

func (m movedBlock) applyToResource(instance addrs.ResourceInstance, outer, inner addrs.ModuleInstance) (target addrs.ResourceInstance, applies bool) {
	fromKey, toKey := m.from.Ref.InstanceKey(), m.to.Ref.InstanceKey()
	if movesEveryInstance := fromKey == addrs.NoKey && toKey == addrs.NoKey; movesEveryInstance {
		fromKey, toKey = instance.Key, instance.Key
	}
	from := addrs.ResourceInstance{Module: m.from.Module, Resource: m.from.Ref.Resource, Key: fromKey}
	if from.String() != (addrs.ResourceInstance{Module: inner, Resource: instance.Resource, Key: instance.Key}).String() {
		return instance, false
	}
	return addrs.ResourceInstance{Module: slices.Concat(outer, m.to.Module), Resource: m.to.Ref.Resource, Key: toKey}, true
}

// isMovedImplicitly reports whether Terraform moves an instance without a moved block. It does that when a resource gains or
// loses its count, between the address without a key and the one with the key 0.
func (r refactoringBlocks) isMovedImplicitly(from, to addrs.ResourceInstance) bool {
	isSameKey := func(a, b cty.Value, mayGainOrLoseCount bool) bool {
		before, after := addrs.FormatInstanceKey(a), addrs.FormatInstanceKey(b)
		return before == after || mayGainOrLoseCount && before+after == "[0]"
	}
	isSameModule := slices.EqualFunc(from.Module, to.Module, func(a, b addrs.ModuleCallStep) bool {
		return a.Name == b.Name && isSameKey(a.Key, b.Key, r.movesModuleCallsImplicitly)
	})
	return isSameModule && isSameKey(from.Key, to.Key, true)
}
