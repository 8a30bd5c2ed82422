package ownership

import (
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
)

// These lists of words are used to guess from an argument's name what the argument means, for example that `database`
// names a parent object.
var (
	// containerWords are the kinds of remote object that contain other objects, as a database contains tables.
	// Destroying such an object destroys its contents.
	containerWords = []string{
		"backend", "bucket", "catalog", "cluster", "database", "dataset", "folder", "keyspace", "mount", "node", "parent",
		"realm", "repo", "repository", "resource_group", "schema", "server", "vhost", "vpc", "workspace", "zone",
	}
	// scopeWords are words such as "region" and "project", which name the top-level areas into which a cloud API is
	// divided. Every object is in such an area, even if its configuration has no argument that selects one.
	scopeWords = []string{
		"compartment", "datacenter", "location", "namespace", "org", "organization", "partition", "project", "region", "subscription", "tenant",
	}
	// objectWords are common kinds of remote object. An argument whose name ends in one of these words is assumed to
	// refer to an object of that kind. For example, admin_role refers to a role.
	objectWords = []string{
		"account", "entity", "group", "instance", "member", "object", "owner", "principal", "role", "table", "target", "team", "user", "volume",
	}
	// principalWords are the kinds of object that can be granted permissions.
	principalWords = []string{"group", "owner", "role", "user"}
	// ownNameWords lists the argument names that hold the object's own name when the resource type ends in the same
	// word. For example, the `bucket` argument of aws_s3_bucket is the bucket's name.
	ownNameWords = []string{"account", "backend", "bucket", "domain", "group", "queue", "role", "roleset", "scope", "team", "topic", "user"}

	// identifierSuffix matches the ending of an argument that refers to another object, as in role_arn, vpc_id
	// and group_names.
	identifierSuffix = regexp.MustCompile(`(^|_)(id|arn|name|ref|accessor|identifier)s?$`)
)

// These lists of words are used to guess from a resource type's name how the type behaves, for example that
// aws_default_vpc takes over an existing object.
var (
	// linkWords are the last words in the names of resource types that connect objects or add something to an object,
	// as in aws_iam_role_policy_attachment. Creating such a resource changes the objects that it refers to, so giving
	// the resource a random name does not make it safe to create.
	linkWords = []string{"alias", "association", "attachment", "grant", "member", "membership", "tag"}
	// settingsWords appear in the names of singleton resource types, which exist once per account or per parent object.
	settingsWords = []string{"account", "config", "configuration", "default", "global", "policy", "preference", "setting"}
	// adoptionWords appear in the names of resource types that take over an existing object, like aws_default_vpc.
	adoptionWords = []string{"active", "current", "default"}

	versionWord = regexp.MustCompile(`^v\d+((alpha|beta)\d*)?$`)
)

// ArgumentClassifier classifies the arguments of one resource type. It tells which arguments hold the object's own
// name, which give the object's location or parent, and which refer to other objects.
type ArgumentClassifier struct {
	Tree *argument.Tree

	// words holds the words of the resource type's name in the singular, without the provider prefix or a version
	// such as "v1".
	words []string
	// names holds the arguments that give the object its name. The argument that is most likely to identify the object
	// comes first.
	names []*argument.Argument
}

// NewArgumentClassifier analyses a resource type, and finds the arguments that name its objects.
func NewArgumentClassifier(tree *argument.Tree) *ArgumentClassifier {
	t := &ArgumentClassifier{Tree: tree}
	for _, word := range strings.Split(tree.Type, "_")[1:] {
		if !versionWord.MatchString(word) {
			t.words = append(t.words, singularFormOfWord(word))
		}
	}
	if len(t.words) == 0 {
		t.words = []string{tree.Type}
	}
	t.names = t.findArgumentsThatNameTheObject()
	return t
}

func singularFormOfWord(word string) string {
	if word == "alias" {
		return word
	}
	return phrase.Singular(word)
}

func (t *ArgumentClassifier) lastWordOfResourceTypeName() string { return t.words[len(t.words)-1] }

func (t *ArgumentClassifier) typeNameHasAnyWord(words ...string) bool {
	return slices.ContainsFunc(t.words, func(word string) bool { return slices.Contains(words, word) })
}

// topLevelArguments returns the arguments at the top level of the resource. If the resource has a required `metadata`
// block, as Kubernetes resources do, the arguments in that block count as top-level too.
func (t *ArgumentClassifier) topLevelArguments() []*argument.Argument {
	if metadata := t.Tree.ArgumentNamed("metadata"); metadata != nil && !metadata.IsOptional() {
		return slices.Concat(t.Tree.Top, metadata.Children)
	}
	return t.Tree.Top
}

func (t *ArgumentClassifier) isTopLevel(a *argument.Argument) bool {
	return a.Parent == nil || slices.Contains(t.topLevelArguments(), a)
}

// topLevelStringArguments returns the top-level string arguments for which include returns true, with the required
// arguments first.
func (t *ArgumentClassifier) topLevelStringArguments(include func(*argument.Argument) bool) []*argument.Argument {
	var required, optional []*argument.Argument
	for _, a := range t.topLevelArguments() {
		switch {
		case a.Field.Type != cty.String || !include(a):
		case a.IsOptional():
			optional = append(optional, a)
		default:
			required = append(required, a)
		}
	}
	return slices.Concat(required, optional)
}

func (t *ArgumentClassifier) findArgumentsThatNameTheObject() []*argument.Argument {
	names := t.topLevelStringArguments(t.seemsToHoldObjectsOwnName)
	if len(names) == 0 {
		names = t.topLevelStringArguments(t.isPathOrKeyThatIdentifiesObject)
	}
	if len(names) == 0 {
		names = t.nameArgumentsInNestedBlocks()
	}
	return slices.Concat(names, t.topLevelStringArguments(t.holdsObjectsOwnID))
}

// seemsToHoldObjectsOwnName reports whether an argument seems to hold the object's own name, like `name`, or
// `role_name` in a resource type that ends in "role".
func (t *ArgumentClassifier) seemsToHoldObjectsOwnName(a *argument.Argument) bool {
	name := a.Field.Name
	switch {
	case slices.Contains([]string{"name", "identifier", "filename", "id"}, name):
		return true
	case t.lastWordOfResourceTypeName() == "user" && slices.Contains([]string{"login", "email"}, name):
		return true
	case t.isAttachmentOrGrantResourceType():
		return false
	case t.typeNameEndsIn(name):
		return slices.Contains(ownNameWords, t.lastWordOfResourceTypeName())
	}
	return slices.ContainsFunc([]string{"_name", "name", "_identifier"}, func(suffix string) bool {
		stem, found := strings.CutSuffix(name, suffix)
		return found && t.typeNameEndsIn(stem)
	})
}

// holdsObjectsOwnID reports whether an argument holds the object's own id, like `service_id` in a resource type that
// ends in "service".
func (t *ArgumentClassifier) holdsObjectsOwnID(a *argument.Argument) bool {
	stem, found := strings.CutSuffix(a.Field.Name, "_id")
	return found && t.typeNameEndsIn(stem) && !t.isAttachmentOrGrantResourceType()
}

// isPathOrKeyThatIdentifiesObject reports whether an argument such as `path`, `key` or `slug` identifies the remote object.
// Resource types that have no `name` argument often use one of these instead.
func (t *ArgumentClassifier) isPathOrKeyThatIdentifiesObject(a *argument.Argument) bool {
	switch a.Field.Name {
	case "path", "path_prefix", "output_path":
		// An argument named `path` identifies the remote object, except in two kinds of resource type. In a type that
		// has a `backend` or `mount` argument, `path` is an ordinary setting. In a generic REST resource, `path` is the
		// URL of a whole collection of objects.
		return t.Tree.ArgumentNamed("backend") == nil && t.Tree.ArgumentNamed("mount") == nil && !t.isRESTResourceWithIDInRequestBody()
	case "key", "slug", "family":
		return !a.IsOptional()
	default:
		return false
	}
}

// nameArgumentsInNestedBlocks handles resource types that manage several objects, one for each nested block. It returns
// the block's argument that names each object, such as `path` in the `key` blocks of consul_keys.
func (t *ArgumentClassifier) nameArgumentsInNestedBlocks() []*argument.Argument {
	for _, name := range []string{"path", "name"} {
		a := t.Tree.ArgumentNamed(t.lastWordOfResourceTypeName() + "." + name)
		if a != nil && a.Field.Type == cty.String && !a.IsOptional() {
			return []*argument.Argument{a}
		}
	}
	return nil
}

// typeNameEndsIn reports whether the resource type's name ends in the given words, such as "role_policy".
func (t *ArgumentClassifier) typeNameEndsIn(snakeCaseSuffix string) bool {
	return strings.HasSuffix("_"+strings.Join(t.words, "_"), "_"+snakeCaseSuffix)
}

// isAttachmentOrGrantResourceType reports whether the type is an attachment, a grant or the like. Creating one changes
// the objects that it refers to.
func (t *ArgumentClassifier) isAttachmentOrGrantResourceType() bool {
	if slices.Contains(linkWords, t.lastWordOfResourceTypeName()) || t.typeNameHasAnyWord("grant") {
		return true
	}
	return t.lastWordOfResourceTypeName() == "policy" && slices.ContainsFunc(t.Tree.Top, func(a *argument.Argument) bool {
		return !a.IsOptional() && t.namesObjectThatResourceAttachesTo(a)
	})
}

// resourceTypeTakesOverExistingObject reports whether the resource type takes over an object that already exists, as
// aws_default_vpc does.
func (t *ArgumentClassifier) resourceTypeTakesOverExistingObject() bool {
	return slices.ContainsFunc(t.words[:len(t.words)-1], func(word string) bool { return slices.Contains(adoptionWords, word) })
}

// objectKindImpliedByArgumentName returns the kind of object that an argument's name refers to, such as "role" for
// `role_arns`.
func objectKindImpliedByArgumentName(a *argument.Argument) string {
	stem := identifierSuffix.ReplaceAllString(a.Field.Name, "")
	if stem == "" && a.Parent != nil {
		return objectKindImpliedByArgumentName(a.Parent)
	}
	return singularFormOfWord(stem)
}

func lastWordOfSnakeCaseName(name string) string { return name[strings.LastIndex(name, "_")+1:] }

// namesObjectThatResourceAttachesTo reports whether an argument refers to the object that the resource is attached to,
// as `role` does in aws_iam_role_policy_attachment. This is a guess from the resource type's name. Of the words in that
// name ("iam", "role", "policy"), the method picks the first that matches the name of one of the type's arguments.
func (t *ArgumentClassifier) namesObjectThatResourceAttachesTo(a *argument.Argument) bool {
	for _, word := range t.words[:len(t.words)-1] {
		mentioned := func(other *argument.Argument) bool {
			return other.Field.Type == cty.String && lastWordOfSnakeCaseName(strings.TrimSuffix(objectKindImpliedByArgumentName(other), "_url")) == word
		}
		if slices.ContainsFunc(t.Tree.Top, mentioned) {
			return a.Parent == nil && mentioned(a)
		}
	}
	return a.Name == "arn" && !a.IsOptional()
}

func (t *ArgumentClassifier) holdsObjectsOwnNameOrID(a *argument.Argument) bool {
	return slices.Contains(t.names, a)
}

// specifiesLocationOrParentObject reports whether an argument gives the object's location or parent object, as
// `region`, `namespace` and `database` do.
func (t *ArgumentClassifier) specifiesLocationOrParentObject(a *argument.Argument) bool {
	if t.holdsObjectsOwnNameOrID(a) || !canHoldOneNameOrID(a) {
		return false
	}
	if !t.isTopLevel(a) {
		// The argument is inside a nested block. There, only `region` or `region_name` says where an object is
		// created, as in a `replica` block that creates a replica in another region.
		return a.Field.Name == "region" || a.Field.Name == "region_name"
	}
	return t.selectsRegionProjectOrAccount(a) || t.refersToParentObject(a)
}

func (t *ArgumentClassifier) selectsRegionProjectOrAccount(a *argument.Argument) bool {
	return slices.Contains(scopeWords, objectKindImpliedByArgumentName(a)) || a.Field.Name == "account_id"
}

// nameEndsInWordLikeRegionOrProject reports whether an argument's name ends in a word for a location, such as "region",
// "project" or "namespace". An example is `destination_namespace`, which gives the namespace of another object that the
// resource connects to.
func (t *ArgumentClassifier) nameEndsInWordLikeRegionOrProject(a *argument.Argument) bool {
	return a.Parent == nil && a.Field.Type == cty.String && slices.Contains(scopeWords, lastWordOfSnakeCaseName(objectKindImpliedByArgumentName(a)))
}

func (t *ArgumentClassifier) refersToParentObject(a *argument.Argument) bool {
	return slices.Contains(containerWords, objectKindImpliedByArgumentName(a)) || a.Field.Name == "path"
}

// refersToDatabaseSchema reports whether an argument refers to a database schema. A schema is a special kind of
// parent object, because it is itself always inside another parent, the database.
func refersToDatabaseSchema(a *argument.Argument) bool {
	return objectKindImpliedByArgumentName(a) == "schema"
}

// holdsNamesOrIDsOfOtherObjects reports whether an argument holds the names or ids of other objects.
func (t *ArgumentClassifier) holdsNamesOrIDsOfOtherObjects(a *argument.Argument) bool {
	if t.holdsObjectsOwnNameOrID(a) || a.LooksLikeNetworkAddress() || !canHoldNamesOrIDs(a) {
		return false
	}
	name := a.Field.Name
	if !t.isTopLevel(a) {
		// isName is true for an argument such as `name` or `port_name`. Inside a nested block, such an argument usually
		// names a part of the resource itself, so it is not treated as a reference to another object. Ids, ARNs and
		// arguments such as `role` are still treated as references.
		isName := strings.HasSuffix(singularFormOfWord(name), "name")
		isIdentifier := identifierSuffix.MatchString(name) && !isName
		return isIdentifier || slices.Contains(objectWords, singularFormOfWord(name))
	}
	if slices.Contains([]string{"display_name", "common_name", "generate_name"}, name) {
		return false
	}
	return identifierSuffix.MatchString(name) || slices.Contains(objectWords, lastWordOfSnakeCaseName(objectKindImpliedByArgumentName(a))) || name == "policies" ||
		t.namesObjectThatResourceAttachesTo(a)
}

// canHoldOneNameOrID reports whether an argument's type can hold a single name or id: it is a string, or a number
// whose name ends in "_id".
func canHoldOneNameOrID(a *argument.Argument) bool {
	return a.Field.Type.IsPrimitiveType() && canHoldNamesOrIDs(a)
}

// canHoldNamesOrIDs reports whether an argument's type can hold names or ids: strings, or numbers if its name ends
// in "_id". Lists and sets of those count too.
func canHoldNamesOrIDs(a *argument.Argument) bool {
	element := a.Field.Type
	if element.IsListType() || element.IsSetType() {
		element = element.ElementType()
	}
	if element == cty.Number {
		return strings.HasSuffix(singularFormOfWord(a.Field.Name), "_id")
	}
	return element == cty.String
}

// nameSuggestsReferenceTo reports whether an argument's name suggests a reference to the other resource type, as
// `role_id` does for a type that ends in "role".
func nameSuggestsReferenceTo(a *argument.Argument, targetType *ArgumentClassifier) bool {
	word := lastWordOfSnakeCaseName(objectKindImpliedByArgumentName(a))
	if slices.Contains([]string{"backend", "mount", "path"}, word) {
		return targetType.lastWordOfResourceTypeName() == "backend" || targetType.lastWordOfResourceTypeName() == "mount"
	}
	return word == targetType.lastWordOfResourceTypeName()
}

var (
	adoptionSwitch = regexp.MustCompile(`(^|_)(overwrite|adopt|ownership|if_not_exists|force_conflicts|reassociation|upgrade_install)(_|$)|` +
		`^(import|replace|use|reuse|update|allow)_(existing|if_exists|on_create)`)
	requestSetting = regexp.MustCompile(`^(create|read|update|destroy|delete)_(path|url|method|search|data)$|^(id_attribute|query_string)$`)
	widerReach     = regexp.MustCompile(`^(for_|apply_to_)?all_|^(is_|set_|set_as_|make_)?(default|global)$`)
	membership     = regexp.MustCompile(`(^|_)members?(_|$)|^(users|groups|roles)$`)
	lastingObjects = regexp.MustCompile(`claim_templates?$|^create_namespace$|^wrapping_ttl$`)
)

// allowsAdoptingExistingObject reports whether an argument is a flag, such as allow_overwrite, that lets the provider
// take over or overwrite an existing object.
func allowsAdoptingExistingObject(a *argument.Argument) bool {
	return a.Field.Type == cty.Bool && a.IsOptional() && adoptionSwitch.MatchString(a.Field.Name)
}

// isFlagThatAlsoAffectsOtherObjects reports whether an argument is a boolean flag that makes the resource affect objects
// which its configuration does not name. Examples are all_tables and is_default.
func isFlagThatAlsoAffectsOtherObjects(a *argument.Argument) bool {
	return a.Parent == nil && a.Field.Type == cty.Bool && widerReach.MatchString(a.Field.Name)
}

// isListOfMembersUsersOrGroups reports whether an argument is a list like `members` or `users`. Adding a user to such a
// list changes the user as well as the resource that has the list.
func isListOfMembersUsersOrGroups(a *argument.Argument) bool {
	return a.Parent == nil && canHoldNamesOrIDs(a) && a.Field.Type.IsCollectionType() && membership.MatchString(a.Field.Name)
}

// configuresRESTRequests reports whether an argument, such as update_path, tells a generic REST provider where or how
// to send its requests.
func configuresRESTRequests(a *argument.Argument) bool {
	return a.Parent == nil && requestSetting.MatchString(a.Field.Name)
}

// createsObjectsThatOutliveDestroy reports whether an argument, such as create_namespace, creates extra objects that
// destroying the resource leaves behind.
func createsObjectsThatOutliveDestroy(a *argument.Argument) bool {
	// Report arguments that are known to leave objects behind, except inside an `ephemeral` block. Kubernetes deletes
	// the PersistentVolumeClaim of an ephemeral volume together with the pod, so nothing is left behind in that case.
	return lastingObjects.MatchString(a.Field.Name) && !strings.Contains(a.Name, "ephemeral")
}
