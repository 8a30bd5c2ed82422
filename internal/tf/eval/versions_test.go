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

func engineAt(dialect config.Dialect, version string) funcs.EngineRelease {
	return funcs.EngineRelease{Dialect: dialect, Version: func() string { return version }}
}

const nullObject = "(true ? null : { a = 1 })"

func TestNullArgumentsGoByTheEngine(t *testing.T) {
	for name, test := range map[string]struct {
		engine funcs.EngineRelease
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
		for program, engine := range map[lab.InstallableProgram]funcs.EngineRelease{lab.Tofu: pinnedTofu, lab.Terraform: engineAt(config.Terraform, "1.15.5")} {
			said, err := runEngine(t, program, t.TempDir(), "can("+expr+")", "console")
			must(t, err)
			outcome, _ := evaluateLocal(t, engine, "locals { it = "+expr+" }")
			if works := strings.TrimSpace(said) == "true"; works != (len(outcome.Failures) == 0) {
				t.Errorf("%s: %s says can(...) is %s, and we fail with %v", expr, program, said, outcome.Failures)
			}
		}
	}
}

const mergeOfList = `yamldecode("a: &a {x: 1}\nb:\n  <<: [*a]\n").b.x`

const guardInTemplate = `templatestring("is $${true || [][0]}", {})`

func TestOtherDifferencesGoByTheEngine(t *testing.T) {
	terraform := func(version string) funcs.EngineRelease { return engineAt(config.Terraform, version) }
	openTofu := func(version string) funcs.EngineRelease { return engineAt(config.OpenTofu, version) }
	for name, test := range map[string]struct {
		engine funcs.EngineRelease
		expr   string
		want   string
	}{
		"a fraction's sign in Terraform 1.16": {terraform("1.16.0"), "signum(1.5)", "fails"},
		"a fraction's sign in Terraform 1.17": {terraform("1.17.0"), "signum(1.5)", "1"},
		"a whole number's sign":               {terraform("1.16.0"), "signum(-3)", "-1"},
		"a merged list in OpenTofu 1.11":      {openTofu("1.11.5"), mergeOfList, "fails"},
		"a merged list in OpenTofu 1.12":      {openTofu("1.12.0"), mergeOfList, "1"},
		"a negative subnet in OpenTofu 1.12":  {openTofu("1.12.6"), `cidrsubnet("10.0.0.0/16", 8, -1)`, "unknown"},
		"a negative subnet in OpenTofu 1.13":  {openTofu("1.13.0"), `cidrsubnet("10.0.0.0/16", 8, -1)`, "fails"},
		"a negative subnet in Terraform":      {terraform("1.17.0"), `cidrsubnet("10.0.0.0/16", 8, -1)`, "unknown"},
		"a negative subnet with no engine":    {openTofu(""), `cidrsubnet("10.0.0.0/16", 8, -1)`, "unknown"},
		"urldecode in OpenTofu":               {openTofu("1.11.5"), `urldecode("a")`, `"a"`},
		"urldecode in Terraform":              {terraform("1.15.5"), `urldecode(timestamp())`, "fails"},
		"urldecode in Terraform, within try":  {terraform("1.15.5"), `try(urldecode("a"), "b")`, `"b"`},
		"a guard in Terraform 1.11":           {terraform("1.11.4"), "true || [][0]", "fails"},
		"a guard in Terraform 1.12":           {terraform("1.12.0"), "true || [][0]", "true"},
		"a guard in OpenTofu 1.9":             {openTofu("1.9.1"), "false && [][0]", "fails"},
		"a guard in OpenTofu 1.10":            {openTofu("1.10.0"), "false && [][0]", "false"},
		"a template's guard in OpenTofu 1.9":  {openTofu("1.9.1"), guardInTemplate, "fails"},
		"a template's guard in OpenTofu 1.10": {openTofu("1.10.0"), guardInTemplate, `"is true"`},
		"a guard with no engine":              {openTofu(""), "false && [][0]", "false"},
	} {
		t.Run(name, func(t *testing.T) {
			outcome, _ := evaluateLocal(t, test.engine, "locals { it = "+test.expr+" }")
			if got := rendered(outcome); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}

func TestOtherDifferencesAgreeWithThePinnedEngines(t *testing.T) {
	exprs := []string{
		"signum(1.5)", mergeOfList, `cidrsubnet("10.0.0.0/16", 8, -1)`, `urldecode("a")`, `cidrcontains("10.0.0.0/8", "10.0.0.1")`,
		`base64gunzip(base64gzip("a"))`, "true || [][0]", "[][0] && false", "false && null", "true && null",
	}
	for program, engine := range map[lab.InstallableProgram]funcs.EngineRelease{
		lab.Tofu: pinnedTofu, lab.Tofu19: engineAt(config.OpenTofu, "1.9.1"), lab.Terraform: engineAt(config.Terraform, "1.15.5"),
	} {
		said, err := runEngine(t, program, t.TempDir(), `join(" ", [can(`+strings.Join(exprs, "), can(")+")])", "console")
		must(t, err)
		answers := strings.Fields(strings.Trim(said, "\"\n"))
		for i, expr := range exprs {
			outcome, _ := evaluateLocal(t, engine, "locals { it = "+expr+" }")
			if works := answers[i] == "true"; works != (len(outcome.Failures) == 0) {
				t.Errorf("%s: %s says can(...) is %s, and we fail with %v", expr, program, answers[i], outcome.Failures)
			}
		}
	}
}

func TestAGuardInATemplateAgreesWithThePinnedEngines(t *testing.T) {
	for program, engine := range map[lab.InstallableProgram]funcs.EngineRelease{lab.Tofu: pinnedTofu, lab.Tofu19: engineAt(config.OpenTofu, "1.9.1")} {
		said, err := runEngine(t, program, t.TempDir(), "can("+guardInTemplate+")", "console")
		must(t, err)
		outcome, _ := evaluateLocal(t, engine, "locals { it = "+guardInTemplate+" }")
		if works := strings.TrimSpace(said) == "true"; works != (len(outcome.Failures) == 0) {
			t.Errorf("%s says can(...) is %s, and we fail with %v", program, said, outcome.Failures)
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
			outcome, _ := evaluateLocal(t, funcs.EngineRelease{}, "module \"typed\" {\nsource = \"./typed\"\nv = [{}, {}]\n}\nlocals { it = "+test.expr+" }")
			if got := rendered(outcome); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}

func rendered(outcome eval.DeclarationEvaluationResult) string {
	switch value := outcome.Visits[0].Value.Value; {
	case len(outcome.Failures) > 0:
		return "fails"
	case !value.IsWhollyKnown():
		return "unknown"
	default:
		return string(hclwrite.TokensForValue(value).Bytes())
	}
}
