package redact

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Hidden stands in for a value that may or may not be secret.
const Hidden = "(not shown)"

const (
	maxText = 120
	maxJSON = 4 << 10
)

// Exposure is what is known of where a value came from.
type Exposure int

// The exposures. The zero value is the cautious one.
const (
	// Uncertain may come from a sensitive variable: the protocol does not mark those.
	Uncertain Exposure = iota
	// Literal is written out in the source, where anyone who reads the report can read it too.
	Literal
	// FromLiteral is what a provider or an API made of a literal.
	FromLiteral
	// Sensitive is known to be secret.
	Sensitive
)

// Shown is what may be said of a value.
type Shown struct {
	Text string
	// JSON is nil unless the whole value may be shown.
	JSON json.RawMessage
}

// Policy decides how much of a value is shown.
type Policy struct {
	Secrets *Secrets
	// ShowValues treats uncertain values as literal ones.
	ShowValues bool
}

// Allows reports whether strings, numbers and map keys of that exposure may be printed.
func (p Policy) Allows(exposure Exposure) bool {
	return exposure == Literal || exposure == FromLiteral || exposure == Uncertain && p.ShowValues
}

// Show gives a value in the form that may be printed. noun names the parts of a collection.
func (p Policy) Show(value cty.Value, exposure Exposure, noun string) Shown {
	switch {
	case !value.IsWhollyKnown():
		return Shown{Text: "(known after apply)"}
	case value.IsNull():
		return Shown{Text: "(absent)", JSON: json.RawMessage("null")}
	case exposure == Sensitive:
		return Shown{Text: Mask}
	}
	if p.Allows(exposure) || value.Type() == cty.Bool || value.Type() != cty.Number && compare.IsEmpty(value) {
		if encoded := encode(value); len(encoded) <= maxJSON && !p.holdsSecret(string(encoded), exposure) {
			return Shown{Text: shorten(string(encoded)), JSON: encoded}
		} else if value.Type().IsPrimitiveType() && len(encoded) <= maxJSON {
			return Shown{Text: Mask}
		}
	}
	if value.Type().IsPrimitiveType() {
		return Shown{Text: Hidden}
	}
	return Count(value, noun)
}

// holdsSecret lets a literal share a stretch with a secret, as the source shows it anyway.
func (p Policy) holdsSecret(text string, exposure Exposure) bool {
	if exposure == Literal {
		return p.Secrets.HoldsWhole(text)
	}
	return p.Secrets.Holds(text)
}

// Count shows no more of a collection than its size.
func Count(collection cty.Value, noun string) Shown {
	switch {
	case !compare.Present(collection):
		return Shown{Text: "(absent)"}
	case collection.Type().IsObjectType():
		return Shown{Text: "(present)"}
	case collection.LengthInt() == 1:
		return Shown{Text: "1 " + noun}
	default:
		return Shown{Text: fmt.Sprintf("%d %ss", collection.LengthInt(), noun)}
	}
}

func encode(value cty.Value) json.RawMessage {
	encoded, _ := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
	// cty escapes for HTML, which would make a URL or a condition hard to read.
	for escaped, plain := range map[string]string{`\u003c`: "<", `\u003e`: ">", `\u0026`: "&"} {
		if readable := bytes.ReplaceAll(encoded, []byte(escaped), []byte(plain)); json.Valid(readable) {
			encoded = readable
		}
	}
	return encoded
}

func shorten(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText], "") + "…"
}
