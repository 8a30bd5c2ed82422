package change

import (
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Argument is one attribute or block type in a resource's configuration, at any depth, whether or not it is set.
type Argument struct {
	Field *protocol.AttributeOrBlockSchema
	Path  cty.Path
	// Name is the argument's path, such as ".rule.0.port". The path never reveals a configured value, because "*" is
	// written in place of a set element or a map key.
	Name    string
	Written cty.Value
}

// IsUnsetInConfig reports whether the configuration omits the argument: it is a null attribute, or a block type
// with no blocks.
func (a Argument) IsUnsetInConfig() bool {
	noBlocks := a.Field.IsBlock && compare.IsNullOrZeroValue(a.Written) && !a.Written.Type().IsObjectType()
	return a.Written.IsNull() || noBlocks
}

// EmptyMapEntries returns the entries of a map argument that are written as "", false or 0. In the Name field of
// each entry, a star stands for the key, as in ".tags.*", so that one rule can cover all the entries of the map.
func (a Argument) EmptyMapEntries() (entries []Argument) {
	if a.Field.Nested != nil || !a.Written.Type().IsMapType() || !compare.IsKnownNonNull(a.Written) {
		return nil
	}
	for key, value := range a.Written.Elements() {
		if value.Type().IsPrimitiveType() && !value.IsNull() && compare.IsNullOrZeroValue(value) {
			entries = append(entries, Argument{a.Field, compare.AppendPathStep(a.Path, cty.IndexStep{Key: key}), a.WildcardPathOfMapEntries(), value})
		}
	}
	return entries
}

// WildcardPathOfMapEntries returns the name that stands for any entry of a map argument, such as ".tags.*".
func (a Argument) WildcardPathOfMapEntries() string { return a.Name + ".*" }

// EachArgument visits every argument in a resource's configuration, including the arguments inside nested blocks and
// nested attributes. It skips write-only arguments, because the state never holds them.
func EachArgument(schema *protocol.BlockSchema, config cty.Value, visit func(Argument)) {
	walkArguments(schema, config, Argument{}, visit)
}

func walkArguments(schema *protocol.BlockSchema, object cty.Value, parent Argument, visit func(Argument)) {
	if !compare.IsKnownNonNull(object) {
		return
	}
	for _, field := range schema.Fields {
		if field.WriteOnly {
			continue
		}
		here := Argument{
			field,
			compare.AppendPathStep(parent.Path, cty.GetAttrStep{Name: field.Name}),
			parent.Name + "." + field.Name,
			object.GetAttr(field.Name),
		}
		visit(here)
		switch {
		case field.Nested == nil || !compare.IsKnownNonNull(here.Written):
		case field.Nesting == protocol.NestSingle || field.Nesting == protocol.NestGroup:
			walkArguments(field.Nested, here.Written, here, visit)
		default:

			for key, element := range here.Written.Elements() {
				inner := Argument{Path: compare.AppendPathStep(here.Path, cty.IndexStep{Key: key}), Name: here.Name + ".*"}
				if field.Nesting == protocol.NestList {
					index, _ := key.AsBigFloat().Int64()
					inner.Name = here.Name + "." + strconv.FormatInt(index, 10)
				}
				walkArguments(field.Nested, element, inner, visit)
			}
		}
	}
}
