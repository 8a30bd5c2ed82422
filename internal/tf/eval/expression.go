package eval

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
	"github.com/tfwitness/tfwitness/internal/tf/eval/meter"
)

// expressionResult is the outcome of evaluating one expression. If the expression failed, its value is unknown, so that
// expressions which depend on it do not report the failure again.
type expressionResult struct {
	value   *HashedValue
	state   ValuePresence
	problem *hcl.Diagnostic
	code    EvaluationFailureKind
	// culprit is the source range of the subexpression that failed, such as one function call.
	culprit hcl.Range
	// further holds the results for the other parts of the same expression that failed, each for a reason of its own.
	further []*expressionResult
	limit   string
	// work estimates how expensive the expression was to evaluate. It is the total number of elements in the
	// intermediate values that the expression built.
	work int
	// elements is set only if the expression is a count or a for_each, including that of a dynamic block. It has one
	// entry for each resulting instance: the value that `count`, `each` or the dynamic block's iterator has in
	// that instance.
	elements []*HashedValue
}

// workPerEvaluation is the estimated cost of evaluating one expression, in units where looking up a cached result
// costs 1.
const workPerEvaluation = 50

func (r *ModuleEvaluation) evaluateCached(node *ExprOrBlockNode, at instanceEvalContext) *expressionResult {
	r.Work++
	r.steps++
	var few [8]*HashedValue
	values := few[:0]
	for _, ref := range node.refs {
		values = append(values, r.referenceValue(node, ref, at))
	}
	if r.held > maxHeldPerRun {
		r.Limit = tooMuchHeld
		return unknownResultWithReason(node, tooMuchHeld)
	}
	key := node.id
	for _, read := range node.reads {
		key = combineHashes(key, values[read.ref].hashAtAttributePath(read.attributes))
	}
	known, ok := r.results[key]
	if !ok {
		known = r.program.shared.getOrCompute(key, func() *expressionResult {
			computed := r.evaluateUncached(node, values)
			computed.work = r.meter.Work
			return computed
		})
		r.makeRoomInCache(known.value.size)
		r.results[key] = known
		r.Work += workPerEvaluation + known.value.size + known.work
		for _, value := range values {
			r.Work += value.size
		}
	}
	if known.value.size >= largeValue {
		r.held += known.value.size
	}
	if known.limit != "" {
		r.Limit = fmt.Sprintf("%s at %s:%d", known.limit, node.Range.Filename, node.Range.Start.Line)
	}
	return known
}

func (r *ModuleEvaluation) hclContextFor(node *ExprOrBlockNode, values []*HashedValue) *hcl.EvalContext {
	root := &referenceValuesByName{}
	for i, ref := range node.refs {
		root.setValueAtNames(ref.names, values[i].withMarks())
	}
	context := r.context.NewChild()
	context.Functions = node.functions
	context.Variables = root.asHCLVariables()
	return context
}

// EvaluateExpression evaluates a single expression without compiling a module. For each reference, lookUp returns its
// leading names, such as ["var", "region"], and their value. If the expression fails, the result is unknown.
func EvaluateExpression(expr hcl.Expression, functions map[string]function.Function, lookUp func(hcl.Traversal) ([]string, cty.Value)) cty.Value {
	root := &referenceValuesByName{}
	for _, reference := range expr.Variables() {
		root.setValueAtNames(lookUp(reference))
	}
	value, diags := expr.Value(&hcl.EvalContext{Variables: root.asHCLVariables(), Functions: functions})
	if diags.HasErrors() {
		return cty.DynamicVal
	}
	return value
}

// referenceValuesByName stores the values of references, such as var.region and data.aws_ami.main, in a tree with one
// level for each name. The variables of an HCL evaluation context are built from it.
type referenceValuesByName struct {
	value cty.Value
	inner map[string]*referenceValuesByName
}

func (n *referenceValuesByName) setValueAtNames(names []string, value cty.Value) {
	for _, name := range names {
		if n.inner == nil {
			n.inner = map[string]*referenceValuesByName{}
		}
		if n.inner[name] == nil {
			n.inner[name] = &referenceValuesByName{}
		}
		n = n.inner[name]
	}
	n.value = value
}

func (n *referenceValuesByName) asHCLVariables() map[string]cty.Value {
	entries := make(map[string]cty.Value, len(n.inner))
	for name, inner := range n.inner {
		entries[name] = inner.value
		if inner.value == cty.NilVal {
			entries[name] = cty.ObjectVal(inner.asHCLVariables())
		}
	}
	return entries
}

func (r *ModuleEvaluation) evaluateUncached(node *ExprOrBlockNode, values []*HashedValue) (outcome *expressionResult) {
	defer func() {
		// The cty library panics when it is misused. Such a panic does not mean that the Terraform module is wrong, so
		// the value becomes unknown and no error is reported.
		if recover() != nil {
			outcome = unknownResultWithReason(node, "an expression could not be evaluated")
		}
	}()
	r.meter = meter.ValueSizeMeter{}
	if slices.ContainsFunc(values, (*HashedValue).isTooLarge) {
		return unknownResultWithReason(node, meter.ErrTooLarge.Error())
	}
	value, diags := node.metered.Value(r.hclContextFor(node, values))
	if r.meter.Err != nil {
		return unknownResultWithReason(node, r.meter.Err.Error())
	}
	if diags.HasErrors() {
		return resultOfFailedExpression(node, diags)
	}
	outcome = expandOrConvertExpressionValue(node, value)
	if outcome.value.isTooLarge() {
		return unknownResultWithReason(node, meter.ErrTooLarge.Error())
	}
	return outcome
}

func unknownResultWithReason(node *ExprOrBlockNode, why string) *expressionResult {
	outcome := expandOrConvertExpressionValue(node, cty.DynamicVal)
	outcome.limit = why
	return outcome
}

// expandOrConvertExpressionValue applies what Terraform does with an expression's value before using it. It expands
// a count or for_each, or converts the value to the type of its argument, variable or output.
func expandOrConvertExpressionValue(node *ExprOrBlockNode, value cty.Value) *expressionResult {
	var marks cty.ValueMarks
	if node.Role != Argument {
		if value.HasMark(funcs.Sensitive) && node.Role == ForEach {
			return failedResult(
				node,
				"Invalid for_each argument",
				"Sensitive values, or values derived from sensitive values, cannot be used as for_each arguments.",
			)
		}
		value, marks = value.Unmark()
	}
	var err error
	switch {
	case node.Role == Count:
		return expandCount(node, value)
	case node.Role == ForEach:
		return expandForEach(node, value, marks)
	case node.Role == Enabled:
		return expandLifecycleEnabled(node, value)
	case node.Role == DynamicBlock:
		return expandDynamicBlock(node, value, marks)
	case node.Role == Condition:
		if value, err = convert.Convert(value, cty.Bool); err != nil || value.IsNull() {
			return failedResult(node, "Invalid condition result", "A condition must be either true or false.")
		}
	case node.Receiver != nil:
		if value, err = ConvertToVariableValue(node.Receiver, value); errors.Is(err, errNotNullable) {
			return failedResult(node, "Required variable not set", "The given value is not suitable for var.%s: %v.", node.Name, err)
		} else if err != nil {
			return failedResult(node, "Invalid value for input variable", "The given value is not suitable for var.%s: %v.", node.Name, err)
		}
	case node.Owner.Output != nil:
		if value, err = node.Owner.Output.ConvertToDeclaredType(value); err != nil {
			return failedResult(node, "Invalid output value", "The value expression does not match this output value's type constraint: %v.", err)
		}
	case node.Field != nil:
		if value, err = convert.Convert(value, typeConstraint(node.Field)); err != nil {
			return failedResult(node, "Incorrect attribute value type", "Inappropriate value for attribute %q: %v.", node.Name, err)
		}
	}
	if node.Conceal {
		value = node.Owner.Module.program.hideSecretValue(value)
	}
	if output := node.Owner.Output; output != nil && node.Role == Argument {
		if node.Owner.Module.Call == nil && !node.Conceal && value.ContainsMarked() {
			refused := failedResult(
				node,
				"Output refers to sensitive values",
				"An output of a root module that holds a sensitive value needs `sensitive = true`. This module fails wherever it is the root, as under Terragrunt or in a test.",
			)
			refused.code = SensitiveOutput
			return refused
		}
		value = markSensitiveIf(output.Sensitive, value)
	}
	value = markSensitiveIf(node.Receiver != nil && node.Receiver.Sensitive, value)
	switch {
	case !value.IsKnown():
		return &expressionResult{value: NewHashedValue(value), state: Unknown}
	case value.IsNull():
		return &expressionResult{value: NewHashedValue(value), state: Absent}
	}
	return &expressionResult{value: NewHashedValue(value), state: Present}
}
