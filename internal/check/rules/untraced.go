package rules

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// declarationsUsedByUnevaluatedCode returns the variables, local values and other declarations that are referenced from
// code which tfwitness does not evaluate: a provisioner, a postcondition, an `import` or `check` block, a backend, or
// an argument that the provider's schema lacks. These declarations must not be reported as unused.
func declarationsUsedByUnevaluatedCode(tree *config.ModuleTree, program *eval.CompiledModuleTree) []*eval.Declaration {
	traced := map[hcl.Range]bool{}
	modules := map[string][]*eval.Module{}
	for _, object := range program.Objects {
		for _, node := range slices.AppendSeq(slices.Clone(object.Conditions), object.AllArgumentsAndNestedBlocks()) {
			for _, traversal := range node.References() {
				traced[traversal.SourceRange()] = true
			}
		}
		if dir := object.Module.Config.Dir; object.Kind == eval.Variable && !slices.Contains(modules[dir], object.Module) {
			modules[dir] = append(modules[dir], object.Module)
		}
	}
	var untraced []*eval.Declaration
	for _, name := range slices.Sorted(maps.Keys(tree.Files)) {
		for _, module := range modules[path.Dir(name)] {
			untraced = append(untraced, declarationsUsedByUnevaluatedCodeInFile(tree.Files[name], module, traced)...)
		}
	}
	return untraced
}

func declarationsUsedByUnevaluatedCodeInFile(file *hcl.File, module *eval.Module, analysedReferences map[hcl.Range]bool) []*eval.Declaration {
	body, isNative := file.Body.(*hclsyntax.Body)
	if !isNative {
		// The references in a .tf.json file cannot be listed without a schema, so assume that the file uses every
		// variable, local value and other declaration of the module.
		return slices.Collect(maps.Values(module.Objects))
	}
	var untraced []*eval.Declaration
	for _, block := range body.Blocks {
		owner := declarationForTopLevelBlock(block, module)
		for _, traversal := range referencesIn(block.Body) {
			if analysedReferences[traversal.SourceRange()] {
				continue
			}
			object, _ := module.ResolveReference(traversal)
			switch {
			case object == nil && owner != nil && len(traversal) > 1 && isKeyOrValueAttributeStep(traversal[1]):
				untraced = append(untraced, owner)
			case object == nil:
			case object.Child != nil:
				untraced = append(untraced, object.Child.Outputs...)
			case object != owner && slices.Contains([]eval.DeclarationKind{eval.Variable, eval.Local}, object.Kind):
				untraced = append(untraced, object)
			}
		}
	}
	return untraced
}

// isKeyOrValueAttributeStep reports whether a traversal step is .key or .value, as in each.value, or in ingress.key
// inside a dynamic block named ingress.
func isKeyOrValueAttributeStep(step hcl.Traverser) bool {
	attribute, _ := step.(hcl.TraverseAttr)
	return attribute.Name == "value" || attribute.Name == "key"
}

func declarationForTopLevelBlock(block *hclsyntax.Block, module *eval.Module) *eval.Declaration {
	prefix := map[string]string{"variable": "var.", "module": "module.", "data": "data.", "ephemeral": "ephemeral.", "action": "action."}[block.Type]
	return module.Objects[prefix+strings.Join(block.Labels, ".")]
}

func referencesIn(body *hclsyntax.Body) []hcl.Traversal {
	var references []hcl.Traversal
	for _, expr := range config.AllExpressionsInBody(body) {
		references = append(references, expr.Variables()...)
	}
	return references
}
