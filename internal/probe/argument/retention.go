package argument

import (
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// removalSwitches are the arguments that can make a destroy fail, or leave the object or a part of
// it in place. The schema does not say so, but the names follow a few patterns. Switches such as
// force_destroy and drop_cascade are not among them: those remove more than the object.
var removalSwitches = []struct {
	name *regexp.Regexp
	// removes is the value under which a destroy leaves nothing.
	removes cty.Value
}{
	{regexp.MustCompile(`^(skip|disable|prevent)_(destroy|delet(e|ion)|drop)`), cty.False},
	{regexp.MustCompile(`(delet(e|ion)|termination|purge)_protection|^disable_api_termination$|^protected$`), cty.False},
	{regexp.MustCompile(`^(retain|keep|abandon|archive)_on_(delete|destroy)$|^soft_delete$`), cty.False},
	{regexp.MustCompile(`^(delete|deletion_allowed|allow_(delete|deletion|destroy))$`), cty.True},
	{regexp.MustCompile(`^(delete|purge|deregister)_on_(destroy|delete|termination)$`), cty.True},
	{regexp.MustCompile(`^(hard_delete|permanently_delete)|^delete_(all_versions|automated_backups)$|^skip_final_(snapshot|backup)$`), cty.True},
	{regexp.MustCompile(`^recovery_window`), cty.Zero},
}

// waitingPeriod matches the setting of a type that a destroy can only schedule for deletion.
var waitingPeriod = regexp.MustCompile(`^(deletion_window|pending_window|permanent_deletion_time|soft_delete_retention|destroy_scheduled_duration)`)

// disposable returns the value of a switch under which a destroy removes the object, or null for
// any other argument.
func (a *Argument) disposable() cty.Value {
	for _, known := range removalSwitches {
		if a.Field.Type == known.removes.Type() && known.name.MatchString(a.Field.Name) {
			return known.removes
		}
	}
	return Absent
}

// DecidesRemoval reports whether the argument is a switch that can keep a destroy from removing the object.
func (a *Argument) DecidesRemoval() bool { return !a.disposable().IsNull() }

// Disposable returns a configuration or a state with every such switch set so that a destroy
// removes the object, but for those that are edited. It is only for an object that probe created.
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

// WaitingPeriod returns the argument that says how long the API keeps an object after its destroy,
// where no switch cuts that short. It is nil for most types.
func (t *Tree) WaitingPeriod() *Argument {
	for _, a := range t.Top {
		if waitingPeriod.MatchString(a.Field.Name) {
			return a
		}
	}
	return nil
}
