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
	// JSON is the value itself. It is nil unless the whole value may be shown.
	JSON json.RawMessage
}

// Show returns a value in the form that may be printed. A collection that may not be shown is only counted, and
// noun says what to call its elements, as in "3 blocks".
func (p Policy) Show(value cty.Value, exposure Exposure, noun string) PrintableValue {
	switch {
	case !value.IsWhollyKnown():
		return PrintableValue{Text: "(known after apply)"}
	case value.IsNull():
		return PrintableValue{Text: "(absent)", JSON: json.RawMessage("null")}
	case exposure == Sensitive:
		return PrintableValue{Text: Mask}
	}
	isEmpty := value.Type() != cty.Number && compare.IsEmpty(value)
	saysNothing := isEmpty || value.Type() == cty.Bool
	isSecret := exposure == Credential && !saysNothing
	if p.Allows(exposure) || saysNothing {
		if encoded := encodeJSON(value); len(encoded) <= maxJSON {
			isSecret = p.holdsSecret(string(encoded), exposure) || HoldsCredential(value)
			if !isSecret {
				return PrintableValue{Text: phrase.Shorten(string(encoded), maxText), JSON: encoded}
			}
		}
	}
	switch {
	case !value.Type().IsPrimitiveType():
		return DescribeBySizeOnly(value, noun)
	case isSecret:
		return PrintableValue{Text: Mask}
	default:
		return PrintableValue{Text: Hidden}
	}
}

// holdsSecret reports whether a value's text reveals a secret. For a literal only a whole secret counts, because
// the source code shows the literal anyway.
func (p Policy) holdsSecret(text string, exposure Exposure) bool {
	if exposure == Literal {
		return p.Secrets.AppearWholeIn(text)
	}
	return p.Secrets.AppearIn(text)
}

// DescribeBySizeOnly describes a collection by its size alone, as in "3 blocks".
func DescribeBySizeOnly(collection cty.Value, noun string) PrintableValue {
	switch {
	case !compare.IsKnownNonNull(collection):
		return PrintableValue{Text: "(absent)"}
	case collection.Type().IsObjectType():
		return PrintableValue{Text: "(present)"}
	default:
		return PrintableValue{Text: phrase.Count(collection.LengthInt(), noun)}
	}
}

func encodeJSON(value cty.Value) json.RawMessage {
	encoded, _ := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
	// cty escapes for HTML, which would make a URL or a condition hard to read.
	for escaped, plain := range map[string]string{`\u003c`: "<", `\u003e`: ">", `\u0026`: "&"} {
		if readable := bytes.ReplaceAll(encoded, []byte(escaped), []byte(plain)); json.Valid(readable) {
			encoded = readable
		}
	}
	return encoded
}
