package argument

import (
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// removalSwitches lists the arguments, like deletion_protection, that can make a destroy fail or leave something
// behind. The probe command sets them so that its test objects can be destroyed. Schemas do not mark such arguments, so
// they are recognized by name. force_destroy and drop_cascade are deliberately not listed, because turning them on
// would delete more than the object itself.
var removalSwitches = []struct {
	name *regexp.Regexp
	// removes is the value to give the argument so that a destroy removes the object completely, such as false
	// for deletion_protection.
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

// waitingPeriod matches the names of arguments like deletion_window_in_days. Destroying a resource that has such an
// argument does not delete the object at once, but only schedules the deletion.
var waitingPeriod = regexp.MustCompile(`^(deletion_window|pending_window|permanent_deletion_time|soft_delete_retention|destroy_scheduled_duration)`)

// valueThatDisablesDestroyProtection returns the value that stops this argument from blocking a destroy, such as false for
// deletion_protection. It returns null if the argument has no effect on a destroy.
func (a *Argument) valueThatDisablesDestroyProtection() cty.Value {
	for _, known := range removalSwitches {
		if a.Field.Type == known.removes.Type() && known.name.MatchString(a.Field.Name) {
			return known.removes
		}
	}
	return Absent
}

// CanPreventDestroy reports whether the argument, like deletion_protection or skip_destroy, can keep a destroy
// from removing the object.
func (a *Argument) CanPreventDestroy() bool { return !a.valueThatDisablesDestroyProtection().IsNull() }

// WithoutDestroyProtection returns a copy of a configuration or state with arguments like deletion_protection turned
// off. The arguments in leaveUnchanged keep their values. Use it only on objects that the probe command created.
func (t *Tree) WithoutDestroyProtection(object cty.Value, leaveUnchanged Edits) cty.Value {
	if !slices.ContainsFunc(t.All, (*Argument).CanPreventDestroy) {
		return object
	}
	return t.RewriteAttributes(object, func(a *Argument, value cty.Value) cty.Value {
		if _, edited := leaveUnchanged[a]; edited || !a.CanPreventDestroy() {
			return value
		}
		return a.valueThatDisablesDestroyProtection()
	})
}

// ArgumentThatSetsDeletionDelay returns the argument that says how long the API keeps an object after a destroy, such as
// deletion_window_in_days. It returns nil for most types.
func (t *Tree) ArgumentThatSetsDeletionDelay() *Argument {
	for _, a := range t.Top {
		if waitingPeriod.MatchString(a.Field.Name) {
			return a
		}
	}
	return nil
}
