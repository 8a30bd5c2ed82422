package source

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// EvaluatedBlock is the body of one resource instance, or one block nested in it, with its dynamic blocks expanded.
type EvaluatedBlock struct {
	// Frame is the scope in which the block's expressions are evaluated: the module instance, with the values of each,
	// count and any dynamic block's iterator.
	Frame     *eval.EvaluationFrame
	Header    hcl.Range
	Arguments hcl.Attributes
	// Nested holds the nested blocks by block type, in the order in which Terraform would send them to the provider.
	Nested map[string][]*EvaluatedBlock
	// ForEachs holds the for_each of each dynamic block, by the type of the blocks that it generates.
	ForEachs map[string][]hcl.Expression
	// IsGenerated is set for a block that a dynamic block has generated.
	IsGenerated bool

	// hasUnknownBlocks holds the nested block types that have a dynamic block whose for_each value is unknown.
	hasUnknownBlocks map[string]bool
	value            cty.Value
}

// readBlockAndExpandDynamicBlocks reads the arguments and nested blocks of an HCL body, and expands its dynamic blocks.
// schema may be nil, and is needed only for a body in the JSON syntax.
func (v *EvaluatedConfigVersion) readBlockAndExpandDynamicBlocks(
	frame *eval.EvaluationFrame,
	body hcl.Body,
	header hcl.Range,
	schema *protocol.BlockSchema,
) *EvaluatedBlock {
	content, isRead := v.bodies[body]
	if !isRead {
		content = config.SplitBodyBySchema(body, schemaForDecodingBody(body, schema))
		v.bodies[body] = content
	}
	block := &EvaluatedBlock{
		Frame: frame, Header: header, Arguments: content.Attributes,
		Nested: map[string][]*EvaluatedBlock{}, ForEachs: map[string][]hcl.Expression{}, hasUnknownBlocks: map[string]bool{},
	}
	for name, written := range content.Blocks {
		inner := config.NestedBlockSchemaOf(schema.Field(name))
		for _, nested := range written {
			frames := []*eval.EvaluationFrame{frame}
			if nested.IsDynamic() {
				generated := frame.ExpandDynamicBlock(nested.Iterator, nested.ForEach)
				frames = generated.Frames
				block.ForEachs[name] = append(block.ForEachs[name], nested.ForEach)
				block.hasUnknownBlocks[name] = block.hasUnknownBlocks[name] || !generated.AreKnown
			}
			for _, own := range frames {
				child := v.readBlockAndExpandDynamicBlocks(own, nested.Body, nested.Header, inner)
				child.IsGenerated = nested.IsDynamic()
				block.Nested[name] = append(block.Nested[name], child)
			}
		}
	}
	return block
}

// schemaForDecodingBody returns the schema with which to decode an HCL body. It normally builds one from the argument and
// block names in the body itself. The JSON syntax does not distinguish blocks from arguments, so for JSON it returns
// the provider's schema, if there is one.
func schemaForDecodingBody(body hcl.Body, providerSchema *protocol.BlockSchema) *protocol.BlockSchema {
	fields := map[string]*protocol.AttributeOrBlockSchema{}
	for _, layer := range config.SplitIntoBaseAndOverrides(body) {
		native, isNative := layer.(*hclsyntax.Body)
		if !isNative && providerSchema != nil {
			return providerSchema
		}
		attributes, _ := layer.JustAttributes()
		for name := range attributes {
			fields[name] = &protocol.AttributeOrBlockSchema{Name: name, Type: cty.DynamicPseudoType}
		}
		if !isNative {
			continue
		}
		for _, block := range native.Blocks {
			name := block.Type
			if name == "dynamic" && len(block.Labels) == 1 {
				name = block.Labels[0]
			}
			fields[name] = &protocol.AttributeOrBlockSchema{Name: name, IsBlock: true, Nesting: protocol.NestList, Nested: protocol.NewBlockSchema()}
		}
	}
	return protocol.NewBlockSchema(slices.Collect(maps.Values(fields))...)
}

// ArgumentAndBlockTypeNames returns the sorted names of the arguments and nested block types that appear in the block.
func (b *EvaluatedBlock) ArgumentAndBlockTypeNames() []string {
	names := slices.Concat(slices.Collect(maps.Keys(b.Arguments)), slices.Collect(maps.Keys(b.Nested)), slices.Collect(maps.Keys(b.ForEachs)))
	slices.Sort(names)
	return slices.Compact(names)
}

// Value returns the block's evaluated arguments and nested blocks as one object. Arguments that the block does not set
// are absent from the object.
func (b *EvaluatedBlock) Value() cty.Value {
	if b.value.Type() == cty.NilType {
		values := map[string]cty.Value{}
		for _, name := range b.ArgumentAndBlockTypeNames() {
			values[name] = b.ValueOfArgumentOrBlockType(name)
		}
		b.value = cty.ObjectVal(values)
	}
	return b.value
}

// ValueOfArgumentOrBlockType returns the value of the named argument, or a tuple of the nested blocks of the named
// type. It returns null if the block has neither.
func (b *EvaluatedBlock) ValueOfArgumentOrBlockType(name string) cty.Value {
	switch {
	case b.Arguments[name] != nil:
		return b.Frame.CachedValueOf(b.Arguments[name].Expr)
	case b.hasUnknownBlocks[name]:
		return cty.DynamicVal
	case len(b.Nested[name]) > 0:
		return cty.TupleVal(valuesOfBlocks(b.Nested[name]))
	default:
		return compare.Absent
	}
}

func valuesOfBlocks(blocks []*EvaluatedBlock) []cty.Value {
	values := make([]cty.Value, len(blocks))
	for i, block := range blocks {
		values[i] = block.Value()
	}
	return values
}

// MatchCurrentBlocksToEarlier matches the nested blocks of one type in the current configuration with those in an
// earlier version. For each current block it returns the index of the matching earlier block, or -1 if the block is
// new. Equal blocks are matched first, and then similar ones. If both versions have the same number of blocks, the rest
// are matched in order.
func MatchCurrentBlocksToEarlier(current, earlier []*EvaluatedBlock) []int {
	partners := compare.MatchingElementIndexes(valuesOfBlocks(current), valuesOfBlocks(earlier))
	var left []int
	for index := range earlier {
		if !slices.Contains(partners, index) {
			left = append(left, index)
		}
	}
	for i := range partners {
		if partners[i] < 0 && len(current) == len(earlier) {
			partners[i] = left[0]
			left = left[1:]
		}
	}
	return partners
}
