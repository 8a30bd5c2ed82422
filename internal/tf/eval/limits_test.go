package eval_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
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
			"nested for expressions",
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
			}), eval.NoSchema)
			run := program.NewEvaluator().Run(eval.Defaults)
			outcome := run.Evaluate(program.Root.Objects["output.it"])
			if len(outcome.Failures) > 0 || outcome.Visits[0].Value.IsWhollyKnown() || !strings.Contains(run.Limit, test.want) {
				t.Errorf("failures %v, limit %q; want an unknown value and %q", outcome.Failures, run.Limit, test.want)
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
			if _, diags := eval.Compile(tree.Root, dir, eval.NoSchema); diags != nil {
				got = diags[0].Summary
			}
			if got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
