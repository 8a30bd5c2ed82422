package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/provider/install"
)

// moduleDir is a folder to check.
type moduleDir struct {
	path string
	// installedIn is the folder in which init was run for it: itself, or under --recursive perhaps one above.
	installedIn string
}

// findModules returns the folders to check, each once, in the order given.
func findModules(dirs []string, recursive bool) ([]moduleDir, error) {
	var modules []moduleDir
	for _, dir := range dirs {
		if !recursive {
			modules = append(modules, moduleDir{dir, dir})
			continue
		}
		below, err := modulesBelow(dir)
		if err != nil {
			return nil, err
		}
		modules = append(modules, below...)
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(modules, func(module moduleDir) bool {
		absolute, _ := filepath.Abs(module.path)
		repeated := seen[absolute]
		seen[absolute] = true
		return repeated
	}), nil
}

var configurationFile = regexp.MustCompile(`^[^.].*\.(tf|tofu)(\.json)?$`)

// skippedFolders hold callers of a module, or other people's code. So do hidden folders.
var skippedFolders = []string{"examples", "test", "tests", "node_modules"}

func modulesBelow(top string) ([]moduleDir, error) {
	if info, err := os.Stat(top); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", top)
	}
	var modules []moduleDir
	found := map[string]bool{}
	err := fs.WalkDir(os.DirFS(top), ".", func(name string, entry fs.DirEntry, err error) error {
		switch dir := filepath.Join(top, filepath.Dir(name)); {
		case err != nil:
			return fmt.Errorf("cannot list %s: %w", top, err)
		case entry.IsDir() && name != "." && (strings.HasPrefix(entry.Name(), ".") || slices.Contains(skippedFolders, entry.Name())):
			return fs.SkipDir
		case !entry.IsDir() && configurationFile.MatchString(entry.Name()) && !found[dir]:
			found[dir] = true
			modules = append(modules, moduleDir{dir, nearestLockFile(dir, filepath.Clean(top))})
		}
		return nil
	})
	if err == nil && len(modules) == 0 {
		err = fmt.Errorf("there are no configuration files in or below %s", top)
	}
	slices.SortFunc(modules, func(a, b moduleDir) int { return strings.Compare(a.path, b.path) })
	return modules, err
}

// nearestLockFile returns the nearest folder from dir up to top that has a lock file, or else dir.
func nearestLockFile(dir, top string) string {
	for above := dir; ; above = filepath.Dir(above) {
		if _, err := os.Stat(filepath.Join(above, install.LockFile)); err == nil {
			return above
		}
		if above == top || above == filepath.Dir(above) {
			return dir
		}
	}
}
