package argument

import (
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// Many types have a switch that makes a destroy leave the object in place, or fail. The schema
// does not say so, but the names follow a few patterns. Switches such as force_destroy and
// drop_cascade are not among them: those remove more than the object.
var (
	retains = regexp.MustCompile(`^(skip|disable|prevent)_(destroy|delet(e|ion)|drop)|(delet(e|ion)|termination)_protection|^disable_api_termination$|` +
		`^(retain|keep|abandon)_on_(delete|destroy)$|^protected$`)
	removes = regexp.MustCompile(`^(delete|(delete|purge|deregister)_on_destroy|deletion_allowed|allow_(delete|deletion|destroy))$`)
)

// disposable returns the value of a switch under which a destroy removes the object, or null for
// any other argument.
func (a *Argument) disposable() cty.Value {
	switch {
	case a.Field.Type != cty.Bool:
	case retains.MatchString(a.Field.Name):
		return cty.False
	case removes.MatchString(a.Field.Name):
		return cty.True
	}
	return Absent
}

// DecidesRemoval reports whether the argument is a switch that can keep a destroy from removing the object.
func (a *Argument) DecidesRemoval() bool { return !a.disposable().IsNull() }

// Disposable returns a configuration or a state with every such switch set so that a destroy
// removes the object, but for those that are edited.
func (t *Tree) Disposable(object cty.Value, except Edits) cty.Value {
	if !slices.ContainsFunc(t.All, (*Argument).DecidesRemoval) {
		return object
	}
	return t.Rewrite(object, func(a *Argument, value cty.Value) cty.Value {
		if _, edited := except[a]; edited || !a.DecidesRemoval() {
			return value
		}
		return a.disposable()
	})
}
