package relate

import (
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Planned is a managed resource instance, as read from the JSON of a Terraform plan.
type Planned struct {
	Address, Type, Provider string
	// Values holds the instance's configuration in Config, its refreshed object in Prior, and its planned object in
	// Result. Values.Schema may be nil.
	Values record.DecodedCallValues
}

// NewForPlan indexes the resources of a plan. It calls list once, when the index is first used.
func NewForPlan(listInstances func() []Planned) *Index {
	return &Index{load: sync.OnceValue(func() *index {
		var all []*resource
		for _, planned := range listInstances() {
			values := func() (record.DecodedCallValues, error) { return planned.Values, nil }
			all = append(all, &resource{address: planned.Address, typeName: planned.Type, provider: planned.Provider, values: values})
		}
		return newIndex(all)
	})}
}

// WritersOf takes an argument of the resource at address whose remote value differs from its configuration. It returns
// the addresses of the related resources that configure that remote value. With onlyDedicatedResources, it returns only
// resources whose type exists to manage that argument, as aws_security_group_rule does for ingress.
func (i *Index) WritersOf(address string, argument Dispute, onlyDedicatedResources bool) []string {
	own := i.load().byAddress[address]
	var addresses []string
	for _, rival := range i.rivalsOf(own, argument) {
		if !onlyDedicatedResources || rival.managesArgumentOf(own, argument.Path) {
			addresses = append(addresses, rival.address)
		}
	}
	return addresses
}

// HasManagerFor reports whether a separate resource manages the same setting as the argument at path of the resource at
// address, as an aws_security_group_rule does for a group's ingress. The values are not compared.
func (i *Index) HasManagerFor(address string, path cty.Path) bool {
	own := i.load().byAddress[address]
	return slices.ContainsFunc(i.relatedTo(own), func(other *resource) bool {
		return other.typeName != own.typeName && other.managesArgumentOf(own, path)
	})
}

// IsAccountedFor reports whether other resources explain a value that the refresh found in the resource at address.
// That is so if a related resource configures at least half of the value, or if the value consists only of ids, names
// and configured strings of resources in the plan.
func (i *Index) IsAccountedFor(address string, refreshedValue cty.Value) bool {
	x := i.load()
	own := x.byAddress[address]
	values := valuesIn(refreshedValue, nil)
	namesOnlyResources := len(values) > 0
	for value := range values {
		namesOnlyResources = namesOnlyResources && len(x.byIdentifier[value])+len(x.byMention[value]) > 0
	}
	return namesOnlyResources || len(i.rivalsOf(own, Dispute{Wanted: compare.Absent, Found: refreshedValue})) > 0
}
