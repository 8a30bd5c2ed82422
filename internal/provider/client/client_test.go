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
	schema := providertest.SampleResourceSchema()
	provider := providertest.New(map[string]providertest.FakeResourceType{"thing": {Schema: schema, ForceNew: []string{"zone"}}})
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
		plan, err := provider.Client().Plan(
			t.Context(),
			client.ResourceState{Type: "thing", Value: providertest.ObjectFromHCL(schema, prior)},
			providertest.ObjectFromHCL(schema, test.config),
			test.ignored,
		)
		if err != nil || !plan.Planned.RawEquals(providertest.ObjectFromHCL(schema, test.planned)) || len(plan.Replace) > 0 != test.replaces {
			t.Errorf("%s: got %#v, %v", name, plan, err)
		}
	}
}

func TestPlanNullsEmptyComputedBlocks(t *testing.T) {
	schema := protocol.NewBlockSchema(&protocol.AttributeOrBlockSchema{
		Name: "rule", IsBlock: true, Computed: true, Nesting: protocol.NestList,
		Nested: protocol.NewBlockSchema(&protocol.AttributeOrBlockSchema{Name: "port", Type: cty.Number, Optional: true, Computed: true}),
	})
	prior := providertest.ObjectFromHCL(schema, `{ rule = [{ port = 80 }] }`)
	provider := providertest.New(map[string]providertest.FakeResourceType{"thing": {Schema: schema}})
	plan, err := provider.Client().Plan(t.Context(), client.ResourceState{Type: "thing", Value: prior}, providertest.ObjectFromHCL(schema, `{}`), nil)
	if err != nil || !plan.Planned.RawEquals(prior) {
		t.Errorf("the provider's own blocks were not kept: %#v, %v", plan.Planned, err)
	}
}

func TestReadAndValidate(t *testing.T) {
	schema := providertest.SampleResourceSchema()
	provider := providertest.New(map[string]providertest.FakeResourceType{
		"thing": {Schema: schema, Validate: func(config cty.Value) []*pb.Diagnostic {
			return []*pb.Diagnostic{providertest.ErrorDiagnostic(cty.GetAttrPath("name"), "Bad name", config.GetAttr("name").AsString())}
		}},
		"locked": {Schema: schema, Read: func(cty.Value) (cty.Value, error) { return cty.NilVal, errors.New("forbidden") }},
	})
	object := providertest.ObjectFromHCL(schema, `{ name = "a" }`)
	if read, err := provider.Client().ReadResource(t.Context(), client.ResourceState{Type: "thing", Value: object}); err != nil || !read.Value.IsNull() {
		t.Errorf("an object that is gone: %#v, %v", read.Value, err)
	}
	provider.SetRemoteObject("locked", "a", object)
	if _, err := provider.Client().ReadResource(t.Context(), client.ResourceState{Type: "locked", Value: object}); err == nil || !strings.Contains(err.Error(), "forbidden") {
		t.Errorf("a refused read: %v", err)
	}
	diagnostics, err := provider.Client().Validate(t.Context(), protocol.Managed, "thing", object)
	if err != nil || len(diagnostics) != 1 || protocol.DiagnosticText(diagnostics[0]) != "Bad name: a" ||
		!protocol.AttributePathOfDiagnostic(diagnostics[0]).Equals(cty.GetAttrPath("name")) {
		t.Errorf("got %v, %v", diagnostics, err)
	}
	if _, err := provider.Client().Validate(t.Context(), protocol.Managed, "other", object); !errors.Is(err, protocol.ErrNoSchema) {
		t.Errorf("an unknown type: %v", err)
	}
}
