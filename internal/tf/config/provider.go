package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	tfaddr "github.com/hashicorp/terraform-registry-address"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

// BuiltInProvider is the source address of the provider that is built into Terraform and OpenTofu.
const BuiltInProvider = "terraform.io/builtin/terraform"

var (
	settingsSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "required_providers"}, {Type: "state_store", LabelNames: []string{"type"}}, {Type: "backend", LabelNames: []string{"type"}}, {Type: "cloud"},
	}}
	providerSchema = newBodySchema([]string{"alias", "version", "for_each"}, "_")
)

// defaultRegistry is the registry host that Terraform and OpenTofu each assume when a provider's source names no host.
var defaultRegistry = map[Dialect]string{Terraform: "registry.terraform.io", OpenTofu: "registry.opentofu.org"}

func (d *moduleDecoder) decodeTerraformBlock(block *hcl.Block) {
	content, _ := d.partialContent(block.Body, settingsSchema)
	d.module.StateStore = d.module.StateStore || len(content.Blocks.OfType("state_store")) > 0
	d.module.HasBackend = d.module.HasBackend || len(content.Blocks) > len(content.Blocks.OfType("required_providers"))
	for _, required := range content.Blocks.OfType("required_providers") {
		attributes, diags := required.Body.JustAttributes()
		d.diags = append(d.diags, diags...)
		for name, attribute := range attributes {
			// A later required_providers entry, as in an override file, replaces the earlier one completely.
			delete(d.module.Requirements, name)
			d.decodeRequiredProvider(d.findOrAddProviderRequirement(name), attribute.Expr)
		}
	}
}

func (d *moduleDecoder) decodeRequiredProvider(requirement *ProviderRequirement, expr hcl.Expression) {
	if version, ok := evaluateConstantAs(expr, cty.String); ok {
		requirement.Constraints = append(requirement.Constraints, version.AsString())
		return
	}
	pairs, diags := hcl.ExprMap(expr)
	d.diags = append(d.diags, diags...)
	for _, pair := range pairs {
		key, isName := evaluateConstantAs(pair.Key, cty.String)
		value, isText := evaluateConstantAs(pair.Value, cty.String)
		switch {
		case !isName || !isText:
		case key.AsString() == "version":
			requirement.Constraints = append(requirement.Constraints, value.AsString())
		case key.AsString() == "source":
			d.setProviderSource(requirement, value.AsString(), pair.Value.Range())
		}
	}
}

func (d *moduleDecoder) setProviderSource(requirement *ProviderRequirement, source string, at hcl.Range) {
	full, err := FullProviderSource(source, d.dialect)
	if err != nil {
		d.diags = append(d.diags, errorDiagnostics(&at, "Invalid provider source", "%v", err)...)
		return
	}
	requirement.Source = full
}

// FullProviderSource completes a provider's source address in the way that the engine does. For example, OpenTofu reads
// "aws" and "hashicorp/aws" as "registry.opentofu.org/hashicorp/aws".
func FullProviderSource(source string, dialect Dialect) (string, error) {
	switch strings.Count(source, "/") {
	case 0:
		source = defaultRegistry[dialect] + "/hashicorp/" + source
	case 1:
		source = defaultRegistry[dialect] + "/" + source
	}
	address, err := tfaddr.ParseProviderSource(source)
	if err != nil {
		return "", err
	}
	return address.String(), nil
}

// findOrAddProviderRequirement returns the module's requirement for a provider's local name. If there is none, it adds
// the one that Terraform would assume, such as hashicorp/aws for "aws".
func (d *moduleDecoder) findOrAddProviderRequirement(name string) *ProviderRequirement {
	if d.module.Requirements[name] == nil {
		source := defaultRegistry[d.dialect] + "/hashicorp/" + strings.ToLower(name)
		if name == "terraform" {
			source = BuiltInProvider
		}
		d.module.Requirements[name] = &ProviderRequirement{Source: source}
	}
	return d.module.Requirements[name]
}

func (d *moduleDecoder) decodeProvider(blocks blockWithOverrides) {
	content, rest := d.partialContent(blocks.mergedBody(), providerSchema)
	name := blocks[0].Labels[0]
	requirement := d.findOrAddProviderRequirement(name)
	if version := constantString(content.Attributes["version"]); version != "" {
		requirement.Constraints = append(requirement.Constraints, version)
	}
	d.module.Providers = append(d.module.Providers, &ProviderBlock{
		Name: name, Alias: constantString(content.Attributes["alias"]), ForEach: expressionOrNil(content.Attributes["for_each"]),
		Body: mergeMetaArgumentEscapeBlock(rest, content), DeclRange: blocks[0].DefRange,
	})
}

// providerConfigNameFromExpression returns the provider configuration that an expression names, such as "aws" or
// "aws.west". It leaves out an OpenTofu instance key, as in aws.west[each.key].
func providerConfigNameFromExpression(expr hcl.Expression) string {
	expr = parseQuotedReference(expr)
	if indexed, ok := expr.(*hclsyntax.IndexExpr); ok {
		expr = indexed.Collection
	}
	traversal, _ := hcl.RelTraversalForExpr(expr)
	return strings.Join(addrs.NamesBeforeFirstIndex(traversal), ".")
}

// FindProviderBlockOfResource finds the provider block that configures a resource, following inheritance and
// `providers` arguments up through the calling modules. It also returns the module that declares the block, and the
// provider configuration's name in that module, such as "aws.west". If there is no such block, it returns the root
// module and a nil block.
func (m *Module) FindProviderBlockOfResource(resource *Resource) (declaringModule *Module, configName string, block *ProviderBlock) {
	declaringModule = m
	configName = resource.ProviderConfig
	for {
		block = declaringModule.findProviderBlock(configName, resource.Provider)
		if block != nil || declaringModule.Parent == nil {
			return declaringModule, configName, block
		}
		configName = cmp.Or(declaringModule.Call.Providers[configName], configName)
		declaringModule = declaringModule.Parent
	}
}

// findProviderBlock returns the module's provider block for a name such as "aws.west", or nil. It matches by source
// address and alias, since modules may have different local names for one provider.
func (m *Module) findProviderBlock(name, providerSource string) *ProviderBlock {
	localName, alias, _ := strings.Cut(name, ".")
	var found *ProviderBlock
	for _, block := range m.Providers {
		if block.Alias != alias || m.Requirements[block.Name].Source != providerSource {
			continue
		}
		if block.Name == localName {
			return block
		}
		found = block
	}
	return found
}

// ProviderVersionConstraints returns all the version constraints in the tree, by the provider's source address.
func (t *ModuleTree) ProviderVersionConstraints() map[string][]string {
	constraints := map[string][]string{}
	for module := range t.Root.SelfAndDescendants() {
		for _, requirement := range module.Requirements {
			constraints[requirement.Source] = append(constraints[requirement.Source], requirement.Constraints...)
		}
	}
	delete(constraints, BuiltInProvider)
	return constraints
}

// UpperBoundOnProviderConfigCount returns an upper bound on the number of configurations of one provider in the whole
// tree. It returns 0 if a provider block has for_each, since the number is then unknown.
func (t *ModuleTree) UpperBoundOnProviderConfigCount(providerSource string) int {
	count, hasDefault, usesDefault := 0, false, false
	for module := range t.Root.SelfAndDescendants() {
		for _, block := range module.Providers {
			if module.Requirements[block.Name] == nil || module.Requirements[block.Name].Source != providerSource {
				continue
			}
			if block.ForEach != nil {
				return 0
			}
			count++
			isRootDefault := module == t.Root && block.Alias == ""
			hasDefault = hasDefault || isRootDefault
		}
		for _, resource := range module.Resources {
			needsDefault := resource.Provider == providerSource && !strings.Contains(resource.ProviderConfig, ".")
			usesDefault = usesDefault || needsDefault
		}
	}
	// Count the implicit default provider configuration. Terraform creates an empty one if a resource uses the default
	// configuration and no provider block declares it.
	if usesDefault && !hasDefault {
		count++
	}
	return count
}

// UsesResourceType reports whether the tree has a resource or a data source of one of the types.
func (t *ModuleTree) UsesResourceType(types ...string) bool {
	for module := range t.Root.SelfAndDescendants() {
		for _, resource := range module.Resources {
			if slices.Contains(types, resource.Type) {
				return true
			}
		}
	}
	return false
}
