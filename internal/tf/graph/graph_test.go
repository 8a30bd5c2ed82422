package graph_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/graph"
)

const declarations = `variable "plain" { default = "from-default" }
variable "hidden" { sensitive = true }
locals {
  settings = { size = "from-local" }
  chain    = local.settings.size
  secret   = "https://hooks.example/${var.hidden}"
  circle   = local.circle
}
resource "x_thing" "a" { name = var.hidden }
resource "x_thing" "b" { name = "b" }
data "x_thing" "by_name" { name = x_thing.a.id }
data "x_thing" "waiting" { depends_on = [x_thing.b] }
module "child" {
  source = "./child"
  first  = x_thing.a.id
  second = var.plain
  third  = var.hidden
}
`

const otherFiles = `
-- child/main.tf --
variable "first" {}
variable "second" {}
variable "third" {}
output "first" { value = var.first }
output "second" { value = var.second }
output "third" { value = var.third }
output "marked" {
  value     = "a"
  sensitive = true
}
-- json.tf.json --
{"data": {"x_thing": {"json": {"name": "${x_thing.b.id}"}}}}
`

var schema = protocol.NewBlockSchema(
	&protocol.AttributeOrBlockSchema{Name: "id", Type: cty.String, Computed: true},
	&protocol.AttributeOrBlockSchema{Name: "name", Type: cty.String, Optional: true},
	&protocol.AttributeOrBlockSchema{Name: "token", Type: cty.String, Computed: true, Sensitive: true},
)

// subject is a resource whose name is the expression under test.
type subject struct {
	tree     *config.ModuleTree
	resource *config.Resource
	scope    graph.ReferenceScope
	at       config.ArgumentLocation
}

func load(t *testing.T, expr, forEach string) subject {
	t.Helper()
	dir := t.TempDir()
	source := fmt.Sprintf("-- main.tf --\n%sresource \"x_thing\" \"subject\" {\nfor_each = %s\nname = %s\n}%s", declarations, forEach, expr, otherFiles)
	if err := txtar.Write(txtar.Parse([]byte(source)), dir); err != nil {
		t.Fatal(err)
	}
	tree, diags := config.LoadDir(dir, ".terraform", config.OpenTofu)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	resource := tree.Root.Resources["x_thing.subject"]
	at := resource.LocateArgument(schema, cty.DynamicVal, cty.GetAttrPath("name"))
	return subject{tree, resource, graph.ReferenceScope{Module: tree.Root, ForEach: resource.ForEach}, at}
}

func TestWhatLiesBehindAValue(t *testing.T) {
	for expr, want := range map[string]string{
		`"literal"`:                "",
		`x_thing.a.id`:             "x_thing.a",
		`resource.x_thing.a.id`:    "x_thing.a",
		`local.secret`:             "hidden",
		`local.circle`:             "",
		`each.value`:               "x_thing.b",
		`module.child.first`:       "x_thing.a",
		`module.child.second`:      "plain",
		`jsonencode(module.child)`: "hidden plain x_thing.a",
		`data.x_thing.by_name.id`:  "x_thing.a",
		`data.x_thing.waiting.id`:  "x_thing.b",
		`data.x_thing.json.id`:     "x_thing.b",
		`data.x_thing.absent.id`:   "",
	} {
		s := load(t, expr, "{ k = x_thing.b.id }")
		upstream := s.scope.Dependencies(s.at.Expr)
		names := upstream.RootVariables
		for _, resource := range upstream.Resources {
			names = append(names, resource.Address())
		}
		if got := strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), " "); got != want {
			t.Errorf("%s: got %q, want %q", expr, got, want)
		}
	}
}

func TestWhatIsSecret(t *testing.T) {
	for expr, want := range map[string]bool{
		`var.plain`:                  false,
		`var.hidden`:                 true,
		`sensitive("a")`:             true,
		`local.chain`:                false,
		`local.secret`:               true,
		`local.circle`:               false,
		`each.key`:                   false,
		`each.value`:                 true,
		`module.child.second`:        false,
		`module.child.third`:         true,
		`module.child.marked`:        true,
		`jsonencode(module.child)`:   true,
		`x_thing.a.id`:               false,
		`x_thing.a.name`:             true,
		`resource.x_thing.a.name`:    true,
		`x_thing.b.name`:             false,
		`x_thing.b.token`:            true,
		`data.x_thing.by_name.name`:  false,
		`data.x_thing.by_name.token`: true,
		`ephemeral.x_thing.any.id`:   true,
	} {
		s := load(t, expr, "{ k = var.hidden }")
		sensitivity := graph.NewSecretDependencyChecker(s.tree, func(*config.Resource) *protocol.BlockSchema { return schema })
		if got := sensitivity.DependsOnSecret(s.scope, s.at.Expr); got != want {
			t.Errorf("%s: got %v", expr, got)
		}
	}
}

func TestOnlyThePartOfATemplateThatIsNotWrittenIsSecret(t *testing.T) {
	s := load(t, "local.secret", "{}")
	if got := s.scope.InterpolatedPartsOfSecret(s.at.Expr, "https://hooks.example/abc"); !slices.Equal(got, []string{"abc"}) {
		t.Errorf("got %q", got)
	}
}

func TestWhereAValueWasWritten(t *testing.T) {
	for _, test := range []struct {
		expr, written string
		// source is the text at the place that supplied the value, or "" if the source has no such place.
		source string
	}{
		{`var.plain`, "from-default", "default"},
		{`local.chain`, "from-local", "size"},
		{`upper(local.chain)`, "FROM-LOCAL", "size"},
		{`module.child.second`, "from-default", "default"},
		{`each.value`, "same", "second"},
		{`var.plain`, "another value", ""},
		{`data.x_thing.by_name.id`, "an id", ""},
	} {
		s := load(t, test.expr, `{ first = "same", second = "same" }`)
		supply, _ := graph.NewValueSourceTracer(nil).FindSourceOfArgumentValue(s.tree.Root, s.resource, `x_thing.subject["second"]`, s.at, nil, cty.StringVal(test.written))
		if got := textAt(s.tree, supply.At); got != test.source || supply.Literal != (test.source != "") {
			t.Errorf("%s: supplied at %q, literal %v", test.expr, got, supply.Literal)
		}
	}
}

func textAt(tree *config.ModuleTree, at hcl.Range) string {
	if at.Filename == "" {
		return ""
	}
	return string(at.SliceBytes(tree.Files[at.Filename].Bytes))
}
