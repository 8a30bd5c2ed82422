package repo

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

const (
	terragruntUnitFile  = "terragrunt.hcl"
	terragruntStackFile = "terragrunt.stack.hcl"
	// terragruntStackMark is a file at the top of every unit that a stack has generated.
	terragruntStackMark = ".terragrunt-stack-manifest"
)

// stackUnit is a unit that a Terragrunt stack has generated, usually below .terragrunt-stack. Its
// files are copies of a folder that the stack names as the unit's source.
type stackUnit struct {
	dir string
	// sources returns the folders of the repository from which the unit may have been copied, the likeliest first.
	sources func() []string
}

// findStackUnit describes the unit in dir if a Terragrunt stack generated it, and otherwise returns nil.
func findStackUnit(dir, top string) *stackUnit {
	if !exists(filepath.Join(dir, terragruntStackMark)) {
		return nil
	}
	return &stackUnit{dir: dir, sources: sync.OnceValue(func() []string { return possibleUnitSourceFolders(dir, top) })}
}

// originalFile returns the file in the repository that the stack copied to path, or "" if the repository has none.
// A path outside the unit is returned as it is.
func (u *stackUnit) originalFile(path string) string {
	inUnit, ok := RelativePathWithin(u.dir, path)
	if !ok {
		return path
	}
	for _, source := range u.sources() {
		if candidate := filepath.Join(source, inUnit); haveSameContent(path, candidate) {
			return candidate
		}
	}
	return ""
}

// possibleUnitSourceFolders returns the folders below top from which a stack may have copied a unit: those with an
// identical terragrunt.hcl. Comparing content saves evaluating terragrunt.stack.hcl, whose sources are usually built
// with functions. The more of a folder's path that file spells out, the earlier the folder comes.
func possibleUnitSourceFolders(unit, top string) []string {
	var sources []string
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		if isToolGeneratedFolder(entry.Name()) || exists(filepath.Join(path, terragruntStackMark)) {
			return fs.SkipDir
		}
		if haveSameContent(filepath.Join(unit, terragruntUnitFile), filepath.Join(path, terragruntUnitFile)) {
			sources = append(sources, path)
		}
		return nil
	})
	stackDir, _ := FindAncestorContaining(unit, terragruntStackFile)
	stack, _ := os.ReadFile(filepath.Join(stackDir, terragruntStackFile))
	slices.SortStableFunc(sources, func(a, b string) int {
		return countTrailingPathSegmentsIn(string(stack), b) - countTrailingPathSegmentsIn(string(stack), a)
	})
	return sources
}

// countTrailingPathSegmentsIn returns how many of the last segments of dir appear in text at the end of a quoted string.
// For the folder /repo/units/app and the text `"../units/app"`, that is 2.
func countTrailingPathSegmentsIn(text, dir string) int {
	steps := strings.Split(filepath.ToSlash(dir), "/")
	named := 0
	for named < len(steps) && strings.Contains(text, strings.Join(steps[len(steps)-named-1:], "/")+`"`) {
		named++
	}
	return named
}

func haveSameContent(a, b string) bool {
	second, err := os.ReadFile(b)
	if err != nil {
		return false
	}
	first, err := os.ReadFile(a)
	return err == nil && bytes.Equal(first, second)
}
