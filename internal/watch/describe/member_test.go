package describe_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/watch/watchtest"
)

func applyWithStoredNote(t *testing.T, stored, source string) finding.Result {
	estate := watchtest.New(t, providertest.FakeResourceType{Store: providertest.SimulateAPIOverridingArguments("{ note = " + stored + " }")})
	estate.Variables = map[string]string{"v": `"hunter-two"`}
	return estate.Run("apply", source)
}

func TestAMemberIsFoundOnItsLine(t *testing.T) {
	const capped = `"{\"kind\": \"x\", \"spec\": {\"size\": 100}}"`
	for name, test := range map[string]struct {
		source string
		line   int
	}{
		"jsonencode":     {thing("note = jsonencode({", `kind = "x"`, "spec = {", "size = 500", "}", "})"), 6},
		"a YAML heredoc": {thing("note = <<-EOT", "kind: x", "spec:", "  size: 500", "EOT"), 6},
		"a JSON heredoc": {thing("note = <<-EOT", `{"kind": "${lower("X")}",`, ` "spec": {`, `   "size": 500}}`, "EOT"), 6},
		"a local value":  {thing("note = jsonencode(local.d)") + "locals {\nd = {\nkind = \"x\"\nspec = { size = 500 }\n}\n}\n", 8},
	} {
		findings := applyWithStoredNote(t, capped, test.source).Findings
		if len(findings) != 1 || findings[0].Input == nil {
			t.Fatalf("%s: got %+v", name, findings)
		}
		f := findings[0]
		got := fmt.Sprint(f.Kind, " ", f.Path, " ", f.Member, " ", f.Line, " ", f.Input.Line, " ", f.Trail[0].Value)
		if want := fmt.Sprint("changed note spec.size 3 ", test.line, " 500"); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestEachLostMemberIsAFinding(t *testing.T) {
	findings := applyWithStoredNote(t, `"{\"a\": 1, \"b\": 5}"`, thing("note = jsonencode({ a = 1, b = 2, c = 3 })")).Findings
	if len(findings) != 2 || findings[0].Fingerprint == findings[1].Fingerprint {
		t.Fatalf("got %+v", findings)
	}
	for _, f := range findings {
		if want := map[string]finding.Kind{"b": finding.Changed, "c": finding.Dropped}[f.Member]; f.Kind != want {
			t.Errorf("the member %q is reported as %s", f.Member, f.Kind)
		}
	}
}

func TestAddedMembersAreNotCalledALoss(t *testing.T) {
	findings := applyWithStoredNote(t, `"{\"a\": 1, \"created\": 5}"`, thing("note = jsonencode({ a = 1 })")).Findings
	if len(findings) != 1 || findings[0].Kind != finding.PerpetualDiff || !strings.Contains(findings[0].Detail, "members: created.") {
		t.Errorf("got %+v", findings)
	}
}

func TestARespelledMemberIsNamedBesideAddedOnes(t *testing.T) {
	findings := applyWithStoredNote(t, `"{\"mode\": \"http\", \"created\": 5}"`, thing(`note = jsonencode({ mode = "HTTP" })`)).Findings
	if len(findings) != 1 || findings[0].Member != "mode" || string(findings[0].Got) != `"http"` {
		t.Fatalf("got %+v", findings)
	}
	if detail := findings[0].Detail; !strings.Contains(detail, "only in case") || !strings.Contains(detail, "did not write: created.") {
		t.Errorf("got %q", detail)
	}
}

func TestASensitiveDocumentShowsOnlyItsKeys(t *testing.T) {
	source := "variable \"v\" { sensitive = true }\n" + thing("note = jsonencode({ a = 1, motto = var.v })")
	result := applyWithStoredNote(t, `"{\"a\": 1, \"motto\": \"shortened\"}"`, source)
	text, err := json.Marshal(result.Findings)
	if err != nil || len(result.Findings) != 1 || result.Findings[0].Member != "motto" || strings.Contains(string(text), "hunter") || strings.Contains(string(text), "shortened") {
		t.Errorf("got %s, %v", text, err)
	}
}
