package ownership

import (
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// ThrowawayDependency is a throw-away resource that another resource depends on, directly or indirectly.
type ThrowawayDependency struct {
	Draft *ThrowawayConfig
	// Object is the parent's state. It is unknown until the parent is created.
	Object cty.Value
}

// generatedIDs returns the identifiers that the API generated for the parent, such as its id and ARN.
func (p ThrowawayDependency) generatedIDs() []string {
	if p.Draft.Written.HasNoAPI {
		return nil
	}
	var ids []string
	for _, name := range []string{"id", "arn", "accessor", p.Draft.Written.Type.lastWordOfTypeName() + "_id"} {
		ids = append(ids, compare.StringsIn(compare.Follow(p.Object, cty.GetAttrPath(name)))...)
	}
	// Leave out ids that come from the configuration. A settings resource often has the id of the object that it
	// configures, which may be an existing one.
	configured := compare.StringsIn(p.Draft.Config)
	return slices.DeleteFunc(ids, func(id string) bool { return slices.Contains(configured, id) })
}

// namesObjectCreatedByThisRun reports whether a name or an id can only lead to an object that this run created.
func (d *ThrowawayConfig) namesObjectCreatedByThisRun(text string) bool {
	if d.names.SuffixIn(text) != "" {
		return true
	}
	isParentsID := slices.ContainsFunc(d.parents, func(parent ThrowawayDependency) bool { return slices.Contains(parent.generatedIDs(), text) })
	// An id that was already in the plan belongs to an existing object, even if it happens to equal a parent's
	// short id.
	return isParentsID && !slices.Contains(identifiersIn(d.Written.Planned), text)
}

// identifiersIn returns the names and ids that a value holds, as text.
func identifiersIn(values ...cty.Value) []string {
	var identifiers []string
	for _, value := range values {
		for _, leaf := range compare.Leaves(value) {
			if !compare.IsEmpty(leaf) {
				identifiers = append(identifiers, compare.Text(leaf))
			}
		}
	}
	return identifiers
}

// refersToPreexistingObject reports whether an argument names an object that this run did not create.
func (d *ThrowawayConfig) refersToPreexistingObject(a *argument.Argument) bool {
	return d.namesPreexistingObject(a.ValuesIn(d.Config)...)
}

// namesPreexistingObject reports whether any of the values names an object that this run did not create.
func (d *ThrowawayConfig) namesPreexistingObject(values ...cty.Value) bool {
	return slices.ContainsFunc(identifiersIn(values...), func(text string) bool { return !d.namesObjectCreatedByThisRun(text) })
}

// refersOnlyToThrowawayObjects reports whether an argument is set, and names only objects that this run created. An
// unknown value passes, because the check is repeated just before the resource is created.
func (d *ThrowawayConfig) refersOnlyToThrowawayObjects(a *argument.Argument) bool {
	return isSet(a, d.Config) && !d.refersToPreexistingObject(a)
}

// useRandomNamesOfDependencies returns the user's configuration with each literal name of a dependency replaced by that
// dependency's random name.
func (d *ThrowawayConfig) useRandomNamesOfDependencies() cty.Value {
	config := d.Written.Config
	for _, parent := range d.parents {
		for _, rename := range parent.Draft.Renamed {
			config = d.Written.replaceDependencyName(config, parent.Draft.Written.Type, rename, true)
			if d.document != nil && parent.Draft.Written.Type.lastWordOfTypeName() == "namespace" && d.document.kubernetesNamespaceField().valueIn(config) == rename.From {
				config = d.document.kubernetesNamespaceField().setIn(config, rename.To)
			}
		}
	}
	return config
}

// RenameDependenciesInDataSource replaces the written names of a data source's dependencies by their random names. That
// includes its `name` argument, since a data source uses that to look up another object.
func RenameDependenciesInDataSource(tree *argument.Tree, config cty.Value, parents []ThrowawayDependency) cty.Value {
	written := OriginalResource{Type: NewResourceType(tree), Config: config, Planned: cty.DynamicVal}
	for _, parent := range parents {
		for _, rename := range parent.Draft.Renamed {
			config = written.replaceDependencyName(config, parent.Draft.Written.Type, rename, true)
			config = tree.RewriteAttributes(config, func(a *argument.Argument, value cty.Value) cty.Value {
				if !written.Type.isNameArgument(a) {
					return value
				}
				return RewriteStringsAndMapKeys(value, func(text string) string { return replaceNameInPathSegments(text, rename) })
			})
		}
	}
	return config
}

// RefersByLiteralNameTo reports whether a resource writes another's name as a literal, in an argument that refers to that
// type, as in `database = "orders"`. That is a dependency which the engine does not know about.
func (d *ThrowawayConfig) RefersByLiteralNameTo(other *ThrowawayConfig) bool {
	w := d.Written
	return slices.ContainsFunc(other.Renamed, func(rename NameReplacement) bool {
		// This runs for every pair of resources, so rule out most pairs with a cheap text search.
		if !strings.Contains(d.writtenText, strings.Trim(rename.From, "/")) {
			return false
		}
		return !w.replaceDependencyName(w.Config, other.Written.Type, rename, false).RawEquals(w.Config)
	})
}

// replaceDependencyName replaces a parent's written name by its random name, in the arguments that may refer to the
// parent. For a known dependency that is any reference. A container argument must always match the parent's type,
// since a database may have the same name as its owner.
func (w OriginalResource) replaceDependencyName(config cty.Value, parent *ResourceType, rename NameReplacement, isDependency bool) cty.Value {
	t := w.Type
	return t.Tree.RewriteAttributes(config, func(a *argument.Argument, value cty.Value) cty.Value {
		if !canHoldNamesOrIDs(a) {
			return value
		}
		// An argument such as owner or role never refers to a container such as a database, even if the names are
		// equal.
		asksForOtherSort := slices.Contains(principalWords, lastWordOf(referencedObjectKind(a))) && slices.Contains(containerWords, parent.lastWordOfTypeName())
		mayBeMeant := isDependency && t.refersToOtherObjects(a) && !t.saysWhereObjectLives(a) && !asksForOtherSort
		if !mayBeMeant && !nameSuggestsReferenceTo(a, parent) {
			return value
		}
		if t.isNameArgument(a) && t.Tree.Type == parent.Tree.Type {
			return value
		}
		if value.IsNull() && t.saysWhereObjectLives(a) && textAt(w.Planned, a.Path()) == rename.From {
			return cty.StringVal(rename.To)
		}
		return RewriteStringsAndMapKeys(value, func(text string) string { return replaceNameInPathSegments(text, rename) })
	})
}

// replaceNameInPathSegments replaces a renamed name in a text. The name must be the whole text, or whole segments of a path
// or an ARN.
func replaceNameInPathSegments(text string, rename NameReplacement) string {
	from := strings.Trim(rename.From, "/")
	if from == "" || !strings.Contains(text, from) {
		return text
	}
	at := regexp.MustCompile(`(?:^|[/:])(` + regexp.QuoteMeta(from) + `)(?:[/:]|$)`).FindStringSubmatchIndex(text)
	if at == nil {
		return text
	}
	return text[:at[2]] + strings.Trim(rename.To, "/") + text[at[3]:]
}
