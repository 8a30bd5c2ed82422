package describe

import (
	"cmp"
	"strings"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/traffic/wire"
)

func (v lossView) summary(path string) string {
	effect := "did not take effect"
	if !v.applied {
		effect = "will not take effect"
	}
	return strings.NewReplacer("{path}", cmp.Or(path, "The resource"), "{effect}", effect).Replace(v.Summary)
}

func (v lossView) detail() string {
	if v.Detail != "" {
		return v.Detail
	}
	return v.whoLostIt() + " Every later plan will show this change again."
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
