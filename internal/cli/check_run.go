package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tfwitness/tfwitness/internal/check"
	"github.com/tfwitness/tfwitness/internal/check/modsource"
	"github.com/tfwitness/tfwitness/internal/cli/settings"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/tf/revision"
)

// moduleChecker checks all the modules that one check command was given. The modules share the running provider
// processes, and the temporary copy of the Git revision that the --since option names.
type moduleChecker struct {
	app   *tfwitnessCLI
	flags checkCommandFlags
	// several is set when the user named more than one folder or gave --recursive. A path option such as --emit-tests
	// is then relative to each module's own folder.
	several bool

	pool *check.ProviderPool
	// revisions holds, for each repository, a temporary copy of its files at the revision that --since names.
	revisions map[string]*revision.TempCheckout
	// downloads fetches the remote modules that the configuration called at the Git revision named by --since, if
	// `terraform init` has not installed them.
	downloads *modsource.Downloader
}

func (c *moduleChecker) close() {
	if c.pool != nil {
		c.pool.Close()
	}
	for _, copied := range c.revisions {
		copied.Remove()
	}
	c.downloads.RemoveDownloads()
}

func terraformValidateInvocationForFolder(dir string) engine.Invocation {
	return engine.ParseArgs([]string{"-chdir=" + dir, "validate"})
}

// checkAndReportOneModule checks a single module, and returns the exit status.
func (c *moduleChecker) checkAndReportOneModule(ctx context.Context, module moduleToCheck) (int, error) {
	r, result, err := c.checkModule(ctx, module)
	if source := (*check.SourceError)(nil); errors.As(err, &source) {
		return exitFailure, printSourceError(c.app.stderr, source, r.newTerminalPrinter())
	} else if err != nil {
		return exitFailure, err
	}
	return r.publishReport(c.buildModuleReport(r, result), exitOK), nil
}

// checkAndReportSeveralModules checks each module under its own settings, and publishes one merged report. A module
// that cannot be checked does not stop the others, but makes the exit status 1.
func (c *moduleChecker) checkAndReportSeveralModules(ctx context.Context, modules []moduleToCheck, skipped []finding.Unverified) (int, error) {
	whole, err := c.app.newCommandRun(commandInfo{command: checkCommand, root: terraformValidateInvocationForFolder(".").RootDirKeepingSymlinks()})
	if err != nil {
		return exitFailure, err
	}
	var reports []*report.Report
	status, failed := exitOK, false
	for _, module := range modules {
		r, result, err := c.checkModule(ctx, module)
		if ctx.Err() != nil || r == nil {
			return exitFailure, err
		}
		if err != nil {
			failed, result = true, c.reportUncheckableModule(r, module, err)
		}
		found := c.buildModuleReport(r, result)
		found.Runs[0].Failed = err != nil
		r.selectPerModuleOrMergedReportFiles(true)
		if problems := r.writeReports(found); len(problems) > 0 {
			return exitFailure, errors.Join(problems...)
		}
		status = max(status, r.applyFailOnOptionToExitStatus(found, exitOK))
		reports = append(reports, found)
	}
	if failed {
		status = exitFailure
	}
	// The exit status has already been computed from each module's own --fail-on setting. Turn --fail-on off for the
	// merged report of all modules, so that publishing that report does not change the exit status.
	whole.settings.FailOn = settings.FailNever
	whole.selectPerModuleOrMergedReportFiles(false)
	merged := report.Merge(tfwitnessVersion(), reports)
	for _, folder := range skipped {
		merged.Unverified = append(merged.Unverified, report.UnverifiedItem{Unverified: folder})
	}
	return whole.publishReport(merged, status), nil
}

func (c *moduleChecker) reportUncheckableModule(r *commandRun, module moduleToCheck, err error) finding.Result {
	if source := (*check.SourceError)(nil); errors.As(err, &source) {
		c.app.printError(fmt.Errorf("%s cannot be checked", module.path))
		_ = printSourceError(c.app.stderr, source, r.newTerminalPrinter())
	} else {
		c.app.printError(fmt.Errorf("%s: %w", module.path, err))
	}
	return finding.Result{Unverified: []finding.Unverified{{Address: module.path, Reason: "the module could not be checked; standard error says why"}}}
}

// buildModuleReport returns the report for one module. It first marks the findings that the user has suppressed, for
// example in a baseline file, and then writes the summary line, so that the line counts only the other findings.
func (c *moduleChecker) buildModuleReport(r *commandRun, result finding.Result) *report.Report {
	r.secrets.MaskSecretsInResult(&result)
	found := report.New(tfwitnessVersion(), report.CommandRunSummary{Command: checkCommand}, r.root, result)
	r.accepts.ApplyToReportOfCurrentRun(found, result.Scope, r.rootModuleConfigLoader(nil))
	if len(result.Closing) == 0 {
		return found
	}
	counts := found.FormatFindingCountsBySeverity()
	if r.settings.Since != "" {
		counts += " introduced since " + r.settings.Since
	}
	found.Runs[0].Summary = strings.Join(append([]string{counts}, result.Closing...), "; ")
	return found
}

// selectPerModuleOrMergedReportFiles selects which of the --report files this run writes. A --report path that contains
// the placeholder {root} is for one module's report, and any other path is for the merged report of all modules. If
// keepPerModule is true, the run writes only files of the first kind, and otherwise only files of the second kind.
func (r *commandRun) selectPerModuleOrMergedReportFiles(keepPerModule bool) {
	r.reports = slices.DeleteFunc(r.reports, func(file reportFile) bool { return file.isPerModule != keepPerModule })
}

// checkModule loads the tfwitness settings for one module's folder, and checks that module. The returned commandRun,
// which holds those settings, is nil if the settings cannot be read.
func (c *moduleChecker) checkModule(ctx context.Context, module moduleToCheck) (*commandRun, finding.Result, error) {
	invocation := terraformValidateInvocationForFolder(module.path)
	r, err := c.app.newCommandRun(commandInfo{command: checkCommand, root: invocation.RootDirKeepingSymlinks()})
	if err != nil {
		return nil, finding.Result{}, err
	}
	options, err := c.buildCheckOptions(ctx, r, module, invocation)
	if err != nil {
		return r, finding.Result{}, err
	}
	progress := newProgressLine(c.app.stderr, checkProgressDelay, checkLogInterval)
	prefix := ""
	if c.several {
		prefix = report.EscapeControlCharacters(module.path) + ": "
	}
	options.Progress = func(done, total int) {
		progress.show(fmt.Sprintf("%schecked %d of %d resources, outputs and local values", prefix, done, total))
	}
	result, err := check.Run(ctx, options)
	progress.erase()
	if ctx.Err() != nil {
		err = fmt.Errorf("check was stopped: %w", context.Cause(ctx))
	}
	return r, result, err
}

func (c *moduleChecker) buildCheckOptions(
	ctx context.Context,
	r *commandRun,
	module moduleToCheck,
	invocation engine.Invocation,
) (options check.Options, err error) {
	if c.pool == nil {
		c.pool = check.NewProviderPool(client.NewSchemaCache(r.settings.CacheDir), os.Environ())
	}
	installation := terraformValidateInvocationForFolder(module.installedIn)
	options = check.Options{
		Root: invocation.Root, DataDir: invocation.DataDir, Environ: os.Environ(), Secrets: r.secrets,
		Providers:     c.pool.ProvidersInstalledIn(installation.Root, installation.DataDir),
		EngineVersion: sync.OnceValue(func() string { return terraformOrTofuVersion(ctx, r.settings.Engine, invocation) }),
		Budget:        c.flags.budget, EmitTests: c.flags.emitTests, Vars: slices.Clone(c.flags.vars), SkipUndeclaredVars: c.several,
		Accepted:   r.accepts.FingerprintsOfAcceptedFindings,
		ShowValues: r.settings.ShowValues, EmitTestsForNotes: r.settings.Notes,
	}
	for i, option := range options.Vars {
		options.Vars[i].Text = varOptionValueRelativeToModule(option, invocation.Root)
	}
	if c.several && options.EmitTests != "" {
		options.EmitTests = filepath.Join(invocation.Root, options.EmitTests)
	}
	options.Dialect, err = detectTerraformOrTofuDialect(r.settings.Engine, invocation)
	if err != nil || r.settings.Since == "" {
		return options, err
	}
	if options.Earlier, err = c.prepareEarlierGitRevision(ctx, r, invocation, installation); err != nil {
		return options, fmt.Errorf("--since: %w", err)
	}
	return options, nil
}
