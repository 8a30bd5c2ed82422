package watch

import (
	"context"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/watch/examine"
	"github.com/tfwitness/tfwitness/internal/watch/testrun"
)

// observeTestRuns has each run of `terraform test` examined as soon as its apply has ended.
func (l *providerInterceptionSetup) observeTestRuns(interrupted context.Context, options Options) {
	l.tests = testrun.NewObserver(interrupted, options.Examine, l.watching.Calls, l.watching.Failures, func() (examine.FinishedRun, []*config.TestFile) {
		return l.describeRecordedRun(options), l.host.ProvidersOfRecordedTerraformRun().Setup.Tests
	})
	l.watching.Tests = l.tests
}

// examineFinishedTest returns the findings of `terraform test` after it has exited, and stops the provider processes.
func examineFinishedTest(interrupted context.Context, options Options, prepared *providerInterceptionSetup, exitStatus int) finding.Result {
	prepared.host.ProvidersOfRecordedTerraformRun().StopForwardingLogs()
	// The last run has not been examined yet if no clean-up followed it.
	prepared.host.ProvidersOfRecordedTerraformRun().ReportLastTestRuns()
	run := prepared.describeRecordedRun(options)
	run.Succeeded = exitStatus == 0
	processes := prepared.stopProviders(interrupted, run)
	result := prepared.tests.BuildFindingsAndSummary(processes)
	if processes.Crashed {
		examine.CollectSecretsOfRun(run)
	}
	printProviderCrashTraces(options, prepared.host.ProvidersOfRecordedTerraformRun().Statuses())
	return result
}
