package plan

import (
	"encoding/json"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// resourceObjectJSON holds the attributes of a resource instance as decoded JSON. They are converted to a cty value
// only on first use, since most instances in a large plan are never looked at.
type resourceObjectJSON struct {
	json any
	// unknown and sensitive say which of the resource's attributes are unknown and which are sensitive. Like
	// after_unknown and after_sensitive in Terraform's plan JSON, each is a JSON tree with the same shape as the
	// attributes, in which true marks an affected value.
	unknown, sensitive any

	decoded cty.Value
}

func (o *resourceObjectJSON) toCtyValue(schema *protocol.BlockSchema) cty.Value {
	if o.decoded.Type() != cty.NilType {
		return o.decoded
	}
	if schema != nil {
		o.decoded = jsonToValueOfType(o.json, o.unknown, schema.Type)
	} else {
		o.decoded = convertStringOnlyObjectsToMaps(jsonToValueOfInferredType(o.json, o.unknown))
	}
	return o.decoded
}

func isJSONTrue(flag any) bool {
	isSet, _ := flag.(bool)
	return isSet
}

// jsonObjectMember returns the member of a JSON object with that name, or nil.
func jsonObjectMember(jsonObject any, name string) any {
	members, _ := jsonObject.(map[string]any)
	return members[name]
}

// jsonArrayElement returns the element of a JSON array with that index, or nil.
func jsonArrayElement(jsonArray any, index int) any {
	if elements, _ := jsonArray.([]any); index < len(elements) {
		return elements[index]
	}
	return nil
}

func jsonToValueOfInferredType(value, unknownFlags any) cty.Value {
	return jsonToValueOfType(value, unknownFlags, cty.DynamicPseudoType)
}

// jsonToValueOfType converts decoded JSON to a cty value of the wanted type. If that type is dynamic or does not fit
// the JSON, a JSON array becomes a cty tuple and a JSON object becomes a cty object.
func jsonToValueOfType(value, unknownFlags any, wanted cty.Type) cty.Value {
	if isJSONTrue(unknownFlags) {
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
		return jsonArrayToValueOfType(value, unknownFlags, wanted)
	case map[string]any:
		return jsonObjectToValueOfType(value, unknownFlags, wanted)
	default:
		return cty.NullVal(wanted)
	}
}

func jsonArrayToValueOfType(items []any, unknownFlags any, wanted cty.Type) cty.Value {
	elementType := cty.DynamicPseudoType
	if wanted.IsCollectionType() {
		elementType = wanted.ElementType()
	}
	elements := make([]cty.Value, len(items))
	for i, item := range items {
		elements[i] = jsonToValueOfType(item, jsonArrayElement(unknownFlags, i), elementType)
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

func jsonObjectToValueOfType(members map[string]any, unknownFlags any, wanted cty.Type) cty.Value {
	values := map[string]cty.Value{}
	if wanted.IsObjectType() {
		for name, attributeType := range wanted.AttributeTypes() {
			values[name] = jsonToValueOfType(members[name], jsonObjectMember(unknownFlags, name), attributeType)
		}
		return cty.ObjectVal(values)
	}
	elementType := cty.DynamicPseudoType
	if wanted.IsMapType() {
		elementType = wanted.ElementType()
	}
	// The plan's JSON omits a map entry whose value is unknown, and lists it only in after_unknown, so add such
	// entries here.
	flags, _ := unknownFlags.(map[string]any)
	for name, flag := range flags {
		if isJSONTrue(flag) {
			values[name] = cty.UnknownVal(elementType)
		}
	}
	for name, value := range members {
		values[name] = jsonToValueOfType(value, flags[name], elementType)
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

// convertStringOnlyObjectsToMaps guesses, in the absence of a schema, which JSON objects are really maps, and converts
// them. An object is taken for a map if it is an attribute's value and holds only strings, as tags and labels do. An
// attribute path into it is then printed as tags["Name"], just as it would be with a schema.
func convertStringOnlyObjectsToMaps(value cty.Value) cty.Value {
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

// reorderNestedArraysToMatch reorders each array of objects inside value so that every object has the same index as the
// most similar object in referenceValue. This is needed without a schema, when a set cannot be told from a list:
// editing one element of a set may move all the others, which would otherwise look changed too.
func reorderNestedArraysToMatch(referenceValue, value cty.Value) cty.Value {
	if !compare.IsKnownNonNull(referenceValue) || !compare.IsKnownNonNull(value) || referenceValue.RawEquals(value) {
		return value
	}
	switch {
	case value.Type().IsObjectType() && value.LengthInt() > 0:
		members := value.AsValueMap()
		for name, inner := range members {
			members[name] = reorderNestedArraysToMatch(compare.ValueAtPath(referenceValue, cty.GetAttrPath(name)), inner)
		}
		return cty.ObjectVal(members)
	case value.Type().IsTupleType() && referenceValue.Type().IsTupleType() && referenceValue.LengthInt() == value.LengthInt():
		return cty.TupleVal(reorderElementsToMatch(referenceValue.AsValueSlice(), value.AsValueSlice()))
	default:
		return value
	}
}

func reorderElementsToMatch(referenceElements, elements []cty.Value) []cty.Value {
	if slices.ContainsFunc(elements, func(e cty.Value) bool { return !e.Type().IsObjectType() }) {
		return elements
	}
	partners := compare.MatchingElementIndexes(referenceElements, elements)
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
		aligned[i] = reorderNestedArraysToMatch(referenceElements[i], elements[partner])
	}
	if slices.EqualFunc(aligned, referenceElements, cty.Value.RawEquals) {
		// The two arrays have the same elements, so return the array in its original order. Terraform always prints
		// equal sets in the same order. If the order differs, the arrays must therefore be lists, and their change of
		// order is a real change that must stay visible.
		return elements
	}
	return aligned
}

// parseReplacePath converts one entry of the plan's replace_paths to a cty.Path. Every step becomes an index step,
// because the JSON does not distinguish an attribute name from a map key.
func parseReplacePath(steps any) cty.Path {
	list, _ := steps.([]any)
	var path cty.Path
	for _, step := range list {
		path = path.Index(jsonToValueOfInferredType(step, nil))
	}
	return path
}
