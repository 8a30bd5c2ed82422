package addrs_test

import (
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

func TestParseRef(t *testing.T) {
	for source, want := range map[string]struct {
		kind               addrs.ReferenceKind
		subject, attribute string
	}{
		`var.smtp.password`:              {addrs.Variable, "var.smtp", "password"},
		`local.names[0]`:                 {addrs.Local, "local.names", ""},
		`module.app["eu"].url`:           {addrs.ModuleCall, "module.app", "url"},
		`aws_subnet.a[0].id`:             {addrs.ResourceBlock, "aws_subnet.a", "id"},
		`resource.aws_subnet.a.id`:       {addrs.ResourceBlock, "aws_subnet.a", "id"},
		`data.aws_ami.base.id`:           {addrs.ResourceBlock, "data.aws_ami.base", "id"},
		`ephemeral.vault_token.ci`:       {addrs.ResourceBlock, "ephemeral.vault_token.ci", ""},
		`action.local_command.notify[1]`: {addrs.ResourceBlock, "action.local_command.notify", ""},
		`each.value.port`:                {addrs.Each, "each", "value"},
		`count.index`:                    {addrs.Count, "count", "index"},
		`path.module`:                    {addrs.Path, "path", "module"},
		`tofu.workspace`:                 {addrs.Engine, "tofu", "workspace"},
		`self.id`:                        {addrs.Self, "self", "id"},
		`var`:                            {addrs.Invalid, "var", ""},
		`data.aws_ami`:                   {addrs.Invalid, "data", "aws_ami"},
		`aws_subnet["a"]`:                {addrs.Invalid, "aws_subnet", ""},
	} {
		traversal, diags := hclsyntax.ParseTraversalAbs([]byte(source), "", hcl.InitialPos)
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		got := addrs.ParseRef(traversal)
		if got.Kind != want.kind || got.ReferencedAddress() != want.subject || got.FirstAttribute() != want.attribute {
			t.Errorf("%s: kind %d, subject %q, attribute %q", source, got.Kind, got.ReferencedAddress(), got.FirstAttribute())
		}
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		`aws_vpc.main`: `aws_vpc.main`,
		`module.a["x.y]"].module.b[2].data.t.n["$${k}"]`: `module.a["x.y]"].module.b[2].data.t.n["$${k}"]`,
		`module.a[...].t.n[0]`:                           `module.a.t.n`,
		`module.module.module.t.t.n`:                     `module.module.module.t.t.n`,
	} {
		address := addrs.Parse(text)
		got := addrs.ResourceInstance{Module: address.Module, Resource: address.Ref.Resource, Key: address.Ref.InstanceKey()}
		if got.String() != want {
			t.Errorf("%s gives %s", text, got)
		}
	}
	if module := addrs.Parse(`module.a[0].module.b`); len(module.Module) != 2 || module.Ref.Kind != addrs.Invalid {
		t.Errorf("the address of a module gives %+v", module)
	}
	if nothing := addrs.Parse("child modules"); len(nothing.Module) != 0 || nothing.Ref.Kind != addrs.Invalid {
		t.Errorf("text that is no address gives %+v", nothing)
	}
}
