package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/repo"
	"github.com/tfwitness/tfwitness/internal/provider/install"
)

// moduleDir is a folder to check.
type moduleDir struct {
	path string
	// installedIn is the folder in which init was run for this module. That is the module's own folder or, under
	// --recursive, perhaps one above it.
	installedIn string
}

// findModules returns the folders to check, each once, in the order given. It also returns the
// folders that hold a module but are not checked, with the reason.
func findModules(dirs []string, recursive bool) ([]moduleDir, []finding.Unverified, error) {
	search := &moduleSearch{listed: map[string]bool{}}
	for _, dir := range dirs {
		if !recursive {
			search.addModule(moduleDir{dir, dir})
			continue
		}
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return nil, nil, fmt.Errorf("%s is not a folder", dir)
		}
		found := search.found
		if err := search.collectModulesBelow(filepath.Clean(dir), filepath.Clean(dir), ""); err != nil {
			return nil, nil, err
		}
		if search.found == found {
			return nil, nil, search.noModulesError(dir)
		}
	}
	// A folder that was skipped below one DIR may have been named as another DIR, or reached by another path. Do
	// not list it as skipped then, and never list it twice.
	skipped := slices.DeleteFunc(search.skipped, func(folder finding.Unverified) bool {
		physical := resolveSymlinks(folder.Address)
		isListed := search.listed[physical]
		search.listed[physical] = true
		return isListed
	})
	return search.modules, skipped, nil
}

// moduleSearch collects the modules in and below some folders.
type moduleSearch struct {
	modules []moduleDir
	skipped []finding.Unverified
	// listed holds the path of each folder in modules, with symbolic links resolved, so that no folder is checked
	// twice.
	listed map[string]bool
	// found counts the modules to check, including those that were found twice.
	found int
}

func (s *moduleSearch) addModule(module moduleDir) {
	s.found++
	if physical := resolveSymlinks(module.path); !s.listed[physical] {
		s.listed[physical] = true
		s.modules = append(s.modules, module)
	}
}

func (s *moduleSearch) recordSkippedFolder(dir, reason string) {
	s.skipped = append(s.skipped, finding.Unverified{Address: filepath.ToSlash(dir), Reason: reason})
}

func (s *moduleSearch) noModulesError(dir string) error {
	if len(s.skipped) == 0 {
		return fmt.Errorf("there are no configuration files in or below %s", dir)
	}
	last := s.skipped[len(s.skipped)-1]
	return fmt.Errorf("there is no module to check in or below %s: %s is %s", dir, last.Address, last.Reason)
}

func resolveSymlinks(dir string) string {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return dir
	}
	if physical, err := filepath.EvalSymlinks(absolute); err == nil {
		return physical
	}
	return absolute
}

// The reasons why --recursive skips a folder. Each completes a sentence that starts like "examples/basic is".
const (
	inExamples = "skipped because it is an example; to check it, run init there or name the folder"
	inTests    = "skipped because it is a test fixture; to check it, run init there or name the folder"
	inHidden   = "skipped because it is hidden; to check it, run init there or name the folder"
	inCopies   = "skipped because another tool copied or downloaded its modules"
	behindLink = "skipped because it is a link to a folder elsewhere; to check it, name the folder"
)

// toolFolders are the folders into which other tools copy or download modules. They are never checked.
var toolFolders = []string{"node_modules", ".terragrunt-cache", ".terragrunt-stack", ".external_modules"}

// collectModulesBelow collects the modules in and below dir. skipReason is set inside a folder such as examples, where
// a module is checked only if the user has run init in it.
func (s *moduleSearch) collectModulesBelow(top, dir, skipReason string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && skipReason == "" {
		return fmt.Errorf("cannot list %s: %w", dir, err)
	}
	if isModule(entries) {
		if skipReason == "" || isInitialised(dir) {
			s.addModule(moduleDir{dir, nearestFolderWithLockFile(dir, top)})
		} else {
			s.recordSkippedFolder(dir, skipReason)
		}
	}
	for _, entry := range entries {
		below := filepath.Join(dir, entry.Name())
		switch {
		case entry.Type() == fs.ModeSymlink:
			s.recordSkippedLink(top, below)
		case !entry.IsDir() || entry.Name() == ".git" || isDataDir(below):
		case slices.Contains(toolFolders, entry.Name()):
			if holdsModule(below) {
				s.recordSkippedFolder(below, inCopies)
			}
		default:
			if err := s.collectModulesBelow(top, below, cmp.Or(skipReason, reasonToSkipFolder(entry.Name(), entries))); err != nil {
				return err
			}
		}
	}
	return nil
}

// recordSkippedLink lists a symbolic link as skipped if it leads to modules outside top. Modules inside top are
// reached by their real path anyway.
func (s *moduleSearch) recordSkippedLink(top, link string) {
	if _, isWithin := repo.RelativePathWithin(resolveSymlinks(top), resolveSymlinks(link)); !isWithin && holdsModule(link) {
		s.recordSkippedFolder(link, behindLink)
	}
}

// environmentNames are the usual names of an environment's folder. A folder called test beside one of them is an
// environment too.
var environmentNames = []string{"dev", "development", "stage", "staging", "qa", "uat", "prod", "production"}

// reasonToSkipFolder returns why --recursive skips a folder of this name, such as examples or a module's test fixtures,
// or "" if it does not. beside holds the entries of the parent folder.
func reasonToSkipFolder(name string, beside []fs.DirEntry) string {
	hasFolder := func(names ...string) bool {
		return slices.ContainsFunc(beside, func(entry fs.DirEntry) bool { return entry.IsDir() && slices.Contains(names, entry.Name()) })
	}
	switch {
	case strings.HasPrefix(name, "."):
		return inHidden
	case name == "examples":
		return inExamples
	case name != "test" && name != "tests", hasFolder(environmentNames...):
		return ""
	case isModule(beside) || hasFolder("modules"):
		return inTests
	default:
		return ""
	}
}

var configurationFile = regexp.MustCompile(`^[^.].*\.(tf|tofu)(\.json)?$`)

func isModule(entries []fs.DirEntry) bool { return slices.ContainsFunc(entries, isConfigurationFile) }

func isConfigurationFile(entry fs.DirEntry) bool {
	return !entry.IsDir() && configurationFile.MatchString(entry.Name())
}

// holdsModule reports whether there is a module in or below a folder.
func holdsModule(dir string) bool {
	errFound := errors.New("found a module")
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && name != "." && isConfigurationFile(entry) {
			return errFound
		}
		return nil
	})
	return errors.Is(err, errFound)
}

const defaultDataDir = ".terraform"

// isDataDir reports whether a folder is where init keeps its downloads, usually .terraform. The modules in it are
// checked through the modules that call them.
func isDataDir(dir string) bool {
	if filepath.Base(dir) == defaultDataDir {
		return true
	}
	hasNameOfDataDir := filepath.Base(dir) == filepath.Base(os.Getenv("TF_DATA_DIR"))
	return hasNameOfDataDir && exists(filepath.Join(dir, "modules", "modules.json"))
}

// isInitialised reports whether init was run in a folder. Without a .terraform folder, it needs both a lock file
// and a data folder: the lock file alone may have come from Git, and the folder in TF_DATA_DIR may be another
// module's.
func isInitialised(dir string) bool {
	if exists(filepath.Join(dir, defaultDataDir)) {
		return true
	}
	return exists(filepath.Join(dir, install.LockFile)) && exists(invocationInFolder(dir).DataDir)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// nearestFolderWithLockFile returns the nearest folder from dir up to top that has a lock file, or else dir.
func nearestFolderWithLockFile(dir, top string) string {
	for above := dir; ; above = filepath.Dir(above) {
		if exists(filepath.Join(above, install.LockFile)) {
			return above
		}
		if above == top || above == filepath.Dir(above) {
			return dir
		}
	}
}
