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
	// maxSwitch is the length of the longest environment variable value that becomes part of the key under which a
	// provider's schemas are cached. A short value such as "true" or "beta" may turn on a feature that changes the
	// schemas. Longer values are usually credentials, paths or addresses, which often differ in each CI job and would
	// cause cache misses.
	maxSwitch = 16
	// knownName is the name of an environment variable that every provider reads. If a provider's executable does not
	// contain this name, the executable must be compressed or a script, and searching it for other variable names
	// is pointless.
	knownName = "TF_PLUGIN_MAGIC_COOKIE"

	scanBlock = 4 << 20
	// scanOverlap is how many bytes consecutive reads of an executable overlap, so that a name on the boundary is
	// found whole.
	scanOverlap = 256
)

// shellVariables lists environment variables that differ from one shell or container to the next, and that never affect
// a provider's schemas.
var shellVariables = []string{"_", "PWD", "OLDPWD", "SHLVL", "HOSTNAME", "RANDOM"}

// envVarNamesInProviderBinary lists everything in a provider's executable that looks like an environment variable's
// name, one on each line. A variable that is not listed cannot affect the provider's schemas, so the cache ignores it.
type envVarNamesInProviderBinary []byte

// mayInclude reports whether the provider's executable may contain the name of an environment variable. The list m
// holds only sequences of capitals, digits and underscores, so the method looks up the longest such sequence in the
// name. For example, for TF_VAR_region it looks up TF_VAR_.
func (m envVarNamesInProviderBinary) mayInclude(name string) bool {
	parts := strings.FieldsFunc(name, func(r rune) bool { return r > unicode.MaxASCII || !isNameByte[r] })
	longest := slices.MaxFunc(append(parts, ""), func(a, b string) int { return len(a) - len(b) })
	return len(longest) < minName || bytes.Contains(m, []byte(longest))
}

// envVarsAffectingProviderSchemas returns the sorted environment variables that may change a provider's schemas, for
// use in the cache key. For example, a variable can make a required argument optional, or enable more resource types.
// Each is returned as NAME=VALUE, or as just NAME if its value is long.
func envVarsAffectingProviderSchemas(env environ.Environ, providerType string, names envVarNamesInProviderBinary) []string {
	// ownPrefix is the prefix of the provider's own environment variables, such as AWS_. Every variable with this
	// prefix is assumed to affect the provider's schemas, even if its name is not found in the provider's executable,
	// because the provider may assemble the name at run time.
	ownPrefix := strings.ToUpper(strings.ReplaceAll(providerType, "-", "_")) + "_"
	readable := bytes.Contains(names, []byte(knownName))
	shaping := map[string]string{}
	for _, entry := range env.WithoutVariables(shellVariables...) {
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

func scanExecutableForEnvNames(path string) (envVarNamesInProviderBinary, error) {
	program, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer program.Close()
	found := map[string]bool{}
	block := make([]byte, scanBlock+scanOverlap)
	for offset := int64(0); ; offset += scanBlock {
		size, err := program.ReadAt(block, offset)
		collectPossibleEnvVarNames(block[:size], found)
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

// collectPossibleEnvVarNames finds possible environment variable names in a part of an executable, and adds them to the
// set found. A possible name is a sequence of at least minName (five) capitals, digits and underscores. For speed, the
// search looks at only every fifth byte until it hits such a character, which is enough to find every name.
func collectPossibleEnvVarNames(executableBytes []byte, found map[string]bool) {
	for at := minName - 1; at < len(executableBytes); at += minName {
		if !isNameByte[executableBytes[at]] {
			continue
		}
		start := at
		for start > 0 && isNameByte[executableBytes[start-1]] {
			start--
		}
		for at < len(executableBytes) && isNameByte[executableBytes[at]] {
			at++
		}
		if run := executableBytes[start:at]; len(run) >= minName && !found[string(run)] {
			found[string(run)] = true
		}
	}
}
