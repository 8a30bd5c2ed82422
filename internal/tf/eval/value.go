package eval

import (
	"fmt"
	"hash/maphash"
	"math/bits"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval/meter"
)

// Hash identifies a value in the evaluator's caches. It is randomly seeded, so it is valid only within one process.
type Hash uint64

var seed = maphash.MakeSeed()

func hashText(text string) Hash { return Hash(maphash.String(seed, text)) }

// combineHashes combines two hashes into one. Swapping them gives a different result.
func combineHashes(a, b Hash) Hash {
	high, low := bits.Mul64(uint64(a)^0x9e3779b97f4a7c15, uint64(b)^0xd1b54a32d192ed03)
	return Hash(high^low) + a
}

// CombinedWith combines this hash with the next one in a sequence. The result depends on the order of the two.
func (h Hash) CombinedWith(next Hash) Hash { return combineHashes(h, next) }

// HashedValue is a cty value together with its hash. It is immutable.
type HashedValue struct {
	cty.Value
	Hash Hash
	// size is roughly the number of elements in the value at any depth. A long string counts as several.
	size int
	// attributes holds each attribute of an object value with its own hash. That lets the cached result of an
	// expression which reads only var.config.port stay valid when other attributes of var.config change.
	attributes map[string]*HashedValue
	// marked is the value with its cty marks, such as sensitive, or cty.NilVal if it has none. The embedded Value
	// is always unmarked.
	marked cty.Value
}

func (v *HashedValue) hasMarks() bool { return v.marked != cty.NilVal }

// withMarks returns the value with its cty marks, such as sensitive. This is the form to use when evaluating
// an expression.
func (v *HashedValue) withMarks() cty.Value {
	if v.hasMarks() {
		return v.marked
	}
	return v.Value
}

var unknown = NewHashedValue(cty.DynamicVal)

// NewHashedValue wraps a cty value together with its hash and size. The value may have marks, such as sensitive.
func NewHashedValue(value cty.Value) *HashedValue {
	plain, marks := value.Unmark()
	result := hashValue(plain)
	if len(marks) > 0 {
		result.Hash = combineHashes(hashMarks(marks), result.Hash)
		// The value has cty marks, such as sensitive. Discard the separate hashes of its attributes, because those
		// hashes do not include the marks. Using them as cache keys would confuse a sensitive attribute with an equal
		// one that is not sensitive.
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

// hashValue returns a cty value together with its hash. The outermost value must have no cty marks, such as sensitive.
// Its elements may have marks, and in that case the result's field `marked` is set.
func hashValue(value cty.Value) *HashedValue {
	result := &HashedValue{Value: value, size: meter.ShallowValueSize(value)}
	switch ty := value.Type(); {
	case !value.IsKnown():
		result.Hash = hashUnknown(value)
	case value.IsNull():
		result.Hash = combineHashes(1, hashType(ty))
	case ty == cty.String:
		result.Hash = combineHashes(2, hashText(value.AsString()))
	case ty == cty.Bool:
		result.Hash = combineHashes(3, hashText(strconv.FormatBool(value.True())))
	case ty == cty.Number:
		result.Hash = combineHashes(4, hashText(value.AsBigFloat().Text('p', 0)))
	case ty.IsObjectType():
		attributes := make(map[string]*HashedValue, len(ty.AttributeTypes()))
		for name := range ty.AttributeTypes() {
			attributes[name] = NewHashedValue(value.GetAttr(name))
		}
		result.setAttributesAndUpdateHash(attributes)
	default:
		result.hashElements()
	}
	return result
}

func (v *HashedValue) isTooLarge() bool { return v.size > meter.MaxSize }

func (v *HashedValue) setAttributesAndUpdateHash(attributes map[string]*HashedValue) {
	v.attributes, v.Hash = attributes, 5
	for name, attribute := range attributes {
		v.Hash += combineHashes(hashText(name), attribute.Hash)
		v.size += attribute.size
		if attribute.hasMarks() {
			v.marked = v.Value
		}
	}
}

func (v *HashedValue) hashElements() {
	ty := v.Type()
	if v.LengthInt() == 0 {
		v.Hash = combineHashes(6, hashType(ty))
		return
	}
	v.Hash = combineHashes(7, hashOfTypeKind(ty))
	for key, element := range v.Elements() {
		if v.isTooLarge() {
			return
		}
		if ty.IsMapType() {
			v.Hash = combineHashes(v.Hash, hashText(key.AsString()))
		}
		hashed := NewHashedValue(element)
		v.Hash = combineHashes(v.Hash, hashed.Hash)
		v.size += hashed.size
		if hashed.hasMarks() {
			v.marked = v.Value
		}
	}
}

func newObjectValue(attributes map[string]*HashedValue) *HashedValue {
	plain := make(map[string]cty.Value, len(attributes))
	for name, attribute := range attributes {
		plain[name] = attribute.withMarks()
	}
	result := &HashedValue{Value: cty.ObjectVal(plain), size: 1}
	result.setAttributesAndUpdateHash(attributes)
	if result.hasMarks() {
		result.Value, _ = result.marked.UnmarkDeep()
	}
	return result
}

// hashAtAttributePath returns the hash of the value at a path of attributes. If the path cannot be followed to its
// end, it hashes the last value that it reached.
func (v *HashedValue) hashAtAttributePath(attributes []string) Hash {
	for depth, name := range attributes {
		inner := v.attributes[name]
		if inner == nil {
			return combineHashes(v.Hash, Hash(depth))
		}
		v = inner
	}
	return v.Hash
}

// hashUnknown hashes an unknown value together with its refinements, such as "not null", because those can change
// the result of a comparison.
func hashUnknown(value cty.Value) Hash {
	ty := value.Type()
	if ty.IsPrimitiveType() || ty == cty.DynamicPseudoType {
		return hashText(value.GoString())
	}
	hash, bounds := combineHashes(8, hashType(ty)), value.Range()
	if ty.IsCollectionType() {
		hash = combineHashes(hash, combineHashes(Hash(bounds.LengthLowerBound()), Hash(bounds.LengthUpperBound())))
	}
	if bounds.DefinitelyNotNull() {
		hash++
	}
	return hash
}

func hashType(ty cty.Type) Hash {
	hash := hashOfTypeKind(ty)
	switch {
	case ty.IsCollectionType():
		return combineHashes(hash, hashType(ty.ElementType()))
	case ty.IsTupleType():
		for _, element := range ty.TupleElementTypes() {
			hash = combineHashes(hash, hashType(element))
		}
	case ty.IsObjectType():
		for name, attribute := range ty.AttributeTypes() {
			hash += combineHashes(hashText(name), hashType(attribute))
		}
	default:
		return hashText(ty.FriendlyName())
	}
	return hash
}

func hashOfTypeKind(ty cty.Type) Hash {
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
