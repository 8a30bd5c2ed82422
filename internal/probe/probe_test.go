package probe_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/probe"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

type store = func(old, written cty.Value) cty.Value

func drops(name string) store {
	return func(_, written cty.Value) cty.Value { return providertest.WithAttribute(written, name, compare.Absent) }
}

// defaults stores a value for an argument that is not written.
func defaults(name string, value func() string) store {
	return func(_, written cty.Value) cty.Value {
		if compare.IsNullOrZeroValue(written.GetAttr(name)) {
			return providertest.WithAttribute(written, name, cty.StringVal(value()))
		}
		return written
	}
}

func refusal(when bool, text string) []*pb.Diagnostic {
	if !when {
		return nil
	}
	return []*pb.Diagnostic{providertest.ErrorDiagnostic(nil, text, "")}
}

func TestFaults(t *testing.T) {
	var serial atomic.Int64
	account := schemaWith(&protocol.AttributeOrBlockSchema{Name: "account", Type: cty.String, Optional: true, Computed: true})
	note, size := schemaWith(optional("note", cty.String)), schemaWith(optional("size", cty.Number))
	for name, test := range map[string]struct {
		thing providertest.FakeResourceType
		want  string
	}{
		"none":         {providertest.FakeResourceType{Schema: schemaWith(optional("tags", cty.Map(cty.String)), block("rule", optional("port", cty.Number)))}, ""},
		"never stored": {providertest.FakeResourceType{Schema: size, Store: drops("size")}, "warning dropped size create:set create:zero update:set update:change update:zero"},
		"lost, and forces a replacement": {
			providertest.FakeResourceType{Schema: size, Store: drops("size"), ForceNew: []string{"size"}}, "error dropped size create:set create:zero update:set update:change update:zero",
		},
		"false is not sent": {
			providertest.FakeResourceType{Schema: schemaWith(optional("tls", cty.Bool)), Store: func(_, written cty.Value) cty.Value {
				if written.GetAttr("tls").IsNull() {
					return written
				}
				return providertest.WithAttribute(written, "tls", cty.True)
			}},
			"warning changed tls create:zero update:zero",
		},
		"updates are ignored": {providertest.FakeResourceType{Schema: note, Store: providertest.SimulateAPIIgnoringUpdates}, "warning dropped note update:set update:change update:remove"},
		"a block vanishes": {
			providertest.FakeResourceType{Schema: schemaWith(block("rule", optional("port", cty.Number))), Store: drops("rule")},
			"warning dropped rule create:set create:zero update:set update:change update:zero",
		},
		"stays when removed or emptied": {
			providertest.FakeResourceType{Schema: account, Plan: providertest.SimulatePlanKeepingPriorValueIfEmpty("account")}, "warning not-applied account update:remove update:zero",
		},
		"the API must choose": {
			providertest.FakeResourceType{Schema: account, Plan: providertest.SimulatePlanKeepingPriorValueIfEmpty("account"), Legacy: true, Store: defaults("account", func() string { return fmt.Sprint("n.", serial.Add(1)) })},
			"note not-applied account update:remove update:zero",
		},
		"what stays is the default": {
			providertest.FakeResourceType{
				Schema: account, Plan: providertest.SimulatePlanKeepingPriorValueIfEmpty("account"), Legacy: true, Store: defaults("account", func() string { return "main" }),
				Validate: func(config cty.Value) []*pb.Diagnostic {
					return refusal(!compare.IsNullOrZeroValue(config.GetAttr("account")) && config.GetAttr("account").AsString() != "main", `account must be "main"`)
				},
			}, "",
		},
		"one value is respelled": {
			providertest.FakeResourceType{Schema: size, Store: func(_, written cty.Value) cty.Value {
				if written.GetAttr("size").RawEquals(cty.NumberIntVal(2)) {
					return providertest.WithAttribute(written, "size", cty.NumberIntVal(4))
				}
				return written
			}},
			"warning changed size create:set2 update:set2",
		},
		"only the second value is lost": {
			providertest.FakeResourceType{Schema: size, Store: func(old, written cty.Value) cty.Value {
				if size := written.GetAttr("size"); !compare.IsNullOrZeroValue(size) && !size.RawEquals(cty.NumberIntVal(2)) {
					return drops("size")(old, written)
				}
				return written
			}},
			"warning dropped size update:change3",
		},
		"never read": {providertest.FakeResourceType{Schema: note, Unread: []string{"note"}}, "note never-read note"},
	} {
		t.Run(name, func(t *testing.T) {
			outcome := newWorld(t, test.thing).probe(oneThing)
			if got := brief(outcome); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
			if row := outcome.Table[0]; row.Tried != row.Arguments {
				t.Errorf("%+v: %s", row, gaps(outcome))
			}
		})
	}
}

func TestALossThatDoesNotShowAgainIsNotReported(t *testing.T) {
	var once atomic.Bool
	outcome := newWorld(t, providertest.FakeResourceType{Schema: schemaWith(optional("size", cty.Number)), Store: func(old, written cty.Value) cty.Value {
		if !compare.IsNullOrZeroValue(written.GetAttr("size")) && !once.Swap(true) {
			return drops("size")(old, written)
		}
		return written
	}}).probe(oneThing)
	if got := brief(outcome); got != "" || !once.Load() {
		t.Errorf("got %q, and lost once: %t", got, once.Load())
	}
}

func TestAValueThatShowsOnlyAfterTheLongWaitIsNotReported(t *testing.T) {
	for longSettle, isReported := range map[time.Duration]bool{0: true, time.Nanosecond: false} {
		// The API shows the size only to the third object that has one: the first is the search's,
		// the second has had the short wait, and the third the long one. It then shows every value.
		sized := 0
		w := newWorld(t, providertest.FakeResourceType{Schema: schemaWith(optional("size", cty.Number)), Store: func(old, written cty.Value) cty.Value {
			if old.IsNull() && !compare.IsNullOrZeroValue(written.GetAttr("size")) {
				sized++
			}
			if sized < 3 {
				return drops("size")(old, written)
			}
			return written
		}})
		w.options.LongSettle = longSettle
		if got := brief(w.probe(oneThing)); (got != "") != isReported {
			t.Errorf("with a long wait of %s: %q", longSettle, got)
		}
	}
}

func TestALargeTypeIsTriedInGroups(t *testing.T) {
	var blocks []*protocol.AttributeOrBlockSchema
	for b := range 11 {
		var fields []*protocol.AttributeOrBlockSchema
		for f := range 10 {
			fields = append(fields, optional(fmt.Sprintf("f%d%c", b, 'a'+f), cty.Number))
		}
		blocks = append(blocks, block(fmt.Sprint("b", b), fields...))
	}
	lost := cty.GetAttrPath("b3").IndexInt(0).GetAttr("f3c")
	refused := cty.GetAttrPath("b5").IndexInt(0).GetAttr("f5d")
	w := newWorld(t, providertest.FakeResourceType{
		Schema: schemaWith(blocks...),
		Refuse: func(_, written cty.Value) []*pb.Diagnostic {
			return refusal(!compare.ValueAtPath(written, refused).IsNull(), "no")
		},
		Store: func(_, written cty.Value) cty.Value {
			stored, _ := cty.Transform(written, func(path cty.Path, value cty.Value) (cty.Value, error) {
				return map[bool]cty.Value{true: cty.NullVal(cty.Number), false: value}[path.Equals(lost)], nil
			})
			return stored
		},
	})
	w.options.BugReports = true
	outcome := w.probe(oneThing)
	row := outcome.Table[0]
	if got := brief(outcome); got != "warning dropped b3[0].f3c create:set create:zero update:set update:change update:zero" || row.Tried != 120 || row.NotTried["refused"] != 1 {
		t.Fatalf("%s, %+v", got, row)
	}
	if applies := w.provider.CallCount(protocol.Apply); applies > 2*row.Arguments {
		t.Errorf("%d applies", applies)
	}
	if smallest := outcome.Findings[0].Probe.Configurations[0]; !strings.Contains(smallest, "b3 {\n    f3c = 2\n  }") {
		t.Error(smallest)
	}
}

func TestABugReportKeepsWhatNamesTheObject(t *testing.T) {
	schema := protocol.NewBlockSchema(
		&protocol.AttributeOrBlockSchema{Name: "id", Type: cty.String, Computed: true},
		optional("name", cty.String),
		optional("note", cty.String),
		optional("size", cty.Number),
	)
	w := newWorld(t, providertest.FakeResourceType{Schema: schema, Store: drops("size"), ForceNew: []string{"name"}})
	w.options.BugReports = true
	outcome := w.probe("resource \"test_thing\" \"a\" {\nname = \"first\"\nnote = \"spare\"\n}")
	if smallest := outcome.Findings[0].Probe.Configurations[0]; !strings.Contains(smallest, `"first"`) || strings.Contains(smallest, "spare") {
		t.Error(smallest)
	}
}

const secret = "marker-0f9e8d7c"

const estate = `
variable "secret" { sensitive = true }
variable "endpoint" {}
provider "test" {
  endpoint = var.endpoint
  token    = "literal-credential"
}
module "base" {
  source   = "./base"
  for_each = toset(["x"])
  label    = "${each.key}-${var.secret}"
}
data "test_lookup" "late" { name = module.base["x"].id }
resource "test_thing" "a" {
  count    = 1
  name     = "thing-${count.index}"
  zone     = data.test_lookup.late.id
  note     = upper("spare")
  password = "literal-password"
  dynamic "rule" {
    for_each = [80]
    content { port = rule.value }
  }
}
resource "test_other" "kept" {
  name = "kept"
  lifecycle { prevent_destroy = true }
}
resource "test_other" "after" {
  name       = "after"
  depends_on = [test_other.kept]
}
-- base/main.tf --
variable "label" {}
locals { name = "other-${var.label}" }
resource "test_other" "inner" { name = local.name }
output "id" { value = test_other.inner.id }
`

func TestDependenciesAndSecrets(t *testing.T) {
	var w *world
	w = newWorld(t, providertest.FakeResourceType{Store: drops("size"), Refuse: func(_, written cty.Value) []*pb.Diagnostic {
		needed := "test_other tfw"
		if records := fmt.Sprint(w.records()); !strings.Contains(records, "test_thing.a[0]") || strings.Contains(records, secret) || strings.Contains(records, "literal-password") {
			t.Errorf("the journal holds %s", records)
		}
		if !strings.Contains(fmt.Sprint(w.provider.RemoteObjectKeys()), needed) {
			t.Errorf("%s is missing", needed)
		}
		return refusal(!compare.IsNullOrZeroValue(compare.ValueAtPath(written, cty.GetAttrPath("groups"))), "not in "+secret+" with literal-credential")
	}})
	w.env, w.options.BugReports = []string{"TF_VAR_secret=" + secret, "TF_VAR_endpoint=http://private.invalid"}, true
	outcome := w.probe(estate)
	encoded, _ := json.Marshal([]any{outcome.Findings, outcome.Unverified})
	for _, hidden := range []string{secret, "literal-credential", "literal-password", "private.invalid"} {
		if strings.Contains(string(encoded), hidden) {
			t.Errorf("%s is in %s", hidden, encoded)
		}
	}
	for _, want := range []string{"test_other.kept not probed: it has prevent_destroy", "test_other.after not probed: it needs test_other.kept", "test_thing.groups no value was accepted: not in ("} {
		if !strings.Contains(gaps(outcome), want) {
			t.Errorf("%q is not in %s", want, gaps(outcome))
		}
	}
	smallest := outcome.Findings[0].Probe.Configurations[0]
	for _, want := range []string{"variable \"endpoint\" {\n  type = string\n}", "endpoint = var.endpoint", "token    = var.test_token", "name = var.test_other_name", "name = \"thing-0\"\n  size = 2\n  zone = var.test_thing_zone\n\n  depends_on = [data.test_lookup.needed_2]"} {
		if !strings.Contains(smallest, want) {
			t.Errorf("%q is not in\n%s", want, smallest)
		}
	}
}

func TestARefusalQuotesNoCredentialOrGivenValue(t *testing.T) {
	for name, test := range map[string]struct{ declaration, reference string }{
		"a local value":                       {`locals { db_password = "marker-1" }`, "local.db_password"},
		"a default":                           {`variable "db_password" { default = "marker-1" }`, "var.db_password"},
		"a given credential":                  {`variable "api_token" {}`, "var.api_token"},
		"a given value that is no credential": {`variable "customer" {}`, "var.customer"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, providertest.FakeResourceType{Refuse: func(_, written cty.Value) []*pb.Diagnostic {
				return refusal(true, "the API does not take "+compare.PrimitiveAsString(written.GetAttr("note")))
			}})
			w.env = []string{"TF_VAR_api_token=marker-2", "TF_VAR_customer=marker-3"}
			outcome := w.probe(test.declaration + "\nresource \"test_thing\" \"a\" {\nname = \"a\"\nnote = " + test.reference + "\n}")
			if said := gaps(outcome); !strings.Contains(said, "the API does not take") || strings.Contains(said, "marker") {
				t.Errorf("got %s", said)
			}
		})
	}
}

func TestCredentialsThatNothingMarks(t *testing.T) {
	schema := schemaWith(optional("admin_password", cty.String), optional("backend", cty.String), optional("size", cty.Number))
	w := newWorld(t, providertest.FakeResourceType{Schema: schema, Store: func(old, written cty.Value) cty.Value {
		// The fault needs both credentials, so that the smallest configuration keeps them.
		if written.GetAttr("admin_password").IsNull() || written.GetAttr("backend").IsNull() {
			return written
		}
		return drops("size")(old, written)
	}})
	w.options.BugReports = true
	outcome := w.run(t.Context(), `resource "test_thing" "a" {
  name           = "a"
  admin_password = "by-its-name"
  backend        = "postgres://app:by-its-shape@db/app"
  size           = 3
}`)
	reported, err := json.Marshal(outcome.Findings)
	w.must(err)
	if text := string(reported); strings.Contains(text, "by-its-") || !strings.Contains(text, "var.test_thing_admin_password") {
		t.Errorf("got %s", reported)
	}
}

func TestIntentsComeBeforeAnyWrite(t *testing.T) {
	w := newWorld(t, providertest.FakeResourceType{})
	w.env, w.options.Skip = []string{"TF_VAR_secret=" + secret, "TF_VAR_endpoint=e"}, []string{"test_oth*"}
	prepared := w.prepare(estate)
	defer prepared.Close()
	want := `[{test main.tf line 4 ` + source + ` 1.0.0 [endpoint = "e"] [{test_thing.a[0] name = "thing-0-MARK"}] ` +
		`[{module.base["x"].test_other.inner with "MARK" in its name, the rest of which may be secret}] [] true}]`
	intents := prepared.ListObjectsToCreateAndDestroy()
	if got := withoutMarks(strings.Replace(fmt.Sprint(intents), fmt.Sprint(intents[0].Target)+" ", "", 1)); got != want || w.provider.CallCount(protocol.Apply) > 0 {
		t.Errorf("got %s", got)
	}
}

func TestOnlyWhatTheEnginePlannedIsCreated(t *testing.T) {
	w := newWorld(t, providertest.FakeResourceType{})
	w.env = []string{"TF_VAR_name=engine", "TF_VAR_endpoint=staging"}
	for variable, want := range map[string]string{"TF_VAR_name=ours": "has no resource like it", "TF_VAR_endpoint=production": "which configuration"} {
		plan := w.plan(
			"variable \"name\" {}\nvariable \"endpoint\" {}\nprovider \"test\" { endpoint = var.endpoint }\nresource \"test_thing\" \"a\" { name = var.name }",
		)
		plan.Invocation.Env, w.options.Secrets = plan.Invocation.Env.WithVariables(variable), &redact.Secrets{}
		prepared, err := probe.Prepare(plan, w.options)
		w.must(err)
		if outcome := prepared.Run(t.Context()); !outcome.Blocked || !strings.Contains(gaps(outcome), want) || w.provider.CallCount(protocol.Apply) > 0 {
			t.Errorf("%s: %s", variable, gaps(outcome))
		}
		prepared.Close()
	}
}

func TestSkipAndBudget(t *testing.T) {
	w := newWorld(t, providertest.FakeResourceType{Store: drops("account")})
	w.options.Skip, w.options.Steps = []string{"test_thing.account", "test_thing.rule"}, 3
	outcome := w.probe(oneThing)
	if got := fmt.Sprint(outcome.Table); got != "[{test_thing 12 2 0 map[over the budget:5 skipped:4 withheld:1] true}]" || w.provider.CallCount(protocol.Apply) != 6 {
		t.Errorf("%s in %d applies", got, w.provider.CallCount(protocol.Apply))
	}
}
