package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tfwitness/tfwitness/internal/cli/settings"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/probe"
	"github.com/tfwitness/tfwitness/internal/probe/examples"
	"github.com/tfwitness/tfwitness/internal/probe/trial"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

// probeExamples probes each example in and below a folder on its own, and publishes one merged report. An example that
// cannot be probed does not stop the others, but makes the exit status 1.
func (p *rootModuleProber) probeExamples(ctx context.Context, top string, options probe.Options) error {
	invocation := p.flags.toTerraformPlanInvocation(top)
	whole, err := p.app.newCommandRun(commandInfo{command: probeCommand, root: invocation.RootDirKeepingSymlinks()})
	if err != nil {
		return err
	}
	stager := examples.Stager{Dir: options.JournalDir + "-examples", Env: os.Environ(), Stderr: p.app.stderr}
	if stager.Engine, err = engine.Find(whole.settings.Engine, invocation); err != nil {
		return err
	}
	found, err := examples.Find(top, stager.Engine.Dialect())
	if err != nil {
		return err
	}
	found = slices.DeleteFunc(found, func(example *examples.Example) bool { return !example.HasAnythingToProbe() })
	if stager.PluginCache, err = os.MkdirTemp("", "tfwitness-providers"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(stager.PluginCache) }()

	var reports []*report.Report
	var all probe.RunResult
	status, failed, end := exitOK, false, time.Now().Add(options.Time)
	for i, example := range found {
		r, err := p.app.newCommandRun(commandInfo{command: probeCommand, root: p.flags.toTerraformPlanInvocation(example.Dir).RootDirKeepingSymlinks()})
		if err != nil {
			return err
		}
		share := options
		if options.Time > 0 {
			share.Time = time.Until(end) / time.Duration(len(found)-i)
		}
		var outcome probe.RunResult
		if options.Time > 0 && share.Time <= 0 {
			err = trial.ErrBudget
		} else {
			p.app.printNotice(fmt.Sprintf("probing %s (%d of %d)", example.Dir, i+1, len(found)))
			outcome, err = p.probeExample(ctx, r, stager, example, share)
		}
		if errors.Is(err, errProbeCancelled) && len(reports) == 0 {
			return err
		}
		if err != nil {
			outcome.Unverified = []finding.Unverified{{Address: filepath.ToSlash(example.Dir), Reason: "not probed: " + strings.TrimPrefix(err.Error(), "cannot probe: ")}}
		}
		ofExample := r.buildProbeReport(outcome.Result)
		ofExample.Runs[0].Failed = err != nil && !errors.Is(err, trial.ErrBudget) || outcome.Blocked
		r.selectPerModuleOrMergedReportFiles(true)
		for _, problem := range r.writeReports(ofExample) {
			failed = p.app.printError(problem) != exitOK
		}
		failed = failed || ofExample.Runs[0].Failed || len(outcome.Left) > 0
		status = max(status, r.applyFailOnOptionToExitStatus(ofExample, exitOK))
		reports, all.Table, all.Left = append(reports, ofExample), append(all.Table, outcome.Table...), append(all.Left, outcome.Left...)
		if ctx.Err() != nil || errors.Is(err, errProbeCancelled) {
			failed = true
			break
		}
	}
	if failed {
		status = exitFailure
	}
	// Each example's own --fail-on setting has already decided the exit status.
	whole.settings.FailOn = settings.FailNever
	whole.selectPerModuleOrMergedReportFiles(false)
	merged := report.Merge(tfwitnessVersion(), reports)
	p.app.status = whole.publishReport(merged, status)
	if isPathSetAndNotOff(whole.settings.Baseline) {
		_, _ = fmt.Fprintf(p.app.stdout, "tfwitness: %s.\n", merged.SummarizeChangesSinceBaseline())
	}
	printProbeCoverageTable(p.app.stdout, all.Table)
	printUndestroyedObjects(p.app.stderr, all.Left)
	return nil
}

func (p *rootModuleProber) probeExample(
	ctx context.Context,
	r *commandRun,
	stager examples.Stager,
	example *examples.Example,
	options probe.Options,
) (probe.RunResult, error) {
	started := time.Now()
	dir, remove, err := stager.Stage(ctx, example)
	if err != nil {
		return probe.RunResult{}, err
	}
	defer remove()
	if options.Time > 0 {
		options.Time = max(options.Time-time.Since(started), time.Nanosecond)
	}
	options.ProbedElsewhere = example.ProbedElsewhere

	// Terraform refuses a -var option for a variable that is not declared, and the examples declare different ones.
	module, _ := config.LoadWithoutChildren(dir, stager.Engine.Dialect())
	flags := p.flags
	flags.vars = slices.DeleteFunc(slices.Clone(flags.vars), func(option config.VarOption) bool {
		name, _, _ := strings.Cut(option.Text, "=")
		return !option.IsFile && module.Variables[name] == nil
	})
	return p.probeRootModule(ctx, r, flags.toTerraformPlanInvocation(dir), options)
}
