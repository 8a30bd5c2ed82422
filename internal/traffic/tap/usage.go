package tap

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// usage is how a configuration uses one provider, as far as its source says before the engine has
// evaluated anything.
type usage struct {
	// types holds the types of its resources and data sources.
	types map[string]bool
	// blocks holds one entry for each of its configurations.
	blocks []providerBlock
}

// providerBlock is a provider block, or the empty one that the engine implies.
type providerBlock struct {
	// body is nil when the configuration could not be read, so that every argument is unknown.
	body hcl.Body
	// moduleDir is the value of path.module.
	moduleDir string
}

func usageOf(tree *config.Tree, source string) usage {
	if tree == nil {
		return usage{blocks: []providerBlock{{}}}
	}
	u := usage{types: map[string]bool{}}
	hasDefault := false
	for module := range tree.Root.All() {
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

// firstOf returns the first of the types that the configuration uses.
func (u usage) firstOf(types []string) (name string, found bool) {
	if i := slices.IndexFunc(types, func(name string) bool { return u.types[name] }); i >= 0 {
		return types[i], true
	}
	return "", false
}

// argument returns the value of an argument: null if it is not written, and unknown if it is a
// nested block or depends on more than the module's place.
func (b providerBlock) argument(name string) cty.Value {
	if b.body == nil {
		return cty.DynamicVal
	}
	value := cty.NullVal(cty.DynamicPseudoType)
	for _, layer := range config.Layers(b.body) {
		blocks, _, _ := layer.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: name}, {Type: "dynamic", LabelNames: []string{"type"}}}})
		if slices.ContainsFunc(blocks.Blocks, func(block *hcl.Block) bool { return block.Type == name || block.Labels[0] == name }) {
			value = cty.DynamicVal
		}
		arguments, _, _ := layer.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: name}}})
		if argument := arguments.Attributes[name]; argument != nil {
			var diags hcl.Diagnostics
			if value, diags = argument.Expr.Value(b.scope()); diags.HasErrors() {
				value = cty.DynamicVal
			}
		}
	}
	return value
}

// keepPath stands in for pathexpand and abspath. The path is resolved when the file is opened.
var keepPath = function.New(&function.Spec{
	Params: []function.Parameter{{Type: cty.String}},
	Type:   function.StaticReturnType(cty.String),
	Impl:   func(args []cty.Value, _ cty.Type) (cty.Value, error) { return args[0], nil },
})

// scope holds what the path of a file is usually made of.
func (b providerBlock) scope() *hcl.EvalContext {
	return &hcl.EvalContext{
		Variables: map[string]cty.Value{"path": cty.ObjectVal(map[string]cty.Value{"root": cty.StringVal("."), "module": cty.StringVal("./" + b.moduleDir)})},
		Functions: map[string]function.Function{"pathexpand": keepPath, "abspath": keepPath},
	}
}
