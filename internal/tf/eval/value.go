package eval

import (
	"fmt"
	"hash/maphash"
	"math/bits"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval/meter"
)

// Hash stands for a value within one process.
type Hash uint64

var seed = maphash.MakeSeed()

func hashText(text string) Hash { return Hash(maphash.String(seed, text)) }

// mix combines two hashes, and depends on their order.
func mix(a, b Hash) Hash {
	high, low := bits.Mul64(uint64(a)^0x9e3779b97f4a7c15, uint64(b)^0xd1b54a32d192ed03)
	return Hash(high^low) + a
}

// With returns the hash of a sequence that ends in next.
func (h Hash) With(next Hash) Hash { return mix(h, next) }

// Value is a value with its hash. It is immutable.
type Value struct {
	cty.Value
	Hash Hash
	// size counts elements and bytes, roughly.
	size int
	// attributes lets an expression that reads a.b be remembered by b alone.
	attributes map[string]*Value
	// marked is the value with its marks, or cty.NilVal if it has none. Value never has any.
	marked cty.Value
}

func (v *Value) hasMarks() bool { return v.marked != cty.NilVal }

// withMarks returns the value as expressions see it.
func (v *Value) withMarks() cty.Value {
	if v.hasMarks() {
		return v.marked
	}
	return v.Value
}

var unknown = NewValue(cty.DynamicVal)

// NewValue hashes a value, which may have marks.
func NewValue(value cty.Value) *Value {
	plain, marks := value.Unmark()
	result := hashValue(plain)
	if len(marks) > 0 {
		result.Hash = mix(hashMarks(marks), result.Hash)
		// Each attribute is now marked too, so an expression that reads one depends on the whole.
		result.attributes = nil
	}
	if len(marks) > 0 || result.hasMarks() {
		result.marked = value
		result.Value, _ = plain.UnmarkDeep()
	}
	return result
}

func hashMarks(marks cty.ValueMarks) Hash {
	var hash Hash
	for mark := range marks {
		hash += hashText(fmt.Sprint(mark))
	}
	return hash
}

// hashValue hashes a value that has no marks of its own. It sets marked if an element has any.
func hashValue(value cty.Value) *Value {
	result := &Value{Value: value, size: meter.OwnSize(value)}
	switch ty := value.Type(); {
	case !value.IsKnown():
		result.Hash = hashUnknown(value)
	case value.IsNull():
		result.Hash = mix(1, hashType(ty))
	case ty == cty.String:
		result.Hash = mix(2, hashText(value.AsString()))
	case ty == cty.Bool && value.True():
		result.Hash = mix(3, 1)
	case ty == cty.Bool:
		result.Hash = mix(3, 0)
	case ty == cty.Number:
		result.Hash = mix(4, hashText(value.AsBigFloat().Text('p', 0)))
	case ty.IsObjectType():
		attributes := make(map[string]*Value, len(ty.AttributeTypes()))
		for name := range ty.AttributeTypes() {
			attributes[name] = NewValue(value.GetAttr(name))
		}
		result.adopt(attributes)
	default:
		result.hashElements()
	}
	return result
}

func (v *Value) isTooLarge() bool { return v.size > meter.MaxSize }

func (v *Value) adopt(attributes map[string]*Value) {
	v.attributes, v.Hash = attributes, 5
	for name, attribute := range attributes {
		v.Hash += mix(hashText(name), attribute.Hash)
		v.size += attribute.size
		if attribute.hasMarks() {
			v.marked = v.Value
		}
	}
}

func (v *Value) hashElements() {
	ty := v.Type()
	if v.LengthInt() == 0 {
		v.Hash = mix(6, hashType(ty))
		return
	}
	v.Hash = mix(7, collectionTag(ty))
	for key, element := range v.Elements() {
		if v.isTooLarge() {
			return
		}
		if ty.IsMapType() {
			v.Hash = mix(v.Hash, hashText(key.AsString()))
		}
		hashed := NewValue(element)
		v.Hash = mix(v.Hash, hashed.Hash)
		v.size = v.size + hashed.size
		if hashed.hasMarks() {
			v.marked = v.Value
		}
	}
}

func objectOf(attributes map[string]*Value) *Value {
	plain := make(map[string]cty.Value, len(attributes))
	for name, attribute := range attributes {
		plain[name] = attribute.withMarks()
	}
	result := &Value{Value: cty.ObjectVal(plain), size: 1}
	if result.adopt(attributes); result.hasMarks() {
		result.Value, _ = result.marked.UnmarkDeep()
	}
	return result
}

// hashAt returns the hash of as much of a path as exists.
func (v *Value) hashAt(attributes []string) Hash {
	for depth, name := range attributes {
		inner := v.attributes[name]
		if inner == nil {
			return mix(v.Hash, Hash(depth))
		}
		v = inner
	}
	return v.Hash
}

// hashUnknown takes in the refinements, since they can make a comparison known.
func hashUnknown(value cty.Value) Hash {
	ty := value.Type()
	if ty.IsPrimitiveType() || ty == cty.DynamicPseudoType {
		return hashText(value.GoString())
	}
	hash, bounds := mix(8, hashType(ty)), value.Range()
	if ty.IsCollectionType() {
		hash = mix(hash, mix(Hash(bounds.LengthLowerBound()), Hash(bounds.LengthUpperBound())))
	}
	if bounds.DefinitelyNotNull() {
		hash++
	}
	return hash
}

func hashType(ty cty.Type) Hash {
	hash := collectionTag(ty)
	switch {
	case ty.IsCollectionType():
		return mix(hash, hashType(ty.ElementType()))
	case ty.IsTupleType():
		for _, element := range ty.TupleElementTypes() {
			hash = mix(hash, hashType(element))
		}
	case ty.IsObjectType():
		for name, attribute := range ty.AttributeTypes() {
			hash += mix(hashText(name), hashType(attribute))
		}
	default:
		return hashText(ty.FriendlyName())
	}
	return hash
}

func collectionTag(ty cty.Type) Hash {
	switch {
	case ty.IsListType():
		return 11
	case ty.IsSetType():
		return 12
	case ty.IsMapType():
		return 13
	case ty.IsTupleType():
		return 14
	}
	return 15
}
