// Package argument describes a resource type's arguments for the probe command, which tests a provider by trying each
// argument. The package lists the arguments, suggests values to try for them, and writes those values into a
// configuration. It does no I/O.
package argument

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Argument is an attribute or a nested block that a user can set in a resource's configuration, at any depth
// of nesting.
type Argument struct {
	// Name is the dotted path of the argument, without indexes or keys, as in "rule.port".
	Name  string
	Field *protocol.AttributeOrBlockSchema
	// Parent is the block that contains the argument. It is nil for a top-level argument.
	Parent   *Argument
	Children []*Argument
}

// Tree holds all the arguments of one resource type, nested as in its schema.
type Tree struct {
	Type   string
	Schema *protocol.BlockSchema
	Top    []*Argument
	// All holds every argument at any depth, with each block before its contents.
	All []*Argument

	byName map[string]*Argument
	// folded is the set of the names of all arguments, such as "port" for rule.port, in lower case and without
	// separators or a plural ending. It is used to recognize argument names in error messages and descriptions.
	folded map[string]bool
}

// NewTree builds the tree of the arguments in a resource type's schema. It leaves out `timeouts` and a computed
// `id` or `arn`, because those are not sent to the remote API as settings. It also leaves out an attribute that only
// mirrors another, such as tags_all.
func NewTree(typeName string, schema *protocol.BlockSchema) *Tree {
	t := &Tree{Type: typeName, Schema: schema, byName: map[string]*Argument{}, folded: map[string]bool{}}
	t.Top = t.addSchemaArguments(schema, nil)
	return t
}

func (t *Tree) addSchemaArguments(schema *protocol.BlockSchema, parent *Argument) []*Argument {
	var added []*Argument
	for _, field := range schema.Fields {
		isID := (field.Name == "id" || field.Name == "arn") && field.Computed
		isTimeouts := field.Name == "timeouts" && field.Nested != nil
		if parent == nil && (isID || isTimeouts) {
			continue
		}
		isOnlyComputed := !field.IsBlock && !field.Optional && !field.Required
		if isOnlyComputed || isComputedCopyOfAnotherAttribute(schema, field) {
			continue
		}
		a := &Argument{Name: field.Name, Field: field, Parent: parent}
		if parent != nil {
			a.Name = parent.Name + "." + field.Name
		}
		added = append(added, a)
		t.All = append(t.All, a)
		t.byName[a.Name] = a
		t.folded[normalizeArgumentName(field.Name)] = true
		if field.Nested != nil {
			a.Children = t.addSchemaArguments(field.Nested, a)
		}
	}
	return added
}

// isComputedCopyOfAnotherAttribute reports whether the provider computes an attribute from another one and from its own defaults, as
// it computes tags_all from tags. The schema may allow such an attribute to be set, but nobody is meant to set it.
func isComputedCopyOfAnotherAttribute(schema *protocol.BlockSchema, field *protocol.AttributeOrBlockSchema) bool {
	names := []string{strings.TrimSuffix(field.Name, "_all"), strings.TrimPrefix(field.Name, "all_"), strings.TrimPrefix(field.Name, "effective_")}
	return field.Computed && slices.ContainsFunc(names, func(name string) bool {
		original := schema.Field(name)
		return original != nil && original != field && (original.Optional || original.Required) && original.Type.Equals(field.Type)
	})
}

// ArgumentNamed returns the argument of that name, or nil.
func (t *Tree) ArgumentNamed(name string) *Argument { return t.byName[name] }

// DottedNameAt returns the dotted name of the attribute or block at a path, without indexes or keys, as in "rule.port".
// It works for computed attributes too.
func (t *Tree) DottedNameAt(path cty.Path) string { return DottedNameAt(t.Schema, path) }

// DottedNameAt returns the dotted name of the attribute or block at a path in a schema, as in "rule.port".
func DottedNameAt(schema *protocol.BlockSchema, path cty.Path) string {
	var names []string
	for _, field := range schema.FieldsAlongPath(path) {
		names = append(names, field.Name)
	}
	return strings.Join(names, ".")
}

// IsOptional reports whether the argument may be omitted from the block that contains it.
func (a *Argument) IsOptional() bool {
	if a.Field.IsBlock {
		return a.Field.MinItems == 0
	}
	return a.Field.Optional
}

// HasNestedArguments reports whether the argument is a nested block, or an attribute that has nested attributes.
func (a *Argument) HasNestedArguments() bool { return a.Field.Nested != nil }

// IsRepeatableBlock reports whether the argument is a list or a set of nested blocks that may have more than one element.
func (a *Argument) IsRepeatableBlock() bool {
	isCollection := a.Field.Nesting == protocol.NestList || a.Field.Nesting == protocol.NestSet
	return a.HasNestedArguments() && isCollection && a.Field.MaxItems != 1
}

// IsSameAsOrAncestorOf reports whether other is this same argument, or is nested inside this argument at any depth. A
// nil receiver stands for the whole resource, so the result is then always true.
func (a *Argument) IsSameAsOrAncestorOf(other *Argument) bool {
	if a == nil {
		return true
	}
	return other != nil && DottedNameIsSameOrAncestor(a.Name, other.Name)
}

// DottedNameIsSameOrAncestor reports whether the dotted name inner equals outer or is nested inside outer, as
// "rule.port" is nested inside "rule".
func DottedNameIsSameOrAncestor(outer, inner string) bool {
	return inner == outer || strings.HasPrefix(inner, outer+".")
}

// DottedNamesAreEqualOrNested reports whether two dotted names are equal, or one is nested inside the other.
func DottedNamesAreEqualOrNested(a, b string) bool {
	return DottedNameIsSameOrAncestor(a, b) || DottedNameIsSameOrAncestor(b, a)
}

// IsSecret reports whether the schema marks the argument, or a block around it, as sensitive or write-only.
func (a *Argument) IsSecret() bool {
	if a == nil {
		return false
	}
	return a.Field.IsSecret() || a.Parent.IsSecret()
}

// ObjectsInNestedBlock returns the objects in the value of a block or a nested attribute, whether that is a single
// object or a collection.
func ObjectsInNestedBlock(field *protocol.AttributeOrBlockSchema, value cty.Value) []cty.Value {
	switch {
	case !compare.IsKnownNonNull(value):
		return nil
	case field.Nesting == protocol.NestSingle || field.Nesting == protocol.NestGroup:
		return []cty.Value{value}
	}
	return value.AsValueSlice()
}

// ValuesIn returns all the values that the argument has in an object. A nested argument has one for each block
// that contains it.
func (a *Argument) ValuesIn(object cty.Value) []cty.Value {
	owners := []cty.Value{object}
	if a.Parent != nil {
		owners = nil
		for _, value := range a.Parent.ValuesIn(object) {
			owners = append(owners, ObjectsInNestedBlock(a.Parent.Field, value)...)
		}
	}
	var values []cty.Value
	for _, owner := range owners {
		if compare.IsKnownNonNull(owner) {
			values = append(values, owner.GetAttr(a.Field.Name))
		}
	}
	return values
}

// FirstValueIn returns the argument's value in an object, or null. If the argument is inside a block that is repeated,
// the value comes from the first of those blocks.
func (a *Argument) FirstValueIn(object cty.Value) cty.Value {
	if a.Parent != nil {
		object = append(ObjectsInNestedBlock(a.Parent.Field, a.Parent.FirstValueIn(object)), compare.Absent)[0]
	}
	if !compare.IsKnownNonNull(object) {
		return cty.NullVal(a.Field.Type)
	}
	return object.GetAttr(a.Field.Name)
}

// IsSetIn reports whether a configuration sets this attribute, or contains at least one block of this type. A nil
// receiver stands for the resource itself, and gives true.
func (a *Argument) IsSetIn(config cty.Value) bool {
	if a == nil {
		return true
	}
	value := a.FirstValueIn(config)
	hasNoBlocks := a.Field.IsBlock && len(ObjectsInNestedBlock(a.Field, value)) == 0
	return !value.IsNull() && !hasNoBlocks
}

// Path returns the cty.Path of the argument within a resource. For each enclosing list of blocks, the path points to
// the first block (index 0). For an enclosing set or map of blocks, the path has no index step.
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
