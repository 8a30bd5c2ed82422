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
	// terragruntMark is a file that Terragrunt puts at the top of each folder into which it copies a module.
	terragruntMark = ".terragrunt-source-version"
)

// terragruntCacheFolder is the folder into which Terragrunt copied a module in order to run it. Its path is normally
// UNIT/.terragrunt-cache/HASH/HASH, where UNIT is the folder with terragrunt.hcl. It ends in HASH/HASH even if the user
// chose another download folder. Terragrunt first copies the module's source there, and then adds the files from UNIT,
// which replace files of the same name.
type terragruntCacheFolder struct {
	unit string
	dir  string

	searched bool
	// source is the local module folder that Terragrunt copied into its cache. It is "" if Terragrunt downloaded the
	// module from elsewhere.
	source string
}

func findTerragruntCacheFolder(dir string) *terragruntCacheFolder {
	const separator = string(filepath.Separator)
	unit, inside, _ := strings.Cut(dir, separator+terragruntCache+separator)
	var inCache *terragruntCacheFolder
	if hashes := strings.Split(inside, separator); len(hashes) >= 2 {
		inCache = &terragruntCacheFolder{unit: unit, dir: filepath.Join(unit, terragruntCache, hashes[0], hashes[1])}
		if terragruntHash(unit) == hashes[0] {
			return inCache
		}
	}
	// Handle a Terragrunt cache that the user has moved, for example with TG_DOWNLOAD_DIR. The cached module in dir is
	// then not below the folder with terragrunt.hcl, but dir's path still contains a hash of that folder's path. So
	// search the repository where Terragrunt was started for a folder whose path has that hash.
	copied, isCopy := FindAncestorContaining(dir, terragruntMark)
	if !isCopy {
		return inCache
	}
	parent, _ := peer.DescribeProcess(os.Getppid())
	for _, start := range []string{os.Getenv("TG_WORKING_DIR"), parent.Dir, os.Getenv("PWD"), os.Getenv("GITHUB_WORKSPACE"), os.Getenv("CI_PROJECT_DIR"), copied} {
		if top, found := findRepositoryRootDir(start); filepath.IsAbs(start) && found {
			if unit := findFolderByTerragruntPathHash(top, "", filepath.Base(filepath.Dir(copied))); unit != "" {
				return &terragruntCacheFolder{unit: unit, dir: copied}
			}
		}
	}
	return inCache
}

func terragruntHash(text string) string {
	sum := sha1.Sum([]byte(filepath.ToSlash(text)))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// originalPathOfCopiedFile returns the file in the repository that Terragrunt copied to path, or "" if the repository has
// none. A path outside Terragrunt's folder is returned as it is.
func (c *terragruntCacheFolder) originalPathOfCopiedFile(path string, root RootModuleLocation) string {
	inCopy, ok := RelativePathWithin(c.dir, path)
	if !ok {
		return path
	}
	if inRoot, ok := RelativePathWithin(root.Dir, path); ok && exists(filepath.Join(c.unit, inRoot)) {
		return filepath.Join(c.unit, inRoot)
	}
	if !c.searched {
		c.source = findFolderByTerragruntPathHash(root.Top, "file://", filepath.Base(c.dir))
		c.searched = true
	}
	if c.source != "" && exists(filepath.Join(c.source, inCopy)) {
		return filepath.Join(c.source, inCopy)
	}
	return ""
}

// findFolderByTerragruntPathHash returns the folder below searchRoot whose path, with urlScheme before it, has the
// given hash. It returns "" if there is none. Terragrunt names its cache folders after such hashes of the original
// folders' paths. Comparing hashes is exact, and avoids evaluating terragrunt.hcl with its includes and functions.
func findFolderByTerragruntPathHash(searchRoot, urlScheme, hash string) string {
	var source string
	_ = filepath.WalkDir(searchRoot, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		if isToolGeneratedFolder(entry.Name()) {
			return fs.SkipDir
		}
		if terragruntHash(urlScheme+path) == hash {
			source = path
			return fs.SkipAll
		}
		return nil
	})
	return source
}

// isToolGeneratedFolder reports whether a folder of this name is managed by a tool, such as .git or .terraform.
func isToolGeneratedFolder(name string) bool {
	return slices.Contains([]string{".git", ".terraform", terragruntCache, "node_modules"}, name)
}
