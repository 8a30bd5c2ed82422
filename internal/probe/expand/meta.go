package expand

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// Protection is a lifecycle setting under which the engine never destroys an object.
type Protection string

// The protections, as they are written.
const (
	PreventDestroy Protection = "prevent_destroy"
	NoDestroy      Protection = "destroy = false"
)

// meta holds the meta-arguments of a block that only matter to what creates and destroys.
type meta struct {
	dependsOn []hcl.Traversal
	// protection is the lifecycle setting that forbids a destroy, or "".
	protection Protection
}

var (
	declarations = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "resource", LabelNames: []string{"type", "name"}},
		{Type: "data", LabelNames: []string{"type", "name"}},
		{Type: "module", LabelNames: []string{"name"}},
	}}
	metaSchema      = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "depends_on"}}, Blocks: []hcl.BlockHeaderSchema{{Type: "lifecycle"}}}
	lifecycleSchema = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "prevent_destroy"}, {Name: "destroy"}}}
)

// readMeta reads the block that is declared at a range, and those that override it.
func readMeta(tree *config.Tree, declared hcl.Range) meta {
	var blocks hcl.Blocks
	for _, name := range slices.Sorted(maps.Keys(tree.Files)) {
		if path.Dir(name) == path.Dir(declared.Filename) {
			content, _, _ := tree.Files[name].Body.PartialContent(declarations)
			blocks = append(blocks, content.Blocks...)
		}
	}
	var m meta
	own := slices.IndexFunc(blocks, func(block *hcl.Block) bool { return block.DefRange == declared })
	for _, block := range blocks {
		if own < 0 || block.Type != blocks[own].Type || !slices.Equal(block.Labels, blocks[own].Labels) {
			continue
		}
		content, _, _ := block.Body.PartialContent(metaSchema)
		if attribute := content.Attributes["depends_on"]; attribute != nil {
			elements, _ := hcl.ExprList(attribute.Expr)
			for _, element := range elements {
				if traversal, diags := hcl.AbsTraversalForExpr(element); !diags.HasErrors() {
					m.dependsOn = append(m.dependsOn, traversal)
				}
			}
		}
		for _, lifecycle := range content.Blocks {
			inner, _, _ := lifecycle.Body.PartialContent(lifecycleSchema)
			if !isAbsentOr(inner.Attributes["prevent_destroy"], cty.False) {
				m.protection = PreventDestroy
			}
			if !isAbsentOr(inner.Attributes["destroy"], cty.True) {
				m.protection = NoDestroy
			}
		}
	}
	return m
}

// isAbsentOr reports whether a setting is left out, or is a constant with that value.
func isAbsentOr(setting *hcl.Attribute, want cty.Value) bool {
	if setting == nil {
		return true
	}
	value, _ := setting.Expr.Value(nil)
	return value.RawEquals(want)
}

// dependsOn returns the instances that a depends_on names. A module call stands for all of its own.
func (e *evaluation) dependsOn(s *scope, references []hcl.Traversal) []*Instance {
	_, needs := e.context(s, references, nil)
	for _, reference := range references {
		names := attributeNames(reference)
		if call := s.module.Calls[names[1]]; names[0] == "module" && call != nil {
			for _, child := range e.children(s, call) {
				e.expandAll(child)
				needs = append(needs, slices.DeleteFunc(slices.Clone(e.Instances), func(i *Instance) bool { return !strings.HasPrefix(i.Address, child.address) })...)
			}
		}
	}
	return needs
}

// callNeeds returns the instances that the module calls around a scope depend on.
func (e *evaluation) callNeeds(s *scope) []*Instance {
	if s.parent == nil {
		return nil
	}
	return e.once(s, "depends_on", func() result {
		return result{needs: slices.Concat(e.callNeeds(s.parent), e.dependsOn(s.parent, readMeta(e.tree, s.call.DeclRange).dependsOn))}
	}).needs
}
