package report

import (
	"strings"
	"unicode"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
)

// This file turns text into Markdown that shows it and does nothing else. Code spans do the work:
// GitHub links mentions, issue numbers and addresses even after a backslash, but never in code.

const (
	maxSpan  = 500
	maxBlock = 4000
)

// prose sets a sentence, with every word that could be markup as code.
func prose(text string) string {
	words := strings.Fields(Printable(phrase.Shorten(text, maxBlock)))
	for i, word := range words {
		core := strings.TrimRight(word, ".,:;")
		if i == 0 && isListNumber(word) {
			words[i] = code(word)
		} else if !isPlainWord(core) {
			words[i] = code(core) + word[len(core):]
		}
	}
	return strings.Join(words, " ")
}

func isListNumber(word string) bool {
	rest := strings.TrimLeft(word, "0123456789")
	return rest != word && (rest == "." || rest == ")")
}

func isPlainWord(word string) bool {
	return !strings.HasPrefix(word, "-") && !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`-'"()`, r)
	})
}

func code(text string) string {
	text = oneLine(phrase.Shorten(text, maxSpan))
	if strings.TrimSpace(text) == "" {
		return ""
	}
	if ticks := longestTicks(text); ticks > 0 {
		fence := strings.Repeat("`", ticks+1)
		return fence + " " + text + " " + fence
	}
	return "`" + text + "`"
}

// cell is code in a table, where a bar ends the cell even inside a span. Renderers disagree about
// a backslash before an escaped bar, so the two are kept apart.
func cell(text string) string {
	return strings.NewReplacer(`\|`, `\ \|`, "|", `\|`).Replace(code(text))
}

func codeBlock(language, text string) string {
	return wholeCodeBlock(language, phrase.Shorten(text, maxBlock))
}

// wholeCodeBlock is for text that is of no use once it is cut short.
func wholeCodeBlock(language, text string) string {
	text = strings.TrimRight(Printable(text), "\n")
	if text == "" {
		return ""
	}
	fence := strings.Repeat("`", max(3, longestTicks(text)+1))
	return fence + language + "\n" + text + "\n" + fence
}

func longestTicks(text string) int {
	longest := 0
	for ticks := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(ticks))
	}
	return longest
}

func markdownTrail(stages []finding.Stage) string {
	if len(stages) == 0 {
		return ""
	}
	rows := []string{"| Stage | Value | Request |", "|---|---|---|"}
	for _, stage := range stages {
		name := stage.Name
		if !isPlainWord(name) {
			name = cell(name)
		}
		rows = append(rows, "| "+name+" | "+cell(stage.Value)+" | "+cell(stage.Via)+" |")
	}
	return strings.Join(rows, "\n")
}

// markdownDetail keeps the lines of an API's or a provider's own words.
func markdownDetail(e Entry) string {
	if e.Kind == finding.APIWarning || strings.Contains(strings.TrimSpace(e.Detail), "\n") {
		return codeBlock("text", e.Detail)
	}
	return prose(e.Detail)
}
