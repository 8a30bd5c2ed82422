package planrule_test

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
)

func TestMovedBlockInheritsValue(t *testing.T) {
	schema := protocol.NewBlockSchema(
		&protocol.AttributeOrBlockSchema{Name: "id", Type: cty.String, Computed: true},
		&protocol.AttributeOrBlockSchema{Name: "name", Type: cty.String, Required: true},
		&protocol.AttributeOrBlockSchema{Name: "port", IsBlock: true, Nesting: protocol.NestList, Nested: protocol.NewBlockSchema(
			&protocol.AttributeOrBlockSchema{Name: "number", Type: cty.Number, Required: true},
			&protocol.AttributeOrBlockSchema{Name: "target", Type: cty.Number, Optional: true, Computed: true},
		)},
	)
	service := providertest.FakeResourceType{Schema: schema}
	port := func(arguments ...string) string { return "port {\n" + strings.Join(arguments, "\n") + "\n}" }
	both := thing(port("number = 80", "target = 8080"), port("number = 443", "target = 8443"))
	sameTarget := thing(port("number = 80", "target = 8080"), port("number = 443", "target = 8080"))
	tell(t, map[string]story{
		"the first block is removed": {service, []string{"apply", both, "plan", thing(port("number = 443"))}, "warning changed a port[0].target"},

		"the block sets the argument": {service, []string{"apply", both, "plan", thing(port("number = 443", "target = 8443"))}, ""},
		"both had the same value":     {service, []string{"bare", sameTarget, "plan", thing(port("number = 443"))}, ""},
		"the last block is removed":   {service, []string{"apply", both, "plan", thing(port("number = 80", "target = 8080"))}, ""},
	})
}
