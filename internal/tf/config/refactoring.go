package config

import "github.com/hashicorp/hcl/v2"

// MovedBlock is a moved block, which gives a resource or a module a new address in the state.
type MovedBlock struct {
	// From and To are the old and the new address, relative to the module. Each is nil if the block lacks it.
	From, To  hcl.Expression
	DeclRange hcl.Range
}

// ImportBlock is an import block, which brings an existing object into the state. Each expression field is nil if the
// block lacks the corresponding argument.
type ImportBlock struct {
	// To is the address of the resource instance into which the existing object is imported. An instance key in the
	// address may be an expression, as in aws_vpc.a[each.key].
	To hcl.Expression
	// ID and Identity are the import block's `id` and `identity` arguments. Either one says which existing object
	// to import.
	ID, Identity hcl.Expression
	ForEach      hcl.Expression
	// ProviderConfig is the provider argument, such as "aws.west". It is empty if the block has none.
	ProviderConfig string
	DeclRange      hcl.Range
}

// RemovedBlock is a removed block, which takes a resource or a module out of the state.
type RemovedBlock struct {
	// From is the address of the resource or module to remove. It is nil if the block lacks it.
	From hcl.Expression
	// Destroy is the unevaluated `destroy` argument of the removed block's lifecycle block, or nil if there is none. It
	// says whether Terraform destroys the real object, or only removes it from the state.
	Destroy hcl.Expression
	// Provisioners are the block's destroy-time provisioners.
	Provisioners []*Provisioner
	DeclRange    hcl.Range
}

var (
	movedSchema   = newBodySchema([]string{"from", "to"})
	importSchema  = newBodySchema([]string{"to", "id", "identity", "for_each", "provider"})
	removedSchema = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "from"}}, Blocks: managedSchema.Blocks}
)

func (d *moduleDecoder) decodeMoved(block *hcl.Block) {
	content, _ := d.partialContent(block.Body, movedSchema)
	d.module.Moved = append(d.module.Moved, &MovedBlock{
		From:      addressArgumentAsExpression(content.Attributes["from"]),
		To:        addressArgumentAsExpression(content.Attributes["to"]),
		DeclRange: block.DefRange,
	})
}

func (d *moduleDecoder) decodeImport(block *hcl.Block) {
	content, _ := d.partialContent(block.Body, importSchema)
	imported := &ImportBlock{
		To:        addressArgumentAsExpression(content.Attributes["to"]),
		ID:        expressionOrNil(content.Attributes["id"]),
		Identity:  expressionOrNil(content.Attributes["identity"]),
		ForEach:   expressionOrNil(content.Attributes["for_each"]),
		DeclRange: block.DefRange,
	}
	if attribute := content.Attributes["provider"]; attribute != nil {
		imported.ProviderConfig = providerConfigNameFromExpression(attribute.Expr)
	}
	d.module.Imports = append(d.module.Imports, imported)
}

func (d *moduleDecoder) decodeRemoved(block *hcl.Block) {
	content, _ := d.partialContent(block.Body, removedSchema)
	removed := &RemovedBlock{
		From:         addressArgumentAsExpression(content.Attributes["from"]),
		Provisioners: provisionersIn(content),
		DeclRange:    block.DefRange,
	}
	for _, nested := range content.Blocks.OfType("lifecycle") {
		lifecycle, _ := d.partialContent(nested.Body, lifecycleSchema)
		removed.Destroy = expressionOrNil(lifecycle.Attributes["destroy"])
	}
	d.module.Removed = append(d.module.Removed, removed)
}

// addressArgumentAsExpression returns the expression of an argument whose value is a resource or module address, such
// as `from` in a moved block. It returns nil if the argument is missing. A .tf.json file writes the address as a
// string, which is parsed here so that both syntaxes give the same expression.
func addressArgumentAsExpression(attribute *hcl.Attribute) hcl.Expression {
	return parseQuotedReference(expressionOrNil(attribute))
}
