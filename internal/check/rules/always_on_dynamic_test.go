package rules_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
)

func TestAlwaysOnDynamic(t *testing.T) {
	module := func(forEach, days string) string {
		return `
			variable "on" {
			  type    = bool
			  default = true
			}
			locals { switch = var.on ? [1] : [0] }
			resource "test_server" "a" {
			  name = "a"
			  dynamic "backup" {
			    for_each = ` + forEach + `
			    content { days = ` + days + ` }
			  }
			}`
	}
	found := []string{"error always-on-dynamic test_server.a backup with on"}
	byEvaluation := []string{"warning always-on-dynamic test_server.a backup with on"}
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"one or zero":                     {Source: module(`var.on ? [1] : [0]`, "1"), Want: found},
		"through a local value":           {Source: module(`toset(local.switch)`, "1"), Want: found},
		"a list of the switch":            {Source: module(`[var.on]`, "1"), Want: found},
		"a condition in a list":           {Source: module(`[var.on ? "a" : ""]`, "1"), Want: found},
		"a for expression":                {Source: module(`[for n in (var.on ? [1] : [0]) : n]`, "1"), Want: found},
		"inside flatten":                  {Source: module(`flatten([var.on ? [1] : [0]])`, "1"), Want: byEvaluation},
		"compact keeps the word false":    {Source: module(`compact([var.on])`, "1"), Want: byEvaluation},
		"brackets around the conditional": {Source: module(`[var.on ? [1] : []]`, "length(backup.value)"), Want: byEvaluation},
		"compact drops the empty string":  {Source: module(`compact([var.on ? "a" : ""])`, "1")},
		"flatten drops the empty list":    {Source: module(`flatten([var.on ? [1] : []])`, "1")},
		"an empty branch":                 {Source: module(`var.on ? [0] : []`, "1")},
		"content uses the element":        {Source: module(`var.on ? [1] : [0]`, "backup.value")},
	})
}
