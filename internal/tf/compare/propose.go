package compare

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
)

// ProposedNewState merges a configuration with the prior state as Terraform does before it asks for a plan: a computed
// attribute that is not configured keeps its prior value.
func ProposedNewState(schema *protocol.BlockSchema, prior, config cty.Value) cty.Value {
	return transformElements(config, func(name, configured cty.Value) cty.Value {
		field := schema.Field(name.AsString())
		before := cty.NullVal(configured.Type())
		if IsKnownNonNull(prior) {
			before = prior.GetAttr(field.Name)
		}
		switch {
		case field.WriteOnly:
			return cty.NullVal(configured.Type())
		case field.Computed && configured.IsNull():
			// A computed attribute that the configuration omits normally keeps its prior value. This condition detects
			// the exception: the prior value contains a nested attribute that only the user can set. The user must then
			// have configured the attribute before and removed it since, so the proposed value is null.
			if field.Optional && field.Nested != nil && hasNonComputedValue(field.Nested, before) {
				return configured
			}
			return before
		case field.Nested != nil:
			return proposedNestedValue(field, before, configured)
		default:
			return configured
		}
	})
}

func proposedNestedValue(field *protocol.AttributeOrBlockSchema, prior, config cty.Value) cty.Value {
	switch field.Nesting {
	case protocol.NestList, protocol.NestMap:
		return transformElements(config, func(key, element cty.Value) cty.Value {
			return ProposedNewState(field.Nested, ValueAtPath(prior, cty.Path{cty.IndexStep{Key: key}}), element)
		})
	case protocol.NestSet:
		var unused []cty.Value
		if IsKnownNonNull(prior) {
			unused = prior.AsValueSlice()
		}
		return transformElements(config, func(_, element cty.Value) cty.Value {
			before := Absent
			if i := slices.IndexFunc(unused, func(old cty.Value) bool { return priorElementMatchesConfig(field.Nested, old, element) }); i >= 0 {
				before = unused[i]
				unused = slices.Delete(unused, i, i+1)
			}
			return ProposedNewState(field.Nested, before, element)
		})
	default:
		return ProposedNewState(field.Nested, prior, config)
	}
}

// priorElementMatchesConfig reports whether an element of a set in the prior state corresponds to an element of the
// same set in the configuration. The two must be equal, except for computed attributes that the configuration
// leaves null.
func priorElementMatchesConfig(schema *protocol.BlockSchema, prior, config cty.Value) bool {
	if !IsKnownNonNull(prior) || !IsKnownNonNull(config) {
		return Equal(prior, config)
	}
	for _, field := range schema.Fields {
		before := prior.GetAttr(field.Name)
		configured := config.GetAttr(field.Name)
		// Before a nested object in the configuration is compared with its prior state, copy the prior values of its
		// computed attributes into it. Like Terraform, do this for every kind of nesting except sets.
		if field.Nested != nil && field.Nesting != protocol.NestSet {
			configured = proposedNestedValue(field, before, configured)
		}
		isLeftToProvider := field.Computed && configured.IsNull()
		if !isLeftToProvider && !Equal(before, configured) {
			return false
		}
	}
	return true
}

func hasNonComputedValue(schema *protocol.BlockSchema, value cty.Value) bool {
	for path, inner := range cty.DeepValues(value) {
		if fields := schema.FieldsAlongPath(path); len(fields) > 0 && !inner.IsNull() && !fields[len(fields)-1].Computed {
			return true
		}
	}
	return false
}

// NullBlocksToEmpty replaces each null list or set of nested blocks with an empty one. The legacy provider SDK may
// return either form, and Terraform makes the same replacement before it compares values.
func NullBlocksToEmpty(schema *protocol.BlockSchema, object cty.Value) cty.Value {
	return transformNestedBlockCollections(schema, object, func(field *protocol.AttributeOrBlockSchema, blocks cty.Value) cty.Value {
		switch {
		case blocks.IsNull() && field.Type.IsListType():
			return cty.ListValEmpty(field.Nested.Type)
		case blocks.IsNull() && field.Type.IsSetType():
			return cty.SetValEmpty(field.Nested.Type)
		default:
			return blocks
		}
	})
}

// EmptyComputedBlocksToNull prepares a configuration for planning. Where the schema marks a type of nested block as
// computed and the configuration has no such block, it replaces the empty collection with null. The null tells the
// provider that it may supply the blocks itself. The releases of Terraform or OpenTofu that support computed blocks
// make the same replacement.
func EmptyComputedBlocksToNull(schema *protocol.BlockSchema, config cty.Value) cty.Value {
	return transformNestedBlockCollections(schema, config, func(field *protocol.AttributeOrBlockSchema, blocks cty.Value) cty.Value {
		if field.Computed && IsNullOrZeroValue(blocks) {
			return cty.NullVal(blocks.Type())
		}
		return blocks
	})
}

// transformNestedBlockCollections returns the object with each list, set or map of nested blocks, at any depth,
// replaced by what change returns for it.
func transformNestedBlockCollections(
	schema *protocol.BlockSchema,
	object cty.Value,
	change func(*protocol.AttributeOrBlockSchema, cty.Value) cty.Value,
) cty.Value {
	if !slices.ContainsFunc(schema.Fields, func(f *protocol.AttributeOrBlockSchema) bool { return f.IsBlock }) {
		return object
	}
	return transformElements(object, func(name, value cty.Value) cty.Value {
		field := schema.Field(name.AsString())
		switch {
		case !field.IsBlock:
			return value
		case field.IsSingleNestedObject():
			return transformNestedBlockCollections(field.Nested, value, change)
		default:
			return change(field, transformElements(value, func(_, element cty.Value) cty.Value {
				return transformNestedBlockCollections(field.Nested, element, change)
			}))
		}
	})
}

// WithComputedAttributesNull returns an object in which every computed attribute, at any depth, is null.
func WithComputedAttributesNull(schema *protocol.BlockSchema, object cty.Value) cty.Value {
	return transformElements(object, func(name, value cty.Value) cty.Value {
		switch field := schema.Field(name.AsString()); {
		case field.Computed:
			return cty.NullVal(value.Type())
		case field.Nested == nil:
			return value
		case field.IsSingleNestedObject():
			return WithComputedAttributesNull(field.Nested, value)
		default:
			return transformElements(value, func(_, element cty.Value) cty.Value { return WithComputedAttributesNull(field.Nested, element) })
		}
	})
}
