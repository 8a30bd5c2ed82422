package ownership

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
)

// Fixed says that an argument must stay as the draft has it.
type Fixed struct {
	Argument *argument.Argument
	// Because completes a sentence that starts with the argument's name.
	Because string
}

func (f *Fixed) Error() string { return fmt.Sprintf("%s %s", f.Argument.Name, f.Because) }

// Fence is what the trials on one copy may not do.
type Fence struct {
	draft *Draft
	fixed []*Fixed
}

// Fence returns the limits for the trials on a copy with that claim.
func (d *Draft) Fence(claim Claim) *Fence {
	f := &Fence{draft: d}
	if claim.Basis == OnlyInState {
		return f
	}
	for _, a := range d.Written.Type.Tree.All {
		if because := d.whyFixed(a, claim); because != "" {
			f.fixed = append(f.fixed, &Fixed{Argument: a, Because: because})
		}
	}
	return f
}

// whyFixed returns the reason why an argument must stay as it is, or "".
func (d *Draft) whyFixed(a *argument.Argument, claim Claim) string {
	t := d.Written.Type
	switch {
	case t.isName(a) && isSet(a, d.Config), t.isName(a) && d.document != nil, a == d.namePrefix():
		return "decides which object is written"
	case t.isPlace(a), t.isScopeOfAnEnd(a) && !t.isName(a):
		return "says where the object lives"
	case steersRequests(a):
		return "says where the provider sends its requests"
	case isAdoptionSwitch(a):
		return "could make the provider take over an object that exists"
	case makesLastingObjects(a) && !claim.Inside:
		return "makes further objects that a destroy leaves behind"
	case widensReach(a) && !claim.Inside:
		return "could make it apply to objects that this run did not create"
	case claim.Basis == ByName || claim.Inside || a.Parent != nil || !holdsOneIdentifier(a):
		return ""
	case claim.Basis == ByAbsence:
		return "may decide which object is written"
	case claim.Basis == ByParent && t.isReference(a) && isSet(a, d.Config):
		return "says which object this one belongs to"
	default:
		return ""
	}
}

// Fixed returns the arguments that must stay as they are.
func (f *Fence) Fixed() []*Fixed { return f.fixed }

// Check returns a *Fixed if a configuration departs from the draft where it must not, and otherwise nil.
func (f *Fence) Check(config cty.Value) error {
	for _, fixed := range f.fixed {
		drafted := identifiersIn(fixed.Argument.ValuesIn(f.draft.Config)...)
		edited := identifiersIn(fixed.Argument.ValuesIn(config)...)
		// An edit can change the order of a set's blocks.
		slices.Sort(drafted)
		slices.Sort(edited)
		if !slices.Equal(drafted, edited) {
			return fixed
		}
	}
	return nil
}

// Vet returns the value that a trial may give an argument in the place of one that it chose, and
// false if there is none. A reference may only name a copy, nothing at all, or what it is written with.
func (f *Fence) Vet(a *argument.Argument, value cty.Value) (cty.Value, bool) {
	d := f.draft
	t := d.Written.Type
	if t.isName(a) || d.namesPartInForeignPlace(a) {
		return RewriteTexts(value, d.names.Of), true
	}
	if d.Written.HasNoAPI || !t.isReference(a) && !listsMembers(a) {
		return value, true
	}
	written := identifiersIn(a.ValuesIn(d.Config)...)
	for _, text := range identifiersIn(value) {
		if !d.isOurs(text) && !argument.IsMadeUp(text) && !slices.Contains(written, text) {
			return value, false
		}
	}
	return value, true
}
