package probe

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/base/peer"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/serve/host"
	"github.com/tfwitness/tfwitness/internal/serve/preflight"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
)

// stopGrace is how long the Terraform or OpenTofu process gets to exit after an interrupt, before it is killed.
const stopGrace = 10 * time.Second

// planOptions are the flags that keep `terraform plan` from locking the state, refreshing objects or writing a plan
// file. They come last on the command line, so that they override TF_CLI_ARGS.
var planOptions = []string{"-input=false", "-lock=false", "-refresh=false", "-detailed-exitcode=false", "-out="}

// RecordedTerraformPlan is what the probe command learns by watching one real `terraform plan` of the root module. That
// includes the environment, working directory and configuration that each provider receives, even if a wrapper program
// starts Terraform.
type RecordedTerraformPlan struct {
	// Invocation is the command line, environment and working directory of the Terraform or OpenTofu process.
	Invocation engine.Invocation
	Engine     finding.ProgramNameAndVersion
	Tree       *config.ModuleTree
	Calls      []*record.Call
	// Providers maps a provider's source address to the installed plugin, for each provider that tfwitness can start.
	Providers map[string]InstalledProvider
	// Unserved lists the providers that tfwitness does not start itself and so cannot probe.
	Unserved []finding.Unverified
}

// InstalledProvider is an installed provider plugin that the probe command can start.
type InstalledProvider struct {
	*record.Provider
	// Start starts a provider process in the same way as Terraform would. The caller must still configure the provider.
	Start func(context.Context) (calls client.Client, stop func(), err error)
}

// TerraformPlanCommandArgs returns the command-line arguments for the `terraform plan` that runs before any resource is
// probed. userFlags are the extra flags that the user gave, such as -var.
func TerraformPlanCommandArgs(dir string, userFlags []string) []string {
	args := slices.Concat([]string{"plan"}, userFlags, planOptions)
	if dir != "" {
		return append([]string{"-chdir=" + dir}, args...)
	}
	return args
}

// RunAndRecordTerraformPlan runs `terraform plan` or `tofu plan` once on the root module, and records the calls made to
// the providers. No state or plan file is written, and the command's error output goes to stderr. The returned error
// may quote a provider's message, so the caller must redact secrets from it.
func RunAndRecordTerraformPlan(
	ctx context.Context,
	executable engine.Engine,
	invocation engine.Invocation,
	cache client.SchemaCache,
	stderr io.Writer,
) (*RecordedTerraformPlan, error) {
	checker := &preflight.TerraformRunChecker{Cache: cache}
	forecast, err := runPreflightChecksForPlan(ctx, checker, executable, invocation)
	if err != nil {
		return nil, err
	}
	calls := &record.CallLog{}
	served, err := host.Open(
		ctx,
		forecast,
		checker,
		nil,
		host.RecordingOptions{Calls: calls, Profiles: profile.BuiltinCatalog(), Stderr: stderr, Failures: &parallel.PanicRecorder{}},
	)
	if err != nil {
		return nil, err
	}
	defer served.Close()

	command := exec.CommandContext(ctx, executable.Path, invocation.Args...)
	command.Env = served.WithTFReattachProviders(invocation.Env)
	command.Stderr = stderr
	command.WaitDelay = stopGrace
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	if err := command.Start(); err != nil {
		return nil, fmt.Errorf("cannot run the engine %s: %w", executable.Path, err)
	}
	served.SetTerraformOrWrapperPID(command.Process.Pid, !executable.IsWrapperProgram())
	planErr := command.Wait()
	served.WaitForTerraformProcessesToDisconnect()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}

	setup := served.ProvidersOfRecordedTerraformRun().Setup
	stateErr := checkWorkspaceHasNoResources(ctx, setup, served)
	switch {
	case errors.Is(stateErr, errHasResources):
		return nil, stateErr
	case planErr != nil:
		return nil, fmt.Errorf("it needs a configuration that works, and `%s plan` failed", setup.Engine.Name())
	case stateErr != nil:
		return nil, stateErr
	case !served.SummarizeTerraformConnections().Connected:
		return nil, errors.New("the engine's plan used no provider that tfwitness can run")
	}
	if err := setup.WaitForProviderChecksums(ctx); err != nil {
		return nil, err
	}
	return newRecordedTerraformPlan(served, calls.Calls())
}

func runPreflightChecksForPlan(
	ctx context.Context,
	checker *preflight.TerraformRunChecker,
	executable engine.Engine,
	invocation engine.Invocation,
) (_ *preflight.TerraformRunSetup, err error) {
	if !peer.Supported {
		return nil, errors.New("on this system tfwitness cannot see how the engine starts its providers")
	}
	if executable.IsWrapperProgram() {
		if executable, invocation, err = executable.ResolveEngineBehindWrapper(ctx, invocation); err != nil {
			return nil, fmt.Errorf("tfwitness cannot see how the engine starts its providers: %w", err)
		}
	}
	if invocation.Backend().MayRunRemotely() {
		return nil, errors.New("its backend may plan on other machines; use a folder with a local state")
	}
	return checker.Check(ctx, executable, invocation)
}

var errHasResources = errors.New("the folder's state holds resources, so it is not a sandbox; use a folder of its own, with a sandbox account")

func checkWorkspaceHasNoResources(ctx context.Context, setup *preflight.TerraformRunSetup, providerHost *host.ProviderHost) error {
	in := setup.Invocation
	in.Env = providerHost.WithTFReattachProviders(in.Env)
	state, err := setup.Engine.PullState(ctx, in)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("it cannot tell whether the state is empty: %w", err)
	}
	return checkStateIsEmpty(state)
}

// checkStateIsEmpty returns an error if the output of `state pull` holds a managed resource, or cannot be parsed.
func checkStateIsEmpty(state []byte) error {
	// Skip any text before the JSON, such as a wrapper script's greeting or a warning.
	start := bytes.IndexByte(state, '{')
	if start < 0 {
		return nil
	}
	var parsed struct {
		Resources []struct {
			Mode      string
			Instances []struct{}
		}
	}
	if json.NewDecoder(bytes.NewReader(state[start:])).Decode(&parsed) != nil {
		return errors.New("it cannot tell whether the state is empty: `state pull` did not print valid JSON")
	}
	for _, resource := range parsed.Resources {
		if resource.Mode == "managed" && len(resource.Instances) > 0 {
			return errHasResources
		}
	}
	return nil
}

func newRecordedTerraformPlan(providerHost *host.ProviderHost, providerCalls []*record.Call) (*RecordedTerraformPlan, error) {
	for _, call := range providerCalls {
		if call.RPC == protocol.Plan && call.Prior != nil {
			return nil, fmt.Errorf("the plan includes a %s that exists already, perhaps from an import block; probe works only on new objects", call.Type)
		}
	}
	watched := providerHost.ProvidersOfRecordedTerraformRun()
	setup, in := watched.Setup, watched.Setup.Invocation
	plan := &RecordedTerraformPlan{
		Invocation: in, Engine: finding.ProgramNameAndVersion{Name: setup.Engine.Name(), Version: watched.TerraformOrOpenTofuVersion()},
		Tree: setup.Tree, Calls: providerCalls, Providers: map[string]InstalledProvider{}, Unserved: setup.LeftAlone,
	}
	for i, status := range watched.Statuses() {
		installed := setup.Installation.Providers[i]
		if installed.IsStartedByUser() {
			plan.Unserved = append(plan.Unserved, finding.Unverified{
				Address: installed.Source, Reason: "you started it yourself, and probe needs processes of its own; name its folder in dev_overrides instead",
			})
			continue
		}
		// Fetch the provider's schemas now. They are loaded on first use, and that only works while the provider
		// process is still running.
		if _, err := status.Schemas(); err != nil || slices.Contains(providerHost.SummarizeTerraformConnections().NotServed, status.Source) {
			continue
		}
		plan.Providers[status.Source] = InstalledProvider{status.Provider, func(ctx context.Context) (client.Client, func(), error) {
			running, err := installed.StartAndLoadSchemas(ctx, in.Root, in.Env)
			if err != nil {
				return client.Client{}, nil, err
			}
			return running.Client, running.Stop, nil
		}}
	}
	return plan, nil
}
