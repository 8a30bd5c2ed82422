package engine

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/environ"
)

// ReattachVariable is the environment variable that makes tofu or terraform connect to providers that are already
// running, instead of starting its own.
const ReattachVariable = "TF_REATTACH_PROVIDERS"

// shimScript is the template of the script that stands in for terraform, tofu and similar programs. It removes its
// own folder from PATH, restores the user's TF_REATTACH_PROVIDERS, and runs the real program.
const shimScript = `#!/bin/sh
dir=%s
path=:$PATH:
case $path in *:"$dir":*) path=${path%%%%:"$dir":*}:${path#*:"$dir":} ;; esac
path=${path#:}
PATH=${path%%:}
%s
exec "${0##*/}" "$@"
`

// PathShims is a folder of small scripts, named terraform, tofu and so on, that is put first on PATH. tfwitness sets
// TF_REATTACH_PROVIDERS to intercept Terraform's provider calls, and any command that a provisioner runs inherits that
// variable. Each script restores the variable's original value and then runs the real program. A second Terraform that
// a provisioner starts therefore uses its own providers.
type PathShims struct {
	dir string
}

// WritePathShimScripts writes small scripts that stand in for terraform, tofu and similar programs on PATH. It puts
// them in a new folder under the first of parentDirs that allows programs to be executed. It skips folders inside the
// root module, where fileset() would see the scripts.
func (e Engine) WritePathShimScripts(in Invocation, parentDirs ...string) (shims *PathShims, err error) {
	err = errors.New("there is no folder outside the root module in which to write the stand-in scripts")
	for _, parent := range parentDirs {
		relative, relErr := filepath.Rel(in.Root, realPath(parent))
		isInRootModule := relErr == nil && filepath.IsLocal(relative)
		if !filepath.IsAbs(parent) || isInRootModule || strings.ContainsRune(parent, filepath.ListSeparator) {
			continue
		}
		if shims, err = e.writePathShimScriptsIn(parent, in.Env); err == nil {
			break
		}
	}
	return shims, err
}

func (e Engine) writePathShimScriptsIn(parent string, env environ.Environ) (*PathShims, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "tfwitness-shims-")
	if err != nil {
		return nil, err
	}
	restore := "unset " + ReattachVariable
	if users, set := env.Lookup(ReattachVariable); set {
		restore = ReattachVariable + "=" + shellQuote(users)
	}
	shims := &PathShims{dir}
	for _, name := range e.programsOnPathNeedingShims(env) {
		path := filepath.Join(dir, name)
		if err = os.WriteFile(path, fmt.Appendf(nil, shimScript, shellQuote(dir), restore), 0o700); err == nil {
			// Check that the script which was just written can be executed. It cannot if its file system is mounted
			// with noexec.
			_, err = exec.LookPath(path)
		}
		if err != nil {
			shims.Remove()
			return nil, err
		}
	}
	return shims, nil
}

// ProgramNeedsShim reports whether a program of this name gets a stand-in script on PATH, which hides tfwitness's
// TF_REATTACH_PROVIDERS from the program. That is true for tofu and terraform, and for tools such as terragrunt that
// start them.
func (e Engine) ProgramNeedsShim(name string) bool {
	prefixes := []string{Terraform, Tofu, "opentofu", "terragrunt", "tfwitness", filepath.Base(e.Path)}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func (e Engine) programsOnPathNeedingShims(env environ.Environ) []string {
	var names []string
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if !entry.IsDir() && e.ProgramNeedsShim(entry.Name()) {
				names = append(names, entry.Name())
			}
		}
	}
	return names
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func (s *PathShims) pathVariablePrefix() string { return s.dir + string(filepath.ListSeparator) }

// AddToPath returns the environment with one more folder at the start of PATH: the folder of scripts that stand in for
// terraform and tofu. If s is nil, there are no such scripts, and the environment is returned unchanged.
func (s *PathShims) AddToPath(env environ.Environ) environ.Environ {
	if s == nil {
		return env
	}
	return env.WithVariables("PATH=" + s.pathVariablePrefix() + env.Get("PATH"))
}

// AreFirstOnPath reports whether the environment's PATH starts with the folder of scripts that stand in for terraform
// and tofu.
func (s *PathShims) AreFirstOnPath(env environ.Environ) bool {
	return s != nil && strings.HasPrefix(env.Get("PATH"), s.pathVariablePrefix())
}

// RemoveFromPath returns the environment with one folder removed from PATH: the folder of scripts that stand in for
// terraform and tofu.
func (s *PathShims) RemoveFromPath(env environ.Environ) environ.Environ {
	if s == nil || !strings.Contains(env.Get("PATH"), s.pathVariablePrefix()) {
		return env
	}
	return env.WithVariables("PATH=" + strings.Replace(env.Get("PATH"), s.pathVariablePrefix(), "", 1))
}

// Remove deletes the folder of scripts that stand in for terraform and tofu.
func (s *PathShims) Remove() {
	if s != nil {
		_ = os.RemoveAll(s.dir)
	}
}
