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

// ignoreComment is a `# tfwitness:ignore KIND reason` comment in the source. It covers the argument or block that
// starts on its line, or else on the next line of code.
type ignoreComment struct {
	kinds     []finding.Kind
	kindsText string
	// mistake is the error to report if the tfwitness:ignore comment names an unknown kind of finding. Such a comment
	// suppresses no findings.
	mistake error

	// file is the path of the file that contains the comment, relative to the root module.
	file        string
	first, last int
	// resource is the address of the resource block that contains the ignore comment, without any module prefix. It is
	// "" if the comment is outside any resource block.
	resource   string
	acceptance report.Acceptance
}

func (c ignoreComment) coversFinding(e report.ReportedFinding) bool {
	return c.mistake == nil && e.File == c.file && c.first <= e.Line && e.Line <= c.last && kindFilterAllows(addEquivalentFindingKinds(c.kinds), e.Kind)
}

func (c ignoreComment) reportIfNoLongerNeeded(r *report.Report, examined *resourcesExaminedByRun) {
	// Never report an unnecessary ignore comment in a downloaded module, because the user cannot edit that file.
	inRepo := examined.root.RepoRelativePath(c.file)
	if inRepo == "" || strings.HasPrefix(c.file, ".terraform/") {
		return
	}
	if c.mistake != nil {
		r.AddUnusedSuppression(c.acceptance, c.mistake.Error(), false)
		return
	}
	address := ""
	if path.Dir(c.file) == "." {
		address = c.resource
	}
	if examined.wasResourceCheckedForFindingKinds(c.kinds, address) {
		_, own := repo.RelativePathWithin(examined.root.Home, filepath.Join(examined.root.Top, inRepo))
		r.AddUnusedSuppression(c.acceptance, "comment for "+c.kindsText, !own && examined.isSharedWithOtherRootModules(examined.root.Top))
	}
}

// readIgnoreComments returns the tfwitness:ignore comments in the files, whose paths are relative to the root module.
func readIgnoreComments(root repo.RootModuleLocation, files []string) []ignoreComment {
	var comments []ignoreComment
	for _, name := range slices.Compact(slices.Sorted(slices.Values(files))) {
		if !hasTfOrTofuExtension(name) {
			continue
		}
		// A missing file is no error, because a saved plan may be applied without its source files.
		text, err := textfile.Read(filepath.Join(root.Dir, name), config.MaxFileSize>>20)
		if err != nil || !bytes.Contains(text, []byte(marker)) {
			continue
		}
		for _, c := range parseIgnoreComments(name, text) {
			c.acceptance.File = cmp.Or(root.RepoRelativePath(name), name)
			comments = append(comments, c)
		}
	}
	return comments
}

func parseIgnoreComments(fileName string, text []byte) []ignoreComment {
	tokens, _ := hclsyntax.LexConfig(text, fileName, hcl.InitialPos)
	file, _ := config.ParseFileContent(fileName, text)
	body, ok := file.Body.(*hclsyntax.Body)
	if !ok {
		return nil
	}

	var comments []ignoreComment
	lastCode := 0
	for i, token := range tokens {
		if isNeitherCommentNorNewline(token) {
			lastCode = token.Range.End.Line
			continue
		}
		c, ok := parseIgnoreComment(string(token.Bytes))
		if !ok {
			continue
		}
		c.file, c.first = fileName, token.Range.Start.Line
		c.acceptance.Line = c.first
		if next := slices.IndexFunc(tokens[i:], isNeitherCommentNorNewline); lastCode != c.first && next >= 0 {
			c.first = tokens[i+next].Range.Start.Line
		}
		c.last = lastLineOfArgumentOrBlockAt(body, c.first)
		c.resource = resourceAddressAtLine(body, c.first)
		comments = append(comments, c)
	}
	return comments
}

func isNeitherCommentNorNewline(token hclsyntax.Token) bool {
	return token.Type != hclsyntax.TokenComment && token.Type != hclsyntax.TokenNewline
}

func parseIgnoreComment(text string) (ignoreComment, bool) {
	words := strings.Fields(strings.TrimSuffix(strings.TrimLeft(text, "#/*"), "*/"))
	if len(words) == 0 || words[0] != marker {
		return ignoreComment{}, false
	}
	words = words[1:]
	var kinds string
	for len(words) > 0 && (kinds == "" || strings.HasSuffix(kinds, ",")) {
		kinds, words = kinds+words[0], words[1:]
	}
	c := ignoreComment{kindsText: strings.TrimRight(kinds, ":,")}
	c.kinds, c.mistake = parseFindingKinds(strings.Split(c.kindsText, ","))
	c.acceptance = report.Acceptance{Source: "comment", Reason: strings.Join(words, " ")}
	return c, true
}

// lastLineOfArgumentOrBlockAt returns the last line of the argument or block that starts on the given line. If none
// starts there, it returns that line.
func lastLineOfArgumentOrBlockAt(body *hclsyntax.Body, line int) int {
	for _, attribute := range body.Attributes {
		if attribute.SrcRange.Start.Line == line {
			return attribute.SrcRange.End.Line
		}
	}
	switch block := blockAtLine(body, line); {
	case block == nil:
		return line
	case block.Range().Start.Line == line:
		return block.Range().End.Line
	default:
		return lastLineOfArgumentOrBlockAt(block.Body, line)
	}
}

func resourceAddressAtLine(body *hclsyntax.Body, line int) string {
	if block := blockAtLine(body, line); block != nil && block.Type == "resource" {
		return strings.Join(block.Labels, ".")
	}
	return ""
}

func blockAtLine(body *hclsyntax.Body, line int) *hclsyntax.Block {
	spansLine := func(block *hclsyntax.Block) bool {
		return block.Range().Start.Line <= line && line <= block.Range().End.Line
	}
	if at := slices.IndexFunc(body.Blocks, spansLine); at >= 0 {
		return body.Blocks[at]
	}
	return nil
}
