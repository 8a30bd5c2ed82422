package argument_test

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

func valuesOf(field protocol.AttributeOrBlockSchema) (*argument.TestValueGenerator, *argument.Argument) {
	field.Optional = true
	header := &protocol.AttributeOrBlockSchema{
		Name:     "header",
		IsBlock:  true,
		MinItems: 1,
		Nesting:  protocol.NestList,
		Nested:   protocol.NewBlockSchema(&protocol.AttributeOrBlockSchema{Name: "name", Type: cty.String, Optional: true}),
	}
	tree := argument.NewTree(
		"test_thing",
		protocol.NewBlockSchema(&field, header, &protocol.AttributeOrBlockSchema{Name: "quota", Type: cty.Map(cty.String), Optional: true}),
	)
	fromConfig := argument.TestValuesFromUserConfig{References: []argument.ObjectIDOrName{{Type: "test_group", Attribute: "id", Text: "g-17"}}}
	fromConfig.SafeValue = func(_ *argument.Argument, value cty.Value) (cty.Value, bool) { return value, true }
	return argument.NewTestValueGenerator(tree, fromConfig, func(text string) bool { return text == "hunter2" }), tree.ArgumentNamed(field.Name)
}

func firstLeaf(value cty.Value) string {
	for _, leaf := range compare.PrimitiveLeaves(value) {
		return compare.PrimitiveAsString(leaf)
	}
	return ""
}

func TestTheLikeliestValue(t *testing.T) {
	for _, test := range []struct {
		name, description, refusal, want string
		t                                cty.Type
	}{
		{name: "tier", description: "Valid values are `gold` and `silver`.", t: cty.String, want: "gold"},
		{name: "tier", description: "The sort of token, service or batch", t: cty.String, want: "service"},
		{name: "tier", refusal: `expected tier to be one of ["hunter2" "gold"], got x`, t: cty.String, want: "gold"},
		{name: "tier", refusal: "tier must be one of low, mid or high", t: cty.Set(cty.String), want: "low"},
		{name: "size", refusal: "expected size to be in the range (16 - 64), got 2", t: cty.Number, want: "16"},
		{name: "tier", description: "Known tiers: see below. Valid tiers ard `gold` and `silver`.", t: cty.String, want: "gold"},
		{name: "source_field", refusal: `supported values: "example.com", "quota.disk"`, t: cty.String, want: "quota.disk"},
		{name: "source_field", refusal: `supported values: "other.disk", "all"`, t: cty.String, want: "all"},
		{name: "source", refusal: `supported values: "quota.disk", "all"`, t: cty.String, want: "all"},
		{name: "field_path", t: cty.String, want: "header.name"},
		{name: "except", t: cty.List(cty.String), want: "127.0.1.0/28"},
		{name: "max_ttl", t: cty.String, want: "45s"},
		{name: "member_group_ids", t: cty.List(cty.String), want: "g-17"},
		{name: "bound_cidrs", t: cty.List(cty.String), want: "127.0.1.0/24"},
		{name: "tune", t: cty.List(cty.Object(map[string]cty.Type{"port": cty.Number})), want: "8081"},
	} {
		values, a := valuesOf(protocol.AttributeOrBlockSchema{Name: test.name, Type: test.t, Description: test.description})
		if test.refusal != "" {
			values.MoveToNextValueAfterRejection(a, test.refusal)
		}
		if got := firstLeaf(values.ValueToTryForArgument(a)); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestNoValueLeadsToAnotherHost(t *testing.T) {
	const offer = `Must be one of "https://api.example.com", "example.com", "quota.internal", "192.0.2.1" or "intranet". It is no field path.`
	for _, name := range []string{"webhook_url", "host", "server_address", "contact_email", "target"} {
		values, a := valuesOf(protocol.AttributeOrBlockSchema{Name: name, Type: cty.String, Description: offer})
		for more := true; more; more = values.MoveToNextValueAfterRejection(a, offer) {
			text := values.ValueToTryForArgument(a).AsString()
			isSafe := strings.Contains(text, ".invalid") || strings.HasPrefix(text, "127.") || text == "localhost" ||
				name == "target" && !strings.Contains(text, ".")
			if !isSafe {
				t.Errorf("%s = %q", name, text)
			}
		}
	}
}
