package describe_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/watch/watchtest"
)

var thing = watchtest.SampleResourceHCL

func TestWhatIsShown(t *testing.T) {
	const (
		secret = "variable \"v\" { sensitive = true }\n"
		plain  = "variable \"v\" {}\n"
	)
	stores := providertest.FakeResourceType{Store: providertest.SimulateAPIOverridingArguments(`{ note = "other" }`)}
	ignores := providertest.FakeResourceType{Store: providertest.SimulateAPIIgnoringUpdates}
	for name, test := range map[string]struct {
		resource       providertest.FakeResourceType
		before, source string
		showValues     bool
		// want is the path, the trail's values and the source line.
		want string
	}{
		"a literal":                    {stores, "", thing(`note = "x"`), false, `note | "x" "other" | note = "x"`},
		"a computed value":             {stores, "", plain + thing("note = upper(var.v)"), false, "note | (not shown) (not shown) | note = upper(var.v)"},
		"a computed value, asked for":  {stores, "", plain + thing("note = upper(var.v)"), true, `note | "GIVEN" "other" | note = upper(var.v)`},
		"a sensitive value, asked for": {stores, "", secret + thing("note = var.v"), true, "note | (sensitive value) (sensitive value) | note = var.v"},
		"marked on its line":           {stores, "", thing(`note = sensitive("x")`), true, "note | (sensitive value) (sensitive value) | "},
		"sensitive in the schema":      {providertest.FakeResourceType{Store: providertest.SimulateAPIOverridingArguments(`{ password = "y" }`)}, "", thing(`password = "x"`), true, "password | (sensitive value) (sensitive value) | "},
		"a secret key":                 {providertest.FakeResourceType{Store: providertest.SimulateAPIOverridingArguments(`{ tags = { b = "1" } }`)}, "", secret + thing(`tags = { (var.v) = "1", b = "1" }`), true, `tags | (sensitive value) (absent) | tags = { (var.v) = "1", b = "1" }`},
		"blocks are counted":           {providertest.FakeResourceType{Store: providertest.SimulateAPIOverridingArguments("{ rule = [] }")}, "", thing("rule { port = 1 }"), false, "rule | 1 block 0 blocks | rule { port = 1 }"},
		"the old value, asked for":     {ignores, secret + thing("note = var.v"), thing(`note = "x"`), true, `note | "x" the old value | note = "x"`},
		"an old switch":                {ignores, thing("enabled = true"), thing("enabled = false"), false, "enabled | false true | enabled = false"},
	} {
		t.Run(name, func(t *testing.T) {
			estate := watchtest.New(t, test.resource)
			estate.Variables, estate.Options.ShowValues = map[string]string{"v": `"given"`}, test.showValues
			estate.Run("apply", test.before)
			var got []string
			for _, f := range estate.Run("apply", test.source).Findings {
				got = append(got, fmt.Sprintf("%s | %s %s | %s", f.Path, f.Trail[0].Value, f.Trail[1].Value, strings.TrimSpace(f.Snippet.Code)))
			}
			if strings.Join(got, "; ") != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestWhereAValueMayBeShown(t *testing.T) {
	const (
		marker = "Marker-3f9a-x7"
		given  = `"` + marker + `"`
		plain  = "variable \"v\" {}\n"
		inFile = "-- terraform.tfvars --\nv = "
	)
	// The places are in order, and each includes those before it.
	const (
		nowhere = iota
		onTerminal
		inReports
	)
	losesNote := providertest.FakeResourceType{Store: providertest.SimulateAPIOverridingArguments(`{ note = "other" }`)}
	answers := func(note string) providertest.FakeResourceType {
		return providertest.FakeResourceType{Store: providertest.SimulateAPIOverridingArguments("{ note = " + note + " }")}
	}
	tests := map[string]struct {
		resource providertest.FakeResourceType
		// variable is the value of var.v.
		source, variable string
		shown            int
	}{
		"a literal":                 {losesNote, thing("note = " + given), "", inReports},
		"a literal in a local":      {losesNote, "locals { a = " + given + " }\n" + thing("note = local.a"), "", inReports},
		"a part of a literal":       {answers(given), thing(`note = "see ` + marker + `"`), "", inReports},
		"from a variable file":      {losesNote, plain + thing("note = var.v") + inFile + given, given, onTerminal},
		"made from a variable file": {losesNote, plain + thing(`note = "see ${var.v}"`) + inFile + given, given, onTerminal},
		"a key from a file": {
			providertest.FakeResourceType{Store: providertest.SimulateAPIOverridingArguments(`{ tags = { a = "1" } }`)},
			plain + thing("tags = var.v") + inFile + `{ a = "1", ` + given + ` = "2" }`, `{ a = "1", ` + given + ` = "2" }`, onTerminal,
		},
		"an answer of its own": {answers(given), thing(`note = "auto"`), "", onTerminal},

		"a sensitive variable": {losesNote, "variable \"v\" { sensitive = true }\n" + thing("note = var.v"), given, nowhere},
		"under a credential's key": {
			providertest.FakeResourceType{Store: providertest.SimulateAPIOverridingArguments(`{ tags = { api_key = "" } }`)},
			thing("tags = { api_key = " + given + " }"),
			"",
			nowhere,
		},
		"in a credential's local":     {losesNote, "locals { db_password = " + given + " }\n" + thing("note = local.db_password"), "", nowhere},
		"in a credential's attribute": {losesNote, plain + thing("note = var.v.password"), "{ password = " + given + " }", nowhere},
		"picked out of a given object": {
			losesNote,
			plain + thing("note = [for x in var.v : x][0]") + inFile + "{ token = " + given + " }",
			"{ token = " + given + " }",
			nowhere,
		},
		"a password in a URL":      {losesNote, thing(`note = "postgres://app:` + marker + `@db/app"`), "", nowhere},
		"a password in a document": {losesNote, thing("note = jsonencode({ login = { password = " + given + " } })"), "", nowhere},
		"a password in an answer":  {answers(`"Server=db;Password=` + marker + `"`), thing(`note = "auto"`), "", nowhere},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			run := func(showValues bool) finding.Finding {
				estate := watchtest.New(t, test.resource)
				estate.Variables = map[string]string{"v": cmp.Or(test.variable, "null")}
				estate.Options.ShowValues = showValues
				return estate.Run("apply", test.source).Findings[0]
			}
			if text, _ := json.Marshal(run(true)); strings.Contains(string(text), marker) != (test.shown != nowhere) {
				t.Errorf("with --show-values: got %s", text)
			}
			byDefault := run(false)
			for place, f := range map[int]finding.Finding{inReports: byDefault, onTerminal: *byDefault.OnTerminal} {
				// The line itself is the source, which any reader of a report has.
				if test.shown != nowhere {
					f.Snippet = nil
				}
				text, err := json.Marshal(f)
				if err != nil || strings.Contains(string(text), marker) != (place <= test.shown) {
					t.Errorf("place %d: got %s, %v", place, text, err)
				}
			}
		})
	}
}

func TestEveryCandidateIsListed(t *testing.T) {
	const calls = 25
	var source strings.Builder
	for i := range calls {
		fmt.Fprintf(&source, "module \"m%d\" {\nsource = \"./m\"\nname = \"%d\"\n}\n", i, i)
	}
	source.WriteString("-- m/main.tf --\nvariable \"name\" {}\nresource \"test_thing\" \"a\" {\nname = var.name\nsize = 3\n}\n")
	estate := watchtest.New(t, providertest.FakeResourceType{Store: providertest.SimulateAPIOverridingArguments("{ size = 8 }")})
	estate.NoState = true
	if f := estate.Run("apply", source.String()).Findings[0]; len(f.Candidates) != calls || f.MoreCandidates != 0 {
		t.Errorf("got %d candidates and %d more", len(f.Candidates), f.MoreCandidates)
	}
}

func TestFingerprintSurvivesWhatIsNotTheFault(t *testing.T) {
	estate := watchtest.New(t, providertest.FakeResourceType{Store: providertest.SimulateAPIOverridingArguments("{ size = 8 }")})
	first, later := estate.Run("apply", thing("size = 3")).Findings[0], estate.Run("apply", "\n\n"+thing("size = 4")).Findings[0]
	// Baselines hold this value, so it must never change.
	if first.Fingerprint != "85ba4c90f6a70987a50fabc4" || later.Fingerprint != first.Fingerprint || later.Kind == first.Kind {
		t.Errorf("%s %s, then %s %s", first.Kind, first.Fingerprint, later.Kind, later.Fingerprint)
	}
}
