package compare_test

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

func checkedSchema() *protocol.BlockSchema {
	inner := func() *protocol.BlockSchema {
		return protocol.NewBlockSchema(
			&protocol.AttributeOrBlockSchema{Name: "port", Type: cty.Number, Optional: true},
			&protocol.AttributeOrBlockSchema{Name: "serial", Type: cty.String, Computed: true},
		)
	}
	return protocol.NewBlockSchema(
		&protocol.AttributeOrBlockSchema{Name: "label", Type: cty.String, Optional: true},
		&protocol.AttributeOrBlockSchema{Name: "zone", Type: cty.String, Optional: true, Computed: true},
		&protocol.AttributeOrBlockSchema{Name: "key", Type: cty.String, Optional: true, WriteOnly: true},
		&protocol.AttributeOrBlockSchema{Name: "tags", Type: cty.Map(cty.String), Optional: true},
		&protocol.AttributeOrBlockSchema{Name: "groups", Type: cty.Set(cty.String), Optional: true},
		&protocol.AttributeOrBlockSchema{Name: "limit", Optional: true, Nesting: protocol.NestSingle, Nested: inner()},
		&protocol.AttributeOrBlockSchema{Name: "peers", Optional: true, Nesting: protocol.NestSet, Nested: inner()},
		&protocol.AttributeOrBlockSchema{Name: "rule", IsBlock: true, Nesting: protocol.NestList, Nested: inner()},
		&protocol.AttributeOrBlockSchema{Name: "route", IsBlock: true, Nesting: protocol.NestSet, Nested: inner()},
	)
}

// namesAlong joins the fields that each path passes through.
func namesAlong(schema *protocol.BlockSchema, paths []cty.Path) string {
	var names []string
	for _, path := range paths {
		for _, field := range schema.FieldsAlongPath(path) {
			names = append(names, field.Name)
		}
	}
	return strings.Join(names, ".")
}

func TestInvalidInPlan(t *testing.T) {
	schema := checkedSchema()
	for _, test := range []struct{ about, prior, config, planned, want string }{
		{"as configured", `{}`, `{ label = "a" }`, `{ label = "a" }`, ""},
		{"the old value for a new one", `{ label = "A" }`, `{ label = "a" }`, `{ label = "A" }`, ""},
		{"a third value", `{ label = "A" }`, `{ label = "a" }`, `{ label = "b" }`, "label"},
		{"the old value for none", `{ label = "a" }`, `{}`, `{ label = "a" }`, "label"},
		{"the old value of a computed attribute", `{ zone = "a" }`, `{}`, `{ zone = "a" }`, ""},
		{"unknown for a configured value", `{}`, `{ zone = "a" }`, `{ zone = unknown }`, "zone"},
		{"null for an empty value", `{}`, `{ label = "" }`, `{}`, "label"},
		{"null for a write-only value", `{}`, `{ key = "k" }`, `{}`, ""},
		{"a computed part of a nested attribute", `{}`, `{ limit = { port = 1 } }`, `{ limit = { port = 1, serial = unknown } }`, ""},
		{"a changed part of a nested attribute", `{}`, `{ limit = { port = 1 } }`, `{ limit = { port = 2 } }`, "limit.port"},
		{"a nested attribute that is not configured", `{}`, `{}`, `{ limit = { port = 2 } }`, "limit"},
		{"a changed block", `{}`, `{ rule = [{ port = 1 }] }`, `{ rule = [{ port = 2 }] }`, "rule.port"},
		{"a block keeps its old value", `{ rule = [{ port = 2 }] }`, `{ rule = [{ port = 1 }] }`, `{ rule = [{ port = 2 }] }`, ""},
		{"a removed block stays", `{ rule = [{ port = 1 }] }`, `{}`, `{ rule = [{ port = 1 }] }`, "rule"},
		{"sets of blocks are not compared", `{}`, `{ route = [{ port = 1 }] }`, `{ route = [{ port = 2 }, { port = 3 }] }`, ""},
		{"a nested set of the same size", `{}`, `{ peers = [{ port = 1 }] }`, `{ peers = [{ port = 2 }] }`, ""},
		{"a nested set that grows", `{}`, `{ peers = [{ port = 1 }] }`, `{ peers = [{ port = 1 }, { port = 2 }] }`, "peers"},
	} {
		prior := providertest.ObjectFromHCL(schema, test.prior)
		config := providertest.ObjectFromHCL(schema, test.config)
		planned := providertest.ObjectFromHCL(schema, test.planned)
		if got := namesAlong(schema, compare.InvalidPathsInPlan(schema, prior, config, planned)); got != test.want {
			t.Errorf("%s: got %q, want %q", test.about, got, test.want)
		}
	}
}

func TestInconsistentInResult(t *testing.T) {
	schema := checkedSchema()
	for _, test := range []struct{ about, planned, result, want string }{
		{"as planned", `{ label = "a", tags = {} }`, `{ label = "a", tags = {} }`, ""},
		{"a value for an unknown one", `{ zone = unknown }`, `{ zone = "a" }`, ""},
		{"null for an unknown value", `{ zone = unknown }`, `{}`, ""},
		{"another value", `{ label = "a" }`, `{ label = "A" }`, "label"},
		{"null for an empty string", `{ label = "" }`, `{}`, "label"},
		{"an empty map for null", `{}`, `{ tags = {} }`, "tags"},
		{"another key", `{ tags = { a = "1" } }`, `{ tags = { b = "1" } }`, "tags"},
		{"a block vanishes", `{ rule = [{ port = 1 }] }`, `{}`, "rule"},
		{"a block changes", `{ rule = [{ port = 1 }] }`, `{ rule = [{ port = 2 }] }`, "rule.port"},
		{"unknown elements turn out equal", `{ groups = ["a", unknown] }`, `{ groups = ["a"] }`, ""},
		{"a set grows", `{ groups = [unknown] }`, `{ groups = ["a", "b"] }`, "groups"},
		{"a set loses an element", `{ groups = ["a", "b"] }`, `{ groups = ["a"] }`, "groups"},
		{"a block in a set is completed", `{ route = [{ port = 1, serial = unknown }] }`, `{ route = [{ port = 1, serial = "s" }] }`, ""},
		{"a block in a set changes", `{ route = [{ port = 1, serial = unknown }] }`, `{ route = [{ port = 2, serial = "s" }] }`, "route"},
	} {
		planned := providertest.ObjectFromHCL(schema, test.planned)
		result := providertest.ObjectFromHCL(schema, test.result)
		if got := namesAlong(schema, compare.InconsistentPathsAfterApply(schema, planned, result)); got != test.want {
			t.Errorf("%s: got %q, want %q", test.about, got, test.want)
		}
	}
}

func TestAResultMustFitWhatThePlanSaysOfAnUnknownValue(t *testing.T) {
	schema := checkedSchema()
	empty := providertest.ObjectFromHCL(schema, `{}`)
	planned := providertest.WithAttribute(empty, "zone", cty.UnknownVal(cty.String).RefineNotNull())
	if got := namesAlong(schema, compare.InconsistentPathsAfterApply(schema, planned, empty)); got != "zone" {
		t.Errorf("got %q", got)
	}
}
