package client_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
)

func TestPlan(t *testing.T) {
	schema := providertest.Thing()
	provider := providertest.New(map[string]providertest.Resource{"thing": {Schema: schema, ForceNew: []string{"zone"}}})
	const prior = `{ id = "a", name = "a", zone = "east", size = 1, account = "chosen" }`
	for name, test := range map[string]struct {
		config   string
		ignored  []cty.Path
		planned  string
		replaces bool
	}{
		"a computed value is kept": {config: `{ name = "a", zone = "east", size = 2 }`, planned: `{ id = "a", name = "a", zone = "east", size = 2, account = "chosen" }`},
		"a replacement":            {config: `{ name = "a", zone = "west", size = 1 }`, planned: `{ id = "a", name = "a", zone = "west", size = 1, account = "chosen" }`, replaces: true},
		"an ignored argument":      {config: `{ name = "a", zone = "west", size = 1 }`, ignored: []cty.Path{cty.GetAttrPath("zone")}, planned: prior},
	} {
		plan, err := provider.Client().Plan(t.Context(), client.ResourceState{Type: "thing", Value: providertest.Object(schema, prior)}, providertest.Object(schema, test.config), test.ignored)
		if err != nil || !plan.Planned.RawEquals(providertest.Object(schema, test.planned)) || len(plan.Replace) > 0 != test.replaces {
			t.Errorf("%s: got %#v, %v", name, plan, err)
		}
	}
}

func TestPlanNullsEmptyComputedBlocks(t *testing.T) {
	schema := protocol.NewBlock(&protocol.Field{
		Name: "rule", IsBlock: true, Computed: true, Nesting: protocol.NestList,
		Nested: protocol.NewBlock(&protocol.Field{Name: "port", Type: cty.Number, Optional: true, Computed: true}),
	})
	prior := providertest.Object(schema, `{ rule = [{ port = 80 }] }`)
	provider := providertest.New(map[string]providertest.Resource{"thing": {Schema: schema}})
	plan, err := provider.Client().Plan(t.Context(), client.ResourceState{Type: "thing", Value: prior}, providertest.Object(schema, `{}`), nil)
	if err != nil || !plan.Planned.RawEquals(prior) {
		t.Errorf("the provider's own blocks were not kept: %#v, %v", plan.Planned, err)
	}
}

func TestReadAndValidate(t *testing.T) {
	schema := providertest.Thing()
	provider := providertest.New(map[string]providertest.Resource{
		"thing": {Schema: schema, Validate: func(config cty.Value) []*pb.Diagnostic {
			return []*pb.Diagnostic{providertest.Error(cty.GetAttrPath("name"), "Bad name", config.GetAttr("name").AsString())}
		}},
		"locked": {Schema: schema, Read: func(cty.Value) (cty.Value, error) { return cty.NilVal, errors.New("forbidden") }},
	})
	object := providertest.Object(schema, `{ name = "a" }`)
	if read, err := provider.Client().Read(t.Context(), client.ResourceState{Type: "thing", Value: object}); err != nil || !read.Value.IsNull() {
		t.Errorf("an object that is gone: %#v, %v", read.Value, err)
	}
	provider.Put("locked", "a", object)
	if _, err := provider.Client().Read(t.Context(), client.ResourceState{Type: "locked", Value: object}); err == nil || !strings.Contains(err.Error(), "forbidden") {
		t.Errorf("a refused read: %v", err)
	}
	diagnostics, err := provider.Client().Validate(t.Context(), protocol.Managed, "thing", object)
	if err != nil || len(diagnostics) != 1 || protocol.DiagnosticText(diagnostics[0]) != "Bad name: a" || !protocol.DiagnosticPath(diagnostics[0]).Equals(cty.GetAttrPath("name")) {
		t.Errorf("got %v, %v", diagnostics, err)
	}
	if _, err := provider.Client().Validate(t.Context(), protocol.Managed, "other", object); !errors.Is(err, protocol.ErrNoSchema) {
		t.Errorf("an unknown type: %v", err)
	}
}
