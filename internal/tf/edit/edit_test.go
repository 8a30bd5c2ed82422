package edit_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/edit"
	"github.com/tfwitness/tfwitness/internal/why/source"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "2000")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// awkwardText is strings that mean something to HCL if they are not quoted properly.
var awkwardText = rapid.Custom(func(t *rapid.T) cty.Value {
	pieces := []string{"a", "ü", "${x}", "%{ if }", "$", "{", `"`, `\`, "\n", "\r", "\t", " ", "#", "EOT", "\x1b", "→"}
	return cty.StringVal(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 4).Draw(t, "pieces"), ""))
})

var anyValue = rapid.OneOf(awkwardText, awkwardText, rapid.Custom(func(t *rapid.T) cty.Value {
	text := awkwardText.Draw(t, "text")
	return rapid.SampledFrom([]cty.Value{
		cty.NumberIntVal(-7), cty.True, cty.TupleVal([]cty.Value{text, cty.Zero}), cty.ObjectVal(map[string]cty.Value{"a key": text, "b": cty.True}),
	}).Draw(t, "value")
}))

// generateFile returns a file with the block `thing`, which has the argument `target`, in one of many layouts.
func generateFile(t *rapid.T) []byte {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "layout") }
	indentation := pick("  ", "\t", "", "    ")
	target := "target" + pick(" = ", "=", "   =\t")
	inline := pick(`"old"`, `["x", "y"]`, `["x", "y",]`, `[]`, `{ x = 1 }`, `{}`, `{ x = 1, y = 2 }`, "[\n\"x\", # first\n\"y\"\n]", "{\nx = 1\ny = 2\n}", "[\n]")
	block := "thing {" + pick("", " ") + target + inline + pick("", " ", " /* KEPT */ ") + "}"
	if rapid.Bool().Draw(t, "has several lines") {
		value := pick(inline+pick("", " # KEPT", " // KEPT", "  "), inline, "<<EOT\nold\nEOT", "<<-EOT\n    old\n  EOT")
		lines := []string{
			"thing {" + pick("", " # KEPT"), pick("", indentation+`a_long_name = "März" # KEPT`), indentation + pick("", "/* KEPT → */ ") + target + value,
			pick("", indentation+"z = 1", indentation+"inner {}"), "}",
		}
		block = strings.Join(lines, "\n")
	}
	text := []byte(pick("", "// KEPT \"old\"\n\n", "other { target = 1 }\n") + block + pick("", "\n", " # KEPT", "\n\nlast   {}\n"))
	if rapid.Bool().Draw(t, "is formatted") {
		text = hclwrite.Format(text)
	}
	return bytes.ReplaceAll(text, []byte("\n"), []byte(pick("\n", "\r\n")))
}

func blockNamed(body *hclsyntax.Body, name string) *hclsyntax.Block {
	for _, block := range body.Blocks {
		if block.Type == name {
			return block
		}
	}
	return nil
}

// contentOf returns all the arguments of a body and of the blocks in it, by their paths.
func contentOf(body *hclsyntax.Body, prefix string, into map[string]cty.Value) map[string]cty.Value {
	for name, attribute := range body.Attributes {
		into[prefix+name], _ = attribute.Expr.Value(nil)
	}
	for _, block := range body.Blocks {
		contentOf(block.Body, prefix+block.Type+".", into)
	}
	return into
}

// drawEdits returns edits of the block `thing`, and changes wanted to what the file should hold after them.
func drawEdits(t *rapid.T, file *edit.File, wanted map[string]cty.Value) []edit.Edit {
	block := blockNamed(file.Body, "thing")
	target := block.Body.Attributes["target"]
	old := wanted["thing.target"]
	value := anyValue.Draw(t, "value")
	literal, err := edit.FormatValueAsHCLLiteral(value)
	if err != nil {
		t.Skip("the value has no literal")
	}
	switch operation := rapid.IntRange(0, 6).Draw(t, "operation"); {
	case operation == 0:
		wanted["thing.added"] = value
		wanted["thing.added_with_a_longer_name"] = cty.True
		return append(file.AddArgument(block, "added", literal), file.AddArgument(block, "added_with_a_longer_name", "true")...)
	case operation == 1:
		wanted["thing.nested.v"] = value
		return file.AddNestedBlock(block, string(hclwrite.Format([]byte("nested {\nv = "+literal+"\n}"))))
	case operation == 2:
		wanted["next.v"] = cty.True
		return []edit.Edit{file.AddBlockAfter(block, "next {\n  v = true\n}")}
	case operation == 3:
		delete(wanted, "thing.target")
		return []edit.Edit{file.DeleteSourceRange(target.SrcRange)}
	case operation == 4 && old.Type().IsTupleType():
		wanted["thing.target"] = cty.TupleVal(append(old.AsValueSlice(), value))
		return file.AddElements(target.Expr, literal)
	case operation == 4 && old.Type().IsObjectType():
		members := map[string]cty.Value{"added": value}
		for key, member := range old.Elements() {
			members[key.AsString()] = member
		}
		wanted["thing.target"] = cty.ObjectVal(members)
		return file.AddElements(target.Expr, "added = "+literal)
	case operation == 5 && old.Type().IsTupleType() && old.LengthInt() == 2:
		index := rapid.IntRange(0, 1).Draw(t, "index")
		wanted["thing.target"] = cty.TupleVal([]cty.Value{old.AsValueSlice()[1-index]})
		return file.RemoveElements(target.Expr, []int{index})
	default:
		wanted["thing.target"] = value
		replacement, _ := file.ReplaceValue(target.Expr.Range(), value)
		return []edit.Edit{replacement}
	}
}

func TestEditsInFilesOfManyLayouts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := generateFile(t)
		file, err := edit.Parse("main.tf", before)
		if err != nil {
			t.Fatalf("the generated file is invalid: %v\n%s", err, before)
		}
		wanted := contentOf(file.Body, "", map[string]cty.Value{})
		plain := edit.SortedWithoutDuplicates(drawEdits(t, file, wanted))
		edits := file.WithTerraformFmtSpacingEdits(plain)
		after := edit.Apply(before, edits)
		check := func(holds bool, complaint string) {
			if !holds {
				t.Fatalf("%s\nbefore: %q\nafter:  %q", complaint, before, after)
			}
		}
		edited, err := edit.Parse("main.tf", after)
		check(err == nil, fmt.Sprint("the result does not parse: ", err))
		check(source.AreEqualAfterTypeConversion(cty.ObjectVal(contentOf(edited.Body, "", map[string]cty.Value{})), cty.ObjectVal(wanted)), "it reads back otherwise")

		thing := blockNamed(file.Body, "thing").Range()
		check(bytes.HasPrefix(after, before[:thing.Start.Byte]), "the text before the block has changed")
		check(bytes.HasSuffix(after, before[thing.End.Byte:]) || wanted["next.v"] == cty.True, "the text after the block has changed")
		check(bytes.Count(after, []byte("KEPT")) == bytes.Count(before, []byte("KEPT")), "a comment is lost")
		check(bytes.Equal(edit.Apply(after, edit.InverseEditsForUndo(before, edits)), before), "the edits cannot be undone")
		if bytes.Contains(before, []byte("\r\n")) {
			check(bytes.Count(after, []byte("\n")) == bytes.Count(after, []byte("\r\n")), "a line has lost its carriage return")
		}
		switch {
		case bytes.Equal(hclwrite.Format(before), before):
			check(bytes.Equal(hclwrite.Format(after), after), "the file is no longer formatted")
		case !bytes.Equal(hclwrite.Format(thing.SliceBytes(before)), thing.SliceBytes(before)):
			check(bytes.Equal(after, edit.Apply(before, plain)), "a block that was not formatted has been realigned")
		}
	})
}

func TestAHeredocStaysOne(t *testing.T) {
	file, _ := edit.Parse("a.tfvars", []byte("v = <<-EOT\n    old\n  EOT\n"))
	replacement, err := file.ReplaceValue(file.Body.Attributes["v"].Expr.Range(), cty.StringVal("new\n  ${x}\n"))
	if got := string(edit.Apply(file.Text, []edit.Edit{replacement})); err != nil || got != "v = <<-EOT\n    new\n      $${x}\n  EOT\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestTextStaysTextInJSON(t *testing.T) {
	for name, context := range map[string]*hcl.EvalContext{"main.tf.json": {}, "a.tfvars.json": nil} {
		valueIn := func(text []byte) hcl.Expression {
			parsed, _ := config.ParseFileContent(name, text)
			attributes, _ := parsed.Body.JustAttributes()
			return attributes["v"].Expr
		}
		file, _ := edit.Parse(name, []byte(`{ "v": "old" }`))
		wanted := cty.StringVal(`<${x}> "`)
		replacement, err := file.ReplaceValue(valueIn(file.Text).Range(), wanted)
		if got, _ := valueIn(edit.Apply(file.Text, []edit.Edit{replacement})).Value(context); err != nil || !got.RawEquals(wanted) {
			t.Errorf("%s: got %#v, %v", name, got, err)
		}
	}
}
