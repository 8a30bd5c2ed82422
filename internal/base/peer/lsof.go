//go:build linux || darwin

package peer

import (
	"os/exec"
	"strconv"
	"strings"
)

// runLsofAndReadField runs lsof and returns the values of one field of its output. On macOS, lsof is the way to see the
// open files of other processes.
func runLsofAndReadField(lsofPath, fieldLetter string, args ...string) []string {
	command := exec.Command(lsofPath, append([]string{"-nP", "-F" + fieldLetter}, args...)...)
	// Which characters lsof escapes depends on the locale. In the C locale it escapes every byte
	// outside printable ASCII.
	command.Env = []string{"LC_ALL=C"}
	output, _ := command.Output()
	var values []string
	for line := range strings.Lines(string(output)) {
		if value, found := strings.CutPrefix(line, fieldLetter); found {
			values = append(values, unescapeLsofOutput(strings.TrimSuffix(value, "\n")))
		}
	}
	return values
}

// unescapeLsofOutput decodes the escape sequences in lsof's output, such as \xc3 and \t. They have the same syntax as the
// escape sequences in a Go string.
func unescapeLsofOutput(value string) string {
	plain, err := strconv.Unquote(`"` + strings.ReplaceAll(value, `"`, `\"`) + `"`)
	if err != nil {
		return value
	}
	return plain
}
