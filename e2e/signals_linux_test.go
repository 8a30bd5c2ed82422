package e2e

import (
	"path/filepath"
	"testing"

	"github.com/tfwitness/tfwitness/internal/lab"
)

func TestSignals(t *testing.T) { runScripts(t, "signals") }

func TestFatalSignals(t *testing.T) { runBareAndWatched(t, "fatal-signals") }

func TestInterrupts(t *testing.T) {
	t.Parallel()
	for name, variables := range map[string][]string{
		"Ctrl-C":                {"WHERE=-terminal", "SIGNAL=SIGINT", "HOW=from-keyboard"},
		"SIGINT on a terminal":  {"WHERE=-terminal", "SIGNAL=SIGINT", "HOW=alone"},
		"SIGTERM on a terminal": {"WHERE=-terminal", "SIGNAL=SIGTERM", "HOW=alone"},
		"SIGINT in CI":          {"WHERE=-pipe", "SIGNAL=SIGINT", "HOW=alone"},
		"SIGINT to a CI group":  {"WHERE=-pipe", "SIGNAL=SIGINT", "HOW=with-group"},
		"SIGTERM in CI":         {"WHERE=-pipe", "SIGNAL=SIGTERM", "HOW=alone"},
	} {
		t.Run(name, func(t *testing.T) { runBareAndWatched(t, "interrupts", variables...) })
	}
}

// runBareAndWatched runs each script with the engine in $RUN, and again with tfwitness, which shows
// that what a script expects is what the bare engine does.
func runBareAndWatched(t *testing.T, dir string, variables ...string) {
	t.Parallel()
	for _, engine := range []lab.InstallableProgram{lab.Tofu, lab.Terraform} {
		for _, program := range []string{string(engine), "tfwitness"} {
			t.Run(filepath.Join(string(engine), program), func(t *testing.T) {
				t.Parallel()
				runScriptsWith(t, dir, engine.InstallAndReturnPath, append([]string{"RUN=" + program}, variables...)...)
			})
		}
	}
}
