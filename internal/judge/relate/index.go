// Package relate finds the resources of a Terraform run that may affect each other. For example, it finds the unchanged
// resources that an apply may have altered, and a resource that overwrote another resource's value. It treats resources
// as related if they share an id or a name, and it needs no knowledge of particular resource types.
package relate

import (
	"runtime"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/judge/change"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// maxIdentifier is the length limit for a string to be treated as a possible id or name.
const maxIdentifier = 512

// identifying lists the attributes by which other resources usually refer to a resource. They are looked for at
// the top level and in a metadata block.
var identifying = []string{"id", "arn", "name", "url", "self_link"}

// indexedResource is one resource in the index, with the ids and names through which it may be related to
// other resources.
type indexedResource struct {
	// call is the provider call that planned or applied the resource. It is nil if the resource was read from the JSON
	// of a plan, and address then identifies the resource.
	call    *record.Call
	address string
	// typeName is the resource's type, and provider is the source address of its provider.
	typeName, provider string
	values             func() (record.DecodedCallValues, error)
	// isApplied is set if the run created, updated or destroyed the resource.
	isApplied, isDestroyed, untouched bool
	// identifiers holds the values by which other resources can refer to this resource, such as its id, ARN and name.
	// mentions holds all the strings in the resource's configuration. required holds the values of its required
	// top-level arguments, which usually name its parent object.
	identifiers, mentions, required []string
}

// RelatedResourceIndex finds which of a run's resources are related through shared ids and names. It decodes them all
// on first use, and is safe for concurrent use.
type RelatedResourceIndex struct{ load func() *resourceLookupTables }

type resourceLookupTables struct {
	all                                 []*indexedResource
	byCall                              map[*record.Call]*indexedResource
	byAddress                           map[string]*indexedResource
	byIdentifier, byMention, byRequired map[string][]*indexedResource
}

// NewIndexFromProviderCalls builds an index of the resources that a run applied, destroyed or planned. otherUnchanged
// holds the plan calls of any further resources to include, which the run did not change.
func NewIndexFromProviderCalls(changes change.PlannedAndAppliedChanges, otherUnchanged ...*record.Call) *RelatedResourceIndex {
	return &RelatedResourceIndex{load: sync.OnceValue(func() *resourceLookupTables {
		var all []*indexedResource
		for _, call := range slices.Concat(changes.Applied, changes.Destroyed) {
			all = append(all, newIndexedResourceFromCall(call, false))
		}
		wrote := len(all) > 0
		for _, p := range changes.Planned {
			// Index each resource that the plan leaves unchanged. Index a resource with planned changes only if the run
			// applied nothing, because after an apply such a resource has already been indexed through its apply call.
			if p.ExistsAndHasNoPlannedChange() || !wrote {
				all = append(all, newIndexedResourceFromCall(p.Call, p.ExistsAndHasNoPlannedChange()))
			}
		}
		for _, call := range otherUnchanged {
			all = append(all, newIndexedResourceFromCall(call, true))
		}
		return newResourceLookupTables(all)
	})}
}

func newIndexedResourceFromCall(call *record.Call, isUnchanged bool) *indexedResource {
	return &indexedResource{
		call: call, typeName: call.Type, provider: call.Instance.Provider.Source, values: call.DecodeValues,
		isApplied: call.RPC == protocol.Apply, isDestroyed: call.DestroysObject(), untouched: isUnchanged,
	}
}

func newResourceLookupTables(all []*indexedResource) *resourceLookupTables {
	x := &resourceLookupTables{
		all: all, byCall: map[*record.Call]*indexedResource{}, byAddress: map[string]*indexedResource{},
		byIdentifier: map[string][]*indexedResource{}, byMention: map[string][]*indexedResource{}, byRequired: map[string][]*indexedResource{},
	}
	parallel.ForEach(runtime.GOMAXPROCS(0), all, (*indexedResource).collectIDsAndConfiguredStrings)
	for _, r := range all {
		if r.call != nil {
			x.byCall[r.call] = r
		} else {
			x.byAddress[r.address] = r
		}
		addResourceToIndexUnderKeys(x.byIdentifier, r.identifiers, r)
		addResourceToIndexUnderKeys(x.byMention, r.mentions, r)
		addResourceToIndexUnderKeys(x.byRequired, r.required, r)
	}
	return x
}

func addResourceToIndexUnderKeys(index map[string][]*indexedResource, keys []string, r *indexedResource) {
	for _, key := range keys {
		index[key] = append(index[key], r)
	}
}

func (r *indexedResource) collectIDsAndConfiguredStrings() error {
	v, err := r.values()
	if err != nil {
		return err
	}
	written := v.Config
	if r.isDestroyed {
		written = v.Prior
	}
	for path, leaf := range compare.PrimitiveLeaves(written) {
		if text, ok := asPossibleIDOrName(leaf); ok {
			r.mentions = append(r.mentions, text)
			if len(path) == 1 && v.Schema != nil && v.Schema.FieldsAlongPath(path)[0].Required {
				r.required = append(r.required, text)
			}
		}
	}
	for _, object := range []cty.Value{v.Prior, v.Result} {
		r.identifiers = append(r.identifiers, idsAndNamesOfObject(object)...)
	}
	for _, list := range []*[]string{&r.identifiers, &r.mentions, &r.required} {
		*list = slices.Compact(slices.Sorted(slices.Values(*list)))
	}
	return nil
}

func asPossibleIDOrName(leaf cty.Value) (string, bool) {
	if !compare.IsKnownNonNull(leaf) || leaf.Type() != cty.String {
		return "", false
	}
	return leaf.AsString(), leaf.AsString() != "" && len(leaf.AsString()) <= maxIdentifier
}

func idsAndNamesOfObject(object cty.Value) []string {
	var found []string
	for _, name := range identifying {
		for _, path := range []cty.Path{cty.GetAttrPath(name), cty.GetAttrPath("metadata").IndexInt(0).GetAttr(name)} {
			if text, ok := asPossibleIDOrName(compare.ValueAtPath(object, path)); ok {
				found = append(found, text)
			}
		}
	}
	return found
}

// resourceGroupsLinkedByIDOrName returns the resources that share an id or name with r, refer to r, or are referred to
// by r. There is one group for each linking string, and a group may include r itself.
func (x *resourceLookupTables) resourceGroupsLinkedByIDOrName(r *indexedResource) [][]*indexedResource {
	var groups [][]*indexedResource
	for _, own := range r.identifiers {
		groups = append(groups, x.byIdentifier[own], x.byMention[own])
	}
	for _, mention := range r.mentions {
		groups = append(groups, x.byIdentifier[mention])
	}
	return groups
}

func (r *indexedResource) isDifferentResourceOfSameProvider(other *indexedResource) bool {
	return r != other && r.provider == other.provider
}
