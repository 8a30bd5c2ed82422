package addrs

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// Kind is the sort of thing that a reference names.
type Kind int

// The kinds of reference.
const (
	// Invalid is a name that stands alone, or a prefix such as var with nothing after it.
	Invalid Kind = iota
	Variable
	Local
	ModuleCall
	// ResourceBlock is a managed resource, a data source, an ephemeral resource or an action.
	ResourceBlock
	// Output and Provider occur in the addresses of findings. No expression of a module may refer to them.
	Output
	Provider

	Each
	Count
	Path
	// Engine is the terraform object, which OpenTofu also calls tofu.
	Engine
	// Self is the resource around a provisioner or a postcondition, or the caller of an action.
	Self
)

// declaredKinds holds the prefixes that are followed by the name of a declaration.
var declaredKinds = map[string]Kind{"var": Variable, "local": Local, "module": ModuleCall, "output": Output, "provider": Provider}

// builtInKinds holds the objects that no block declares.
var builtInKinds = map[string]Kind{
	"each": Each, "count": Count, "path": Path, "terraform": Engine, "tofu": Engine, "self": Self, "caller": Self,
}

// Ref is what a reference names.
type Ref struct {
	Kind Kind
	// Name is that of the variable, local value, module call, output or provider.
	Name string
	// Resource is set if the kind is ResourceBlock.
	Resource Resource
	// Spelling holds the names by which the reference spells its subject, such as "var" and "region".
	Spelling []string
	// Rest holds the attributes and indexes that follow the subject.
	Rest hcl.Traversal
}

// ParseRef decides what a reference names, by its spelling alone. The iterator of a dynamic block
// looks like a resource type, so a caller that knows of iterators has to look for those first.
func ParseRef(traversal hcl.Traversal) Ref {
	names := LeadingNames(traversal)
	if len(names) == 0 {
		return Ref{}
	}
	ref, length := subjectOf(names)
	ref.Spelling = names[:length]
	ref.Rest = traversal[length:]
	return ref
}

// subjectOf returns what the names start with, and how many of them spell it.
func subjectOf(names []string) (Ref, int) {
	if kind, isBuiltIn := builtInKinds[names[0]]; isBuiltIn {
		return Ref{Kind: kind}, 1
	}
	switch mode := Mode(names[0]); mode {
	case Managed, Data, Ephemeral, Action:
		if len(names) < 3 {
			return Ref{}, 1
		}
		return Ref{Kind: ResourceBlock, Resource: Resource{Mode: mode, Type: names[1], Name: names[2]}}, 3
	}
	if len(names) < 2 {
		return Ref{}, 1
	}
	if kind, isDeclared := declaredKinds[names[0]]; isDeclared {
		return Ref{Kind: kind, Name: names[1]}, 2
	}
	return Ref{Kind: ResourceBlock, Resource: Resource{Mode: Managed, Type: names[0], Name: names[1]}}, 2
}

// Subject returns the address of what the reference names, within its module and without a key.
func (r Ref) Subject() string {
	if r.Kind == ResourceBlock {
		return r.Resource.String()
	}
	return strings.Join(r.Spelling, ".")
}

// Key returns the literal index that follows the subject, or NoKey.
func (r Ref) Key() cty.Value {
	if len(r.Rest) > 0 {
		if index, isIndex := r.Rest[0].(hcl.TraverseIndex); isIndex {
			return index.Key
		}
	}
	return NoKey
}

// Attribute returns the first attribute that is taken from the subject, such as "id" for
// aws_subnet.a[0].id. It is "" if the subject is used as a whole.
func (r Ref) Attribute() string {
	for _, step := range r.Rest {
		if attribute, isAttribute := step.(hcl.TraverseAttr); isAttribute {
			return attribute.Name
		}
	}
	return ""
}

// LeadingNames returns the names in a traversal, up to its first index.
func LeadingNames(traversal hcl.Traversal) []string {
	var names []string
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			names = append(names, step.Name)
		case hcl.TraverseAttr:
			names = append(names, step.Name)
		default:
			return names
		}
	}
	return names
}

// Keys returns each step of a relative traversal as a key, an attribute as its name. A splat is unknown.
func Keys(traversal hcl.Traversal) []cty.Value {
	keys := make([]cty.Value, len(traversal))
	for i, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			keys[i] = cty.StringVal(step.Name)
		case hcl.TraverseIndex:
			keys[i] = step.Key
		default:
			keys[i] = cty.DynamicVal
		}
	}
	return keys
}
