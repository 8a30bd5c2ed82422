package cli

import (
	"cmp"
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
	// installedIn is the folder in which init was run for it: itself, or under --recursive perhaps one above.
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
		if err := search.walk(filepath.Clean(dir), filepath.Clean(dir), ""); err != nil {
			return nil, nil, err
		}
		if search.found == found {
			return nil, nil, search.nothingIn(dir)
		}
	}
	// A folder that one search passed over may have been named itself, or reached in another way.
	passedOver := slices.DeleteFunc(search.passedOver, func(folder finding.Unverified) bool {
		physical := physicalPath(folder.Address)
		isListed := search.listed[physical]
		search.listed[physical] = true
		return isListed
	})
	return search.modules, passedOver, nil
}

// moduleSearch collects the modules in and below some folders.
type moduleSearch struct {
	modules    []moduleDir
	passedOver []finding.Unverified
	// listed holds the physical path of each folder in modules.
	listed map[string]bool
	// found counts the modules to check, including those that were found twice.
	found int
}

func (s *moduleSearch) addModule(module moduleDir) {
	s.found++
	if physical := physicalPath(module.path); !s.listed[physical] {
		s.listed[physical] = true
		s.modules = append(s.modules, module)
	}
}

func (s *moduleSearch) passOver(dir, reason string) {
	s.passedOver = append(s.passedOver, finding.Unverified{Address: filepath.ToSlash(dir), Reason: reason})
}

func (s *moduleSearch) nothingIn(dir string) error {
	if len(s.passedOver) == 0 {
		return fmt.Errorf("there are no configuration files in or below %s", dir)
	}
	last := s.passedOver[len(s.passedOver)-1]
	return fmt.Errorf("there is no module to check in or below %s: %s is %s", dir, last.Address, last.Reason)
}

func physicalPath(dir string) string {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return dir
	}
	if physical, err := filepath.EvalSymlinks(absolute); err == nil {
		return physical
	}
	return absolute
}

// Why a folder is passed over. Each completes a sentence such as "examples/basic is".
const (
	inExamples = "passed over as an example; run init there, or name the folder, to check it"
	inTests    = "passed over as a fixture of a module's tests; run init there, or name the folder, to check it"
	inHidden   = "passed over as a hidden folder; run init there, or name the folder, to check it"
	inCopies   = "passed over, as it holds modules that another tool has copied or downloaded"
	behindLink = "passed over as a link to a folder elsewhere; name it to check it"
)

// copyFolders hold only what some tool has put there.
var copyFolders = []string{"node_modules", ".terragrunt-cache", ".terragrunt-stack", ".external_modules"}

// walk visits dir and the folders below it. whyPassedOver is set within a folder whose modules are
// checked only if the user has run init in them.
func (s *moduleSearch) walk(top, dir, whyPassedOver string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && whyPassedOver == "" {
		return fmt.Errorf("cannot list %s: %w", dir, err)
	}
	if isModule(entries) {
		if whyPassedOver == "" || isInitialised(dir) {
			s.addModule(moduleDir{dir, nearestLockFile(dir, top)})
		} else {
			s.passOver(dir, whyPassedOver)
		}
	}
	for _, entry := range entries {
		below := filepath.Join(dir, entry.Name())
		switch {
		case entry.Type() == fs.ModeSymlink:
			s.noteLink(top, below)
		case !entry.IsDir() || entry.Name() == ".git" || isDataDir(below):
		case slices.Contains(copyFolders, entry.Name()):
			if holdsModule(below) {
				s.passOver(below, inCopies)
			}
		default:
			if err := s.walk(top, below, cmp.Or(whyPassedOver, whyAuxiliary(entry.Name(), entries))); err != nil {
				return err
			}
		}
	}
	return nil
}

// noteLink lists a link to modules outside the search. The walk reaches any other by its real path.
func (s *moduleSearch) noteLink(top, link string) {
	if _, isWithin := repo.Below(physicalPath(top), physicalPath(link)); !isWithin && holdsModule(link) {
		s.passOver(link, behindLink)
	}
}

// environmentNames are the usual names of an environment's folder. A folder called test beside one of them is an environment too.
var environmentNames = []string{"dev", "development", "stage", "staging", "qa", "uat", "prod", "production"}

// whyAuxiliary returns why a folder's modules are not the repository's own work, or "". beside holds
// the entries of the folder above.
func whyAuxiliary(name string, beside []fs.DirEntry) string {
	hasFolder := func(names ...string) bool {
		return slices.ContainsFunc(beside, func(entry fs.DirEntry) bool { return entry.IsDir() && slices.Contains(names, entry.Name()) })
	}
	switch {
	case strings.HasPrefix(name, "."):
		return inHidden
	case name == "examples":
		return inExamples
	case name != "test" && name != "tests":
		return ""
	case hasFolder(environmentNames...):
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
	found := false
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." || !isConfigurationFile(entry) {
			return nil
		}
		found = true
		return fs.SkipAll
	})
	return found
}

const defaultDataDir = ".terraform"

// isDataDir reports whether init keeps its downloads in a folder. Those are checked through their callers.
func isDataDir(dir string) bool {
	if filepath.Base(dir) == defaultDataDir {
		return true
	}
	hasNameOfDataDir := filepath.Base(dir) == filepath.Base(os.Getenv("TF_DATA_DIR"))
	return hasNameOfDataDir && exists(filepath.Join(dir, "modules", "modules.json"))
}

// isInitialised reports whether init was run in a folder. A lock file alone may have come from Git,
// and a data folder that TF_DATA_DIR names may be another module's.
func isInitialised(dir string) bool {
	if exists(filepath.Join(dir, defaultDataDir)) {
		return true
	}
	return exists(filepath.Join(dir, install.LockFile)) && exists(inFolder(dir).DataDir)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// nearestLockFile returns the nearest folder from dir up to top that has a lock file, or else dir.
func nearestLockFile(dir, top string) string {
	for above := dir; ; above = filepath.Dir(above) {
		if exists(filepath.Join(above, install.LockFile)) {
			return above
		}
		if above == top || above == filepath.Dir(above) {
			return dir
		}
	}
}
