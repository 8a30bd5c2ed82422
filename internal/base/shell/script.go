// Package shell analyses shell scripts without really executing them. ScriptSimulator works out how a wrapper script
// would start a program such as Terraform. StartedProgramFinder lists every program that a command line might start.
package shell

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

const (
	// maxScriptMiB is the size of the largest script that is read.
	maxScriptMiB = 1
	// maxDepth limits how long a chain of scripts is followed when one script starts another, which starts a third, and
	// so on.
	maxDepth = 16
	// headSize is how many bytes are read from the start of a file to decide whether the file is a shell script.
	headSize = 256
)

// shells are the names of the shells whose scripts this package can parse.
var shells = []string{"sh", "bash", "dash", "ash", "ksh", "zsh"}

var errTooDeep = errors.New("starts too many scripts inside one another")

func isShell(program string) bool { return slices.Contains(shells, filepath.Base(program)) }

// isShellScript reports whether the file at path is a shell script, and not a binary or a script in another language.
func isShellScript(path string) bool {
	file, err := textfile.OpenRegularFile(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, headSize))
	firstLine, _, _ := bytes.Cut(head, []byte("\n"))
	interpreter, hasShebang := bytes.CutPrefix(firstLine, []byte("#!"))
	if !hasShebang {
		// A text file without a #! line is run as a shell script.
		return !slices.Contains(head, 0)
	}
	return slices.ContainsFunc(strings.Fields(string(interpreter)), isShell)
}

// readAndParseScript parses the script at path. It does not open a pipe, which can be read only once.
func readAndParseScript(path string) (*syntax.File, error) {
	text, err := textfile.ReadRegularFile(path, maxScriptMiB)
	if err != nil {
		return nil, fmt.Errorf("runs %s, which tfwitness cannot read", filepath.Base(path))
	}
	return parseScriptText(string(text), path)
}

func parseScriptText(text, fileName string) (*syntax.File, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), fileName)
	if err != nil {
		return nil, errors.New("has shell syntax that tfwitness cannot read")
	}
	return file, nil
}

// shellCommandLine is the command line of a shell, such as `bash -eu -c 'make' name`.
type shellCommandLine struct {
	// operands are the arguments after the shell's options. If the shell was given -c, the first operand is the text of
	// the commands to run. Otherwise it is the path of a script.
	operands []string
	runsText bool
	// readsProfile is set for a login or an interactive shell, whose profile may change any variable.
	readsProfile bool
}

// parseShellCommandLine parses a shell's arguments, which must not include the shell's own name.
func parseShellCommandLine(args []string) shellCommandLine {
	var call shellCommandLine
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		option := args[0]
		args = args[1:]
		if strings.HasPrefix(option, "--") {
			call.readsProfile = call.readsProfile || option == "--login"
			continue
		}
		call.runsText = call.runsText || strings.Contains(option, "c")
		call.readsProfile = call.readsProfile || strings.ContainsAny(option, "li")
		if strings.HasSuffix(option, "o") && len(args) > 0 {
			args = args[1:] // Skip the argument of -o, such as "pipefail".
		}
	}
	call.operands = args
	return call
}
