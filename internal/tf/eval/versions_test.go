package eval_test

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/tfwitness/tfwitness/internal/lab"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

func engineAt(dialect config.Dialect, version string) funcs.Engine {
	return funcs.Engine{Dialect: dialect, Version: func() string { return version }}
}

const nullObject = "(true ? null : { a = 1 })"

func TestNullArgumentsGoByTheEngine(t *testing.T) {
	for name, test := range map[string]struct {
		engine funcs.Engine
		fails  bool
	}{
		"Terraform 1.15":       {engineAt(config.Terraform, "1.15.5"), true},
		"Terraform 1.16 alpha": {engineAt(config.Terraform, "1.16.0-alpha1"), false},
		"OpenTofu 1.12":        {engineAt(config.OpenTofu, "1.12.3"), true},
		"OpenTofu 1.13":        {engineAt(config.OpenTofu, "1.13.0"), false},
		"no engine":            {engineAt(config.OpenTofu, ""), false},
	} {
		t.Run(name, func(t *testing.T) {
			for _, expr := range []string{`contains(["a"], null)`, `contains(["a"], tostring(null))`, "merge(" + nullObject + ")"} {
				if outcome, _ := evaluateLocal(t, test.engine, "locals { it = "+expr+" }"); (len(outcome.Failures) > 0) != test.fails {
					t.Errorf("%s: failures %v", expr, outcome.Failures)
				}
			}
		})
	}
}

func TestNullArgumentsAgreeWithBothPinnedEngines(t *testing.T) {
	for _, expr := range []string{
		`contains(["a"], null)`, `contains([], tostring(null))`, `contains([null], "a")`,
		"merge(" + nullObject + ")", "merge(" + nullObject + ", " + nullObject + ")", "merge(" + nullObject + ", { b = 2 })", "merge(" + nullObject + ", { a = 2 })", "merge(null)",
	} {
		for program, engine := range map[lab.Program]funcs.Engine{lab.Tofu: pinnedTofu, lab.Terraform: engineAt(config.Terraform, "1.15.5")} {
			said, err := runEngine(t, program, t.TempDir(), "can("+expr+")", "console")
			must(t, err)
			outcome, _ := evaluateLocal(t, engine, "locals { it = "+expr+" }")
			if works := strings.TrimSpace(said) == "true"; works != (len(outcome.Failures) == 0) {
				t.Errorf("%s: %s says can(...) is %s, and we fail with %v", expr, program, said, outcome.Failures)
			}
		}
	}
}

func TestTypesAndAssumptions(t *testing.T) {
	for name, test := range map[string]struct{ expr, want string }{
		"an output's type":            {`module.typed.it == toset([{ a = "x" }])`, "true"},
		"convert":                     {`convert(["b", "a", "b"], set(string))`, `["a", "b"]`},
		"convert fills in defaults":   {`convert({}, object({ a = optional(number, 1) })).a`, "1"},
		"convert refuses":             {`convert("a", number)`, "fails"},
		"issensitive is a bool":       {`issensitive("a") == null`, "false"},
		"assumenotnull refines":       {`assumenotnull(tostring(timestamp())) != null`, "true"},
		"assumenotnull refuses":       {`assumenotnull(tostring(null))`, "fails"},
		"assumeequal":                 {`assumeequal(timestamp(), "a")`, `"a"`},
		"assumeequal refuses":         {`assumeequal("b", "a")`, "fails"},
		"assumestringprefix refuses":  {`assumestringprefix("b", "arn:")`, "fails"},
		"assumelistlength refines":    {`length(assumelistlength(split(",", tostring(timestamp())), 2, 2))`, "2"},
		"assumemaplengthmax refuses":  {`assumemaplengthmax({ a = 1, b = 2 }, 1)`, "fails"},
		"assumesetlengthmin hands on": {`assumesetlengthmin(["a"], 1)`, `["a"]`},
	} {
		t.Run(name, func(t *testing.T) {
			outcome, _ := evaluateLocal(t, funcs.Engine{}, "module \"typed\" {\nsource = \"./typed\"\nv = [{}, {}]\n}\nlocals { it = "+test.expr+" }")
			if got := rendered(outcome); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}

func rendered(outcome eval.Outcome) string {
	switch value := outcome.Visits[0].Value.Value; {
	case len(outcome.Failures) > 0:
		return "fails"
	case !value.IsWhollyKnown():
		return "unknown"
	default:
		return string(hclwrite.TokensForValue(value).Bytes())
	}
}
