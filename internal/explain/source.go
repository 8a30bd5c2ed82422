package explain

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty/gocty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// SetSourceLocations sets the file name and line number of each finding whose resource is in the configuration. It does
// not copy the line's text into the finding, because without provider schemas there is no way to tell which lines
// hold secrets.
func SetSourceLocations(findings []finding.Finding, tree *config.ModuleTree) {
	for i := range findings {
		f := &findings[i]
		address := addrs.Parse(f.Address)
		module, left := tree.DeepestLoadedModuleAlongAddress(address.Module)
		resource := module.Resources[address.Ref.ReferencedAddress()]
		if resource == nil || len(left) > 0 {
			continue
		}
		at := resource.DeclRange
		if header := topLevelBlockAtRange(tree.Files[at.Filename], at); header != nil && len(config.SplitIntoBaseAndOverrides(resource.Body)) == 1 {
			steps, _ := hclsyntax.ParseTraversalPartial([]byte(strings.ReplaceAll("_."+f.Path, "[...]", "")), "", hcl.InitialPos)
			at = sourceRangeOfAttributePath(header, steps[min(1, len(steps)):])
		}
		f.File, f.Line = at.Filename, at.Start.Line
		f.Snippet = &finding.Snippet{Context: resource.BlockHeaderText()}
	}
}

// topLevelBlockAtRange returns the top-level block that overlaps a range of a file. It returns nil for a .tf.json file.
func topLevelBlockAtRange(file *hcl.File, at hcl.Range) *hclsyntax.Block {
	if body, ok := file.Body.(*hclsyntax.Body); ok {
		if i := slices.IndexFunc(body.Blocks, func(b *hclsyntax.Block) bool { return b.Range().Overlaps(at) }); i >= 0 {
			return body.Blocks[i]
		}
	}
	return nil
}

// sourceRangeOfAttributePath returns the source range at which an attribute path, such as rule[0].port, is set in a
// block. If the attribute is not in the source, it returns the header of the innermost block along the path.
func sourceRangeOfAttributePath(block *hclsyntax.Block, steps hcl.Traversal) hcl.Range {
	if len(steps) == 0 {
		return block.DefRange()
	}
	name, _ := steps[0].(hcl.TraverseAttr)
	if attribute := block.Body.Attributes[name.Name]; attribute != nil {
		return attribute.NameRange
	}
	index, steps := 0, steps[1:]
	if len(steps) > 0 {
		if step, ok := steps[0].(hcl.TraverseIndex); ok && gocty.FromCtyValue(step.Key, &index) == nil {
			steps = steps[1:]
		}
	}
	for _, nested := range block.Body.Blocks {
		switch {
		case nested.Type == "dynamic" && slices.Equal(nested.Labels, []string{name.Name}):
			// Stop at a dynamic block. The number of blocks that it generated is unknown, so there is no way to tell
			// which block the index in the attribute path refers to.
			return nested.DefRange()
		case nested.Type == name.Name && index == 0:
			return sourceRangeOfAttributePath(nested, steps)
		case nested.Type == name.Name:
			index--
		}
	}
	return block.DefRange()
}
