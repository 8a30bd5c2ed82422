package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/itchyny/gojq"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tfwitness/tfwitness/internal/finding"
)

func init() {
	commands["status"] = cmdStatus
	commands["json"] = cmdJSON
	commands["findings"] = cmdFindings
}

// cmdStatus is exec for a program that must exit with the given status.
func cmdStatus(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) >= 2, "status N PROGRAM [ARG...]")
	if got := exitStatus(ts, ts.Exec(args[1], args[2:]...)); strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

func exitStatus(ts *testscript.TestScript, err error) int {
	if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		return exit.ExitCode()
	}
	ts.Check(err)
	return 0
}

// cmdJSON asserts that a jq expression gives exactly one result on a file or on stdout: true.
func cmdJSON(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 2, "json FILE JQ-EXPRESSION")
	text := ts.ReadFile(args[0])
	var document any
	ts.Check(json.Unmarshal([]byte(text), &document))
	query, err := gojq.Parse("[" + args[1] + "]")
	ts.Check(err)
	if results, _ := query.Run(document).Next(); !cmp.Equal(results, []any{true}) {
		ts.Fatalf("the expression gave %v on:\n%.20000s", results, text)
	}
}

// cmdFindings asserts that a JSON report holds exactly the given findings above a note, in any
// order. Each is written 'KIND ADDRESS PATH FILE:LINE', without the parts that it lacks.
func cmdFindings(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) >= 1, "findings REPORT ['KIND ADDRESS PATH FILE:LINE'...]")
	text := ts.ReadFile(args[0])
	var report struct{ Findings []finding.Finding }
	ts.Check(json.Unmarshal([]byte(text), &report))
	if report.Findings == nil {
		ts.Fatalf("%s has no list of findings", args[0])
	}
	var got []string
	for _, f := range report.Findings {
		if f.Severity == finding.Note {
			continue
		}
		parts := []string{string(f.Kind), f.Address, f.Path}
		if f.File != "" {
			parts = append(parts, fmt.Sprintf("%s:%d", f.File, f.Line))
		}
		got = append(got, strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " "))
	}
	slices.Sort(got)
	if diff := cmp.Diff(slices.Sorted(slices.Values(args[1:])), got); diff != "" {
		ts.Fatalf("findings differ (-want +got):\n%s\n%.20000s", diff, text)
	}
}
