package edit

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// ErrCannotBeQuoted is the error for a value that has no literal which reads back as the same value.
var ErrCannotBeQuoted = errors.New("the value cannot be written as a literal")

// Literal returns a value as HCL. Text stays text, even if it contains a template sequence such as ${.
func Literal(value cty.Value) (string, error) {
	if !value.IsWhollyKnown() {
		return "", ErrCannotBeQuoted
	}
	text := string(hclwrite.Format(hclwrite.TokensForValue(value).Bytes()))
	if !readsBackAs(text, value) {
		return "", ErrCannotBeQuoted
	}
	return text, nil
}

// ObjectKey returns a name as the key of an object in HCL, with quotes only if it needs them.
func ObjectKey(name string) (string, error) {
	// At the start of an object, the word for would begin a for expression.
	if hclsyntax.ValidIdentifier(name) && name != "for" {
		return name, nil
	}
	return Literal(cty.StringVal(name))
}

// readsBackAs reports whether a text is an HCL constant with the given value. A list counts as the same as a tuple.
func readsBackAs(text string, value cty.Value) bool {
	expr, diags := hclsyntax.ParseExpression([]byte(text+"\n"), "", hcl.InitialPos)
	if diags.HasErrors() {
		return false
	}
	read, diags := expr.Value(nil)
	return !diags.HasErrors() && bytes.Equal(valueAsJSON(read), valueAsJSON(value))
}

func valueAsJSON(value cty.Value) []byte {
	typed, _ := cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if part.IsNull() && part.Type() == cty.DynamicPseudoType {
			// The encoder would write such a null together with its type.
			return cty.NullVal(cty.String), nil
		}
		return part, nil
	})
	text, _ := ctyjson.Marshal(typed, typed.Type())
	return text
}

// ReplaceValue returns the edit that puts a value in the place of the expression at a range. A heredoc stays a heredoc
// if it can hold the value.
func (f *File) ReplaceValue(at hcl.Range, value cty.Value) (Edit, error) {
	if f.Body == nil {
		return f.replaceValueInJSON(at, value)
	}
	if heredoc := f.asHeredocLike(at, value); heredoc != "" {
		return f.newEdit(at.Start.Byte, at.End.Byte, heredoc), nil
	}
	if strings.HasSuffix(f.SourceText(at), "\r") {
		// The range of a heredoc takes in half of the line ending that follows it.
		at.End.Byte--
	}
	text, err := Literal(value)
	return f.ReplaceText(at, text), err
}

var heredocParts = regexp.MustCompile(`(?s)^(<<(-?)\S+\n)([ \t]*).*?([^\n]*)$`)

// asHeredocLike returns a string value as a heredoc with the markers and the indentation of the heredoc at a range.
// It returns "" if there is no heredoc at the range, or if the value would not read back the same.
func (f *File) asHeredocLike(at hcl.Range, value cty.Value) string {
	parts := heredocParts.FindStringSubmatch(f.SourceText(at))
	if parts == nil || value.Type() != cty.String || value.IsNull() || !value.IsKnown() {
		return ""
	}
	isUnprintable := func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) }
	if strings.ContainsFunc(value.AsString(), isUnprintable) {
		return ""
	}
	opening, stripsIndentation, indentation, closing := parts[1], parts[2] == "-", parts[3], parts[4]
	text := opening
	for line := range strings.Lines(templateEscaper.Replace(value.AsString())) {
		if stripsIndentation && line != "\n" {
			text += indentation
		}
		text += line
	}
	if text += closing; !readsBackAs(text, value) {
		return ""
	}
	return text
}

var templateEscaper = strings.NewReplacer("${", "$${", "%{", "%%{")

func (f *File) replaceValueInJSON(at hcl.Range, value cty.Value) (Edit, error) {
	// The range of a string may leave out its quotes, and does not count its escapes. So read the old value again.
	start := at.Start.Byte
	if f.Text[start-1] == '"' {
		start--
	}
	old := json.NewDecoder(bytes.NewReader(f.Text[start:]))
	var decoded any
	decoder := json.NewDecoder(bytes.NewReader(valueAsJSON(value)))
	decoder.UseNumber()
	if old.Decode(new(json.RawMessage)) != nil || decoder.Decode(&decoded) != nil {
		return Edit{}, ErrCannotBeQuoted
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(decoded) // It was decoded from JSON just now.
	text := strings.TrimSpace(encoded.String())
	if !strings.HasSuffix(f.Name, ".tfvars.json") {
		// In a configuration file, but not in a variable file, every string is a template.
		text = templateEscaper.Replace(text)
	}
	return f.newEdit(start, start+int(old.InputOffset()), text), nil
}
