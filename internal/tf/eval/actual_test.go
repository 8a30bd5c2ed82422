package eval_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// expandNamed expands a module whose resources have only a name. It gives each its configuration as its object.
func expandNamed(t *testing.T, source string) (*eval.ExpandedModuleTree, []*eval.ResourceInstance) {
	t.Helper()
	dir := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte("-- main.tf --\n"+source)), dir); err != nil {
		t.Fatal(err)
	}
	schema := protocol.NewBlockSchema(&protocol.AttributeOrBlockSchema{Name: "name", Type: cty.String, Optional: true})
	tree, diags := config.LoadDir(dir, ".terraform", config.OpenTofu)
	program, more := eval.Compile(tree.Root, eval.CompileOptions{
		Dir: dir, Actual: &eval.WorkspaceAndWorkingDir{},
		ResourceSchema: func(*config.Resource) *protocol.BlockSchema { return schema },
		ProviderSchema: func(string) *protocol.BlockSchema { return schema },
	})
	if diags = append(diags, more...); diags.HasErrors() {
		t.Fatal(diags)
	}
	var instances []*eval.ResourceInstance
	expansion := program.EvaluateAllResourceInstances(eval.VariableDefaultValue, func(instance *eval.ResourceInstance) cty.Value {
		if instance.Err != nil {
			t.Fatal(instance.Err)
		}
		instances = append(instances, instance)
		return instance.Config
	})
	return expansion, instances
}

func nameIn(config cty.Value) string {
	plain, _ := config.UnmarkDeep()
	return compare.PrimitiveAsString(plain.GetAttr("name"))
}

func TestExpand(t *testing.T) {
	const pair = "\n-- m/main.tf --\nvariable \"name\" {}\nresource \"x\" \"a\" { name = var.name }\nresource \"x\" \"b\" { name = x.a.name }"
	for name, test := range map[string]struct {
		source string
		// want holds each instance in the order of the visits, with its name and what it needs.
		want []string
	}{
		"a reference with the resource prefix": {
			"resource \"x\" \"b\" { name = resource.x.a.name }\nresource \"x\" \"a\" { name = \"1\" }",
			[]string{"x.a 1 []", "x.b 1 [x.a]"},
		},
		"a typed output": {
			"module \"m\" { source = \"./m\" }\nresource \"x\" \"a\" {\nfor_each = module.m.names\nname = each.key\n}" +
				"\n-- m/main.tf --\noutput \"names\" {\ntype = set(string)\nvalue = [\"k\"]\n}",
			[]string{`x.a["k"] k []`},
		},
		"each instance of a module has its own needs": {
			"module \"m\" {\nsource = \"./m\"\ncount = 2\nname = count.index\n}" + pair,
			[]string{"module.m[0].x.a 0 []", "module.m[0].x.b 0 [module.m[0].x.a]", "module.m[1].x.a 1 []", "module.m[1].x.b 1 [module.m[1].x.a]"},
		},
		"depends_on names a module": {
			"resource \"x\" \"c\" {\nname = \"c\"\ndepends_on = [module.m]\n}\nmodule \"m\" {\nsource = \"./m\"\nname = 1\n}" + pair,
			[]string{"module.m.x.a 1 []", "module.m.x.b 1 [module.m.x.a]", "x.c c [module.m.x.a module.m.x.b]"},
		},
		"a module has depends_on": {
			"resource \"x\" \"c\" { name = \"c\" }\nmodule \"m\" {\nsource = \"./m\"\nname = 1\ndepends_on = [x.c]\n}" + pair,
			[]string{"x.c c []", "module.m.x.a 1 [x.c]", "module.m.x.b 1 [x.c module.m.x.a]"},
		},
		"a secret keeps its value": {
			"variable \"it\" {\ndefault = \"s\"\nsensitive = true\n}\nresource \"x\" \"a\" { name = var.it }",
			[]string{"x.a s []"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, instances := expandNamed(t, test.source)
			var got []string
			for _, instance := range instances {
				var needs []string
				for _, need := range instance.Needs {
					needs = append(needs, need.Addr.String())
				}
				got = append(got, fmt.Sprint(instance.Addr, " ", nameIn(instance.Config), " ", needs))
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("got\n%s", strings.Join(got, "\n"))
			}
		})
	}
}

func TestAnUnknownCountIsNotExpanded(t *testing.T) {
	expansion, instances := expandNamed(t, `resource "x" "a" { count = length(uuid()) }`)
	if len(instances) != 0 || !slices.Equal(expansion.Unexpanded, []string{"x.a"}) {
		t.Errorf("%d instances, and %v unexpanded", len(instances), expansion.Unexpanded)
	}
}

func TestAProviderIsFollowedUpTheCalls(t *testing.T) {
	_, instances := expandNamed(t, `provider "x" { name = "east" }
provider "x" {
  alias = "west"
  name  = "west"
}
module "m" {
  source    = "./m"
  providers = { x = x.west }
}
-- m/main.tf --
resource "x" "a" {}`)
	if provider := instances[0].Provider; provider.Name != "x.west" || nameIn(provider.Config) != "west" {
		t.Errorf("got %s with %#v", provider.Name, provider.Config)
	}
}

func TestReevaluate(t *testing.T) {
	for forEach, want := range map[string]string{
		`{ k = x.a.name }`: "new new",
		// The instance keeps its key, although its for_each would now give another.
		`toset([x.a.name])`: "old new",
	} {
		expansion, instances := expandNamed(t, `resource "x" "a" { name = "old" }
resource "x" "b" {
  for_each = `+forEach+`
  name     = "${each.value} ${x.a.name}"
}`)
		renamed := cty.ObjectVal(map[string]cty.Value{"name": cty.StringVal("new")})
		got, err := expansion.ReevaluateInstanceConfig(instances[1], func(*eval.ResourceInstance) cty.Value { return renamed })
		if err != nil || nameIn(got) != want {
			t.Errorf("%s: %#v, %v", forEach, got, err)
		}
	}
}
