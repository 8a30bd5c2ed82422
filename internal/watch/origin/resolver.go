// Package origin finds which resource a provider call was about. The provider protocol carries no resource addresses,
// so the package compares the values in the call with the state and the configuration files. If several resources
// match, it returns all of them and does not guess.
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

// PossibleResourcesOfProviderCall lists the resource instances that a provider call may have been about. Its slices may
// be shared, and must not be changed.
type PossibleResourcesOfProviderCall struct {
	// Addresses lists the possible resource addresses, and has exactly one if the resource was identified. An
	// address lacks its instance keys if the state could not supply them.
	Addresses []string
	// Blocks holds the resource blocks in the configuration that declare the resources listed in Addresses.
	Blocks []ResourceBlock
	// Sensitive holds the attribute paths that the state marks as sensitive.
	Sensitive []cty.Path
	// InState is true if the resource addresses in Addresses were found in the Terraform state. Tainted is true if the
	// state marks one of those resource instances as tainted.
	InState, Tainted bool
}

// Address is the resource's address, or "" if that is not known.
func (o PossibleResourcesOfProviderCall) Address() string {
	if len(o.Addresses) == 1 {
		return o.Addresses[0]
	}
	return ""
}

type resourceTypeKey struct {
	mode protocol.SchemaKind
	name string
}

// CallToResourceResolver finds which resource each provider call was about. It is safe for concurrent use.
type CallToResourceResolver struct {
	tree  *config.ModuleTree
	types map[resourceTypeKey]*resourceBlocksOfOneType
	calls []*record.Call
	state func() *indexedState

	mu      sync.Mutex
	origins map[*record.Call]PossibleResourcesOfProviderCall
	// creations maps each resource type to the apply calls that created a resource of that type. byConfig indexes the
	// same calls by their encoded configuration. appliedWith caches the decoded configuration of each of those calls.
	creations   map[string][]*record.Call
	byConfig    map[*pb.DynamicValue][]*record.Call
	appliedWith map[*record.Call]cty.Value
}

// NewResolver returns a resolver for a run's provider calls. pullState returns the state, or nil if it is not
// available. It is called at most once, when the state is first needed.
func NewResolver(tree *config.ModuleTree, calls []*record.Call, pullState func() []byte) *CallToResourceResolver {
	r := &CallToResourceResolver{
		tree: tree, types: map[resourceTypeKey]*resourceBlocksOfOneType{}, calls: calls, origins: map[*record.Call]PossibleResourcesOfProviderCall{},
		state: sync.OnceValue(func() *indexedState { return parseState(pullState()) }),
	}
	byType := map[resourceTypeKey][]ResourceBlock{}
	for module := range tree.Root.SelfAndDescendants() {
		for _, resource := range module.Resources {
			key := resourceTypeKey{resource.ProviderSchemaKind(), resource.Type}
			byType[key] = append(byType[key], ResourceBlock{module, resource})
		}
	}
	for key, blocks := range byType {
		r.types[key] = newBlocksOfType(blocks)
	}
	return r
}

// ResourcesOfCall returns the resources that a provider call may have been about. The result is empty for a call that
// concerns no resource.
func (r *CallToResourceResolver) ResourcesOfCall(call *record.Call) PossibleResourcesOfProviderCall {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.cachedResourcesOfCall(call)
}

func (r *CallToResourceResolver) cachedResourcesOfCall(call *record.Call) PossibleResourcesOfProviderCall {
	origin, known := r.origins[call]
	if !known {
		origin = r.identifyResourcesOfCall(call)
		r.origins[call] = origin
	}
	return origin
}

func (r *CallToResourceResolver) identifyResourcesOfCall(call *record.Call) PossibleResourcesOfProviderCall {
	values, _ := call.DecodeValues()
	if values.Schema != nil && call.ResourceMode() == protocol.Managed {
		if origin := r.identifyResourceFromState(call, values); len(origin.Addresses) > 0 {
			return origin
		}
		if origin := r.identifyResourceFromCreateCall(call, values); len(origin.Addresses) > 0 {
			return origin
		}
	}
	// Give up if the call carries no configuration, as in a destroy or a refresh. Such a call must not be matched to a
	// resource block, because the resource's own block may have been removed from the configuration.
	if call.DestroysObject() {
		return PossibleResourcesOfProviderCall{}
	}
	makers := r.blocksWithTypeOf(call).blocksThatCouldProduceConfig(values.Schema, values.Config)
	return PossibleResourcesOfProviderCall{Addresses: makers.addresses, Blocks: makers.blocks}
}

// BlocksOfSameType returns every block in the configuration that has the call's resource type.
func (r *CallToResourceResolver) BlocksOfSameType(call *record.Call) []ResourceBlock {
	return r.blocksWithTypeOf(call).blocks
}

func (r *CallToResourceResolver) blocksWithTypeOf(call *record.Call) *resourceBlocksOfOneType {
	if blocks := r.types[resourceTypeKey{call.ResourceMode(), call.Type}]; blocks != nil {
		return blocks
	}
	return newBlocksOfType(nil)
}

// filterOrKeepAllIfNonePasses returns the items that pass the test, or all the items if none does.
func filterOrKeepAllIfNonePasses[T any](all []T, passes func(T) bool) []T {
	if kept := slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !passes(item) }); len(kept) > 0 {
		return kept
	}
	return all
}

func (r *CallToResourceResolver) identifyResourceFromState(call *record.Call, values record.DecodedCallValues) PossibleResourcesOfProviderCall {
	object := values.Prior
	if call.RPC == protocol.Apply && !values.Result.IsNull() {
		object = values.Result
	}
	if object.IsNull() {
		return PossibleResourcesOfProviderCall{}
	}
	blocks := r.blocksWithTypeOf(call).byBlockKey
	entries := r.state().instancesMatchingRemoteObject(call.Type, values.Schema, object)
	if len(entries) > 1 {
		entries = filterOrKeepAllIfNonePasses(entries, func(entry *stateInstance) bool {
			block, found := blocks[entry.resourceBlockKey]
			return found && block.CouldEvaluateTo(values.Schema, values.Config)
		})
	}
	// To identify the resource of a plan call, compare the planned values with the state, instead of the prior values.
	// If two resources manage the same remote object, their prior values are identical after a refresh, but their
	// planned values still differ.
	if call.RPC == protocol.Plan {
		object = values.Result
	}
	if len(entries) > 1 {
		entries = filterOrKeepAllIfNonePasses(entries, func(entry *stateInstance) bool {
			return compare.EqualIgnoringUnknownAndEmpty(object, entry.decodeAttributes(values.Schema))
		})
	}
	var origin PossibleResourcesOfProviderCall
	for _, entry := range entries {
		block, found := blocks[entry.resourceBlockKey]
		if !found && !call.DestroysObject() {
			// The configuration has no block at the address that the state gives. The resource is probably being moved
			// and the state still has its old address, so leave the resource unidentified.
			return PossibleResourcesOfProviderCall{}
		}
		origin.Addresses = append(origin.Addresses, entry.address)
		origin.Sensitive = append(origin.Sensitive, entry.sensitive...)
		origin.InState = true
		origin.Tainted = origin.Tainted || entry.tainted
		if found && !slices.Contains(origin.Blocks, block) {
			origin.Blocks = append(origin.Blocks, block)
		}
	}
	origin.Addresses = sortedUnique(origin.Addresses)
	return origin
}

// identifyResourceFromCreateCall identifies the resource of a plan call for a new object, which has no id yet. It looks
// for the apply call that created an object with the same configuration.
func (r *CallToResourceResolver) identifyResourceFromCreateCall(call *record.Call, values record.DecodedCallValues) PossibleResourcesOfProviderCall {
	if call.RPC != protocol.Plan || !call.CreatesObject() {
		return PossibleResourcesOfProviderCall{}
	}
	r.indexCreateCalls()
	applies := r.byConfig[call.Config]
	if len(applies) == 0 {
		applies = slices.DeleteFunc(slices.Clone(r.creations[call.Type]), func(apply *record.Call) bool {
			return !compare.EqualIgnoringUnknownAndEmpty(values.Config, r.decodedConfigOfApplyCall(apply))
		})
	}
	var merged PossibleResourcesOfProviderCall
	for _, apply := range applies {
		if apply.Type == call.Type {
			merged = MergePossibleResourcesOfCalls(merged, r.cachedResourcesOfCall(apply))
		}
	}
	return merged
}

func (r *CallToResourceResolver) indexCreateCalls() {
	if r.creations != nil {
		return
	}
	r.creations = map[string][]*record.Call{}
	r.byConfig = map[*pb.DynamicValue][]*record.Call{}
	r.appliedWith = map[*record.Call]cty.Value{}
	for _, call := range r.calls {
		if call.RPC == protocol.Apply && call.CreatesObject() {
			r.creations[call.Type], r.byConfig[call.Config] = append(r.creations[call.Type], call), append(r.byConfig[call.Config], call)
		}
	}
}

func (r *CallToResourceResolver) decodedConfigOfApplyCall(apply *record.Call) cty.Value {
	if _, known := r.appliedWith[apply]; !known {
		r.appliedWith[apply] = compare.Absent
		if values, err := apply.DecodeValues(); err == nil {
			r.appliedWith[apply] = values.Config
		}
	}
	return r.appliedWith[apply]
}

func sortedUnique(texts []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(texts)))
}

// MergePossibleResourcesOfCalls returns the union of two sets of candidate resources. It is used for something, such as
// an API warning, that may belong to either of two provider calls.
func MergePossibleResourcesOfCalls(a, b PossibleResourcesOfProviderCall) PossibleResourcesOfProviderCall {
	merged := PossibleResourcesOfProviderCall{
		Addresses: sortedUnique(slices.Concat(a.Addresses, b.Addresses)),
		Blocks:    slices.Clone(a.Blocks),
		Sensitive: slices.Concat(a.Sensitive, b.Sensitive),
	}
	for _, block := range b.Blocks {
		if !slices.Contains(merged.Blocks, block) {
			merged.Blocks = append(merged.Blocks, block)
		}
	}
	return merged
}
