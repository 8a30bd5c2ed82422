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

// ErrCannotBeQuoted means that a value cannot be written as a literal in a Terraform file, because the value is
// unknown, or because parsing the literal would give a different value.
var ErrCannotBeQuoted = errors.New("the value cannot be written as a literal")

// FormatValueAsHCLLiteral returns the HCL source text of a literal that evaluates to the given value. Template
// sequences in strings are escaped, so "${" is written as "$${".
func FormatValueAsHCLLiteral(value cty.Value) (string, error) {
	if !value.IsWhollyKnown() {
		return "", ErrCannotBeQuoted
	}
	text := string(hclwrite.Format(hclwrite.TokensForValue(value).Bytes()))
	if !hclTextEvaluatesTo(text, value) {
		return "", ErrCannotBeQuoted
	}
	return text, nil
}

// FormatAsHCLObjectKey returns the HCL source text for using a name as a key in an object literal. The name is quoted
// only if HCL requires quotes.
func FormatAsHCLObjectKey(name string) (string, error) {
	// The name "for" must be quoted although it is a valid identifier, because HCL reads `{ for` as the start of a
	// for expression.
	if hclsyntax.ValidIdentifier(name) && name != "for" {
		return name, nil
	}
	return FormatValueAsHCLLiteral(cty.StringVal(name))
}

// hclTextEvaluatesTo reports whether text is an HCL expression that evaluates to the given value without using any
// variable or function. The values are compared as JSON, so a list equals a tuple with the same elements.
func hclTextEvaluatesTo(text string, value cty.Value) bool {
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
			// Replace an untyped null with a null string, which is encoded as a plain JSON null. ctyjson.Marshal would
			// encode an untyped null as an object with "value" and "type" keys.
			return cty.NullVal(cty.String), nil
		}
		return part, nil
	})
	text, _ := ctyjson.Marshal(typed, typed.Type())
	return text
}

// ReplaceValue returns the edit that replaces the expression at a source range with a literal for the given value. If
// the old expression is a heredoc, the new value is written as a heredoc too, where that is possible.
func (f *File) ReplaceValue(at hcl.Range, value cty.Value) (Edit, error) {
	if f.Body == nil {
		return f.replaceValueInJSON(at, value)
	}
	if heredoc := f.formatInStyleOfExistingHeredoc(at, value); heredoc != "" {
		return f.newEdit(at.Start.Byte, at.End.Byte, heredoc), nil
	}
	if strings.HasSuffix(f.SourceText(at), "\r") {
		// In a file with CRLF line endings, HCL's source range for a heredoc includes the "\r" after the closing
		// marker. Exclude that byte from the replacement, so that the line ending stays whole.
		at.End.Byte--
	}
	text, err := FormatValueAsHCLLiteral(value)
	return f.ReplaceText(at, text), err
}

var heredocParts = regexp.MustCompile(`(?s)^(<<(-?)\S+\n)([ \t]*).*?([^\n]*)$`)

// formatInStyleOfExistingHeredoc formats a string value as a heredoc, copying the markers (such as <<-EOT) and the
// indentation from the existing heredoc at a source range. It returns "" if the range holds no heredoc, or if a heredoc
// cannot represent the value exactly.
func (f *File) formatInStyleOfExistingHeredoc(existingHeredoc hcl.Range, value cty.Value) string {
	parts := heredocParts.FindStringSubmatch(f.SourceText(existingHeredoc))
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
	if text += closing; !hclTextEvaluatesTo(text, value) {
		return ""
	}
	return text
}

var templateEscaper = strings.NewReplacer("${", "$${", "%{", "%%{")

func (f *File) replaceValueInJSON(at hcl.Range, value cty.Value) (Edit, error) {
	// Find where the JSON value to be replaced really starts and ends, by decoding it from the file again. The given
	// source range is not reliable for a JSON string: the range may exclude the quotes, and is too short if the string
	// has escape sequences.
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
	// Encode cannot fail here, because its argument was itself decoded from JSON.
	_ = encoder.Encode(decoded)
	text := strings.TrimSpace(encoded.String())
	if !strings.HasSuffix(f.Name, ".tfvars.json") {
		// Terraform treats every string in a .tf.json file as a template, so "${" and "%{" must be escaped there.
		// Strings in a .tfvars.json file are taken literally.
		text = templateEscaper.Replace(text)
	}
	return f.newEdit(start, start+int(old.InputOffset()), text), nil
}
