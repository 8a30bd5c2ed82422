package protocol

import (
	"errors"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/tfwitness/tfwitness/internal/protocol/pb"
)

// NestingMode says whether a nested block or attribute is a single object, or a list, set or map of them. The numbers
// are those of the provider protocol.
type NestingMode int

// These are the nesting modes of a schema. NotNested is for an attribute that has no nested schema of its own.
const (
	NotNested NestingMode = iota
	NestSingle
	NestList
	NestSet
	NestMap
	NestGroup
)

// AttributeOrBlockSchema is the schema of one attribute, nested attribute or nested block, as a provider declares it.
type AttributeOrBlockSchema struct {
	Name string
	// Description is the documentation that the provider's schema gives for an attribute. It may be empty.
	Description string
	// Type is the type of the field's whole value. For a nested block or attribute, NewBlockSchema computes it.
	Type cty.Type

	Required, Optional, Computed     bool
	Sensitive, WriteOnly, Deprecated bool

	// Nested is the schema of the objects inside a nested block or nested attribute. It is nil for any other attribute.
	Nested  *BlockSchema
	Nesting NestingMode
	// IsBlock is true for a nested block, written `name { }`, and false for an attribute, written `name = { }`.
	IsBlock            bool
	MinItems, MaxItems int
}

// IsSecret reports whether the provider asks that the field's value be hidden.
func (f *AttributeOrBlockSchema) IsSecret() bool { return f.Sensitive || f.WriteOnly }

// IsSingleNestedObject reports whether the field is a single nested object, and not a list, set or map of them.
func (f *AttributeOrBlockSchema) IsSingleNestedObject() bool {
	return f.Nesting == NestSingle || f.Nesting == NestGroup
}

// BlockSchema is the schema of an object: a resource, a provider's configuration, or a part of one.
type BlockSchema struct {
	// Fields holds the block's attributes and nested blocks, sorted by name.
	Fields     []*AttributeOrBlockSchema
	Deprecated bool
	// Type is the object type of the block's values.
	Type cty.Type
}

// NewBlockSchema builds a block from its fields.
func NewBlockSchema(fields ...*AttributeOrBlockSchema) *BlockSchema {
	slices.SortFunc(fields, func(a, b *AttributeOrBlockSchema) int { return strings.Compare(a.Name, b.Name) })
	types := make(map[string]cty.Type, len(fields))
	for _, field := range fields {
		if field.Nested != nil {
			field.Type = typeOfNestedField(field)
		}
		types[field.Name] = field.Type
	}
	return &BlockSchema{Fields: fields, Type: cty.Object(types)}
}

func typeOfNestedField(field *AttributeOrBlockSchema) cty.Type {
	object := field.Nested.Type
	switch {
	case field.Nesting == NestSet:
		return cty.Set(object)
	case field.Nesting != NestList && field.Nesting != NestMap:
		return object
	case field.IsBlock && object.HasDynamicTypes():
		// A cty list or map needs elements of a single type, but nested blocks with dynamically typed attributes may
		// differ in type. The protocol sends such blocks as a tuple or an object, whose type is not known in advance.
		return cty.DynamicPseudoType
	case field.Nesting == NestList:
		return cty.List(object)
	default:
		return cty.Map(object)
	}
}

// Field returns the field of that name, or nil. A nil block has no fields.
func (b *BlockSchema) Field(name string) *AttributeOrBlockSchema {
	if b == nil {
		return nil
	}
	i, found := slices.BinarySearchFunc(b.Fields, name, func(f *AttributeOrBlockSchema, name string) int { return strings.Compare(f.Name, name) })
	if !found {
		return nil
	}
	return b.Fields[i]
}

// FieldsAlongPath returns the fields that a path passes through, outermost first.
func (b *BlockSchema) FieldsAlongPath(path cty.Path) []*AttributeOrBlockSchema {
	var fields []*AttributeOrBlockSchema
	for _, step := range path {
		if attr, ok := step.(cty.GetAttrStep); ok {
			field := b.Field(attr.Name)
			if field == nil {
				break
			}
			fields, b = append(fields, field), field.Nested
		}
	}
	return fields
}

// HasSecretField reports whether any field, at any depth, is secret.
func (b *BlockSchema) HasSecretField() bool {
	return b != nil && slices.ContainsFunc(b.Fields, func(f *AttributeOrBlockSchema) bool { return f.IsSecret() || f.Nested.HasSecretField() })
}

// DecodeValue converts a value from the provider protocol's encoding to a cty.Value of the block's type. If the message
// holds no value, the result is null.
func (b *BlockSchema) DecodeValue(value *pb.DynamicValue) (cty.Value, error) {
	switch {
	case len(value.GetMsgpack()) > 0:
		return msgpack.Unmarshal(value.GetMsgpack(), b.Type)
	case len(value.GetJson()) > 0:
		return ctyjson.Unmarshal(value.GetJson(), b.Type)
	default:
		return cty.NullVal(b.Type), nil
	}
}

// EncodeValue serialises a value of the block's type for the provider protocol. A null value of any type is accepted,
// and is encoded as a null of the block's type.
func (b *BlockSchema) EncodeValue(value cty.Value) (*pb.DynamicValue, error) {
	if value.IsNull() && !value.IsMarked() {
		value = cty.NullVal(b.Type)
	}
	if value.ContainsMarked() {
		return nil, errors.New("a marked value cannot be sent to a provider")
	}
	packed, err := msgpack.Marshal(value, b.Type)
	return &pb.DynamicValue{Msgpack: packed}, err
}
