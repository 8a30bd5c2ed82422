// Package watch runs Terraform's apply, plan, test or validate command, intercepts Terraform's calls to its providers, and
// reports the configured values that did not take effect. It uses these packages, in this order:
//
//	serve/preflight           decides, before Terraform starts, whether the provider calls can be intercepted
//	serve/host, serve/proxy   pass Terraform's calls on to the real providers, and record those calls
//	watch/examine             checks the recorded calls, reads the resources again, and builds the findings
package watch

import (
	"errors"
	"fmt"
	"io"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/serve/preflight"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
	"github.com/tfwitness/tfwitness/internal/watch/examine"
)

// Options say which Terraform command to run, and what to record and check while it runs.
type Options struct {
	Engine     engine.Engine
	Invocation engine.Invocation
	Examine    examine.Options
	// Keep says whether to capture the plan that Terraform makes, in order to explain it afterwards.
	Keep PlanCaptureMode
	// EngineErrors is an optional writer for Terraform's standard error. If it is set, Terraform's standard output is
	// hidden from the user.
	EngineErrors io.Writer
	// WatchTraffic says whether to record the HTTP requests that providers send to their APIs, and the responses.
	WatchTraffic bool
	Profiles     *profile.ProviderProfileCatalog
	Cache        client.SchemaCache
	// HistoryDir is the folder that keeps the record of earlier applies, or "" for the default under the user's
	// state folder. With NoHistory, that record is neither read nor written.
	HistoryDir string
	NoHistory  bool
	Secrets    *redact.Secrets
	// Stderr receives tfwitness's own notices and, if TF_LOG is set, the providers' logs.
	Stderr io.Writer
	// Printable takes text that a provider wrote, and returns a form of it that is safe to print on a terminal.
	Printable func(string) string
}

// RunResult holds the outcome of a Terraform run, such as its exit status and tfwitness's findings.
type RunResult struct {
	finding.Result
	// Status is Terraform's exit status.
	Status int
	// Workspace is the name of the workspace that Terraform used, which a wrapper script may have selected.
	Workspace string
	// Plan is the captured plan. It is set only if Options.Keep asked for it, and Terraform succeeded.
	Plan *CapturedPlan
}

// Run runs Terraform, watches its providers, and returns the findings. It returns an error only if Terraform could not
// be started. Any other problem only means that less of the run is verified.
func Run(options Options) (RunResult, error) {
	signals := engine.CatchSignals()
	defer signals.StopForwarding()

	keeper := newPlanCapturer(signals.Interrupted, &options)
	defer keeper.close()

	var ready *providerInterceptionSetup
	err := parallel.RunRecoveringPanic(func() (err error) {
		ready, err = prepareProviderInterception(signals.Interrupted, options)
		return err
	})
	if err != nil {
		outcome, runErr := runWithoutInterceptingProviders(options, signals, err)
		if keeper != nil && runErr == nil && exitStatusMeansSuccess(options.Invocation, outcome.Status) {
			keeper.readSavedPlanAsJSON(signals.Interrupted, keeper.engine, keeper.invocation)
		}
		outcome.Plan = keeper.capturedPlanOrNil()
		return outcome, runErr
	}
	defer ready.close()
	status, err := options.Engine.WithStdoutDiscardedAndStderrTo(options.EngineErrors).Run(options.Invocation.Args, ready.env, signals, func(pid int) { ready.host.SetTerraformOrWrapperPID(pid, ready.direct) })
	if err != nil {
		return RunResult{Status: status}, err
	}
	ready.host.WaitForTerraformProcessesToDisconnect()

	setup := ready.host.ProvidersOfRecordedTerraformRun().Setup
	outcome := RunResult{Status: status, Workspace: setup.Invocation.Workspace()}
	if err := parallel.RunRecoveringPanic(func() error {
		if ready.tests != nil {
			outcome.Result = examineFinishedTest(signals.Interrupted, options, ready, status)
		} else {
			outcome.Result = examineFinishedRun(signals.Interrupted, options, ready, keeper, status)
		}
		return nil
	}); err != nil {
		outcome.Unverified = markWholeRunUnverified(err.Error())
		outcome.Closing = []string{"this run was not verified"}
	}
	outcome.Plan = keeper.capturedPlanOrNil()
	outcome.Root = setup.Invocation.RootDirKeepingSymlinks()
	outcome.Engine = &finding.ProgramNameAndVersion{Name: setup.Engine.Name(), Version: ready.host.ProvidersOfRecordedTerraformRun().TerraformOrOpenTofuVersion()}
	return outcome, nil
}

func markWholeRunUnverified(reason string) []finding.Unverified {
	return []finding.Unverified{{Address: examine.WholeRun, Reason: reason}}
}

// runWithoutInterceptingProviders runs Terraform directly, without intercepting its providers, and tells the user why
// the run is not watched.
func runWithoutInterceptingProviders(options Options, signals *engine.SignalForwarder, why error) (RunResult, error) {
	in, name := options.Invocation, options.Engine.Name()
	outcome := RunResult{
		Workspace: in.Workspace(),
		Result:    finding.Result{Root: in.RootDirKeepingSymlinks(), Engine: &finding.ProgramNameAndVersion{Name: name}},
	}
	// Remove secrets from the reason, which may quote the output of a provider that failed to start.
	reason := options.Secrets.MaskSecretsInText(why.Error())
	// engineWillSay is true if the Terraform configuration could not be parsed. tfwitness then does not print that
	// error itself, because Terraform will print a better message for it.
	engineWillSay := errors.As(why, new(preflight.ConfigParseError))
	nothingToWatch := errors.Is(why, preflight.ErrNoProviders)
	if signals.Interrupted.Err() != nil {
		reason = examine.ErrInterrupted.Error()
	} else if !engineWillSay && !nothingToWatch {
		_, _ = fmt.Fprintf(options.Stderr, "tfwitness: running %s unwatched: %s.\n", name, options.Printable(reason))
	}
	var err error
	outcome.Status, err = options.Engine.WithStdoutDiscardedAndStderrTo(options.EngineErrors).Run(in.Args, in.Env, signals, nil)
	switch {
	case nothingToWatch && in.Command == "apply" && outcome.Status == 0:
		outcome.Closing = []string{reason}
	case nothingToWatch, engineWillSay && outcome.Status == 1:
	default:
		outcome.Unverified = markWholeRunUnverified(reason)
	}
	return outcome, err
}
