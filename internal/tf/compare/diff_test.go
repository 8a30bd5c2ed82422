package compare_test

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "500")
	os.Exit(m.Run())
}

func str(text string) cty.Value { return cty.StringVal(text) }

type attrs = map[string]cty.Value

func obj(values attrs) cty.Value { return cty.ObjectVal(values) }

func list(values ...cty.Value) cty.Value { return cty.ListVal(values) }

func set(values ...cty.Value) cty.Value { return cty.SetVal(values) }

func rule(name, port string) cty.Value { return obj(attrs{"name": str(name), "port": str(port)}) }

func randomSchema(t *rapid.T, depth int) *protocol.BlockSchema {
	// Three plain attributes keep an element of a set recognisable when one value in it changes.
	fields := []*protocol.AttributeOrBlockSchema{{Name: "a", Type: cty.String}, {Name: "b", Type: cty.Number}, {Name: "c", Type: cty.String}}
	for i := range rapid.IntRange(0, 3).Draw(t, "fields") {
		field := &protocol.AttributeOrBlockSchema{Name: fmt.Sprint("f", i), Optional: true}
		if depth > 0 && rapid.Bool().Draw(t, "nested") {
			field.Nested, field.IsBlock = randomSchema(t, depth-1), rapid.Bool().Draw(t, "block")
			field.Nesting = protocol.NestingMode(rapid.IntRange(int(protocol.NestSingle), int(protocol.NestMap)).Draw(t, "nesting"))
		} else {
			field.Type = rapid.SampledFrom([]cty.Type{cty.String, cty.Number, cty.Map(cty.String)}).Draw(t, "type")
		}
		fields = append(fields, field)
	}
	return protocol.NewBlockSchema(fields...)
}

// randomValue gives every leaf a value of its own, so that a leaf can be found by its value.
func randomValue(t *rapid.T, of cty.Type, leaves *int64) cty.Value {
	switch {
	case of == cty.String:
		*leaves++
		return str(fmt.Sprint("leaf", *leaves))
	case of == cty.Number:
		*leaves++
		return cty.NumberIntVal(*leaves)
	case of.IsObjectType():
		values := attrs{}
		for _, name := range []string{"a", "b", "c", "f0", "f1", "f2"} {
			if of.HasAttribute(name) {
				values[name] = randomValue(t, of.AttributeType(name), leaves)
			}
		}
		return obj(values)
	}
	elements, keyed := make([]cty.Value, rapid.IntRange(1, 3).Draw(t, "length")), attrs{}
	for i := range elements {
		elements[i] = randomValue(t, of.ElementType(), leaves)
		keyed[fmt.Sprint("k", i)] = elements[i]
	}
	switch {
	case of.IsMapType():
		return cty.MapVal(keyed)
	case of.IsSetType():
		return cty.SetVal(elements)
	default:
		return cty.ListVal(elements)
	}
}

func TestDiffFindsExactlyThePlantedDifference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var leaves int64
		schema := randomSchema(t, 2)
		want := randomValue(t, schema.Type, &leaves)
		if found := compare.Diff(want, want); len(found) > 0 {
			t.Fatalf("a value differs from itself: %#v", found)
		}
		n, drop := rapid.Int64Range(1, leaves).Draw(t, "leaf"), rapid.Bool().Draw(t, "drop")
		var original, planted cty.Value
		have, _ := cty.Transform(want, func(_ cty.Path, value cty.Value) (cty.Value, error) {
			if !value.RawEquals(str(fmt.Sprint("leaf", n))) && !value.RawEquals(cty.NumberIntVal(n)) {
				return value, nil
			}
			original, planted = value, map[cty.Type]cty.Value{cty.String: str("planted"), cty.Number: cty.NumberIntVal(-1)}[value.Type()]
			if drop {
				planted = cty.NullVal(value.Type())
			}
			return planted, nil
		})

		found := compare.Diff(want, have)
		if len(found) != 1 || found[0].Class != compare.Substantial || !found[0].Want.RawEquals(original) || !found[0].Have.RawEquals(planted) {
			t.Fatalf("planted %#v in place of %#v, found %#v", planted, original, found)
		}
		if at := compare.ValueAtPath(want, found[0].Path); !at.RawEquals(original) {
			t.Fatalf("the path leads to %#v in the wanted value", at)
		}
		if at := compare.ValueAtPath(have, found[0].Path); !at.RawEquals(planted) {
			t.Fatalf("the path leads to %#v in the other value", at)
		}
		if proposed := compare.ProposedNewState(schema, have, want); !proposed.RawEquals(want) {
			t.Fatalf("with nothing computed, the proposal is not the configuration: %#v", proposed)
		}
	})
}

func TestDiffClasses(t *testing.T) {
	web, ssh := rule("web", "443"), rule("ssh", "22")
	for name, test := range map[string]struct {
		want, have cty.Value
		class      compare.DifferenceKind
		missing    cty.Value
	}{
		"null against empty":       {want: cty.NullVal(cty.String), have: str(""), class: compare.Cosmetic},
		"false against null":       {want: cty.False, have: cty.NullVal(cty.Bool), class: compare.Cosmetic},
		"false against true":       {want: cty.False, have: cty.True},
		"unknown":                  {want: cty.UnknownVal(cty.String), have: str("x"), class: compare.Unknown},
		"plain values are one":     {want: list(str("a"), str("b")), have: list(str("c"), str("d"))},
		"another order":            {want: list(web, ssh), have: list(ssh, web), class: compare.Reordered},
		"an extra element":         {want: set(web), have: set(web, ssh)},
		"a lost element of a set":  {want: set(web, ssh), have: set(web), missing: ssh},
		"a lost element of a list": {want: list(ssh, web), have: list(web), missing: cty.Zero},
		"all elements lost":        {want: list(web), have: cty.ListValEmpty(web.Type()), missing: cty.Zero},
		"another type":             {want: obj(attrs{"x": str("1")}), have: str("1")},
	} {
		t.Run(name, func(t *testing.T) {
			found := compare.Diff(test.want, test.have)
			if len(found) != 1 || len(found[0].Path) != 0 || found[0].Class != test.class {
				t.Fatalf("found %#v", found)
			}
			if missing := found[0].Missing; (missing == nil) != test.missing.IsNull() || missing != nil && !compare.StepKey(missing).RawEquals(test.missing) {
				t.Errorf("missing is %#v", missing)
			}
		})
	}
}

func TestIsUnset(t *testing.T) {
	unset := obj(attrs{"name": str("a"), "port": cty.NullVal(cty.String)})
	port := cty.GetAttrPath("rules").IndexInt(0).GetAttr("port")
	for name, test := range map[string]struct {
		rules cty.Value
		path  cty.Path
		want  bool
	}{
		"null":                  {list(unset), port, true},
		"set":                   {list(rule("a", "1")), port, false},
		"inside an unknown":     {cty.UnknownVal(cty.List(unset.Type())), port, true},
		"in no element":         {set(unset), port, true},
		"in one element":        {set(unset, rule("b", "1")), port, false},
		"partly unknown is set": {list(cty.UnknownVal(cty.String)), cty.GetAttrPath("rules"), false},
		"a path to nowhere":     {list(unset), cty.GetAttrPath("other"), false},
	} {
		if got := compare.IsNullOrUnknownAt(obj(attrs{"rules": test.rules}), test.path); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestID(t *testing.T) {
	for name, test := range map[string]struct {
		object cty.Value
		want   string
	}{
		"a string":  {obj(attrs{"id": str("a")}), "a"},
		"a number":  {obj(attrs{"id": cty.NumberIntVal(1)}), ""},
		"unknown":   {obj(attrs{"id": cty.UnknownVal(cty.String)}), ""},
		"no id":     {obj(attrs{"name": str("a")}), ""},
		"no object": {compare.Absent, ""},
	} {
		if got := compare.IDAttribute(test.object); got != test.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
