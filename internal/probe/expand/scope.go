package expand

import (
	"cmp"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// scope is one instance of a module. Load fills in its maps, and they are only read afterwards.
type scope struct {
	module *config.Module
	// address ends in a dot, or is empty for the root.
	address string
	parent  *scope
	call    *config.Call
	key     cty.Value

	// A repetition that is not known has an entry of nil.
	instances map[*config.Resource][]*Instance
	children  map[*config.Call][]*scope
}

// noKey is the key of the one instance of a block without count or for_each.
var noKey = cty.NullVal(cty.String)

func keyText(key cty.Value) string {
	if key.IsNull() {
		return ""
	}
	return fmt.Sprintf("[%s]", hclwrite.TokensForValue(key).Bytes())
}

// keys returns the keys of a block's instances, or nil if they are not known.
func (e *evaluation) keys(s *scope, repetition config.Repetition, address string) []cty.Value {
	expr := cmp.Or(repetition.ForEach, repetition.Count, repetition.Enabled)
	if expr == nil {
		return []cty.Value{noKey}
	}
	value, _ := e.expression(s, expr, nil).value.UnmarkDeep()
	keys := []cty.Value{}
	switch {
	case !compare.Present(value):
	case repetition.ForEach != nil && value.CanIterateElements():
		if !value.Type().IsSetType() || value.IsWhollyKnown() {
			for key := range value.Elements() {
				keys = append(keys, key)
			}
			return keys
		}
	case repetition.Count != nil:
		if number, err := convert.Convert(value, cty.Number); err == nil {
			count, _ := number.AsBigFloat().Int64()
			for i := range count {
				keys = append(keys, cty.NumberIntVal(i))
			}
			return keys
		}
	case value.RawEquals(cty.True):
		return []cty.Value{noKey}
	case value.RawEquals(cty.False):
		return keys
	}
	e.Unexpanded = append(e.Unexpanded, finding.Unverified{Address: s.address + address, Reason: "tfwitness cannot evaluate its count or for_each"})
	return nil
}

// bindings returns count or each for one instance.
func (e *evaluation) bindings(s *scope, repetition config.Repetition, key cty.Value) (map[string]cty.Value, []*Instance) {
	switch {
	case repetition.Count != nil:
		return map[string]cty.Value{"count": cty.ObjectVal(map[string]cty.Value{"index": key})}, e.expression(s, repetition.Count, nil).needs
	case repetition.ForEach == nil:
		return nil, nil
	}
	all := e.expression(s, repetition.ForEach, nil)
	collection, marks := all.value.Unmark()
	value := key
	if !collection.Type().IsSetType() {
		value, _ = hcl.Index(collection, key, nil)
	}
	return map[string]cty.Value{"each": cty.ObjectVal(map[string]cty.Value{"key": key.WithMarks(marks), "value": value.WithMarks(marks)})}, all.needs
}

// arrange makes what a reference to a whole block gives, from its instances' keys and values.
func arrange(repetition config.Repetition, keys, values []cty.Value) cty.Value {
	switch {
	case repetition.Count != nil:
		return cty.TupleVal(values)
	case repetition.ForEach != nil:
		byKey := map[string]cty.Value{}
		for i, key := range keys {
			byKey[key.AsString()] = values[i]
		}
		return cty.ObjectVal(byKey)
	case len(values) == 0:
		return compare.Absent
	}
	return values[0]
}

func (e *evaluation) instances(s *scope, resource *config.Resource) []*Instance {
	instances, expanded := s.instances[resource]
	if expanded || e.objectOf != nil {
		return instances
	}
	if keys := e.keys(s, resource.Repetition, resource.Address()); keys != nil {
		instances = []*Instance{}
		for _, key := range keys {
			instances = append(instances, &Instance{Address: s.address + resource.Address() + keyText(key), Resource: resource, scope: s, key: key})
		}
	}
	if s.instances == nil {
		s.instances = map[*config.Resource][]*Instance{}
	}
	s.instances[resource] = instances
	return instances
}

func (e *evaluation) children(s *scope, call *config.Call) []*scope {
	children, expanded := s.children[call]
	if expanded || e.objectOf != nil || call.Child == nil {
		return children
	}
	if keys := e.keys(s, call.Repetition, "module."+call.Name); keys != nil {
		children = []*scope{}
		for _, key := range keys {
			children = append(children, &scope{module: call.Child, address: s.address + "module." + call.Name + keyText(key) + ".", parent: s, call: call, key: key})
		}
	}
	if s.children == nil {
		s.children = map[*config.Call][]*scope{}
	}
	s.children[call] = children
	return children
}
