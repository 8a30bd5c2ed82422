package config

import (
	"maps"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

var fileSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
	{Type: "terraform"},
	{Type: "locals"},
	{Type: "moved"},
	{Type: "import"},
	{Type: "removed"},
	{Type: "check", LabelNames: []string{"name"}},
	{Type: "provider", LabelNames: []string{"name"}},
	{Type: "variable", LabelNames: []string{"name"}},
	{Type: "output", LabelNames: []string{"name"}},
	{Type: "module", LabelNames: []string{"name"}},
	{Type: string(addrs.Managed), LabelNames: []string{"type", "name"}},
	{Type: string(addrs.Data), LabelNames: []string{"type", "name"}},
	{Type: string(addrs.Ephemeral), LabelNames: []string{"type", "name"}},
	{Type: string(addrs.Action), LabelNames: []string{"type", "name"}},
}}

func newModule(key, dir string) *Module {
	return &Module{
		Key: key, Dir: dir,
		Variables:    map[string]*Variable{},
		Locals:       map[string]*hcl.Attribute{},
		Outputs:      map[string]*Output{},
		Calls:        map[string]*ModuleCall{},
		Resources:    map[string]*Resource{},
		Requirements: map[string]*ProviderRequirement{},
	}
}

// moduleDecoder turns the parsed files of one module into a Module, and collects the diagnostics.
type moduleDecoder struct {
	module  *Module
	dialect Dialect
	diags   hcl.Diagnostics
}

// blockWithOverrides is a top-level block, followed by the blocks in override files that modify it.
type blockWithOverrides []*hcl.Block

func (d blockWithOverrides) mergedBody() hcl.Body {
	body := d[0].Body
	for _, override := range d[1:] {
		body = overriddenBody{body, override.Body}
	}
	return body
}

func (d *moduleDecoder) decodeFiles(primary, overrides []hcl.Body) {
	var order []string
	declared := map[string]blockWithOverrides{}
	for i, body := range append(primary, overrides...) {
		overriding := i >= len(primary)
		content, _ := d.partialContent(body, fileSchema)
		for _, block := range replaceCheckBlocksWithDataSources(content.Blocks) {
			switch block.Type {
			case "terraform":
				d.decodeTerraformBlock(block)
			case "moved":
				d.decodeMoved(block)
			case "import":
				d.decodeImport(block)
			case "removed":
				d.decodeRemoved(block)
			case "locals":
				d.decodeLocals(block, overriding)
			default:
				name := d.uniqueNameOfBlock(block)
				switch earlier := declared[name]; {
				case earlier == nil:
					order = append(order, name)
				case !overriding:
					d.reportDuplicateDeclaration(name, earlier[0].DefRange, block.DefRange)
					continue
				}
				declared[name] = append(declared[name], block)
			}
		}
	}
	for _, name := range order {
		d.decodeTopLevelBlock(declared[name])
	}
}

var checkSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: string(addrs.Data), LabelNames: []string{"type", "name"}}}}

// replaceCheckBlocksWithDataSources replaces each check block with the data blocks nested in it, so that those are
// decoded like top-level data sources.
func replaceCheckBlocksWithDataSources(blocks hcl.Blocks) hcl.Blocks {
	var flat hcl.Blocks
	for _, block := range blocks {
		if block.Type != "check" {
			flat = append(flat, block)
			continue
		}
		content, _, _ := block.Body.PartialContent(checkSchema)
		flat = append(flat, content.Blocks...)
	}
	return flat
}

func (d *moduleDecoder) uniqueNameOfBlock(block *hcl.Block) string {
	name := block.Type + " " + strings.Join(block.Labels, ".")
	if block.Type == "provider" {
		content, _, _ := block.Body.PartialContent(providerSchema)
		name = strings.TrimSuffix(name+"."+constantString(content.Attributes["alias"]), ".")
	}
	return name
}

func (d *moduleDecoder) decodeTopLevelBlock(blocks blockWithOverrides) {
	switch blocks[0].Type {
	case "provider":
		d.decodeProvider(blocks)
	case "variable":
		d.decodeVariable(blocks)
	case "output":
		d.decodeOutput(blocks)
	case "module":
		d.decodeModuleCall(blocks)
	default:
		d.decodeResource(blocks)
	}
}

func (d *moduleDecoder) reportDuplicateDeclaration(name string, first, second hcl.Range) {
	d.diags = append(d.diags, errorDiagnostics(&second, "Duplicate declaration",
		"The %s was already declared at %s. Names must be unique within a module.", name, first)...)
}

func (d *moduleDecoder) decodeLocals(block *hcl.Block, overriding bool) {
	attributes, diags := block.Body.JustAttributes()
	d.diags = append(d.diags, diags...)
	for name, attribute := range attributes {
		if earlier := d.module.Locals[name]; earlier != nil && !overriding {
			d.reportDuplicateDeclaration("local value "+name, earlier.NameRange, attribute.NameRange)
		}
	}
	maps.Copy(d.module.Locals, attributes)
}

var outputSchema = newBodySchema([]string{"value", "type", "sensitive", "ephemeral"}, "precondition")

func (d *moduleDecoder) decodeOutput(blocks blockWithOverrides) {
	content, _ := d.partialContent(blocks.mergedBody(), outputSchema)
	output := &Output{
		Name:          blocks[0].Labels[0],
		Value:         expressionOrNil(content.Attributes["value"]),
		Sensitive:     isTrueOrNotConstant(content.Attributes["sensitive"]),
		Ephemeral:     isTrueOrNotConstant(content.Attributes["ephemeral"]),
		Preconditions: d.decodeConditions(content.Blocks.OfType("precondition")),
		DeclRange:     blocks[0].DefRange,
	}
	output.Type, output.TypeDefaults = d.typeConstraint(expressionOrNil(content.Attributes["type"]))
	d.module.Outputs[output.Name] = output
}

var conditionSchema = newBodySchema([]string{"condition", "error_message"})

func (d *moduleDecoder) decodeConditions(blocks hcl.Blocks) []Condition {
	var conditions []Condition
	for _, block := range blocks {
		content, _ := d.partialContent(block.Body, conditionSchema)
		if condition := content.Attributes["condition"]; condition != nil {
			conditions = append(conditions, Condition{condition.Expr, expressionOrNil(content.Attributes["error_message"])})
		}
	}
	return conditions
}

func (d *moduleDecoder) partialContent(body hcl.Body, schema *hcl.BodySchema) (*hcl.BodyContent, hcl.Body) {
	content, rest, diags := body.PartialContent(schema)
	d.diags = append(d.diags, diags...)
	return content, rest
}

func newBodySchema(attributes []string, blocks ...string) *hcl.BodySchema {
	schema := &hcl.BodySchema{}
	for _, name := range attributes {
		schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: name})
	}
	for _, name := range blocks {
		schema.Blocks = append(schema.Blocks, hcl.BlockHeaderSchema{Type: name})
	}
	return schema
}

func expressionOrNil(attribute *hcl.Attribute) hcl.Expression {
	if attribute == nil {
		return nil
	}
	return attribute.Expr
}

// evaluateConstantAs evaluates an expression without variables or functions, and converts it to the wanted type. It
// returns false if the expression is nil, if either step fails, or if the value is null or unknown.
func evaluateConstantAs(expr hcl.Expression, want cty.Type) (cty.Value, bool) {
	if expr == nil {
		return cty.NilVal, false
	}
	value, diags := expr.Value(nil)
	if diags.HasErrors() {
		return cty.NilVal, false
	}
	value, err := convert.Convert(value, want)
	return value, err == nil && value.IsKnown() && !value.IsNull()
}

func constantString(attribute *hcl.Attribute) string {
	if value, ok := evaluateConstantAs(expressionOrNil(attribute), cty.String); ok {
		return value.AsString()
	}
	return ""
}

// isTrueOrNotConstant interprets a `sensitive` or `ephemeral` argument. It returns false if the argument is absent or
// false. An argument that is not a constant counts as true, so that a secret is never shown by mistake.
func isTrueOrNotConstant(attribute *hcl.Attribute) bool {
	value, ok := evaluateConstantAs(expressionOrNil(attribute), cty.Bool)
	return attribute != nil && (!ok || value.True())
}
