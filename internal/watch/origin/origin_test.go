package origin_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/watch/watchtest"
)

// losesSizeOfB is an API with a fault in the one thing that is named b.
func losesSizeOfB(old, written cty.Value) cty.Value {
	if written.GetAttr("name").AsString() != "b" {
		return written
	}
	return providertest.SimulateAPIOverridingArguments("{ size = 8 }")(old, written)
}

func block(name string, arguments ...string) string {
	return fmt.Sprintf("resource \"test_thing\" %q {\n%s\nsize = 3\n}\n", name, strings.Join(arguments, "\n"))
}

func TestAddresses(t *testing.T) {
	const computedB = `name = split(",", "b")[0]`
	counted := block("x", "count = 2", `name = ["a", "b"][count.index]`)
	for name, test := range map[string]struct {
		source  string
		noState bool
		want    string
	}{
		"a count":    {counted, false, "test_thing.x[1] main.tf:4"},
		"a for_each": {block("x", `for_each = toset(["a", "b"])`, "name = each.key"), false, `test_thing.x["b"] main.tf:4`},
		"a module": {
			"module \"m\" {\nsource = \"./m\"\nfor_each = toset([\"a\", \"b\"])\nname = each.key\n}\n-- m/main.tf --\nvariable \"name\" {}\n" + block("x", "name = var.name"),
			false, `module.m["b"].test_thing.x m/main.tf:4`,
		},
		"no state: no index is guessed":      {counted, true, "test_thing.x main.tf:4"},
		"no state: a literal tells":          {block("x", `name = "a"`) + block("y", `name = "b"`), true, "test_thing.y main.tf:7"},
		"no state: nothing tells":            {block("x", `name = split(",", "a")[0]`) + block("y", computedB), true, "[test_thing.x test_thing.y] :0"},
		"one id: the source tells the twins": {block("x", `name = "b"`, `note = "x"`, "lifecycle { ignore_changes = all }") + block("y", `name = "b"`, `note = "y"`), false, "test_thing.y main.tf:10"},
	} {
		t.Run(name, func(t *testing.T) {
			estate := watchtest.New(t, providertest.FakeResourceType{Store: losesSizeOfB})
			estate.NoState = test.noState
			var got []string
			for _, f := range estate.Run("apply", test.source).Findings {
				who := f.Address
				if who == "" {
					who = fmt.Sprint(f.Candidates)
				}
				got = append(got, fmt.Sprintf("%s %s:%d", who, f.File, f.Line))
			}
			if strings.Join(got, "; ") != test.want || estate.Pulls != 1 {
				t.Errorf("got %q after %d pulls, want %q", got, estate.Pulls, test.want)
			}
		})
	}
}

func TestIgnoreChangesOfAnUnknownBlock(t *testing.T) {
	source := block("x", `name = split(",", "a")[0]`) + block("y", `name = split(",", "b")[0]`, "lifecycle { ignore_changes = [size] }")
	for name, test := range map[string]struct {
		noState bool
		want    string
	}{
		"the state tells": {false, ""},
		"nothing tells": {true, "unverified test_thing: it differs where ignore_changes may apply, and its address is not known" +
			"; unverified the addresses of instances: `state pull` failed, so a finding may name only its resource block, and stand for several instances"},
	} {
		estate := watchtest.New(t, providertest.FakeResourceType{Store: losesSizeOfB})
		estate.NoState = test.noState
		if got := watchtest.SummarizeFindingsOnOneLine(estate.Run("apply", source)); got != test.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestACleanRunPullsNoState(t *testing.T) {
	estate := watchtest.New(t, providertest.FakeResourceType{})
	if result := estate.Run("apply", block("x", `name = "a"`)); result.Verified != 1 || estate.Pulls != 0 {
		t.Errorf("%d verified, %d pulls", result.Verified, estate.Pulls)
	}
}
