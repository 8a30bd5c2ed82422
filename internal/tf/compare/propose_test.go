package compare_test

import (
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

func TestPropose(t *testing.T) {
	element := protocol.NewBlockSchema(
		&protocol.AttributeOrBlockSchema{Name: "name", Type: cty.String, Required: true},
		&protocol.AttributeOrBlockSchema{Name: "port", Type: cty.String, Optional: true, Computed: true},
	)
	bare := func(name string) cty.Value { return obj(attrs{"name": str(name), "port": cty.NullVal(cty.String)}) }
	noObject := cty.NullVal(element.Type)
	for name, test := range map[string]struct {
		field               protocol.AttributeOrBlockSchema
		prior, config, want cty.Value
	}{
		"computed keeps the prior": {protocol.AttributeOrBlockSchema{Type: cty.String, Computed: true}, str("old"), cty.NullVal(cty.String), str("old")},
		"optional does not":        {protocol.AttributeOrBlockSchema{Type: cty.String, Optional: true}, str("old"), cty.NullVal(cty.String), cty.NullVal(cty.String)},
		"write-only is null":       {protocol.AttributeOrBlockSchema{Type: cty.String, WriteOnly: true}, cty.NullVal(cty.String), str("secret"), cty.NullVal(cty.String)},
		"lists pair by index": {
			protocol.AttributeOrBlockSchema{Nested: element, Nesting: protocol.NestList}, list(rule("a", "1")), list(bare("b"), bare("a")), list(rule("b", "1"), bare("a")),
		},
		"sets pair by what is configured": {
			protocol.AttributeOrBlockSchema{Nested: element, Nesting: protocol.NestSet}, set(rule("a", "1"), rule("b", "2")), set(bare("b"), bare("c")), set(rule("b", "2"), bare("c")),
		},
		"a removed nested attribute stays removed": {
			protocol.AttributeOrBlockSchema{Nested: element, Nesting: protocol.NestSingle, Optional: true, Computed: true}, rule("a", "1"), noObject, noObject,
		},
	} {
		test.field.Name = "x"
		got := compare.ProposedNewState(protocol.NewBlockSchema(&test.field), obj(attrs{"x": test.prior}), obj(attrs{"x": test.config})).GetAttr("x")
		if !got.RawEquals(test.want) {
			t.Errorf("%s: got %#v", name, got)
		}
	}
}

func TestIgnore(t *testing.T) {
	x := cty.GetAttrPath("x")
	tags := func(pairs ...string) cty.Value {
		values := attrs{}
		for i := 0; i < len(pairs); i += 2 {
			values[pairs[i]] = str(pairs[i+1])
		}
		return cty.MapVal(values)
	}
	noTags := cty.NullVal(cty.Map(cty.String))
	for name, test := range map[string]struct {
		path                cty.Path
		config, prior, want cty.Value
	}{
		"an argument":           {x, str("new"), str("old"), str("old")},
		"inside a block":        {x.IndexInt(0).GetAttr("port"), list(rule("new", "2")), list(rule("old", "1")), list(rule("new", "1"))},
		"an index as a string":  {x.IndexString("0").GetAttr("port"), list(rule("new", "2")), list(rule("old", "1")), list(rule("new", "2"))},
		"a key of an object":    {x.IndexString("port"), rule("new", "2"), rule("old", "1"), rule("old", "1")},
		"a block that was lost": {x.IndexInt(1).GetAttr("port"), list(rule("a", "1"), rule("b", "2")), list(rule("a", "1")), list(rule("a", "1"), rule("b", "2"))},
		"a changed key":         {x.IndexString("a"), tags("a", "new", "b", "new"), tags("a", "old", "b", "old"), tags("a", "old", "b", "new")},
		"a key after a dot":     {x.GetAttr("a"), tags("a", "new"), tags("a", "old"), tags("a", "new")},
		"an added key":          {x.IndexString("a"), noTags, tags("a", "old"), tags("a", "old")},
		"a lost key":            {x.IndexString("a"), tags("a", "new"), noTags, noTags},
	} {
		got := compare.ApplyIgnoreChanges(obj(attrs{"x": test.config}), obj(attrs{"x": test.prior}), []cty.Path{test.path}).GetAttr("x")
		if !got.RawEquals(test.want) {
			t.Errorf("%s: got %#v", name, got)
		}
	}
}
