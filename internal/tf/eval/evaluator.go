package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/eval/meter"
)

// Evaluator evaluates one module tree repeatedly with different variable values, and reuses the cached results of
// expressions from one evaluation to the next. It is not safe for concurrent use.
type Evaluator struct {
	// Work measures how much computation the Evaluator has done so far. Unlike elapsed time, it is the same on every
	// machine. One unit is roughly the cost of looking up one cached result.
	Work int

	program *CompiledModuleTree
	context *hcl.EvalContext
	meter   meter.ValueSizeMeter
	// remembered is the total size of everything that is cached in the two maps below. A value's size is the number of
	// elements that it contains at any depth.
	remembered int
	results    map[Hash]*expressionResult
	values     map[Hash]*HashedValue
}

// NewEvaluator returns an Evaluator for the compiled module tree, with empty caches.
func (p *CompiledModuleTree) NewEvaluator() *Evaluator {
	e := &Evaluator{program: p, results: map[Hash]*expressionResult{}, values: map[Hash]*HashedValue{}}
	e.context = e.meter.NewChildEvalContext(&hcl.EvalContext{Functions: p.functions})
	return e
}

// makeRoomInCache adds the size of a new cache entry to the total size of the Evaluator's caches. If the total would
// exceed the limit, it empties the caches first.
func (e *Evaluator) makeRoomInCache(size int) {
	e.remembered += size
	if e.remembered > maxRemembered {
		clear(e.results)
		clear(e.values)
		e.remembered = size
	}
}

// RootVariableLookup returns the value of a root variable, already converted to its type.
type RootVariableLookup func(variable *Declaration) *HashedValue

// ModuleEvaluation is one evaluation of the module, under one set of variable values.
type ModuleEvaluation struct {
	// Limit describes the limit on value size or computation that made this evaluation give up and treat a value as
	// unknown. It is empty if no limit was hit.
	Limit string

	*Evaluator
	inputs RootVariableLookup
	// objectOf, if set, is called to get the attributes of a resource instance that an expression refers to. If
	// objectOf is nil, the computed attributes of every resource are unknown.
	objectOf func(*Declaration, instanceEvalContext) *HashedValue
	// keepKeys is an optional callback that keeps the instances of a resource or module call the same across repeated
	// evaluations. It receives the block's address and the new result of the block's count or for_each. It returns the
	// result to use, which is an earlier one if the instance keys have changed.
	keepKeys func(address string, fresh *expressionResult) *expressionResult
	root     *moduleInstance
	steps    int
	held     int
}

// StartEvaluation starts an evaluation with the given variable values. Expressions are evaluated only when Evaluate or
// EvaluateCondition needs them.
func (e *Evaluator) StartEvaluation(inputs RootVariableLookup) *ModuleEvaluation {
	return &ModuleEvaluation{Evaluator: e, inputs: inputs, root: newModuleInstance(nil, instanceEvalContext{})}
}

// ValuePresence summarises the value of an argument or block: null, set, unknown, or failed to evaluate.
type ValuePresence uint8

// The possible values of ValuePresence. For an argument, Absent means that it is null, and Present means that it has a
// value. For a count, a for_each or a nested block, Absent means no instances, Present means exactly one instance, and
// Several means more than one.
const (
	Absent ValuePresence = iota
	Present
	Several
	Unknown
	Failed
)

// IsSet reports whether an argument has a known value other than null, or a count, for_each or block has at least
// one instance.
func (s ValuePresence) IsSet() bool { return s == Present || s == Several }

// ExprOrBlockResult is the result of evaluating one argument or nested block in one instance of a resource, module call
// or other declaration.
type ExprOrBlockResult struct {
	Node  *ExprOrBlockNode
	State ValuePresence
	// Index says which of several nested blocks of the same type encloses the evaluated argument or block. For example,
	// it is 1 for an argument inside a resource's second ingress block.
	Index int
	// Value is the value of the argument, or of a dynamic block's for_each. It is nil for a static block.
	Value *HashedValue
}

// EvaluationFailureKind says what sort of evaluation error occurred, such as a failed expression or too few
// nested blocks.
type EvaluationFailureKind int

// The sorts of evaluation error.
const (
	ExpressionFailed EvaluationFailureKind = iota
	TooFewBlocks
	TooManyBlocks
	// SensitiveOutput is the error for an output that exposes a sensitive value without `sensitive = true`. Terraform
	// reports this error only for the outputs of a root module.
	SensitiveOutput
)

// EvaluationFailure is an evaluation error that Terraform or OpenTofu would report too.
type EvaluationFailure struct {
	Node *ExprOrBlockNode
	*hcl.Diagnostic
	Code EvaluationFailureKind
	// Culprit is the source range of the subexpression that failed, such as one function call. It is empty if the
	// expression failed as a whole.
	Culprit hcl.Range
	// Uncertain is set if the error occurred in a resource or module instance that may not exist, because the count or
	// for_each that creates the instance is unknown.
	Uncertain bool
}

// DeclarationEvaluationResult is the result of evaluating every instance of one resource, module call, output or
// local value.
type DeclarationEvaluationResult struct {
	Visits   []ExprOrBlockResult
	Failures []EvaluationFailure
	// Bodies holds the configuration of each resource instance that evaluated without errors. Terraform would send
	// these to the provider.
	Bodies []ResourceInstanceBody
	// FailedBodies holds the configuration of each other instance. An argument that failed is unknown there.
	FailedBodies []ResourceInstanceBody
	// Instances is the number of instances, including those in which an expression failed.
	Instances int
}

// ResourceInstanceBody is the configuration of one resource instance.
type ResourceInstanceBody struct {
	Hash      Hash
	Visits    []ExprOrBlockResult
	Uncertain bool

	run      *ModuleEvaluation
	object   *Declaration
	instance instanceEvalContext
}

// Value builds the resource instance's configuration as a cty value. This is slow, so callers should first check the
// field Hash, and skip a configuration that they have already handled.
func (b ResourceInstanceBody) Value() cty.Value {
	builder := &bodyEvaluator{run: b.run, building: true}
	return builder.evaluateBody(b.object, nil, b.instance)
}

// Evaluate evaluates every instance of one resource, module call, output or local value.
func (r *ModuleEvaluation) Evaluate(declaration *Declaration) DeclarationEvaluationResult {
	w := &bodyEvaluator{run: r}
	for call := declaration.Module.Call; call != nil; call = call.Module.Call {
		if call.Repetition != nil {
			for _, scope := range r.moduleInstances(call.Module) {
				w.evaluateNodeAndRecordResult(call.Repetition, instanceEvalContext{scope: scope})
			}
		}
	}
	// Discard any errors from the loop above, which evaluated the count or for_each of each enclosing module call.
	// Those errors belong to the module calls, and are reported when Evaluate is called for them.
	w.Failures = nil
	for _, scope := range r.moduleInstances(declaration.Module) {
		if declaration.Repetition != nil {
			w.evaluateNodeAndRecordResult(declaration.Repetition, instanceEvalContext{scope: scope, uncertain: scope.uncertain})
		}
		for _, at := range r.instanceContextsOf(declaration, scope) {
			firstVisit, failures := len(w.Visits), len(w.Failures)
			w.hash = 0
			w.evaluateBody(declaration, nil, at)
			w.Instances++
			body := ResourceInstanceBody{w.hash, w.Visits[firstVisit:], at.uncertain, r, declaration, at}
			switch {
			case declaration.Schema == nil:
			case len(w.Failures) == failures:
				w.Bodies = append(w.Bodies, body)
			default:
				w.FailedBodies = append(w.FailedBodies, body)
			}
		}
	}
	return w.DeclarationEvaluationResult
}

// InstanceAddresses returns the addresses of a resource's instances. isKnown is false if a count or for_each that
// decides them is unknown or fails, on the resource itself or on a module call around it.
func (r *ModuleEvaluation) InstanceAddresses(resource *Declaration) (addresses []addrs.ResourceInstance, isKnown bool) {
	for owner := resource; owner != nil; owner = owner.Module.Call {
		if owner.Repetition == nil {
			continue
		}
		for _, scope := range r.moduleInstances(owner.Module) {
			if state := r.evaluateCountOrForEach(owner, scope).state; state == Unknown || state == Failed {
				return nil, false
			}
		}
	}
	for _, scope := range r.moduleInstances(resource.Module) {
		for _, at := range r.instanceContextsOf(resource, scope) {
			addresses = append(addresses, addrs.ResourceInstance{Module: scope.address(), Resource: resource.Resource.Addr(), Key: at.instanceKey(resource)})
		}
	}
	return addresses, r.Limit == ""
}

// ConditionResult says whether a validation or a precondition accepts the variable values, rejects them, or is unknown.
type ConditionResult int

// The results of a condition. Accepted means that it is true, Undecided that it is unknown, and Refused that it is
// false or cannot be evaluated.
const (
	Accepted ConditionResult = iota
	Undecided
	Refused
)

// EvaluateCondition evaluates a validation or a precondition in every instance. A condition that cannot be
// evaluated counts as Refused, and the diagnostic then holds its error.
func (r *ModuleEvaluation) EvaluateCondition(condition *ExprOrBlockNode) (ConditionResult, *hcl.Diagnostic) {
	answer := Accepted
	for _, scope := range r.moduleInstances(condition.Owner.Module) {
		for _, at := range r.instanceContextsOf(condition.Owner, scope) {
			switch condition := r.evaluateCached(condition, at); {
			case condition.problem == nil && !condition.value.IsKnown():
				answer = Undecided
			case condition.problem != nil || condition.value.False():
				return Refused, condition.problem
			}
		}
	}
	return answer, nil
}
