package ownership

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// OwnershipEvidenceKind is the kind of evidence that a remote object belongs to this run of the probe command, and to
// nobody else. The values are saved to disk in the journal, where later runs read them.
type OwnershipEvidenceKind string

// These are the kinds of evidence that a remote object belongs to this run of the probe command. Two of them, ByNewID
// and ByAbsence, need an additional check: before the object is created, the provider is asked to read it, and must
// find nothing.
const (
	// ByName means that the object's name has this run's random suffix.
	ByName OwnershipEvidenceKind = "name"
	// ByParent means that the object exists only inside, or attached to, objects that this run created.
	ByParent OwnershipEvidenceKind = "parent"
	// ByNewID means that the API gives each created object a new id, so a creation cannot overwrite anything.
	ByNewID OwnershipEvidenceKind = "new-id"
	// ByAbsence means that a read found no such object before this run created it.
	ByAbsence OwnershipEvidenceKind = "absence"
	// OnlyInState means that the provider has no API, so the object exists only in the state.
	OnlyInState OwnershipEvidenceKind = "state"
)

// EvidenceOfOwnership is the evidence that an object belongs to this probe run, so that changing and destroying it
// harms nobody.
type EvidenceOfOwnership struct {
	Basis OwnershipEvidenceKind `json:"basis"`
	// RandomSuffix is the random suffix in the object's name. If the object's name has none, it is the suffix in the
	// name of the object's parent, or "" if that has none either.
	RandomSuffix string `json:"mark,omitempty"`
	// Inside is true if the remote object is contained in another temporary object that the probe command created, like
	// a table in a temporary database. Destroying the outer object then destroys this one too.
	Inside bool `json:"inside,omitempty"`
}

// ErrNoName says that a resource has no name to randomize, so creating it could overwrite an existing object.
var ErrNoName = errors.New("it has no name that probe can make unique, so creating it could overwrite an existing object")

// ProveObjectWouldBelongToThisRun returns the evidence, such as a random name, that creating the resource from this
// configuration makes a new object and cannot overwrite an existing one. If there is no such evidence, the error says
// why the resource must not be created. The error may contain the names of arguments, but never their values.
func (d *ThrowawayConfig) ProveObjectWouldBelongToThisRun() (EvidenceOfOwnership, error) {
	proof := EvidenceOfOwnership{RandomSuffix: d.findRandomSuffixInNameOrParentName(), Inside: d.hasParentObjectCreatedByThisRun()}
	if err := d.checkAffectsNoPreexistingObjects(proof); err != nil {
		return EvidenceOfOwnership{}, err
	}
	switch {
	case d.hasNameThatNoExistingObjectCanHave():
		proof.Basis = ByName
	case d.Written.HasNoAPI:
		proof.Basis = OnlyInState
	case proof.Inside && !d.requiresIDOfPreexistingObject(), d.attachesOnlyToObjectsCreatedByThisRun():
		proof.Basis = ByParent
	case d.apiAssignsNewIDOnEachCreate():
		proof.Basis = ByNewID
	case d.canCheckExistenceBeforeCreate():
		proof.Basis = ByAbsence
	default:
		return EvidenceOfOwnership{}, d.whyNotSafeToCreate()
	}
	return proof, nil
}

func (d *ThrowawayConfig) whyNotSafeToCreate() error {
	foreign := slices.Concat(d.argumentsPlacingObjectInExistingParent(), d.referencesToPreexistingObjects())
	if len(foreign) == 0 || d.Written.Type.isRESTResourceWithIDInRequestBody() {
		return ErrNoName
	}
	return fmt.Errorf("it would change the object that its %s refers to, which this run did not create; create that in the same folder", foreign[0].Name)
}

// checkAffectsNoPreexistingObjects returns an error if the configuration sets an argument that would change objects other
// than the resource's own. An example is a `members` list that names existing users.
func (d *ThrowawayConfig) checkAffectsNoPreexistingObjects(proof EvidenceOfOwnership) error {
	for _, a := range d.Written.Type.Tree.All {
		switch {
		case createsObjectsThatOutliveDestroy(a) && hasNonEmptyValue(a, d.Config) && !proof.Inside:
			return fmt.Errorf(
				"its %s creates extra objects that a destroy leaves behind; put it in a namespace or similar that the same folder creates",
				a.Name,
			)
		case isFlagThatAlsoAffectsOtherObjects(a) && hasNonEmptyValue(a, d.Config) && !proof.Inside:
			return fmt.Errorf("its %s makes it apply to objects that this run did not create", a.Name)
		case isListOfMembersUsersOrGroups(a) && d.refersToPreexistingObject(a):
			return fmt.Errorf("its %s would change an object that this run did not create; create that in the same folder", a.Name)
		case configuresRESTRequests(a) && d.maySendRESTRequestsToUnrelatedObjects(a):
			return fmt.Errorf("its %s may send requests to an object that this run did not create", a.Name)
		}
	}
	return nil
}

// maySendRESTRequestsToUnrelatedObjects is a safety check for generic REST providers, whose resources have arguments
// such as update_path that set the URL of each request. It reports whether such an argument could direct a request at
// some object other than the temporary one under test, for example because the URL lacks the "{id}" placeholder.
func (d *ThrowawayConfig) maySendRESTRequestsToUnrelatedObjects(a *argument.Argument) bool {
	usesID := func(name string) bool { return strings.Contains(stringAtPath(d.Config, cty.GetAttrPath(name)), "{id}") }
	_, setting, _ := strings.Cut(a.Name, "_")
	switch {
	case !hasNonEmptyValue(a, d.Config):
		return false
	case a.Name == "create_method":
		// In a generic REST resource, creating with POST is safe, because POST adds a new object to a collection. Any
		// other HTTP method, such as PUT, overwrites whatever is at the URL. So report such a method as unsafe (true),
		// unless the URL in the create_path argument contains the new object's id.
		return stringAtPath(d.Config, a.Path()) != "POST" && !usesID("create_path")
	case a.Name == "create_path":
		return false
	case setting == "path" || setting == "url":
		return !usesID(a.Name)
	default:
		return setting == "search"
	}
}

// findRandomSuffixInNameOrParentName returns the random suffix that the probe command added to the resource's name. If
// that name has none, the method returns the suffix in the name of an object that the resource refers to, such as its
// database. If neither name has a suffix, the result is "".
func (d *ThrowawayConfig) findRandomSuffixInNameOrParentName() string {
	t := d.Written.Type
	var suffixes []string
	for _, rename := range d.Renamed {
		if t.holdsObjectsOwnNameOrID(t.Tree.ArgumentNamed(rename.Argument)) || d.document != nil {
			suffixes = append(suffixes, d.names.LastRandomSuffixIn(rename.To))
		}
	}
	for _, a := range t.topLevelArguments() {
		if t.specifiesLocationOrParentObject(a) || t.holdsNamesOrIDsOfOtherObjects(a) {
			for _, text := range compare.StringsIn(a.FirstValueIn(d.Config)) {
				suffixes = append(suffixes, d.names.LastRandomSuffixIn(text))
			}
		}
	}
	return cmp.Or(suffixes...)
}

// hasNameThatNoExistingObjectCanHave reports whether the object is identified by a name that no existing object can
// have: one with this run's random suffix, or one generated from a prefix.
func (d *ThrowawayConfig) hasNameThatNoExistingObjectCanHave() bool {
	t := d.Written.Type
	switch {
	case t.isAttachmentOrGrantResourceType(), t.resourceTypeTakesOverExistingObject(), d.hasReservedNameLikeGlobalOrDefault():
		return false
	case d.document != nil:
		return d.identifiesObjectCreatedByThisRun(d.document.valueIn(d.Config))
	case t.isRESTResourceWithIDInRequestBody():
		return false
	}
	named := slices.DeleteFunc(slices.Clone(t.names), func(a *argument.Argument) bool { return !d.refersOnlyToThrowawayObjects(a) })
	if len(named) > 0 && !named[0].IsOptional() {
		return true
	}
	// If a required argument refers to an existing object, the resource may only change that object's settings and
	// create nothing new. Its optional `name` argument could be one of those settings. A random name is then no proof
	// that existing objects are safe, so return false.
	if slices.ContainsFunc(d.referencesToPreexistingObjects(), func(a *argument.Argument) bool { return !a.IsOptional() }) {
		return false
	}
	return len(named) > 0 || d.namePrefixArgument() != nil
}

// hasReservedNameLikeGlobalOrDefault reports whether the resource has a `kind` argument, and a name such as "global" or
// "default". That combination suggests a singleton, meaning that the API stores only one object of that kind. Such an
// API may ignore the random name that the probe command substitutes, and overwrite the existing object.
func (d *ThrowawayConfig) hasReservedNameLikeGlobalOrDefault() bool {
	kind := stringAtPath(d.Config, cty.GetAttrPath("kind"))
	reserved := []string{kind, "global", "default", "*"}
	return kind != "" && slices.ContainsFunc(d.Renamed, func(rename NameReplacement) bool { return slices.Contains(reserved, rename.From) })
}

// hasParentObjectCreatedByThisRun reports whether the object lives inside one that this run created, like a table in a
// throw-away database.
func (d *ThrowawayConfig) hasParentObjectCreatedByThisRun() bool {
	t := d.Written.Type
	if d.document != nil {
		return d.identifiesObjectCreatedByThisRun(d.document.kubernetesNamespaceField().valueIn(d.Config))
	}
	places := slices.DeleteFunc(slices.Clone(t.topLevelArguments()), func(a *argument.Argument) bool {
		// isSetting is true for a `path` argument that is an ordinary setting, and does not say which parent object
		// contains the resource. That is the case, for example, if the resource type also has a `mount` or
		// `backend` argument.
		isSetting := a.Field.Name == "path" && !t.isPathOrKeyThatIdentifiesObject(a)
		return !t.specifiesLocationOrParentObject(a) || isSetting
	})
	// mayBeInStrangers is true if the resource may be inside a parent object that the probe command did not create.
	// That is possible if an argument such as `database` is unset or names an existing object. Optional arguments and
	// `schema` are then not trusted to say where the resource is, because the API may ignore them. For example, a grant
	// on an existing database affects that database even if its `schema` argument names a temporary schema.
	mayBeInStrangers := slices.ContainsFunc(places, func(a *argument.Argument) bool {
		return t.refersToParentObject(a) && !refersToDatabaseSchema(a) && !d.refersOnlyToThrowawayObjects(a)
	})
	return slices.ContainsFunc(places, func(a *argument.Argument) bool {
		isDecisive := !a.IsOptional() && !refersToDatabaseSchema(a)
		counts := isDecisive || !mayBeInStrangers
		return counts && d.refersOnlyToThrowawayObjects(a)
	})
}

// ArgumentsNamingPreexistingParentObject returns the arguments that the user set to place the object inside a parent that
// this run did not create, such as an existing database.
func (d *ThrowawayConfig) ArgumentsNamingPreexistingParentObject() []*argument.Argument {
	if d.hasParentObjectCreatedByThisRun() {
		return nil
	}
	t := d.Written.Type
	return slices.DeleteFunc(slices.Clone(t.topLevelArguments()), func(a *argument.Argument) bool {
		return !t.specifiesLocationOrParentObject(a) || !d.refersToPreexistingObject(a)
	})
}

// argumentsPlacingObjectInExistingParent returns the arguments that place the object inside a parent that this run did
// not create, such as an existing database. An unset `mount` or `backend` argument is included, because it means the
// existing default mount. Optional arguments like `region` are left out.
func (d *ThrowawayConfig) argumentsPlacingObjectInExistingParent() []*argument.Argument {
	t := d.Written.Type
	return slices.DeleteFunc(slices.Clone(t.topLevelArguments()), func(a *argument.Argument) bool {
		switch {
		case !t.specifiesLocationOrParentObject(a) || d.refersOnlyToThrowawayObjects(a):
			return true
		case t.selectsRegionProjectOrAccount(a):
			return a.IsOptional()
		default:
			// Leave out an argument that is unset, since it names no parent object. The arguments `backend` and `mount`
			// stay in the result even when unset, because they then select the existing default backend or mount.
			return !hasNonEmptyValue(a, d.Config) && objectKindImpliedByArgumentName(a) != "backend" && objectKindImpliedByArgumentName(a) != "mount"
		}
	})
}

// referencesToPreexistingObjects returns the arguments that refer to an object which this run did not create, and which
// creating the resource might change.
func (d *ThrowawayConfig) referencesToPreexistingObjects() []*argument.Argument {
	t := d.Written.Type
	return slices.DeleteFunc(slices.Clone(t.topLevelArguments()), func(a *argument.Argument) bool {
		// isOnlyUsed is true if the argument refers to a policy that the resource uses without changing it, such as a
		// policy that is given to a new role. Such a reference is harmless even if the policy existed before.
		isOnlyUsed := objectKindImpliedByArgumentName(a) == "policy" && !t.namesObjectThatResourceAttachesTo(a)
		return !t.holdsNamesOrIDsOfOtherObjects(a) || t.specifiesLocationOrParentObject(a) || isOnlyUsed || !d.refersToPreexistingObject(a)
	})
}

// requiresIDOfPreexistingObject reports whether a required *_id argument refers to an object that this run did not
// create. The resource may then change that object, even if it lives inside a throw-away one.
func (d *ThrowawayConfig) requiresIDOfPreexistingObject() bool {
	return slices.ContainsFunc(d.referencesToPreexistingObjects(), func(a *argument.Argument) bool {
		return !a.IsOptional() && strings.HasSuffix(a.Name, "_id")
	})
}

// attachesOnlyToObjectsCreatedByThisRun reports whether the resource is a part of objects that this run created, or a link
// between them, like an attachment of a throw-away policy to a throw-away role.
func (d *ThrowawayConfig) attachesOnlyToObjectsCreatedByThisRun() bool {
	t := d.Written.Type
	if t.resourceTypeTakesOverExistingObject() || len(d.referencesToPreexistingObjects()) > 0 {
		return false
	}
	if slices.ContainsFunc(t.Tree.Top, func(a *argument.Argument) bool {
		return t.namesObjectThatResourceAttachesTo(a) && d.refersOnlyToThrowawayObjects(a)
	}) {
		return true
	}
	// A resource that configures a whole account, or that is inside an existing parent object, may change that account
	// or parent even if its arguments refer only to temporary objects. An example is a resource that makes a temporary
	// role the account's default role. Such a resource is unsafe to create, so return false.
	if t.typeNameHasAnyWord(settingsWords...) || len(d.argumentsPlacingObjectInExistingParent()) > 0 {
		return false
	}
	return slices.ContainsFunc(t.Tree.Top, func(a *argument.Argument) bool {
		asksForParent := slices.ContainsFunc(d.parents, func(parent ThrowawayDependency) bool { return nameSuggestsReferenceTo(a, parent.Draft.Written.Type) })
		refers := t.holdsNamesOrIDsOfOtherObjects(a) || asksForParent
		return refers && !a.IsOptional() && canHoldNamesOrIDs(a) && d.refersOnlyToThrowawayObjects(a)
	})
}

// apiAssignsNewIDOnEachCreate reports whether the API seems to give each created object a new id. This is assumed
// if the id is unknown in the plan, and the resource type has no required string argument from which the id could
// be built.
func (d *ThrowawayConfig) apiAssignsNewIDOnEachCreate() bool {
	t := d.Written.Type
	if t.isAttachmentOrGrantResourceType() || t.typeNameHasAnyWord(settingsWords...) ||
		len(d.argumentsPlacingObjectInExistingParent())+len(d.referencesToPreexistingObjects()) > 0 {
		return false
	}
	requiresText := slices.ContainsFunc(t.topLevelArguments(), func(a *argument.Argument) bool {
		isText := a.Field.Type == cty.String || a.Field.Type == cty.DynamicPseudoType
		return isText && !a.IsOptional()
	})
	return !requiresText && !d.canCheckExistenceBeforeCreate()
}

// canCheckExistenceBeforeCreate reports whether the provider can be asked if the object exists, before the object is
// created. That is impossible if the object's id is known only after the creation.
func (d *ThrowawayConfig) canCheckExistenceBeforeCreate() bool {
	if d.Written.Type.isAttachmentOrGrantResourceType() {
		// Return false for an attachment or a grant. Creating one changes the existing objects that it refers to, so
		// checking that the attachment or grant does not exist yet would not make the creation safe.
		return false
	}
	return d.Written.Type.Tree.Schema.Field("id") == nil || stringAtPath(d.Written.Planned, cty.GetAttrPath("id")) != ""
}
