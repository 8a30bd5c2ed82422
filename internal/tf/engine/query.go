package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/base/textfile"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

const (
	queryLimit  = time.Minute
	maxStateMiB = 1024
	// maxPlanVariable is the length of the longest value that is handed on from a saved plan. A source,
	// a bucket or a passphrase is shorter, and the size of an environment is limited.
	maxPlanVariable = 1024
	// queryGrace is how long a query's own children may keep its output open.
	queryGrace = time.Second
)

// query runs a command that only reads, apart from the user's terminal, options and log. The
// options go through the environment, as any user can read a command line.
func (e Engine) query(ctx context.Context, in Invocation, options []string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, queryLimit)
	defer cancel()
	command := exec.CommandContext(ctx, e.Path, args...)
	command.Dir, command.WaitDelay = in.StartDir, queryGrace
	quoted := make([]string, len(options))
	for i, option := range options {
		quoted[i] = shellQuote(option)
	}
	command.Env = withoutLogsAndOptions(in.Env).With("TF_CLI_ARGS="+strings.Join(quoted, " "), "CHECKPOINT_DISABLE=1", "TF_INPUT=0")
	stopWithParent(command)
	output, err := command.Output()
	if err != nil {
		// Its standard error may quote anything, so it is not passed on.
		return nil, fmt.Errorf("asking %s: %w", e.Name(), err)
	}
	return output, nil
}

func withoutLogsAndOptions(env environ.Environ) environ.Environ {
	return env.WithoutFunc(func(name string) bool {
		return strings.HasPrefix(name, "TF_LOG") || strings.HasPrefix(name, "TF_CLI_ARGS")
	})
}

// Version asks the engine for its version, such as "1.9.1". It is "" if the engine does not say.
func (e Engine) Version(ctx context.Context) string {
	output, _ := e.query(ctx, ParseArgs(nil), nil, "version")
	if match := regexp.MustCompile(`(?m)^\w+ v(\d+\.\d+\.\S+)`).FindSubmatch(output); match != nil {
		return string(match[1])
	}
	return ""
}

// PullState returns the state as it is now. With the run's providers reattached in its
// environment, the engine does not hash them again.
func (e Engine) PullState(ctx context.Context, in Invocation) ([]byte, error) {
	if file := cmp.Or(in.Value("state-out"), in.Value("state")); file != "" && in.Backend().IsLocal() {
		return textfile.ReadRegular(in.Resolve(file), maxStateMiB)
	}
	if slices.ContainsFunc(config.AutomaticVarFiles(in.Root), func(name string) bool { return !in.canReadAgain(name) }) {
		return nil, errors.New("a variable file is a pipe, which the engine has emptied")
	}
	// Variables can choose a module's source, and in OpenTofu the backend and the state's encryption.
	options := in.variableOptions()
	state, err := e.query(ctx, in, options, "-chdir="+in.Root, "state", "pull")
	if err != nil && len(options) > 0 && ctx.Err() == nil {
		// An engine from before such variables refuses the options, and does not need them.
		return e.query(ctx, in, nil, "-chdir="+in.Root, "state", "pull")
	}
	return state, err
}

// variableOptions returns the options that give a second engine the variables of this one.
func (i Invocation) variableOptions() []string {
	var options []string
	if plan := i.SavedPlan(); plan != "" {
		// Only such plain values can be written without knowing the variable's type.
		for name, value := range config.PlanVariables(plan) {
			if compare.Present(value) && value.Type().IsPrimitiveType() && len(compare.Text(value)) <= maxPlanVariable {
				options = append(options, "-var="+name+"="+compare.Text(value))
			}
		}
	}
	for _, flag := range i.Flags {
		isReadableFile := flag.Name == "var-file" && i.canReadAgain(flag.Value)
		if flag.Name == "var" || isReadableFile {
			options = append(options, "-"+flag.Name+"="+flag.Value)
		}
	}
	return options
}

// canReadAgain reports whether a second engine would find in a file what the first did.
func (i Invocation) canReadAgain(path string) bool {
	info, err := os.Stat(i.Resolve(path))
	// Such a name means another file in each process.
	isDescriptor := strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/dev/std") || strings.HasPrefix(path, "/proc/")
	return err == nil && info.Mode().IsRegular() && !isDescriptor
}

// VarOptions returns the -var and -var-file options, in their order.
func (i Invocation) VarOptions() []config.VarOption {
	var options []config.VarOption
	for _, flag := range i.Flags {
		if flag.Name == "var" || flag.Name == "var-file" {
			options = append(options, config.VarOption{IsFile: flag.Name == "var-file", Text: flag.Value})
		}
	}
	return options
}

// VariableFiles reads again those of the engine's variable files that are regular files.
func (i Invocation) VariableFiles() *config.VariableFiles {
	return config.ReadVariableFiles(i.Root, i.Env, i.VarOptions(), i.canReadAgain)
}
