package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// shellWordsToStrings converts parsed shell words to strings. A part that is known only at run time, such as $HOME,
// becomes a placeholder character, the constant Unknown. scriptPath is the script that contains the words, or "" for
// commands that were given with `sh -c`.
func shellWordsToStrings(words []*syntax.Word, scriptPath string) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = shellWordPartsToString(word.Parts, scriptPath)
	}
	return texts
}

func shellWordPartsToString(parts []syntax.WordPart, scriptPath string) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(strings.ReplaceAll(part.Value, `\"`, `"`))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(shellWordPartsToString(part.Parts, scriptPath))
		case *syntax.CmdSubst:
			text.WriteString(resolveCommandSubstitution(part, scriptPath))
		default:
			text.WriteString(Unknown)
		}
	}
	return text.String()
}

// resolveCommandSubstitution returns the text that a $(...) substitution would produce. It can evaluate only
// `$(dirname "$0")` and its variants, by which a script finds its own folder. For any other substitution it returns the
// constant Unknown, a placeholder for text that is known only when the script runs.
func resolveCommandSubstitution(substitution *syntax.CmdSubst, scriptPath string) string {
	var source strings.Builder
	if err := syntax.NewPrinter().Print(&source, substitution); err != nil || scriptPath == "" {
		return Unknown
	}
	if slices.Contains(ownFolderSubstitutions, strings.ReplaceAll(source.String(), `"`, "")) {
		return filepath.Dir(scriptPath)
	}
	return Unknown
}

// ownFolderSubstitutions are the usual ways for a script to name its own folder, with the quotes removed.
var ownFolderSubstitutions = []string{"$(dirname $0)", "$(dirname ${0})", "$(dirname ${BASH_SOURCE[0]})"}
