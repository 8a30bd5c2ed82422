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

// moduleToCheck is the folder of a Terraform module that the check command will examine.
type moduleToCheck struct {
	path string
	// installedIn is the folder in which `terraform init` installed this module's providers. It is usually the module's
	// own folder. With --recursive, it may be a parent folder.
	installedIn string
}

// findModules returns the module folders that the check command will examine, without duplicates and in the order of
// dirs. It also returns the module folders that a recursive search skipped, each with the reason.
func findModules(dirs []string, recursive bool) ([]moduleToCheck, []finding.Unverified, error) {
	search := &moduleFolderSearch{listed: map[string]bool{}}
	for _, dir := range dirs {
		if !recursive {
			search.addModule(moduleToCheck{dir, dir})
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
	// A folder may be skipped while one command-line argument is searched, and still be checked because of another
	// argument, as in `check --recursive . examples/basic`. Remove such folders, and duplicates, from the list of
	// skipped folders.
	skipped := slices.DeleteFunc(search.skipped, func(folder finding.Unverified) bool {
		physical := resolveSymlinks(folder.Address)
		isListed := search.listed[physical]
		search.listed[physical] = true
		return isListed
	})
	return search.modules, skipped, nil
}

// moduleFolderSearch collects the modules in and below some folders.
type moduleFolderSearch struct {
	modules []moduleToCheck
	skipped []finding.Unverified
	// listed holds the real path, with symbolic links resolved, of each folder that has been added to s.modules. It
	// keeps a folder from being checked twice.
	listed map[string]bool
	// found counts how often the search has come across a module to check. A module that is reached twice counts twice,
	// so that an argument which leads only to modules seen before is not mistaken for one with no modules.
	found int
}

func (s *moduleFolderSearch) addModule(module moduleToCheck) {
	s.found++
	if physical := resolveSymlinks(module.path); !s.listed[physical] {
		s.listed[physical] = true
		s.modules = append(s.modules, module)
	}
}

func (s *moduleFolderSearch) recordSkippedFolder(dir, reason string) {
	s.skipped = append(s.skipped, finding.Unverified{Address: filepath.ToSlash(dir), Reason: reason})
}

func (s *moduleFolderSearch) noModulesError(dir string) error {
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

// These are the reasons why `check --recursive` skips a folder. Each is printed after the folder's name, as in
// "examples/basic is skipped because it is an example".
const (
	inExamples = "skipped because it is an example; to check it, run init there or name the folder"
	inTests    = "skipped because it is a test fixture; to check it, run init there or name the folder"
	inHidden   = "skipped because it is hidden; to check it, run init there or name the folder"
	inCopies   = "skipped because another tool copied or downloaded its modules"
	behindLink = "skipped because it is a link to a folder elsewhere; to check it, name the folder"
)

// toolFolders are the folders into which other tools copy or download modules. They are never checked.
var toolFolders = []string{"node_modules", ".terragrunt-cache", ".terragrunt-stack", ".external_modules"}

// collectModulesBelow collects the modules in dir and its subfolders. skipReason is non-empty inside a folder that is
// normally skipped, such as examples. There, a module is collected only if `terraform init` has been run in it.
func (s *moduleFolderSearch) collectModulesBelow(searchRoot, dir, skipReason string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && skipReason == "" {
		return fmt.Errorf("cannot list %s: %w", dir, err)
	}
	if hasConfigurationFile(entries) {
		if skipReason == "" || wasTerraformInitRunIn(dir) {
			s.addModule(moduleToCheck{dir, nearestFolderWithLockFile(dir, searchRoot)})
		} else {
			s.recordSkippedFolder(dir, skipReason)
		}
	}
	for _, entry := range entries {
		below := filepath.Join(dir, entry.Name())
		switch {
		case entry.Type() == fs.ModeSymlink:
			s.recordSymlinkToOutsideModules(searchRoot, below)
		case !entry.IsDir() || entry.Name() == ".git" || isTerraformDataDir(below):
		case slices.Contains(toolFolders, entry.Name()):
			if folderTreeContainsModule(below) {
				s.recordSkippedFolder(below, inCopies)
			}
		default:
			if err := s.collectModulesBelow(searchRoot, below, cmp.Or(skipReason, reasonToSkipFolder(entry.Name(), entries))); err != nil {
				return err
			}
		}
	}
	return nil
}

// recordSymlinkToOutsideModules adds a symbolic link to the list of skipped folders if the link leads to modules outside
// searchRoot. A link to a folder inside searchRoot is not listed, because the search reaches that folder anyway.
func (s *moduleFolderSearch) recordSymlinkToOutsideModules(searchRoot, link string) {
	if _, isWithin := repo.RelativePathWithin(resolveSymlinks(searchRoot), resolveSymlinks(link)); !isWithin && folderTreeContainsModule(link) {
		s.recordSkippedFolder(link, behindLink)
	}
}

// environmentNames are common names for the folder of a deployment environment. If a folder named "test" has a sibling
// with one of these names, it is taken to be another environment, and not a folder of test fixtures.
var environmentNames = []string{"dev", "development", "stage", "staging", "qa", "uat", "prod", "production"}

// reasonToSkipFolder returns why `check --recursive` skips a folder of this name, such as examples or a module's test
// fixtures. It returns "" if the folder is not skipped. siblings holds the entries of the parent folder.
func reasonToSkipFolder(name string, siblings []fs.DirEntry) string {
	hasFolder := func(names ...string) bool {
		return slices.ContainsFunc(siblings, func(entry fs.DirEntry) bool { return entry.IsDir() && slices.Contains(names, entry.Name()) })
	}
	switch {
	case strings.HasPrefix(name, "."):
		return inHidden
	case name == "examples":
		return inExamples
	case name != "test" && name != "tests", hasFolder(environmentNames...):
		return ""
	case hasConfigurationFile(siblings) || hasFolder("modules"):
		return inTests
	default:
		return ""
	}
}

var configurationFile = regexp.MustCompile(`^[^.].*\.(tf|tofu)(\.json)?$`)

func hasConfigurationFile(entries []fs.DirEntry) bool {
	return slices.ContainsFunc(entries, isConfigurationFile)
}

func isConfigurationFile(entry fs.DirEntry) bool {
	return !entry.IsDir() && configurationFile.MatchString(entry.Name())
}

// folderTreeContainsModule reports whether there is a module in or below a folder.
func folderTreeContainsModule(dir string) bool {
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

// isTerraformDataDir reports whether a folder is where `terraform init` keeps its downloads, usually .terraform. The
// modules in that folder are not checked separately, because they are checked as part of the modules that call them.
func isTerraformDataDir(dir string) bool {
	if filepath.Base(dir) == defaultDataDir {
		return true
	}
	hasNameOfDataDir := filepath.Base(dir) == filepath.Base(os.Getenv("TF_DATA_DIR"))
	return hasNameOfDataDir && exists(filepath.Join(dir, "modules", "modules.json"))
}

// wasTerraformInitRunIn reports whether `terraform init` has been run in a folder. A .terraform subfolder proves that.
// Otherwise both a lock file and the folder named by TF_DATA_DIR must exist. Neither is proof alone: the lock file may
// have come from Git, and the TF_DATA_DIR folder may belong to another module.
func wasTerraformInitRunIn(dir string) bool {
	if exists(filepath.Join(dir, defaultDataDir)) {
		return true
	}
	return exists(filepath.Join(dir, install.LockFile)) && exists(terraformValidateInvocationForFolder(dir).DataDir)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// nearestFolderWithLockFile searches dir and its parents, up to highestDir, for a folder with a .terraform.lock.hcl. It
// returns the first such folder, or dir if there is none.
func nearestFolderWithLockFile(dir, highestDir string) string {
	for above := dir; ; above = filepath.Dir(above) {
		if exists(filepath.Join(above, install.LockFile)) {
			return above
		}
		if above == highestDir || above == filepath.Dir(above) {
			return dir
		}
	}
}
