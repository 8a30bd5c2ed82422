package rules_test

import (
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
)

func TestOmittedCommonInput(t *testing.T) {
	tagged := func(labels ...string) string {
		source := variable("tags", "map(string)", "{}")
		for _, label := range labels {
			source += server(label, `tags = merge(var.tags, { Name = "a" })`)
		}
		return source
	}
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"one resource of five": {Source: tagged("a", "b", "c", "d") + server("e", ""), Want: []string{"warning input-ignored test_server.e tags with tags"}},
		"a child module": {
			Source: tagged("a", "b", "c", "d") + "module \"m\" { source = \"./m\" }\n-- m/main.tf --" + variable("tags", "map(string)", "{}"),
			Want:   []string{"warning input-ignored module.m tags with tags"},
		},
		"one of four":          {Source: tagged("a", "b", "c") + server("e", "")},
		"it has its own value": {Source: tagged("a", "b", "c", "d") + server("e", "tags = {}")},
	})
}

func TestDataSourceWithoutCommonInput(t *testing.T) {
	buckets := func(labels ...string) string {
		source := variable("region", "string", "null")
		for _, label := range labels {
			source += "resource \"test_bucket\" \"" + label + "\" { region = var.region }\n"
		}
		return source
	}
	const image = "data \"test_image\" \"i\" {}\n"
	tiers := variable("tier", "string", "null") + server("a", "tier = var.tier") + server("b", "tier = var.tier")
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"two resources get it": {Source: buckets("a", "b") + image, Want: []string{"warning input-ignored data.test_image.i region with region"}},
		"the variable's name ends in _id": {
			Source: strings.NewReplacer(`"region"`, `"region_id"`, "var.region", "var.region_id").Replace(buckets("a", "b")) + image,
			Want:   []string{"warning input-ignored data.test_image.i region with region_id"},
		},
		"one resource gets it":              {Source: buckets("a") + image},
		"the data source has it":            {Source: buckets("a", "b") + `data "test_image" "i" { region = var.region }`},
		"an argument that is only a filter": {Source: tiers + image},
	})
}
