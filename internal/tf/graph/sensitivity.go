package graph

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// SecretDependencyChecker decides from the source alone whether an expression depends on a secret. This is needed
// because the provider protocol does not carry Terraform's sensitive marks, and the state marks only the values that
// are stored in it. In doubtful cases the checker assumes a secret. It is not safe for concurrent use.
type SecretDependencyChecker struct {
	// NamesSecret is an optional test for references that look like secrets although nothing marks them sensitive.
	// It gets the names in the reference, such as "smtp" and "password" for var.smtp.password.
	NamesSecret func(names ...string) bool

	tree     *config.ModuleTree
	schemaOf func(*config.Resource) *protocol.BlockSchema
	// tainted caches, for each expression, whether it depends on a secret. An entry is set to false before its
	// expression is checked, so that circular references do not cause endless recursion.
	tainted map[expressionKey]bool
}

// NewSecretDependencyChecker returns a checker for a module tree. schemaOf returns a resource's schema, or nil if it is
// not known.
func NewSecretDependencyChecker(tree *config.ModuleTree, schemaOf func(*config.Resource) *protocol.BlockSchema) *SecretDependencyChecker {
	return &SecretDependencyChecker{tree: tree, schemaOf: schemaOf, tainted: map[expressionKey]bool{}}
}

// DependsOnSecret reports whether an expression depends on a secret, directly or through other values. The expression
// may be nil.
func (s *SecretDependencyChecker) DependsOnSecret(scope ReferenceScope, expr hcl.Expression) bool {
	if expr == nil {
		return false
	}
	node := ScopedExpression{scope, expr}
	if tainted, known := s.tainted[node.key()]; known {
		return tainted
	}
	s.tainted[node.key()] = false
	tainted := s.callsSensitiveFunction(expr) || slices.ContainsFunc(node.ResolvedReferences(), func(edge ResolvedReference) bool {
		return s.isNamedLikeSecret(edge) || s.referenceLeadsToSecret(scope.Module, edge)
	})
	s.tainted[node.key()] = tainted
	return tainted
}

func (s *SecretDependencyChecker) callsSensitiveFunction(expr hcl.Expression) bool {
	file := s.tree.Files[expr.Range().Filename]
	return file != nil && config.CallsSensitiveFunction(expr.Range().SliceBytes(file.Bytes))
}

// isNamedLikeSecret reports whether the names in a reference suggest a secret, as in var.db_password. Resource
// types are not considered, and a bool variable is never a secret.
func (s *SecretDependencyChecker) isNamedLikeSecret(reference ResolvedReference) bool {
	if s.NamesSecret == nil || isBoolVariable(reference.Variable) {
		return false
	}
	var names []string
	if len(reference.Spelling) > 1 {
		names = append(names, reference.Spelling[len(reference.Spelling)-1])
	}
	for _, key := range addrs.TraversalStepKeys(reference.Rest) {
		if key.Type() == cty.String {
			names = append(names, key.AsString())
		}
	}
	return s.NamesSecret(names...)
}

func isBoolVariable(variable *config.Variable) bool {
	return variable != nil && (variable.Type == cty.Bool || variable.Default.Type() == cty.Bool)
}

func (s *SecretDependencyChecker) referenceLeadsToSecret(module *config.Module, reference ResolvedReference) bool {
	isSecretVariable := reference.Variable != nil && reference.Variable.IsSensitiveOrEphemeral()
	switch {
	case reference.Resource.Mode == addrs.Ephemeral, isSecretVariable, slices.ContainsFunc(reference.Outputs, (*config.Output).IsSensitiveOrEphemeral):
		return true
	case reference.Kind == addrs.Each && reference.FirstAttribute() == "key":
		// each.key cannot be a secret, because Terraform refuses a for_each whose keys are sensitive.
		return false
	case reference.Block != nil:
		// The reference reads an attribute of a resource. If the provider's schema for the resource is not available,
		// assume that the attribute is sensitive.
		schema := s.schemaOf(reference.Block)
		return schema == nil ||
			s.FieldDependsOnSecret(ReferenceScope{Module: module, ForEach: reference.Block.ForEach}, reference.Block.Body, schema, reference.FirstAttribute())
	default:
		return slices.ContainsFunc(reference.Sources, func(source ScopedExpression) bool { return s.DependsOnSecret(source.ReferenceScope, source.Expr) })
	}
}

// FieldDependsOnSecret reports whether the named argument or nested block of a body is sensitive, or depends on a
// secret. If name is empty or is not in the schema, it reports whether that is true of any argument or nested block.
func (s *SecretDependencyChecker) FieldDependsOnSecret(scope ReferenceScope, body hcl.Body, schema *protocol.BlockSchema, name string) bool {
	fields := schema.Fields
	if field := schema.Field(name); field != nil {
		fields = []*protocol.AttributeOrBlockSchema{field}
	}
	source := config.SplitBodyBySchema(body, schema)
	for _, field := range fields {
		if field.IsSecret() || field.Nested.HasSecretField() {
			return true
		}
		if attribute := source.Attributes[field.Name]; attribute != nil && s.DependsOnSecret(scope, attribute.Expr) {
			return true
		}
		for _, block := range source.Blocks[field.Name] {
			if s.DependsOnSecret(scope, block.ForEach) || s.FieldDependsOnSecret(scope, block.Body, config.NestedBlockSchemaOf(field), "") {
				return true
			}
		}
	}
	return false
}
