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
	place := history.FileLocation{File: filepath.Join(t.TempDir(), "history.json")}
	schema := providertest.SampleResourceSchema()
	object := providertest.ObjectFromHCL(schema, `{ name = "a", zone = "fjord", note = "private", groups = ["x", "y"] }`)
	first := history.Open(place)
	applied := &history.RemoteObjectRecords{}
	applied.Add(
		"a",
		history.ConfiguredArgumentNames{},
		"",
		first.HashArgumentValues("1.0.0", schema, object, object, func(name string) bool { return name != "note" }),
	)
	first.RecordVariableLocalAndModuleHashes(history.ConfigValuesAndModuleVersionsByAddress{"var.zone": "fjord"})
	first.RecordApply(history.ApplyOutcome{Applied: applied})

	later := history.Open(place)
	text := cty.StringVal
	groups := cty.TupleVal([]cty.Value{text("y"), text("x")})
	null := cty.NullVal(cty.Number)
	for name, test := range map[string]struct {
		got, want history.ComparisonWithLastApply
	}{
		"the same value":            {later.CompareArgumentWithLastApply("a", "zone", text("fjord"), text("fjord")), history.Unchanged},
		"the same in another type":  {later.CompareArgumentWithLastApply("a", "groups", groups, groups), history.Unchanged},
		"still left out":            {later.CompareArgumentWithLastApply("a", "size", null, null), history.Unchanged},
		"a zero that was left out":  {later.CompareArgumentWithLastApply("a", "size", cty.Zero, null), history.Changed},
		"a value that is not known": {later.CompareArgumentWithLastApply("a", "zone", cty.DynamicVal, text("fjord")), history.NotRecorded},
		"a value with no hash":      {later.CompareArgumentWithLastApply("a", "note", text("private"), text("private")), history.NotRecorded},
		"another object":            {later.CompareArgumentWithLastApply("b", "zone", text("fjord"), text("fjord")), history.NotRecorded},
		"the same input":            {later.CompareVarLocalOrModuleWithLastApply(history.ConfigValuesAndModuleVersionsByAddress{"var.zone": "fjord"}, "var.zone"), history.Unchanged},
		"a new input":               {later.CompareVarLocalOrModuleWithLastApply(history.ConfigValuesAndModuleVersionsByAddress{"var.size": "1"}, "var.size"), history.NotRecorded},
	} {
		if test.got != test.want {
			t.Errorf("%s: got %d, want %d", name, test.got, test.want)
		}
	}
	if stored, _ := os.ReadFile(place.File); strings.Contains(string(stored), "fjord") || later.ProviderVersionAtLastApply("a") != "1.0.0" {
		t.Errorf("the file is %s", stored)
	}
}
