// Package environ reads and edits a list of environment variables. tfwitness often needs the environment of the
// Terraform process, which a wrapper script may have changed. os.Getenv reads tfwitness's own environment, and would
// then give a wrong answer.
package environ

import (
	"slices"
	"strings"
)

// Environ is a list of NAME=VALUE entries. Of two entries with one name, the later wins.
type Environ []string

// Lookup returns a variable's value, and whether it is set.
func (e Environ) Lookup(name string) (value string, set bool) {
	for _, entry := range slices.Backward(e) {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value, true
		}
	}
	return "", false
}

// Get returns a variable's value, or "" if it is not set.
func (e Environ) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// WithoutVariables returns a copy that lacks the named variables.
func (e Environ) WithoutVariables(names ...string) Environ {
	return e.WithoutVariablesMatching(func(name string) bool { return slices.Contains(names, name) })
}

// WithoutVariablesMatching returns a copy without the variables for whose names drop returns true.
func (e Environ) WithoutVariablesMatching(drop func(name string) bool) Environ {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return drop(name)
	})
}

// WithVariables returns a copy in which the given NAME=VALUE entries replace those of the same names.
func (e Environ) WithVariables(entries ...string) Environ {
	kept := e.WithoutVariablesMatching(func(name string) bool {
		_, replaced := Environ(entries).Lookup(name)
		return replaced
	})
	return append(kept, entries...)
}
