// Package warning finds the warnings that APIs put into successful HTTP responses. It works out which of them a
// provider did not show to the user, and describes those for the report. It is used both while Terraform runs, and on
// saved log files by the explain command.
package warning

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/body"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
)

// minCredential is the length of the shortest field value that is treated as a credential. The minimum keeps short
// values from being masked just because their field has a name like token_ttl.
const minCredential = 12

// Warning is a warning message that an API included in an HTTP response. Its text may quote secrets.
type Warning struct {
	Text     string
	Exchange *traffic.HTTPExchange
}

// FindInHTTPResponse returns the texts of the API warnings in an HTTP exchange, without duplicates. It looks only at
// successful responses.
func FindInHTTPResponse(rules []profile.APIWarningRule, e *traffic.HTTPExchange) []string {
	if !e.Succeeded() {
		return nil
	}
	var warnings []string
	for _, rule := range rules {
		if !isNilOrMatches(rule.Request, e.Request.Body) {
			continue
		}
		for _, text := range slices.Concat(e.Response.Header.Values(rule.Header), warningsInBody(rule, e.Response.Body)) {
			for _, text := range extractWarningsMatchingRuleRegexp(rule, text) {
				if text = strings.TrimSpace(text); text != "" && !slices.Contains(warnings, rule.Prefix+text) {
					warnings = append(warnings, rule.Prefix+text)
				}
			}
		}
	}
	return warnings
}

// isNilOrMatches reports whether pattern matches text. It also returns true if pattern is nil.
func isNilOrMatches(pattern *regexp.Regexp, text []byte) bool {
	return pattern == nil || pattern.Match(text)
}

func warningsInBody(rule profile.APIWarningRule, text []byte) []string {
	// isNamed reports whether the HTTP body mentions the name of a field that can hold warnings. This cheap check
	// avoids parsing the many bodies that contain no warning.
	isNamed := func(path []string) bool { return bytes.Contains(text, []byte(path[len(path)-1])) }
	if !slices.ContainsFunc(rule.Paths, isNamed) || !isNilOrMatches(rule.Response, text) {
		return nil
	}
	root, _ := body.Parse(text)
	var texts []string
	for _, path := range rule.Paths {
		for _, item := range root.FindByPath(path) {
			texts = append(texts, warningText(item, rule.Fields))
		}
	}
	return texts
}

// warningText returns the text of one warning in an HTTP response body. If the warning is an object, the text is made
// by joining the values of its members that are listed in fields.
func warningText(item *body.Node, fields []string) string {
	var parts []string
	if item.IsLeaf {
		parts = append(parts, item.Text)
	}
	for _, field := range fields {
		for _, member := range item.FindByPath(strings.Split(field, ".")) {
			if member.Text != "" {
				parts = append(parts, member.Text)
			}
		}
	}
	return strings.Join(parts, ": ")
}

// extractWarningsMatchingRuleRegexp applies the regular expression of a warning rule to text, and returns the matched
// warnings. If the rule has no regular expression, the whole text is the warning. Warnings in HTTP headers are quoted
// strings, so their backslash escapes are removed.
func extractWarningsMatchingRuleRegexp(rule profile.APIWarningRule, text string) []string {
	if rule.Pattern == nil {
		return []string{text}
	}
	var picked []string
	for _, match := range rule.Pattern.FindAllStringSubmatch(text, -1) {
		if rule.Header != "" {
			match[1] = strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(match[1])
		}
		picked = append(picked, match[1])
	}
	return picked
}

// RegisterSecretsInExchange adds the credentials in an HTTP request and its response to secrets, so that they are
// masked if an API warning quotes them. It takes them from the headers, and from body fields that are named like
// credentials, such as a newly issued token.
func RegisterSecretsInExchange(e *traffic.HTTPExchange, secrets *redact.Secrets) {
	for _, message := range []traffic.HTTPMessage{e.Request, e.Response} {
		secrets.AddFromHTTPHeaders(message.Header)
		root, _ := body.Parse(message.Body)
		for _, leaf := range root.Leaves() {
			if redact.NameLooksSecret(leaf.Name) && strings.ContainsAny(leaf.Text, "0123456789") && len(leaf.Text) >= minCredential {
				secrets.Add(leaf.Text)
			}
		}
	}
}
