package accept

import (
	"bytes"
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/repo"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

const marker = "tfwitness:ignore"

// comment is a `# tfwitness:ignore KIND reason`. It covers the argument or block that starts on
// its line, or else on the next line of code.
type comment struct {
	kinds []finding.Kind
	words string
	// mistake says why the comment accepts nothing.
	mistake error

	// file is relative to the root module.
	file        string
	first, last int
	// resource is the address of the enclosing resource within its module, or "".
	resource   string
	acceptance report.Acceptance
}

func (c comment) matches(e report.Entry) bool {
	return c.mistake == nil && e.File == c.file && c.first <= e.Line && e.Line <= c.last && hasKind(widen(c.kinds), e.Kind)
}

func (c comment) pointOut(r *report.Report, seen *coverage) {
	// A downloaded module is not the user's to edit.
	inRepo := seen.root.File(c.file)
	if inRepo == "" || strings.HasPrefix(c.file, ".terraform/") {
		return
	}
	if c.mistake != nil {
		r.AddStale(c.acceptance, c.mistake.Error(), false)
		return
	}
	address := ""
	if path.Dir(c.file) == "." {
		address = c.resource
	}
	if seen.examined(c.kinds, address) {
		_, own := repo.Below(seen.root.Home, filepath.Join(seen.root.Top, inRepo))
		r.AddStale(c.acceptance, "comment for "+c.words, !own && seen.isShared(seen.root.Top))
	}
}

// readComments reads the comments of some files, which are named relative to the root module.
func readComments(root repo.Root, files []string) []comment {
	var comments []comment
	for _, name := range slices.Compact(slices.Sorted(slices.Values(files))) {
		if !isSource(name) {
			continue
		}
		// A saved plan may be applied where its source files are absent.
		text, err := textfile.Read(filepath.Join(root.Dir, name), config.MaxFileSize>>20)
		if err != nil || !bytes.Contains(text, []byte(marker)) {
			continue
		}
		for _, c := range parseComments(name, text) {
			c.acceptance.File = cmp.Or(root.File(name), name)
			comments = append(comments, c)
		}
	}
	return comments
}

func parseComments(name string, text []byte) []comment {
	tokens, _ := hclsyntax.LexConfig(text, name, hcl.InitialPos)
	file, _ := config.ParseText(name, text)
	body, ok := file.Body.(*hclsyntax.Body)
	if !ok {
		return nil
	}

	var comments []comment
	lastCode := 0
	for i, token := range tokens {
		if isCode(token) {
			lastCode = token.Range.End.Line
			continue
		}
		c, ok := parseComment(string(token.Bytes))
		if !ok {
			continue
		}
		c.file, c.first = name, token.Range.Start.Line
		c.acceptance.Line = c.first
		if next := slices.IndexFunc(tokens[i:], isCode); lastCode != c.first && next >= 0 {
			c.first = tokens[i+next].Range.Start.Line
		}
		c.last = lastLine(body, c.first)
		c.resource = resourceAt(body, c.first)
		comments = append(comments, c)
	}
	return comments
}

func isCode(token hclsyntax.Token) bool {
	return token.Type != hclsyntax.TokenComment && token.Type != hclsyntax.TokenNewline
}

func parseComment(text string) (comment, bool) {
	words := strings.Fields(strings.TrimSuffix(strings.TrimLeft(text, "#/*"), "*/"))
	if len(words) == 0 || words[0] != marker {
		return comment{}, false
	}
	words = words[1:]
	var kinds string
	for len(words) > 0 && (kinds == "" || strings.HasSuffix(kinds, ",")) {
		kinds, words = kinds+words[0], words[1:]
	}
	c := comment{words: strings.TrimRight(kinds, ":,")}
	c.kinds, c.mistake = parseKinds(strings.Split(c.words, ","))
	c.acceptance = report.Acceptance{Source: "comment", Reason: strings.Join(words, " ")}
	return c, true
}

// lastLine returns the end of the argument or block that starts on line, or else line.
func lastLine(body *hclsyntax.Body, line int) int {
	for _, attribute := range body.Attributes {
		if attribute.SrcRange.Start.Line == line {
			return attribute.SrcRange.End.Line
		}
	}
	switch block := blockAt(body, line); {
	case block == nil:
		return line
	case block.Range().Start.Line == line:
		return block.Range().End.Line
	default:
		return lastLine(block.Body, line)
	}
}

func resourceAt(body *hclsyntax.Body, line int) string {
	if block := blockAt(body, line); block != nil && block.Type == "resource" {
		return strings.Join(block.Labels, ".")
	}
	return ""
}

func blockAt(body *hclsyntax.Body, line int) *hclsyntax.Block {
	for _, block := range body.Blocks {
		if block.Range().Start.Line <= line && line <= block.Range().End.Line {
			return block
		}
	}
	return nil
}
