package e2e

import (
	"errors"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tfwitness/tfwitness/e2e/mock"
)

// outcome is what a run leaves behind, without what differs between two runs of the bare engine.
type outcome struct {
	Status int
	State  []string
	Stdout []string
	Writes []string
}

var (
	lineage = regexp.MustCompile(`"(lineage|serial)": ?[^,]*`)
	chance  = regexp.MustCompile(`(?m)after \w+s\b|deposed object \w+|^.*Still \w+ing\.\.\..*\n`)
)

// cmdLikeBare runs an engine command twice from the same start, bare and then watched with a report
// in report.json. Exit status, state, standard output and the writes to the API must be the same.
func cmdLikeBare(ts *testscript.TestScript, api *mock.API, neg bool, args []string) {
	usage(ts, !neg && len(args) >= 2, "like-bare STATUS COMMAND [ARG...]")
	stateFile := ts.MkAbs("terraform.tfstate")
	things, state := api.Snapshot(), readIfPresent(ts, stateFile)

	run := func(program string, options ...string) outcome {
		api.Restore(things)
		ts.Check(os.RemoveAll(stateFile))
		if state != "" {
			ts.Check(os.WriteFile(stateFile, []byte(state), 0o644))
		}
		status := exitStatus(ts, ts.Exec(program, append(options, args[1:]...)...))
		return outcome{
			Status: status,
			State:  strings.Split(lineage.ReplaceAllString(readIfPresent(ts, stateFile), ""), "\n"),
			// Resources finish in any order.
			Stdout: slices.Sorted(strings.Lines(chance.ReplaceAllString(ts.ReadFile("stdout"), ""))),
			Writes: slices.Sorted(slices.Values(slices.DeleteFunc(api.Calls(), isRead))),
		}
	}
	bare := run(ts.Getenv("ENGINE"))
	if strconv.Itoa(bare.Status) != args[0] {
		ts.Fatalf("the bare engine's exit status is %d, want %s", bare.Status, args[0])
	}
	// The bare engine leaves the socket of a provider that crashed, which must not count against us.
	ts.Check(errors.Join(os.RemoveAll(ts.Getenv("TMPDIR")), os.Mkdir(ts.Getenv("TMPDIR"), 0o700)))
	if diff := cmp.Diff(bare, run("tfwitness", "--report", "report.json")); diff != "" {
		ts.Fatalf("the runs differ (-bare +watched):\n%.20000s", diff)
	}
}

func isRead(call string) bool { return strings.HasPrefix(call, "GET ") }

func readIfPresent(ts *testscript.TestScript, path string) string {
	content, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		ts.Check(err)
	}
	return string(content)
}
