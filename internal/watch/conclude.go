package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/repo"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/serve/host"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/watch/examine"
)

// planHasChanges is the exit status of a plan that succeeded and has changes, under -detailed-exitcode.
const planHasChanges = 2

// exitStatusMeansSuccess reports whether an exit status of Terraform or OpenTofu means that the command succeeded.
func exitStatusMeansSuccess(invocation engine.Invocation, exitStatus int) bool {
	succeededWithChanges := exitStatus == planHasChanges && invocation.IsBoolFlagSet("detailed-exitcode")
	return exitStatus == 0 || succeededWithChanges
}

// examineFinishedRun returns the findings of a run after Terraform has exited. It stops the provider processes once it
// has made its last call to them.
func examineFinishedRun(interrupted context.Context, options Options, prepared *providerInterceptionSetup, capturer *planCapturer, exitStatus int) finding.Result {
	watched := prepared.host.ProvidersOfRecordedTerraformRun()
	watched.StopForwardingLogs()
	in := watched.Setup.Invocation
	run := prepared.describeRecordedRun(options)
	run.Succeeded, run.PlanFileIsOurs = exitStatusMeansSuccess(in, exitStatus), capturer.usesInMemoryPlanFile()
	var place history.FileLocation
	if !options.NoHistory {
		place = history.LocateHistoryFile(in, repo.LocateRootModule(in.RootDirKeepingSymlinks()).Name, options.HistoryDir)
	}
	historyWouldBeSeen := place.File != "" && watched.Setup.FilesetFunctionMayMatchAnyOf(place.ExamplePathForEachKindOfStoredFile()...)
	if historyWouldBeSeen {
		place = history.FileLocation{}
	}
	run.History = history.Open(place)
	// Run `terraform show -json` in the background, while the recorded provider calls are examined.
	var reading sync.WaitGroup
	if capturer != nil && run.Succeeded {
		tool, reattached := prepared.terraformCommandBypassingWrapperScript()
		reading.Go(func() { capturer.readSavedPlanAsJSON(interrupted, tool, reattached) })
		capturer.kept.Tree = run.Tree
		capturer.kept.Providers = run.Providers
	}
	defer reading.Wait()
	evidence := examine.AnalyzeFinishedRun(interrupted, run, options.Examine)
	reading.Wait()

	result := evidence.BuildFindingsAndSummary(prepared.stopProviders(interrupted, run))
	if historyWouldBeSeen && len(result.Closing) > 0 {
		result.Closing = append(
			result.Closing,
			"no history is kept, because a call of fileset would list its files (set --history-dir to a folder outside the root module)",
		)
	}
	printProviderCrashTraces(options, watched.Statuses())
	return result
}

// describeRecordedRun returns what is known of the Terraform process whose provider calls are recorded.
func (l *providerInterceptionSetup) describeRecordedRun(options Options) examine.FinishedRun {
	watched := l.host.ProvidersOfRecordedTerraformRun()
	return examine.FinishedRun{
		Invocation: watched.Setup.Invocation, Tree: watched.Setup.Tree, Providers: watched.Providers(),
		Calls: l.watching.Calls, Traffic: l.watching.Traffic, Secrets: options.Secrets, Failures: l.watching.Failures, PullState: l.pullState,
	}
}

// stopProviders ends the provider processes, and returns what could not be known while they ran.
func (l *providerInterceptionSetup) stopProviders(interrupted context.Context, run examine.FinishedRun) examine.FinalStatusOfProviderProcesses {
	watched := l.host.ProvidersOfRecordedTerraformRun()
	l.host.Close()
	final := examine.FinalStatusOfProviderProcesses{
		Unseen:              listUnmonitoredPartsOfRun(interrupted, l.host, run),
		DeprecationsRemoved: watched.CountHiddenDeprecationWarnings(),
	}
	for _, provider := range watched.Statuses() {
		final.Crashed = final.Crashed || len(provider.Crashes) > 0
		if provider.CallsAPI {
			final.Taps = append(final.Taps, examine.ProviderHTTPCaptureStatus{Provider: provider.Provider, CanRelay: provider.CanRelay, Untapped: provider.Untapped})
		}
	}
	return final
}

// listUnmonitoredPartsOfRun lists the parts of the run whose provider calls tfwitness could not intercept, each with
// the reason. A part is a provider that Terraform started itself, a nested Terraform process, or the whole run.
func listUnmonitoredPartsOfRun(interrupted context.Context, h *host.ProviderHost, run examine.FinishedRun) []finding.Unverified {
	setup, connections := h.ProvidersOfRecordedTerraformRun().Setup, h.SummarizeTerraformConnections()
	// Before trusting a successful run, wait for the checksums of the provider packages to be verified. tfwitness
	// verifies them in the background, so that may still be in progress when Terraform exits.
	if run.Succeeded {
		if err := setup.WaitForProviderChecksums(interrupted); errors.Is(err, context.Canceled) {
			return markWholeRunUnverified(examine.ErrInterrupted.Error())
		} else if err != nil {
			return markWholeRunUnverified(err.Error())
		}
	}
	var entries []finding.Unverified
	for _, refusal := range connections.Refusals {
		entries = append(entries, finding.Unverified{
			Address: "an engine",
			Reason: fmt.Sprintf(
				"it inherited TF_REATTACH_PROVIDERS, but tfwitness did not let it use this run's providers, because %v; unset that variable for it",
				refusal,
			),
		})
	}
	if run.Invocation.Command == "validate" {
		return entries
	}
	entries = append(entries, setup.LeftAlone...)
	for _, source := range connections.NotServed {
		entries = append(
			entries,
			finding.Unverified{
				Address: source,
				Reason:  "tfwitness did not know that the engine's wrapper would use this provider, so the engine ran it unwatched",
			},
		)
	}
	configured := slices.ContainsFunc(run.Calls.Calls(), func(call *record.Call) bool { return call.RPC == protocol.Configure })
	switch {
	case run.Invocation.Command == engine.TestCommand:
		// A test uses no backend, and it needs no provider if it has no runs.
	case !configured && run.Invocation.Backend().MayRunRemotely():
		entries = append(entries, markWholeRunUnverified("it ran remotely, where providers cannot be watched; `tfwitness explain` can read its log")...)
	case !connections.Connected && run.Succeeded && len(run.Providers) > 0 && setup.UsesAnyNonBuiltInProvider():
		reason := "the engine did not connect to the providers that tfwitness started; `tfwitness explain` can read its log"
		if err := setup.CheckTerraformVersionIsSupported(interrupted); err != nil {
			reason = err.Error()
		}
		entries = append(entries, markWholeRunUnverified(reason)...)
	}
	return entries
}

// printProviderCrashTraces prints the stack trace of each provider that crashed. Terraform would normally do that, but
// it cannot for providers that tfwitness started.
func printProviderCrashTraces(options Options, providers []host.ProviderStatus) {
	for _, provider := range providers {
		for _, crash := range provider.Crashes {
			_, _ = fmt.Fprintf(options.Stderr, "\nStack trace from provider %s %s:\n\n%s\n\nThe provider crashed. Please report this to its maintainers.\n",
				provider.Source, provider.Version, options.Printable(options.Secrets.MaskSecretsInText(crash)))
		}
	}
}
