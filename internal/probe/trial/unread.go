package trial

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// findAttributesNeverReadBack returns the attributes that the provider never refreshes from the API. The live object
// must have the edited values. An attribute whose test makes the read fail is left out, since that proves nothing.
func (t *argumentTrial) findAttributesNeverReadBack(attributes []*argument.Argument, edits argument.Edits) []*argument.Argument {
	state := t.Copy.State()
	attributes = slices.DeleteFunc(slices.Clone(attributes), func(a *argument.Argument) bool {
		return a.Field.WriteOnly || !slices.ContainsFunc(a.ValuesIn(state), func(value cty.Value) bool { return compare.Equal(value, edits[a]) })
	})
	attributes = t.attributesNotCorrectedByRefresh(attributes, func(a *argument.Argument) cty.Value { return cty.NullVal(a.Field.Type) })
	// Some providers read an argument only if the state has a value for it.
	return t.attributesNotCorrectedByRefresh(attributes, func(a *argument.Argument) cty.Value {
		return append(t.values.UnrefusedAlternatives(a, edits[a]), cty.NullVal(a.Field.Type))[0]
	})
}

// attributesNotCorrectedByRefresh puts a wrong value for each attribute into the state, reads the object, and returns
// those that are still wrong.
func (t *argumentTrial) attributesNotCorrectedByRefresh(attributes []*argument.Argument, wrong func(*argument.Argument) cty.Value) []*argument.Argument {
	if len(attributes) == 0 {
		return nil
	}
	read, err := t.Copy.RefreshWithPriorState(t.ctx, t.tree.RewriteAttributes(t.Copy.State(), func(a *argument.Argument, value cty.Value) cty.Value {
		if slices.Contains(attributes, a) {
			return wrong(a)
		}
		return value
	}))
	if err != nil || read.IsNull() {
		if half := len(attributes) / 2; half > 0 {
			return slices.Concat(t.attributesNotCorrectedByRefresh(attributes[:half], wrong), t.attributesNotCorrectedByRefresh(attributes[half:], wrong))
		}
		return nil
	}
	return slices.DeleteFunc(slices.Clone(attributes), func(a *argument.Argument) bool {
		values := a.ValuesIn(read)
		return len(values) == 0 || slices.ContainsFunc(values, func(value cty.Value) bool { return !compare.Alike(value, wrong(a)) })
	})
}

// confirmAttributesNeverReadBack tests on a second object the attributes that were not read back on the first, and
// records those that still are not.
func (w *updateSequence) confirmAttributesNeverReadBack(attributes []*argument.Argument) {
	suspected := slices.DeleteFunc(slices.Clone(attributes), func(a *argument.Argument) bool { return !w.unread[a] || !w.Copy.Exists() })
	for _, a := range w.findAttributesNeverReadBack(suspected, w.accepted) {
		w.coverage.NeverRead = append(w.coverage.NeverRead, ArgumentNotReadBack{w.Copy.Address, a})
	}
}
