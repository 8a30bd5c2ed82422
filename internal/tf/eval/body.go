package eval

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
)

// bodyWalker evaluates the arguments and nested blocks in each instance of a resource or other object, and
// collects the results.
type walker struct {
	ObjectResult
	run *Run
	// hash is the hash of the arguments and blocks that have been evaluated so far in the current instance.
	hash Hash
	// index is the position of the current block among those of its type.
	index int
	// building is set if the walker should also build the body as a cty value. That is far slower than computing
	// only its hash.
	building bool
}

func (w *walker) visit(node *Node, at instance) *result {
	outcome := w.run.node(node, at)
	w.Visits = append(w.Visits, Visit{node, outcome.state, w.index, outcome.value})
	if outcome.problem != nil {
		w.Failures = append(w.Failures, Failure{Node: node, Diagnostic: outcome.problem, Code: outcome.code, Culprit: outcome.culprit, Uncertain: at.uncertain})
	}
	return outcome
}

// nestedBlocks collects the static and dynamic nested blocks of one type within a body.
type blocks struct {
	last    *Node
	count   int
	unknown bool
	values  []cty.Value
}

// evaluateBody evaluates the body of a nested block, or that of the object itself if block is nil. Null arguments
// and absent blocks do not change the hash, so two resources that would send the same configuration get the same
// hash.
func (w *walker) body(object *Object, block *Node, at instance) cty.Value {
	nodes, schema := object.Nodes, object.Schema
	if block != nil {
		nodes, schema = block.Children, block.schema
	}
	var attributes map[string]cty.Value
	if w.building {
		attributes = make(map[string]cty.Value, len(schema.Fields))
	}
	var nested map[string]blocks
	for _, node := range nodes {
		if node.IsBlock() {
			if nested == nil {
				nested = map[string]blocks{}
			}
			nested[node.Name] = w.block(node, at, nested[node.Name])
			continue
		}
		argument := w.visit(node, at)
		if argument.state != Absent {
			w.hash = mix(mix(w.hash, hashText(node.Name)), argument.value.Hash)
			if w.building {
				attributes[node.Name] = w.run.program.inBody(argument.value)
			}
		}
	}
	if schema == nil {
		return cty.NilVal
	}
	for _, field := range schema.Fields {
		if field.IsBlock {
			w.countBlocks(object, block, field, nested[field.Name], at)
		}
	}
	if !w.building {
		return cty.NilVal
	}
	return complete(schema, attributes, nested)
}

// valueForBody returns an argument's value for use in a resource's configuration. Sensitivity marks are kept only
// when evaluating with real values.
func (p *Program) inBody(value *Value) cty.Value {
	if p.isActual {
		return value.withMarks()
	}
	return value.Value
}

func (w *walker) block(node *Node, at instance, sum blocks) blocks {
	places := []instance{at}
	if node.Role == DynamicBlock {
		expansion := w.visit(node, at)
		places = w.run.repeat(node, expansion, at)
		if expansion.state == Unknown || expansion.state == Failed {
			sum.unknown = true
			w.hash = mix(w.hash, unknown.Hash)
		}
	} else {
		w.Visits = append(w.Visits, Visit{Node: node, State: Present, Index: w.index})
	}
	outer := w.index
	for i, inner := range places {
		w.hash = mix(w.hash, hashText(node.Name))
		w.index = sum.count + i
		value := w.body(node.Owner, node, inner)
		if w.building {
			sum.values = append(sum.values, value)
		}
		w.hash = mix(w.hash, 0)
	}
	w.index = outer
	if len(places) > 0 || sum.last == nil {
		sum.last = node
	}
	sum.count += len(places)
	return sum
}

// checkBlockCount records a failure if there are fewer or more nested blocks of a type than the schema allows.
// Terraform checks this itself before it asks the provider.
func (w *walker) countBlocks(object *Object, parent *Node, field *protocol.Field, sum blocks, at instance) {
	most := field.MaxItems
	if field.Nesting == protocol.NestSingle || field.Nesting == protocol.NestGroup {
		most = 1
	}
	problem := hcl.Diagnostic{Severity: hcl.DiagError}
	code := TooFewBlocks
	switch {
	case sum.unknown:
		return
	case sum.count < field.MinItems:
		problem.Summary = fmt.Sprintf("Insufficient %s blocks", field.Name)
		problem.Detail = fmt.Sprintf("At least %d %q blocks are required.", field.MinItems, field.Name)
	case most > 0 && sum.count > most:
		code = TooManyBlocks
		problem.Summary = fmt.Sprintf("Too many %s blocks", field.Name)
		problem.Detail = fmt.Sprintf("No more than %d %q blocks are allowed.", most, field.Name)
	default:
		return
	}
	node := sum.last
	if node == nil {
		node = object.missingBlock(parent, field)
	}
	w.Failures = append(w.Failures, Failure{Node: node, Diagnostic: new(problem), Code: code, Uncertain: at.uncertain})
}

// missingBlock returns a stand-in Node for a required nested block that the source lacks, so that the error has a
// location.
func (o *Object) missingBlock(parent *Node, field *protocol.Field) *Node {
	node := &Node{Role: StaticBlock, Owner: o, Name: field.Name, Path: pathWithin(parent, field.Name), Range: o.Range, Parent: parent, Field: field}
	if parent != nil {
		node.Range = parent.Range
	}
	return node
}

func complete(schema *protocol.Block, attributes map[string]cty.Value, nested map[string]blocks) cty.Value {
	for _, field := range schema.Fields {
		switch sum := nested[field.Name]; {
		case sum.unknown:
			attributes[field.Name] = cty.UnknownVal(field.Type)
		case sum.count > 0:
			attributes[field.Name] = collect(field, sum.values)
		case attributes[field.Name] == cty.NilVal:
			attributes[field.Name] = absent(field)
		}
	}
	return cty.ObjectVal(attributes)
}
