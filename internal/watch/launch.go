package watch

import (
	"context"
	"errors"
	"os"
	"sync"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/base/peer"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/serve/host"
	"github.com/tfwitness/tfwitness/internal/serve/preflight"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/traffic/recorder"
	"github.com/tfwitness/tfwitness/internal/watch/testrun"
)

// providerInterceptionSetup holds what tfwitness sets up before it starts Terraform: the server that intercepts the
// provider calls, the recorders for those calls and for HTTP traffic, and Terraform's environment variables.
type providerInterceptionSetup struct {
	host     *host.ProviderHost
	watching host.RecordingOptions
	shims    *engine.PathShims
	// tests is nil unless the command is `terraform test`.
	tests *testrun.Observer
	// env holds the environment variables with which tfwitness starts Terraform.
	env environ.Environ
	// direct is true if tfwitness starts Terraform itself, and false if it starts a wrapper such as a script or a
	// version manager.
	direct bool
}

// prepareProviderInterception checks that Terraform's calls to its providers can be intercepted, and starts the server
// that receives those calls and forwards them to the real providers. If it returns an error, the caller must run
// Terraform normally, without interception.
func prepareProviderInterception(ctx context.Context, options Options) (*providerInterceptionSetup, error) {
	if !peer.Supported {
		return nil, errors.New("providers cannot be watched on this system; `tfwitness explain` can read the run's log")
	}
	l := &providerInterceptionSetup{direct: !options.Engine.IsWrapperProgram()}
	tool, in := options.Engine, options.Invocation
	var err error
	if !l.direct {
		if tool, in, err = options.Engine.ResolveEngineBehindWrapper(ctx, options.Invocation); err != nil {
			return nil, err
		}
		options.Secrets.AddFromEnvironment(in.Env)
	}
	checker := &preflight.TerraformRunChecker{Cache: options.Cache}
	forecast, err := checker.Check(ctx, tool, in)
	if err != nil {
		return nil, err
	}
	err = forecast.CheckProvisionersDoNotRunTerraform(sync.OnceValue(func() bool {
		l.shims = writePathShimsForProvisioners(ctx, options, forecast)
		return l.shims != nil
	}))
	if err != nil {
		l.shims.Remove()
		return nil, err
	}
	l.watching = host.RecordingOptions{
		Calls: &record.CallLog{}, Relay: options.Examine.Relay, Profiles: options.Profiles, Stderr: options.Stderr, Failures: &parallel.PanicRecorder{},
	}
	if options.WatchTraffic && in.Command != "validate" {
		l.watching.Traffic = recorder.New(options.Profiles, options.Secrets)
	}
	if in.Command == engine.TestCommand {
		l.observeTestRuns(ctx, options)
	}
	if l.host, err = host.Open(ctx, forecast, checker, l.shims, l.watching); err != nil {
		l.shims.Remove()
		return nil, err
	}
	l.env = l.host.WithTFReattachProviders(l.shims.AddToPath(options.Invocation.Env))
	return l, nil
}

// writePathShimsForProvisioners writes small scripts that are named like the Terraform executable, to be put first on
// PATH. If a provisioner runs Terraform, it gets such a script, which keeps that nested Terraform from connecting to
// the providers that tfwitness started for the outer run. The function returns nil if the scripts cannot be written or
// would not be first on PATH.
func writePathShimsForProvisioners(ctx context.Context, options Options, setup *preflight.TerraformRunSetup) *engine.PathShims {
	shims, err := setup.Engine.WritePathShimScripts(setup.Invocation, os.TempDir(), history.UserStateDir())
	if err != nil || !options.Engine.IsWrapperProgram() {
		return shims
	}
	// The user starts Terraform through a wrapper program, such as a version manager. tfwitness has put scripts named
	// like the Terraform executable first on PATH, for provisioners that run Terraform. Check that the wrapper does not
	// interfere with them, by putting its own folder first on PATH or by running such a script in place of Terraform.
	shimmed := options.Invocation
	shimmed.Env = shims.AddToPath(shimmed.Env)
	if _, seen, err := options.Engine.ResolveEngineBehindWrapper(ctx, shimmed); err != nil || !shims.AreFirstOnPath(seen.Env) {
		shims.Remove()
		return nil
	}
	return shims
}

// pullState runs `terraform state pull`, and returns the state as the run left it.
func (l *providerInterceptionSetup) pullState(ctx context.Context) ([]byte, error) {
	tool, in := l.terraformCommandBypassingWrapperScript()
	return tool.PullState(ctx, in)
}

// terraformCommandBypassingWrapperScript returns the Terraform executable and invocation that actually ran, bypassing
// any wrapper script. They are used for read-only follow-up commands such as `state pull`. The invocation reuses this
// run's provider processes, so that Terraform need not verify and start them again.
func (l *providerInterceptionSetup) terraformCommandBypassingWrapperScript() (engine.Engine, engine.Invocation) {
	setup := l.host.ProvidersOfRecordedTerraformRun().Setup
	reattached := setup.Invocation
	reattached.Env = l.host.WithTFReattachProviders(reattached.Env)
	return setup.Engine, reattached
}

func (l *providerInterceptionSetup) close() {
	l.host.Close()
	l.shims.Remove()
}
