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

// apiGeneratedIDs returns the identifiers, such as the id and the ARN, that the API generated when this resource
// was created.
func (p ThrowawayDependency) apiGeneratedIDs() []string {
	if p.Draft.Written.HasNoAPI {
		return nil
	}
	var ids []string
	for _, name := range []string{"id", "arn", "accessor", p.Draft.Written.Type.lastWordOfResourceTypeName() + "_id"} {
		ids = append(ids, compare.StringsIn(compare.ValueAtPath(p.Object, cty.GetAttrPath(name)))...)
	}
	// Collect the strings in this resource's configuration, in order to drop any id that equals one of them. The API
	// did not generate such an id, so it may identify an object that existed before this run. For example, the id of a
	// bucket's settings resource is often just the name of the bucket.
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
	// An id that appears in Terraform's plan was known before this run created anything, so it belongs to an object
	// that existed before. Return false for such an id, even if an object that this run created happens to have the
	// same id, as can happen with short ids.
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

// refersOnlyToThrowawayObjects reports whether an argument is set, and refers only to objects that this run created. If
// the argument's value is still unknown, the result is true. That is safe because the check runs again, with known
// values, just before the resource is created.
func (d *ThrowawayConfig) refersOnlyToThrowawayObjects(a *argument.Argument) bool {
	return hasNonEmptyValue(a, d.Config) && !d.refersToPreexistingObject(a)
}

// configUsingRandomNamesOfDependencies returns the user's configuration, changed to refer to the temporary copies of the
// resource's dependencies. For example, `database = "orders"` becomes `database = "orderstfwkqzhmrx"`.
func (d *ThrowawayConfig) configUsingRandomNamesOfDependencies() cty.Value {
	config := d.Written.Config
	for _, parent := range d.parents {
		for _, rename := range parent.Draft.Renamed {
			config = d.Written.replaceDependencyName(config, parent.Draft.Written.Type, rename, true)
			if d.document != nil && parent.Draft.Written.Type.lastWordOfResourceTypeName() == "namespace" &&
				d.document.kubernetesNamespaceField().valueIn(config) == rename.From {
				config = d.document.kubernetesNamespaceField().configWithFieldSetTo(config, rename.To)
			}
		}
	}
	return config
}

// PointDataSourceAtThrowawayDependencies changes a data source's configuration so that it looks up the temporary copies
// of the resources that it depends on, and not the originals. It replaces each original name by the copy's random name.
// That includes the data source's `name` argument, which holds the name of the object to look up.
func PointDataSourceAtThrowawayDependencies(tree *argument.Tree, config cty.Value, dependencies []ThrowawayDependency) cty.Value {
	written := ResourceBeforeRenaming{Type: NewArgumentClassifier(tree), Config: config, Planned: cty.DynamicVal}
	for _, parent := range dependencies {
		for _, rename := range parent.Draft.Renamed {
			config = written.replaceDependencyName(config, parent.Draft.Written.Type, rename, true)
			config = tree.RewriteAttributes(config, func(a *argument.Argument, value cty.Value) cty.Value {
				if !written.Type.holdsObjectsOwnNameOrID(a) {
					return value
				}
				return RewriteStringsAndMapKeys(value, func(text string) string { return replaceNameInPathSegments(text, rename) })
			})
		}
	}
	return config
}

// HardcodesNameOfResource reports whether this resource refers to the other resource by a literal name instead of a
// Terraform reference, as in `database = "orders"`. The argument's name must match the other resource's type, as
// `database` matches postgresql_database. Terraform does not know about such a dependency.
func (d *ThrowawayConfig) HardcodesNameOfResource(other *ThrowawayConfig) bool {
	w := d.Written
	return slices.ContainsFunc(other.Renamed, func(rename NameReplacement) bool {
		// Skip the expensive check below if the other resource's name appears nowhere in this resource's strings. That
		// saves time, since the method is called for every pair of resources.
		if !strings.Contains(d.writtenText, strings.Trim(rename.From, "/")) {
			return false
		}
		return !w.replaceDependencyName(w.Config, other.Written.Type, rename, false).RawEquals(w.Config)
	})
}

// replaceDependencyName changes a configuration to refer to the temporary copy of another resource, by replacing that
// resource's original name with the copy's random name.
//
// An argument whose name matches dependencyType, such as `database` for a database resource, is always rewritten. If
// isKnownDependency is true, other arguments that refer to objects are rewritten too, but not those that give the
// location or the parent object. Objects of different types can share a name, as a database and its owner often do, so
// rewriting such an argument could point it at a parent that does not exist.
func (w ResourceBeforeRenaming) replaceDependencyName(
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
		asksForOtherSort := slices.Contains(principalWords, lastWordOfSnakeCaseName(objectKindImpliedByArgumentName(a))) &&
			slices.Contains(containerWords, dependencyType.lastWordOfResourceTypeName())
		mayBeMeant := isKnownDependency && t.holdsNamesOrIDsOfOtherObjects(a) && !t.specifiesLocationOrParentObject(a) && !asksForOtherSort
		if !mayBeMeant && !nameSuggestsReferenceTo(a, dependencyType) {
			return value
		}
		if t.holdsObjectsOwnNameOrID(a) && t.Tree.Type == dependencyType.Tree.Type {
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
