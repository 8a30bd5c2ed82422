package config_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/graph"
)

const locatedSource = `resource "x_thing" "a" {
  name = "literal"
  tags = {
    plain   = "v"
    derived = local.derived
  }
  rule {
    name = "first"
    port = 1
  }
  dynamic "rule" {
    for_each = var.secret
    content {
      name = rule.value
      port = 2
    }
  }
  rule {
    name = "last"
    port = module.child.out
  }
  ingress {
    port = 22
  }
}
variable "secret" { sensitive = true }
variable "open" {}
locals {
  derived = "${local.cycle}-${x_thing.b.name}"
  cycle   = local.derived
}
resource "x_thing" "b" { name = upper(var.secret[0]) }
module "child" {
  source = "./child"
  in     = var.open
}
`

func TestLocateAndSensitivity(t *testing.T) {
	root := t.TempDir()
	if err := os.Mkdir(filepath.Join(root, "child"), 0o755); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"main.tf": locatedSource, "child/main.tf": "variable \"in\" {}\noutput \"out\" { value = var.in }\n"} {
		if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	tree, diags := config.LoadDir(root, ".terraform", config.OpenTofu)
	rule := protocol.NewBlockSchema(
		&protocol.AttributeOrBlockSchema{Name: "name", Type: cty.String},
		&protocol.AttributeOrBlockSchema{Name: "port", Type: cty.Number},
	)
	schema := protocol.NewBlockSchema(
		&protocol.AttributeOrBlockSchema{
			Name: "name",
			Type: cty.String,
		},
		&protocol.AttributeOrBlockSchema{Name: "size", Type: cty.Number},
		&protocol.AttributeOrBlockSchema{Name: "tags", Type: cty.Map(cty.String)},
		&protocol.AttributeOrBlockSchema{
			Name:    "rule",
			IsBlock: true,
			Nesting: protocol.NestSet,
			Nested:  rule,
		},
		&protocol.AttributeOrBlockSchema{Name: "ingress", Type: cty.List(rule.Type)},
	)
	value, err := ctyjson.Unmarshal([]byte(`{"name": "literal", "tags": {"plain": "v", "derived": "d"}, "ingress": [{"port": 22}],
		"rule": [{"name": "first", "port": 1}, {"name": "made", "port": 2}, {"name": "last", "port": 3}]}`), schema.Type)
	if diags.HasErrors() || err != nil {
		t.Fatal(diags, err)
	}
	portOf := func(name string, port int64) cty.Path {
		return cty.GetAttrPath("rule").Index(cty.ObjectVal(map[string]cty.Value{"name": cty.StringVal(name), "port": cty.NumberIntVal(port)})).GetAttr("port")
	}
	resource := tree.Root.Resources["x_thing.a"]
	sensitivity := graph.NewSecretDependencyChecker(tree, func(*config.Resource) *protocol.BlockSchema { return schema })
	for name, test := range map[string]struct {
		path             cty.Path
		line             int
		literal, tainted bool
	}{
		"an argument":                      {cty.GetAttrPath("name"), 2, true, false},
		"not written":                      {cty.GetAttrPath("size"), 1, false, false},
		"a key":                            {cty.GetAttrPath("tags").IndexString("plain"), 4, true, false},
		"through a local and a resource":   {cty.GetAttrPath("tags").IndexString("derived"), 5, false, true},
		"in a set":                         {portOf("first", 1), 9, true, false},
		"in a dynamic block":               {portOf("made", 2), 15, true, true},
		"through a module":                 {portOf("last", 3), 20, false, false},
		"in an attribute written as block": {cty.GetAttrPath("ingress").IndexInt(0).GetAttr("port"), 23, true, false},
	} {
		location := resource.LocateArgument(schema, value, test.path)
		tainted := slices.ContainsFunc(location.Inputs, func(input hcl.Expression) bool {
			return sensitivity.DependsOnSecret(graph.ReferenceScope{Module: tree.Root}, input)
		})
		if location.Range.Start.Line != test.line || location.Literal != test.literal || tainted != test.tainted {
			t.Errorf("%s: line %d, literal %v, tainted %v", name, location.Range.Start.Line, location.Literal, tainted)
		}
	}
	if !resource.CouldEvaluateTo(schema, value) || tree.Root.Resources["x_thing.b"].CouldEvaluateTo(schema, value) {
		t.Error("the source does not tell the two resources apart")
	}
}
