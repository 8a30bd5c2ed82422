package repo

import (
	"crypto/sha1"
	"encoding/base64"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/peer"
)

const (
	terragruntCache = ".terragrunt-cache"
	terragruntRoot  = "root.hcl"
	// terragruntMark is a file at the top of every copy.
	terragruntMark = ".terragrunt-source-version"
)

// terragruntCopy is the folder UNIT/.terragrunt-cache/HASH/HASH, or HASH/HASH in another
// download folder. Terragrunt copies a unit's source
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
	var inCache *terragruntCopy
	if hashes := strings.Split(inside, separator); len(hashes) >= 2 {
		inCache = &terragruntCopy{unit: unit, dir: filepath.Join(unit, terragruntCache, hashes[0], hashes[1])}
		if hashOf(unit) == hashes[0] {
			return inCache
		}
	}
	// The download folder was moved, by TG_DOWNLOAD_DIR or the like. The first hash is still that
	// of the unit's path, which lies in the repository where Terragrunt was started.
	copied, isCopy := FindUp(dir, terragruntMark)
	if !isCopy {
		return inCache
	}
	parent, _ := peer.Describe(os.Getppid())
	for _, start := range []string{os.Getenv("TG_WORKING_DIR"), parent.Dir, os.Getenv("PWD"), os.Getenv("GITHUB_WORKSPACE"), os.Getenv("CI_PROJECT_DIR"), copied} {
		if top, found := findTop(start); filepath.IsAbs(start) && found {
			if unit := findByHash(top, "", filepath.Base(filepath.Dir(copied))); unit != "" {
				return &terragruntCopy{unit: unit, dir: copied}
			}
		}
	}
	return inCache
}

func hashOf(text string) string {
	sum := sha1.Sum([]byte(filepath.ToSlash(text)))
	return base64.RawURLEncoding.EncodeToString(sum[:])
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
		c.source = findByHash(root.Top, "file://", filepath.Base(c.dir))
		c.searched = true
	}
	if c.source != "" && exists(filepath.Join(c.source, inCopy)) {
		return filepath.Join(c.source, inCopy)
	}
	return ""
}

// findByHash returns the folder below top whose path, after the scheme, has the hash. Terragrunt
// names a copy so after its unit and its source. That is exact, and needs no evaluation of
// terragrunt.hcl with its includes and functions.
func findByHash(top, scheme, hash string) string {
	var source string
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		if isToolFolder(entry.Name()) {
			return fs.SkipDir
		}
		if hashOf(scheme+path) == hash {
			source = path
			return fs.SkipAll
		}
		return nil
	})
	return source
}

// isToolFolder reports whether a folder of this name holds only what some tool has put there.
func isToolFolder(name string) bool {
	return slices.Contains([]string{".git", ".terraform", terragruntCache, "node_modules"}, name)
}
