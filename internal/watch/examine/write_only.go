package examine

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/traffic/trail"
)

var writeOnlyNotSent = judge.LostValueCause{
	Seen: judge.OnlyInState, Summary: "{path} was never sent",
	Detail: "None of the requests that created this resource had the value of this write-only argument." +
		" A write-only value is never stored in the state, so no plan will show this.",
	NextStep: "Look in the provider's documentation for an argument that must go with this one, often a version or revision number, and set it.",
}

// findUnsentWriteOnlyValues finds the write-only arguments of a new resource whose values are in none of the provider's
// requests. It does not look at updates, in which a provider sends such a value only if it is told to.
func findUnsentWriteOnlyValues(tracer *trail.HTTPValueTracer, call *record.Call, values record.DecodedCallValues) (losses []judge.LostConfiguredValue) {
	if !call.CreatesObject() || !values.Schema.HasSecretField() {
		return nil
	}
	_ = cty.Walk(values.Config, func(path cty.Path, value cty.Value) (descend bool, err error) {
		fields := values.Schema.FieldsAlongPath(path)
		if len(fields) == 0 || !fields[len(fields)-1].WriteOnly {
			return true, nil
		}
		if create := tracer.FindCreateThatLacksValue(call, values.Config, path, value); create != nil {
			losses = append(losses, judge.LostConfiguredValue{
				Call: call, Kind: finding.Dropped, LostValueCause: writeOnlyNotSent, Path: slices.Clone(path), Written: value, Stored: compare.Absent,
				Trail: &trail.ValueTraceThroughHTTP{
					Sent:   trail.ValueInHTTPMessage{Presence: trail.Absent, Value: compare.Absent, Exchange: create},
					LostBy: finding.ByProvider,
				},
			})
		}
		return false, nil
	})
	return losses
}
