package inputs

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// ResourceAttribute is an attribute whose value a provider supplies, such as aws_iam_access_key.robot.secret.
type ResourceAttribute struct {
	Resource *eval.Declaration
	// Path is the attribute's path within the resource, without indexes.
	Path string
	// IsSensitive is set if the provider's schema marks the attribute as sensitive.
	IsSensitive bool
	// IsPartOfText is set if the attribute is only a part of the value, as in a string template.
	IsPartOfText bool
}

// ResourceAttributesInValue returns the attributes of resources that the expression's value may hold, whole or as a part of a
// text. It leaves out those that only go into a hash, a length or a condition.
func (d ExpressionDependencies) ResourceAttributesInValue() []ResourceAttribute {
	return d.flow.attributes
}

func unionOfAttributes(a, b []ResourceAttribute) []ResourceAttribute {
	all := slices.Clip(a)
	for _, attribute := range b {
		if len(all) < maxLiterals && !slices.Contains(all, attribute) {
			all = append(all, attribute)
		}
	}
	return all
}

// dataflowsOfSecretAttributes describes the sensitive attributes in a resource's schema, and the nested blocks that hold such
// attributes. prefix is the path of the block that has this schema, followed by a dot.
func dataflowsOfSecretAttributes(resource *eval.Declaration, schema *protocol.BlockSchema, prefix string) map[string]*exprDataflow {
	flows := map[string]*exprDataflow{}
	for _, field := range schema.Fields {
		switch {
		case field.WriteOnly:
		case field.Sensitive:
			flows[field.Name] = &exprDataflow{attributes: []ResourceAttribute{{Resource: resource, Path: prefix + field.Name, IsSensitive: true}}}
		case field.Nested.HasSecretField():
			flows[field.Name] = &exprDataflow{opaque: true, fields: dataflowsOfSecretAttributes(resource, field.Nested, prefix+field.Name+".")}
			if field.Type.IsCollectionType() {
				flows[field.Name] = &exprDataflow{opaque: true, element: flows[field.Name]}
			}
		}
	}
	return flows
}

// functionsThatKeepText lists the functions from whose result a string argument can be read again.
var functionsThatKeepText = []string{
	"join", "format", "formatlist", "jsonencode", "yamlencode", "base64encode", "base64decode", "urlencode",
	"trimspace", "chomp", "replace", "zipmap",
}

// dataflowOfTextMadeFrom describes a value that contains its operands, as a string template does.
func dataflowOfTextMadeFrom(operands ...*exprDataflow) *exprDataflow {
	result := dataflowComputedFrom(operands...)
	for _, operand := range operands {
		for _, attribute := range operand.withNestedDataflowsFlattened().attributes {
			attribute.IsPartOfText = true
			result.attributes = unionOfAttributes(result.attributes, []ResourceAttribute{attribute})
		}
	}
	return result
}

// withoutResourceAttributes returns a copy of a description that no longer says which attributes of resources the value holds.
func (o *exprDataflow) withoutResourceAttributes() *exprDataflow {
	if o == nil || len(o.withNestedDataflowsFlattened().attributes) == 0 {
		return o
	}
	cleared := *o
	cleared.attributes, cleared.flattened = nil, nil
	cleared.element = o.element.withoutResourceAttributes()
	cleared.fields = map[string]*exprDataflow{}
	for name, field := range o.fields {
		cleared.fields[name] = field.withoutResourceAttributes()
	}
	return &cleared
}
