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
	// sources returns the folders of the repository that may be that source, the likeliest first.
	sources func() []string
}

// findStackUnit returns nil unless a stack generated the unit in dir.
func findStackUnit(dir, top string) *stackUnit {
	if !exists(filepath.Join(dir, terragruntStackMark)) {
		return nil
	}
	return &stackUnit{dir: dir, sources: sync.OnceValue(func() []string { return possibleSources(dir, top) })}
}

// original returns the file that path is a copy of, or "" if the repository has none. A path outside the unit stays as it is.
func (u *stackUnit) original(path string) string {
	inUnit, ok := Below(u.dir, path)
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

// possibleSources returns the folders below top whose terragrunt.hcl is the same as the unit's. Going by
// content needs no evaluation of the stack's file, whose sources are usually built with functions.
// Among such folders, those whose path the stack's file spells out furthest come first.
func possibleSources(unit, top string) []string {
	var sources []string
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		if isToolFolder(entry.Name()) || exists(filepath.Join(path, terragruntStackMark)) {
			return fs.SkipDir
		}
		if haveSameContent(filepath.Join(unit, terragruntUnitFile), filepath.Join(path, terragruntUnitFile)) {
			sources = append(sources, path)
		}
		return nil
	})
	stackDir, _ := FindUp(unit, terragruntStackFile)
	stack, _ := os.ReadFile(filepath.Join(stackDir, terragruntStackFile))
	slices.SortStableFunc(sources, func(a, b string) int { return stepsNamedIn(string(stack), b) - stepsNamedIn(string(stack), a) })
	return sources
}

// stepsNamedIn returns how many of the last steps of a folder's path end some string in a text.
func stepsNamedIn(text, dir string) int {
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
