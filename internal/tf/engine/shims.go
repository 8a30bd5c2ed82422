package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

// WriteShims makes a new folder of shims in parent, where programs are known to be allowed to run.
func (e Engine) WriteShims(parent string) (Shims, error) {
	if strings.ContainsRune(parent, filepath.ListSeparator) {
		return Shims{}, fmt.Errorf("%s cannot be put on PATH", parent)
	}
	dir, err := os.MkdirTemp(parent, "tfwitness-shims-")
	if err != nil {
		return Shims{}, err
	}
	restore := "unset " + ReattachVariable
	if users, set := os.LookupEnv(ReattachVariable); set {
		restore = ReattachVariable + "=" + shellQuote(users)
	}
	shims := Shims{dir}
	for _, name := range e.namesOnPath() {
		if err := os.WriteFile(filepath.Join(dir, name), fmt.Appendf(nil, shimScript, shellQuote(dir), restore), 0o700); err != nil {
			shims.Remove()
			return Shims{}, err
		}
	}
	return shims, nil
}

func (e Engine) namesOnPath() []string {
	prefixes := []string{Terraform, Tofu, "opentofu", "terragrunt", "tfwitness", filepath.Base(e.Path)}
	var names []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if !entry.IsDir() && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(entry.Name(), prefix) }) {
				names = append(names, entry.Name())
			}
		}
	}
	return names
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// Env is the entry that puts the shims first on PATH.
func (s Shims) Env() string {
	return "PATH=" + s.dir + string(filepath.ListSeparator) + os.Getenv("PATH")
}

// Remove deletes the shims.
func (s Shims) Remove() { _ = os.RemoveAll(s.dir) }
