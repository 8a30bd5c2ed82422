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

// Block is the body of one resource instance, or one block nested in it, with its dynamic blocks expanded.
type Block struct {
	// Frame is the scope in which the block's expressions are evaluated: the module instance, with the values of each,
	// count and any dynamic block's iterator.
	Frame     *eval.Frame
	Header    hcl.Range
	Arguments hcl.Attributes
	// Nested holds the nested blocks by block type, in the order in which Terraform would send them to the provider.
	Nested map[string][]*Block
	// ForEachs holds the for_each of each dynamic block, by the type of the blocks that it generates.
	ForEachs map[string][]hcl.Expression
	// IsGenerated is set for a block that a dynamic block has generated.
	IsGenerated bool

	// hasUnknownBlocks holds the nested block types that have a dynamic block whose for_each value is unknown.
	hasUnknownBlocks map[string]bool
	value            cty.Value
}

// readBlock reads the arguments and nested blocks of an HCL body, and expands its dynamic blocks. schema may be nil,
// and is needed only for a body in the JSON syntax.
func (v *Version) readBlock(frame *eval.Frame, body hcl.Body, header hcl.Range, schema *protocol.Block) *Block {
	content, isRead := v.bodies[body]
	if !isRead {
		content = config.ReadBody(body, schemaToReadWith(body, schema))
		v.bodies[body] = content
	}
	block := &Block{
		Frame: frame, Header: header, Arguments: content.Attributes,
		Nested: map[string][]*Block{}, ForEachs: map[string][]hcl.Expression{}, hasUnknownBlocks: map[string]bool{},
	}
	for name, written := range content.Blocks {
		inner := config.BlockSchemaOf(schema.Field(name))
		for _, nested := range written {
			frames := []*eval.Frame{frame}
			if nested.IsDynamic() {
				generated := frame.ExpandDynamic(nested.Iterator, nested.ForEach)
				frames = generated.Frames
				block.ForEachs[name] = append(block.ForEachs[name], nested.ForEach)
				block.hasUnknownBlocks[name] = block.hasUnknownBlocks[name] || !generated.AreKnown
			}
			for _, own := range frames {
				child := v.readBlock(own, nested.Body, nested.Header, inner)
				child.IsGenerated = nested.IsDynamic()
				block.Nested[name] = append(block.Nested[name], child)
			}
		}
	}
	return block
}

// schemaToReadWith returns the schema with which to decode an HCL body. It normally builds one from the argument and
// block names in the body itself. The JSON syntax does not distinguish blocks from arguments, so for JSON it returns
// the provider's schema, if there is one.
func schemaToReadWith(body hcl.Body, providerSchema *protocol.Block) *protocol.Block {
	fields := map[string]*protocol.Field{}
	for _, layer := range config.SplitIntoBaseAndOverrides(body) {
		native, isNative := layer.(*hclsyntax.Body)
		if !isNative && providerSchema != nil {
			return providerSchema
		}
		attributes, _ := layer.JustAttributes()
		for name := range attributes {
			fields[name] = &protocol.Field{Name: name, Type: cty.DynamicPseudoType}
		}
		if !isNative {
			continue
		}
		for _, block := range native.Blocks {
			name := block.Type
			if name == "dynamic" && len(block.Labels) == 1 {
				name = block.Labels[0]
			}
			fields[name] = &protocol.Field{Name: name, IsBlock: true, Nesting: protocol.NestList, Nested: protocol.NewBlock()}
		}
	}
	return protocol.NewBlock(slices.Collect(maps.Values(fields))...)
}

// Names returns the sorted names of the arguments and nested block types that appear in the block.
func (b *Block) Names() []string {
	names := slices.Concat(slices.Collect(maps.Keys(b.Arguments)), slices.Collect(maps.Keys(b.Nested)), slices.Collect(maps.Keys(b.ForEachs)))
	slices.Sort(names)
	return slices.Compact(names)
}

// Value returns the block's evaluated arguments and nested blocks as one object. Arguments that the block does not set
// are absent from the object.
func (b *Block) Value() cty.Value {
	if b.value.Type() == cty.NilType {
		values := map[string]cty.Value{}
		for _, name := range b.Names() {
			values[name] = b.ValueOf(name)
		}
		b.value = cty.ObjectVal(values)
	}
	return b.value
}

// ValueOf returns the value of the named argument, or a tuple of the nested blocks of the named type. It returns null
// if the block has neither.
func (b *Block) ValueOf(name string) cty.Value {
	switch {
	case b.Arguments[name] != nil:
		return b.Frame.Value(b.Arguments[name].Expr)
	case b.hasUnknownBlocks[name]:
		return cty.DynamicVal
	case len(b.Nested[name]) > 0:
		return cty.TupleVal(valuesOf(b.Nested[name]))
	default:
		return compare.Absent
	}
}

func valuesOf(blocks []*Block) []cty.Value {
	values := make([]cty.Value, len(blocks))
	for i, block := range blocks {
		values[i] = block.Value()
	}
	return values
}

// PairBlocks matches the nested blocks of one type in the current configuration with those in an earlier version. For
// each current block it returns the index of the matching earlier block, or -1 if the block is new. Equal blocks are
// matched first, and then similar ones. If both versions have the same number of blocks, the rest are matched in order.
func PairBlocks(current, earlier []*Block) []int {
	partners := compare.MatchElements(valuesOf(current), valuesOf(earlier))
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
