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

// Exposure is what is known of where a value came from.
type Exposure int

// The exposures. The zero value is the cautious one.
const (
	// Uncertain may be sensitive, since neither the protocol nor a log marks such values.
	Uncertain Exposure = iota
	// Outside is known not to be sensitive, so the engine's plan prints it. But it is not in the source:
	// it comes from a variable file, a data source or somebody's change by hand.
	Outside
	// Literal is written out in the source, where anyone who reads the report can read it too.
	Literal
	// FromLiteral is what a provider or an API plainly made of a literal.
	FromLiteral
	// Credential is not marked as sensitive, but is named like a credential.
	Credential
	// Sensitive is known to be secret.
	Sensitive
)

// Policy is the one decision on what may be shown where:
//
//   - Nowhere: a value that is sensitive, or that looks like a credential.
//   - On the terminal: any other value that the engine's own plan prints.
//   - In a report, which travels further: literals of the source, and what an API plainly made of them.
//
// A Policy is for reports. OnTerminal gives the one for the terminal.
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

// Allows reports whether strings, numbers and map keys of that exposure may be printed.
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

// Scrub returns the words of an API or a provider without the values that may not be shown.
func (p Policy) Scrub(text string) string {
	text = p.Secrets.Scrub(text)
	if p.Allows(Outside) {
		return text
	}
	return p.Secrets.withoutOutsideValues(text)
}

// ScrubRequest is Scrub for the name of a request, such as "PUT /v1/jobs/web".
func (p Policy) ScrubRequest(name string) string { return p.Scrub(p.Secrets.ScrubRequest(name)) }

// MayQuoteSource reports whether a line of source may be shown.
func (p Policy) MayQuoteSource(line string) bool {
	return !p.Secrets.HoldsWhole(line) && !SourceHoldsCredential(line)
}

// plainAnswer matches a string that cannot be anybody's credential or data: a keyword of an API, or
// a number with a unit.
var plainAnswer = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([A-Z]?[a-z]{1,15}|[A-Z]{1,15})([-_ ]?[A-Z][a-z]{1,15}|[-_ ][a-z]{1,15}|[-_]?[A-Z]{2,15}){0,2}$|^([0-9.]{1,12}[A-Za-z]{0,3}){1,3}$`)
})

// IsPlainlyMadeFrom reports whether an API's answer to a written value tells a reader nothing private:
// each string in it is a part of what was written, another spelling of that, a keyword or a quantity.
func IsPlainlyMadeFrom(answer, written cty.Value) bool {
	writtenLeaves := openedLeaves(written)
	return !slices.ContainsFunc(openedLeaves(answer), func(leaf cty.Value) bool {
		if leaf.Type() != cty.String || leaf.AsString() == "" || plainAnswer().MatchString(leaf.AsString()) {
			return false
		}
		return !slices.ContainsFunc(writtenLeaves, func(source cty.Value) bool {
			return strings.Contains(compare.Text(source), leaf.AsString()) || spelling.Same(source, leaf)
		})
	})
}

// openedLeaves returns the primitives in a value, and in the documents that it holds.
func openedLeaves(value cty.Value) (leaves []cty.Value) {
	for _, leaf := range compare.Leaves(value) {
		if document := spelling.Document(leaf); !document.IsNull() {
			leaves = append(leaves, openedLeaves(document)...)
		} else {
			leaves = append(leaves, leaf)
		}
	}
	return leaves
}
