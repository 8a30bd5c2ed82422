package ownership

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
)

// FixedArgument is an argument that probe must not change, because that could affect an existing object. It is
// also the error for an attempt to change it.
type FixedArgument struct {
	Argument *argument.Argument
	// Because is the reason, worded to follow the argument's name, as in "says where the object lives".
	Because string
}

func (f *FixedArgument) Error() string { return fmt.Sprintf("%s %s", f.Argument.Name, f.Because) }

// Restrictions holds the arguments and values that probe must not try on one throw-away resource, because they
// could affect existing objects.
type Restrictions struct {
	draft *Draft
	// Arguments holds the arguments that must stay as they are.
	Arguments []*FixedArgument
}

// Restrictions works out which arguments must not change for the proof of ownership to stay valid.
func (d *Draft) Restrictions(proof Proof) *Restrictions {
	f := &Restrictions{draft: d}
	if proof.Basis == OnlyInState {
		return f
	}
	for _, a := range d.Written.Type.Tree.All {
		if because := d.whyFixed(a, proof); because != "" {
			f.Arguments = append(f.Arguments, &FixedArgument{Argument: a, Because: because})
		}
	}
	return f
}

// whyFixed returns the reason why probe must not change an argument, or "" if it may.
func (d *Draft) whyFixed(a *argument.Argument, proof Proof) string {
	t := d.Written.Type
	switch {
	case t.isName(a) && isSet(a, d.Config), t.isName(a) && d.document != nil, a == d.namePrefix():
		return "decides which object is written"
	case t.isLocation(a), t.isQualifiedScope(a) && !t.isName(a):
		return "says where the object lives"
	case isRequestSetting(a):
		return "says where the provider sends its requests"
	case isAdoptionSwitch(a):
		return "could make the provider take over an object that exists"
	case makesLastingObjects(a) && !proof.Inside:
		return "makes further objects that a destroy leaves behind"
	case appliesToAllObjects(a) && !proof.Inside:
		return "could make it apply to objects that this run did not create"
	case proof.Basis == ByName || proof.Inside || a.Parent != nil || !holdsOneIdentifier(a):
		return ""
	case proof.Basis == ByAbsence:
		return "may decide which object is written"
	case proof.Basis == ByParent && t.isReference(a) && isSet(a, d.Config):
		return "says which object this one belongs to"
	default:
		return ""
	}
}

// Check returns a *FixedArgument error if a configuration changes an argument that must stay as it is.
func (f *Restrictions) Check(config cty.Value) error {
	for _, fixed := range f.Arguments {
		drafted := identifiersIn(fixed.Argument.ValuesIn(f.draft.Config)...)
		edited := identifiersIn(fixed.Argument.ValuesIn(config)...)
		// Compare the values in sorted order, because an edit can reorder the blocks of a set.
		slices.Sort(drafted)
		slices.Sort(edited)
		if !slices.Equal(drafted, edited) {
			return fixed
		}
	}
	return nil
}

// SafeValue returns a safe form of a value that probe wants to try, and false if there is none. A name gets a
// random suffix. A reference must name a throw-away object, a made-up one, or the one that the user wrote.
func (f *Restrictions) SafeValue(a *argument.Argument, value cty.Value) (cty.Value, bool) {
	d := f.draft
	t := d.Written.Type
	if t.isName(a) || d.isBlockIDInForeignContainer(a) {
		return RewriteTexts(value, d.names.Randomize), true
	}
	namesOtherObjects := t.isReference(a) || listsMembers(a)
	if d.Written.HasNoAPI || !namesOtherObjects {
		return value, true
	}
	written := identifiersIn(a.ValuesIn(d.Config)...)
	return value, !slices.ContainsFunc(identifiersIn(value), func(text string) bool {
		return !d.namesOwnObject(text) && !argument.IsMadeUp(text) && !slices.Contains(written, text)
	})
}
