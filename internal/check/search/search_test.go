package search_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
)

func TestFindsTheInputs(t *testing.T) {
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"a clean module": {NoNotes: true, Source: `
			variable "on" {
			  default  = true
			  nullable = false
			}
			resource "test_server" "a" {
			  count = var.on ? 1 : 0
			  name  = "a"
			}
			output "id" { value = one(test_server.a[*].id) }`},
		"an index into a resource that is switched off": {Want: []string{"warning eval-error output.id with on"}, Source: `
			variable "on" { default = true }
			resource "test_server" "a" {
			  count = var.on ? 1 : 0
			  name  = "a"
			}
			output "id" { value = test_server.a[0].id }`},
		"two switches at once": {Want: []string{"warning conflict test_server.a public with open,private"}, Source: `
			variable "open" { default = false }
			variable "private" { default = false }
			resource "test_server" "a" {
			  name      = "a"
			  public    = var.open ? true : null
			  subnet_id = var.private ? "s" : null
			}`},
		"five switches at once": {Want: []string{"warning invalid-value test_server.a tier with a,b,c,d,e"}, Source: `
			variable "a" { default = false }
			variable "b" { default = false }
			variable "c" { default = false }
			variable "d" { default = false }
			variable "e" { default = false }
			resource "test_server" "a" {
			  count = var.a && var.b && var.c && var.d && var.e ? 1 : 0
			  name  = "a"
			  tier  = "warm"
			}`},
		"a value that a validation allows": {Want: []string{"warning invalid-value test_server.a tier with tier"}, Says: "got warm", Source: `
			variable "tier" {
			  default = "hot"
			  validation {
			    condition     = contains(["hot", "warm"], var.tier)
			    error_message = "No."
			  }
			}
			resource "test_server" "a" {
			  name = "a"
			  tier = var.tier
			}`},
		"a value that a pattern allows": {Want: []string{"warning invalid-value test_server.a tier with tier"}, Source: `
			variable "tier" {
			  default = "hot"
			  validation {
			    condition     = can(regex("^(hot|warm)$", var.tier))
			    error_message = "No."
			  }
			}
			resource "test_server" "a" {
			  name = "a"
			  tier = var.tier
			}`},
		"a value that the description lists": {Want: []string{"warning invalid-value test_server.a tier with tier"}, Source: `
			variable "tier" {
			  description = "Valid values are 'hot' and 'Cold'."
			  default     = "hot"
			}
			resource "test_server" "a" {
			  name = "a"
			  tier = var.tier
			}`},
		"an attribute's default in a dynamic block": {Want: []string{"warning invalid-value test_server.a rule.action with rules"}, Source: `
			variable "rules" {
			  type    = list(object({ port = number, action = optional(string, "drop") }))
			  default = []
			}
			resource "test_server" "a" {
			  name = "a"
			  dynamic "rule" {
			    for_each = var.rules
			    content {
			      port   = rule.value.port
			      action = rule.value.action
			    }
			  }
			}`},
		"an optional attribute in a template": {Want: []string{"warning eval-error test_server.a note with servers"}, Source: `
			variable "servers" {
			  type    = map(object({ team = optional(string) }))
			  default = {}
			}
			resource "test_server" "a" {
			  for_each = { for name, server in var.servers : name => server }
			  name     = each.key
			  note     = "for ${each.value.team}"
			}`},
		"inside a child module": {Want: []string{"warning invalid-value module.m.test_server.a tier with cheap"}, Source: `
			variable "cheap" { default = false }
			module "m" {
			  source   = "./m"
			  for_each = toset(["a"])
			  tier     = var.cheap ? "frozen" : "hot"
			}
			output "ids" { value = [for m in module.m : m.id] }
-- m/main.tf --
			variable "tier" { type = string }
			resource "test_server" "a" {
			  name = "a"
			  tier = var.tier
			}
			output "id" { value = test_server.a.id }`},
		"too many blocks": {Want: []string{"warning invalid-value test_server.a backup with weekly"}, Says: "No more than 1", Source: `
			variable "weekly" { default = false }
			resource "test_server" "a" {
			  name = "a"
			  backup { days = 1 }
			  dynamic "backup" {
			    for_each = var.weekly ? [7] : []
			    content { days = backup.value }
			  }
			}`},
		"a required block that is absent": {Want: []string{"error missing-required test_queue.a target"}, Source: `resource "test_queue" "a" {}`},
		"inputs that a precondition refuses are no finding": {Source: `
			variable "open" { default = false }
			resource "test_server" "a" {
			  name      = "a"
			  subnet_id = "s"
			  public    = var.open ? true : null
			  lifecycle {
			    precondition {
			      condition     = !var.open
			      error_message = "No."
			    }
			  }
			}`},
		"the companion that a validation asks for": {Want: []string{"warning invalid-value test_server.a tier with on,team"}, Source: `
			variable "team" {
			  type    = string
			  default = null
			}
			variable "on" {
			  default = false
			  validation {
			    condition     = !var.on || var.team != null
			    error_message = "No."
			  }
			}
			resource "test_server" "a" {
			  name = "a"
			  tier = var.on ? "warm" : null
			}`},
		"the user's own value": {Want: []string{"warning invalid-value test_server.a tier with tiers"}, Says: "got mine", Source: `
			variable "tiers" { default = ["hot"] }
			resource "test_server" "a" {
			  count = length(var.tiers)
			  name  = "a"
			  tier  = var.tiers[count.index]
			}
-- prod.tfvars --
			tiers = ["hot", "mine", "cold"]`},
		"an example's value": {Want: []string{"warning invalid-value test_server.a tier with tier"}, Says: "got shown", Source: `
			variable "tier" { default = "hot" }
			resource "test_server" "a" {
			  name = "a"
			  tier = var.tier
			}
-- examples/simple/main.tf --
			module "it" {
			  source = "../.."
			  tier   = "shown"
			}`},
	})
}

func TestStart(t *testing.T) {
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"a required variable gets a value that its validation accepts": {Want: []string{"error invalid-value test_server.a tier with id"}, Source: `
			variable "id" {
			  type = string
			  validation {
			    condition     = startswith(var.id, "i-") && length(var.id) <= 12
			    error_message = "No."
			  }
			}
			resource "test_server" "a" {
			  name = var.id
			  tier = "warm"
			}`},
		"a validation that fails on its own default": {Want: []string{"error eval-error var.tier"}, Source: `
			variable "tier" {
			  type    = string
			  default = null
			  validation {
			    condition     = length(var.tier) > 0
			    error_message = "No."
			  }
			}
			output "tier" { value = var.tier }`},
		"a validation that nothing meets": {Says: "nothing was checked", Source: `
			variable "key" {
			  validation {
			    condition     = md5(var.key) == "0"
			    error_message = "No."
			  }
			}
			output "key" { value = var.key }`},
	})
}
