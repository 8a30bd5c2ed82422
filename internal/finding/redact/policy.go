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

// ValueConfidentiality classifies a value by where it came from and whether it is sensitive. The class decides whether
// the value may be shown in report files, only on the terminal, or nowhere.
type ValueConfidentiality int

// These are the classes of confidentiality that a value can have. The zero value is Uncertain, so a value that nobody
// has classified is hidden.
const (
	// Uncertain marks a value that may or may not be sensitive. Values seen in the provider protocol or in a log are
	// like this, because neither says whether the configuration marked a value as sensitive.
	Uncertain ValueConfidentiality = iota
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

// ValueDisplayPolicy decides which values may be shown, and where. A value that is sensitive, or that looks like a
// credential, is never shown. The terminal may show any other value that Terraform's own plan prints. A report file is
// shared more widely, so it may show only literals from the source code, and values that an API clearly derived from
// those literals.
//
// By default a policy applies the rules for report files. Its method ForTerminalOutput returns a copy that applies the
// rules for the terminal.
type ValueDisplayPolicy struct {
	Secrets *Secrets
	// ShowValues is the --show-values option. It allows the terminal and report files to show values that are hidden by
	// default: those whose sensitivity is unknown, and those that come from outside the .tf files.
	ShowValues bool

	terminal bool
}

// ForTerminalOutput returns the policy for what is printed on the user's own terminal.
func (p ValueDisplayPolicy) ForTerminalOutput() ValueDisplayPolicy {
	p.terminal = true
	return p
}

// AllowsShowing reports whether strings, numbers and map keys of the given class of confidentiality may be printed.
func (p ValueDisplayPolicy) AllowsShowing(confidentiality ValueConfidentiality) bool {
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

// MaskConfidentialValues takes a message from an API or a provider, and masks the values in it that the policy does not
// allow to be shown.
func (p ValueDisplayPolicy) MaskConfidentialValues(text string) string {
	text = p.Secrets.MaskSecretsInText(text)
	if p.AllowsShowing(Outside) {
		return text
	}
	return p.Secrets.maskExternallySetVariableValues(text)
}

// MaskHTTPRequestLine takes an HTTP request's method and path, such as "PUT /v1/jobs/web", and removes or masks
// whatever the policy does not allow to be shown.
func (p ValueDisplayPolicy) MaskHTTPRequestLine(methodAndPath string) string {
	return p.MaskConfidentialValues(p.Secrets.OmitRequestPathIfSecret(methodAndPath))
}

// MayShowSourceLine reports whether a line of source may be shown.
func (p ValueDisplayPolicy) MayShowSourceLine(line string) bool {
	return !p.Secrets.AnyWholeSecretAppearsIn(line) && !SourceLineContainsCredential(line)
}

// plainAnswer matches a string from an API that is too simple to be a credential or private data. That is a keyword,
// such as "ENABLED", or a number with an optional unit, such as "30s".
var plainAnswer = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(
		`^([A-Z]?[a-z]{1,15}|[A-Z]{1,15})([-_ ]?[A-Z][a-z]{1,15}|[-_ ][a-z]{1,15}|[-_]?[A-Z]{2,15}){0,2}$|^([0-9.]{1,12}[A-Za-z]{0,3}){1,3}$`,
	)
})

// APIValueRevealsNothingBeyondConfig reports whether a value that an API returned discloses nothing beyond the
// configured value. That is true if each string in the API's value is a substring of the configured value, an
// equivalent spelling of it, a simple keyword, or a number with a unit.
func APIValueRevealsNothingBeyondConfig(fromAPI, configured cty.Value) bool {
	writtenLeaves := leafValuesDecodingJSONAndYAML(configured)
	return !slices.ContainsFunc(leafValuesDecodingJSONAndYAML(fromAPI), func(leaf cty.Value) bool {
		if leaf.Type() != cty.String || leaf.AsString() == "" || plainAnswer().MatchString(leaf.AsString()) {
			return false
		}
		return !slices.ContainsFunc(writtenLeaves, func(source cty.Value) bool {
			return strings.Contains(compare.PrimitiveAsString(source), leaf.AsString()) || spelling.EqualIgnoringNotation(source, leaf)
		})
	})
}

// leafValuesDecodingJSONAndYAML returns the primitive values inside a value. A string that holds a JSON or YAML
// document is replaced by the primitives in that document.
func leafValuesDecodingJSONAndYAML(value cty.Value) (leaves []cty.Value) {
	for _, leaf := range compare.PrimitiveLeaves(value) {
		if document := spelling.ParseJSONOrYAMLString(leaf); !document.IsNull() {
			leaves = append(leaves, leafValuesDecodingJSONAndYAML(document)...)
		} else {
			leaves = append(leaves, leaf)
		}
	}
	return leaves
}
