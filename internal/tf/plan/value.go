package plan

import (
	"encoding/json"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// object is a resource's object as the JSON gives it. It is turned into a value on first use,
// since most objects of a large plan are never looked at.
type object struct {
	json any
	// unknown and sensitive have the shape of json, with true in each place that is unknown or sensitive.
	unknown, sensitive any

	decoded cty.Value
}

func (o *object) value(schema *protocol.Block) cty.Value {
	if o.decoded.Type() != cty.NilType {
		return o.decoded
	}
	if schema != nil {
		o.decoded = typedValue(o.json, o.unknown, schema.Type)
	} else {
		o.decoded = withMaps(impliedValue(o.json, o.unknown))
	}
	return o.decoded
}

func isTrue(flag any) bool {
	isSet, _ := flag.(bool)
	return isSet
}

// member returns the member of a JSON object with that name, or nil.
func member(of any, name string) any {
	members, _ := of.(map[string]any)
	return members[name]
}

// element returns the element of a JSON array with that index, or nil.
func element(of any, index int) any {
	if elements, _ := of.([]any); index < len(elements) {
		return elements[index]
	}
	return nil
}

func impliedValue(value, unknown any) cty.Value {
	return typedValue(value, unknown, cty.DynamicPseudoType)
}

// typedValue turns decoded JSON into a value of the wanted type. Where the type is dynamic, or does
// not fit the JSON, an array becomes a tuple and an object stays one.
func typedValue(value, unknown any, wanted cty.Type) cty.Value {
	if isTrue(unknown) {
		return cty.UnknownVal(wanted)
	}
	switch value := value.(type) {
	case string:
		return cty.StringVal(value)
	case bool:
		return cty.BoolVal(value)
	case json.Number:
		if number, err := cty.ParseNumberVal(value.String()); err == nil {
			return number
		}
		return cty.UnknownVal(cty.Number)
	case float64:
		return cty.NumberFloatVal(value)
	case []any:
		return typedSequence(value, unknown, wanted)
	case map[string]any:
		return typedMapping(value, unknown, wanted)
	default:
		return cty.NullVal(wanted)
	}
}

func typedSequence(items []any, unknown any, wanted cty.Type) cty.Value {
	elementType := cty.DynamicPseudoType
	if wanted.IsCollectionType() {
		elementType = wanted.ElementType()
	}
	elements := make([]cty.Value, len(items))
	for i, item := range items {
		elements[i] = typedValue(item, element(unknown, i), elementType)
	}
	switch {
	case wanted.IsSetType() && len(items) == 0:
		return cty.SetValEmpty(elementType)
	case wanted.IsListType() && len(items) == 0:
		return cty.ListValEmpty(elementType)
	case wanted.IsSetType() && cty.CanSetVal(elements):
		return cty.SetVal(elements)
	case wanted.IsListType() && cty.CanListVal(elements):
		return cty.ListVal(elements)
	default:
		return cty.TupleVal(elements)
	}
}

func typedMapping(members map[string]any, unknown any, wanted cty.Type) cty.Value {
	values := map[string]cty.Value{}
	if wanted.IsObjectType() {
		for name, attributeType := range wanted.AttributeTypes() {
			values[name] = typedValue(members[name], member(unknown, name), attributeType)
		}
		return cty.ObjectVal(values)
	}
	elementType := cty.DynamicPseudoType
	if wanted.IsMapType() {
		elementType = wanted.ElementType()
	}
	// The JSON leaves an unknown member out of the object itself.
	flags, _ := unknown.(map[string]any)
	for name, flag := range flags {
		if isTrue(flag) {
			values[name] = cty.UnknownVal(elementType)
		}
	}
	for name, value := range members {
		values[name] = typedValue(value, flags[name], elementType)
	}
	switch {
	case wanted.IsMapType() && len(values) == 0:
		return cty.MapValEmpty(elementType)
	case wanted.IsMapType() && cty.CanMapVal(values):
		return cty.MapVal(values)
	default:
		return cty.ObjectVal(values)
	}
}

// withMaps guesses which objects of the JSON are maps: those that are the value of an attribute and hold
// only strings, as tags and labels do. A path into one then reads as it does when the schema is known.
func withMaps(value cty.Value) cty.Value {
	guessed, _ := cty.Transform(value, func(path cty.Path, part cty.Value) (cty.Value, error) {
		if len(path) == 0 || !compare.IsKnownNonNull(part) || !part.Type().IsObjectType() {
			return part, nil
		}
		if _, isAttribute := path[len(path)-1].(cty.GetAttrStep); !isAttribute {
			return part, nil
		}
		members := part.AsValueMap()
		for name, value := range members {
			if !value.IsKnown() {
				members[name] = cty.UnknownVal(cty.String)
			} else if value.Type() != cty.String {
				return part, nil
			}
		}
		if len(members) == 0 {
			return cty.MapValEmpty(cty.String), nil
		}
		return cty.MapVal(members), nil
	})
	return guessed
}

// alignedWith returns a value in which the objects of each array stand in the places of their counterparts in a model.
// Without a schema, a set cannot be told from a list, and editing one element of a set may move all the others.
func alignedWith(model, value cty.Value) cty.Value {
	if !compare.IsKnownNonNull(model) || !compare.IsKnownNonNull(value) || model.RawEquals(value) {
		return value
	}
	switch {
	case value.Type().IsObjectType() && value.LengthInt() > 0:
		members := value.AsValueMap()
		for name, inner := range members {
			members[name] = alignedWith(compare.Follow(model, cty.GetAttrPath(name)), inner)
		}
		return cty.ObjectVal(members)
	case value.Type().IsTupleType() && model.Type().IsTupleType() && model.LengthInt() == value.LengthInt():
		return cty.TupleVal(alignedElements(model.AsValueSlice(), value.AsValueSlice()))
	default:
		return value
	}
}

func alignedElements(model, elements []cty.Value) []cty.Value {
	if slices.ContainsFunc(elements, func(e cty.Value) bool { return !e.Type().IsObjectType() }) {
		return elements
	}
	partners := compare.MatchElements(model, elements)
	var unpaired []int
	for index := range elements {
		if !slices.Contains(partners, index) {
			unpaired = append(unpaired, index)
		}
	}
	aligned := make([]cty.Value, len(elements))
	for i, partner := range partners {
		if partner < 0 {
			partner = unpaired[0]
			unpaired = unpaired[1:]
		}
		aligned[i] = alignedWith(model[i], elements[partner])
	}
	if slices.EqualFunc(aligned, model, cty.Value.RawEquals) {
		// The engine prints equal sets in the same order, so this is a list that was really reordered.
		return elements
	}
	return aligned
}

// pathOf reads one of the replace_paths. The JSON does not tell an attribute from the key of a map.
func pathOf(steps any) cty.Path {
	list, _ := steps.([]any)
	var path cty.Path
	for _, step := range list {
		path = path.Index(impliedValue(step, nil))
	}
	return path
}
