package eval_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

func TestWhatIsTooBigIsUnknownAndSaysWhy(t *testing.T) {
	doubling := `locals { s0 = "0123456789abcdef" }`
	for i := range 60 {
		doubling += fmt.Sprintf("\nlocals { s%d = \"${local.s%d}${local.s%d}\" }", i+1, i, i)
	}
	for name, test := range map[string]struct{ source, want string }{
		"count": {
			"resource \"a_b\" \"c\" { count = 1e12 }\noutput \"it\" { value = a_b.c[5].id }",
			"limit of 1000 instances at main.tf:1",
		},
		"nested loops": {
			"locals { r = range(1000) }\noutput \"it\" { value = [for a in local.r : [for b in local.r : [for c in local.r : 1]]] }",
			"builds more than the limit",
		},
		"doubling": {doubling + "\noutput \"it\" { value = local.s60 }", "a value is past the limit"},
		"nested modules": {
			"module \"a\" {\nsource = \"./a\"\ncount = 1000\n}\noutput \"it\" { value = module.a[*].it }",
			"expands past the limit",
		},
	} {
		t.Run(name, func(t *testing.T) {
			program := compile(t, writeFiles(t, t.TempDir(), map[string]string{
				"main.tf":     test.source,
				"a/main.tf":   "module \"b\" {\nsource = \"./b\"\ncount = 1000\n}\noutput \"it\" { value = module.b[*].it }",
				"a/b/main.tf": "resource \"a_b\" \"c\" { count = 1000 }\noutput \"it\" { value = length(a_b.c) }",
			}), nil)
			run := program.NewEvaluator().StartEvaluation(eval.VariableDefaultValue)
			outcome := run.Evaluate(program.Root.Objects["output.it"])
			if len(outcome.Failures) > 0 || outcome.Visits[0].Value.IsWhollyKnown() || !strings.Contains(run.Limit, test.want) {
				t.Errorf("failures %v, limit %q; want an unknown value and %q", outcome.Failures, run.Limit, test.want)
			}
		})
	}
}

func TestNoFunctionOrOperatorBuildsAValuePastTheLimit(t *testing.T) {
	const prelude = `locals {
	  r    = range(1000)
	  text = format("%1000000s", "a")
	  list = flatten([for i in range(9) : local.r])
	}`
	laughs, sharing := "a0: &a0 [x, x]\\n", "v60"
	for i := range 60 {
		laughs += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\\n", i+1, i+1, i, i)
		sharing = fmt.Sprintf("[for v%d in [[v%d, v%d]] : %s]", 60-i, 59-i, 59-i, sharing)
	}
	for name, expr := range map[string]string{
		"indent":                 `indent(9999999999, "x\ny")`,
		"format's width":         `format("%9999999999s", "x")`,
		"format's precision":     `format("%.9999999999f", 1)`,
		"format's repeats":       `format(replace(format("%9000s", ""), " ", "%[1]s"), local.text)`,
		"format of a number":     `format("%d", "1e99999999")`,
		"formatlist":             `formatlist("%s%s", local.list, local.text)`,
		"join":                   `join(local.text, local.list)`,
		"replace":                `replace(local.text, " ", local.text)`,
		"replace by pattern":     `replace(local.text, "/ /", local.text)`,
		"split":                  `split("", local.text)`,
		"regexall":               `regexall(".", local.text)`,
		"setproduct":             `setproduct(local.r, local.r, local.r)`,
		"distinct":               `distinct(local.list)`,
		"yamldecode":             `yamldecode("` + laughs + `")`,
		"nested encodings":       strings.Repeat("base64encode(", 90) + "local.text" + strings.Repeat(")", 90),
		"a loop of large values": `jsonencode([for i in local.list : local.text])`,
		"a template's loop":      `"%{for i in local.list}${local.text}%{endfor}"`,
		"a rendered template":    `templatestring("%%{for i in l}$${t}%%{endfor}", { l = local.list, t = local.text })`,
		"many mentions":          `"` + strings.Repeat("${local.text}", 5000) + `"`,
		"shared structure":       "[for v0 in [1] : " + sharing + "]",
		"a literal number":       `"a${1e99999999}"`,
		"a number from text":     `"1e99999999" % 7`,
		"a power":                `tostring(1e4000 * 1e4000)`,
		"hidden by try":          `try(indent(9999999999, "x\ny"), "small")`,
	} {
		t.Run(name, func(t *testing.T) {
			outcome, limit := evaluateLocal(t, funcs.EngineRelease{}, prelude+"\nlocals { it = "+expr+" }")
			if len(outcome.Failures) > 0 || outcome.Visits[0].Value.IsKnown() || !strings.Contains(limit, "limit of") {
				t.Errorf("failures %v, limit %q; want an unknown value and a limit", outcome.Failures, limit)
			}
		})
	}
}

func TestCycles(t *testing.T) {
	for name, test := range map[string]struct{ source, want string }{
		"locals":                   {"locals {\na = local.b\nb = local.a\n}", "Cycle: local.a, local.b"},
		"own output":               {"module \"m\" {\nsource = \"./m\"\nfirst = module.m.first\n}", "Cycle: module.m.var.first, module.m.output.first"},
		"own count":                {"module \"m\" {\nsource = \"./m\"\ncount = length(module.m)\n}", "Cycle: module.m"},
		"other output is no cycle": {"module \"m\" {\nsource = \"./m\"\nfirst = module.m.second\n}", ""},
	} {
		t.Run(name, func(t *testing.T) {
			dir := writeFiles(t, t.TempDir(), map[string]string{
				"main.tf":   test.source,
				"m/main.tf": "variable \"first\" { default = 1 }\noutput \"first\" { value = var.first }\noutput \"second\" { value = 2 }",
			})
			tree, _ := config.LoadDir(dir, ".terraform", config.OpenTofu)
			got := ""
			if _, diags := eval.Compile(tree.Root, eval.CompileOptions{Dir: dir}); diags != nil {
				got = diags[0].Summary
			}
			if got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
