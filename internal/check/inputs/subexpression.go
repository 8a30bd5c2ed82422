package inputs

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// Dependencies is what some piece of the source depends on: a subexpression, or whole arguments and blocks.
type Dependencies struct {
	space *Space
	flow  *dataflow
}

// Of returns the dependencies of nodes, those inside blocks included. A nil node has none.
func (s *Space) Of(nodes ...*eval.Node) Dependencies {
	flow := noDataflow
	for _, node := range nodes {
		if node != nil {
			flow = either(flow, s.useOf(node).dataflow, s.Of(node.Children...).flow)
		}
	}
	return Dependencies{s, flow}
}

// OfExpression returns the dependencies of a node's own expression: for a dynamic block, its for_each.
func (s *Space) OfExpression(node *eval.Node) Dependencies {
	return Dependencies{s, s.useOf(node).dataflow}
}

// OfRange returns the dependencies of the smallest subexpression of a node that holds a range, or else of the node.
func (s *Space) OfRange(node *eval.Node, at hcl.Range) Dependencies {
	// The parts are in the order of evaluation, so the first is the innermost.
	for _, part := range s.parts[node] {
		if !at.Empty() && part.at.Start.Byte <= at.Start.Byte && at.End.Byte <= part.at.End.Byte {
			return Dependencies{s, part.dataflow}
		}
	}
	return s.Of(node)
}

// Reads returns every input that can change the value.
func (d Dependencies) Reads() []*Input { return d.flow.reads() }

// Unchanged returns the inputs that may be the value, or a part of it, just as they are.
func (d Dependencies) Unchanged() []*Input { return d.flow.is }

// Content returns the inputs that may be part of the value, changed or not.
func (d Dependencies) Content() []*Input { return union(d.flow.is, d.flow.from) }

// IsComputed reports whether the value may come from a function or an attribute that the tracer cannot see into.
func (d Dependencies) IsComputed() bool { return d.flow.opaque }

// ReadsUnexpected reports whether a set makes an unexpected choice for a variable that is read.
func (d Dependencies) ReadsUnexpected(set Set) bool {
	return slices.ContainsFunc(d.Reads(), func(in *Input) bool { return set.within(d.space.rootOf(in)).Has(Unexpected) })
}

// Generated returns the inputs whose content or length is read, and is generated in a set.
func (d Dependencies) Generated(set Set) []*Input {
	var generated inputList
	for _, in := range union(d.flow.is, d.flow.from, d.flow.sizes) {
		for _, part := range in.WithDescendants() {
			if d.space.IsGenerated(part, set) {
				generated = union(generated, inputList{part})
			}
		}
	}
	return generated
}

// GeneratedCollections returns the collections that may be the value itself, and whose length is generated in a set.
func (d Dependencies) GeneratedCollections(set Set) []*Input {
	return slices.DeleteFunc(slices.Clone(d.flow.is), func(in *Input) bool { return !in.shape().IsCollectionType() || !d.space.IsGenerated(in, set) })
}

// HoldsKeys reports whether the value may hold the keys of a collection, of which only a few are tried.
func (d Dependencies) HoldsKeys() bool { return d.flow.holdsKeys }

// HoldsCallersValue reports whether a set writes a value for an input that is part of the value.
// The default of an optional attribute is the module's, even inside a value that the caller writes.
func (d Dependencies) HoldsCallersValue(set Set) bool {
	return slices.ContainsFunc(d.Content(), func(in *Input) bool {
		value := d.space.ValueOf(in, set)
		return value != cty.NilVal && !value.IsNull() && (in.Default == cty.NilVal || !value.RawEquals(in.Default))
	})
}

// Unset returns the inputs that the value is made from, but that a caller may leave out and that a set leaves null or empty.
func (d Dependencies) Unset(set Set) []*Input {
	return slices.DeleteFunc(slices.Clone(union(d.flow.is, d.flow.from, d.flow.sizes)), func(in *Input) bool {
		mayBeLeftOut := in.OffByDefault() || !in.IsDeclared() && !in.IsElement()
		value := d.space.ValueOf(in, set)
		return !mayBeLeftOut || value != cty.NilVal && !compare.IsBlank(value)
	})
}

func (s *Space) rootOf(in *Input) *Input { return s.roots[in.Variable] }

// ValueOf returns what a set writes for an input, or cty.NilVal if it writes nothing.
func (s *Space) ValueOf(in *Input, set Set) cty.Value { return in.valueIn(s.rootOf(in).written(set)) }

// NewChoice returns a generated choice of a value that is not among the input's own choices.
func (s *Space) NewChoice(in *Input, value cty.Value) *Choice {
	return s.withID(&Choice{Input: in, Value: value, Source: Generated})
}

// Substitutes returns the values other than null and empty ones that an input
// could have: its choices, then strings of every format, then those of the given texts that fit its type.
func (s *Space) Substitutes(in *Input, texts ...string) []*Choice {
	choices := slices.Concat(in.Choices, in.alternatives)
	if in.shape().IsPrimitiveType() {
		for _, text := range texts {
			if value, err := convert.Convert(cty.StringVal(text), in.shape()); err == nil {
				choices = append(choices, s.NewChoice(in, value))
			}
		}
	}
	return slices.DeleteFunc(choices, func(choice *Choice) bool { return compare.IsBlank(choice.Value) })
}

// Distinct returns two different values for an input that is primitive or a collection of primitives, or else nil.
func (s *Space) Distinct(in *Input) []*Choice {
	if in.isFixed() {
		return nil
	}
	ty := in.shape()
	if ty.IsCollectionType() && len(in.children) == 1 && in.children[anyElement] != nil {
		ty = in.children[anyElement].shape()
	}
	first, second := in.plausible(0), in.plausible(1)
	// A description's "0" and a default of 0 are one value.
	if converted, err := convert.Convert(second, in.shape()); err == nil && in.shape().IsPrimitiveType() {
		second = converted
	}
	if in.shape() == cty.Bool {
		first, second = cty.True, cty.False
	}
	if !ty.IsPrimitiveType() || first.RawEquals(second) {
		return nil
	}
	return []*Choice{s.NewChoice(in, first), s.NewChoice(in, second)}
}
