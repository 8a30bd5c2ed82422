package eval

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// Past these limits a value is unknown, and the outcome says why.
const (
	maxInstances   = 1000
	maxValueSize   = 200_000
	maxIterations  = 200_000
	maxStepsPerRun = 1_000_000
)

var (
	tooManyInstances  = fmt.Sprintf("count or for_each is past the limit of %d instances", maxInstances)
	tooLarge          = fmt.Sprintf("a value is past the limit of %d elements", maxValueSize)
	tooManyIterations = fmt.Sprintf("nested for expressions are past the limit of %d iterations", maxIterations)
	tooManySteps      = fmt.Sprintf("one set of inputs expands past the limit of %d expressions", maxStepsPerRun)
)

// MeterFunction returns its one argument. Compile puts a call to it around the collection of each
// inner for expression, as HCL has no other way to stop a loop.
const MeterFunction = "tfwitness::meter"

func meterNestedLoops(expr hclsyntax.Expression) {
	_ = hclsyntax.Walk(expr, new(loopDepth))
}

type loopDepth int

func (d *loopDepth) Enter(node hclsyntax.Node) hcl.Diagnostics {
	if _, ok := node.(*hclsyntax.ForExpr); ok {
		*d++
	}
	return nil
}

func (d *loopDepth) Exit(node hclsyntax.Node) hcl.Diagnostics {
	loop, ok := node.(*hclsyntax.ForExpr)
	if !ok {
		return nil
	}
	*d--
	// Two calls of one module share its syntax.
	if call, isCall := loop.CollExpr.(*hclsyntax.FunctionCallExpr); *d > 0 && (!isCall || call.Name != MeterFunction) {
		at := loop.CollExpr.Range()
		loop.CollExpr = &hclsyntax.FunctionCallExpr{
			Name: MeterFunction, Args: []hclsyntax.Expression{loop.CollExpr},
			NameRange: at, OpenParenRange: at, CloseParenRange: at,
		}
	}
	return nil
}

func meter(iterations *int) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true}},
		Type:   function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if collection := args[0]; collection.IsKnown() && !collection.IsNull() && collection.CanIterateElements() {
				*iterations += collection.LengthInt()
			}
			if *iterations > maxIterations {
				return cty.DynamicVal, nil
			}
			return args[0], nil
		},
	})
}
