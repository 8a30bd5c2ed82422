package wire

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
)

// Warnings returns the warnings in a successful exchange, each once. They may quote secrets.
func Warnings(rules []profile.Warning, e *traffic.Exchange) []string {
	if !e.Succeeded() {
		return nil
	}
	var warnings []string
	for _, rule := range rules {
		if rule.Request != nil && !rule.Request.Match(e.RequestBody) {
			continue
		}
		for _, text := range append(slices.Clone(e.Header.Values(rule.Header)), inBody(rule, e.Body)...) {
			for _, text := range pick(rule, text) {
				if text = strings.TrimSpace(text); text != "" && !slices.Contains(warnings, rule.Prefix+text) {
					warnings = append(warnings, rule.Prefix+text)
				}
			}
		}
	}
	return warnings
}

func inBody(rule profile.Warning, body []byte) []string {
	// This runs for every exchange of an apply, and nearly all bodies can be passed over unparsed.
	named := func(path []string) bool { return bytes.Contains(body, []byte(path[len(path)-1])) }
	if !slices.ContainsFunc(rule.Paths, named) || rule.Response != nil && !rule.Response.Match(body) {
		return nil
	}
	root := parseBody(body)
	if root == nil {
		return nil
	}
	var texts []string
	for _, path := range rule.Paths {
		for _, item := range root.at(path) {
			var parts []string
			if item.isLeaf {
				parts = append(parts, item.text)
			}
			for _, field := range rule.Fields {
				for _, member := range item.at(strings.Split(field, ".")) {
					if member.text != "" {
						parts = append(parts, member.text)
					}
				}
			}
			texts = append(texts, strings.Join(parts, ": "))
		}
	}
	return texts
}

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

// Shape is a warning without the names, numbers and lists in it, so that a fingerprint made from
// it holds nothing of a value.
func Shape(warning string) string {
	var shape strings.Builder
	var closer rune
	for _, r := range warning {
		switch {
		case closer != 0:
			if r == closer {
				closer = 0
			}
		case strings.ContainsRune("\"`[(", r):
			closer = map[rune]rune{'"': '"', '`': '`', '[': ']', '(': ')'}[r]
		case r < '0' || r > '9':
			shape.WriteRune(r)
		}
	}
	return strings.Join(strings.Fields(shape.String()), " ")
}
