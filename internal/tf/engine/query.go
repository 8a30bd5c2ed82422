package engine

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	queryLimit = time.Minute
	// queryGrace is how long a query's own children may keep its output open.
	queryGrace = time.Second
)

// query runs a command that only reads, apart from the user's terminal, options and log.
func (e Engine) query(ctx context.Context, env []string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, queryLimit)
	defer cancel()
	command := exec.CommandContext(ctx, e.Path, args...)
	command.WaitDelay = queryGrace
	command.Env = append(slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		return strings.HasPrefix(entry, "TF_LOG") || strings.HasPrefix(entry, "TF_CLI_ARGS")
	}), "CHECKPOINT_DISABLE=1", "TF_INPUT=0")
	stopWithParent(command)
	output, err := command.Output()
	if err != nil {
		// Its standard error may quote anything, so it is not passed on.
		return nil, fmt.Errorf("asking %s: %w", e.Name(), err)
	}
	return output, nil
}

// Version asks the engine for its version, such as "1.9.1". It is "" if the engine does not say.
func (e Engine) Version(ctx context.Context) string {
	output, _ := e.query(ctx, os.Environ(), "version")
	if match := regexp.MustCompile(`(?m)^\w+ v(\d+\.\d+\.\S+)`).FindSubmatch(output); match != nil {
		return string(match[1])
	}
	return ""
}

// PullState returns the state as the run left it. env is the run's own: with its providers
// reattached, the engine does not hash them again.
func (e Engine) PullState(ctx context.Context, invocation Invocation, env []string) ([]byte, error) {
	if file := cmp.Or(invocation.Value("state-out"), invocation.Value("state")); file != "" {
		return os.ReadFile(invocation.Resolve(file))
	}
	args := []string{"-chdir=" + invocation.Root, "state", "pull"}
	// OpenTofu lets variables configure the backend and the state's encryption.
	if e.Name() == Tofu {
		for _, flag := range invocation.Flags {
			if flag.Name == "var" || flag.Name == "var-file" {
				args = append(args, "-"+flag.Name+"="+flag.Value)
			}
		}
	}
	return e.query(ctx, env, args...)
}
