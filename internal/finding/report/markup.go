package report

import (
	"strings"
	"unicode"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
)

// This file escapes untrusted text for Markdown, so that it is displayed but has no other effect. It puts such
// text in code spans: GitHub links mentions, issue numbers and URLs even after a backslash, but never in code.

const (
	maxSpan  = 500
	maxBlock = 4000
)

// escapeMarkdownProse escapes a sentence for Markdown. Each word that could be read as markup goes into a code span.
func escapeMarkdownProse(text string) string {
	words := strings.Fields(EscapeControlCharacters(phrase.Shorten(text, maxBlock)))
	for i, word := range words {
		core := strings.TrimRight(word, ".,:;")
		if i == 0 && looksLikeNumberedListMarker(word) {
			words[i] = codeSpan(word)
		} else if !isWordFreeOfMarkup(core) {
			words[i] = codeSpan(core) + word[len(core):]
		}
	}
	return strings.Join(words, " ")
}

func looksLikeNumberedListMarker(word string) bool {
	rest := strings.TrimLeft(word, "0123456789")
	return rest != word && (rest == "." || rest == ")")
}

func isWordFreeOfMarkup(word string) bool {
	return !strings.HasPrefix(word, "-") && !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`-'"()`, r)
	})
}

func codeSpan(text string) string {
	text = escapeToSingleLine(phrase.Shorten(text, maxSpan))
	if strings.TrimSpace(text) == "" {
		return ""
	}
	if ticks := longestBacktickRun(text); ticks > 0 {
		fence := strings.Repeat("`", ticks+1)
		return fence + " " + text + " " + fence
	}
	return "`" + text + "`"
}

// tableCell returns text as a code span for a Markdown table. It escapes each "|", which would end the cell even
// inside a span. Renderers disagree about a backslash directly before an escaped "|", so it puts a space between
// them.
func tableCell(text string) string {
	return strings.NewReplacer(`\|`, `\ \|`, "|", `\|`).Replace(codeSpan(text))
}

func codeBlock(language, text string) string {
	return untruncatedCodeBlock(language, phrase.Shorten(text, maxBlock))
}

// untruncatedCodeBlock returns text as a fenced code block. Unlike codeBlock it never shortens the text, so it suits a
// configuration that the reader has to apply.
func untruncatedCodeBlock(language, text string) string {
	text = strings.TrimRight(EscapeControlCharacters(text), "\n")
	if text == "" {
		return ""
	}
	fence := strings.Repeat("`", max(3, longestBacktickRun(text)+1))
	return fence + language + "\n" + text + "\n" + fence
}

func longestBacktickRun(text string) int {
	longest := 0
	for ticks := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(ticks))
	}
	return longest
}

func markdownValueStagesTable(stages []finding.ValueAtStage) string {
	if len(stages) == 0 {
		return ""
	}
	rows := []string{"| Stage | Value | Request |", "|---|---|---|"}
	for _, stage := range stages {
		name := stage.Name
		if !isWordFreeOfMarkup(name) {
			name = tableCell(name)
		}
		rows = append(rows, "| "+name+" | "+tableCell(stage.Value)+" | "+tableCell(stage.Via)+" |")
	}
	return strings.Join(rows, "\n")
}

// markdownDetail returns a finding's detail as Markdown. An API's warning, and any text of several lines, goes
// into a code block to keep its line breaks.
func markdownDetail(e Entry) string {
	if e.Kind == finding.APIWarning || strings.Contains(strings.TrimSpace(e.Detail), "\n") {
		return codeBlock("text", e.Detail)
	}
	return escapeMarkdownProse(e.Detail)
}
