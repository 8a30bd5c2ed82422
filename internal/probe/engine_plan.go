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

// stopGrace is how long an interrupted engine has before it is killed.
const stopGrace = 10 * time.Second

// planOptions keep the engine's plan from taking a lock, refreshing an object or writing a file. They come last on
// the command line, so that they override TF_CLI_ARGS.
var planOptions = []string{"-input=false", "-lock=false", "-refresh=false", "-detailed-exitcode=false", "-out="}

// EnginePlan is what probe learns from one real plan of the root module. It has the environment, folder and
// configuration that the engine gives each provider, through whatever wrapper starts it.
type EnginePlan struct {
	// Invocation is the command line, environment and folder of the engine's process.
	Invocation engine.Invocation
	Engine     finding.Software
	Tree       *config.Tree
	Calls      []*record.Call
	// Providers holds the providers that tfwitness can start, by source address.
	Providers map[string]InstalledProvider
	// Unserved lists the providers that tfwitness does not start, such as those in dev_overrides.
	Unserved []finding.Unverified
}

// InstalledProvider is a provider package that probe can start.
type InstalledProvider struct {
	*record.Provider
	// Start starts a provider process as the engine would. The process is not configured yet.
	Start func(context.Context) (calls client.Client, stop func(), err error)
}

// PlanArgs returns the engine's command line for the plan that precedes a probe. options are the user's own, such
// as -var.
func PlanArgs(dir string, options []string) []string {
	args := slices.Concat([]string{"plan"}, options, planOptions)
	if dir != "" {
		return append([]string{"-chdir=" + dir}, args...)
	}
	return args
}

// RunEnginePlan has the engine plan the root module once, and records its calls to the providers. The plan writes
// nothing. The engine's errors go to stderr. The returned error may quote a provider, and so needs redaction.
func RunEnginePlan(ctx context.Context, tool engine.Engine, in engine.Invocation, cache client.SchemaCache, stderr io.Writer) (*EnginePlan, error) {
	checker := &preflight.Checker{Cache: cache}
	forecast, err := runPreflightChecksForPlan(ctx, checker, tool, in)
	if err != nil {
		return nil, err
	}
	calls := &record.CallLog{}
	served, err := host.Open(ctx, forecast, checker, nil, host.RecordingOptions{Calls: calls, Profiles: profile.Builtin(), Stderr: stderr, Failures: &parallel.Failures{}})
	if err != nil {
		return nil, err
	}
	defer served.Close()

	command := exec.CommandContext(ctx, tool.Path, in.Args...)
	command.Env = served.WithReattachVariable(in.Env)
	command.Stderr = stderr
	command.WaitDelay = stopGrace
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	if err := command.Start(); err != nil {
		return nil, fmt.Errorf("cannot run the engine %s: %w", tool.Path, err)
	}
	served.SetChildProcess(command.Process.Pid, !tool.IsWrapper())
	planErr := command.Wait()
	served.WaitForEnginesToDisconnect()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}

	setup := served.ProvidersOfRecordedEngine().Setup
	stateErr := checkWorkspaceHasNoResources(ctx, setup, served)
	switch {
	case errors.Is(stateErr, errHasResources):
		return nil, stateErr
	case planErr != nil:
		return nil, fmt.Errorf("it needs a configuration that works, and `%s plan` failed", setup.Engine.Name())
	case stateErr != nil:
		return nil, stateErr
	case !served.SummarizeEngineConnections().Connected:
		return nil, errors.New("the engine's plan used no provider that tfwitness can run")
	}
	if err := setup.WaitForProviderChecksums(ctx); err != nil {
		return nil, err
	}
	return newEnginePlan(served, calls.Calls())
}

func runPreflightChecksForPlan(ctx context.Context, checker *preflight.Checker, tool engine.Engine, in engine.Invocation) (_ *preflight.EngineRunSetup, err error) {
	if !peer.Supported {
		return nil, errors.New("on this system tfwitness cannot see how the engine starts its providers")
	}
	if tool.IsWrapper() {
		if tool, in, err = tool.ResolveEngineBehindWrapper(ctx, in); err != nil {
			return nil, fmt.Errorf("tfwitness cannot see how the engine starts its providers: %w", err)
		}
	}
	if in.Backend().MayRunRemotely() {
		return nil, errors.New("its backend may plan on other machines; use a folder with a local state")
	}
	return checker.Check(ctx, tool, in)
}

var errHasResources = errors.New("the folder's state holds resources, so it is not a sandbox; use a folder of its own, with a sandbox account")

func checkWorkspaceHasNoResources(ctx context.Context, setup *preflight.EngineRunSetup, served *host.Host) error {
	in := setup.Invocation
	in.Env = served.WithReattachVariable(in.Env)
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

func newEnginePlan(served *host.Host, calls []*record.Call) (*EnginePlan, error) {
	for _, call := range calls {
		if call.RPC == protocol.Plan && call.Prior != nil {
			return nil, fmt.Errorf("the plan includes a %s that exists already, perhaps from an import block; probe works only on new objects", call.Type)
		}
	}
	watched := served.ProvidersOfRecordedEngine()
	setup, in := watched.Setup, watched.Setup.Invocation
	plan := &EnginePlan{
		Invocation: in, Engine: finding.Software{Name: setup.Engine.Name(), Version: watched.EngineVersion()},
		Tree: setup.Tree, Calls: calls, Providers: map[string]InstalledProvider{}, Unserved: setup.LeftAlone,
	}
	for i, status := range watched.Statuses() {
		installed := setup.Installation.Providers[i]
		// The schemas are fetched on demand, which must be while the providers still run.
		if _, err := status.Schemas(); err != nil || slices.Contains(served.SummarizeEngineConnections().NotServed, status.Source) {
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
