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
	// Object is the state of the dependency's remote object. It is unknown until the dependency is created.
	Object cty.Value
}

// apiGeneratedIDs returns the identifiers that the API generated for the dependency, such as its id and ARN.
func (p ThrowawayDependency) apiGeneratedIDs() []string {
	if p.Draft.Written.HasNoAPI {
		return nil
	}
	var ids []string
	for _, name := range []string{"id", "arn", "accessor", p.Draft.Written.Type.lastWordOfTypeName() + "_id"} {
		ids = append(ids, compare.StringsIn(compare.ValueAtPath(p.Object, cty.GetAttrPath(name)))...)
	}
	// Leave out any id that also appears in the dependency's configuration, since the API did not generate that id. For
	// example, a bucket's settings resource often has the bucket's name as its id, and the bucket may have existed
	// before this run.
	configured := compare.StringsIn(p.Draft.Config)
	return slices.DeleteFunc(ids, func(id string) bool { return slices.Contains(configured, id) })
}

// identifiesObjectCreatedByThisRun reports whether a name or an id is certain to identify an object that this
// run created.
func (d *ThrowawayConfig) identifiesObjectCreatedByThisRun(nameOrID string) bool {
	if d.names.LastRandomSuffixIn(nameOrID) != "" {
		return true
	}
	isParentsID := slices.ContainsFunc(d.parents, func(parent ThrowawayDependency) bool { return slices.Contains(parent.apiGeneratedIDs(), nameOrID) })
	// An id that appears in Terraform's plan was known before this run created anything, so it belongs to an existing
	// object. That holds even if a newly created dependency happens to get the same id, as can happen with short ids.
	return isParentsID && !slices.Contains(nonEmptyLeafValuesAsStrings(d.Written.Planned), nameOrID)
}

// nonEmptyLeafValuesAsStrings returns the non-empty primitive values inside the given values, as strings. Callers treat
// these strings as the names or ids of objects.
func nonEmptyLeafValuesAsStrings(values ...cty.Value) []string {
	var identifiers []string
	for _, value := range values {
		for _, leaf := range compare.PrimitiveLeaves(value) {
			if !compare.IsNullOrZeroValue(leaf) {
				identifiers = append(identifiers, compare.PrimitiveAsString(leaf))
			}
		}
	}
	return identifiers
}

// refersToPreexistingObject reports whether an argument names an object that this run did not create.
func (d *ThrowawayConfig) refersToPreexistingObject(a *argument.Argument) bool {
	return d.anyValueIdentifiesPreexistingObject(a.ValuesIn(d.Config)...)
}

// anyValueIdentifiesPreexistingObject reports whether any of the values names an object that this run did not create.
func (d *ThrowawayConfig) anyValueIdentifiesPreexistingObject(values ...cty.Value) bool {
	return slices.ContainsFunc(nonEmptyLeafValuesAsStrings(values...), func(text string) bool { return !d.identifiesObjectCreatedByThisRun(text) })
}

// refersOnlyToThrowawayObjects reports whether an argument is set, and refers only to objects that this run created. An
// unknown value gives true, because this check runs again with known values just before the resource is created.
func (d *ThrowawayConfig) refersOnlyToThrowawayObjects(a *argument.Argument) bool {
	return hasNonEmptyValue(a, d.Config) && !d.refersToPreexistingObject(a)
}

// configWithDependenciesRenamed returns the user's configuration with each literal name of a dependency replaced by
// that dependency's random name.
func (d *ThrowawayConfig) configWithDependenciesRenamed() cty.Value {
	config := d.Written.Config
	for _, parent := range d.parents {
		for _, rename := range parent.Draft.Renamed {
			config = d.Written.replaceDependencyName(config, parent.Draft.Written.Type, rename, true)
			if d.document != nil && parent.Draft.Written.Type.lastWordOfTypeName() == "namespace" &&
				d.document.kubernetesNamespaceField().valueIn(config) == rename.From {
				config = d.document.kubernetesNamespaceField().configWithFieldSetTo(config, rename.To)
			}
		}
	}
	return config
}

// RenameDependenciesInDataSource returns a data source's configuration with the original names of its dependencies
// replaced by their random names. The data source's own `name` argument is rewritten too, since it holds the name of
// the object to look up.
func RenameDependenciesInDataSource(tree *argument.Tree, config cty.Value, dependencies []ThrowawayDependency) cty.Value {
	written := OriginalResource{Type: NewArgumentClassifier(tree), Config: config, Planned: cty.DynamicVal}
	for _, parent := range dependencies {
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

// HardcodesNameOf reports whether this resource hard-codes the other resource's name, in an argument that seems
// to refer to the other resource's type, as in `database = "orders"`. Terraform does not know about such a dependency.
func (d *ThrowawayConfig) HardcodesNameOf(other *ThrowawayConfig) bool {
	w := d.Written
	return slices.ContainsFunc(other.Renamed, func(rename NameReplacement) bool {
		// This runs for every pair of resources, so rule out most pairs with a cheap text search.
		if !strings.Contains(d.writtenText, strings.Trim(rename.From, "/")) {
			return false
		}
		return !w.replaceDependencyName(w.Config, other.Written.Type, rename, false).RawEquals(w.Config)
	})
}

// replaceDependencyName replaces a dependency's original name by its random name in a configuration. It rewrites the
// arguments whose names match dependencyType, such as `database` for a database resource. If isKnownDependency is true,
// it also rewrites other arguments that refer to objects, except those that give the resource's location or parent.
// Those must always match dependencyType, because objects of different types can share a name, as a database and its
// owner often do.
func (w OriginalResource) replaceDependencyName(
	config cty.Value,
	dependencyType *ArgumentClassifier,
	rename NameReplacement,
	isKnownDependency bool,
) cty.Value {
	t := w.Type
	return t.Tree.RewriteAttributes(config, func(a *argument.Argument, value cty.Value) cty.Value {
		if !canHoldNamesOrIDs(a) {
			return value
		}
		// An argument such as `owner` or `role` refers to a user or a role. It never refers to a dependency such as a
		// database, even if the database has the same name as the user.
		asksForOtherSort := slices.Contains(principalWords, lastWordOfSnakeCaseName(referencedObjectKind(a))) &&
			slices.Contains(containerWords, dependencyType.lastWordOfTypeName())
		mayBeMeant := isKnownDependency && t.refersToOtherObjects(a) && !t.specifiesLocationOrParentObject(a) && !asksForOtherSort
		if !mayBeMeant && !nameSuggestsReferenceTo(a, dependencyType) {
			return value
		}
		if t.isNameArgument(a) && t.Tree.Type == dependencyType.Tree.Type {
			return value
		}
		if value.IsNull() && t.specifiesLocationOrParentObject(a) && stringAtPath(w.Planned, a.Path()) == rename.From {
			return cty.StringVal(rename.To)
		}
		return RewriteStringsAndMapKeys(value, func(text string) string { return replaceNameInPathSegments(text, rename) })
	})
}

// replaceNameInPathSegments replaces the name rename.From by rename.To in a text. It does so only where the name is the
// whole text, or makes up whole segments of a path or an ARN.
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
