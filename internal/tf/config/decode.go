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
		Calls:        map[string]*Call{},
		Resources:    map[string]*Resource{},
		Requirements: map[string]*Requirement{},
	}
}

// decoder fills one module from its files.
type decoder struct {
	module  *Module
	dialect Dialect
	diags   hcl.Diagnostics
}

// declaration is a top-level block, followed by the blocks that override it.
type declaration []*hcl.Block

func (d declaration) body() hcl.Body {
	body := d[0].Body
	for _, override := range d[1:] {
		body = overriddenBody{body, override.Body}
	}
	return body
}

func (d *decoder) files(primary, overrides []hcl.Body) {
	var order []string
	declared := map[string]declaration{}
	for i, body := range append(primary, overrides...) {
		overriding := i >= len(primary)
		content, _ := d.content(body, fileSchema)
		for _, block := range withScopedDataSources(content.Blocks) {
			switch block.Type {
			case "terraform":
				d.settings(block)
			case "moved":
				d.decodeMoved(block)
			case "import":
				d.decodeImport(block)
			case "removed":
				d.decodeRemoved(block)
			case "locals":
				d.locals(block, overriding)
			default:
				name := d.declaredName(block)
				switch earlier := declared[name]; {
				case earlier == nil:
					order = append(order, name)
				case !overriding:
					d.duplicate(name, earlier[0].DefRange, block.DefRange)
					continue
				}
				declared[name] = append(declared[name], block)
			}
		}
	}
	for _, name := range order {
		d.declaration(declared[name])
	}
}

var checkSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: string(addrs.Data), LabelNames: []string{"type", "name"}}}}

// withScopedDataSources replaces each check block with the data source in it, which has an address like any other.
func withScopedDataSources(blocks hcl.Blocks) hcl.Blocks {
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

func (d *decoder) declaredName(block *hcl.Block) string {
	name := block.Type + " " + strings.Join(block.Labels, ".")
	if block.Type == "provider" {
		content, _, _ := block.Body.PartialContent(providerSchema)
		name = strings.TrimSuffix(name+"."+constantString(content.Attributes["alias"]), ".")
	}
	return name
}

func (d *decoder) declaration(blocks declaration) {
	switch blocks[0].Type {
	case "provider":
		d.provider(blocks)
	case "variable":
		d.variable(blocks)
	case "output":
		d.output(blocks)
	case "module":
		d.call(blocks)
	default:
		d.resource(blocks)
	}
}

func (d *decoder) duplicate(name string, first, second hcl.Range) {
	d.diags = append(d.diags, failure(&second, "Duplicate declaration",
		"The %s was already declared at %s. Names must be unique within a module.", name, first)...)
}

func (d *decoder) locals(block *hcl.Block, overriding bool) {
	attributes, diags := block.Body.JustAttributes()
	d.diags = append(d.diags, diags...)
	for name, attribute := range attributes {
		if earlier := d.module.Locals[name]; earlier != nil && !overriding {
			d.duplicate("local value "+name, earlier.NameRange, attribute.NameRange)
		}
	}
	maps.Copy(d.module.Locals, attributes)
}

var outputSchema = schemaOf([]string{"value", "type", "sensitive", "ephemeral"}, "precondition")

func (d *decoder) output(blocks declaration) {
	content, _ := d.content(blocks.body(), outputSchema)
	output := &Output{
		Name:          blocks[0].Labels[0],
		Value:         expression(content.Attributes["value"]),
		Sensitive:     secretFlag(content.Attributes["sensitive"]),
		Ephemeral:     secretFlag(content.Attributes["ephemeral"]),
		Preconditions: d.conditions(content.Blocks.OfType("precondition")),
		DeclRange:     blocks[0].DefRange,
	}
	output.Type, output.TypeDefaults = d.typeConstraint(expression(content.Attributes["type"]))
	d.module.Outputs[output.Name] = output
}

var conditionSchema = schemaOf([]string{"condition", "error_message"})

func (d *decoder) conditions(blocks hcl.Blocks) []Condition {
	var conditions []Condition
	for _, block := range blocks {
		content, _ := d.content(block.Body, conditionSchema)
		if condition := content.Attributes["condition"]; condition != nil {
			conditions = append(conditions, Condition{condition.Expr, expression(content.Attributes["error_message"])})
		}
	}
	return conditions
}

func (d *decoder) content(body hcl.Body, schema *hcl.BodySchema) (*hcl.BodyContent, hcl.Body) {
	content, rest, diags := body.PartialContent(schema)
	d.diags = append(d.diags, diags...)
	return content, rest
}

func schemaOf(attributes []string, blocks ...string) *hcl.BodySchema {
	schema := &hcl.BodySchema{}
	for _, name := range attributes {
		schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: name})
	}
	for _, name := range blocks {
		schema.Blocks = append(schema.Blocks, hcl.BlockHeaderSchema{Type: name})
	}
	return schema
}

func expression(attribute *hcl.Attribute) hcl.Expression {
	if attribute == nil {
		return nil
	}
	return attribute.Expr
}

// constant gives an expression's value if it needs no context, has the type and is not null.
func constant(expr hcl.Expression, want cty.Type) (cty.Value, bool) {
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
	if value, ok := constant(expression(attribute), cty.String); ok {
		return value.AsString()
	}
	return ""
}

// secretFlag reads `sensitive` or `ephemeral`. One that cannot be read counts as set.
func secretFlag(attribute *hcl.Attribute) bool {
	value, ok := constant(expression(attribute), cty.Bool)
	return attribute != nil && (!ok || value.True())
}
