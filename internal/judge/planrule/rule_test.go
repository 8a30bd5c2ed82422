package planrule_test

import (
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/watch/watchtest"
)

var thing = watchtest.SampleResourceHCL

// story is a run of commands on one estate, and what the last one finds.
type story struct {
	resource providertest.FakeResourceType
	// steps alternate between a command and its source. "bare" is an apply that leaves no history.
	steps []string
	want  string
}

func tell(t *testing.T, stories map[string]story) {
	for name, s := range stories {
		t.Run(name, func(t *testing.T) {
			estate, got := watchtest.New(t, s.resource), ""
			for i := 0; i < len(s.steps); i += 2 {
				got = watchtest.SummarizeFindingsOnOneLine(estate.Run(strings.Replace(s.steps[i], "bare", "apply", 1), s.steps[i+1]))
				if s.steps[i] == "bare" {
					estate.DeleteApplyHistory()
				}
			}
			if got != s.want {
				t.Errorf("got %q, want %q", got, s.want)
			}
		})
	}
}
