package addrs

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// ReferenceKind is the sort of thing that a reference names.
type ReferenceKind int

// The kinds of reference.
const (
	// Invalid is the kind of an incomplete reference: a single name such as foo, or a prefix such as var with nothing
	// after it.
	Invalid ReferenceKind = iota
	Variable
	Local
	ModuleCall
	// ResourceBlock is a managed resource, a data source, an ephemeral resource or an action.
	ResourceBlock
	// Output and Provider are the kinds of addresses such as output.url and provider.aws. Only tfwitness's own reports
	// use such addresses. They are not valid references in a Terraform expression.
	Output
	Provider

	Each
	Count
	Path
	// Engine is a reference to the built-in terraform object, as in terraform.workspace. OpenTofu also calls it tofu.
	Engine
	// Self is `self` in a provisioner or postcondition, or `caller` in an action.
	Self
)

// declaredKinds maps each prefix that is followed by a declared name, such as "var" in var.region, to its kind
// of reference.
var declaredKinds = map[string]ReferenceKind{"var": Variable, "local": Local, "module": ModuleCall, "output": Output, "provider": Provider}

// builtInKinds maps the names of Terraform's built-in objects, such as each and path, to their kind of reference.
var builtInKinds = map[string]ReferenceKind{
	"each": Each, "count": Count, "path": Path, "terraform": Engine, "tofu": Engine, "self": Self, "caller": Self,
}

// Ref is a parsed reference, such as var.region or aws_subnet.a[0].id. It is split into the variable, resource or other
// thing that is referred to, and the attributes and indexes that follow.
type Ref struct {
	Kind ReferenceKind
	// Name is the name of the variable, local value, module call, output or provider that is referred to.
	Name string
	// Resource is the address of the resource that is referred to. It is set only if Kind is ResourceBlock.
	Resource Resource
	// Spelling holds the first names of the reference, which identify the variable, resource or other thing that is
	// referred to. For var.region.name, they are "var" and "region".
	Spelling []string
	// Rest holds the attributes and indexes after the thing referred to: [0].id in aws_subnet.a[0].id.
	Rest hcl.Traversal
}

// ParseRef parses a reference by its syntax alone, without checking what the module declares. A reference to a dynamic
// block's iterator, such as rule.value, is therefore parsed as a resource of type "rule". Callers must rule out
// iterators before they call ParseRef.
func ParseRef(traversal hcl.Traversal) Ref {
	names := NamesBeforeFirstIndex(traversal)
	if len(names) == 0 {
		return Ref{}
	}
	ref, length := parseLeadingNamesOfReference(names)
	ref.Spelling = names[:length]
	ref.Rest = traversal[length:]
	return ref
}

// parseLeadingNamesOfReference works out which variable, resource or other declaration a reference names, given the
// reference's dot-separated names. It also returns how many of the names identify that declaration: 2 for var.region,
// and 3 for data.aws_ami.base.
func parseLeadingNamesOfReference(names []string) (ref Ref, namesUsed int) {
	if kind, isBuiltIn := builtInKinds[names[0]]; isBuiltIn {
		return Ref{Kind: kind}, 1
	}
	switch mode := ResourceMode(names[0]); mode {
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

// ReferencedAddress returns the address of the thing referred to, without key or attributes: "aws_subnet.a"
// for aws_subnet.a[0].id.
func (r Ref) ReferencedAddress() string {
	if r.Kind == ResourceBlock {
		return r.Resource.String()
	}
	return strings.Join(r.Spelling, ".")
}

// InstanceKey returns the reference's literal instance key, such as 0 in aws_subnet.a[0].id, or NoKey.
func (r Ref) InstanceKey() cty.Value {
	if len(r.Rest) > 0 {
		if index, isIndex := r.Rest[0].(hcl.TraverseIndex); isIndex {
			return index.Key
		}
	}
	return NoKey
}

// FirstAttribute returns the first attribute that the reference reads, such as "id" for aws_subnet.a[0].id. It is "" if
// the reference is to a whole object.
func (r Ref) FirstAttribute() string {
	for _, step := range r.Rest {
		if attribute, isAttribute := step.(hcl.TraverseAttr); isAttribute {
			return attribute.Name
		}
	}
	return ""
}

// NamesBeforeFirstIndex returns the names in a traversal, up to its first index.
func NamesBeforeFirstIndex(traversal hcl.Traversal) []string {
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

// TraversalStepKeys converts each step of a relative traversal to a value: an attribute to its name, an index to its
// key, and a splat to an unknown value.
func TraversalStepKeys(traversal hcl.Traversal) []cty.Value {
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
