package why_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
	"github.com/tfwitness/tfwitness/internal/why"
	"github.com/tfwitness/tfwitness/internal/why/whytest"
)

// gitState says what Git knows of a situation's source.
type gitState int

const (
	// uncommitted has the old source in HEAD, and the new one in the work tree.
	uncommitted gitState = iota
	// committed has each of the two in a commit.
	committed
	noRepository
)

// situation is a configuration, its past and a plan.
type situation struct {
	// source is a txtar archive that starts with main.tf. An edit in it is marked as «old|new».
	source string
	git    gitState
	// plan is a sketch, as package whytest reads it.
	plan string
	// prepare runs once the source is in place, and adjust just before the plan is explained. Both may be nil.
	prepare  func(*whytest.TempRootModuleFolder)
	adjust   func(*why.Options)
	schemaOf plan.ResourceSchemaLookup
}

func (s situation) explain(t *testing.T) finding.Result {
	t.Helper()
	folder := whytest.NewTempRootModuleFolder(t)
	before, after := whytest.SplitMarkedEditsIntoOldAndNew(s.source)
	if s.git == uncommitted || s.git == committed {
		folder.WriteAndCommitTxtarFiles(before)
	}
	folder.WriteTxtarFiles(after)
	if s.git == committed {
		folder.WriteAndCommitTxtarFiles(after)
	}
	if s.prepare != nil {
		s.prepare(folder)
	}
	options := why.Options{
		Project: folder.LoadWithPlan(
			s.plan,
			s.schemaOf,
		),
		History: history.Open(history.FileLocation{}),
		Policy:  redact.ValueDisplayPolicy{Secrets: &redact.Secrets{}},
		HasAPI:  func(provider string) bool { return provider != config.BuiltInProvider },
	}
	if s.adjust != nil {
		s.adjust(&options)
	}
	var result finding.Result
	why.Explain(t.Context(), options, &result)
	return result
}

// causesOf gives each cause as "KIND LINE: CHANGES", with short addresses. A line of another file than main.tf has that
// file's name.
func causesOf(result finding.Result) string {
	var lines []string
	for _, c := range result.Causes {
		place := strings.TrimPrefix(fmt.Sprintf("%s:%d", c.File, c.Line), "main.tf:")
		lines = append(lines, fmt.Sprintf("%s %s: %s", c.Kind, strings.TrimPrefix(place, ":"), strings.Join(c.Changes, " ")))
	}
	for _, f := range result.Findings {
		if f.IsOutsidePlan {
			lines = append(lines, "outside the plan: "+f.Address+" "+f.Path)
		}
	}
	for _, gap := range result.Unverified {
		lines = append(lines, "not verified: "+gap.Address)
	}
	return strings.ReplaceAll(strings.Join(lines, "; "), "test_thing.", "")
}

// expectation is a situation together with what causesOf should give for it.
type expectation struct {
	situation
	want string
}

func expectCauses(t *testing.T, tests map[string]expectation) {
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := causesOf(test.explain(t)); got != test.want {
				t.Errorf("got  %q\nwant %q", got, test.want)
			}
		})
	}
}

// thing returns a resource block with its header on a line, each argument on the next ones, and its end on the last.
func thing(name string, arguments ...string) string {
	return block(`resource "test_thing" "`+name+`"`, arguments...)
}

func block(header string, arguments ...string) string {
	return strings.Join(append(append([]string{header + " {"}, arguments...), "}\n"), "\n")
}

// planned returns the sketch of one instance of test_thing.
func planned(action, name string, settings ...string) string {
	if !strings.Contains(name, ".") {
		name = "test_thing." + name
	}
	return block(fmt.Sprintf("%s %q", action, name), settings...)
}

// update returns the sketch of an update of test_thing.a, given its attributes without their braces.
func update(before, after string) string {
	return planned("update", "a", `before = { id = "a", `+before+" }", "after = { "+after+" }")
}
