package source

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
)

// resourceValueLookup supplies the value of a resource when an expression refers to that resource. It indexes the
// plan's instances by resource address. Its objectOf function chooses which of an instance's values is supplied, such
// as the planned value or the value in the state.
type resourceValueLookup struct {
	byResource map[string][]instanceWithKey
	objectOf   func(*plan.ResourceInstance) cty.Value
}

type instanceWithKey struct {
	key      cty.Value
	instance *plan.ResourceInstance
}

func newResourceValueLookup(p *plan.Plan, objectOf func(*plan.ResourceInstance) cty.Value) *resourceValueLookup {
	o := &resourceValueLookup{byResource: map[string][]instanceWithKey{}, objectOf: objectOf}
	add := func(address addrs.ResourceInstance, instance *plan.ResourceInstance) {
		resource := address.Module.PrefixAddress(address.Resource.String())
		o.byResource[resource] = append(o.byResource[resource], instanceWithKey{address.Key, instance})
	}
	for _, instance := range p.Instances {
		// Register a moved resource instance under its old address too, because the configuration in an earlier Git
		// revision may refer to that address. If a different instance now has that address, it is registered afterwards
		// and takes precedence.
		if instance.IsMoved {
			add(instance.PreviousAddr, instance)
		}
	}
	for _, instance := range p.Instances {
		if !instance.IsDeposed {
			add(instance.Addr, instance)
		}
	}
	return o
}

func (o *resourceValueLookup) valueOfResource(module addrs.ModuleInstance, resource *config.Resource) cty.Value {
	if resource.Mode != addrs.Managed && resource.Mode != addrs.Data {
		return cty.DynamicVal
	}
	var keys, values []cty.Value
	for _, entry := range o.byResource[module.PrefixAddress(resource.Address())] {
		if object := o.objectOf(entry.instance); !object.IsNull() {
			keys = append(keys, entry.key)
			values = append(values, object)
		}
	}
	return eval.CombineInstanceValuesByKey(resource.CountOrForEach, keys, values)
}

func instanceValueAfterApply(instance *plan.ResourceInstance) cty.Value {
	if instance.Action == plan.Forget {
		return compare.Absent
	}
	return instance.PlannedValue()
}

func instanceValueBeforeRefresh(instance *plan.ResourceInstance) cty.Value {
	if stored := instance.ValueBeforeRefresh(); stored.IsKnown() || instance.Action == plan.Read {
		return stored
	}
	// The previous result of this data source is not known, so assume that it was the same as the current result.
	return instance.PlannedValue()
}
