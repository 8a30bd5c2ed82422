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

// Exposure classifies a value by where it came from and whether it is sensitive. The class decides whether the value
// may be shown in report files, only on the terminal, or nowhere.
type Exposure int

// These are the classes of confidentiality that a value can have. The zero value is Uncertain, so a value that nobody
// has classified is hidden.
const (
	// Uncertain marks a value that may or may not be sensitive. Values seen in the provider protocol or in a log are
	// like this, because neither says whether the configuration marked a value as sensitive.
	Uncertain Exposure = iota
	// Outside marks a value that is not written in the source code, but comes from a variable file, a data source or a
	// manual change. The value is not sensitive, so Terraform prints it in a plan.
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

// Policy decides which values may be shown, and where. A value that is sensitive, or that looks like a credential, is
// never shown. The terminal may show any other value that Terraform's own plan prints. A report file is shared more
// widely, so it may show only literals from the source code, and values that an API clearly derived
// from those literals.
//
// By default a policy applies the rules for report files. Its method ForTerminalOutput returns a copy that applies the
// rules for the terminal.
type Policy struct {
	Secrets *Secrets
	// ShowValues is the --show-values option. It allows two more classes of value on the terminal and in report files:
	// values whose sensitivity is not known, and values that are not written in the source code.
	ShowValues bool

	terminal bool
}

// OnTerminal returns the policy for what is printed on the user's own terminal.
func (p Policy) OnTerminal() Policy {
	p.terminal = true
	return p
}

// Allows reports whether strings, numbers and map keys of the given class of confidentiality may be printed.
func (p Policy) Allows(confidentiality Exposure) bool {
	switch confidentiality {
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

// Scrub takes a message from an API or a provider, and masks the values in it that the policy does not allow
// to be shown.
func (p Policy) Scrub(text string) string {
	text = p.Secrets.Scrub(text)
	if p.Allows(Outside) {
		return text
	}
	return p.Secrets.maskValuesFromOutsideSource(text)
}

// ScrubRequest takes an HTTP request's method and path, such as "PUT /v1/jobs/web", and removes or masks whatever the
// policy does not allow to be shown.
func (p Policy) ScrubRequest(methodAndPath string) string {
	return p.Scrub(p.Secrets.ScrubRequest(methodAndPath))
}

// MayQuoteSource reports whether a line of source may be shown.
func (p Policy) MayQuoteSource(line string) bool {
	return !p.Secrets.AppearWholeIn(line) && !SourceHoldsCredential(line)
}

// plainAnswer matches a string from an API that is too simple to be a credential or private data. That is a keyword,
// such as "ENABLED", or a number with an optional unit, such as "30s".
var plainAnswer = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([A-Z]?[a-z]{1,15}|[A-Z]{1,15})([-_ ]?[A-Z][a-z]{1,15}|[-_ ][a-z]{1,15}|[-_]?[A-Z]{2,15}){0,2}$|^([0-9.]{1,12}[A-Za-z]{0,3}){1,3}$`)
})

// RevealsOnlyWrittenValue reports whether a value that an API returned discloses nothing beyond the configured value.
// That is true if each string in the API's value is a substring of the configured value, an equivalent spelling of it,
// a simple keyword, or a number with a unit.
func RevealsOnlyWrittenValue(fromAPI, configured cty.Value) bool {
	writtenLeaves := primitivesIncludingInJSONOrYAML(configured)
	return !slices.ContainsFunc(primitivesIncludingInJSONOrYAML(fromAPI), func(leaf cty.Value) bool {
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
