//go:build linux || darwin

package peer

import (
	"os/exec"
	"strconv"
	"strings"
)

// runLsof runs lsof and returns the values of one field of its output. On macOS, lsof is the way to see the open
// files of other processes.
func runLsof(program, field string, args ...string) []string {
	command := exec.Command(program, append([]string{"-nP", "-F" + field}, args...)...)
	// Which characters lsof escapes depends on the locale. In the C locale it escapes every byte outside printable
	// ASCII.
	command.Env = []string{"LC_ALL=C"}
	output, _ := command.Output()
	var values []string
	for line := range strings.Lines(string(output)) {
		if value, found := strings.CutPrefix(line, field); found {
			values = append(values, unescapeLsof(strings.TrimSuffix(value, "\n")))
		}
	}
	return values
}

// unescapeLsof undoes escapes such as \xc3 and \t, which are those of Go's strings.
func unescapeLsof(value string) string {
	plain, err := strconv.Unquote(`"` + strings.ReplaceAll(value, `"`, `\"`) + `"`)
	if err != nil {
		return value
	}
	return plain
}
