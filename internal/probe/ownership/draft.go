package ownership

import (
	"slices"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// ResourceBeforeRenaming is a resource as the user configured it, before the probe command gives it a random name.
type ResourceBeforeRenaming struct {
	Type *ArgumentClassifier
	// Config is the user's configuration. It may hold unknown values until the resource's dependencies are created.
	Config cty.Value
	// Planned is the resource's object in Terraform's plan, which includes the provider's default values. It may
	// be unknown.
	Planned cty.Value
	// ProviderConfig is the configuration of the resource's provider.
	ProviderConfig cty.Value
	// HasNoAPI is true if the resource's provider calls no remote API, so that its objects exist only in the
	// Terraform state.
	HasNoAPI bool
}

// ThrowawayConfig is the configuration for a throw-away copy of a resource. It is the user's configuration with random
// names, so that it refers to no existing object.
type ThrowawayConfig struct {
	Written ResourceBeforeRenaming
	// Config is the configuration with random names, both for the resource itself and for the dependencies that it
	// refers to.
	Config cty.Value
	// Renamed lists the names of the resource's own remote object, each with the random name that replaces it. It does
	// not list the names of dependencies.
	Renamed []NameReplacement

	names   *RandomNameGenerator
	parents []ThrowawayDependency
	// writtenText joins all the strings in the resource's configuration and planned object, for quick searches.
	writtenText string
	// withWrittenName is a fallback configuration, for use if the API rejects the resource's random name. In it, the
	// resource has the name that the user wrote, but still refers to its dependencies by their random names.
	withWrittenName cty.Value
	// document is the location of the object's name, if the name is inside a document such as a Kubernetes manifest. It
	// is nil if the name is not in a document.
	document *fieldInJSONYAMLOrHCLArgument
}

// NameReplacement records that one name of a resource was replaced by a random one.
type NameReplacement struct {
	// Argument is the name of the argument that holds the replaced name. If the replaced name is inside a JSON, YAML or
	// HCL document, Argument is a phrase for display instead, such as "the name in manifest".
	Argument string
	// From is the name that a normal apply would give the object, and To is the name of the throw-away object.
	From, To string
}

// NewThrowawayConfig gives a resource random names, and rewrites its references to use the random names of its
// dependencies. It also removes optional arguments that would adopt or change existing objects.
func NewThrowawayConfig(original ResourceBeforeRenaming, dependencies []ThrowawayDependency, names *RandomNameGenerator) *ThrowawayConfig {
	d := &ThrowawayConfig{Written: original, names: names, parents: dependencies}
	d.writtenText = strings.Join(compare.StringsIn(original.Config, original.Planned), "\n")
	t := original.Type
	if name, found := t.findObjectNameInJSONYAMLOrHCLArgument(original.Config, original.ProviderConfig); found {
		d.document = &name
	}
	d.withWrittenName = t.Tree.RewriteAttributes(d.configUsingRandomNamesOfDependencies(), func(a *argument.Argument, value cty.Value) cty.Value {
		if allowsAdoptingExistingObject(a) && !compare.IsNullOrZeroValue(value) {
			return cty.NullVal(cty.Bool)
		}
		if isListOfMembersUsersOrGroups(a) && a.IsOptional() && d.anyValueIdentifiesPreexistingObject(value) {
			return cty.NullVal(a.Field.Type)
		}
		return value
	})
	d.Config = d.withWrittenName
	d.randomizeNameArguments()
	d.randomizeNameInJSONYAMLOrHCLArgument()
	return d
}

// WithoutRandomNameSuffix returns a copy of the configuration in which the resource has the name that the user wrote,
// without a random suffix. This is needed where the API accepts only certain names, as for a PostgreSQL extension.
func (d *ThrowawayConfig) WithoutRandomNameSuffix() *ThrowawayConfig {
	kept := *d
	kept.Config = d.withWrittenName
	kept.Renamed = nil
	return &kept
}

// ErrorIsAboutRandomizedName reports whether a provider's error seems to be about the random name that the resource was
// given. That is assumed if the error quotes the name's random suffix, or mentions the argument that holds the name.
func (d *ThrowawayConfig) ErrorIsAboutRandomizedName(errorText string) bool {
	words := strings.FieldsFunc(strings.ToLower(errorText), func(r rune) bool { return r != '_' && !unicode.IsLetter(r) })
	return slices.ContainsFunc(d.Renamed, func(rename NameReplacement) bool {
		isMentioned := ContainsRandomSuffix(errorText, d.names.LastRandomSuffixIn(rename.To)) || slices.Contains(words, rename.Argument)
		return isMentioned && rename.From != rename.To
	})
}

func (d *ThrowawayConfig) randomizeName(argumentName, originalName string) string {
	to := originalName
	if !d.identifiesObjectCreatedByThisRun(originalName) {
		to = d.names.AddRandomSuffix(originalName)
	}
	d.Renamed = append(d.Renamed, NameReplacement{Argument: argumentName, From: originalName, To: to})
	return to
}

func (d *ThrowawayConfig) randomizeNameArguments() {
	t := d.Written.Type
	unwritten := d.findUnsetNameArgumentToRandomize()
	d.Config = t.Tree.RewriteAttributes(d.Config, func(a *argument.Argument, value cty.Value) cty.Value {
		switch {
		case a == unwritten:
			return cty.StringVal(d.randomizeName(a.Name, d.Written.objectNameIfArgumentIsOmitted(a)))
		case !compare.IsKnownNonNull(value), compare.IsNullOrZeroValue(value):
			return value
		case t.holdsObjectsOwnNameOrID(a) || d.isNestedBlockIDThatMustBeUnique(a):
			return cty.StringVal(d.randomizeName(a.Name, value.AsString()))
		default:
			return value
		}
	})
}

func (d *ThrowawayConfig) randomizeNameInJSONYAMLOrHCLArgument() {
	if d.document != nil {
		from := d.document.valueIn(d.Config)
		d.Config = d.document.configWithFieldSetTo(d.Config, d.randomizeName("the name in "+d.document.argument.Name, from))
	}
}

// findUnsetNameArgumentToRandomize returns the resource's name argument if the user left it unset and it must be
// given a random value. Without a value, the provider would use a default name, which an existing object may already
// have. The result is nil if there is no such argument.
func (d *ThrowawayConfig) findUnsetNameArgumentToRandomize() *argument.Argument {
	t := d.Written.Type
	if len(t.names) == 0 || t.holdsObjectsOwnID(t.names[0]) || d.document != nil || d.namePrefixArgument() != nil {
		return nil
	}
	if slices.ContainsFunc(t.names, func(a *argument.Argument) bool { return !t.holdsObjectsOwnID(a) && hasNonEmptyValue(a, d.Config) }) {
		return nil
	}
	return t.names[0]
}

// namePrefixArgument returns the argument, such as name_prefix, from which the provider or the API generates a unique
// name. It returns nil if the user set no such argument.
func (d *ThrowawayConfig) namePrefixArgument() *argument.Argument {
	t := d.Written.Type
	for _, a := range t.topLevelArguments() {
		stem, isPrefix := strings.CutSuffix(a.Name, "_prefix")
		completed := isPrefix && t.holdsObjectsOwnNameOrID(t.Tree.ArgumentNamed(stem))
		generates := completed || a.Field.Name == "generate_name"
		if generates && hasNonEmptyValue(a, d.Written.Config) {
			return a
		}
	}
	return nil
}

// isNestedBlockIDThatMustBeUnique reports whether an argument is a nested block's id that needs a random suffix. An
// example is the required check_id in a `check` block. The suffix is needed if the resource is created inside an
// existing parent object, because that parent may already contain something with the same id.
func (d *ThrowawayConfig) isNestedBlockIDThatMustBeUnique(a *argument.Argument) bool {
	t := d.Written.Type
	if a.Parent == nil || a.IsOptional() || a.Field.Type != cty.String || a.Field.Name != a.Parent.Field.Name+"_id" {
		return false
	}
	return slices.ContainsFunc(t.Tree.Top, func(place *argument.Argument) bool {
		return t.specifiesLocationOrParentObject(place) && t.refersToParentObject(place) && d.refersToPreexistingObject(place)
	})
}

// objectNameIfArgumentIsOmitted returns the name that the object would get if the name argument is omitted.
func (w ResourceBeforeRenaming) objectNameIfArgumentIsOmitted(nameArgument *argument.Argument) string {
	if planned := stringAtPath(w.Planned, nameArgument.Path()); planned != "" {
		return planned
	}
	// In the Vault provider, a mount's `path` defaults to the value of its `type` argument.
	if mountType := stringAtPath(w.Config, cty.GetAttrPath("type")); nameArgument.Field.Name == "path" && mountType != "" {
		return mountType
	}
	return argument.Prefix
}

// hasNonEmptyValue reports whether an argument has a non-empty value in a configuration. An unknown value counts
// as non-empty.
func hasNonEmptyValue(a *argument.Argument, config cty.Value) bool {
	return slices.ContainsFunc(a.ValuesIn(config), func(value cty.Value) bool { return !compare.IsNullOrZeroValue(value) })
}

// PlannedStateWithRandomizedNames returns the object that Terraform planned for the resource, with the random names filled
// in. Until the resource is created, references from other resources are evaluated against this object.
func (d *ThrowawayConfig) PlannedStateWithRandomizedNames() cty.Value {
	preview, _ := cty.Transform(d.Written.Planned, func(path cty.Path, planned cty.Value) (cty.Value, error) {
		if planned.Type() != cty.String {
			return planned, nil
		}
		if drafted := stringAtPath(d.Config, path); d.names.LastRandomSuffixIn(drafted) != "" {
			return cty.StringVal(drafted), nil
		}
		return planned, nil
	})
	return preview
}
