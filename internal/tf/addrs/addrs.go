// Package addrs parses and prints the addresses of Terraform modules and resources. It also parses references in
// expressions, such as var.region, to tell what they refer to.
package addrs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// ResourceMode is the keyword of the block that declares a resource.
type ResourceMode string

// The kinds of block whose addresses have the form of a resource address. These include Terraform's action blocks,
// which are not resources but are declared, given count or for_each, and validated in the same way.
const (
	Managed   ResourceMode = "resource"
	Data      ResourceMode = "data"
	Ephemeral ResourceMode = "ephemeral"
	Action    ResourceMode = "action"
)

// Resource is the address of a resource block within its module.
type Resource struct {
	Mode ResourceMode
	Type string
	Name string
}

func (r Resource) String() string {
	if r.Mode == Managed {
		return r.Type + "." + r.Name
	}
	return string(r.Mode) + "." + r.Type + "." + r.Name
}

// NoKey is the instance key of a block that has neither count nor for_each.
var NoKey = cty.NilVal

// ModuleCallStep is one segment of a module instance's address, such as module.app["eu"]: a module call's name and its
// instance key.
type ModuleCallStep struct {
	Name string
	Key  cty.Value
}

// ModuleInstance is the address of one instance of a module. It is empty for the root module.
type ModuleInstance []ModuleCallStep

// Child returns this module instance's address extended by one module call with the given name and instance key.
func (m ModuleInstance) Child(name string, key cty.Value) ModuleInstance {
	return append(slices.Clip(m), ModuleCallStep{Name: name, Key: key})
}

func (m ModuleInstance) String() string {
	steps := make([]string, len(m))
	for i, step := range m {
		steps[i] = "module." + step.Name + FormatInstanceKey(step.Key)
	}
	return strings.Join(steps, ".")
}

// PrefixAddress prefixes an address with this module's address: "aws_vpc.main" becomes "module.net.aws_vpc.main".
func (m ModuleInstance) PrefixAddress(relativeAddress string) string {
	if len(m) == 0 {
		return relativeAddress
	}
	return m.String() + "." + relativeAddress
}

// ResourceInstance is the full address of one instance of a resource.
type ResourceInstance struct {
	Module   ModuleInstance
	Resource Resource
	Key      cty.Value
}

func (r ResourceInstance) String() string {
	return r.Module.PrefixAddress(r.Resource.String() + FormatInstanceKey(r.Key))
}

func FormatInstanceKey(key cty.Value) string {
	if key == NoKey {
		return ""
	}
	return fmt.Sprintf("[%s]", hclwrite.TokensForValue(key).Bytes())
}

// Address is a parsed full address of a module or of something in it, such as a resource, variable or output.
type Address struct {
	Module ModuleInstance
	// Ref is what the address names within the module. Its Kind is Invalid if the address names the module itself.
	Ref Ref
}

// Parse reads an address such as module.app["eu"].aws_instance.web[0]. If any instance key is not a literal, as in
// [...] or [*], all the instance keys are dropped from the result.
func Parse(text string) Address {
	rest, diags := hclsyntax.ParseTraversalAbs([]byte(text), "", hcl.InitialPos)
	if diags.HasErrors() {
		rest, _ = hclsyntax.ParseTraversalAbs([]byte(WithoutIndexesAndKeys(text)), "", hcl.InitialPos)
	}
	return ParseTraversal(rest)
}

// ParseTraversal is like Parse, for an address that is written as a reference, as it is in a moved block.
func ParseTraversal(traversal hcl.Traversal) Address {
	var address Address
	for rest := traversal; ; {
		ref := ParseRef(rest)
		if ref.Kind != ModuleCall {
			address.Ref = ref
			return address
		}
		address.Module = address.Module.Child(ref.Name, ref.InstanceKey())
		rest = ref.Rest
		if ref.InstanceKey() != NoKey {
			rest = rest[1:]
		}
	}
}
