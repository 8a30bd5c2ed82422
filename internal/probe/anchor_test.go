package probe_test

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

func TestACopyStaysWhereItIsWritten(t *testing.T) {
	text := func(object cty.Value, name string) string {
		if value := at(object, name); compare.IsKnownNonNull(value) {
			return value.AsString()
		}
		return ""
	}
	for _, test := range []struct {
		about, name, body, argument string
		inID                        bool
		// want is the only value that the argument may have, unless it moves.
		want  string
		moves bool
	}{
		{about: "a place that is a copy", body: "zone = test_other.base.id", argument: "zone", want: "baseMARK"},
		{about: "a place that is no copy", body: `zone = "east"`, argument: "zone", want: "east"},
		{about: "a place that is not written", argument: "zone", want: ""},
		{about: "a part of the id", body: `shelf = "top"`, argument: "shelf", inID: true, want: "top"},
		{about: "a part of the id in a block", body: "place {\nshelf = test_other.base.name\n}", argument: "place.shelf", inID: true, want: "baseMARK"},
		{about: "named like its holder", name: "base", body: "shelf = test_other.base.id", argument: "shelf", inID: true, want: "baseMARK"},
		{about: "no part of the id", body: "shelf = test_other.base.id", argument: "shelf", moves: true},
		{about: "in the id only through the name", name: "top-a", body: `shelf = "top"`, argument: "shelf", moves: true},
	} {
		t.Run(test.about, func(t *testing.T) {
			var mu sync.Mutex
			var places []string
			thing := providertest.FakeResourceType{
				Schema: schemaWith(
					optional("zone", cty.String),
					optional("shelf", cty.String),
					optional("tier", cty.String),
					block("place", optional("shelf", cty.String)),
				),
				Validate: func(config cty.Value) []*pb.Diagnostic {
					return refusal(text(config, "tier") != "" && text(config, test.argument) != "", `"tier": conflicts with `+test.argument)
				},
				Refuse: func(_, written cty.Value) []*pb.Diagnostic {
					mu.Lock()
					defer mu.Unlock()
					if place := withoutMarks(text(written, test.argument)); !written.IsNull() && !slices.Contains(places, place) {
						places = append(places, place)
					}
					return nil
				},
			}
			if test.inID {
				thing.ForceNew = []string{"shelf", "place"}
				thing.ID = func(object cty.Value) string { return text(object, test.argument) + "/" + text(object, "name") }
			}
			source := fmt.Sprintf(
				"resource \"test_other\" \"base\" { name = \"base\" }\nresource \"test_thing\" \"a\" {\nname = %q\n%s\n}",
				cmp.Or(test.name, "a"),
				test.body,
			)
			outcome := newWorld(t, thing).probe(source)
			if len(outcome.Findings) > 0 {
				t.Error(brief(outcome))
			}
			if test.moves && !slices.Contains(places, "") {
				t.Errorf("never left out: %q", places)
			}
			if !test.moves && !slices.Equal(places, []string{test.want}) {
				t.Errorf("written to %q", places)
			}
		})
	}
}
