package history_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
)

func TestValuesAreComparedByTheirHashes(t *testing.T) {
	place := history.Location{File: filepath.Join(t.TempDir(), "history.json")}
	schema := providertest.Thing()
	object := providertest.Object(schema, `{ name = "a", zone = "fjord", note = "private", groups = ["x", "y"] }`)
	first := history.Open(place)
	applied := &history.Objects{}
	applied.Add("a", history.Written{}, "", first.HashValues("1.0.0", schema, object, object, func(name string) bool { return name != "note" }))
	first.RecordInputs(history.Inputs{"var.zone": "fjord"})
	first.RecordApply(history.Apply{Applied: applied})

	later := history.Open(place)
	text := cty.StringVal
	groups := cty.TupleVal([]cty.Value{text("y"), text("x")})
	null := cty.NullVal(cty.Number)
	for name, test := range map[string]struct{ got, want history.Comparison }{
		"the same value":            {later.CompareArgument("a", "zone", text("fjord"), text("fjord")), history.Unchanged},
		"the same in another type":  {later.CompareArgument("a", "groups", groups, groups), history.Unchanged},
		"still left out":            {later.CompareArgument("a", "size", null, null), history.Unchanged},
		"a zero that was left out":  {later.CompareArgument("a", "size", cty.Zero, null), history.Changed},
		"a value that is not known": {later.CompareArgument("a", "zone", cty.DynamicVal, text("fjord")), history.NotRecorded},
		"a value with no hash":      {later.CompareArgument("a", "note", text("private"), text("private")), history.NotRecorded},
		"another object":            {later.CompareArgument("b", "zone", text("fjord"), text("fjord")), history.NotRecorded},
		"the same input":            {later.CompareInput(history.Inputs{"var.zone": "fjord"}, "var.zone"), history.Unchanged},
		"a new input":               {later.CompareInput(history.Inputs{"var.size": "1"}, "var.size"), history.NotRecorded},
	} {
		if test.got != test.want {
			t.Errorf("%s: got %d, want %d", name, test.got, test.want)
		}
	}
	if stored, _ := os.ReadFile(place.File); strings.Contains(string(stored), "fjord") || later.ProviderVersion("a") != "1.0.0" {
		t.Errorf("the file is %s", stored)
	}
}
