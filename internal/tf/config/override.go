package config

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
)

// overriddenBody merges a block's body with the body of the same block in an override file. An overriding
// argument replaces the one of the same name. Overriding nested blocks replace all those of the same type,
// dynamic ones included.
type overriddenBody struct{ base, override hcl.Body }

// SplitIntoBaseAndOverrides splits a body that was merged with override files into the original bodies, the overrides
// last. For any other body it returns just that body.
func SplitIntoBaseAndOverrides(body hcl.Body) []hcl.Body {
	if merged, ok := body.(overriddenBody); ok {
		return append(SplitIntoBaseAndOverrides(merged.base), SplitIntoBaseAndOverrides(merged.override)...)
	}
	return []hcl.Body{body}
}

func (b overriddenBody) Content(schema *hcl.BodySchema) (*hcl.BodyContent, hcl.Diagnostics) {
	base, diags := b.base.Content(withAllArgumentsOptional(schema))
	override, more := b.override.Content(withAllArgumentsOptional(schema))
	return mergeContent(base, override), append(diags, more...)
}

func (b overriddenBody) PartialContent(schema *hcl.BodySchema) (*hcl.BodyContent, hcl.Body, hcl.Diagnostics) {
	base, baseRest, diags := b.base.PartialContent(withAllArgumentsOptional(schema))
	override, overrideRest, more := b.override.PartialContent(withAllArgumentsOptional(schema))
	return mergeContent(base, override), overriddenBody{baseRest, overrideRest}, append(diags, more...)
}

func (b overriddenBody) JustAttributes() (hcl.Attributes, hcl.Diagnostics) {
	base, diags := b.base.JustAttributes()
	override, more := b.override.JustAttributes()
	return mergeAttributes(base, override), append(diags, more...)
}

func (b overriddenBody) MissingItemRange() hcl.Range { return b.base.MissingItemRange() }

// withAllArgumentsOptional returns a copy of a schema in which no argument is required, since an argument may be set in
// either the base block or its override.
func withAllArgumentsOptional(schema *hcl.BodySchema) *hcl.BodySchema {
	relaxed := &hcl.BodySchema{Attributes: slices.Clone(schema.Attributes), Blocks: schema.Blocks}
	for i := range relaxed.Attributes {
		relaxed.Attributes[i].Required = false
	}
	return relaxed
}

func mergeAttributes(base, override hcl.Attributes) hcl.Attributes {
	merged := hcl.Attributes{}
	maps.Copy(merged, base)
	maps.Copy(merged, override)
	return merged
}

func mergeContent(base, override *hcl.BodyContent) *hcl.BodyContent {
	kept := slices.DeleteFunc(slices.Clone(base.Blocks), func(block *hcl.Block) bool {
		return slices.ContainsFunc(override.Blocks, func(other *hcl.Block) bool {
			return blockTypeOrDynamicLabel(other) == blockTypeOrDynamicLabel(block)
		})
	})
	return &hcl.BodyContent{
		Attributes:       mergeAttributes(base.Attributes, override.Attributes),
		Blocks:           append(kept, override.Blocks...),
		MissingItemRange: base.MissingItemRange,
	}
}

func blockTypeOrDynamicLabel(block *hcl.Block) string {
	if block.Type == "dynamic" && len(block.Labels) > 0 {
		return block.Labels[0]
	}
	return block.Type
}
