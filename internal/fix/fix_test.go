package fix_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/fix"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/why"
	"github.com/tfwitness/tfwitness/internal/why/whytest"
)

// estate is a root module whose API stores every protocol as "TCP". It stands in for the engine by making a plan from
// the text of main.tf.
type estate struct {
	t      *testing.T
	folder *whytest.TempRootModuleFolder
	// sideEffects returns what else the plan has, given the text of main.tf. It may be nil.
	sideEffects func(text string) string
	// duringPlan runs while the plan with that number is made. It may be nil.
	duringPlan  func(number int)
	journalsDir string
}

var protocolLine = regexp.MustCompile(`"test_thing" "(\w+)" \{ protocol = "(\w+)"`)

func newEstate(t *testing.T, resources int) *estate {
	e := &estate{t: t, folder: whytest.NewTempRootModuleFolder(t), journalsDir: t.TempDir()}
	var text strings.Builder
	for i := range resources {
		fmt.Fprintf(&text, "resource \"test_thing\" \"r%d\" { protocol = \"tcp\" }\n", i)
	}
	e.folder.WriteTxtarFiles(text.String())
	return e
}

func (e *estate) text() string {
	text, _ := os.ReadFile(filepath.Join(e.folder.Path, "main.tf"))
	return string(text)
}

func (e *estate) run(ctx context.Context, options fix.Options) (fix.FixCommandResult, error) {
	journal, err := fix.OpenUndoJournal(e.journalsDir, e.folder.Path)
	if err != nil {
		e.t.Fatal(err)
	}
	defer journal.Close()
	plans := 0
	options.Journal = journal
	options.AllowsUnsafe = true // The folder has no Git history, and without one the fix of a spelling is not safe.
	options.Plan = func(int) (*fix.PlanWithCausesAndFindings, error) {
		var sketch strings.Builder
		for _, match := range protocolLine.FindAllStringSubmatch(e.text(), -1) {
			action := map[bool]string{true: "keep", false: "update"}[match[2] == "TCP"]
			fmt.Fprintf(&sketch, "%s \"test_thing.%s\" {\nbefore = { protocol = \"TCP\" }\nafter = { protocol = %q }\n}\n", action, match[1], match[2])
		}
		if e.sideEffects != nil {
			sketch.WriteString(e.sideEffects(e.text()))
		}
		if strings.Contains(sketch.String(), "FAIL") {
			return nil, fix.ErrPlanFailed
		}
		var result finding.Result
		explanation := why.Explain(ctx, why.Options{
			Project: e.folder.LoadWithPlan(sketch.String(), nil), History: history.Open(history.FileLocation{}),
			HasAPI: func(string) bool { return true }, Policy: redact.ValueDisplayPolicy{Secrets: &redact.Secrets{}},
		}, &result)
		if plans++; e.duringPlan != nil {
			e.duringPlan(plans)
		}
		return &fix.PlanWithCausesAndFindings{Explanation: explanation, Result: result}, nil
	}
	return fix.Run(ctx, options)
}

// harmWhenFixed returns side effects in which the plan gets an entry as soon as one resource has been fixed.
func harmWhenFixed(index int, otherwise, entry string) func(string) string {
	return func(text string) string {
		if strings.Contains(text, fmt.Sprintf(`"r%d" { protocol = "TCP"`, index)) {
			return entry
		}
		return otherwise
	}
}

func TestEditsThatHoldTakeTwoPlans(t *testing.T) {
	for _, count := range []int{2, 200} {
		e := newEstate(t, count)
		outcome, err := e.run(t.Context(), fix.Options{})
		if err != nil || outcome.Plans != 2 || strings.Count(e.text(), "TCP") != count || fix.HasEditsFromUnfinishedFixRun(e.journalsDir, e.folder.Path) {
			t.Errorf("%d edits took %d plans: %v", count, outcome.Plans, err)
		}
	}
}

func TestOneBadEditAmong200TakesAtMostTwelvePlans(t *testing.T) {
	for _, bad := range []int{0, 99, 199} {
		e := newEstate(t, 200)
		e.sideEffects = harmWhenFixed(bad, "", `destroy "test_thing.other" { before = {} }`)
		outcome, err := e.run(t.Context(), fix.Options{})
		if err != nil || outcome.Plans > 12 || strings.Count(e.text(), "TCP") != 199 || e.sideEffects(e.text()) != "" {
			t.Errorf("with edit %d failing, there were %d plans and %d edits: %v", bad, outcome.Plans, strings.Count(e.text(), "TCP"), err)
		}
	}
}

func TestWhatFailsTheProof(t *testing.T) {
	other := func(action, after string) string {
		return action + " \"test_thing.other\" {\nbefore = { size = 1, note = \"a\" }\nafter = { " + after + " }\n}\n"
	}
	for name, test := range map[string]struct{ before, after, want string }{
		"nothing":                        {other("keep", ""), other("keep", ""), ""},
		"a change that was there anyway": {other("update", "size = 2"), other("update", "size = 2"), ""},
		"a value that becomes known":     {other("update", "size = unknown"), other("update", "size = 2"), ""},
		"a new update":                   {other("keep", ""), other("update", "size = 2"), "would also update test_thing.other"},
		"a further argument":             {other("update", "size = 2"), other("update", `size = 2, note = "b"`), "would also update"},
		"another value":                  {other("update", "size = 2"), other("update", "size = 3"), "would also update"},
		"a value that becomes unknown":   {other("update", "size = 2"), other("update", "size = unknown"), "would also update"},
		"a replacement for an update":    {other("update", "size = 2"), other("replace", "size = 2"), "would also replace"},
		"another new object":             {other("create", "size = 2"), other("create", "size = 3"), "would also create"},
		"the user's own edit is lost":    {other("update", "size = 2"), other("keep", ""), "take your own change"},
		"an output":                      {"", `outputs = { port = 1 }`, "would also change the output port"},
		"an output that changed anyway":  {`outputs = { port = 1 }`, `outputs = { port = 1 }`, ""},
		"a plan that fails":              {"", "FAIL", "the plan fails"},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEstate(t, 1)
			e.folder.WriteTxtarFiles("-- other.tf --\nresource \"test_thing\" \"other\" { size = 2 }")
			e.sideEffects = harmWhenFixed(0, test.before, test.after)
			outcome, err := e.run(t.Context(), fix.Options{})
			if err != nil || len(outcome.Verdicts) != 1 {
				t.Fatalf("got %+v, %v", outcome.Verdicts, err)
			}
			if whyNot := outcome.Verdicts[0].WhyNot; !strings.Contains(whyNot, test.want) || strings.Contains(e.text(), "TCP") != (test.want == "") {
				t.Errorf("the verdict is %q, and the file is %q", whyNot, e.text())
			}
		})
	}
}

func TestADryRunLeavesOnlyAPatch(t *testing.T) {
	e := newEstate(t, 12)
	e.folder.WriteTxtarFiles(strings.Replace(e.text(), "\n", "\n# hunter2\n"+strings.Repeat("\n", 9), 1))
	before := e.text()
	outcome, err := e.run(t.Context(), fix.Options{IsDryRun: true})
	patch, incomplete := outcome.EditsAsUnifiedDiff(func(name string) string { return "live/" + name }, func(line string) bool { return strings.Contains(line, "hunter2") })
	if err != nil || e.text() != before {
		t.Fatalf("the file is %q: %v", e.text(), err)
	}
	if !strings.HasPrefix(patch, "--- a/live/main.tf\n") || strings.Count(patch, "TCP") != 11 || strings.Contains(patch, "hunter2") || len(incomplete) != 1 {
		t.Errorf("got %s, which lacks edits of %v", patch, incomplete)
	}
}

func TestAFileThatChangesMeanwhileIsLeftAlone(t *testing.T) {
	for _, plan := range []int{1, 2} {
		e := newEstate(t, 2)
		want := "# mine\n" + e.text()
		e.duringPlan = func(number int) {
			if number == plan {
				e.folder.WriteTxtarFiles("# mine\n" + e.text())
			}
		}
		outcome, err := e.run(t.Context(), fix.Options{})
		if err != nil || e.text() != want || !strings.Contains(outcome.Verdicts[0].WhyNot, "changed while") {
			t.Errorf("after a change during plan %d, the file is %q: %v", plan, e.text(), err)
		}
	}
}

func TestAnInterruptUndoesTheTrial(t *testing.T) {
	e := newEstate(t, 2)
	before := e.text()
	ctx, interrupt := context.WithCancel(t.Context())
	e.duringPlan = func(number int) {
		if number == 2 {
			interrupt()
		}
	}
	if _, err := e.run(ctx, fix.Options{}); err == nil || e.text() != before {
		t.Errorf("the file is %q: %v", e.text(), err)
	}
}
