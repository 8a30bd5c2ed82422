package shell

import (
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// words returns the text of each word, with Unknown in the place of whatever depends on the run.
// script is the path of the script that holds them, or "" for text that was given with -c.
func words(parsed []*syntax.Word, script string) []string {
	texts := make([]string, len(parsed))
	for i, word := range parsed {
		texts[i] = partsText(word.Parts, script)
	}
	return texts
}

func partsText(parts []syntax.WordPart, script string) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(strings.ReplaceAll(part.Value, `\"`, `"`))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(partsText(part.Parts, script))
		case *syntax.CmdSubst:
			text.WriteString(substitutionText(part, script))
		default:
			text.WriteString(Unknown)
		}
	}
	return text.String()
}

// substitutionText knows one substitution, by which scripts find their neighbours: $(dirname "$0").
func substitutionText(substitution *syntax.CmdSubst, script string) string {
	var source strings.Builder
	if err := syntax.NewPrinter().Print(&source, substitution); err != nil || script == "" {
		return Unknown
	}
	switch strings.ReplaceAll(source.String(), `"`, "") {
	case "$(dirname $0)", "$(dirname ${0})", "$(dirname ${BASH_SOURCE[0]})":
		return filepath.Dir(script)
	default:
		return Unknown
	}
}
