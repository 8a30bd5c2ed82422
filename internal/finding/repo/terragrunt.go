package repo

import (
	"crypto/sha1"
	"encoding/base64"
	"io/fs"
	"path/filepath"
	"strings"
)

const (
	terragruntCache = ".terragrunt-cache"
	terragruntRoot  = "root.hcl"
)

// terragruntCopy is the folder UNIT/.terragrunt-cache/HASH/HASH. Terragrunt copies a unit's source
// into it, and then the unit's own files over the root module.
type terragruntCopy struct {
	unit string
	dir  string

	searched bool
	// source is the local folder that was copied, or "" for a source that was downloaded.
	source string
}

func findTerragruntCopy(dir string) *terragruntCopy {
	const separator = string(filepath.Separator)
	unit, inside, _ := strings.Cut(dir, separator+terragruntCache+separator)
	hashes := strings.Split(inside, separator)
	if len(hashes) < 2 {
		return nil
	}
	return &terragruntCopy{unit: unit, dir: filepath.Join(unit, terragruntCache, hashes[0], hashes[1])}
}

// original returns the file that path is a copy of, or "" if the repository has none.
func (c *terragruntCopy) original(path string, root Root) string {
	inCopy, ok := Below(c.dir, path)
	if !ok {
		return path
	}
	if inRoot, ok := Below(root.Dir, path); ok && exists(filepath.Join(c.unit, inRoot)) {
		return filepath.Join(c.unit, inRoot)
	}
	if !c.searched {
		c.source, c.searched = findSource(root.Top, filepath.Base(c.dir)), true
	}
	if c.source != "" && exists(filepath.Join(c.source, inCopy)) {
		return filepath.Join(c.source, inCopy)
	}
	return ""
}

// findSource relies on Terragrunt naming a copy after the hash of its source's URL. That is exact,
// and needs no evaluation of terragrunt.hcl with its includes and functions.
func findSource(top, hash string) string {
	var source string
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		switch entry.Name() {
		case ".git", ".terraform", terragruntCache, "node_modules":
			return fs.SkipDir
		}
		sum := sha1.Sum([]byte("file://" + filepath.ToSlash(path)))
		if base64.RawURLEncoding.EncodeToString(sum[:]) == hash {
			source = path
			return fs.SkipAll
		}
		return nil
	})
	return source
}
