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
	// terragruntStackMark is the name of a file that Terragrunt puts into every unit folder that it generates
	// from a terragrunt.stack.hcl.
	terragruntStackMark = ".terragrunt-stack-manifest"
)

// terragruntStackUnit is a unit that a Terragrunt stack has generated, usually below .terragrunt-stack. Its
// files are copies of a folder that the stack names as the unit's source.
type terragruntStackUnit struct {
	dir string
	// sources returns the folders in the repository from which Terragrunt may have copied this generated unit. The most
	// likely folder comes first.
	sources func() []string
}

// findTerragruntStackUnit describes the unit in dir if a Terragrunt stack generated it, and otherwise returns nil.
func findTerragruntStackUnit(dir, repoDir string) *terragruntStackUnit {
	if !exists(filepath.Join(dir, terragruntStackMark)) {
		return nil
	}
	return &terragruntStackUnit{dir: dir, sources: sync.OnceValue(func() []string { return findFoldersUnitMayBeCopiedFrom(dir, repoDir) })}
}

// originalPathOfCopiedFile returns the file in the repository that the stack copied to path, or "" if the repository
// has none. A path outside the unit is returned as it is.
func (u *terragruntStackUnit) originalPathOfCopiedFile(path string) string {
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

// findFoldersUnitMayBeCopiedFrom returns the folders in the repository from which a Terragrunt stack may have copied a
// unit. These are the folders whose terragrunt.hcl is identical to the unit's. Comparing files avoids evaluating
// terragrunt.stack.hcl, whose source paths are usually built with functions. The folders are sorted by how much of
// their path appears in terragrunt.stack.hcl, with the longest match first.
func findFoldersUnitMayBeCopiedFrom(unitDir, repoDir string) []string {
	var sources []string
	_ = filepath.WalkDir(repoDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		if isToolGeneratedFolder(entry.Name()) || exists(filepath.Join(path, terragruntStackMark)) {
			return fs.SkipDir
		}
		if haveSameContent(filepath.Join(unitDir, terragruntUnitFile), filepath.Join(path, terragruntUnitFile)) {
			sources = append(sources, path)
		}
		return nil
	})
	stackDir, _ := FindAncestorContaining(unitDir, terragruntStackFile)
	stack, _ := os.ReadFile(filepath.Join(stackDir, terragruntStackFile))
	slices.SortStableFunc(sources, func(a, b string) int {
		return countPathSuffixSegmentsInText(string(stack), b) - countPathSuffixSegmentsInText(string(stack), a)
	})
	return sources
}

// countPathSuffixSegmentsInText returns how many of the last segments of dir appear in text at the end of a quoted
// string. For the folder /repo/units/app and the text `"../units/app"`, that is 2.
func countPathSuffixSegmentsInText(text, dir string) int {
	steps := strings.Split(filepath.ToSlash(dir), "/")
	named := 0
	for named < len(steps) && strings.Contains(text, strings.Join(steps[len(steps)-named-1:], "/")+`"`) {
		named++
	}
	return named
}

func haveSameContent(pathA, pathB string) bool {
	second, err := os.ReadFile(pathB)
	if err != nil {
		return false
	}
	first, err := os.ReadFile(pathA)
	return err == nil && bytes.Equal(first, second)
}
