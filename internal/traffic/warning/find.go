// Package warning finds the warnings that APIs put into successful responses, tells which of them a
// provider swallowed, and words the finding. Watched runs and explain both use it.
package warning

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/body"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
)

// minCredential keeps settings such as token_ttl from being taken for credentials.
const minCredential = 12

// Warning is one warning of an API. Its text may quote secrets.
type Warning struct {
	Text     string
	Exchange *traffic.Exchange
}

// Find returns the texts of the warnings in a successful exchange, each once.
func Find(rules []profile.Warning, e *traffic.Exchange) []string {
	if !e.Succeeded() {
		return nil
	}
	var warnings []string
	for _, rule := range rules {
		if rule.Request != nil && !rule.Request.Match(e.Request.Body) {
			continue
		}
		for _, text := range slices.Concat(e.Response.Header.Values(rule.Header), inBody(rule, e.Response.Body)) {
			for _, text := range pick(rule, text) {
				if text = strings.TrimSpace(text); text != "" && !slices.Contains(warnings, rule.Prefix+text) {
					warnings = append(warnings, rule.Prefix+text)
				}
			}
		}
	}
	return warnings
}

func inBody(rule profile.Warning, text []byte) []string {
	// This runs for every exchange of an apply, and nearly all bodies can be passed over unparsed.
	isNamed := func(path []string) bool { return bytes.Contains(text, []byte(path[len(path)-1])) }
	if !slices.ContainsFunc(rule.Paths, isNamed) || rule.Response != nil && !rule.Response.Match(text) {
		return nil
	}
	root, _ := body.Parse(text)
	var texts []string
	for _, path := range rule.Paths {
		for _, item := range root.At(path) {
			texts = append(texts, textOf(item, rule.Fields))
		}
	}
	return texts
}

// textOf returns the text of a warning that is a string, or joins the given fields of an object.
func textOf(item *body.Node, fields []string) string {
	var parts []string
	if item.IsLeaf {
		parts = append(parts, item.Text)
	}
	for _, field := range fields {
		for _, member := range item.At(strings.Split(field, ".")) {
			if member.Text != "" {
				parts = append(parts, member.Text)
			}
		}
	}
	return strings.Join(parts, ": ")
}

// pick applies a rule's pattern. What it picks out of a header is a quoted string.
func pick(rule profile.Warning, text string) []string {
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

// LearnSecrets adds to secrets what a warning might quote from its own exchange: the credentials in
// its headers, and the fields that are named like one, such as an issued token.
func LearnSecrets(e *traffic.Exchange, secrets *redact.Secrets) {
	for _, message := range []traffic.Message{e.Request, e.Response} {
		secrets.AddHeader(message.Header)
		root, _ := body.Parse(message.Body)
		for _, leaf := range root.Leaves() {
			if redact.LooksSecret(leaf.Name) && strings.ContainsAny(leaf.Text, "0123456789") && len(leaf.Text) >= minCredential {
				secrets.Add(leaf.Text)
			}
		}
	}
}
