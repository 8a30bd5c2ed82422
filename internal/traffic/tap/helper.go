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

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/base/textfile"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
)

// maxSettingsFile is the size limit, in MiB, for a settings file such as a kubeconfig. tfwitness searches such files to
// find out whether the provider will run an external program to get its credentials.
const maxSettingsFile = 16

// providerConfig holds everything from which a provider gets its settings: its provider block, its environment and
// its working directory.
type providerConfig struct {
	block providerBlock
	env   environ.Environ
	dir   string
}

// mayStartExternalProgram reports whether the provider, as it is configured, may start the given program, such as a
// credential helper. It returns true when in doubt.
func (c providerConfig) mayStartExternalProgram(helper profile.ProgramStartedByProvider) bool {
	ruledOut := c.block.body != nil && slices.ContainsFunc(helper.Unless, c.isArgumentOrEnvVarSet)
	lacksSetting := len(helper.When) > 0 && !slices.ContainsFunc(helper.When, c.isArgumentOrEnvVarSet)
	if ruledOut || lacksSetting {
		return false
	}
	if helper.Pattern == "" {
		return true
	}
	pattern := regexp.MustCompile(helper.Pattern) // This cannot panic: loading the profile checked the pattern.
	for _, source := range helper.Files {
		paths, known := c.filePathsInSetting(source)
		// If a provider setting names a file, such as a kubeconfig, that cannot be read, assume that the file makes the
		// provider start another program. This Terraform run may create the file before the provider reads it.
		mayMatch := func(path string) bool {
			matches, err := c.fileContentMatches(path, pattern)
			return matches || err != nil
		}
		if !known || slices.ContainsFunc(paths, mayMatch) {
			return true
		}
	}
	return slices.ContainsFunc(helper.DefaultFiles, func(path string) bool {
		matches, err := c.fileContentMatches(path, pattern)
		isUnreadable := err != nil && !errors.Is(err, fs.ErrNotExist)
		return matches || isUnreadable
	})
}

func (c providerConfig) isArgumentOrEnvVarSet(argumentOrEnvVar string) bool {
	if profile.IsEnvVariableName(argumentOrEnvVar) {
		return c.env.Get(argumentOrEnvVar) != ""
	}
	return !compare.IsNullOrZeroValue(c.block.argumentValue(argumentOrEnvVar))
}

// filePathsInSetting returns the file paths in a provider's argument or environment variable. known is false if the
// argument's value is not known yet.
func (c providerConfig) filePathsInSetting(argumentOrEnvVar string) (paths []string, known bool) {
	if profile.IsEnvVariableName(argumentOrEnvVar) {
		return filepath.SplitList(c.env.Get(argumentOrEnvVar)), true
	}
	value := c.block.argumentValue(argumentOrEnvVar)
	return compare.StringsIn(value), value.IsWhollyKnown()
}

// fileContentMatches reports whether a file's content matches a pattern. It returns an error for a named pipe without
// opening it, because reading the pipe would consume data that the provider needs.
func (c providerConfig) fileContentMatches(path string, pattern *regexp.Regexp) (bool, error) {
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
		// Do not use filepath.Join, which simplifies "link/../file" to "file". That is the wrong file if "link" is a
		// symbolic link.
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
