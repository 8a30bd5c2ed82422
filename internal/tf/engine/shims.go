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

// ReattachVariable points an engine at providers that are already running.
const ReattachVariable = "TF_REATTACH_PROVIDERS"

// shimScript takes its folder off PATH, restores the variable, and runs the real program.
const shimScript = `#!/bin/sh
dir=%s
path=:$PATH:
case $path in *:"$dir":*) path=${path%%%%:"$dir":*}:${path#*:"$dir":} ;; esac
path=${path#:}
PATH=${path%%:}
%s
exec "${0##*/}" "$@"
`

// Shims are stand-ins on PATH for the programs that would act on our reattach variable. A
// provisioner inherits it, and a nested engine must run with its own providers.
type Shims struct {
	dir string
}

// WriteShims makes a new folder of shims, in the first of the parents where programs may run.
// That is never below the root module, where fileset would see it.
func (e Engine) WriteShims(in Invocation, parents ...string) (shims *Shims, err error) {
	err = errors.New("there is no folder for them outside the root module")
	for _, parent := range parents {
		relative, relErr := filepath.Rel(in.Root, physical(parent))
		if !filepath.IsAbs(parent) || relErr == nil && filepath.IsLocal(relative) || strings.ContainsRune(parent, filepath.ListSeparator) {
			continue
		}
		if shims, err = e.writeShimsIn(parent, in.Env); err == nil {
			break
		}
	}
	return shims, err
}

func (e Engine) writeShimsIn(parent string, env environ.Environ) (*Shims, error) {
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
	shims := &Shims{dir}
	for _, name := range e.namesOnPath(env) {
		path := filepath.Join(dir, name)
		if err = os.WriteFile(path, fmt.Appendf(nil, shimScript, shellQuote(dir), restore), 0o700); err == nil {
			// This fails on a file system that is mounted with noexec.
			_, err = exec.LookPath(path)
		}
		if err != nil {
			shims.Remove()
			return nil, err
		}
	}
	return shims, nil
}

// GetsShim reports whether a program of that name gets a shim, because it is an engine or starts one.
func (e Engine) GetsShim(name string) bool {
	prefixes := []string{Terraform, Tofu, "opentofu", "terragrunt", "tfwitness", filepath.Base(e.Path)}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func (e Engine) namesOnPath(env environ.Environ) []string {
	var names []string
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if !entry.IsDir() && e.GetsShim(entry.Name()) {
				names = append(names, entry.Name())
			}
		}
	}
	return names
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func (s *Shims) prefix() string { return s.dir + string(filepath.ListSeparator) }

// AddTo returns the environment with the shims first on PATH. Like the other methods, it takes
// nil for no shims.
func (s *Shims) AddTo(env environ.Environ) environ.Environ {
	if s == nil {
		return env
	}
	return env.With("PATH=" + s.prefix() + env.Get("PATH"))
}

// Lead reports whether the shims are first on the environment's PATH.
func (s *Shims) Lead(env environ.Environ) bool {
	return s != nil && strings.HasPrefix(env.Get("PATH"), s.prefix())
}

// TakeFrom returns the environment without the shims on PATH.
func (s *Shims) TakeFrom(env environ.Environ) environ.Environ {
	if s == nil || !strings.Contains(env.Get("PATH"), s.prefix()) {
		return env
	}
	return env.With("PATH=" + strings.Replace(env.Get("PATH"), s.prefix(), "", 1))
}

// Remove deletes the shims.
func (s *Shims) Remove() {
	if s != nil {
		_ = os.RemoveAll(s.dir)
	}
}
