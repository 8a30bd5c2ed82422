package graph

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// Sensitivity tells from the source alone whether an expression draws on something secret. The
// protocol carries no marks, and the state loses them with the value. It errs towards yes, and is
// not safe for concurrent use.
type Sensitivity struct {
	// NamesSecret, if set, reports whether the names in a reference make its value a secret, although
	// nothing marks it. It gets them from the outermost on, as "smtp" and "password" for var.smtp.password.
	NamesSecret func(names ...string) bool

	tree     *config.Tree
	schemaOf func(*config.Resource) *protocol.Block
	// tainted holds the answer for each expression. It is false while one is being judged, which ends a cycle.
	tainted map[nodeKey]bool
}

// NewSensitivity takes a function that returns a resource's schema, or nil.
func NewSensitivity(tree *config.Tree, schemaOf func(*config.Resource) *protocol.Block) *Sensitivity {
	return &Sensitivity{tree: tree, schemaOf: schemaOf, tainted: map[nodeKey]bool{}}
}

// Taints reports whether an expression draws on a secret. The expression may be nil.
func (s *Sensitivity) Taints(scope Scope, expr hcl.Expression) bool {
	if expr == nil {
		return false
	}
	node := Node{scope, expr}
	if tainted, known := s.tainted[node.key()]; known {
		return tainted
	}
	s.tainted[node.key()] = false
	tainted := s.callsSensitive(expr) || slices.ContainsFunc(node.Edges(), func(edge Edge) bool {
		return s.isNamedLikeSecret(edge) || s.leadsToSecret(scope.Module, edge)
	})
	s.tainted[node.key()] = tainted
	return tainted
}

func (s *Sensitivity) callsSensitive(expr hcl.Expression) bool {
	file := s.tree.Files[expr.Range().Filename]
	return file != nil && config.CallsSensitive(expr.Range().SliceBytes(file.Bytes))
}

// isNamedLikeSecret asks NamesSecret about the names that the user chose. A resource's type is not one.
func (s *Sensitivity) isNamedLikeSecret(edge Edge) bool {
	if s.NamesSecret == nil || isSwitch(edge.Variable) {
		return false
	}
	var names []string
	if len(edge.Spelling) > 1 {
		names = append(names, edge.Spelling[len(edge.Spelling)-1])
	}
	for _, key := range addrs.Keys(edge.Rest) {
		if key.Type() == cty.String {
			names = append(names, key.AsString())
		}
	}
	return s.NamesSecret(names...)
}

func isSwitch(variable *config.Variable) bool {
	return variable != nil && (variable.Type == cty.Bool || variable.Default.Type() == cty.Bool)
}

func (s *Sensitivity) leadsToSecret(module *config.Module, edge Edge) bool {
	switch {
	case edge.Resource.Mode == addrs.Ephemeral:
		return true
	case edge.Kind == addrs.Each && edge.Attribute() == "key":
		// The engine refuses a for_each whose keys are sensitive.
		return false
	case edge.Variable != nil && edge.Variable.Secret():
		return true
	case slices.ContainsFunc(edge.Outputs, (*config.Output).Secret):
		return true
	case edge.Block != nil:
		// Without a schema, nothing says that an attribute is not sensitive.
		schema := s.schemaOf(edge.Block)
		return schema == nil || s.TaintsField(Scope{Module: module, ForEach: edge.Block.ForEach}, edge.Block.Body, schema, edge.Attribute())
	default:
		return slices.ContainsFunc(edge.Sources, func(source Node) bool { return s.Taints(source.Scope, source.Expr) })
	}
}

// TaintsField reports whether anything in one field of a body is secret or draws on a secret. A
// name that is not a field's stands for all of them.
func (s *Sensitivity) TaintsField(scope Scope, body hcl.Body, schema *protocol.Block, name string) bool {
	fields := schema.Fields
	if field := schema.Field(name); field != nil {
		fields = []*protocol.Field{field}
	}
	source := config.ReadBody(body, schema)
	for _, field := range fields {
		if field.Secret() || field.Nested.HoldsSecret() {
			return true
		}
		if attribute := source.Attributes[field.Name]; attribute != nil && s.Taints(scope, attribute.Expr) {
			return true
		}
		for _, block := range source.Blocks[field.Name] {
			if s.Taints(scope, block.ForEach) || s.TaintsField(scope, block.Body, config.BlockSchemaOf(field), "") {
				return true
			}
		}
	}
	return false
}
