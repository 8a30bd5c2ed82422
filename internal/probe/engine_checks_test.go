package probe_test

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

func TestAFaultAtWhichTheEngineStopsIsNotCalledSilent(t *testing.T) {
	nullForEmpty := func(written cty.Value) cty.Value {
		if compare.IsNullOrZeroValue(written.GetAttr("note")) {
			return providertest.WithAttribute(written, "note", compare.Absent)
		}
		return written
	}
	unknownNote := func(written cty.Value) cty.Value {
		if compare.IsNullOrZeroValue(written.GetAttr("note")) {
			return written
		}
		return providertest.WithAttribute(written, "note", cty.DynamicVal)
	}
	for _, test := range []struct {
		about string
		thing providertest.FakeResourceType
		// stops is the engine's error, or "" where it goes on.
		stops    string
		findings string
	}{
		{
			about: "the plan keeps a value that is not computed",
			thing: providertest.FakeResourceType{Plan: providertest.SimulatePlanKeepingPriorValueIfEmpty("note")},
			stops: "Provider produced invalid plan", findings: "warning not-applied note update:zero",
		},
		{
			about:    "the legacy type system may do that",
			thing:    providertest.FakeResourceType{Plan: providertest.SimulatePlanKeepingPriorValueIfEmpty("note"), Legacy: true},
			findings: "warning not-applied note update:remove update:zero",
		},
		{
			about: "the result has null for an empty value",
			thing: providertest.FakeResourceType{Answer: nullForEmpty, Store: func(_, written cty.Value) cty.Value { return nullForEmpty(written) }},
			stops: "Provider produced inconsistent result after apply",
		},
		{
			about: "the legacy type system may answer that",
			thing: providertest.FakeResourceType{Answer: nullForEmpty, Legacy: true},
		},
		{
			about: "not even the legacy type system may answer an unknown value",
			thing: providertest.FakeResourceType{Answer: unknownNote, Legacy: true},
			stops: "Provider returned invalid result object after apply",
		},
	} {
		t.Run(test.about, func(t *testing.T) {
			test.thing.Schema = schemaWith(optional("note", cty.String))
			outcome := newWorld(t, test.thing).probe(oneThing)
			if got := brief(outcome); got != test.findings {
				t.Errorf("found %q", got)
			}
			if test.stops == "" && strings.Contains(gaps(outcome), "the engine stops") {
				t.Error(gaps(outcome))
			}
			want := `test_thing.note trying it shows a fault that is not silent: the engine stops with "` + test.stops + `" because of note`
			if test.stops != "" && !strings.Contains(gaps(outcome), want) {
				t.Error(gaps(outcome))
			}
		})
	}
}

func TestALossIsNotSilentIfTheNextPlanIsInvalid(t *testing.T) {
	// The API gives the argument a value of its own, and the provider then plans to keep that.
	outcome := newWorld(t, providertest.FakeResourceType{
		Schema: schemaWith(optional("note", cty.String), optional("size", cty.Number)),
		Plan:   providertest.SimulatePlanKeepingPriorValueIfEmpty("note"),
		Store: func(old, written cty.Value) cty.Value {
			if written.GetAttr("size").IsNull() {
				return written
			}
			return drops("size")(old, providertest.WithAttribute(written, "note", cty.StringVal("sized")))
		},
	}).probe(oneThing)
	if strings.Contains(brief(outcome), "size") || !strings.Contains(gaps(outcome), "test_thing.size trying it shows a fault that is not silent") {
		t.Errorf("%s, %s", brief(outcome), gaps(outcome))
	}
}
