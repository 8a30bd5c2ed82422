package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/hashicorp/hcl/v2"
	"golang.org/x/term"

	"github.com/tfwitness/tfwitness/internal/cli/settings"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/accept"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/finding/repo"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

// task says which command is about to run.
type task struct {
	// command is the command's name, such as "apply" or "check".
	command string
	// root is the absolute path of the root module.
	root string
	// workspace is the engine's workspace, where that is known.
	workspace string

	// engine is set for an engine command. Its findings go to standard error, fail nothing
	// by default, and no failure of ours changes its status.
	engine bool
	// toStdout is set for an engine command whose findings are the answer that was asked for.
	toStdout bool
	// noColor is set when the engine was given -no-color.
	noColor bool
	// noBaseline is set when the baseline is about to be written, and so may not exist yet.
	noBaseline bool
}

// run is a command that produces findings.
type run struct {
	app      *app
	task     task
	settings *settings.Settings
	root     repo.Root
	reports  []reportFile
	accepts  *accept.Set
	// secrets is the one collector that the command feeds, and that its result is cleared with.
	secrets *redact.Secrets
}

// open does everything that can fail before the command starts: it loads the settings and the
// accept rules, and tests the report paths.
func (a *app) open(t task) (*run, error) {
	loaded, err := a.flags.Load(t.root)
	if err != nil {
		return nil, err
	}
	loaded.Engine = a.engineName(loaded.Engine)
	r := &run{app: a, task: t, settings: loaded, root: repo.Locate(t.root), secrets: &redact.Secrets{}}
	r.secrets.AddEnviron(os.Environ())
	if err := r.preparePaths(); err != nil {
		return nil, err
	}
	if err := r.loadAccepts(); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *run) loadAccepts() (err error) {
	var baseline *accept.Baseline
	if path := r.settings.Baseline; isOn(path) && !r.task.noBaseline {
		if baseline, err = accept.ReadBaseline(r.root, path); err != nil {
			return err
		}
	}
	r.accepts, err = accept.Load(r.root, r.settings.Accepts, baseline)
	return err
}

// conclude applies the accept rules, writes the reports, prints, and returns the exit status.
// status is the engine's, or exitOK for a command of ours.
func (r *run) conclude(result finding.Result, status int) (final int) {
	defer func() {
		if cause := recover(); cause != nil {
			final = r.troubled(status, fmt.Errorf("internal error while reporting: %v", cause))
		}
	}()
	r.secrets.Clear(&result)
	found := report.New(tool(), report.Run{
		Workspace: r.task.workspace, Command: r.task.command,
		Failed: r.engineFailed(status), Summary: strings.Join(result.Closing, "; "),
	}, r.root, result)
	r.accepts.ApplyToRun(found, result.Scope, r.loader(result.Engine))
	return r.publish(found, status)
}

// loader reads the root module as the engine that ran would. That engine may be nil.
func (r *run) loader(ran *finding.Software) accept.Loader {
	return func() (*config.Tree, hcl.Diagnostics) {
		dialect := config.OpenTofu
		if ran != nil {
			dialect = engine.DialectOf(ran.Name)
		}
		return config.LoadDir(r.root.Dir, engine.ParseArgs([]string{"-chdir=" + r.root.Dir}).DataDir, dialect)
	}
}

func (r *run) publish(found *report.Report, status int) int {
	// Without a handler, a write to a closed standard error would end the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	status = r.verdict(found, status)
	problems := r.writeReports(found)
	if err := r.terminal().Print(r.output(), found); err != nil {
		problems = append(problems, err)
	}
	for _, problem := range problems {
		status = r.troubled(status, problem)
	}
	r.tellGitHub(found)
	return status
}

// tellGitHub writes to standard error, which the runner reads too, so that standard output stays
// the engine's. Nobody asked for this output, so its failure changes no status.
func (r *run) tellGitHub(found *report.Report) {
	if !r.settings.Annotate || os.Getenv("GITHUB_ACTIONS") != "true" {
		return
	}
	_ = report.Annotations(r.app.stderr, found)
	if path := os.Getenv("GITHUB_STEP_SUMMARY"); path != "" && !found.IsSilent() {
		if err := report.AppendSummary(path, found); err != nil {
			r.app.fail(fmt.Errorf("cannot add to the job summary: %w", err))
		}
	}
}

// engineFailed tells a failure from the 2 that `plan -detailed-exitcode` gives for changes.
func (r *run) engineFailed(status int) bool {
	const exitChanges = 2
	return status != exitOK && (status != exitChanges || r.task.command != "plan" && r.task.command != why)
}

func (r *run) verdict(found *report.Report, status int) int {
	level := cmp.Or(r.settings.FailOn, settings.FailOnError)
	if r.task.engine {
		level = cmp.Or(r.settings.FailOn, settings.FailNever)
	}
	if !r.engineFailed(status) && level != settings.FailNever && found.Reaches(finding.Severity(level)) {
		return exitFindings
	}
	return status
}

// troubled prints a failure of ours, and returns the status that follows from it.
func (r *run) troubled(status int, err error) int {
	failure := r.app.fail(err)
	if r.task.engine {
		return status
	}
	return failure
}

func (r *run) output() io.Writer {
	if r.task.engine && !r.task.toStdout {
		return r.app.stderr
	}
	return r.app.stdout
}

// terminal follows the engine after an engine command, which colours even a pipe.
func (r *run) terminal() report.Terminal {
	const engineWidth = 78
	style := report.Terminal{Width: engineWidth, Full: r.settings.Notes, Verdicts: r.task.command == why, Color: r.task.engine}
	if file, ok := r.output().(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			style.Width, style.Color = cmp.Or(width, engineWidth), true
		}
	}
	style.Color = style.Color && !r.task.noColor && !r.settings.NoColor && os.Getenv("NO_COLOR") == ""
	return style
}
