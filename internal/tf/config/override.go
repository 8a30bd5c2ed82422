package config

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
)

// overriddenBody is a block's body under an override file's: arguments replace those of the same
// name, and nested blocks replace all those of the same type, dynamic ones included.
type overriddenBody struct{ base, override hcl.Body }

// Layers returns the bodies that make up a body, those of override files last.
func Layers(body hcl.Body) []hcl.Body {
	if merged, ok := body.(overriddenBody); ok {
		return append(Layers(merged.base), Layers(merged.override)...)
	}
	return []hcl.Body{body}
}

func (b overriddenBody) Content(schema *hcl.BodySchema) (*hcl.BodyContent, hcl.Diagnostics) {
	base, diags := b.base.Content(withoutRequired(schema))
	override, more := b.override.Content(withoutRequired(schema))
	return mergeContent(base, override), append(diags, more...)
}

func (b overriddenBody) PartialContent(schema *hcl.BodySchema) (*hcl.BodyContent, hcl.Body, hcl.Diagnostics) {
	base, baseRest, diags := b.base.PartialContent(withoutRequired(schema))
	override, overrideRest, more := b.override.PartialContent(withoutRequired(schema))
	return mergeContent(base, override), overriddenBody{baseRest, overrideRest}, append(diags, more...)
}

func (b overriddenBody) JustAttributes() (hcl.Attributes, hcl.Diagnostics) {
	base, diags := b.base.JustAttributes()
	override, more := b.override.JustAttributes()
	return mergeAttributes(base, override), append(diags, more...)
}

func (b overriddenBody) MissingItemRange() hcl.Range { return b.base.MissingItemRange() }

// withoutRequired relaxes a schema, since either layer may be the one that sets an argument.
func withoutRequired(schema *hcl.BodySchema) *hcl.BodySchema {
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
			return generatedType(other) == generatedType(block)
		})
	})
	return &hcl.BodyContent{
		Attributes:       mergeAttributes(base.Attributes, override.Attributes),
		Blocks:           append(kept, override.Blocks...),
		MissingItemRange: base.MissingItemRange,
	}
}

func generatedType(block *hcl.Block) string {
	if block.Type == "dynamic" && len(block.Labels) > 0 {
		return block.Labels[0]
	}
	return block.Type
}
