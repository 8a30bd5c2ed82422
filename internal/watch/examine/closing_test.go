package examine_test

import (
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/watch/examine"
	"github.com/tfwitness/tfwitness/internal/watch/watchtest"
)

func TestClosingLineIsTrue(t *testing.T) {
	thing := watchtest.SampleResourceHCL
	const (
		other       = "resource \"test_thing\" \"b\" { name = \"b\" }\n"
		provisioned = "provisioner \"local-exec\" { command = \"false\" }"
	)
	// Both have the id a, so each write undoes the other.
	twins := thing("size = 1") + "resource \"test_thing\" \"twin\" {\nname = \"a\"\nsize = 2\n}\n"
	all := func(e *watchtest.SimulatedProject) { e.Options.Scope = examine.All }
	for name, test := range map[string]struct {
		before, command, source string
		prepare                 func(*watchtest.SimulatedProject)
		closing, brief          string
	}{
		"a clean apply": {"", "apply", thing() + other, nil, "2 changed resources read back as written", ""},
		"a plan without history": {
			thing(), "plan", thing(), (*watchtest.SimulatedProject).DeleteApplyHistory, "there is no history of 1 resource, so it is not known which changes were tried before (in CI, keep the history folder between jobs)", "",
		},
		"a saved plan that was not watched": {
			"", "apply unwatched", thing(), nil, "1 changed resource read back as written; the saved plan cannot be read, so no untouched resource was read back; " +
				"tfwitness has no record of this saved plan, so any faults that were found when it was made are not repeated here", "",
		},
		"a clean plan":      {"", "plan", thing(), nil, "no fault seen in the plan", ""},
		"validate":          {"", "validate", thing(), nil, "", ""},
		"nothing to do":     {thing(), "apply", thing(), all, "no resource was created or updated", ""},
		"a destroy":         {thing() + other, "apply -destroy", thing() + other, all, "no resource was created or updated", ""},
		"only a removal":    {thing(), "apply", "", nil, "no resource was created or updated", ""},
		"verification off":  {"", "apply", thing(), func(e *watchtest.SimulatedProject) { e.Options.Scope = examine.None }, "nothing was verified", "unverified 1 changed resource: --verify is off"},
		"no time":           {"", "apply", thing(), func(e *watchtest.SimulatedProject) { e.Options.Timeout = 0 }, "1 resource not verified", "unverified a: verification ran out of time after 0s (see --verify-timeout)"},
		"the untouched too": {thing(), "apply", thing() + other, all, "1 changed resource read back as written; 1 untouched resource read back as written", ""},
		"a replacement on demand is not untouched": {thing(), "apply -replace=test_thing.a", thing(), all, "1 changed resource read back as written", ""},
		"nor is one that ignores something": {
			thing("size = 1"), "apply -replace=test_thing.a", thing("size = 2", "lifecycle { ignore_changes = [size] }"), all, "1 changed resource read back as written", "",
		},
		"an untouched twin is undone": {
			twins, "apply", twins, all, "1 changed resource read back as written; 1 of 1 untouched resources did not end as written", "warning changed twin size",
		},
		"a saved plan hides the untouched": {
			thing(), "apply saved", thing() + other, all,
			"1 changed resource read back as written",
			"unverified untouched resources: applying a saved plan does not send them to their providers, so --verify=all cannot read them all back",
		},
		"a kept value is not as written": {
			thing(`account = "x"`), "apply", thing("size = 1"), nil, "1 of 1 changed resources did not end as written; 1 fault that no plan shows", "warning not-applied a account",
		},
		"tainted by a provisioner": {
			"", "apply", thing(provisioned) + other, func(e *watchtest.SimulatedProject) { e.FailsAfter = "test_thing.a" },
			"1 changed resource read back as written; 1 resource not verified", "unverified a: it is tainted, so the next plan will replace it",
		},
		"perhaps tainted": {
			"", "apply", thing(provisioned) + other, func(e *watchtest.SimulatedProject) { e.FailsAfter, e.NoState = "test_thing.a", true },
			"1 changed resource read back as written; 1 resource not verified", "unverified a: it may be tainted: the apply failed, and the state could not be read" +
				"; unverified the addresses of instances: `state pull` failed, so a finding may name only its resource block, and stand for several instances",
		},
	} {
		t.Run(name, func(t *testing.T) {
			estate := watchtest.New(t, providertest.FakeResourceType{})
			estate.Run("apply", test.before)
			if test.prepare != nil {
				test.prepare(estate)
			}
			if test.command == "apply saved" {
				estate.Run("plan -out=saved", test.source)
			}
			result := estate.Run(test.command, test.source)
			if closing, brief := strings.Join(result.Closing, "; "), watchtest.SummarizeFindingsOnOneLine(result); closing != test.closing || brief != test.brief {
				t.Errorf("got %q and %q", closing, brief)
			}
		})
	}
}
