// Package argument knows a resource type's arguments: which there are, what values they may take,
// how to write them into a configuration, and which of them a refusal speaks of. It does no I/O.
package argument

import (
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Argument is an attribute or a block that a configuration can write, at any depth.
type Argument struct {
	// Name has no index or key, as in "rule.port".
	Name  string
	Field *protocol.Field
	// Parent is nil at the top.
	Parent   *Argument
	Children []*Argument
}

// Tree is the arguments of one resource type.
type Tree struct {
	Type   string
	Schema *protocol.Block
	Top    []*Argument
	// All holds every argument, parents first.
	All []*Argument

	byName map[string]*Argument
	// folded holds the last part of each name, as fold writes it.
	folded map[string]bool
}

// NewTree leaves out id and timeouts, which the SDKs add to a schema and no API sees.
func NewTree(typeName string, schema *protocol.Block) *Tree {
	t := &Tree{Type: typeName, Schema: schema, byName: map[string]*Argument{}, folded: map[string]bool{}}
	t.Top = t.add(schema, nil)
	return t
}

func (t *Tree) add(schema *protocol.Block, parent *Argument) []*Argument {
	var added []*Argument
	for _, field := range schema.Fields {
		addedBySDK := parent == nil && (field.Name == "id" && field.Computed || field.Name == "timeouts" && field.Nested != nil)
		if addedBySDK || !field.IsBlock && !field.Optional && !field.Required {
			continue
		}
		a := &Argument{Name: field.Name, Field: field, Parent: parent}
		if parent != nil {
			a.Name = parent.Name + "." + field.Name
		}
		added = append(added, a)
		t.All = append(t.All, a)
		t.byName[a.Name] = a
		t.folded[fold(field.Name)] = true
		if field.Nested != nil {
			a.Children = t.add(field.Nested, a)
		}
	}
	return added
}

// Named returns the argument of that name, or nil.
func (t *Tree) Named(name string) *Argument { return t.byName[name] }

// NameAt returns the name of the innermost field that a path passes through. It may be that of a
// computed attribute, which is no argument.
func (t *Tree) NameAt(path cty.Path) string {
	var names []string
	for _, field := range t.Schema.FieldsAlong(path) {
		names = append(names, field.Name)
	}
	return strings.Join(names, ".")
}

// IsOptional reports whether a configuration that writes the argument's parent may leave it out.
func (a *Argument) IsOptional() bool {
	if a.Field.IsBlock {
		return a.Field.MinItems == 0
	}
	return a.Field.Optional
}

// IsNested is true for a block, and for an attribute that holds attributes.
func (a *Argument) IsNested() bool { return a.Field.Nested != nil }

// Encloses reports whether another argument is this one, or lies inside it. nil encloses all.
func (a *Argument) Encloses(other *Argument) bool {
	return a == nil || other != nil && Encloses(a.Name, other.Name)
}

// Encloses reports whether a name is the outer one, or lies inside it.
func Encloses(outer, name string) bool {
	rest, found := strings.CutPrefix(name, outer)
	return found && (rest == "" || rest[0] == '.')
}

// IsSecret reports whether the schema hides the argument, or one around it.
func (a *Argument) IsSecret() bool { return a != nil && (a.Field.Secret() || a.Parent.IsSecret()) }

// Elements returns the objects that a nested field's value holds.
func Elements(field *protocol.Field, value cty.Value) []cty.Value {
	switch {
	case !compare.Present(value):
		return nil
	case field.Nesting == protocol.NestSingle || field.Nesting == protocol.NestGroup:
		return []cty.Value{value}
	}
	return value.AsValueSlice()
}

// ValuesIn returns what the argument holds in each of the blocks around it.
func (a *Argument) ValuesIn(object cty.Value) []cty.Value {
	owners := []cty.Value{object}
	if a.Parent != nil {
		owners = nil
		for _, value := range a.Parent.ValuesIn(object) {
			owners = append(owners, Elements(a.Parent.Field, value)...)
		}
	}
	var values []cty.Value
	for _, owner := range owners {
		if compare.Present(owner) {
			values = append(values, owner.GetAttr(a.Field.Name))
		}
	}
	return values
}

// In returns what the argument holds in the first of the blocks around it, or null.
func (a *Argument) In(object cty.Value) cty.Value {
	if a.Parent != nil {
		object = append(Elements(a.Parent.Field, a.Parent.In(object)), compare.Absent)[0]
	}
	if !compare.Present(object) {
		return cty.NullVal(a.Field.Type)
	}
	return object.GetAttr(a.Field.Name)
}

// IsWrittenIn is false for an attribute that is null, and for a block that is not there. A nil
// argument stands for the resource itself.
func (a *Argument) IsWrittenIn(config cty.Value) bool {
	if a == nil {
		return true
	}
	value := a.In(config)
	return !value.IsNull() && (!a.Field.IsBlock || len(Elements(a.Field, value)) > 0)
}

// Path leads to the argument through the first element of each list, and stays outside of sets and maps.
func (a *Argument) Path() cty.Path {
	if a.Parent == nil {
		return cty.GetAttrPath(a.Field.Name)
	}
	path := a.Parent.Path()
	if a.Parent.Field.Nesting == protocol.NestList {
		path = path.IndexInt(0)
	}
	return path.GetAttr(a.Field.Name)
}
