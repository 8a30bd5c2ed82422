package ownership

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// UnchangeableArgument is an argument that the probe command must not change, because a change could affect an existing
// object. The type also serves as the error that is returned for an attempt to change the argument.
type UnchangeableArgument struct {
	Argument *argument.Argument
	// Because explains why the argument must not change. It is worded to follow the argument's name in a message. For
	// example, the text "says where the object lives" gives the message "region says where the object lives".
	Because string
}

func (f *UnchangeableArgument) Error() string {
	return fmt.Sprintf("%s %s", f.Argument.Name, f.Because)
}

// EditRestrictions holds the arguments and values that the probe command must not try on one throw-away resource,
// because they could affect existing objects.
type EditRestrictions struct {
	draft *ThrowawayConfig
	// Arguments holds the arguments that must stay as they are.
	Arguments []*UnchangeableArgument
	// exceptions holds sets of edits to those arguments that are known to be harmless, if each set is made as a whole.
	exceptions []argument.Edits
}

// EditRestrictions works out which arguments must not be edited, because an edit could make the configuration refer to
// an object that this run did not create.
func (d *ThrowawayConfig) EditRestrictions(proof EvidenceOfOwnership) *EditRestrictions {
	f := &EditRestrictions{draft: d}
	if proof.Basis == OnlyInState {
		return f
	}
	for _, a := range d.Written.Type.Tree.All {
		if because := d.whyArgumentMustNotChange(a, proof); because != "" {
			f.Arguments = append(f.Arguments, &UnchangeableArgument{Argument: a, Because: because})
		}
	}
	return f
}

// whyArgumentMustNotChange returns the reason why the probe command must not change an argument, or "" if it may.
func (d *ThrowawayConfig) whyArgumentMustNotChange(a *argument.Argument, proof EvidenceOfOwnership) string {
	t := d.Written.Type
	switch {
	case t.holdsObjectsOwnNameOrID(a) && hasNonEmptyValue(a, d.Config), t.holdsObjectsOwnNameOrID(a) && d.document != nil, a == d.namePrefixArgument():
		return "decides which object is written"
	case t.specifiesLocationOrParentObject(a), t.nameEndsInWordLikeRegionOrProject(a) && !t.holdsObjectsOwnNameOrID(a):
		return "says where the object lives"
	case configuresRESTRequests(a):
		return "says where the provider sends its requests"
	case allowsAdoptingExistingObject(a):
		return "could make the provider take over an object that exists"
	case createsObjectsThatOutliveDestroy(a) && !proof.Inside:
		return "makes further objects that a destroy leaves behind"
	case isFlagThatAlsoAffectsOtherObjects(a) && !proof.Inside:
		return "could make it apply to objects that this run did not create"
	case proof.Basis == ByName || proof.Inside || a.Parent != nil || !canHoldOneNameOrID(a):
		return ""
	case proof.Basis == ByAbsence:
		return "may decide which object is written"
	case proof.Basis == ByParent && t.holdsNamesOrIDsOfOtherObjects(a) && hasNonEmptyValue(a, d.Config):
		return "says which object this one belongs to"
	default:
		return ""
	}
}

// CheckNoRestrictedArgumentIsChanged returns an *UnchangeableArgument error if a configuration changes an argument that
// must stay as it is.
func (f *EditRestrictions) CheckNoRestrictedArgumentIsChanged(config cty.Value) error {
	for _, fixed := range f.Arguments {
		drafted := nonEmptyLeafValuesAsStrings(fixed.Argument.ValuesIn(f.draft.Config)...)
		edited := nonEmptyLeafValuesAsStrings(fixed.Argument.ValuesIn(config)...)
		// Sort the argument's original values and its edited values before comparing them. An argument in a set of
		// nested blocks has one value for each block, and an edit can change the order of those blocks.
		slices.Sort(drafted)
		slices.Sort(edited)
		if !slices.Equal(drafted, edited) && !f.isExceptionIn(config, fixed.Argument) {
			return fixed
		}
	}
	return nil
}

func (f *EditRestrictions) isExceptionIn(config cty.Value, changed *argument.Argument) bool {
	return slices.ContainsFunc(f.exceptions, func(edits argument.Edits) bool {
		_, isEdited := edits[changed]
		return isEdited && !slices.ContainsFunc(edits.EditedArguments(), func(a *argument.Argument) bool {
			return !compare.Equal(edits[a], a.FirstValueIn(config))
		})
	})
}

// AllowWritingCurrentLocationExplicitly allows an argument such as region to be set to the value that the object got without it, since
// the object then stays where it is. It returns the edit, or nil if the argument is of another kind.
func (f *EditRestrictions) AllowWritingCurrentLocationExplicitly(a *argument.Argument, valueByDefault cty.Value) argument.Edits {
	isLocation := a.Parent == nil && f.draft.Written.Type.specifiesLocationOrParentObject(a)
	if !isLocation || a.IsSetIn(f.draft.Config) || a.IsSecret() || compare.IsNullOrZeroValue(valueByDefault) {
		return nil
	}
	f.exceptions = append(f.exceptions, argument.Edits{a: valueByDefault})
	return f.exceptions[len(f.exceptions)-1]
}

// AllowRandomNameAsPrefix allows an argument such as name_prefix to take the copy's random name in the place of the name
// argument. The generated name then starts with the random one. It returns the edits, or nil if the argument is of another
// kind. The caller must have seen the provider refuse the two arguments together, which shows that they are alternatives.
func (f *EditRestrictions) AllowRandomNameAsPrefix(prefix *argument.Argument) argument.Edits {
	t := f.draft.Written.Type
	name := t.Tree.ArgumentNamed(strings.TrimSuffix(prefix.Name, "_prefix"))
	if name == nil || name == prefix || prefix.Field.Type != cty.String || !t.holdsObjectsOwnNameOrID(name) || !name.Field.Computed {
		return nil
	}
	randomName := name.FirstValueIn(f.draft.Config)
	if compare.IsNullOrZeroValue(randomName) || f.draft.names.RestoreOriginalNames(randomName.AsString()) == randomName.AsString() {
		return nil
	}
	f.exceptions = append(f.exceptions, argument.Edits{name: argument.Absent, prefix: randomName})
	return f.exceptions[len(f.exceptions)-1]
}

// MakeValueSafeToTry returns a version of a test value that cannot affect existing objects. ok is false if there is no
// such version.
//
// If the argument holds the object's name, the value gets a random suffix. If the argument refers to another object,
// the value must name an object that this run created, be a generated test string, or be a value that the user already
// gave to that argument.
func (f *EditRestrictions) MakeValueSafeToTry(a *argument.Argument, value cty.Value) (safeValue cty.Value, ok bool) {
	d := f.draft
	t := d.Written.Type
	if t.holdsObjectsOwnNameOrID(a) || d.isNestedBlockIDThatMustBeUnique(a) {
		return RewriteStringsAndMapKeys(value, d.names.AddRandomSuffix), true
	}
	namesOtherObjects := t.holdsNamesOrIDsOfOtherObjects(a) || isListOfMembersUsersOrGroups(a)
	if d.Written.HasNoAPI || !namesOtherObjects {
		return value, true
	}
	written := nonEmptyLeafValuesAsStrings(a.ValuesIn(d.Config)...)
	return value, !slices.ContainsFunc(nonEmptyLeafValuesAsStrings(value), func(text string) bool {
		return !d.identifiesObjectCreatedByThisRun(text) && !argument.ContainsProbeGeneratedText(text) && !slices.Contains(written, text)
	})
}
