package expand_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/probe/expand"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

func TestValuesAndWhereTheyCameFrom(t *testing.T) {
	schema := protocol.NewBlockSchema(
		&protocol.AttributeOrBlockSchema{Name: "note", Type: cty.String, Optional: true},
		&protocol.AttributeOrBlockSchema{Name: "tune", Type: cty.Set(cty.Object(map[string]cty.Type{"ttl": cty.String, "mode": cty.String})), Optional: true},
	)
	for _, test := range []struct {
		body, argument, want string
		exposure             redact.ValueConfidentiality
	}{
		{`note = var.plain`, "note", "[default]", redact.Literal},
		{`note = "${var.given}!"`, "note", "[given!]", redact.Uncertain},
		{`note = upper(sensitive("a"))`, "note", "[A]", redact.Sensitive},
		{`note = nonsensitive(sensitive("a"))`, "note", "[a]", redact.Sensitive},
		{`note = terraform.workspace`, "note", "[default]", redact.Literal},
		{"dynamic \"tune\" {\nfor_each = sensitive([\"a\"])\ncontent { ttl = tune.value }\n}", "tune", "[a]", redact.Sensitive},
		{"for_each = { a = var.given }\nnote = each.value", "note", "[given]", redact.Uncertain},
		{"for_each = toset([var.given])\nnote = each.key", "note", "[given]", redact.Uncertain},
		{`note = file("key.txt")`, "note", "[key]", redact.Uncertain},
		{`note = provider::test::shout("a")`, "note", "[]", redact.Literal},
		{`tune { ttl = var.plain }`, "tune", "[default]", redact.Literal},
	} {
		root := t.TempDir()
		source := "variable \"plain\" { default = \"default\" }\nvariable \"given\" {}\nresource \"test_thing\" \"a\" {\n" + test.body + "\n}\n"
		for name, text := range map[string]string{"main.tf": source, "key.txt": "key"} {
			if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		in := engine.Parse([]string{"plan", "-var=given=given"}, nil, root)
		tree, _ := config.LoadDir(in.Root, in.DataDir, config.OpenTofu)
		var instance *expand.Instance
		_, err := expand.EvaluateRootModule(tree, expand.Options{
			Invocation: in, Schema: func(string, protocol.SchemaKind, string) *protocol.BlockSchema { return schema },
			Planned: func(planned *expand.Instance) cty.Value {
				instance = planned
				return cty.DynamicVal
			},
		})
		if err != nil || instance.Err != nil {
			t.Fatal(test.body, err, instance)
		}
		planned, leaves := instance.Planned, []string{}
		for _, leaf := range compare.PrimitiveLeaves(planned.Value) {
			leaves = append(leaves, compare.PrimitiveAsString(leaf))
		}
		if fmt.Sprint(leaves) != test.want || planned.SensitivityOfArgument(test.argument) != test.exposure {
			t.Errorf("%s: %v with exposure %d", test.body, leaves, planned.SensitivityOfArgument(test.argument))
		}
	}
}
