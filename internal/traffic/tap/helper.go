package tap

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/base/textfile"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
)

// maxSettingsFile is the size in mebibytes of the largest file that is searched for a helper.
const maxSettingsFile = 16

// providerConfig is everything from which one configuration of a provider takes its settings.
type providerConfig struct {
	block providerBlock
	env   environ.Environ
	dir   string
}

// mayStart reports whether the provider may start the helper. What cannot be known counts as yes.
func (c providerConfig) mayStart(helper profile.Helper) bool {
	ruledOut := c.block.body != nil && slices.ContainsFunc(helper.Unless, c.isSet)
	if ruledOut || len(helper.When) > 0 && !slices.ContainsFunc(helper.When, c.isSet) {
		return false
	}
	if helper.Pattern == "" {
		return true
	}
	pattern := regexp.MustCompile(helper.Pattern) // It compiled when the profile was read.
	for _, source := range helper.Files {
		paths, known := c.paths(source)
		// A file that is named and missing may be written in this very run.
		mayMatch := func(path string) bool {
			matches, err := c.search(path, pattern)
			return matches || err != nil
		}
		if !known || slices.ContainsFunc(paths, mayMatch) {
			return true
		}
	}
	return slices.ContainsFunc(helper.DefaultFiles, func(path string) bool {
		matches, err := c.search(path, pattern)
		return matches || err != nil && !errors.Is(err, fs.ErrNotExist)
	})
}

func (c providerConfig) isSet(source string) bool {
	if profile.IsVariable(source) {
		return c.env.Get(source) != ""
	}
	return !compare.IsEmpty(c.block.argument(source))
}

// paths returns the files that a setting names.
func (c providerConfig) paths(source string) (paths []string, known bool) {
	if profile.IsVariable(source) {
		return filepath.SplitList(c.env.Get(source)), true
	}
	value := c.block.argument(source)
	for _, leaf := range compare.Leaves(value) {
		if leaf.Type() == cty.String && leaf.AsString() != "" {
			paths = append(paths, leaf.AsString())
		}
	}
	return paths, value.IsWhollyKnown()
}

// search reports whether a file matches. It does not open a pipe, which can be read only once.
func (c providerConfig) search(path string, pattern *regexp.Regexp) (bool, error) {
	if path == os.DevNull {
		return false, nil
	}
	if rest, inHome := strings.CutPrefix(path, "~"); inHome {
		home := cmp.Or(c.env.Get("HOME"), c.env.Get("USERPROFILE"))
		if home == "" {
			return false, errors.New("the home folder is not known")
		}
		path = home + rest
	}
	if !filepath.IsAbs(path) {
		// Not Join: it would resolve ".." by the text, and not through a symbolic link.
		path = c.dir + string(filepath.Separator) + path
	}
	info, err := os.Stat(path)
	if err != nil {
		return false, err
	}
	if !info.Mode().IsRegular() {
		return false, errors.New("not a regular file")
	}
	text, err := textfile.Read(path, maxSettingsFile)
	return pattern.Match(text), err
}
