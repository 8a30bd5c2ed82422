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

// checker checks the modules of one command line, which share their providers and the copy of an earlier revision.
type checker struct {
	app   *app
	flags checkFlags
	// several is set when more than one module may be checked, so that options apply to each in turn.
	several bool

	pool *check.Pool
	// revisions holds the copy of --since for each repository.
	revisions map[string]*revision.Copy
	// downloads holds the modules that only an earlier revision calls.
	downloads *modsource.Downloader
}

func (c *checker) close() {
	if c.pool != nil {
		c.pool.Close()
	}
	for _, copied := range c.revisions {
		copied.Remove()
	}
	c.downloads.Remove()
}

func inFolder(dir string) engine.Invocation {
	return engine.ParseArgs([]string{"-chdir=" + dir, "validate"})
}

// checkOne checks a single module, and returns the exit status.
func (c *checker) checkOne(ctx context.Context, module moduleDir) (int, error) {
	r, result, err := c.checkModule(ctx, module)
	if source := (*check.SourceError)(nil); errors.As(err, &source) {
		return exitFailure, printSourceError(c.app.stderr, source, r.terminal())
	} else if err != nil {
		return exitFailure, err
	}
	return r.publish(c.acceptedReport(r, result), exitOK), nil
}

// checkSeveral checks each module under its own settings, and publishes one merged report. A module
// that cannot be checked does not stop the others, but makes the exit status 1.
func (c *checker) checkSeveral(ctx context.Context, modules []moduleDir, passedOver []finding.Unverified) (int, error) {
	whole, err := c.app.open(task{command: checkCommand, root: inFolder(".").NamedRoot()})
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
			failed, result = true, c.reportFailure(r, module, err)
		}
		found := c.acceptedReport(r, result)
		found.Runs[0].Failed = err != nil
		r.keepReports(true)
		if problems := r.writeReports(found); len(problems) > 0 {
			return exitFailure, errors.Join(problems...)
		}
		status = max(status, r.verdict(found, exitOK))
		reports = append(reports, found)
	}
	if failed {
		status = exitFailure
	}
	// Each module's own --fail-on has decided.
	whole.settings.FailOn = settings.FailNever
	whole.keepReports(false)
	merged := report.Merge(tool(), reports)
	for _, folder := range passedOver {
		merged.Unverified = append(merged.Unverified, report.Unverified{Unverified: folder})
	}
	return whole.publish(merged, status), nil
}

func (c *checker) reportFailure(r *run, module moduleDir, err error) finding.Result {
	if source := (*check.SourceError)(nil); errors.As(err, &source) {
		c.app.fail(fmt.Errorf("%s cannot be checked", module.path))
		_ = printSourceError(c.app.stderr, source, r.terminal())
	} else {
		c.app.fail(fmt.Errorf("%s: %w", module.path, err))
	}
	return finding.Result{Unverified: []finding.Unverified{{Address: module.path, Reason: "the module could not be checked; standard error says why"}}}
}

// acceptedReport returns the report of one module, with its accept rules applied. The closing line
// counts the findings that are left open, which is known only then.
func (c *checker) acceptedReport(r *run, result finding.Result) *report.Report {
	r.secrets.Clear(&result)
	found := report.New(tool(), report.Run{Command: checkCommand}, r.root, result)
	r.accepts.ApplyToRun(found, result.Scope, r.loader(nil))
	if len(result.Closing) == 0 {
		return found
	}
	counts := found.Tally()
	if c.flags.since != "" {
		counts += " that the earlier revision did not have"
	}
	found.Runs[0].Summary = strings.Join(append([]string{counts}, result.Closing...), "; ")
	return found
}

// keepReports keeps either the reports whose path has {root}, which each module writes, or the others.
func (r *run) keepReports(perModule bool) {
	var kept []reportFile
	for i, file := range r.reports {
		if strings.Contains(r.settings.Reports[i], "{root}") == perModule {
			kept = append(kept, file)
		}
	}
	r.reports = kept
}

// checkModule returns a nil run if the module's settings cannot be read.
func (c *checker) checkModule(ctx context.Context, module moduleDir) (*run, finding.Result, error) {
	invocation := inFolder(module.path)
	r, err := c.app.open(task{command: checkCommand, root: invocation.NamedRoot()})
	if err != nil {
		return nil, finding.Result{}, err
	}
	options, err := c.options(ctx, r, module, invocation)
	if err != nil {
		return r, finding.Result{}, err
	}
	progress := newProgress(c.app.stderr)
	if c.several {
		progress.module = report.Printable(module.path) + ": "
	}
	options.Progress = progress.show
	result, err := check.Run(ctx, options)
	progress.clear()
	if ctx.Err() != nil {
		err = fmt.Errorf("check was stopped: %w", context.Cause(ctx))
	}
	return r, result, err
}

func (c *checker) options(ctx context.Context, r *run, module moduleDir, invocation engine.Invocation) (options check.Options, err error) {
	if c.pool == nil {
		c.pool = check.NewPool(client.NewSchemaCache(r.settings.CacheDir), os.Environ())
	}
	installation := inFolder(module.installedIn)
	options = check.Options{
		Root: invocation.Root, DataDir: invocation.DataDir, Environ: os.Environ(), Secrets: r.secrets,
		Providers:     c.pool.InstalledIn(installation.Root, installation.DataDir),
		EngineVersion: sync.OnceValue(func() string { return engineVersion(ctx, r.settings.Engine, invocation) }),
		Budget:        c.flags.budget, EmitTests: c.flags.emitTests, Vars: slices.Clone(c.flags.vars), SkipUndeclaredVars: c.several,
		Accepted:   r.accepts.Accepted,
		ShowValues: r.settings.ShowValues,
	}
	for i, option := range options.Vars {
		options.Vars[i].Text = fromHere(option, invocation.Root)
	}
	if c.several && options.EmitTests != "" {
		options.EmitTests = filepath.Join(invocation.Root, options.EmitTests)
	}
	if options.Dialect, err = dialect(r.settings.Engine, invocation); err != nil || c.flags.since == "" {
		return options, err
	}
	if options.Earlier, err = c.earlier(ctx, r, invocation, installation); err != nil {
		return options, fmt.Errorf("--since: %w", err)
	}
	return options, nil
}
