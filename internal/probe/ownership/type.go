package ownership

import (
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
)

// The words of arguments' names.
var (
	// containerWords name an object that others live in, and that takes them along when it is destroyed.
	containerWords = []string{
		"backend", "bucket", "catalog", "cluster", "database", "dataset", "folder", "keyspace", "mount", "node", "parent",
		"realm", "repo", "repository", "resource_group", "schema", "server", "vhost", "vpc", "workspace", "zone",
	}
	// scopeWords name a division of the whole API. Every object is in one, even where none is written.
	scopeWords = []string{
		"compartment", "datacenter", "location", "namespace", "org", "organization", "partition", "project", "region", "subscription", "tenant",
	}
	// objectWords name a sort of object. An argument that ends in one holds the name of such an object.
	objectWords = []string{
		"account", "entity", "group", "instance", "member", "object", "owner", "principal", "role", "table", "target", "team", "user", "volume",
	}
	// principalWords name somebody who can be given rights.
	principalWords = []string{"group", "owner", "role", "user"}
	// ownNameWords are the arguments that hold an object's own name if its type ends in the same word.
	ownNameWords = []string{"account", "backend", "bucket", "domain", "group", "queue", "role", "roleset", "scope", "team", "topic", "user"}

	// identifierSuffix matches the end of an argument's name that says by what it refers to an object.
	identifierSuffix = regexp.MustCompile(`(^|_)(id|arn|name|ref|accessor|identifier)s?$`)
)

// The words of types' names.
var (
	// linkWords end the name of a type that joins objects, or adds something to one. Whatever name it
	// has, creating it changes the objects that it refers to.
	linkWords = []string{"alias", "association", "attachment", "grant", "member", "membership", "tag"}
	// settingsWords are in the name of a type that exists once, in an account or in another object.
	settingsWords = []string{"account", "config", "configuration", "default", "global", "policy", "preference", "setting"}
	// adoptionWords single out one object among those of its sort, which exists before anything is created.
	adoptionWords = []string{"active", "current", "default"}

	versionWord = regexp.MustCompile(`^v\d+((alpha|beta)\d*)?$`)
)

// Type knows what the arguments of one resource type mean for which object is written.
type Type struct {
	Tree *argument.Tree

	// words are those of the type's name in the singular, without the provider's and without a version.
	words []string
	// names holds the arguments that name the object, the most decisive first.
	names []*argument.Argument
}

// NewType finds the names among a type's arguments.
func NewType(tree *argument.Tree) *Type {
	t := &Type{Tree: tree}
	for _, word := range strings.Split(tree.Type, "_")[1:] {
		if !versionWord.MatchString(word) {
			t.words = append(t.words, singular(word))
		}
	}
	if len(t.words) == 0 {
		t.words = []string{tree.Type}
	}
	t.names = t.findNames()
	return t
}

func singular(word string) string {
	if word == "alias" {
		return word
	}
	return phrase.Singular(word)
}

func (t *Type) lastWord() string { return t.words[len(t.words)-1] }

func (t *Type) hasWord(words ...string) bool {
	return slices.ContainsFunc(t.words, func(word string) bool { return slices.Contains(words, word) })
}

// outermost returns the arguments that speak of the object itself: those at the top, and those in its metadata.
func (t *Type) outermost() []*argument.Argument {
	if metadata := t.Tree.Named("metadata"); metadata != nil && !metadata.IsOptional() {
		return slices.Concat(t.Tree.Top, metadata.Children)
	}
	return t.Tree.Top
}

func (t *Type) isOutermost(a *argument.Argument) bool {
	return a.Parent == nil || slices.Contains(t.outermost(), a)
}

// outermostStrings returns the outermost arguments that hold one string and pass a test, the required ones first.
func (t *Type) outermostStrings(test func(*argument.Argument) bool) []*argument.Argument {
	var required, optional []*argument.Argument
	for _, a := range t.outermost() {
		switch {
		case a.Field.Type != cty.String || !test(a):
		case a.IsOptional():
			optional = append(optional, a)
		default:
			required = append(required, a)
		}
	}
	return slices.Concat(required, optional)
}

func (t *Type) findNames() []*argument.Argument {
	names := t.outermostStrings(t.isCalledAName)
	if len(names) == 0 {
		names = t.outermostStrings(t.isAddressOfObject)
	}
	if len(names) == 0 {
		names = t.namesInBlocks()
	}
	return slices.Concat(names, t.outermostStrings(t.isOwnID))
}

// isCalledAName is true of `name`, and of such as `role_name` in a type whose name ends in "role".
func (t *Type) isCalledAName(a *argument.Argument) bool {
	name := a.Field.Name
	if slices.Contains([]string{"name", "identifier", "filename", "id"}, name) {
		return true
	}
	if t.lastWord() == "user" && slices.Contains([]string{"login", "email"}, name) {
		return true
	}
	if t.isLink() {
		return false
	}
	if t.endsIn(name) {
		return slices.Contains(ownNameWords, t.lastWord())
	}
	return slices.ContainsFunc([]string{"_name", "name", "_identifier"}, func(suffix string) bool {
		stem, found := strings.CutSuffix(name, suffix)
		return found && t.endsIn(stem)
	})
}

// isOwnID is true of such as `service_id` in a type whose name ends in "service".
func (t *Type) isOwnID(a *argument.Argument) bool {
	stem, found := strings.CutSuffix(a.Field.Name, "_id")
	return found && t.endsIn(stem) && !t.isLink()
}

// isAddressOfObject is true of the arguments that name an object which has no name.
func (t *Type) isAddressOfObject(a *argument.Argument) bool {
	switch a.Field.Name {
	case "path", "path_prefix", "output_path":
		// Beside a mount, a path is a setting. Beside a document with an id, it is that of a collection.
		return t.Tree.Named("backend") == nil && t.Tree.Named("mount") == nil && !t.takesIDFromDocument()
	case "key", "slug", "family":
		return !a.IsOptional()
	default:
		return false
	}
}

// namesInBlocks returns the name in a type that is a list of objects, such as the `key` blocks of a type "keys".
func (t *Type) namesInBlocks() []*argument.Argument {
	for _, name := range []string{"path", "name"} {
		a := t.Tree.Named(t.lastWord() + "." + name)
		if a != nil && a.Field.Type == cty.String && !a.IsOptional() {
			return []*argument.Argument{a}
		}
	}
	return nil
}

// endsIn reports whether the type's name ends in some words, which are joined by underscores.
func (t *Type) endsIn(words string) bool {
	return strings.HasSuffix("_"+strings.Join(t.words, "_"), "_"+words)
}

// isLink reports whether creating an object of the type changes those that it refers to.
func (t *Type) isLink() bool {
	if slices.Contains(linkWords, t.lastWord()) || t.hasWord("grant") {
		return true
	}
	return t.lastWord() == "policy" && slices.ContainsFunc(t.Tree.Top, func(a *argument.Argument) bool {
		return !a.IsOptional() && t.isSubject(a)
	})
}

// adopts reports whether the type takes over an object that the API has by itself, as a default network is.
func (t *Type) adopts() bool {
	return slices.ContainsFunc(t.words[:len(t.words)-1], func(word string) bool { return slices.Contains(adoptionWords, word) })
}

// noun returns the words that say what sort of object an argument refers to: "role" of `role_arns`.
func noun(a *argument.Argument) string {
	stem := identifierSuffix.ReplaceAllString(a.Field.Name, "")
	if stem == "" && a.Parent != nil {
		return noun(a.Parent)
	}
	return singular(stem)
}

func lastWordOf(words string) string { return words[strings.LastIndex(words, "_")+1:] }

// isSubject reports whether an argument refers to the object that the type belongs to, as `role`
// does in a type "role_policy_attachment". That is the first one that the type's name mentions.
func (t *Type) isSubject(a *argument.Argument) bool {
	for _, word := range t.words[:len(t.words)-1] {
		mentioned := func(other *argument.Argument) bool {
			return other.Field.Type == cty.String && lastWordOf(strings.TrimSuffix(noun(other), "_url")) == word
		}
		if slices.ContainsFunc(t.Tree.Top, mentioned) {
			return a.Parent == nil && mentioned(a)
		}
	}
	return a.Name == "arn" && !a.IsOptional()
}

func (t *Type) isName(a *argument.Argument) bool { return slices.Contains(t.names, a) }

// isPlace reports whether an argument says where the object lives.
func (t *Type) isPlace(a *argument.Argument) bool {
	if t.isName(a) || !holdsOneIdentifier(a) {
		return false
	}
	if !t.isOutermost(a) {
		// A block with a region of its own, such as a replica, makes an object there.
		return a.Field.Name == "region"
	}
	return t.isScope(a) || t.isContainer(a)
}

func (t *Type) isScope(a *argument.Argument) bool {
	return slices.Contains(scopeWords, noun(a)) || a.Field.Name == "account_id"
}

// isScopeOfAnEnd is true of such as `destination_namespace`, which says where one end of a connection lives.
func (t *Type) isScopeOfAnEnd(a *argument.Argument) bool {
	return a.Parent == nil && a.Field.Type == cty.String && slices.Contains(scopeWords, lastWordOf(noun(a)))
}

func (t *Type) isContainer(a *argument.Argument) bool {
	return slices.Contains(containerWords, noun(a)) || a.Field.Name == "path"
}

// isInnerContainer reports whether an argument names a container that always lies within another.
func isInnerContainer(a *argument.Argument) bool { return noun(a) == "schema" }

// isReference reports whether an argument holds the names or ids of other objects.
func (t *Type) isReference(a *argument.Argument) bool {
	if t.isName(a) || a.IsAddress() || !holdsIdentifiers(a) {
		return false
	}
	name := a.Field.Name
	if !t.isOutermost(a) {
		// Most names in blocks are local to the object, and so are ids that are numbers.
		isName := strings.HasSuffix(singular(name), "name")
		isIdentifier := identifierSuffix.MatchString(name) && !isName
		return isIdentifier || slices.Contains(objectWords, singular(name))
	}
	if slices.Contains([]string{"display_name", "common_name", "generate_name"}, name) {
		return false
	}
	return identifierSuffix.MatchString(name) || slices.Contains(objectWords, lastWordOf(noun(a))) || name == "policies" || t.isSubject(a)
}

// holdsOneIdentifier is true of a string, and of a number that is called an id.
func holdsOneIdentifier(a *argument.Argument) bool {
	return a.Field.Type.IsPrimitiveType() && holdsIdentifiers(a)
}

// holdsIdentifiers is like holdsOneIdentifier, and is true of lists and sets of those too.
func holdsIdentifiers(a *argument.Argument) bool {
	element := a.Field.Type
	if element.IsListType() || element.IsSetType() {
		element = element.ElementType()
	}
	if element == cty.Number {
		return strings.HasSuffix(singular(a.Field.Name), "_id")
	}
	return element == cty.String
}

// canReferTo reports whether an argument's name asks for an object of another type.
func canReferTo(a *argument.Argument, other *Type) bool {
	word := lastWordOf(noun(a))
	if slices.Contains([]string{"backend", "mount", "path"}, word) {
		return other.lastWord() == "backend" || other.lastWord() == "mount"
	}
	return word == other.lastWord()
}

var (
	adoptionSwitch = regexp.MustCompile(`(^|_)(overwrite|adopt|ownership|if_not_exists|force_conflicts|reassociation|upgrade_install)(_|$)|` +
		`^(import|replace|use|reuse|update|allow)_(existing|if_exists|on_create)`)
	requestSetting = regexp.MustCompile(`^(create|read|update|destroy|delete)_(path|url|method|search|data)$|^(id_attribute|query_string)$`)
	widerReach     = regexp.MustCompile(`^(for_|apply_to_)?all_|^(is_|set_|set_as_|make_)?(default|global)$`)
	membership     = regexp.MustCompile(`(^|_)members?(_|$)|^(users|groups|roles)$`)
	lastingObjects = regexp.MustCompile(`claim_templates?$|^create_namespace$|^wrapping_ttl$`)
)

// isAdoptionSwitch reports whether an argument lets a write take over or overwrite what exists.
func isAdoptionSwitch(a *argument.Argument) bool {
	return a.Field.Type == cty.Bool && a.IsOptional() && adoptionSwitch.MatchString(a.Field.Name)
}

// widensReach reports whether a switch makes an object apply to all those around it, as all_tables and is_default do.
func widensReach(a *argument.Argument) bool {
	return a.Parent == nil && a.Field.Type == cty.Bool && widerReach.MatchString(a.Field.Name)
}

// listsMembers reports whether an argument joins other objects to this one, which changes those too.
func listsMembers(a *argument.Argument) bool {
	return a.Parent == nil && holdsIdentifiers(a) && a.Field.Type.IsCollectionType() && membership.MatchString(a.Field.Name)
}

// steersRequests reports whether an argument tells a generic provider where to send its requests.
func steersRequests(a *argument.Argument) bool {
	return a.Parent == nil && requestSetting.MatchString(a.Field.Name)
}

// makesLastingObjects reports whether an argument has the server or the provider make further objects that a destroy leaves in place.
func makesLastingObjects(a *argument.Argument) bool {
	// An ephemeral volume's claim goes with its pod.
	return lastingObjects.MatchString(a.Field.Name) && !strings.Contains(a.Name, "ephemeral")
}
