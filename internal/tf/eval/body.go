package eval

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/protocol"
)

// walker goes through the sites of an object's instances.
type walker struct {
	Outcome
	run *Run
	// hash is that of the current instance's body so far.
	hash Hash
	// index is the position of the current block among those of its type.
	index int
	// building asks for values as well, which cost far more than the hash.
	building bool
}

func (w *walker) visit(site *Site, at place) *result {
	outcome := w.run.site(site, at)
	w.Visits = append(w.Visits, Visit{site, outcome.state, w.index, outcome.value})
	if outcome.problem != nil {
		w.Failures = append(w.Failures, Failure{Site: site, Diagnostic: outcome.problem, Uncertain: at.uncertain})
	}
	return outcome
}

// blocks is what the static and dynamic blocks of one type add up to.
type blocks struct {
	last    *Site
	count   int
	unknown bool
	values  []cty.Value
}

// body walks the object's own body, or that of the nested block. Absent arguments and blocks add
// nothing to the hash, so that two resources which send the same body have the same one.
func (w *walker) body(object *Object, block *Site, at place) cty.Value {
	sites, schema := object.Sites, object.Schema
	if block != nil {
		sites, schema = block.Children, block.schema
	}
	var attributes map[string]cty.Value
	if w.building {
		attributes = make(map[string]cty.Value, len(schema.Fields))
	}
	var nested map[string]blocks
	for _, site := range sites {
		if site.IsBlock() {
			if nested == nil {
				nested = map[string]blocks{}
			}
			nested[site.Name] = w.block(site, at, nested[site.Name])
		} else if argument := w.visit(site, at); argument.state != Absent {
			w.hash = mix(mix(w.hash, hashText(site.Name)), argument.value.Hash)
			if w.building {
				attributes[site.Name] = argument.value.Value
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

func (w *walker) block(site *Site, at place, sum blocks) blocks {
	places := []place{at}
	if site.Role == DynamicBlock {
		expansion := w.visit(site, at)
		places = w.run.repeat(site, expansion, at)
		if expansion.state == Unknown || expansion.state == Failed {
			sum.unknown, w.hash = true, mix(w.hash, unknown.Hash)
		}
	} else {
		w.Visits = append(w.Visits, Visit{Site: site, State: Present, Index: w.index})
	}
	outer := w.index
	for i, inner := range places {
		w.hash, w.index = mix(w.hash, hashText(site.Name)), sum.count+i
		if value := w.body(site.Owner, site, inner); w.building {
			sum.values = append(sum.values, value)
		}
		w.hash = mix(w.hash, 0)
	}
	w.index = outer
	if len(places) > 0 || sum.last == nil {
		sum.last = site
	}
	sum.count += len(places)
	return sum
}

// countBlocks applies the schema's bounds, which the engine does before it asks the provider.
func (w *walker) countBlocks(object *Object, parent *Site, field *protocol.Field, sum blocks, at place) {
	most := field.MaxItems
	if field.Nesting == protocol.NestSingle || field.Nesting == protocol.NestGroup {
		most = 1
	}
	problem := hcl.Diagnostic{Severity: hcl.DiagError}
	switch {
	case sum.unknown:
		return
	case sum.count < field.MinItems:
		problem.Summary = fmt.Sprintf("Insufficient %s blocks", field.Name)
		problem.Detail = fmt.Sprintf("At least %d %q blocks are required.", field.MinItems, field.Name)
	case most > 0 && sum.count > most:
		problem.Summary = fmt.Sprintf("Too many %s blocks", field.Name)
		problem.Detail = fmt.Sprintf("No more than %d %q blocks are allowed.", most, field.Name)
	default:
		return
	}
	site := sum.last
	if site == nil {
		site = object.missingBlock(parent, field)
	}
	w.Failures = append(w.Failures, Failure{Site: site, Diagnostic: new(problem), Uncertain: at.uncertain})
}

// missingBlock is a site for a required block that the source lacks.
func (o *Object) missingBlock(parent *Site, field *protocol.Field) *Site {
	site := &Site{Role: StaticBlock, Owner: o, Name: field.Name, Path: field.Name, Range: o.Range, Parent: parent, Field: field}
	if parent != nil {
		site.Path, site.Range = parent.Path+"."+field.Name, parent.Range
	}
	return site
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
