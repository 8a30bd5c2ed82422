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
	// Frame is where the block's expressions are evaluated.
	Frame     *eval.Frame
	Header    hcl.Range
	Arguments hcl.Attributes
	// Nested holds the blocks of each type, in the order in which the engine would give them to the provider.
	Nested map[string][]*Block
	// ForEachs holds the for_each of each dynamic block, by the type of the blocks that it generates.
	ForEachs map[string][]hcl.Expression
	// IsGenerated is set for a block that a dynamic block has generated.
	IsGenerated bool

	// hasUnknownBlocks holds the types for which some for_each is not known.
	hasUnknownBlocks map[string]bool
	value            cty.Value
}

// readBlock takes a schema, which may be nil. Only a body in the JSON syntax needs one.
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

// schemaToReadWith makes a schema from the names that a body writes. The JSON syntax does not tell a block from an
// argument, so there the provider's schema is used if it is at hand.
func schemaToReadWith(body hcl.Body, fromProvider *protocol.Block) *protocol.Block {
	fields := map[string]*protocol.Field{}
	for _, layer := range config.SplitIntoBaseAndOverrides(body) {
		native, isNative := layer.(*hclsyntax.Body)
		if !isNative && fromProvider != nil {
			return fromProvider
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

// Names returns the names of the arguments and the types of the blocks that the block writes, in order.
func (b *Block) Names() []string {
	names := slices.Concat(slices.Collect(maps.Keys(b.Arguments)), slices.Collect(maps.Keys(b.Nested)), slices.Collect(maps.Keys(b.ForEachs)))
	slices.Sort(names)
	return slices.Compact(names)
}

// Value returns all that the block writes, as an object. It has no attribute for what is left out.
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

// ValueOf returns the value of one argument, or a tuple of the blocks of one type. It is null if neither is written.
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

// PairBlocks returns, for each of today's blocks of one type, the index of the earlier block that it corresponds to,
// or -1 if it was added. Blocks that write the same values pair first, then those that are much alike, and then,
// if as many are left on both sides, the rest in their order.
func PairBlocks(now, then []*Block) []int {
	partners := compare.MatchElements(valuesOf(now), valuesOf(then))
	var left []int
	for index := range then {
		if !slices.Contains(partners, index) {
			left = append(left, index)
		}
	}
	for i := range partners {
		if partners[i] < 0 && len(now) == len(then) {
			partners[i] = left[0]
			left = left[1:]
		}
	}
	return partners
}
