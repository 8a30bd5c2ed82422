package redact

import (
	"bytes"
	"encoding/json"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Hidden is the text that is printed in place of a value that may or may not be secret.
const Hidden = "(not shown)"

const (
	maxText = 120
	maxJSON = 4 << 10
)

// PrintableValue is the form in which a value may be printed: the value itself, its size, or a placeholder.
type PrintableValue struct {
	Text string
	// JSON is the value encoded as JSON. It is nil if any part of the value has to be hidden.
	JSON json.RawMessage
}

// FormatValueForDisplay returns a value in the form that may be printed. For a collection whose content may not be
// shown, it gives only the number of elements. elementNoun is the word for one element, so "block" gives a text such as
// "3 blocks".
func (p ValueDisplayPolicy) FormatValueForDisplay(value cty.Value, confidentiality ValueConfidentiality, elementNoun string) PrintableValue {
	switch {
	case !value.IsWhollyKnown():
		return PrintableValue{Text: "(known after apply)"}
	case value.IsNull():
		return PrintableValue{Text: "(absent)", JSON: json.RawMessage("null")}
	case confidentiality == Sensitive:
		return PrintableValue{Text: Mask}
	}
	isEmpty := value.Type() != cty.Number && compare.IsNullOrZeroValue(value)
	saysNothing := isEmpty || value.Type() == cty.Bool
	isSecret := confidentiality == Credential && !saysNothing
	if p.AllowsShowing(confidentiality) || saysNothing {
		if encoded := encodeJSON(value); len(encoded) <= maxJSON {
			isSecret = p.containsKnownSecret(string(encoded), confidentiality) || HoldsCredential(value)
			if !isSecret {
				return PrintableValue{Text: phrase.Shorten(string(encoded), maxText), JSON: encoded}
			}
		}
	}
	switch {
	case !value.Type().IsPrimitiveType():
		return DescribeBySizeOnly(value, elementNoun)
	case isSecret:
		return PrintableValue{Text: Mask}
	default:
		return PrintableValue{Text: Hidden}
	}
}

// containsKnownSecret reports whether a value's text contains a known secret or a part of one. If the value is a
// literal in the source code, only a whole secret counts, because anyone who can read the source sees the literal
// anyway.
func (p ValueDisplayPolicy) containsKnownSecret(text string, confidentiality ValueConfidentiality) bool {
	if confidentiality == Literal {
		return p.Secrets.AnyWholeSecretAppearsIn(text)
	}
	return p.Secrets.AnySecretOrFragmentAppearsIn(text)
}

// DescribeBySizeOnly describes a collection by its size alone, as in "3 blocks".
func DescribeBySizeOnly(collection cty.Value, elementNoun string) PrintableValue {
	switch {
	case !compare.IsKnownNonNull(collection):
		return PrintableValue{Text: "(absent)"}
	case collection.Type().IsObjectType():
		return PrintableValue{Text: "(present)"}
	default:
		return PrintableValue{Text: phrase.CountWithNoun(collection.LengthInt(), elementNoun)}
	}
}

func encodeJSON(value cty.Value) json.RawMessage {
	encoded, _ := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
	// cty's JSON encoder escapes <, > and &. Undo that, because the escapes make URLs and conditions hard to read.
	for escaped, plain := range map[string]string{`\u003c`: "<", `\u003e`: ">", `\u0026`: "&"} {
		if readable := bytes.ReplaceAll(encoded, []byte(escaped), []byte(plain)); json.Valid(readable) {
			encoded = readable
		}
	}
	return encoded
}
