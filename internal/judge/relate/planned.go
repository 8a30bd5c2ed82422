package relate

import (
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// PlannedResourceInstance is a managed resource instance, as read from the JSON of a Terraform plan.
type PlannedResourceInstance struct {
	Address, Type, Provider string
	// Values holds the instance's configuration in Config, its refreshed object in Prior, and its planned object in
	// Result. Values.Schema may be nil.
	Values record.DecodedCallValues
}

// NewIndexFromPlan indexes the resources of a Terraform plan by their ids and names. listInstances is called once, when
// the index is first used.
func NewIndexFromPlan(listInstances func() []PlannedResourceInstance) *RelatedResourceIndex {
	return &RelatedResourceIndex{load: sync.OnceValue(func() *resourceLookupTables {
		var all []*indexedResource
		for _, planned := range listInstances() {
			values := func() (record.DecodedCallValues, error) { return planned.Values, nil }
			all = append(all, &indexedResource{address: planned.Address, typeName: planned.Type, provider: planned.Provider, values: values})
		}
		return newResourceLookupTables(all)
	})}
}

// AddressesOfResourcesOverwritingArgument returns the addresses of the other resources that overwrite an argument of
// the resource at address. These are related resources whose configuration contains the unwanted value that the remote
// object now has. If onlyDedicatedTypes is true, the result is limited to resource types whose purpose is to manage
// that argument, such as aws_security_group_rule for a security group's ingress.
func (i *RelatedResourceIndex) AddressesOfResourcesOverwritingArgument(address string, argument PossiblyOverwrittenArgument, onlyDedicatedTypes bool) []string {
	own := i.load().byAddress[address]
	var addresses []string
	for _, rival := range i.resourcesThatOverwroteArgument(own, argument) {
		if !onlyDedicatedTypes || rival.managesArgumentOfOtherResource(own, argument.Path) {
			addresses = append(addresses, rival.address)
		}
	}
	return addresses
}

// IsArgumentManagedByOtherResource reports whether a separate resource manages the same setting as the argument at path
// of the resource at address, as an aws_security_group_rule does for a group's ingress. The values are not compared.
func (i *RelatedResourceIndex) IsArgumentManagedByOtherResource(address string, path cty.Path) bool {
	own := i.load().byAddress[address]
	return slices.ContainsFunc(i.resourcesLinkedByIDOrName(own), func(other *indexedResource) bool {
		return other.typeName != own.typeName && other.managesArgumentOfOtherResource(own, path)
	})
}

// RefreshedValueComesFromOtherResource reports whether another resource in the plan probably wrote a value that the
// refresh found in the resource at address. It returns true in either of two cases:
//   - The configuration of a related resource contains at least half of the strings and numbers in the value.
//   - The value consists only of ids, names and configured strings of resources in the plan.
func (i *RelatedResourceIndex) RefreshedValueComesFromOtherResource(address string, refreshedValue cty.Value) bool {
	x := i.load()
	own := x.byAddress[address]
	values := nonEmptyPrimitivesIn(refreshedValue, nil)
	namesOnlyResources := len(values) > 0
	for value := range values {
		namesOnlyResources = namesOnlyResources && len(x.byIdentifier[value])+len(x.byMention[value]) > 0
	}
	return namesOnlyResources || len(i.resourcesThatOverwroteArgument(own, PossiblyOverwrittenArgument{Wanted: compare.Absent, Found: refreshedValue})) > 0
}
