package describe_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/watch/watchtest"
)

var thing = watchtest.Thing

func TestWhatIsShown(t *testing.T) {
	const (
		secret = "variable \"v\" { sensitive = true }\n"
		plain  = "variable \"v\" {}\n"
	)
	stores := providertest.Resource{Store: providertest.Stores(`{ note = "other" }`)}
	ignores := providertest.Resource{Store: providertest.IgnoresUpdates}
	for name, test := range map[string]struct {
		resource       providertest.Resource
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
		"sensitive in the schema":      {providertest.Resource{Store: providertest.Stores(`{ password = "y" }`)}, "", thing(`password = "x"`), true, "password | (sensitive value) (sensitive value) | "},
		"a secret key":                 {providertest.Resource{Store: providertest.Stores(`{ tags = { b = "1" } }`)}, "", secret + thing(`tags = { (var.v) = "1", b = "1" }`), true, `tags | (sensitive value) (absent) | tags = { (var.v) = "1", b = "1" }`},
		"blocks are counted":           {providertest.Resource{Store: providertest.Stores("{ rule = [] }")}, "", thing("rule { port = 1 }"), false, "rule | 1 block 0 blocks | rule { port = 1 }"},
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

func TestFingerprintSurvivesWhatIsNotTheFault(t *testing.T) {
	estate := watchtest.New(t, providertest.Resource{Store: providertest.Stores("{ size = 8 }")})
	first, later := estate.Run("apply", thing("size = 3")).Findings[0], estate.Run("apply", "\n\n"+thing("size = 4")).Findings[0]
	// Baselines hold this value, so it must never change.
	if first.Fingerprint != "85ba4c90f6a70987a50fabc4" || later.Fingerprint != first.Fingerprint || later.Kind == first.Kind {
		t.Errorf("%s %s, then %s %s", first.Kind, first.Fingerprint, later.Kind, later.Fingerprint)
	}
}
