package probe_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

func keepsFirstRule(_, written cty.Value) cty.Value {
	if rules := written.GetAttr("rule"); rules.LengthInt() > 1 {
		return providertest.WithAttribute(written, "rule", cty.ListVal(rules.AsValueSlice()[:1]))
	}
	return written
}

func TestASecondBlock(t *testing.T) {
	for maxItems, want := range map[int]string{0: "warning dropped rule create:repeat update:repeat", 2: "warning dropped rule create:repeat update:repeat", 1: ""} {
		rule := block("rule", optional("port", cty.Number))
		rule.MaxItems = maxItems
		outcome := newWorld(t, providertest.FakeResourceType{Schema: schemaWith(rule), Store: keepsFirstRule}).probe(oneThing)
		if got := brief(outcome); got != want {
			t.Errorf("at most %d blocks: got %s", maxItems, got)
		}
	}
}

// In a large type the arguments of a block are set together, which must not hide an update that depends on its neighbour.
func TestArgumentsOfABlockAreChangedApart(t *testing.T) {
	var many []*protocol.AttributeOrBlockSchema
	for i := range 100 {
		many = append(many, optional(fmt.Sprint("flag", i), cty.Bool))
	}
	limits := block("limits", optional("high", cty.Number), optional("low", cty.Number))
	limits.MaxItems = 1
	lowOf := func(object cty.Value) cty.Value {
		return compare.ValueAtPath(object, cty.GetAttrPath("limits").IndexInt(0).GetAttr("low"))
	}
	outcome := newWorld(t, providertest.FakeResourceType{
		Schema: schemaWith(limits, block("flags", many...)),
		Store: func(old, written cty.Value) cty.Value {
			if !lowOf(old).IsNull() && compare.Equal(lowOf(old), lowOf(written)) {
				return providertest.WithAttribute(written, "limits", old.GetAttr("limits"))
			}
			return written
		},
	}).probe(oneThing)
	if got := brief(outcome); !strings.HasPrefix(got, "warning not-applied limits[0].high update:change") {
		t.Errorf("got %s", got)
	}
}

func TestAMirrorIsNotWritten(t *testing.T) {
	mirror := &protocol.AttributeOrBlockSchema{Name: "tags_all", Type: cty.Map(cty.String), Optional: true, Computed: true}
	outcome := newWorld(t, providertest.FakeResourceType{
		Schema: schemaWith(optional("tags", cty.Map(cty.String)), mirror, optional("allow", cty.Bool), optional("allow_all", cty.Bool)),
	}).probe(oneThing)
	if row := outcome.Table[0]; row.Arguments != 3 || row.Tried != 3 {
		t.Errorf("got %+v", row)
	}
}

func TestAnEmptyStringThatGivesWayToTheDefault(t *testing.T) {
	for description, want := range map[string]finding.Severity{
		"The tier. Defaults to `basic`.": finding.Note, "Defaults to `premium`. May be `basic`.": finding.Warning, "": finding.Warning,
	} {
		tier := optional("tier", cty.String)
		tier.Description = description
		outcome := newWorld(t, providertest.FakeResourceType{Schema: schemaWith(tier), Store: func(_, written cty.Value) cty.Value {
			if written.GetAttr("tier").RawEquals(cty.StringVal("")) {
				return providertest.WithAttribute(written, "tier", cty.StringVal("basic"))
			}
			return written
		}}).probe(oneThing)
		if len(outcome.Findings) != 1 || outcome.Findings[0].Severity != want {
			t.Errorf("%q: got %s", description, brief(outcome))
		}
	}
}

func TestFaultsWithOneCause(t *testing.T) {
	limits := block("limits", optional("high", cty.Number), optional("low", cty.Number))
	limits.MaxItems = 1
	outcome := newWorld(t, providertest.FakeResourceType{
		Schema: schemaWith(limits, optional("size", cty.Number), optional("note", cty.String)),
		Store: func(old, written cty.Value) cty.Value {
			if written.GetAttr("limits").LengthInt() > 0 {
				written = providertest.WithAttribute(written, "limits", cty.ListVal([]cty.Value{providertest.ObjectFromHCL(limits.Nested, "{}")}))
			}
			return drops("size")(old, drops("note")(old, written))
		},
	}).probe(oneThing)
	keys := map[string]string{}
	for _, f := range outcome.Findings {
		keys[f.Path] = f.FoldKey
	}
	if len(keys) != 4 || keys["limits[0].high"] == "" || keys["limits[0].high"] != keys["limits[0].low"] || keys["size"] != "" || keys["note"] != "" {
		t.Errorf("got %q", keys)
	}
}

func TestTwoBlocksThatVanishAreTwoFaults(t *testing.T) {
	step := block("step", block("plugin", optional("kind", cty.String)), block("hook", optional("kind", cty.String)))
	step.MaxItems = 1
	outcome := newWorld(t, providertest.FakeResourceType{
		Schema: schemaWith(step),
		Store: func(_, written cty.Value) cty.Value {
			if written.GetAttr("step").LengthInt() == 0 {
				return written
			}
			return providertest.WithAttribute(written, "step", cty.ListVal([]cty.Value{providertest.ObjectFromHCL(step.Nested, "{}")}))
		},
	}).probe(oneThing)
	keys := map[string]string{}
	for _, f := range outcome.Findings {
		keys[f.Path] = f.FoldKey
	}
	if want := map[string]string{"step[0].plugin": "", "step[0].hook": ""}; !maps.Equal(keys, want) {
		t.Errorf("got %q", keys)
	}
}

func TestWhatCountsAsFixed(t *testing.T) {
	w := newWorld(t, providertest.FakeResourceType{
		Schema: schemaWith(optional("fine", cty.Number), optional("lost", cty.Number), optional("skipped", cty.Number), optional("unread", cty.Number)),
		Store:  drops("lost"), Unread: []string{"unread"},
	})
	w.options.Skip = []string{"test_thing.skipped"}
	isFixed := w.probe(oneThing).Scope.ProbedWithoutFault
	for path, want := range map[string]bool{"fine": true, "lost": false, "skipped": false, "unread": false, "gone": false} {
		if isFixed(finding.Dropped, "test_thing.b", path) != want {
			t.Errorf("%s: want %t", path, want)
		}
	}
	w.options.Steps = 3
	if outcome := w.probe(oneThing); outcome.Scope.ProbedWithoutFault(finding.Dropped, "test_thing.a", "fine") || !outcome.Table[0].IsCutShort {
		t.Errorf("a type that was cut short proves a fix, or does not say so: %+v", outcome.Table)
	}
}

func TestLocationAndNamePrefixAreTriedOnlyWithHarmlessValues(t *testing.T) {
	computed := func(name string) *protocol.AttributeOrBlockSchema {
		return &protocol.AttributeOrBlockSchema{Name: name, Type: cty.String, Optional: true, Computed: true}
	}
	id := &protocol.AttributeOrBlockSchema{Name: "id", Type: cty.String, Computed: true}
	written := map[string]bool{}
	outcome := newWorld(t, providertest.FakeResourceType{
		Schema: protocol.NewBlockSchema(id, computed("name"), optional("name_prefix", cty.String), computed("region")),
		Validate: func(config cty.Value) []*pb.Diagnostic {
			return refusal(!config.GetAttr("name").IsNull() && !config.GetAttr("name_prefix").IsNull(), `"name_prefix": conflicts with name`)
		},
		Plan: func(_, proposed cty.Value) cty.Value {
			if prefix := proposed.GetAttr("name_prefix"); !prefix.IsNull() {
				return providertest.WithAttribute(proposed, "name", cty.StringVal(prefix.AsString()+"123"))
			}
			return proposed
		},
		Store: func(old, object cty.Value) cty.Value {
			object = defaults("region", func() string { return "home" })(old, object)
			written[withoutMarks(object.GetAttr("region").AsString()+" "+object.GetAttr("name").AsString())] = true
			return object
		},
	}).probe(oneThing)
	if got := fmt.Sprint(written); got != "map[home aMARK:true home aMARK123:true]" || outcome.Table[0].Tried != 3 {
		t.Errorf("wrote %s: %+v, %s", got, outcome.Table, gaps(outcome))
	}
}
