package relate

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/provider/record"
)

func TestARivalHasAtLeastHalfOfThePart(t *testing.T) {
	part := primitiveValueSet{"443": true, "tcp": true, "10.0.0.0/8": true, "web": true}
	own := &indexedResource{call: &record.Call{}}
	linked := []*indexedResource{{call: &record.Call{}}}
	if likeliestOverwritingResource(part, own, linked, []primitiveValueSet{{"443": true, "tcp": true}}) == nil {
		t.Error("a resource that wrote two of four values is not blamed")
	}
	part["admin"] = true
	if likeliestOverwritingResource(part, own, linked, []primitiveValueSet{{"443": true, "tcp": true}}) != nil {
		t.Error("a resource that wrote two of five values is blamed")
	}
}

func TestIsResourceFor(t *testing.T) {
	for name, test := range map[string]struct {
		argument, rivalType, rivalConfig string
		want                             bool
	}{
		"the argument is in its type":        {"rules", "x_group_rule", `{}`, true},
		"the argument is one of its own":     {"policies", "x_group_attachment", `{ policy_arn = "a" }`, true},
		"the argument is one of its values":  {"ingress", "x_group_rule", `{ type = "ingress" }`, true},
		"it is for another argument":         {"egress", "x_group_rule", `{ type = "ingress" }`, false},
		"its argument of that name is empty": {"tags", "x_group_rule", `{ tags = {} }`, false},
		"it only shares the provider":        {"rules", "x_router_rule", `{}`, false},
	} {
		if got := otherResourceTypeSeemsToManageArgument("x_group", test.argument, test.rivalType, providertest.ValueFromHCL(test.rivalConfig)); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
