package inputs

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// BypassedFallback is a try or a lookup whose fallback is not used when a caller leaves an input out. Terraform fills
// in null for such an input, and reading a null is no error, so the result is null.
type BypassedFallback struct {
	Range hcl.Range
	// Function is "try" or "lookup".
	Function string
	Input    *ModuleInput
	// Fallback is the value of the fallback, or cty.NilVal if it is not a single constant.
	Fallback cty.Value
}

// BypassedFallbacks returns the calls of try and lookup in an argument whose fallback a null input bypasses.
func (s *SearchSpace) BypassedFallbacks(node *eval.ExprOrBlockNode) []BypassedFallback {
	return s.bypassedFallbacks[node]
}

// HasFallbackThatNullBypasses reports whether the module has a fallback for the input, which is not used when a caller leaves
// the input out.
func (in *ModuleInput) HasFallbackThatNullBypasses() bool { return in.hasBypassedFallback }

// WithEnclosingObjectGivenAndInputLeftOut returns a copy of set in which an input has no value, although the object that
// it belongs to has one.
func (s *SearchSpace) WithEnclosingObjectGivenAndInputLeftOut(set InputSet, in *ModuleInput) InputSet {
	set = set.WithoutValuesForNestedInputsOf(in)
	if in.Parent == nil {
		return set
	}
	if parent := s.valueOfInputOrItsDefault(in.Parent, set); parent == cty.NilVal || parent.IsNull() {
		return set.CopyWithChoicesAdded(s.NewGeneratedValueChoice(in.Parent, in.Parent.sampleValue(0)))
	}
	return set
}

// recordFallbacksOfTry records the arguments of a call of try that are null, instead of failing, if an input is left out.
func (t dataflowTracer) recordFallbacksOfTry(operands []hclsyntax.Expression, args []*exprDataflow) {
	for i, operand := range operands[:len(operands)-1] {
		switch operand.(type) {
		case *hclsyntax.ScopeTraversalExpr, *hclsyntax.RelativeTraversalExpr:
			t.recordFallbackIfNullBypassesIt("try", args[i], dataflowOfAlternatives(args[i+1:]...))
		}
	}
}

func (t dataflowTracer) recordFallbackIfNullBypassesIt(function string, read, fallback *exprDataflow) {
	isOneInput := len(read.is) == 1 && len(read.from)+len(read.literals)+len(read.fields) == 0 && read.element == nil
	if !isOneInput || !read.is[0].isNullIfLeftOut() || fallback.isAlwaysNull() {
		return
	}
	found := BypassedFallback{Range: t.at, Function: function, Input: read.is[0]}
	if len(fallback.literals) == 1 && len(fallback.inputsRead()) == 0 {
		found.Fallback = fallback.literals[0]
	}
	found.Input.hasBypassedFallback = true
	t.space.bypassedFallbacks[t.node] = append(t.space.bypassedFallbacks[t.node], found)
}

// isNullIfLeftOut reports whether the input is an optional attribute without a default, or a variable whose default is null.
func (in *ModuleInput) isNullIfLeftOut() bool {
	if in.Default == cty.NilVal {
		return in.optional
	}
	return in.Default.IsNull()
}

func (o *exprDataflow) isAlwaysNull() bool {
	isValue := func(literal cty.Value) bool { return !literal.IsNull() }
	hasStructure := o.element != nil || len(o.fields) > 0 || o.opaque
	return len(o.inputsRead()) == 0 && !hasStructure && !slices.ContainsFunc(o.literals, isValue)
}
