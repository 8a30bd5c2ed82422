package source

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
)

// instanceObjects supplies the values that references to resources evaluate to. It indexes the plan's instances by
// resource address, and objectOf chooses which value of an instance to use, such as the planned one.
type instanceObjects struct {
	byResource map[string][]keyedInstance
	objectOf   func(*plan.Instance) cty.Value
}

type keyedInstance struct {
	key      cty.Value
	instance *plan.Instance
}

func newObjects(p *plan.Plan, objectOf func(*plan.Instance) cty.Value) *instanceObjects {
	o := &instanceObjects{byResource: map[string][]keyedInstance{}, objectOf: objectOf}
	add := func(address addrs.ResourceInstance, instance *plan.Instance) {
		resource := address.Module.Qualify(address.Resource.String())
		o.byResource[resource] = append(o.byResource[resource], keyedInstance{address.Key, instance})
	}
	for _, instance := range p.Instances {
		// Also register a moved instance under its old address, which an earlier Git revision may refer to. If another
		// instance now has that address, the next loop adds it, and it takes precedence.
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

func (o *instanceObjects) of(module addrs.ModuleInstance, resource *config.Resource) cty.Value {
	if resource.Mode != addrs.Managed && resource.Mode != addrs.Data {
		return cty.DynamicVal
	}
	var keys, values []cty.Value
	for _, entry := range o.byResource[module.Qualify(resource.Address())] {
		if object := o.objectOf(entry.instance); !object.IsNull() {
			keys = append(keys, entry.key)
			values = append(values, object)
		}
	}
	return eval.CollectInstances(resource.Repetition, keys, values)
}

func plannedObject(instance *plan.Instance) cty.Value {
	if instance.Action == plan.Forget {
		return compare.Absent
	}
	return instance.Planned()
}

func storedObject(instance *plan.Instance) cty.Value {
	if stored := instance.Stored(); stored.IsKnown() || instance.Action == plan.Read {
		return stored
	}
	// The previous result of this data source is not known, so assume that it was the same as the current result.
	return instance.Planned()
}
