package describe

import (
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/traffic/wire"
	"github.com/tfwitness/tfwitness/internal/watch/fault"
)

const (
	showsAgain = " Every later plan will show this change again."
	showsNever = " No plan will show this."
)

func (v lossView) summary(path string) string {
	effect := " did not take effect"
	if !v.applied {
		effect = " will not take effect"
	}
	switch {
	case v.Cause == fault.Vanished:
		return "The resource is gone"
	case path == "":
		return "The resource never settles"
	case v.Cause == fault.Removed:
		return "Removing " + path + effect
	case v.Cause == fault.Emptied:
		return "Emptying " + path + effect
	case v.Cause == fault.Rounded:
		return "A number in " + path + " is altered"
	case v.Kind == finding.PerpetualDiff:
		return path + " never settles"
	default:
		return path + effect
	}
}

func (v lossView) detail() string {
	switch v.Cause {
	case fault.Vanished:
		return "When it is read back, the provider finds no such resource. The next plan will create it again."
	case fault.Recomputed:
		return "The provider plans a new computed value although nothing has changed." + showsAgain
	case fault.Reordered:
		return "The same elements are read back in another order." + showsAgain
	case fault.Emptied:
		return "The provider takes the empty value to mean no change, so the old value stays in force." + showsNever
	case fault.Removed:
		return "The previous apply set this. The provider takes its absence to mean no change, so the old value stays in force." + showsNever +
			" If that value is the API's default, or you only meant to stop managing it, nothing is wrong."
	case fault.Rounded:
		return "While planning, the provider rounds a whole number that is too large for a 64-bit float. Write the number as a string." + showsNever
	case fault.Differs:
	}
	return v.whoLostIt() + showsAgain
}

func (v lossView) whoLostIt() string {
	t := v.trail
	switch {
	case v.Call.RPC == protocol.Plan:
		return "This run planned no change to this resource, but it no longer reads back as written. Another resource may have changed it."
	case t.Overwritten:
		return "The API held this value at first. Something changed it afterwards, perhaps another resource."
	case t.LostBy == finding.ByAPI && t.Answered.Presence == wire.Absent:
		return "The provider sent this value, and the API did not keep it."
	case t.LostBy == finding.ByAPI:
		return "The provider sent this value, and the API answers with another."
	case t.LostBy == finding.ByProvider && t.Answered.Presence == wire.Same:
		return "The API holds this value, but the provider does not read it back as written."
	case t.NoWrite:
		return "The provider sent no change to the API."
	case t.LostBy == finding.ByProvider && t.Sent.Presence == wire.Other:
		return "The provider sent another value than the one written."
	case t.LostBy == finding.ByProvider:
		return "The provider left this value out of its request."
	case v.Kind == finding.NotApplied:
		return "The update succeeded, but the old value is still in force."
	case v.Kind == finding.Dropped:
		return "The apply succeeded, but this is missing when the resource is read back."
	case v.Kind == finding.Changed:
		return "The apply succeeded, but the resource reads back with another value."
	default:
		return "The resource reads back with something that the configuration does not have."
	}
}
