package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// wordTexts returns the text of each shell word, with the Unknown placeholder for parts that are known only at run
// time. script is the path of the script that holds the words, or "" for text that was given with -c.
func wordTexts(parsed []*syntax.Word, script string) []string {
	texts := make([]string, len(parsed))
	for i, word := range parsed {
		texts[i] = wordPartsText(word.Parts, script)
	}
	return texts
}

func wordPartsText(parts []syntax.WordPart, script string) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(strings.ReplaceAll(part.Value, `\"`, `"`))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(wordPartsText(part.Parts, script))
		case *syntax.CmdSubst:
			text.WriteString(commandSubstitutionResult(part, script))
		default:
			text.WriteString(Unknown)
		}
	}
	return text.String()
}

// commandSubstitutionResult returns the result of a command substitution. It knows only $(dirname "$0") and its variants,
// by which a script finds its own folder. Any other gives the Unknown placeholder.
func commandSubstitutionResult(substitution *syntax.CmdSubst, script string) string {
	var source strings.Builder
	if err := syntax.NewPrinter().Print(&source, substitution); err != nil || script == "" {
		return Unknown
	}
	if slices.Contains(ownFolderSubstitutions, strings.ReplaceAll(source.String(), `"`, "")) {
		return filepath.Dir(script)
	}
	return Unknown
}

// ownFolderSubstitutions are the usual ways for a script to name its own folder, with the quotes removed.
var ownFolderSubstitutions = []string{"$(dirname $0)", "$(dirname ${0})", "$(dirname ${BASH_SOURCE[0]})"}
