package eval

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

var (
	unknownCount    = newObjectValue(map[string]*HashedValue{"index": NewHashedValue(cty.UnknownVal(cty.Number).RefineNotNull())})
	unknownIterator = newObjectValue(map[string]*HashedValue{"key": unknown, "value": unknown})
)

func resultOfKnownCountOrForEach(value cty.Value, elements []*HashedValue) *expressionResult {
	return &expressionResult{value: NewHashedValue(value), elements: elements, state: ValuePresence(min(len(elements), int(Several)))}
}

// resultOfUnknownCountOrForEach returns the evaluation result for a count or for_each whose value is unknown. The
// result lists one placeholder instance with an unknown key, so that the block's body can still be evaluated once.
func resultOfUnknownCountOrForEach(placeholderIterator *HashedValue, exceededLimit string) *expressionResult {
	return &expressionResult{value: unknown, elements: []*HashedValue{placeholderIterator}, state: Unknown, limit: exceededLimit}
}

func expandCount(node *ExprOrBlockNode, value cty.Value) *expressionResult {
	const summary = "Invalid count argument"
	value, err := convert.Convert(value, cty.Number)
	switch {
	case err != nil:
		return failedResult(node, "Incorrect value type", "Invalid expression value: %v.", err)
	case !value.IsKnown():
		return resultOfUnknownCountOrForEach(unknownCount, "")
	case value.IsNull():
		return failedResult(node, summary, `The given "count" argument value is null. An integer is required.`)
	case !value.AsBigFloat().IsInt():
		return failedResult(node, summary, `The given "count" argument value is unsuitable: value must be a whole number.`)
	}
	count, _ := value.AsBigFloat().Int64()
	if count < 0 {
		return failedResult(node, summary, `The given "count" argument value is unsuitable: must be greater than or equal to zero.`)
	}
	if count > maxInstances {
		return resultOfUnknownCountOrForEach(unknownCount, tooManyInstances)
	}
	elements := make([]*HashedValue, count)
	for i := range elements {
		elements[i] = newObjectValue(map[string]*HashedValue{"index": NewHashedValue(cty.NumberIntVal(int64(i)))})
	}
	return resultOfKnownCountOrForEach(value, elements)
}

func expandLifecycleEnabled(node *ExprOrBlockNode, value cty.Value) *expressionResult {
	value, err := convert.Convert(value, cty.Bool)
	switch {
	case err != nil || value.IsNull():
		return failedResult(node, "Invalid enabled argument", `The given "enabled" argument value must be true or false.`)
	case !value.IsKnown():
		return resultOfUnknownCountOrForEach(unknown, "")
	case value.True():
		return resultOfKnownCountOrForEach(value, []*HashedValue{unknown})
	}
	return resultOfKnownCountOrForEach(value, nil)
}

func expandForEach(node *ExprOrBlockNode, value cty.Value, marks cty.ValueMarks) *expressionResult {
	const unsuitable = `The given "for_each" argument value is unsuitable: `
	ty := value.Type()
	switch {
	case value.IsNull():
		return failedResult(node, "Invalid for_each argument", unsuitable+`the given "for_each" argument value is null. A map, or set of strings is allowed.`)
	case !value.IsKnown(), ty.IsSetType() && !value.IsWhollyKnown():
		return resultOfUnknownCountOrForEach(unknownIterator, "")
	case !ty.IsMapType() && !ty.IsObjectType() && !ty.IsSetType():
		return failedResult(node, "Invalid for_each argument",
			unsuitable+`the "for_each" argument must be a map, or set of strings, and you have provided a value of type %s.`, ty.FriendlyName())
	case !ty.IsSetType() || value.LengthInt() == 0:
	case ty.ElementType() != cty.String:
		return failedResult(node, "Invalid for_each set argument",
			unsuitable+`"for_each" supports sets of strings, but you have provided a set containing type %s.`, ty.ElementType().FriendlyName())
	case value.HasElement(cty.NullVal(cty.String)).True():
		return failedResult(node, "Invalid for_each set argument", unsuitable+`"for_each" sets must not contain null values.`)
	}
	return expandCollectionIntoInstances(value, marks)
}

func expandDynamicBlock(node *ExprOrBlockNode, value cty.Value, marks cty.ValueMarks) *expressionResult {
	const summary = "Invalid dynamic for_each value"
	switch {
	case !value.CanIterateElements() && value.Type() != cty.DynamicPseudoType:
		return failedResult(node, summary, "Cannot use a %s value in for_each. An iterable collection is required.", value.Type().FriendlyName())
	case value.IsNull():
		return failedResult(node, summary, "Cannot use a null value in for_each.")
	case !value.IsKnown() || !value.Length().IsKnown():
		return resultOfUnknownCountOrForEach(unknownIterator, "")
	}
	return expandCollectionIntoInstances(value, marks)
}

// expandCollectionIntoInstances returns the result of a for_each, with one instance for each element. Marks on the
// collection, such as sensitive, are applied to each key and value.
func expandCollectionIntoInstances(collection cty.Value, marks cty.ValueMarks) *expressionResult {
	if collection.LengthInt() > maxInstances {
		return resultOfUnknownCountOrForEach(unknownIterator, tooManyInstances)
	}
	var elements []*HashedValue
	for key, element := range collection.Elements() {
		elements = append(
			elements,
			newObjectValue(map[string]*HashedValue{"key": NewHashedValue(key.WithMarks(marks)), "value": NewHashedValue(element.WithMarks(marks))}),
		)
	}
	return resultOfKnownCountOrForEach(collection, elements)
}
