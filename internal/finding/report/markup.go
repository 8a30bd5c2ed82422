package report

import (
	"strings"
	"unicode"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
)

// This file escapes untrusted text for Markdown, so that the text is displayed literally. It does so by putting the
// text in code spans. Backslashes are not enough, because GitHub turns @mentions, issue numbers and URLs into links
// even after a backslash.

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

// markdownTableCell returns text as a code span for a Markdown table. It escapes each "|", which would end the cell
// even inside a code span. If the text has a backslash directly before a "|", a space is inserted between the two,
// because Markdown renderers disagree about that sequence.
func markdownTableCell(text string) string {
	return strings.NewReplacer(`\|`, `\ \|`, "|", `\|`).Replace(codeSpan(text))
}

func truncatedCodeBlock(language, text string) string {
	return untruncatedCodeBlock(language, phrase.Shorten(text, maxBlock))
}

// untruncatedCodeBlock returns text as a fenced Markdown code block, however long the text is. Use it for a Terraform
// configuration that the reader has to copy and apply, which must be complete.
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

func markdownTableOfValueAtEachStage(stages []finding.AttributeValueAtApplyStage) string {
	if len(stages) == 0 {
		return ""
	}
	rows := []string{"| Stage | Value | Request |", "|---|---|---|"}
	for _, stage := range stages {
		name := stage.Name
		if !isWordFreeOfMarkup(name) {
			name = markdownTableCell(name)
		}
		rows = append(rows, "| "+name+" | "+markdownTableCell(stage.Value)+" | "+markdownTableCell(stage.Via)+" |")
	}
	return strings.Join(rows, "\n")
}

// markdownForFindingDetail returns a finding's detail as Markdown. An API's warning, and any text of several lines, goes
// into a code block to keep its line breaks.
func markdownForFindingDetail(e ReportedFinding) string {
	if e.Kind == finding.APIWarning || strings.Contains(strings.TrimSpace(e.Detail), "\n") {
		return truncatedCodeBlock("text", e.Detail)
	}
	return escapeMarkdownProse(e.Detail)
}
