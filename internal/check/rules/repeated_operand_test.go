package rules_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
)

func TestRepeatedOperand(t *testing.T) {
	public := func(expression string) string {
		return variable("a", "bool", "false") + variable("b", "bool", "false") + server("a", "public = "+expression+"\nnote = \"${var.a}${var.b}\"")
	}
	found := []string{"warning input-ignored test_server.a public"}
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"or":                       {Source: public("var.a || var.a"), Want: found},
		"further along a chain":    {Source: public("var.a && (var.b && var.a)"), Want: found},
		"in another layout":        {Source: public("(var.a==true) || var.a == true"), Want: found},
		"a comparison":             {Source: public("var.a != var.a"), Want: found},
		"both results":             {Source: public("var.b ? var.a : var.a"), Want: found},
		"coalesce":                 {Source: public("coalesce(var.a, var.a, false)"), Want: found},
		"anytrue":                  {Source: public("anytrue([var.a, var.b, var.a])"), Want: found},
		"different operands":       {Source: public("var.a || var.b")},
		"in two different chains":  {Source: public("var.a && var.b || var.a && !var.b")},
		"a sum":                    {Source: public("(var.a ? 1 : 0) + (var.a ? 1 : 0) > 1")},
		"a wait for another value": {Source: server("b", "") + public(`test_server.b.id == "" ? var.a : var.a`)},
	})
}
