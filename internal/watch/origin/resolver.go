// Package origin finds which resource a call was about. RPCs carry no address, so it goes by the
// state and by the source, and never guesses.
package origin

import (
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// Origin is what a call may have been about. Its slices may be shared, and must not be changed.
type Origin struct {
	// Addresses has one entry when the resource is known. An entry lacks instance keys where the
	// state could not supply them.
	Addresses []string
	// Blocks are the blocks behind the addresses.
	Blocks []Block
	// Sensitive are the paths that the state marks.
	Sensitive []cty.Path
	// InState is set when the addresses come from the state, and Tainted when it marks one of them.
	InState, Tainted bool
}

// Address is the resource's address, or "" if that is not known.
func (o Origin) Address() string {
	if len(o.Addresses) == 1 {
		return o.Addresses[0]
	}
	return ""
}

type typeKey struct {
	mode protocol.Mode
	name string
}

// Resolver finds origins. It is safe for concurrent use.
type Resolver struct {
	tree  *config.Tree
	types map[typeKey]*blocksOfType
	calls []*record.Call
	state func() *state

	mu      sync.Mutex
	origins map[*record.Call]Origin
	// creations holds the applies that created a resource, by type, and by configuration.
	creations   map[string][]*record.Call
	byConfig    map[*pb.DynamicValue][]*record.Call
	appliedWith map[*record.Call]cty.Value
}

// NewResolver takes the run's calls, and a function that pulls the state. That is called at most
// once, and only if need be; nil from it means that there is no state to be had.
func NewResolver(tree *config.Tree, calls []*record.Call, pull func() []byte) *Resolver {
	r := &Resolver{
		tree: tree, types: map[typeKey]*blocksOfType{}, calls: calls, origins: map[*record.Call]Origin{},
		state: sync.OnceValue(func() *state { return parseState(pull()) }),
	}
	byType := map[typeKey][]Block{}
	for module := range tree.Root.All() {
		for _, resource := range module.Resources {
			key := typeKey{resource.SchemaMode(), resource.Type}
			byType[key] = append(byType[key], Block{module, resource})
		}
	}
	for key, blocks := range byType {
		r.types[key] = newBlocksOfType(blocks)
	}
	return r
}

// Of returns the origin of a call. It is empty for a call about no resource.
func (r *Resolver) Of(call *record.Call) Origin {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.of(call)
}

func (r *Resolver) of(call *record.Call) Origin {
	origin, known := r.origins[call]
	if !known {
		origin = r.resolve(call)
		r.origins[call] = origin
	}
	return origin
}

func (r *Resolver) resolve(call *record.Call) Origin {
	values, _ := call.Values()
	if values.Schema != nil && call.Mode() == protocol.Managed {
		if origin := r.fromState(call, values); len(origin.Addresses) > 0 {
			return origin
		}
		if origin := r.fromCreation(call, values); len(origin.Addresses) > 0 {
			return origin
		}
	}
	// What is being destroyed or only refreshed may no longer have a block at all.
	if call.Destroys() {
		return Origin{}
	}
	makers := r.typeOf(call).makersOf(values.Schema, values.Config)
	return Origin{Addresses: makers.addresses, Blocks: makers.blocks}
}

// BlocksOf returns every block of a call's type.
func (r *Resolver) BlocksOf(call *record.Call) []Block { return r.typeOf(call).blocks }

func (r *Resolver) typeOf(call *record.Call) *blocksOfType {
	if blocks := r.types[typeKey{call.Mode(), call.Type}]; blocks != nil {
		return blocks
	}
	return newBlocksOfType(nil)
}

// narrow keeps what passes the test, unless nothing does.
func narrow[T any](all []T, passes func(T) bool) []T {
	if kept := slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !passes(item) }); len(kept) > 0 {
		return kept
	}
	return all
}

func (r *Resolver) fromState(call *record.Call, values record.Values) Origin {
	object := values.Prior
	if call.RPC == protocol.Apply && !values.Result.IsNull() {
		object = values.Result
	}
	if object.IsNull() {
		return Origin{}
	}
	blocks := r.typeOf(call).byPlace
	entries := r.state().withKey(call.Type, values.Schema, object)
	if len(entries) > 1 {
		entries = narrow(entries, func(entry *stored) bool {
			block, found := blocks[entry.place]
			return found && block.CouldMake(values.Schema, values.Config)
		})
	}
	// A refresh gives each of two resources that manage one object the values of the other. What
	// is planned for one is still its own.
	if call.RPC == protocol.Plan {
		object = values.Result
	}
	if len(entries) > 1 {
		entries = narrow(entries, func(entry *stored) bool { return compare.Alike(object, entry.decode(values.Schema)) })
	}
	var origin Origin
	for _, entry := range entries {
		block, found := blocks[entry.place]
		if !found && !call.Destroys() {
			// The resource is being moved, and the state still has its old address.
			return Origin{}
		}
		origin.Addresses = append(origin.Addresses, entry.address)
		origin.Sensitive = append(origin.Sensitive, entry.sensitive...)
		origin.InState = true
		origin.Tainted = origin.Tainted || entry.tainted
		if found && !slices.Contains(origin.Blocks, block) {
			origin.Blocks = append(origin.Blocks, block)
		}
	}
	slices.Sort(origin.Addresses)
	origin.Addresses = slices.Compact(origin.Addresses)
	return origin
}

// fromCreation ties the plan of a new resource to the apply that went on to create it.
func (r *Resolver) fromCreation(call *record.Call, values record.Values) Origin {
	if call.RPC != protocol.Plan || !call.Creates() {
		return Origin{}
	}
	r.indexCreations()
	applies := r.byConfig[call.Config]
	if len(applies) == 0 {
		applies = slices.DeleteFunc(slices.Clone(r.creations[call.Type]), func(apply *record.Call) bool {
			return !compare.Alike(values.Config, r.configOf(apply))
		})
	}
	var merged Origin
	for _, apply := range applies {
		if apply.Type == call.Type {
			merged = Merge(merged, r.of(apply))
		}
	}
	return merged
}

func (r *Resolver) indexCreations() {
	if r.creations != nil {
		return
	}
	r.creations = map[string][]*record.Call{}
	r.byConfig = map[*pb.DynamicValue][]*record.Call{}
	r.appliedWith = map[*record.Call]cty.Value{}
	for _, call := range r.calls {
		if call.RPC == protocol.Apply && call.Creates() {
			r.creations[call.Type], r.byConfig[call.Config] = append(r.creations[call.Type], call), append(r.byConfig[call.Config], call)
		}
	}
}

func (r *Resolver) configOf(apply *record.Call) cty.Value {
	if _, known := r.appliedWith[apply]; !known {
		r.appliedWith[apply] = compare.Absent
		if values, err := apply.Values(); err == nil {
			r.appliedWith[apply] = values.Config
		}
	}
	return r.appliedWith[apply]
}

// Merge returns an origin that may be either of two.
func Merge(a, b Origin) Origin {
	merged := Origin{Addresses: slices.Concat(a.Addresses, b.Addresses), Blocks: slices.Clone(a.Blocks), Sensitive: slices.Concat(a.Sensitive, b.Sensitive)}
	slices.Sort(merged.Addresses)
	merged.Addresses = slices.Compact(merged.Addresses)
	for _, block := range b.Blocks {
		if !slices.Contains(merged.Blocks, block) {
			merged.Blocks = append(merged.Blocks, block)
		}
	}
	return merged
}
