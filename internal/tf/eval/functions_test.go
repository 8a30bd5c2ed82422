package eval_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

var filesToRead = map[string]string{"hello.txt": "héllo\n", "list.tftpl": "%{for x in xs}${upper(x)};%{endfor}"}

// isNotComparable picks the functions that are always unknown, and those that the pinned OpenTofu lacks.
func isNotComparable(name string) bool {
	return slices.Contains([]string{"ephemeralasnull", "issensitive", "convert"}, name) || strings.HasPrefix(name, "assume")
}

func TestEveryFunctionAgreesWithTheEngine(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/calls.txt")
	must(t, err)
	calls := strings.Split(strings.TrimSpace(string(text)), "\n")
	succeeded := compareWithConsole(t, calls)
	for name := range funcs.LanguageFunctions(".", funcs.EngineRelease{}) {
		if !slices.ContainsFunc(succeeded, func(call string) bool { return strings.HasPrefix(call, name+"(") }) && !isNotComparable(name) {
			t.Errorf("no call of %s gave a value to compare", name)
		}
	}
}

func TestRandomCallsAgreeWithTheEngine(t *testing.T) {
	t.Parallel()
	// Left out: what reads this machine, what is hidden on purpose, and what can be infinite.
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(funcs.LanguageFunctions(".", funcs.EngineRelease{}))), func(name string) bool {
		return strings.Contains(name, "file") || strings.Contains(name, "sensitive") ||
			isNotComparable(name) || slices.Contains([]string{"templatestring", "log", "pow"}, name)
	})
	operands := []string{
		`null`, `true`, `false`, `0`, `1`, `2`, `-1`, `1.5`, `""`, `"a"`, `"a,b"`, `"7"`, `"10.0.0.0/16"`, `tostring(null)`,
		`[]`, `["a"]`, `["b", "a", ""]`, `[1, 2]`, `[true, false]`, `["a", 1, null]`, `[["a"], []]`, `tolist(["a", "b"])`, `toset(["a"])`,
		`{}`, `{a = 1}`, `{a = "x", b = null}`, `{a = ["x"], b = ["x", "y"]}`, `tomap({a = "b"})`,
	}
	random, table := rand.New(rand.NewPCG(1, 2)), funcs.LanguageFunctions(".", funcs.EngineRelease{})
	var call func(depth int) string
	call = func(depth int) string {
		name := names[random.IntN(len(names))]
		args := make([]string, len(table[name].Params()))
		if table[name].VarParam() != nil {
			args = append(args, make([]string, random.IntN(3))...)
		}
		for i := range args {
			if args[i] = operands[random.IntN(len(operands))]; depth > 0 && random.IntN(5) == 0 {
				args[i] = call(depth - 1)
			}
		}
		return name + "(" + strings.Join(args, ", ") + ")"
	}
	calls := make([]string, 6000)
	for i := range calls {
		calls[i] = call(2)
	}
	if succeeded := compareWithConsole(t, calls); len(succeeded) < len(calls)/10 {
		t.Errorf("only %d calls gave a value to compare", len(succeeded))
	}
}

// compareWithConsole wants each expression to give the engine's value, or to fail as it does there.
// It returns those that gave a value.
func compareWithConsole(t *testing.T, exprs []string) (succeeded []string) {
	var ours, theirs strings.Builder
	for i, expr := range exprs {
		fmt.Fprintf(&ours, "locals { e%d = %s }\n", i, expr)
		fmt.Fprintf(&theirs, "try([jsonencode(%s)], []),\n", expr)
	}
	dir := writeFiles(t, t.TempDir(), filesToRead)
	program := compile(t, writeFiles(t, dir, map[string]string{"main.tf": ours.String()}), nil)
	writeFiles(t, dir, map[string]string{"main.tf": "locals {\nall = [\n" + theirs.String() + "]\n}\n"})
	output, err := tofu(t, dir, "nonsensitive(sensitive(base64encode(jsonencode(local.all))))", "console")
	must(t, err)
	text, err := base64.StdEncoding.DecodeString(strings.Trim(output, "\"\n"))
	must(t, err)
	var answers [][]string
	must(t, json.Unmarshal(text, &answers))

	run := program.NewEvaluator().StartEvaluation(eval.VariableDefaultValue)
	for i, expr := range exprs {
		outcome := run.Evaluate(program.Root.Objects[fmt.Sprintf("local.e%d", i)])
		switch value, failed := outcome.Visits[0].Value.Value, len(outcome.Failures) > 0; {
		case failed && len(answers[i]) > 0:
			t.Errorf("%s: the engine gives %s, we fail: %s", expr, answers[i][0], outcome.Failures[0].Detail)
		case failed:
		case len(answers[i]) == 0 && value.IsWhollyKnown():
			t.Errorf("%s: the engine fails, we give %#v", expr, value)
		case value.IsWhollyKnown():
			var want any
			must(t, json.Unmarshal([]byte(answers[i][0]), &want))
			if diff := cmp.Diff(want, plain(t, value)); diff != "" {
				t.Errorf("%s (-engine +ours):\n%s", expr, diff)
			}
			succeeded = append(succeeded, expr)
		}
	}
	return succeeded
}
