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
	// minName is the length of the shortest name that is looked for. Machine code is full of shorter ones.
	minName = 5
	// maxSwitch is the length of the longest value that is taken for a switch, such as "true" or
	// "beta". A longer one is a credential, a path or an address, and is often new in each CI job.
	maxSwitch = 16
	// knownName is a variable that every provider reads. A program that lacks it is compressed or a script.
	knownName = "TF_PLUGIN_MAGIC_COOKIE"

	scanBlock = 4 << 20
	// scanOverlap keeps a name whole that lies across two blocks.
	scanOverlap = 256
)

// shellVariables change from one shell or container to the next, and no schema depends on them.
var shellVariables = []string{"_", "PWD", "OLDPWD", "SHLVL", "HOSTNAME", "RANDOM"}

// mentionedNames holds the runs of capitals, digits and underscores in a program, one on each line.
// A provider can read a variable only by its name, so one that is not in here cannot shape its schemas.
type mentionedNames []byte

// mayInclude goes by the longest part of a name that has no small letter, such as TF_VAR_ in TF_VAR_region.
func (m mentionedNames) mayInclude(name string) bool {
	longest := ""
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r > unicode.MaxASCII || !isNameByte[r] }) {
		if len(part) > len(longest) {
			longest = part
		}
	}
	return len(longest) < minName || bytes.Contains(m, []byte(longest))
}

// shapingVariables returns, sorted, what of an environment may shape a provider's schemas: a
// variable that supplies an argument makes it optional, and a switch can turn on other schemas.
func shapingVariables(env environ.Environ, providerType string, names mentionedNames) []string {
	// A provider may build the names of its own variables from a prefix.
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

func namesInProgram(path string) (mentionedNames, error) {
	program, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer program.Close()
	found := map[string]bool{}
	block := make([]byte, scanBlock+scanOverlap)
	for offset := int64(0); ; offset += scanBlock {
		size, err := program.ReadAt(block, offset)
		collectNames(block[:size], found)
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

// collectNames looks at every minName-th byte, which cannot miss a run of that length.
func collectNames(block []byte, found map[string]bool) {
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
