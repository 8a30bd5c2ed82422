package config

import (
	"cmp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

var (
	dataSchema    = newBodySchema([]string{"count", "for_each", "provider", "depends_on"}, "lifecycle", "_")
	managedSchema = &hcl.BodySchema{
		Attributes: dataSchema.Attributes,
		Blocks: []hcl.BlockHeaderSchema{
			{Type: "lifecycle"}, {Type: "_"}, {Type: "connection"}, {Type: "provisioner", LabelNames: []string{"type"}},
		},
	}
	actionSchema    = newBodySchema([]string{"count", "for_each", "provider"}, "config")
	lifecycleSchema = newBodySchema(
		[]string{"ignore_changes", "replace_triggered_by", "enabled", "create_before_destroy", "prevent_destroy", "destroy"},
		"precondition", "postcondition")
	callSchema = newBodySchema([]string{"source", "version", "count", "for_each", "providers", "depends_on"}, "lifecycle", "_")
)

// metaSchemas lists the meta-arguments and meta-blocks, such as count and lifecycle, for each kind of resource block.
var metaSchemas = map[addrs.ResourceMode]*hcl.BodySchema{
	addrs.Managed: managedSchema, addrs.Data: dataSchema, addrs.Ephemeral: dataSchema, addrs.Action: actionSchema,
}

func (d *moduleDecoder) decodeResource(blocks blockWithOverrides) {
	resource := &Resource{Mode: addrs.ResourceMode(blocks[0].Type), Type: blocks[0].Labels[0], Name: blocks[0].Labels[1], DeclRange: blocks[0].DefRange}
	schema := metaSchemas[resource.Mode]
	content, rest := d.partialContent(blocks.mergedBody(), schema)
	resource.Body = mergeMetaArgumentEscapeBlock(rest, content)
	if resource.Mode == addrs.Action {
		resource.Body = actionConfigBody(content)
	}
	resource.Count = expressionOrNil(content.Attributes["count"])
	resource.ForEach = expressionOrNil(content.Attributes["for_each"])
	resource.DependsOn = parseListOfReferences(content.Attributes["depends_on"])

	resource.ProviderConfig, _, _ = strings.Cut(resource.Type, "_")
	if attribute := content.Attributes["provider"]; attribute != nil {
		resource.ProviderConfig = providerConfigNameFromExpression(attribute.Expr)
	}
	localName, _, _ := strings.Cut(resource.ProviderConfig, ".")
	resource.Provider = d.findOrAddProviderRequirement(localName).Source

	resource.Provisioners = provisionersIn(content)
	// Decode the lifecycle block of the original resource block, and then those in override files, in turn. Terraform
	// merges lifecycle blocks argument by argument, whereas any other nested block is replaced as a whole by
	// its override.
	for _, layer := range blocks {
		own, _, _ := layer.Body.PartialContent(schema)
		for _, block := range own.Blocks.OfType("lifecycle") {
			d.decodeLifecycle(resource, block)
		}
	}
	d.module.Resources[resource.Address()] = resource
}

func actionConfigBody(content *hcl.BodyContent) hcl.Body {
	if len(content.Blocks) == 0 {
		return hcl.EmptyBody()
	}
	return content.Blocks[0].Body
}

// parseListOfReferences returns the elements of a list such as depends_on, each as a native expression.
func parseListOfReferences(attribute *hcl.Attribute) []hcl.Expression {
	if attribute == nil {
		return nil
	}
	items, _ := hcl.ExprList(attribute.Expr)
	references := make([]hcl.Expression, len(items))
	for i, item := range items {
		references[i] = parseQuotedReference(item)
	}
	return references
}

func provisionersIn(content *hcl.BodyContent) []*Provisioner {
	var provisioners []*Provisioner
	for _, block := range content.Blocks.OfType("provisioner") {
		provisioners = append(provisioners, &Provisioner{block.Labels[0], block.Body, block.DefRange})
	}
	return provisioners
}

// mergeMetaArgumentEscapeBlock merges the arguments of a `_` block into a body. That block is Terraform's way to set a
// provider's argument whose name clashes with a meta-argument.
func mergeMetaArgumentEscapeBlock(body hcl.Body, content *hcl.BodyContent) hcl.Body {
	for _, block := range content.Blocks.OfType("_") {
		body = overriddenBody{body, block.Body}
	}
	return body
}

func (d *moduleDecoder) decodeLifecycle(resource *Resource, block *hcl.Block) {
	content, _ := d.partialContent(block.Body, lifecycleSchema)
	resource.Preconditions = append(resource.Preconditions, d.decodeConditions(content.Blocks.OfType("precondition"))...)
	resource.Postconditions = append(resource.Postconditions, d.decodeConditions(content.Blocks.OfType("postcondition"))...)
	resource.Enabled = cmp.Or(expressionOrNil(content.Attributes["enabled"]), resource.Enabled)
	resource.CreateBeforeDestroy = cmp.Or(expressionOrNil(content.Attributes["create_before_destroy"]), resource.CreateBeforeDestroy)
	resource.PreventDestroy = cmp.Or(expressionOrNil(content.Attributes["prevent_destroy"]), resource.PreventDestroy)
	resource.Destroy = cmp.Or(expressionOrNil(content.Attributes["destroy"]), resource.Destroy)
	resource.ReplaceTriggeredBy = append(resource.ReplaceTriggeredBy, parseListOfReferences(content.Attributes["replace_triggered_by"])...)
	if attribute := content.Attributes["ignore_changes"]; attribute != nil {
		d.decodeIgnoreChanges(resource, attribute.Expr)
	}
}

// decodeIgnoreChanges records an ignore_changes argument on the resource. It is called again for each override file
// that sets the argument. As in Terraform, an empty list in an override file leaves the original list in place, and an
// original `ignore_changes = all` always stays in effect.
func (d *moduleDecoder) decodeIgnoreChanges(resource *Resource, expr hcl.Expression) {
	if hcl.ExprAsKeyword(expr) == "all" {
		resource.IgnoreAllChanges = true
		return
	}
	items, diags := hcl.ExprList(expr)
	d.diags = append(d.diags, diags...)
	var ignored []hcl.Traversal
	for _, item := range items {
		if text, ok := evaluateConstantAs(item, cty.String); ok && text.AsString() == "*" {
			resource.IgnoreAllChanges = true
			continue
		}
		traversal, diags := hcl.RelTraversalForExpr(parseQuotedReference(item))
		d.diags = append(d.diags, diags...)
		if !diags.HasErrors() {
			ignored = append(ignored, traversal)
		}
	}
	if len(ignored) > 0 {
		resource.IgnoreChanges = ignored
	}
}

// parseQuotedReference parses a quoted reference, such as "aws_vpc.main" in a JSON file or in Terraform 0.11 style,
// into a native expression. Any other expression is returned unchanged.
func parseQuotedReference(expr hcl.Expression) hcl.Expression {
	if text, ok := evaluateConstantAs(expr, cty.String); ok && checkNestingDepth("", []byte(text.AsString())) == nil {
		at := expr.Range()
		if parsed, diags := hclsyntax.ParseExpression([]byte(text.AsString()), at.Filename, at.Start); !diags.HasErrors() {
			return parsed
		}
	}
	return expr
}

func (d *moduleDecoder) decodeModuleCall(blocks blockWithOverrides) {
	content, rest := d.partialContent(blocks.mergedBody(), callSchema)
	call := &ModuleCall{
		Name:           blocks[0].Labels[0],
		Source:         constantString(content.Attributes["source"]),
		SourceExpr:     expressionOrNil(content.Attributes["source"]),
		VersionExpr:    expressionOrNil(content.Attributes["version"]),
		CountOrForEach: CountOrForEach{Count: expressionOrNil(content.Attributes["count"]), ForEach: expressionOrNil(content.Attributes["for_each"])},
		DependsOn:      parseListOfReferences(content.Attributes["depends_on"]),
		Providers:      map[string]string{},
		DeclRange:      blocks[0].DefRange,
	}
	// The error is ignored because JustAttributes fails only if the body has nested blocks, and only the module call's
	// arguments are needed here.
	call.Arguments, _ = mergeMetaArgumentEscapeBlock(rest, content).JustAttributes()
	for _, block := range content.Blocks.OfType("lifecycle") {
		lifecycle, _ := d.partialContent(block.Body, lifecycleSchema)
		call.Enabled = expressionOrNil(lifecycle.Attributes["enabled"])
	}
	if attribute := content.Attributes["providers"]; attribute != nil {
		pairs, diags := hcl.ExprMap(attribute.Expr)
		d.diags = append(d.diags, diags...)
		for _, pair := range pairs {
			call.Providers[providerConfigNameFromExpression(pair.Key)] = providerConfigNameFromExpression(pair.Value)
		}
	}
	d.module.Calls[call.Name] = call
}
