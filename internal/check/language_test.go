package check_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
	"github.com/tfwitness/tfwitness/internal/finding"
)

func TestAnActionIsEvaluated(t *testing.T) {
	const hook = "variable \"hook\" {\ntype = object({ url = string })\ndefault = null\n}\n"
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"the defaults break it": {
			Source: hook + "action \"test_call\" \"a\" {\nconfig { url = var.hook.url }\n}",
			Want:   []string{"error eval-error action.test_call.a url"},
		},
		"its count guards it": {
			Source: hook + "action \"test_call\" \"a\" {\ncount = var.hook == null ? 0 : 1\nconfig { url = var.hook.url }\n}",
		},
	})
}

func TestAVariableThatChoosesASourceKeepsItsValue(t *testing.T) {
	// init was given "large", whose output is a list.
	module := func(flavour, argument string) string {
		return `variable "flavour" { default = "` + flavour + `" }
locals { folder = "./${var.flavour}" }
module "m" { source = local.folder }
resource "test_server" "a" {
  name = "a"
  ` + argument + `
  dynamic "rule" {
    for_each = var.flavour == "medium" ? [1] : []
    content { port = var.port }
  }
}
variable "port" { default = 1 }
-- large/main.tf --
output "sizes" { value = [8] }
-- .terraform/modules/modules.json --
{"Modules": [{"Key": "m", "Source": "./large", "Dir": "large"}]}
`
	}
	const either = `size = var.flavour == "small" ? module.m.size : module.m.sizes[0]`
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"each value fits its own module": {Source: module("large", either), NoNotes: true},
		"init was given another value":   {Source: module("small", either), NoNotes: true, Says: "module.m: checked as init installed it"},
		"the installed module's value fails": {
			Source: module("large", `size = var.flavour == "large" ? module.m.sizes[1] : 1`),
			Want:   []string{"error eval-error test_server.a size"},
		},
	})
}

func TestAFindingNamesItsRule(t *testing.T) {
	findings := checktest.CheckModuleAndGroupFindings(t, checktest.OptionsForModuleSource(t, `variable "size" { default = 1 }`)).Findings
	if len(findings) != 1 || findings[0].Rule != finding.RuleUnusedInput {
		t.Errorf("got %+v", findings)
	}
}
