package tap

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// providerBlocksAndResourceTypes holds the provider blocks of one provider, and the resource types that the
// configuration uses. Both are read from the source files, without evaluating the configuration.
type providerBlocksAndResourceTypes struct {
	// types holds the type of every resource and data source in the configuration.
	types map[string]bool
	// blocks holds the configuration's provider blocks for this provider. If every block has an alias, or there are no
	// blocks, it also holds the empty default block that Terraform implies.
	blocks []providerBlock
}

// providerBlock is a provider block of the configuration, or the empty default block that Terraform implies.
type providerBlock struct {
	// body is the content of the provider block. It is nil if the Terraform configuration could not be read, in which
	// case every argument of the provider is treated as unknown.
	body hcl.Body
	// moduleDir is the folder of the module that contains the provider block, which is the value of path.module there.
	moduleDir string
}

func findProviderBlocksAndResourceTypes(tree *config.ModuleTree, source string) providerBlocksAndResourceTypes {
	if tree == nil {
		return providerBlocksAndResourceTypes{blocks: []providerBlock{{}}}
	}
	u := providerBlocksAndResourceTypes{types: map[string]bool{}}
	hasDefault := false
	for module := range tree.Root.SelfAndDescendants() {
		for _, resource := range module.Resources {
			u.types[resource.Type] = true
		}
		for _, block := range module.Providers {
			if required := module.Requirements[block.Name]; required != nil && required.Source == source {
				u.blocks = append(u.blocks, providerBlock{block.Body, module.Dir})
				hasDefault = hasDefault || block.Alias == ""
			}
		}
	}
	if !hasDefault {
		u.blocks = append(u.blocks, providerBlock{body: hcl.EmptyBody()})
	}
	return u
}

// firstResourceTypeInUse returns the first of the resource types that the configuration uses, or "" if it uses none.
func (u providerBlocksAndResourceTypes) firstResourceTypeInUse(types []string) string {
	if i := slices.IndexFunc(types, func(name string) bool { return u.types[name] }); i >= 0 {
		return types[i]
	}
	return ""
}

// argumentValue returns the value of an argument of the provider block. It is null if the argument is not set. It is
// unknown for a nested block, and for an expression that refers to anything but path.module and path.root.
func (b providerBlock) argumentValue(name string) cty.Value {
	if b.body == nil {
		return cty.DynamicVal
	}
	value := cty.NullVal(cty.DynamicPseudoType)
	for _, layer := range config.SplitIntoBaseAndOverrides(b.body) {
		blocks, _, _ := layer.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: name}, {Type: "dynamic", LabelNames: []string{"type"}}}})
		if slices.ContainsFunc(blocks.Blocks, func(block *hcl.Block) bool { return block.Type == name || block.Labels[0] == name }) {
			value = cty.DynamicVal
		}
		arguments, _, _ := layer.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: name}}})
		if argument := arguments.Attributes[name]; argument != nil {
			var diags hcl.Diagnostics
			if value, diags = argument.Expr.Value(b.evalContext()); diags.HasErrors() {
				value = cty.DynamicVal
			}
		}
	}
	return value
}

// keepPath is an HCL function that returns its argument unchanged. It stands in for pathexpand() and abspath() when a
// provider block is evaluated, because the path is expanded later, when the file is opened.
var keepPath = function.New(&function.Spec{
	Params: []function.Parameter{{Type: cty.String}},
	Type:   function.StaticReturnType(cty.String),
	Impl:   func(args []cty.Value, _ cty.Type) (cty.Value, error) { return args[0], nil },
})

// evalContext returns the HCL context for evaluating the arguments of a provider block. It has only the few variables
// and functions that are commonly used to build a file path, such as path.module.
func (b providerBlock) evalContext() *hcl.EvalContext {
	return &hcl.EvalContext{
		Variables: map[string]cty.Value{"path": cty.ObjectVal(map[string]cty.Value{"root": cty.StringVal("."), "module": cty.StringVal("./" + b.moduleDir)})},
		Functions: map[string]function.Function{"pathexpand": keepPath, "abspath": keepPath},
	}
}
