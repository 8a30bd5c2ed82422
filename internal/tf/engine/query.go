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

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/base/textfile"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

const (
	queryLimit = time.Minute
	// showLimit is the time limit for `terraform show -json`. A plan can hold tens of thousands of resources.
	showLimit   = 10 * time.Minute
	maxStateMiB = 1024
	// maxPlanVariable is the length, in bytes, of the longest variable value that tfwitness passes from a saved plan to
	// a command such as `terraform state pull`. The values are passed in the environment, whose size is limited. Longer
	// values are left out, because such a command needs only short ones, such as a bucket name or a passphrase.
	maxPlanVariable = 1024
	// queryGrace is how long to wait, after tofu or terraform has exited, for its child processes to close the output
	// pipe that they inherited.
	queryGrace = time.Second
)

// runReadOnlyCommand runs a read-only command, such as `terraform state pull`, and returns its output. The command does
// not get the user's terminal, TF_CLI_ARGS or log settings. The parameter options holds command-line options such as
// -var, which may contain secrets. They are passed in the environment, because other users of the machine can read a
// command line.
func (e Engine) runReadOnlyCommand(ctx context.Context, in Invocation, timeout time.Duration, options []string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	command := exec.CommandContext(ctx, e.Path, args...)
	command.Dir, command.WaitDelay = in.StartDir, queryGrace
	quoted := make([]string, len(options))
	for i, option := range options {
		quoted[i] = shellQuote(option)
	}
	command.Env = withoutLogAndCLIArgsVariables(in.Env).WithVariables("TF_CLI_ARGS="+strings.Join(quoted, " "), "CHECKPOINT_DISABLE=1", "TF_INPUT=0")
	stopWithParent(command)
	output, err := command.Output()
	if err != nil {
		// The command's standard error is left out of the message, because it may contain secrets.
		return nil, fmt.Errorf("asking %s: %w", e.Name(), err)
	}
	return output, nil
}

func withoutLogAndCLIArgsVariables(env environ.Environ) environ.Environ {
	return env.WithoutVariablesMatching(func(name string) bool {
		return strings.HasPrefix(name, "TF_LOG") || strings.HasPrefix(name, "TF_CLI_ARGS")
	})
}

// Version asks tofu or terraform for its version, such as "1.9.1". It returns "" if the program prints none.
func (e Engine) Version(ctx context.Context) string {
	output, _ := e.runReadOnlyCommand(ctx, ParseArgs(nil), queryLimit, nil, "version")
	if match := regexp.MustCompile(`(?m)^\w+ v(\d+\.\d+\.\S+)`).FindSubmatch(output); match != nil {
		return string(match[1])
	}
	return ""
}

// PullState returns the current state, as `terraform state pull` prints it. The command is faster if the
// invocation's environment sets TF_REATTACH_PROVIDERS to running providers, because Terraform then skips hashing the
// provider packages.
func (e Engine) PullState(ctx context.Context, in Invocation) ([]byte, error) {
	if file := cmp.Or(in.FlagValue("state-out"), in.FlagValue("state")); file != "" && in.Backend().IsLocal() {
		return textfile.ReadRegularFile(in.AbsolutePath(file), maxStateMiB)
	}
	return e.runReadOnlyCommandWithVariables(ctx, in, queryLimit, in.SavedPlanPath(), "state", "pull")
}

// ShowPlan returns a saved plan as the JSON that `terraform show -json` prints. That command starts the providers to
// get their schemas, but does not configure them, so it needs no credentials and calls no API.
func (e Engine) ShowPlan(ctx context.Context, in Invocation, planFile string) ([]byte, error) {
	return e.runReadOnlyCommandWithVariables(ctx, in, showLimit, planFile, "show", "-json", planFile)
}

// runReadOnlyCommandWithVariables runs a read-only tofu or terraform command in the root module. It passes on the
// invocation's -var and -var-file options and, unless planFile is empty, the variable values stored in that saved plan.
func (e Engine) runReadOnlyCommandWithVariables(ctx context.Context, in Invocation, timeout time.Duration, planFile string, args ...string) ([]byte, error) {
	if slices.ContainsFunc(config.AutoLoadedVarFilesInFolders(in.Root), func(name string) bool { return !in.IsFileRereadable(name) }) {
		return nil, errors.New("a variable file is a pipe, which cannot be read a second time")
	}
	// Even a read-only command needs the variables, because they can determine a module's source and, in OpenTofu, the
	// backend and the state's encryption.
	options := in.varOptionsAsArguments(planFile)
	args = append([]string{"-chdir=" + in.Root}, args...)
	output, err := e.runReadOnlyCommand(ctx, in, timeout, options, args...)
	if err != nil && len(options) > 0 && ctx.Err() == nil {
		// Older releases of Terraform and OpenTofu reject -var and -var-file for `state pull` and `show`, and do not
		// need them. So try again without those options.
		return e.runReadOnlyCommand(ctx, in, timeout, nil, args...)
	}
	return output, err
}

// varOptionsAsArguments returns the -var and -var-file options that give another Terraform command, such as
// `state pull`, the same variable values as this run.
func (i Invocation) varOptionsAsArguments(savedPlanFile string) []string {
	var options []string
	if savedPlanFile != "" {
		// Pass on only those variables of the saved plan that are strings, numbers or bools. To write any other value
		// as a -var option, the variable's declared type would be needed.
		for name, value := range config.ReadVariablesFromSavedPlan(savedPlanFile) {
			if compare.IsKnownNonNull(value) && value.Type().IsPrimitiveType() && len(compare.PrimitiveAsString(value)) <= maxPlanVariable {
				options = append(options, "-var="+name+"="+compare.PrimitiveAsString(value))
			}
		}
	}
	for _, flag := range i.Flags {
		isReadableFile := flag.Name == "var-file" && i.IsFileRereadable(flag.Value)
		if flag.Name == "var" || isReadableFile {
			options = append(options, "-"+flag.Name+"="+flag.Value)
		}
	}
	return options
}

// IsFileRereadable reports whether a file that Terraform has read can be read a second time by another process. That is
// false for a pipe or a path such as /dev/stdin.
func (i Invocation) IsFileRereadable(path string) bool {
	info, err := os.Stat(i.AbsolutePath(path))
	// Paths such as /dev/stdin and /dev/fd/3 name a different file in each process.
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

// RootVariableSources returns where each root variable of this run got its value. It reads the run's variable files
// again, except for pipes.
func (i Invocation) RootVariableSources() *config.RootVariableSources {
	return config.ReadRootVariableSources(i.Root, i.Env, i.VarOptions(), i.IsFileRereadable)
}

// VariableValues returns the values that the run's root variables were given, as far as they can be known.
// For the apply of a saved plan, they are those that the plan was made with.
func (i Invocation) VariableValues() map[string]cty.Value {
	if plan := i.SavedPlanPath(); plan != "" {
		return config.ReadVariablesFromSavedPlan(plan)
	}
	return i.RootVariableSources().ValuesByVariableName()
}
