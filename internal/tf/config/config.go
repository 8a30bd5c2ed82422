// Package config loads Terraform configurations for all of tfwitness. It reads a module tree from a folder or from a
// saved plan, and reads the values of the root module's variables.
//
// The package does not validate. It skips blocks and arguments that it does not know, and returns whatever it
// could read together with the diagnostics. File names in source ranges are relative to the root module, with
// forward slashes.
package config

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

// Dialect says whether a configuration is read by Terraform's rules or by OpenTofu's.
type Dialect int

// The two dialects. Unlike Terraform, OpenTofu also reads .tofu files, and it has a different default registry.
const (
	Terraform Dialect = iota
	OpenTofu
)

// ModuleTree is a root module with all its descendants.
type ModuleTree struct {
	Root *Module
	// Files holds every file that was read, keyed by the Filename that appears in an hcl.Range. The byte offsets
	// of a range refer to that file's Bytes.
	Files map[string]*hcl.File
}

// Module is one loaded Terraform module, with its override files merged in. If two module blocks call the same folder,
// each gets its own Module.
type Module struct {
	// Key identifies the module within the module tree. It consists of the names of the module calls that lead to it,
	// joined by dots, such as "app.db" for module.app.module.db. It is empty for the root module.
	Key string
	// Dir is the module's folder, relative to the root module and with forward slashes.
	Dir string
	// Parent is the module that calls this one, and Call is the module block in Parent that does so. Both are nil for
	// the root module.
	Parent *Module
	Call   *ModuleCall

	Variables map[string]*Variable
	Locals    map[string]*hcl.Attribute
	Outputs   map[string]*Output
	Calls     map[string]*ModuleCall
	// Resources holds the resource, data, ephemeral and action blocks, keyed by Resource.Address.
	Resources map[string]*Resource
	// Requirements holds the providers that the module needs, keyed by local name. It includes providers that are not
	// listed in required_providers but are implied by a resource type or a provider block.
	Requirements map[string]*ProviderRequirement
	Providers    []*ProviderBlock
	// Moved, Imports and Removed hold the module's moved, import and removed blocks, in the order of the source.
	Moved   []*MovedBlock
	Imports []*ImportBlock
	Removed []*RemovedBlock
	// StateStore reports whether the terraform block has a state_store block, with which a provider stores the state.
	StateStore bool
	// HasBackend reports whether the terraform block says where the state is kept, with a backend, cloud or state_store block.
	HasBackend bool
}

// Address returns the module's address without instance keys. It is empty for the root.
func (m *Module) Address() addrs.ModuleInstance {
	if m.Parent == nil {
		return nil
	}
	return m.Parent.Address().Child(m.Call.Name, addrs.NoKey)
}

// ChildModuleManifestKey returns the key under which `terraform init` lists a module block's child module in
// modules.json, such as "app.db" for module.app.module.db. The child module need not have been loaded.
func (m *Module) ChildModuleManifestKey(call *ModuleCall) string {
	return strings.TrimPrefix(m.Key+"."+call.Name, ".")
}

// SelfAndDescendants yields the module and its descendants, parents first and siblings by name.
func (m *Module) SelfAndDescendants() iter.Seq[*Module] {
	return func(yield func(*Module) bool) { m.yieldSelfAndDescendants(yield) }
}

func (m *Module) yieldSelfAndDescendants(yield func(*Module) bool) bool {
	if !yield(m) {
		return false
	}
	for _, name := range slices.Sorted(maps.Keys(m.Calls)) {
		if child := m.Calls[name].Child; child != nil && !child.yieldSelfAndDescendants(yield) {
			return false
		}
	}
	return true
}

// Variable is a variable block.
type Variable struct {
	Name        string
	Description string
	// Type is the variable's type constraint, including any optional() markers. Values are converted to this type, but
	// the result may have a more specific type. For example, converting to list(any) may give a list(string).
	Type         cty.Type
	TypeDefaults *typeexpr.Defaults
	// Default is the variable's default value, already converted to Type. It is cty.NilVal for a required variable.
	Default   cty.Value
	Sensitive bool
	Ephemeral bool
	Nullable  bool
	// Deprecated is set if the variable block has a `deprecated` argument.
	Deprecated  bool
	Validations []Condition
	DeclRange   hcl.Range

	// TypeExpr and DefaultAttr are the variable's `type` and `default` arguments, unevaluated. Each is nil if it
	// is absent.
	TypeExpr    hcl.Expression
	DefaultAttr *hcl.Attribute
}

// Condition is a validation, precondition or postcondition block.
type Condition struct {
	Condition hcl.Expression
	// ErrorMessage is the error_message expression, or nil if the block has none.
	ErrorMessage hcl.Expression
}

// Output is an output block.
type Output struct {
	Name string
	// Value is the output's value expression, or nil if the block has none.
	Value hcl.Expression
	// Type is the output's type constraint, which Terraform supports since 1.15. It is cty.DynamicPseudoType if
	// the block has none.
	Type          cty.Type
	TypeDefaults  *typeexpr.Defaults
	Sensitive     bool
	Ephemeral     bool
	Preconditions []Condition
	DeclRange     hcl.Range
}

// CountOrForEach holds the meta-arguments that decide how many instances a block has: count, for_each and OpenTofu's
// lifecycle.enabled. Each is nil if it is absent.
type CountOrForEach struct {
	Count   hcl.Expression
	ForEach hcl.Expression
	// Enabled is OpenTofu's lifecycle.enabled.
	Enabled hcl.Expression
}

// ModuleCall is a module block.
type ModuleCall struct {
	Name string
	// Source is the module block's source argument. It is empty if that argument is not a constant string.
	Source string
	// SourceExpr and VersionExpr are the module block's `source` and `version` arguments, unevaluated. Each is nil if
	// it is absent.
	SourceExpr  hcl.Expression
	VersionExpr hcl.Expression
	// Installed is the source and version of the called module, as `terraform init` recorded them in modules.json. It
	// is the zero value if modules.json has no entry for this module call.
	Installed InstalledModule
	CountOrForEach
	DependsOn []hcl.Expression
	Arguments hcl.Attributes
	// Providers is the module block's `providers` argument. It maps the name of a provider configuration in the child
	// module to its name in the calling module, such as "aws" to "aws.west".
	Providers map[string]string
	// Child is the module that this block calls. It is nil if that module is not installed or could not be read.
	Child     *Module
	DeclRange hcl.Range
}

// InstalledModule is the source and version that `terraform init` recorded for a module that it installed.
type InstalledModule struct {
	// Source is the module's source address as `init` normalised it, with any variables filled in.
	Source string
	// Version is the installed version. It is empty for a module that is not from a registry.
	Version string
}

// Resource is a resource, data, ephemeral or action block.
type Resource struct {
	Mode addrs.ResourceMode
	Type string
	Name string
	// Provider is the full source address of the resource's provider, such as registry.opentofu.org/hashicorp/aws.
	Provider string
	// ProviderConfig is the local name of the provider configuration that the resource uses, such as "aws"
	// or "aws.west".
	ProviderConfig string
	CountOrForEach
	// Body is the resource block without its meta-arguments, which is the part that the provider's schema describes.
	// Dynamic blocks are not expanded. For an action, Body is the action's nested config block.
	Body      hcl.Body
	DependsOn []hcl.Expression

	// IgnoreChanges holds the attribute paths that are listed in lifecycle.ignore_changes, such as tags["Name"]. The
	// first step of each path is an hcl.TraverseAttr.
	IgnoreChanges    []hcl.Traversal
	IgnoreAllChanges bool
	// ReplaceTriggeredBy holds the references in lifecycle.replace_triggered_by.
	ReplaceTriggeredBy []hcl.Expression
	// CreateBeforeDestroy, PreventDestroy and Destroy are the unevaluated arguments of the resource's lifecycle block.
	// Each is nil if the lifecycle block does not set it.
	CreateBeforeDestroy hcl.Expression
	PreventDestroy      hcl.Expression
	Destroy             hcl.Expression
	Preconditions       []Condition
	Postconditions      []Condition
	Provisioners        []*Provisioner
	DeclRange           hcl.Range
}

// Addr returns the resource's address within its module.
func (r *Resource) Addr() addrs.Resource {
	return addrs.Resource{Mode: r.Mode, Type: r.Type, Name: r.Name}
}

// Address returns the resource's address within its module as text, such as "data.aws_ami.base".
func (r *Resource) Address() string { return r.Addr().String() }

// ProviderSchemaKind returns the section of a provider's schema in which this block's type is described: managed
// resources, data sources, ephemeral resources or actions.
func (r *Resource) ProviderSchemaKind() protocol.SchemaKind {
	return schemaModes[r.Mode]
}

var schemaModes = map[addrs.ResourceMode]protocol.SchemaKind{
	addrs.Managed: protocol.Managed, addrs.Data: protocol.Data, addrs.Ephemeral: protocol.Ephemeral, addrs.Action: protocol.Action,
}

// Provisioner is a provisioner block.
type Provisioner struct {
	Type      string
	Body      hcl.Body
	DeclRange hcl.Range
}

// ProviderRequirement is a provider that a module needs.
type ProviderRequirement struct {
	// Source is the provider's full source address, such as registry.opentofu.org/hashicorp/aws.
	Source string
	// Constraints are the version constraints, from required_providers and from `version` in provider blocks.
	Constraints []string
}

// ProviderBlock is a provider block.
type ProviderBlock struct {
	Name  string
	Alias string
	// ForEach is the provider block's for_each expression, which only OpenTofu supports. It is nil if it is absent.
	ForEach hcl.Expression
	// Body is the provider block without its meta-arguments, such as alias.
	Body      hcl.Body
	DeclRange hcl.Range
}
