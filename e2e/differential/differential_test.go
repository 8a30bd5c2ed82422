// Package differential runs generated setups twice, bare and watched, and insists that they end
// alike and that a secret in them reaches nothing of ours.
package differential

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfwitness/tfwitness/internal/lab"
)

var (
	seeds     = flag.Int("seeds", 8, "how many setups to generate")
	firstSeed = flag.Int("first-seed", 1, "the seed of the first setup")
)

func TestWatchedRunEndsAsBare(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := generate(uint64(seed))
			t.Log(s)
			w := newWorld(t, s)
			bare, watched := w.run(false), w.run(true)
			if bare.Writes == nil && s.wrapper.works {
				t.Fatalf("the bare engine wrote nothing, so the setup shows nothing:\n%s", bare.stderr)
			}
			if diff := cmp.Diff(bare.outcome, watched.outcome); diff != "" {
				t.Errorf("the runs differ (-bare +watched):\n%.6000s\n%s", diff, watched.stderr)
			}
			for name, text := range watched.ours {
				if at := findMarker(text); at >= 0 {
					t.Errorf("%s holds the secret: %q", name, text[max(0, at-200):min(len(text), at+100)])
				}
			}
			// Silence, or running bare, would pass all of the above.
			for _, name := range []string{"apply.json", "test.json"} {
				report, wasRun := watched.ours[name]
				isMissed := !strings.Contains(report, `"changed"`) || !strings.Contains(report, `"api-warning"`)
				if s.wrapper.plain && s.provisioner.plain && isMissed && (wasRun || name == "apply.json") {
					t.Errorf("%s lacks the faults:\n%s", name, watched.stderr)
				}
			}
		})
	}
}

// need fails the test on an error from the lab, or skips it where the lab allows that.
func need[T any](t *testing.T, get func() (T, error)) T {
	t.Helper()
	value, err := get()
	if lab.ErrorAllowsSkippingTest(err) {
		t.Skip(err)
	}
	check(t, err)
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
