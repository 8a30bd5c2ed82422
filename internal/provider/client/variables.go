package client

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/tfwitness/tfwitness/internal/base/environ"
)

const (
	// minName is the length of the shortest environment variable name that is looked for in a provider's
	// executable. Shorter runs of capitals occur by chance in machine code.
	minName = 5
	// maxSwitch is the length limit for an environment variable's value to be a part of the schema cache's key, as
	// "true" or "beta" is. A longer value is a credential, a path or an address, and often differs in each CI job.
	maxSwitch = 16
	// knownName is an environment variable that every provider reads. If its name is not in an executable, that is
	// compressed or a script, and cannot be searched for names.
	knownName = "TF_PLUGIN_MAGIC_COOKIE"

	scanBlock = 4 << 20
	// scanOverlap is how many bytes consecutive reads of an executable overlap, so that a name on the boundary is
	// found whole.
	scanOverlap = 256
)

// shellVariables change from one shell or container to the next, and no schema depends on them.
var shellVariables = []string{"_", "PWD", "OLDPWD", "SHLVL", "HOSTNAME", "RANDOM"}

// envNamesInExecutable lists everything in a provider's executable that looks like an environment variable's name, one
// on each line. A variable that is not listed cannot affect the provider's schemas, so the cache ignores it.
type envNamesInExecutable []byte

// mayInclude reports whether the provider's executable may mention an environment variable. It searches for the
// name's longest part without lower-case letters, such as TF_VAR_ in TF_VAR_region.
func (m envNamesInExecutable) mayInclude(name string) bool {
	parts := strings.FieldsFunc(name, func(r rune) bool { return r > unicode.MaxASCII || !isNameByte[r] })
	longest := slices.MaxFunc(append(parts, ""), func(a, b string) int { return len(a) - len(b) })
	return len(longest) < minName || bytes.Contains(m, []byte(longest))
}

// variablesAffectingSchemas returns the sorted environment variables that may change a provider's schemas, for the
// cache key. A variable can make a required argument optional, or turn on other resource types. Long values are
// left out, and only the name counts.
func variablesAffectingSchemas(env environ.Environ, providerType string, names envNamesInExecutable) []string {
	// Always count variables that start with the provider's name, such as AWS_, since it may build those names at
	// run time.
	ownPrefix := strings.ToUpper(strings.ReplaceAll(providerType, "-", "_")) + "_"
	readable := bytes.Contains(names, []byte(knownName))
	shaping := map[string]string{}
	for _, entry := range env.Without(shellVariables...) {
		name, value, _ := strings.Cut(entry, "=")
		mayBeRead := !readable || strings.HasPrefix(name, ownPrefix) || names.mayInclude(name)
		switch {
		case !mayBeRead:
		case len(value) > maxSwitch:
			shaping[name] = name
		default:
			shaping[name] = entry
		}
	}
	return slices.Sorted(maps.Values(shaping))
}

func scanExecutableForEnvNames(path string) (envNamesInExecutable, error) {
	program, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer program.Close()
	found := map[string]bool{}
	block := make([]byte, scanBlock+scanOverlap)
	for offset := int64(0); ; offset += scanBlock {
		size, err := program.ReadAt(block, offset)
		collectEnvLikeNames(block[:size], found)
		if errors.Is(err, io.EOF) {
			return []byte(strings.Join(slices.Sorted(maps.Keys(found)), "\n")), nil
		} else if err != nil {
			return nil, err
		}
	}
}

var isNameByte = func() (table [256]bool) {
	for _, b := range []byte("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") {
		table[b] = true
	}
	return table
}()

// collectEnvLikeNames adds to found each run of at least minName capitals, digits and underscores in block. For speed it
// tests only every minName-th byte, which cannot miss such a run.
func collectEnvLikeNames(block []byte, found map[string]bool) {
	for at := minName - 1; at < len(block); at += minName {
		if !isNameByte[block[at]] {
			continue
		}
		start := at
		for start > 0 && isNameByte[block[start-1]] {
			start--
		}
		for at < len(block) && isNameByte[block[at]] {
			at++
		}
		if run := block[start:at]; len(run) >= minName && !found[string(run)] {
			found[string(run)] = true
		}
	}
}
