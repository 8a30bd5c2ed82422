package ownership

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
)

// Basis is the reason why an object is the run's own. The journal stores it.
type Basis string

// The reasons. A read must bear out ByNewID and ByAbsence before anything is created.
const (
	// ByName is an object whose name has a random part.
	ByName Basis = "name"
	// ByParent is an object that exists only in or on objects which the run created.
	ByParent Basis = "parent"
	// ByNewID is an object of a type that gets a new id from the API at each creation.
	ByNewID Basis = "new-id"
	// ByAbsence is an object that a read did not find before it was created.
	ByAbsence Basis = "absence"
	// OnlyInState is an object of a provider without an API.
	OnlyInState Basis = "state"
)

// Claim says why the objects that are made from a draft are the run's own.
type Claim struct {
	Basis Basis `json:"basis"`
	// Mark is the random part of the object's name, or else of its parent's. It may be "".
	Mark string `json:"mark,omitempty"`
	// Inside is set for an object that lives in another copy, and goes when that does.
	Inside bool `json:"inside,omitempty"`
}

// ErrNoName says that nothing tells a copy from an object that may exist already.
var ErrNoName = errors.New("it has no name that probe could make its own, so creating it could overwrite an object that exists")

// Claim returns why a copy would be the run's own, or else why the resource must not be created.
// Its errors name arguments, and hold no value.
func (d *Draft) Claim() (Claim, error) {
	claim := Claim{Mark: d.mark(), Inside: d.isInside()}
	if err := d.checkReach(claim); err != nil {
		return Claim{}, err
	}
	switch {
	case d.hasOwnName():
		claim.Basis = ByName
	case d.Written.HasNoAPI:
		claim.Basis = OnlyInState
	case claim.Inside && !d.requiresForeignID(), d.belongsToCopies():
		claim.Basis = ByParent
	case d.getsNewID():
		claim.Basis = ByNewID
	case d.canBeLookedUp():
		claim.Basis = ByAbsence
	default:
		return Claim{}, d.whyUnclaimed()
	}
	return claim, nil
}

func (d *Draft) whyUnclaimed() error {
	foreign := slices.Concat(d.foreignContainers(), d.foreignReferences())
	if len(foreign) == 0 || d.Written.Type.takesIDFromDocument() {
		return ErrNoName
	}
	return fmt.Errorf("it would change the object that its %s refers to, which this run did not create; create that in the same folder", foreign[0].Name)
}

// checkReach returns an error if the written arguments make a copy reach further than its own object.
func (d *Draft) checkReach(claim Claim) error {
	for _, a := range d.Written.Type.Tree.All {
		if makesLastingObjects(a) && isSet(a, d.Config) && !claim.Inside {
			return fmt.Errorf("its %s makes further objects that a destroy leaves behind, unless it lives in a namespace or the like from the same folder", a.Name)
		}
		if widensReach(a) && isSet(a, d.Config) && !claim.Inside {
			return fmt.Errorf("its %s makes it apply to objects that this run did not create", a.Name)
		}
		if listsMembers(a) && d.holdsForeign(a) {
			return fmt.Errorf("its %s would change an object that this run did not create; create that in the same folder", a.Name)
		}
		if steersRequests(a) && d.steersElsewhere(a) {
			return fmt.Errorf("its %s may lead to an object that this run did not create", a.Name)
		}
	}
	return nil
}

// steersElsewhere reports whether a setting sends requests to an address that does not depend on the copy's id.
func (d *Draft) steersElsewhere(a *argument.Argument) bool {
	usesID := func(name string) bool { return strings.Contains(textAt(d.Config, cty.GetAttrPath(name)), "{id}") }
	_, setting, _ := strings.Cut(a.Name, "_")
	switch {
	case !isSet(a, d.Config):
		return false
	case a.Name == "create_method":
		// Any other method writes to the address itself, and does not add to a collection there.
		return textAt(d.Config, a.Path()) != "POST" && !usesID("create_path")
	case a.Name == "create_path":
		return false
	case setting == "path" || setting == "url":
		return !usesID(a.Name)
	default:
		return setting == "search"
	}
}

// mark returns the random part of the copy's name, or else one that it has from a parent.
func (d *Draft) mark() string {
	var texts []string
	for _, rename := range d.Renamed {
		if d.Written.Type.isName(d.Written.Type.Tree.Named(rename.Argument)) || d.document != nil {
			texts = append(texts, rename.To)
		}
	}
	for _, a := range d.Written.Type.outermost() {
		if d.Written.Type.isPlace(a) || d.Written.Type.isReference(a) {
			texts = append(texts, textsIn(a.In(d.Config))...)
		}
	}
	for _, text := range texts {
		if mark := d.names.MarkIn(text); mark != "" {
			return mark
		}
	}
	return ""
}

// hasOwnName reports whether a name that only this run knows decides which object is written.
func (d *Draft) hasOwnName() bool {
	t := d.Written.Type
	if t.isLink() || t.adopts() || d.hasReservedName() {
		return false
	}
	if d.document != nil {
		return d.isOurs(d.document.text(d.Config))
	}
	if t.takesIDFromDocument() {
		return false
	}
	named := slices.DeleteFunc(slices.Clone(t.names), func(a *argument.Argument) bool { return !d.holdsOurs(a) })
	if len(named) > 0 && !named[0].IsOptional() {
		return true
	}
	// Beside a required reference, an optional name may be only a setting of the object that is referred to.
	if slices.ContainsFunc(d.foreignReferences(), func(a *argument.Argument) bool { return !a.IsOptional() }) {
		return false
	}
	return len(named) > 0 || d.namePrefix() != nil
}

// hasReservedName reports whether the written name only says that there is one object of its kind.
// An API may then ignore any other name, and write that one object all the same.
func (d *Draft) hasReservedName() bool {
	kind := textAt(d.Config, cty.GetAttrPath("kind"))
	if kind == "" {
		return false
	}
	reserved := []string{kind, "global", "default", "*"}
	return slices.ContainsFunc(d.Renamed, func(rename Rename) bool { return slices.Contains(reserved, rename.From) })
}

// isInside reports whether the object lives in one that this run created.
func (d *Draft) isInside() bool {
	t := d.Written.Type
	if d.document != nil {
		return d.isOurs(d.document.namespace().text(d.Config))
	}
	places := slices.DeleteFunc(slices.Clone(t.outermost()), func(a *argument.Argument) bool {
		// Beside a mount, a path is a setting, which may mention a copy without being in it.
		isSetting := a.Field.Name == "path" && !t.isAddressOfObject(a)
		return !t.isPlace(a) || isSetting
	})
	// An optional or an inner place may not count at all, as a schema does not for a grant on its database.
	mayBeInStrangers := slices.ContainsFunc(places, func(a *argument.Argument) bool {
		return t.isContainer(a) && !isInnerContainer(a) && !d.holdsOurs(a)
	})
	return slices.ContainsFunc(places, func(a *argument.Argument) bool {
		isDecisive := !a.IsOptional() && !isInnerContainer(a)
		return d.holdsOurs(a) && (isDecisive || !mayBeInStrangers)
	})
}

// ExistingPlaces returns the written arguments that put the copy into an object which the run did not create.
func (d *Draft) ExistingPlaces() []*argument.Argument {
	if d.isInside() {
		return nil
	}
	t := d.Written.Type
	return slices.DeleteFunc(slices.Clone(t.outermost()), func(a *argument.Argument) bool { return !t.isPlace(a) || !d.holdsForeign(a) })
}

// foreignContainers returns the places that put the object inside one which the run did not create.
func (d *Draft) foreignContainers() []*argument.Argument {
	t := d.Written.Type
	return slices.DeleteFunc(slices.Clone(t.outermost()), func(a *argument.Argument) bool {
		switch {
		case !t.isPlace(a) || d.holdsOurs(a):
			return true
		case t.isScope(a):
			return a.IsOptional()
		default:
			// A mount that is not written is the default one.
			return !isSet(a, d.Config) && noun(a) != "backend" && noun(a) != "mount"
		}
	})
}

// foreignReferences returns the arguments that refer to an object which the run did not create, and might change.
func (d *Draft) foreignReferences() []*argument.Argument {
	t := d.Written.Type
	return slices.DeleteFunc(slices.Clone(t.outermost()), func(a *argument.Argument) bool {
		// A policy does not change by being given to a copy.
		isOnlyUsed := noun(a) == "policy" && !t.isSubject(a)
		return !t.isReference(a) || t.isPlace(a) || isOnlyUsed || !d.holdsForeign(a)
	})
}

// requiresForeignID reports whether the object must be given the id of one that the run did not create.
// It is then as much a part of that one as of the copy that it lives in.
func (d *Draft) requiresForeignID() bool {
	return slices.ContainsFunc(d.foreignReferences(), func(a *argument.Argument) bool {
		return !a.IsOptional() && strings.HasSuffix(a.Name, "_id")
	})
}

// belongsToCopies reports whether the object is a part of copies, or a link between them.
func (d *Draft) belongsToCopies() bool {
	t := d.Written.Type
	if t.adopts() || len(d.foreignReferences()) > 0 {
		return false
	}
	if slices.ContainsFunc(t.Tree.Top, func(a *argument.Argument) bool { return t.isSubject(a) && d.holdsOurs(a) }) {
		return true
	}
	// A setting of the whole account may well have a copy as its value.
	if t.hasWord(settingsWords...) || len(d.foreignContainers()) > 0 {
		return false
	}
	return slices.ContainsFunc(t.Tree.Top, func(a *argument.Argument) bool {
		asksForParent := slices.ContainsFunc(d.parents, func(parent Parent) bool { return canReferTo(a, parent.Draft.Written.Type) })
		refers := t.isReference(a) || asksForParent
		return refers && !a.IsOptional() && holdsIdentifiers(a) && d.holdsOurs(a)
	})
}

// getsNewID reports whether the type looks like one whose every creation makes another object: it
// has an id, and requires no text from which that could be made.
func (d *Draft) getsNewID() bool {
	t := d.Written.Type
	if t.isLink() || t.hasWord(settingsWords...) || len(d.foreignContainers())+len(d.foreignReferences()) > 0 {
		return false
	}
	requiresText := slices.ContainsFunc(t.outermost(), func(a *argument.Argument) bool {
		isText := a.Field.Type == cty.String || a.Field.Type == cty.DynamicPseudoType
		return isText && !a.IsOptional()
	})
	return !requiresText && !d.canBeLookedUp()
}

// canBeLookedUp reports whether the provider can read the object before it has created it. It
// cannot if it learns the id only from the creation.
func (d *Draft) canBeLookedUp() bool {
	if d.Written.Type.isLink() {
		// The object that a link would change exists, even if the link does not.
		return false
	}
	return d.Written.Type.Tree.Schema.Field("id") == nil || textAt(d.Written.Planned, cty.GetAttrPath("id")) != ""
}
