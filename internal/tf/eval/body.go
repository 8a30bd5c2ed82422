package eval

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
)

// bodyEvaluator evaluates the arguments and nested blocks in each instance of a resource, module call or other
// declaration, and collects the results.
type bodyEvaluator struct {
	DeclarationEvaluationResult
	run *ModuleEvaluation
	// hash is a running hash of the argument values and nested blocks that have been evaluated so far in the current
	// resource instance.
	hash Hash
	// index is the position of the nested block that is being evaluated, among the blocks of the same type. For
	// example, it is 1 inside a resource's second ingress block.
	index int
	// building is set if the evaluator should build the resource's configuration as a cty value. Otherwise the
	// evaluator computes only a hash of the configuration, which is far faster.
	building bool
}

func (w *bodyEvaluator) evaluateNodeAndRecordResult(node *ExprOrBlockNode, at instanceEvalContext) *expressionResult {
	outcome := w.run.evaluateCached(node, at)
	w.Visits = append(w.Visits, ExprOrBlockResult{node, outcome.state, w.index, outcome.value})
	if outcome.problem == nil {
		return outcome
	}
	for _, failed := range append([]*expressionResult{outcome}, outcome.further...) {
		w.Failures = append(
			w.Failures,
			EvaluationFailure{Node: node, Diagnostic: failed.problem, Code: failed.code, Culprit: failed.culprit, Uncertain: at.uncertain},
		)
	}
	return outcome
}

// nestedBlocksOfOneType collects the static and dynamic nested blocks of one type within a body.
type nestedBlocksOfOneType struct {
	last    *ExprOrBlockNode
	count   int
	unknown bool
	values  []cty.Value
}

// evaluateBody evaluates the arguments and nested blocks inside the given block, or at the top level of the declaration
// if block is nil. It adds their values to the running hash in w.hash. Null arguments and absent blocks are left out of
// the hash, so two resource instances that would send the provider the same configuration get the same hash.
func (w *bodyEvaluator) evaluateBody(declaration *Declaration, block *ExprOrBlockNode, at instanceEvalContext) cty.Value {
	nodes, schema := declaration.Nodes, declaration.Schema
	if block != nil {
		nodes, schema = block.Children, block.schema
	}
	var attributes map[string]cty.Value
	if w.building {
		attributes = make(map[string]cty.Value, len(schema.Fields))
	}
	nested := map[string]nestedBlocksOfOneType{}
	for _, node := range nodes {
		if node.IsBlock() {
			nested[node.Name] = w.evaluateNestedBlock(node, at, nested[node.Name])
			continue
		}
		argument := w.evaluateNodeAndRecordResult(node, at)
		if argument.state != Absent {
			w.hash = combineHashes(combineHashes(w.hash, hashText(node.Name)), argument.value.Hash)
			if w.building {
				attributes[node.Name] = w.run.program.unmarkUnlessUsingRealVariableValues(argument.value)
			}
		}
	}
	if schema == nil {
		return cty.NilVal
	}
	for _, field := range schema.Fields {
		if field.IsBlock {
			w.checkNestedBlockCount(declaration, block, field, nested[field.Name], at)
		}
	}
	if !w.building {
		return cty.NilVal
	}
	return buildBodyValue(schema, attributes, nested)
}

// unmarkUnlessUsingRealVariableValues returns an argument's value for use in a resource's configuration. The value keeps
// its cty marks, such as sensitive, when the module is evaluated with the user's own variable values. The marks are
// dropped when `tfwitness check` evaluates the module with variable values that it generated.
func (p *CompiledModuleTree) unmarkUnlessUsingRealVariableValues(value *HashedValue) cty.Value {
	if p.isActual {
		return value.withMarks()
	}
	return value.Value
}

func (w *bodyEvaluator) evaluateNestedBlock(node *ExprOrBlockNode, at instanceEvalContext, siblings nestedBlocksOfOneType) nestedBlocksOfOneType {
	places := []instanceEvalContext{at}
	if node.Role == DynamicBlock {
		expansion := w.evaluateNodeAndRecordResult(node, at)
		places = w.run.instanceContextPerElement(node, expansion, at)
		if expansion.state == Unknown || expansion.state == Failed {
			siblings.unknown = true
			w.hash = combineHashes(w.hash, unknown.Hash)
		}
	} else {
		w.Visits = append(w.Visits, ExprOrBlockResult{Node: node, State: Present, Index: w.index})
	}
	outer := w.index
	for i, inner := range places {
		w.hash = combineHashes(w.hash, hashText(node.Name))
		w.index = siblings.count + i
		value := w.evaluateBody(node.Owner, node, inner)
		if w.building {
			siblings.values = append(siblings.values, value)
		}
		w.hash = combineHashes(w.hash, 0)
	}
	w.index = outer
	if len(places) > 0 || siblings.last == nil {
		siblings.last = node
	}
	siblings.count += len(places)
	return siblings
}

// checkNestedBlockCount records a failure if there are fewer or more nested blocks of a type than the schema allows.
// Terraform checks this itself before it asks the provider.
func (w *bodyEvaluator) checkNestedBlockCount(
	object *Declaration,
	parent *ExprOrBlockNode,
	field *protocol.AttributeOrBlockSchema,
	blocks nestedBlocksOfOneType,
	at instanceEvalContext,
) {
	most := field.MaxItems
	if field.Nesting == protocol.NestSingle || field.Nesting == protocol.NestGroup {
		most = 1
	}
	problem := hcl.Diagnostic{Severity: hcl.DiagError}
	code := TooFewBlocks
	switch {
	case blocks.unknown:
		return
	case blocks.count < field.MinItems:
		problem.Summary = fmt.Sprintf("Insufficient %s blocks", field.Name)
		problem.Detail = fmt.Sprintf("At least %d %q blocks are required.", field.MinItems, field.Name)
	case most > 0 && blocks.count > most:
		code = TooManyBlocks
		problem.Summary = fmt.Sprintf("Too many %s blocks", field.Name)
		problem.Detail = fmt.Sprintf("No more than %d %q blocks are allowed.", most, field.Name)
	default:
		return
	}
	node := blocks.last
	if node == nil {
		node = object.placeholderForMissingBlock(parent, field)
	}
	w.Failures = append(w.Failures, EvaluationFailure{Node: node, Diagnostic: new(problem), Code: code, Uncertain: at.uncertain})
}

// placeholderForMissingBlock returns a syntax node that represents a required nested block which the source lacks. The
// error about the missing block is attached to this node, which gives the error a source location.
func (o *Declaration) placeholderForMissingBlock(parent *ExprOrBlockNode, field *protocol.AttributeOrBlockSchema) *ExprOrBlockNode {
	node := &ExprOrBlockNode{
		Role:   StaticBlock,
		Owner:  o,
		Name:   field.Name,
		Path:   attributePathInsideBlock(parent, field.Name),
		Range:  o.Range,
		Parent: parent,
		Field:  field,
	}
	if parent != nil {
		node.Range = parent.Range
	}
	return node
}

func buildBodyValue(schema *protocol.BlockSchema, attributes map[string]cty.Value, nested map[string]nestedBlocksOfOneType) cty.Value {
	for _, field := range schema.Fields {
		switch sum := nested[field.Name]; {
		case sum.unknown:
			attributes[field.Name] = cty.UnknownVal(field.Type)
		case sum.count > 0:
			attributes[field.Name] = combineNestedBlockValues(field, sum.values)
		case attributes[field.Name] == cty.NilVal:
			attributes[field.Name] = valueOfUnsetArgumentOrBlock(field)
		}
	}
	return cty.ObjectVal(attributes)
}
