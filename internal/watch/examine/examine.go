// Package examine works out the findings of a run after Terraform has exited. It uses the recorded provider calls, and
// asks the providers to read resources again. It starts no process itself, so the caller must supply the running
// providers and a function that returns the state.
package examine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/change"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/judge/known"
	"github.com/tfwitness/tfwitness/internal/judge/planrule"
	"github.com/tfwitness/tfwitness/internal/judge/relate"
	"github.com/tfwitness/tfwitness/internal/judge/verify"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/traffic/recorder"
	"github.com/tfwitness/tfwitness/internal/watch/origin"
	"github.com/tfwitness/tfwitness/internal/watch/verdict"
)

// defaultParallelism is the default of -parallelism in Terraform and OpenTofu.
const defaultParallelism = 10

var (
	// ErrInterrupted is the reason that is reported for any verification that was skipped because of a signal such
	// as Ctrl-C.
	ErrInterrupted = errors.New("the run was interrupted")

	errTainted      = errors.New("it is tainted, so the next plan will replace it")
	errMaybeTainted = errors.New("it may be tainted: the apply failed, and the state could not be read")
)

// WhichResourcesToVerify says which resources are read again after an apply, to check that they match
// their configuration.
type WhichResourcesToVerify int

// These are the values of the --verify option, which says which resources are read again after an apply. Changed means
// the changed resources and those that they may have affected. All means every resource, and None means no resource.
const (
	Changed WhichResourcesToVerify = iota
	All
	None
)

// Options holds the command-line settings that control how a finished run is checked.
type Options struct {
	// IsPlanExplained is set if tfwitness will afterwards print an explanation of why each change is planned. The
	// summary line then leaves out remarks such as "no fault seen in the plan", which that explanation
	// could contradict.
	IsPlanExplained bool
	Scope           WhichResourcesToVerify
	// KnownFaults lists the provider faults that `tfwitness probe` found earlier, so that tfwitness can warn of planned
	// changes that would trigger them. It is nil if the user supplied no probe report.
	KnownFaults *known.ProviderFaults
	// Skip holds name patterns for the resource types that tfwitness must not read again after an apply.
	Skip []string
	// Timeout limits the total time of the provider calls that tfwitness makes after Terraform has exited.
	Timeout time.Duration
	// RereadDelay is the pause before a resource that differs from its configuration is read again. SettleTime is how
	// long an eventually consistent API may take after a write before it returns the new values.
	RereadDelay, SettleTime time.Duration
	ShowValues              bool
	// Relay reports whether --wire=relay was on, which routes the API requests of supported
	// providers through tfwitness.
	Relay bool
	// Progress is where a count of the verified resources is printed during the verification. Nothing is printed unless
	// Progress is a terminal.
	Progress io.Writer
}

// FinishedRun holds everything that was recorded about one run of Terraform, which has exited.
type FinishedRun struct {
	Invocation engine.Invocation
	Tree       *config.ModuleTree
	Succeeded  bool
	// Started is when this run of a test began. HTTP requests from before then belong to earlier runs. It is the zero time
	// outside a test.
	Started time.Time
	// PlanFileIsOurs is true if tfwitness added the -out option to Terraform's command line, and false if the user
	// passed it or there is none. If it is true, the plan is saved to an anonymous temporary file, and can never
	// be applied.
	PlanFileIsOurs bool
	Calls          *record.CallLog
	Providers      []*record.Provider
	// Traffic holds the providers' HTTP requests and responses. It is nil if they were not recorded.
	Traffic *recorder.HTTPExchangeRecorder
	History *history.ApplyHistory
	// PullState returns the current state. It is slow, so it is called at most once, and only when resource
	// addresses are needed.
	PullState func(context.Context) ([]byte, error)
	Secrets   *redact.Secrets
	// Failures records any panic that occurs while the finished run is analyzed. A panic then loses only the findings
	// of the step in which it occurred.
	Failures *parallel.PanicRecorder
}

// FinishedRunAnalysis holds the results of checking a Terraform run's provider calls, and of reading its resources
// again after the apply. AnalyzeFinishedRun creates it, and BuildFindingsAndSummary turns it into findings.
type FinishedRunAnalysis struct {
	run     FinishedRun
	options Options
	calls   []*record.Call
	changes change.PlannedAndAppliedChanges
	origins *origin.CallToResourceResolver
	// engineDone is the time at which tfwitness began to analyze the run, just after Terraform exited. Any later HTTP
	// request of a provider was caused by tfwitness, and not by Terraform.
	engineDone time.Time
	// wasInterrupted is set if Terraform was told to stop before it had finished.
	wasInterrupted bool
	// planLosses holds the configured values that the providers' plans show will not take effect. planGaps holds the
	// resources whose plan could not be checked. readBack is the result of reading the resources again after the apply.
	planLosses []judge.LostConfiguredValue
	planGaps   []judge.UnverifiedResource
	readBack   verify.PostApplyVerificationResults
	relations  *relate.RelatedResourceIndex
	// unread lists the unchanged resources that the apply may have affected, but that could not be read back.
	unread []finding.Unverified
	// savedStateHidden is true if the copy of the state inside a saved plan could not be read, for example because the
	// plan is encrypted. tfwitness then cannot list the resources that the apply left unchanged.
	savedStateHidden bool
	withoutHistory   int
	// stateIsUnreadable is true if tfwitness tried to read the Terraform state and failed.
	stateIsUnreadable bool
	// traffic caches the analysis of the recorded HTTP requests. See analyzeHTTPTraffic.
	traffic httpTrafficAnalysis
}

// AnalyzeFinishedRun checks the run's plans and reads its resources again, so the providers must still be running. It
// stops calling providers when the context named interrupted is cancelled, and calls none if Terraform itself
// was interrupted.
func AnalyzeFinishedRun(interrupted context.Context, run FinishedRun, options Options) *FinishedRunAnalysis {
	e := &FinishedRunAnalysis{run: run, options: options, calls: run.Calls.Calls(), engineDone: time.Now()}
	e.wasInterrupted = interrupted.Err() != nil || run.Calls.SawStopRequest()
	e.origins = origin.NewResolver(run.Tree, e.calls, func() []byte {
		if e.wasInterrupted {
			return nil
		}
		state, err := run.PullState(interrupted)
		// Do not count a missing state file as an error, because Terraform may write none if the run created
		// no resources.
		e.stateIsUnreadable = err != nil && !errors.Is(err, fs.ErrNotExist)
		return state
	})
	e.changes = change.GroupCallsByResource(e.calls, e.origins.IgnoredByAnyBlock, e.mayBeReplacedByFlagOrTrigger)
	if run.Invocation.IsBoolFlagSet("destroy") || run.Invocation.IsBoolFlagSet("refresh-only") {
		// Discard the recorded plan calls. With -destroy or -refresh-only, Terraform makes ordinary plan calls to
		// providers while it refreshes, but never uses their results.
		e.changes.Planned, e.changes.Gone = nil, nil
	}
	e.relations = relate.NewIndexFromProviderCalls(e.changes)
	if run.Invocation.Command == "validate" {
		return e
	}

	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	defer context.AfterFunc(interrupted, func() { cancel(ErrInterrupted) })()
	if e.wasInterrupted {
		cancel(ErrInterrupted)
	}
	ctx, stop := context.WithTimeoutCause(ctx, options.Timeout, fmt.Errorf("verification ran out of time after %s (see --verify-timeout)", options.Timeout))
	defer stop()

	run.Failures.RunAndRecordPanic(e.deleteOutdatedApplyHistory)
	review := planrule.FindValuesIgnoredOrAlteredByPlans(ctx, e.changes, run.History, e.origins, e.newArgumentSafeToHashFunc())
	e.withoutHistory = review.WithoutHistory
	if run.Invocation.Command == "apply" {
		e.verifyResourcesAfterApply(ctx)
		run.Failures.RunAndRecordPanic(func() { e.waitForEventuallyConsistentAPIs(ctx) })
		run.Failures.RunAndRecordPanic(e.findResourcesThatOverwroteValues)
		run.Failures.RunAndRecordPanic(e.addLaterWritersOfSameObject)
	} else {
		e.planGaps = review.Gaps
	}
	if !e.wasInterrupted {
		e.planLosses = review.Losses
		run.Failures.RunAndRecordPanic(e.addPlannedChangesKnownToFail)
	}
	run.Failures.RunAndRecordPanic(func() { e.recordRunInApplyHistory(review) })
	return e
}

// mayBeReplacedByFlagOrTrigger reports whether Terraform may replace a resource although its provider does not ask for
// that, as with -replace or replace_triggered_by.
func (e *FinishedRunAnalysis) mayBeReplacedByFlagOrTrigger(call *record.Call) bool {
	in := e.run.Invocation
	if in.SavedPlanPath() != "" {
		return true
	}
	if in.FlagValue("replace") == "" && !e.origins.MayHaveReplaceTrigger(call) {
		return false
	}
	from := e.origins.ResourcesOfCall(call)
	if !from.InState {
		return true
	}
	isRequested := func(flag engine.Flag) bool {
		return flag.Name == "replace" && slices.Contains(from.Addresses, flag.Value)
	}
	return slices.ContainsFunc(in.Flags, isRequested) || slices.ContainsFunc(from.Blocks, origin.ResourceBlock.HasReplaceTriggeredBy)
}

// whichResourcesWereVerified returns which resources were read again and checked after this apply. A fault that an
// earlier run reported counts as fixed only if its resource is among them and has no such finding now.
func (e *FinishedRunAnalysis) whichResourcesWereVerified(nothingUnverified bool) finding.ExaminedResourcesAndFindingKinds {
	in := e.run.Invocation
	partial := in.SavedPlanPath() != "" || e.hasFlagThatLimitsPlan()
	return finding.ExaminedResourcesAndFindingKinds{
		Everything: in.Command == "apply" && e.options.Scope == All && e.run.Succeeded && nothingUnverified && !partial,
		Kinds:      []finding.Kind{finding.Changed, finding.Dropped, finding.PerpetualDiff},
		Examined: func() (addresses []string) {
			e.run.Failures.RunAndRecordPanic(func() {
				for _, call := range e.readBack.Verified {
					if address := e.origins.ResourcesOfCall(call).Address(); address != "" {
						addresses = append(addresses, address)
					}
				}
			})
			return addresses
		},
	}
}

// addPlannedChangesKnownToFail adds findings for the planned changes that are expected to fail, because they failed in
// an earlier apply or trigger a known provider fault. It adds none if this run applied and verified changes, since
// their real outcome is then known.
func (e *FinishedRunAnalysis) addPlannedChangesKnownToFail() {
	if len(e.changes.Applied) == 0 || e.options.Scope == None {
		planned := verdict.PlannedChanges{Changes: e.changes, History: e.run.History, Origins: e.origins, Relations: e.relations}
		e.planLosses = slices.Concat(e.planLosses, planned.FindChangesThatFailedBefore(), planned.FindChangesTriggeringKnownFaults(e.options.KnownFaults))
	}
}

// hasFlagThatLimitsPlan reports whether the command has an option such as -target, -destroy or -refresh-only, with
// which Terraform does not plan the whole configuration in the usual way.
func (e *FinishedRunAnalysis) hasFlagThatLimitsPlan() bool {
	return slices.ContainsFunc(e.run.Invocation.Flags, func(flag engine.Flag) bool {
		return slices.Contains([]string{"target", "target-file", "exclude", "exclude-file", "destroy", "refresh-only", "refresh", "invoke"}, flag.Name)
	})
}
