package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
)

// Exposure says where a value came from, and whether it is sensitive. That decides where the value may be shown.
type Exposure int

// The exposures. The zero value, Uncertain, hides a value by default.
const (
	// Uncertain is a value that may be sensitive. Neither the provider protocol nor a log marks the values that
	// the configuration made sensitive.
	Uncertain Exposure = iota
	// Outside is a value that is not sensitive, so Terraform's plan prints it, but that is not in the source code.
	// It comes from a variable file, a data source or a manual change.
	Outside
	// Literal is a value that is written out in the source code, where any reader of the report can see it anyway.
	Literal
	// FromLiteral is a value that a provider or an API clearly derived from a literal in the source, such as "60s"
	// from "1m".
	FromLiteral
	// Credential is a value that is not marked as sensitive, but is named like a credential.
	Credential
	// Sensitive is a value that is known to be secret.
	Sensitive
)

// Policy decides which values may be shown, and where. A value that is sensitive, or that looks like a credential,
// is shown nowhere. The terminal may show any other value that Terraform's own plan prints. A report file is
// shared more widely, so it may show only the literals of the source code and what an API clearly derived from
// them.
//
// A new Policy is for report files. OnTerminal returns the one for the terminal.
type Policy struct {
	Secrets *Secrets
	// ShowValues allows everywhere the values that are uncertain or from outside the source.
	ShowValues bool

	terminal bool
}

// OnTerminal returns the policy for what is printed on the user's own terminal.
func (p Policy) OnTerminal() Policy {
	p.terminal = true
	return p
}

// Allows reports whether strings, numbers and map keys with the given exposure may be printed.
func (p Policy) Allows(exposure Exposure) bool {
	switch exposure {
	case Literal, FromLiteral:
		return true
	case Outside:
		return p.terminal || p.ShowValues
	case Uncertain:
		return p.ShowValues
	default:
		return false
	}
}

// Scrub returns a message of an API or a provider with the values masked that may not be shown.
func (p Policy) Scrub(text string) string {
	text = p.Secrets.Scrub(text)
	if p.Allows(Outside) {
		return text
	}
	return p.Secrets.maskValuesFromOutsideSource(text)
}

// ScrubRequest is like Scrub for an HTTP request's method and path, such as "PUT /v1/jobs/web".
func (p Policy) ScrubRequest(name string) string { return p.Scrub(p.Secrets.ScrubRequest(name)) }

// MayQuoteSource reports whether a line of source may be shown.
func (p Policy) MayQuoteSource(line string) bool {
	return !p.Secrets.AppearWholeIn(line) && !SourceHoldsCredential(line)
}

// plainAnswer matches a string that cannot be anybody's credential or data: a keyword of an API, or
// a number with a unit.
var plainAnswer = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([A-Z]?[a-z]{1,15}|[A-Z]{1,15})([-_ ]?[A-Z][a-z]{1,15}|[-_ ][a-z]{1,15}|[-_]?[A-Z]{2,15}){0,2}$|^([0-9.]{1,12}[A-Za-z]{0,3}){1,3}$`)
})

// RevealsOnlyWrittenValue reports whether an API's answer reveals nothing beyond the value that was written. That is so
// if each string in the answer is a part of the written value, another spelling of it, a keyword or a quantity.
func RevealsOnlyWrittenValue(answer, written cty.Value) bool {
	writtenLeaves := primitivesIncludingInJSONOrYAML(written)
	return !slices.ContainsFunc(primitivesIncludingInJSONOrYAML(answer), func(leaf cty.Value) bool {
		if leaf.Type() != cty.String || leaf.AsString() == "" || plainAnswer().MatchString(leaf.AsString()) {
			return false
		}
		return !slices.ContainsFunc(writtenLeaves, func(source cty.Value) bool {
			return strings.Contains(compare.Text(source), leaf.AsString()) || spelling.Same(source, leaf)
		})
	})
}

// primitivesIncludingInJSONOrYAML returns the primitive values inside a value. A string that holds a JSON or YAML
// document is replaced by the primitives in that document.
func primitivesIncludingInJSONOrYAML(value cty.Value) (leaves []cty.Value) {
	for _, leaf := range compare.Leaves(value) {
		if document := spelling.Document(leaf); !document.IsNull() {
			leaves = append(leaves, primitivesIncludingInJSONOrYAML(document)...)
		} else {
			leaves = append(leaves, leaf)
		}
	}
	return leaves
}
