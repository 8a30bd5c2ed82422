package relate

import (
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Planned is a managed resource instance of the engine's plan.
type Planned struct {
	Address, Type, Provider string
	// Values holds the configuration, the refreshed object as Prior, and the planned one as Result. Its schema may be nil.
	Values record.DecodedCallValues
}

// NewForPlan indexes the resources of a plan. It calls list once, when the index is first used.
func NewForPlan(list func() []Planned) *Index {
	return &Index{load: sync.OnceValue(func() *index {
		var all []*resource
		for _, planned := range list() {
			values := func() (record.DecodedCallValues, error) { return planned.Values, nil }
			all = append(all, &resource{address: planned.Address, typeName: planned.Type, provider: planned.Provider, values: values})
		}
		return newIndex(all)
	})}
}

// WritersOf returns the addresses of the related resources whose configurations have the value that was found in an
// argument of the resource at address. With mustManageIt, it returns only those that are made for that very setting.
func (i *Index) WritersOf(address string, d Dispute, mustManageIt bool) []string {
	own := i.load().byAddress[address]
	var addresses []string
	for _, rival := range i.rivalsOf(own, d) {
		if !mustManageIt || rival.managesArgumentOf(own, d.Path) {
			addresses = append(addresses, rival.address)
		}
	}
	return addresses
}

// HasManagerFor reports whether a related resource is made for the same setting as an argument of the resource at
// address, whatever value it gives that setting.
func (i *Index) HasManagerFor(address string, path cty.Path) bool {
	own := i.load().byAddress[address]
	return slices.ContainsFunc(i.relatedTo(own), func(other *resource) bool {
		return other.typeName != own.typeName && other.managesArgumentOf(own, path)
	})
}

// IsAccountedFor reports whether a value that was found in the resource at address comes from a related resource:
// either that resource writes most of it, or the value is that resource's own id or name.
func (i *Index) IsAccountedFor(address string, found cty.Value) bool {
	x := i.load()
	own := x.byAddress[address]
	values := valuesIn(found, nil)
	namesOnlyResources := len(values) > 0
	for value := range values {
		namesOnlyResources = namesOnlyResources && len(x.byIdentifier[value])+len(x.byMention[value]) > 0
	}
	return namesOnlyResources || len(i.rivalsOf(own, Dispute{Wanted: compare.Absent, Found: found})) > 0
}
