package probe_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

func TestACopyStaysInsideTheCopyThatHoldsIt(t *testing.T) {
	text := func(object cty.Value, name string) string {
		if value := at(object, name); compare.Present(value) {
			return value.AsString()
		}
		return ""
	}
	const inBlock = "place {\nzone = test_other.base.name\n}"
	for _, test := range []struct {
		about, name, body, argument string
		inID, stays                 bool
	}{
		{"an attribute", "a", "zone = test_other.base.id", "zone", true, true},
		{"in a block", "a", inBlock, "place.zone", true, true},
		{"named like its holder", "base", "zone = test_other.base.id", "zone", true, true},
		{"a reference that is not in the id", "a", "zone = test_other.base.id", "zone", false, false},
		{"in the id only through the name", "base-a", "zone = test_other.base.id", "zone", false, false},
		{"a place that is no copy", "a", "zone = \"east\"\ndepends_on = [test_other.base]", "zone", true, false},
	} {
		t.Run(test.about, func(t *testing.T) {
			var mu sync.Mutex
			var places []string
			thing := providertest.Resource{
				Schema: schemaWith(optional("zone", cty.String), optional("tier", cty.String), block("place", optional("zone", cty.String))),
				Validate: func(config cty.Value) []*pb.Diagnostic {
					return refusal(text(config, "tier") != "" && text(config, "zone") != "", `"tier": conflicts with zone`)
				},
				Refuse: func(_, written cty.Value) []*pb.Diagnostic {
					mu.Lock()
					defer mu.Unlock()
					if place := text(written, test.argument); !written.IsNull() && !slices.Contains(places, place) {
						places = append(places, place)
					}
					return nil
				},
			}
			if test.inID {
				thing.ForceNew = []string{"zone", "place"}
				thing.ID = func(object cty.Value) string { return text(object, test.argument) + "/" + text(object, "name") }
			}
			outcome := newWorld(t, thing).probe(fmt.Sprintf("resource \"test_other\" \"base\" { name = \"base\" }\nresource \"test_thing\" \"a\" {\nname = %q\n%s\n}", test.name, test.body))
			if test.stays && !slices.Equal(places, []string{"base"}) || !test.stays && !slices.Contains(places, "") || len(outcome.Findings) > 0 {
				t.Errorf("written to %q; %s", places, brief(outcome))
			}
		})
	}
}
