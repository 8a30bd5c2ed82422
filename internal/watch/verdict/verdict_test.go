package verdict_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/watch/watchtest"
)

type resource = providertest.FakeResourceType

var (
	thing  = watchtest.SampleResourceHCL
	stores = providertest.SimulateAPIOverridingArguments
)

func block(name string, arguments ...string) string {
	return fmt.Sprintf("resource \"test_thing\" %q {\n%s\n}\n", name, strings.Join(arguments, "\n"))
}

// verdicts gives each finding as "SEVERITY KIND ADDRESS: SUMMARY [RELATED]".
func verdicts(result finding.Result) string {
	var lines []string
	for _, f := range result.Findings {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s %s %s: %s %v", f.Severity, f.Kind, f.Address, f.Summary, f.Related), " []"))
	}
	return strings.ReplaceAll(strings.Join(lines, "; "), watchtest.Type+".", "")
}

func TestPlanRemembers(t *testing.T) {
	replaces := resource{Store: stores(`{ zone = "other" }`), ForceNew: []string{"zone"}}
	vanishes := resource{Store: func(_, written cty.Value) cty.Value { return cty.NullVal(written.Type()) }}
	twins := thing(`groups = ["first"]`) + block("twin", `name = "a"`, `groups = ["second"]`)
	losesOnce := func() resource {
		lost := false
		return resource{Store: func(old, written cty.Value) cty.Value {
			if lost {
				return written
			}
			lost = true
			return stores("{ size = 8 }")(old, written)
		}}
	}
	for name, test := range map[string]struct {
		resource resource
		// applies are run first, and then the command with the source.
		applies         []string
		command, source string
		want            string
	}{
		"the same change":          {resource{Store: stores("{ size = 8 }")}, []string{thing("size = 3"), thing("size = 3")}, "plan", thing("size = 3"), "warning perpetual-diff a: size never settles"},
		"one that replaces":        {replaces, []string{thing(`zone = "a"`)}, "plan", thing(`zone = "a"`), "error perpetual-diff a: zone never settles"},
		"after a second try":       {replaces, []string{thing(`zone = "a"`), thing(`zone = "a"`)}, "plan", thing(`zone = "a"`), "error perpetual-diff a: zone never settles"},
		"one that vanishes":        {vanishes, []string{thing()}, "plan", thing(), "warning perpetual-diff a: The resource never settles"},
		"inside a block":           {resource{Store: stores("{ rule = [{ port = 2 }] }")}, []string{thing(), thing("rule { port = 1 }")}, "plan", thing("rule { port = 1 }"), "warning perpetual-diff a: rule[0].port never settles"},
		"another spelling":         {resource{Store: stores(`{ note = "TCP" }`)}, []string{thing(`note = "tcp"`)}, "plan", thing(`note = "tcp"`, "size = 1"), "warning perpetual-diff a: note never settles"},
		"two that undo each other": {resource{}, []string{twins}, "plan", twins, "warning perpetual-diff a: groups never settles [twin]"},

		"only a create lost it": {losesOnce(), []string{thing("size = 3")}, "plan", thing("size = 3"), "note perpetual-diff a: size did not hold in the last apply"},
		"another argument was edited": {
			resource{Store: stores("{ size = 8 }")}, []string{thing(), thing("size = 3")}, "plan", thing("size = 3", `zone = "big"`),
			"note perpetual-diff a: size did not hold in the last apply",
		},

		"the other resource was removed": {resource{}, []string{twins}, "plan", thing(`groups = ["first"]`), ""},
		"the other resource ignores it now": {
			resource{}, []string{twins}, "plan", thing(`groups = ["first"]`) + block("twin", `name = "a"`, `groups = ["second"]`, "lifecycle { ignore_changes = [groups] }"), "",
		},
		"one that vanishes was edited": {vanishes, []string{thing()}, "plan", thing("size = 1"), ""},
		"another value is tried":       {resource{Store: stores("{ size = 8 }")}, []string{thing("size = 3")}, "plan", thing("size = 4"), ""},
		"it is given up":               {vanishes, []string{thing()}, "plan", "", ""},
		"it has held since":            {losesOnce(), []string{thing("size = 3"), thing("size = 3"), thing("size = 8")}, "plan", thing("size = 3"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			estate := watchtest.New(t, test.resource)
			for _, source := range test.applies {
				estate.Run("apply", source)
			}
			if got := verdicts(estate.Run(test.command, test.source)); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestASavedPlanKeepsItsFindings(t *testing.T) {
	estate, other := watchtest.New(t, resource{}), block("b", `name = "b"`)
	estate.Run("apply", thing(`account = "ops"`))
	estate.Run("plan -out=saved", thing()+other)
	estate.Run("plan -out=another", thing(`account = "ops"`))
	result := estate.Run("apply saved", thing()+other)
	if got := watchtest.SummarizeFindingsOnOneLine(result); got != "warning not-applied a account" || !strings.Contains(strings.Join(result.Closing, ";"), "1 fault found by its plan") {
		t.Errorf("got %q and %q", got, result.Closing)
	}
}

func TestHistoryCountsOnlyWhileItDescribesTheState(t *testing.T) {
	tests := map[string]struct {
		// bare is what a colleague applies between our apply and our plan.
		bare, want string
	}{
		"nothing changed":               {thing(`account = "ops"`), "warning not-applied a account"},
		"the removal was tried in vain": {thing(), "warning not-applied a account"},
		"the value was changed":         {thing(`account = "theirs"`), ""},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			estate := watchtest.New(t, resource{})
			estate.Run("apply", thing(`account = "ops"`))
			estate.RunWithoutApplyHistory("apply", test.bare)
			result := estate.Run("plan", thing())
			saysHistoryIsMissing := strings.Contains(strings.Join(result.Closing, ";"), "history")
			if got := watchtest.SummarizeFindingsOnOneLine(result); got != test.want || saysHistoryIsMissing != (test.want == "") {
				t.Errorf("got %q and %q", got, result.Closing)
			}
		})
	}
}

func TestDriftDoesNotOutdateHistory(t *testing.T) {
	estate := watchtest.New(t, resource{})
	estate.Run("apply", thing(`account = "ops"`, "size = 1"))
	estate.Provider.SetRemoteObject(
		watchtest.Type,
		"a",
		providertest.ObjectFromHCL(providertest.SampleResourceSchema(), `{ id = "a", name = "a", account = "ops", size = 9 }`),
	)
	if got := watchtest.SummarizeFindingsOnOneLine(estate.Run("plan", thing("size = 1"))); got != "warning not-applied a account" {
		t.Errorf("got %q", got)
	}
}
