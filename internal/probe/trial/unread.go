package trial

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// findAttributesNeverRefreshedFromAPI returns those of the given attributes that the provider never refreshes from the
// API. It puts wrong values into the state, and checks whether a refresh corrects them. An attribute is not returned if
// its wrong value makes the refresh fail. edits holds the attributes' correct values, which the remote object must
// currently have.
func (t *resourceArgumentTester) findAttributesNeverRefreshedFromAPI(attributes []*argument.Argument, edits argument.Edits) []*argument.Argument {
	state := t.Copy.State()
	attributes = slices.DeleteFunc(slices.Clone(attributes), func(a *argument.Argument) bool {
		return a.Field.WriteOnly || !slices.ContainsFunc(a.ValuesIn(state), func(value cty.Value) bool { return compare.Equal(value, edits[a]) })
	})
	attributes = t.attributesWhereRefreshKeepsWrongValue(attributes, func(a *argument.Argument) cty.Value { return cty.NullVal(a.Field.Type) })
	// attributes now holds the attributes that stayed null when they were set to null in the state and then refreshed.
	// Test them again with a wrong value other than null, because some providers refresh an attribute only if the state
	// already has a value for it.
	return t.attributesWhereRefreshKeepsWrongValue(attributes, func(a *argument.Argument) cty.Value {
		return append(t.values.RemainingValuesToTryExcept(a, edits[a]), cty.NullVal(a.Field.Type))[0]
	})
}

// attributesWhereRefreshKeepsWrongValue puts a wrong value for each attribute into the resource's state, and asks the
// provider to refresh that state. It returns the attributes that the refresh did not correct.
func (t *resourceArgumentTester) attributesWhereRefreshKeepsWrongValue(
	attributes []*argument.Argument,
	wrongValueFor func(*argument.Argument) cty.Value,
) []*argument.Argument {
	if len(attributes) == 0 {
		return nil
	}
	read, err := t.Copy.RefreshWithPriorState(t.ctx, t.tree.RewriteAttributes(t.Copy.State(), func(a *argument.Argument, value cty.Value) cty.Value {
		if slices.Contains(attributes, a) {
			return wrongValueFor(a)
		}
		return value
	}))
	if err != nil || read.IsNull() {
		if half := len(attributes) / 2; half > 0 {
			return slices.Concat(
				t.attributesWhereRefreshKeepsWrongValue(attributes[:half], wrongValueFor),
				t.attributesWhereRefreshKeepsWrongValue(attributes[half:], wrongValueFor),
			)
		}
		return nil
	}
	return slices.DeleteFunc(slices.Clone(attributes), func(a *argument.Argument) bool {
		values := a.ValuesIn(read)
		return len(values) == 0 ||
			slices.ContainsFunc(values, func(value cty.Value) bool { return !compare.EqualIgnoringUnknownAndEmpty(value, wrongValueFor(a)) })
	})
}

// confirmAttributesAreNeverRefreshed rechecks, on a second object, the attributes that the provider did not refresh from
// the API on the first object. It records for the report the attributes that are not refreshed this time either.
func (w *argumentUpdateSequence) confirmAttributesAreNeverRefreshed(attributes []*argument.Argument) {
	suspected := slices.DeleteFunc(slices.Clone(attributes), func(a *argument.Argument) bool { return !w.unread[a] || !w.Copy.Exists() })
	for _, a := range w.findAttributesNeverRefreshedFromAPI(suspected, w.accepted) {
		w.coverage.NeverRead = append(w.coverage.NeverRead, ArgumentNeverRefreshedFromAPI{w.Copy.Address, a})
	}
}
