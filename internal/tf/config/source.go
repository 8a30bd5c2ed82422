package config

import (
	"bytes"
	"index/suffixarray"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// SourceWithoutFormatting returns the source at a range without white space, commas and comments, so that two
// expressions can be compared whatever their formatting. It may contain a secret, so it must not be shown.
func (t *ModuleTree) SourceWithoutFormatting(at hcl.Range) string {
	file := t.Files[at.Filename]
	if file == nil {
		return ""
	}
	text := withoutComments(at.SliceBytes(file.Bytes))
	return strings.Join(strings.Fields(strings.ReplaceAll(text, ",", "")), "")
}

func withoutComments(source []byte) string {
	if !bytes.ContainsAny(source, "#/") {
		return string(source)
	}
	var text strings.Builder
	tokens, _ := hclsyntax.LexExpression(source, "", hcl.InitialPos)
	for _, token := range tokens {
		if token.Type != hclsyntax.TokenComment {
			text.Write(token.Bytes)
		}
	}
	return text.String()
}

// NewSourceTextSearchFunc returns a function that reports whether a string occurs in any source file of the module
// tree. The returned function builds a search index the first time it is called.
func (t *ModuleTree) NewSourceTextSearchFunc() func(text string) bool {
	index := sync.OnceValue(func() *suffixarray.Index {
		var all bytes.Buffer
		for _, file := range t.Files {
			all.Write(file.Bytes)
		}
		return suffixarray.New(all.Bytes())
	})
	return func(text string) bool { return len(index().Lookup([]byte(text), 1)) > 0 }
}
