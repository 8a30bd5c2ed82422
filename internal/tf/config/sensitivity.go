package config

import (
	"regexp"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/protocol"
)

var sensitiveCall = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bsensitive\s*\(`) })

// callsSensitive reports whether source text calls the function that marks a value.
func callsSensitive(source []byte) bool { return sensitiveCall().Match(source) }

// Sensitivity tells from the source alone whether an expression draws on something secret. The
// protocol carries no marks, and the state loses them with the value. It errs towards yes, and is
// not safe for concurrent use.
type Sensitivity struct {
	// NamesSecret, if set, reports whether the names in a reference make its value a secret, although
	// nothing marks it. It gets them from the outermost on, as "smtp" and "password" for var.smtp.password.
	NamesSecret func(names ...string) bool

	tree     *Tree
	schemaOf func(*Resource) *protocol.Block
	callers  map[*Module]caller
	tainted  map[expressionKey]bool
	// open holds the expressions being judged, against cycles.
	open map[expressionKey]bool
}

type caller struct {
	module *Module
	call   *Call
}

type expressionKey struct {
	module *Module
	at     hcl.Range
}

// NewSensitivity takes a function that returns a resource's schema, or nil.
func NewSensitivity(tree *Tree, schemaOf func(*Resource) *protocol.Block) *Sensitivity {
	return &Sensitivity{tree: tree, schemaOf: schemaOf, callers: tree.callers(), tainted: map[expressionKey]bool{}, open: map[expressionKey]bool{}}
}

// callers returns the call that leads to each module but the root.
func (t *Tree) callers() map[*Module]caller {
	callers := map[*Module]caller{}
	for module := range t.Root.All() {
		for _, call := range module.Calls {
			callers[call.Child] = caller{module, call}
		}
	}
	return callers
}

// Taints judges an expression in a module. forEach is what `each` stands for there, or nil.
func (s *Sensitivity) Taints(module *Module, expr, forEach hcl.Expression) bool {
	if expr == nil {
		return false
	}
	key := expressionKey{module, expr.Range()}
	if tainted, known := s.tainted[key]; known || s.open[key] {
		return tainted
	}
	s.open[key] = true
	defer delete(s.open, key)
	file := s.tree.Files[key.at.Filename]
	s.tainted[key] = file != nil && callsSensitive(key.at.SliceBytes(file.Bytes)) ||
		slices.ContainsFunc(expr.Variables(), func(reference hcl.Traversal) bool {
			return s.isNamedLikeSecret(module, reference) || s.refersToSecret(module, namesIn(reference), forEach)
		})
	return s.tainted[key]
}

// isNamedLikeSecret asks NamesSecret about the names that the user chose. A resource's type is not one.
func (s *Sensitivity) isNamedLikeSecret(module *Module, reference hcl.Traversal) bool {
	var names []string
	for _, key := range keysOf(reference[1:]) {
		if key.Type() == cty.String {
			names = append(names, key.AsString())
		}
	}
	if s.NamesSecret == nil || len(names) == 0 {
		return false
	}
	switch reference.RootName() {
	case "data", "resource":
		names = names[1:]
	case "var":
		variable := module.Variables[names[0]]
		if variable != nil && (variable.Type == cty.Bool || variable.Default.Type() == cty.Bool) {
			return false
		}
	}
	return s.NamesSecret(names...)
}

// namesIn leaves out indexes, and pads the names so that each form of reference can be read.
func namesIn(reference hcl.Traversal) []string {
	names := []string{reference.RootName()}
	for _, step := range reference[1:] {
		if attr, isAttr := step.(hcl.TraverseAttr); isAttr {
			names = append(names, attr.Name)
		}
	}
	return append(names, "", "", "")
}

func (s *Sensitivity) refersToSecret(module *Module, names []string, forEach hcl.Expression) bool {
	switch names[0] {
	case "ephemeral":
		return true
	case "each":
		return names[1] != "key" && s.Taints(module, forEach, nil)
	case "var":
		return s.variable(module, names[1])
	case "local":
		return s.Taints(module, expression(module.Locals[names[1]]), nil)
	case "module":
		return s.outputs(module.Calls[names[1]], names[2])
	case "data":
		return s.attribute(module, module.Resources["data."+names[1]+"."+names[2]], names[3])
	case "resource":
		return s.attribute(module, module.Resources[names[1]+"."+names[2]], names[3])
	default:
		return s.attribute(module, module.Resources[names[0]+"."+names[1]], names[2])
	}
}

func (s *Sensitivity) variable(module *Module, name string) bool {
	if variable := module.Variables[name]; variable != nil && (variable.Sensitive || variable.Ephemeral) {
		return true
	}
	from, isChild := s.callers[module]
	return isChild && s.Taints(from.module, expression(from.call.Arguments[name]), from.call.ForEach)
}

// outputs judges one output of a module, or all of them if the name is empty.
func (s *Sensitivity) outputs(call *Call, name string) bool {
	if call == nil || call.Child == nil {
		return false
	}
	for _, output := range call.Child.Outputs {
		if (name == output.Name || call.Child.Outputs[name] == nil) && (output.Sensitive || output.Ephemeral || s.Taints(call.Child, output.Value, nil)) {
			return true
		}
	}
	return false
}

// attribute judges one attribute of a resource, or all of them if the name is not one.
func (s *Sensitivity) attribute(module *Module, resource *Resource, name string) bool {
	if resource == nil {
		return false
	}
	// Without a schema, nothing says that an attribute is not sensitive.
	schema := s.schemaOf(resource)
	return schema == nil || s.TaintsField(module, resource.Body, resource.ForEach, schema, name)
}

// TaintsField reports whether anything in one field of a body is secret or draws on a secret. A
// name that is not a field's stands for all of them.
func (s *Sensitivity) TaintsField(module *Module, body hcl.Body, forEach hcl.Expression, schema *protocol.Block, name string) bool {
	source := readBody(body, schema)
	return slices.ContainsFunc(schema.Fields, func(field *protocol.Field) bool {
		if schema.Field(name) != nil && field.Name != name {
			return false
		}
		return field.Secret() || field.Nested.HoldsSecret() || s.Taints(module, expression(source.attributes[field.Name]), forEach) ||
			slices.ContainsFunc(source.blocks[field.Name], func(block nestedBlock) bool {
				return s.Taints(module, block.forEach, forEach) || s.TaintsField(module, block.body, forEach, blockSchemaOf(field), "")
			})
	})
}
