package preflight

import (
	"bytes"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfwitness/tfwitness/internal/base/shell"
)

// FilesetFunctionMayMatchAnyOf reports whether any fileset() call in the configuration may match one of the given
// files. If so, tfwitness would change the result of the next plan by writing that file. Files outside the root
// module's directory are ignored.
func (s *TerraformRunSetup) FilesetFunctionMayMatchAnyOf(files ...string) bool {
	var names []string
	for _, file := range files {
		for _, root := range []string{s.Invocation.Root, s.Invocation.RootDirKeepingSymlinks()} {
			if name, err := filepath.Rel(root, file); err == nil && filepath.IsLocal(name) {
				names = append(names, filepath.ToSlash(name))
			}
		}
	}
	if len(names) == 0 {
		return false
	}
	return slices.ContainsFunc(s.filesetPatterns(), func(pattern string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return doublestar.MatchUnvalidated(pattern, name) })
	})
}

// filesetPatterns returns the glob pattern of each fileset() call in the configuration, relative to the root module. If
// a pattern has a path segment that cannot be evaluated, that segment and everything after it are replaced with "**".
// For example, "files/${var.env}/*.json" becomes "files/**".
func (s *TerraformRunSetup) filesetPatterns() (patterns []string) {
	for module := range s.Tree.Root.SelfAndDescendants() {
		for name, file := range s.Tree.Files {
			body, isNative := file.Body.(*hclsyntax.Body)
			if path.Dir(name) != module.Dir || !bytes.Contains(file.Bytes, []byte("fileset")) {
				continue
			}
			if !isNative {
				return []string{"**"}
			}
			_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics {
				if call, isCall := node.(*hclsyntax.FunctionCallExpr); isCall && call.Name == "fileset" && len(call.Args) == 2 {
					reader := &provisionerEvaluator{module: module, root: s.Invocation.Root}
					patterns = append(patterns, globForFilesetCall(reader.evalString(call.Args[0]), reader.evalString(call.Args[1])))
				}
				return nil
			})
		}
	}
	return patterns
}

func globForFilesetCall(dir, pattern string) string {
	whole := path.Join(dir, pattern)
	if known, _, isCut := strings.Cut(whole, shell.Unknown); isCut {
		return path.Join(path.Dir(known), "**")
	}
	return whole
}
