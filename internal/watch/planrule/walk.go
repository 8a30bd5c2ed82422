package planrule

import (
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// place is one field of a configuration, at any depth.
type place struct {
	field *protocol.Field
	path  cty.Path
	// name is the path as the history has it: "*" stands for any element of a set or key of a map.
	name    string
	written cty.Value
}

// isUnwritten is true for an argument that is null, and for a block that is not there.
func (p place) isUnwritten() bool {
	return p.written.IsNull() || p.field.IsBlock && compare.IsEmpty(p.written) && !p.written.Type().IsObjectType()
}

// places visits every field of a configuration and of the nested objects that it writes.
func places(schema *protocol.Block, config cty.Value, visit func(place)) {
	walk(schema, config, place{}, visit)
}

func walk(schema *protocol.Block, object cty.Value, parent place, visit func(place)) {
	if !compare.Present(object) {
		return
	}
	for _, field := range schema.Fields {
		if field.WriteOnly {
			continue
		}
		here := place{field, compare.Extend(parent.path, cty.GetAttrStep{Name: field.Name}), parent.name + "." + field.Name, object.GetAttr(field.Name)}
		visit(here)
		switch {
		case field.Nested == nil || !compare.Present(here.written):
		case field.Nesting == protocol.NestSingle || field.Nesting == protocol.NestGroup:
			walk(field.Nested, here.written, here, visit)
		default:
			i := 0
			for key, element := range here.written.Elements() {
				inner := place{path: compare.Extend(here.path, cty.IndexStep{Key: key}), name: here.name + ".*"}
				if field.Nesting == protocol.NestList {
					inner.name = here.name + "." + strconv.Itoa(i)
				}
				walk(field.Nested, element, inner, visit)
				i++
			}
		}
	}
}
