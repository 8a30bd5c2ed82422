package ownership

import (
	"slices"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// OriginalResource is a resource as the user configured it, before probe renames it.
type OriginalResource struct {
	Type *ResourceType
	// Config is the user's configuration. It may hold unknown values until the resource's dependencies are
	// created.
	Config cty.Value
	// Planned is the object in the engine's plan, which has the provider's defaults. It may be unknown.
	Planned cty.Value
	// ProviderConfig is the configuration of the resource's provider.
	ProviderConfig cty.Value
	// HasNoAPI is set for a provider whose objects exist only in the state.
	HasNoAPI bool
}

// ThrowawayConfig is the configuration for a throw-away copy of a resource. It is the user's configuration with random
// names, so that it refers to no existing object.
type ThrowawayConfig struct {
	Written OriginalResource
	// Config is the configuration with random names, both for the resource itself and for the dependencies that it
	// refers to.
	Config cty.Value
	// Renamed lists the resource's own names, each before and after renaming.
	Renamed []NameReplacement

	names   *RandomNames
	parents []ThrowawayDependency
	// writtenText joins all the strings in the resource's configuration and planned object, for quick searches.
	writtenText string
	// withWrittenName is like Config, but only the dependencies are renamed. The resource's own names are still as
	// the user wrote them.
	withWrittenName cty.Value
	// document locates the object's name if that is inside a document, such as a Kubernetes manifest. It is nil
	// otherwise.
	document *embeddedDocumentField
}

// NameReplacement records that one name of a resource was replaced by a random one.
type NameReplacement struct {
	// Argument is the argument that holds the name. For a name inside a document, it is a phrase such as "the name
	// in manifest".
	Argument string
	// From is the name that a normal apply would give the object, and To is the name of the throw-away object.
	From, To string
}

// NewThrowawayConfig gives a resource random names, and points its references at the renamed dependencies in parents. It
// also removes optional arguments that would adopt or change existing objects.
func NewThrowawayConfig(written OriginalResource, parents []ThrowawayDependency, names *RandomNames) *ThrowawayConfig {
	d := &ThrowawayConfig{Written: written, names: names, parents: parents}
	d.writtenText = strings.Join(compare.StringsIn(written.Config, written.Planned), "\n")
	t := written.Type
	if name, found := t.findNameInEmbeddedDocument(written.Config, written.ProviderConfig); found {
		d.document = &name
	}
	d.withWrittenName = t.Tree.RewriteAttributes(d.useRandomNamesOfDependencies(), func(a *argument.Argument, value cty.Value) cty.Value {
		if allowsAdoptingExistingObject(a) && !compare.IsEmpty(value) {
			return cty.NullVal(cty.Bool)
		}
		if isMembershipList(a) && a.IsOptional() && d.namesPreexistingObject(value) {
			return cty.NullVal(a.Field.Type)
		}
		return value
	})
	d.Config = d.withWrittenName
	d.randomizeNameArguments()
	d.randomizeNameInEmbeddedDocument()
	return d
}

// WithOriginalName returns a draft in which the resource keeps the name that the user wrote. That is for names
// which the API dictates, such as that of a PostgreSQL extension.
func (d *ThrowawayConfig) WithOriginalName() *ThrowawayConfig {
	kept := *d
	kept.Config = d.withWrittenName
	kept.Renamed = nil
	return &kept
}

// ErrorBlamesRandomName reports whether a provider's error seems to be about the random name: it quotes the name, or
// mentions the argument that holds it.
func (d *ThrowawayConfig) ErrorBlamesRandomName(refusal string) bool {
	words := strings.FieldsFunc(strings.ToLower(refusal), func(r rune) bool { return r != '_' && !unicode.IsLetter(r) })
	return slices.ContainsFunc(d.Renamed, func(rename NameReplacement) bool {
		isMentioned := ContainsRandomSuffix(refusal, d.names.SuffixIn(rename.To)) || slices.Contains(words, rename.Argument)
		return isMentioned && rename.From != rename.To
	})
}

func (d *ThrowawayConfig) randomizeName(argumentName, from string) string {
	to := from
	if !d.namesObjectCreatedByThisRun(from) {
		to = d.names.Randomize(from)
	}
	d.Renamed = append(d.Renamed, NameReplacement{Argument: argumentName, From: from, To: to})
	return to
}

func (d *ThrowawayConfig) randomizeNameArguments() {
	t := d.Written.Type
	unwritten := d.omittedNameArgumentToSet()
	d.Config = t.Tree.RewriteAttributes(d.Config, func(a *argument.Argument, value cty.Value) cty.Value {
		switch {
		case a == unwritten:
			return cty.StringVal(d.randomizeName(a.Name, d.Written.defaultName(a)))
		case !compare.IsKnownNonNull(value), compare.IsEmpty(value):
			return value
		case t.isNameArgument(a) || d.isBlockIDInPreexistingContainer(a):
			return cty.StringVal(d.randomizeName(a.Name, value.AsString()))
		default:
			return value
		}
	})
}

func (d *ThrowawayConfig) randomizeNameInEmbeddedDocument() {
	if d.document != nil {
		from := d.document.valueIn(d.Config)
		d.Config = d.document.setIn(d.Config, d.randomizeName("the name in "+d.document.argument.Name, from))
	}
}

// omittedNameArgumentToSet returns the name argument to set if the user wrote no name, or nil. An omitted name may get a
// default that an existing object has too.
func (d *ThrowawayConfig) omittedNameArgumentToSet() *argument.Argument {
	t := d.Written.Type
	if len(t.names) == 0 || t.holdsObjectsOwnID(t.names[0]) || d.document != nil || d.namePrefixArgument() != nil {
		return nil
	}
	if slices.ContainsFunc(t.names, func(a *argument.Argument) bool { return !t.holdsObjectsOwnID(a) && isSet(a, d.Config) }) {
		return nil
	}
	return t.names[0]
}

// namePrefixArgument returns the written argument, such as name_prefix, from which the provider or the API generates a
// unique name. It returns nil if there is none.
func (d *ThrowawayConfig) namePrefixArgument() *argument.Argument {
	t := d.Written.Type
	for _, a := range t.topLevelArguments() {
		stem, isPrefix := strings.CutSuffix(a.Name, "_prefix")
		completed := isPrefix && t.isNameArgument(t.Tree.ArgumentNamed(stem))
		generates := completed || a.Field.Name == "generate_name"
		if generates && isSet(a, d.Written.Config) {
			return a
		}
	}
	return nil
}

// isBlockIDInPreexistingContainer reports whether an argument is the id of its own block, like check.check_id, in an
// object that lives inside an existing one. Such an id may have to be unique across the existing object, so it is
// renamed too.
func (d *ThrowawayConfig) isBlockIDInPreexistingContainer(a *argument.Argument) bool {
	t := d.Written.Type
	if a.Parent == nil || a.IsOptional() || a.Field.Type != cty.String || a.Field.Name != a.Parent.Field.Name+"_id" {
		return false
	}
	return slices.ContainsFunc(t.Tree.Top, func(place *argument.Argument) bool {
		return t.saysWhereObjectLives(place) && t.namesContainingObject(place) && d.refersToPreexistingObject(place)
	})
}

// defaultName returns the name that the object would get if the name argument is omitted.
func (w OriginalResource) defaultName(a *argument.Argument) string {
	if planned := textAt(w.Planned, a.Path()); planned != "" {
		return planned
	}
	// A Vault mount without a path is mounted at the name of its type.
	if mountType := textAt(w.Config, cty.GetAttrPath("type")); a.Field.Name == "path" && mountType != "" {
		return mountType
	}
	return argument.Prefix
}

// isSet reports whether an argument has a value that is not empty, or will have one.
func isSet(a *argument.Argument, config cty.Value) bool {
	return slices.ContainsFunc(a.ValuesIn(config), func(value cty.Value) bool { return !compare.IsEmpty(value) })
}

// PlannedObject returns the object that the engine planned, with the random names filled in. Dependent resources
// are evaluated against it before anything is created.
func (d *ThrowawayConfig) PlannedObject() cty.Value {
	preview, _ := cty.Transform(d.Written.Planned, func(path cty.Path, planned cty.Value) (cty.Value, error) {
		if planned.Type() != cty.String {
			return planned, nil
		}
		if drafted := textAt(d.Config, path); d.names.SuffixIn(drafted) != "" {
			return cty.StringVal(drafted), nil
		}
		return planned, nil
	})
	return preview
}
