package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval/meter"
)

// Evaluator remembers results from one set of inputs to the next. It is for one goroutine.
type Evaluator struct {
	// Work grows with the effort spent, and is the same on every machine. A unit is about one
	// remembered result.
	Work int

	program *Program
	context *hcl.EvalContext
	meter   meter.Meter
	// remembered is the sum of the sizes of results and values.
	remembered int
	results    map[Hash]*result
	values     map[Hash]*Value
}

// NewEvaluator starts with nothing remembered.
func (p *Program) NewEvaluator() *Evaluator {
	e := &Evaluator{program: p, results: map[Hash]*result{}, values: map[Hash]*Value{}}
	e.context = e.meter.Context(&hcl.EvalContext{Functions: p.functions})
	return e
}

// makeRoom forgets everything when one more result would pass the limit.
func (e *Evaluator) makeRoom(size int) {
	if e.remembered += size; e.remembered > maxRemembered {
		clear(e.results)
		clear(e.values)
		e.remembered = size
	}
}

// Inputs returns the value of a root variable, already converted to its type.
type Inputs func(variable *Object) *Value

// Run is the module under one set of inputs.
type Run struct {
	// Limit says why some value was given up on, if one was.
	Limit string

	*Evaluator
	inputs Inputs
	// objectOf, if set, gives a reference to a resource the object that an instance really has.
	objectOf func(*Object, instance) *Value
	// keepKeys, if set, may replace the result of a count or for_each.
	keepKeys func(address string, fresh *result) *result
	root     *scope
	steps    int
	held     int
}

// Run starts a run. Expressions are evaluated only when Evaluate or EvaluateCondition needs them.
func (e *Evaluator) Run(inputs Inputs) *Run {
	return &Run{Evaluator: e, inputs: inputs, root: &scope{}}
}

// State summarises the result of evaluating a node.
type State uint8

// For a repetition or a block, Absent, Present and Several count instances.
const (
	Absent State = iota
	Present
	Several
	Unknown
	Failed
)

// IsSet reports whether an argument has a known value, or a repetition has instances.
func (s State) IsSet() bool { return s == Present || s == Several }

// Visit is one evaluation of a node.
type Visit struct {
	Node  *Node
	State State
	// Index is the position of the enclosing block among those of its type.
	Index int
	// Value is nil for a static block.
	Value *Value
}

// FailureCode is the sort of a Failure.
type FailureCode int

// The codes.
const (
	ExpressionFailed FailureCode = iota
	TooFewBlocks
	TooManyBlocks
	// SensitiveOutput is a failure only where the module is the root.
	SensitiveOutput
)

// Failure is an error that the engine itself would report.
type Failure struct {
	Node *Node
	*hcl.Diagnostic
	Code FailureCode
	// Culprit is the subexpression whose operands made it fail. It is empty if that is the whole expression.
	Culprit hcl.Range
	// Uncertain is set when the instance may not exist, since a count or for_each is unknown.
	Uncertain bool
}

// ObjectResult is the result of evaluating one object, over all its instances.
type ObjectResult struct {
	Visits   []Visit
	Failures []Failure
	// Bodies holds the resource instances that the engine would send to the provider.
	Bodies []Body
	// Instances counts the failed ones too.
	Instances int
}

// Body is the configuration of one resource instance.
type Body struct {
	Hash      Hash
	Visits    []Visit
	Uncertain bool

	run      *Run
	object   *Object
	instance instance
}

// Value builds the body. Only the hash is needed to see that it is not new.
func (b Body) Value() cty.Value {
	builder := &walker{run: b.run, building: true}
	return builder.body(b.object, nil, b.instance)
}

// Evaluate expands one object.
func (r *Run) Evaluate(object *Object) ObjectResult {
	w := &walker{run: r}
	for call := object.Module.Call; call != nil; call = call.Module.Call {
		if call.Repetition != nil {
			for _, scope := range r.scopes(call.Module) {
				w.visit(call.Repetition, instance{scope: scope})
			}
		}
	}
	// The failures so far belong to the enclosing module calls, which report them.
	w.Failures = nil
	for _, scope := range r.scopes(object.Module) {
		if object.Repetition != nil {
			w.visit(object.Repetition, instance{scope: scope, uncertain: scope.uncertain})
		}
		for _, at := range r.instances(object, scope) {
			firstVisit, failures := len(w.Visits), len(w.Failures)
			w.hash = 0
			w.body(object, nil, at)
			w.Instances++
			if object.Schema != nil && len(w.Failures) == failures {
				w.Bodies = append(w.Bodies, Body{w.hash, w.Visits[firstVisit:], at.uncertain, r, object, at})
			}
		}
	}
	return w.ObjectResult
}

// ConditionResult is what a validation or a precondition says of a set of inputs.
type ConditionResult int

// The results, mildest first.
const (
	Accepted ConditionResult = iota
	Undecided
	Refused
)

// EvaluateCondition evaluates a condition in every instance. A condition that fails to evaluate refuses too, and
// the diagnostic says how.
func (r *Run) EvaluateCondition(condition *Node) (ConditionResult, *hcl.Diagnostic) {
	answer := Accepted
	for _, scope := range r.scopes(condition.Owner.Module) {
		for _, at := range r.instances(condition.Owner, scope) {
			switch condition := r.node(condition, at); {
			case condition.problem == nil && !condition.value.IsKnown():
				answer = Undecided
			case condition.problem != nil || condition.value.False():
				return Refused, condition.problem
			}
		}
	}
	return answer, nil
}
