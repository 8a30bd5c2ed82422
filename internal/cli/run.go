package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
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

// commandInfo describes the command that is about to run.
type commandInfo struct {
	// command is the command's name, such as "apply" or "check".
	command string
	// root is the absolute path of the root module.
	root string
	// workspace is the Terraform workspace, or "" if that is not known.
	workspace string

	// isEngineCommand is set for a command that runs through the engine, such as apply. Its findings go to
	// standard error and by default do not change the exit status. Nor does a failure to write them.
	isEngineCommand bool
	// toStdout sends an engine command's findings to standard output. It is set for why, whose findings are the
	// answer that the user asked for.
	toStdout bool
	// noColor is set when the engine was given -no-color.
	noColor bool
	// failsOnlyOnRequest is set for a command of ours whose --fail-on is "never" by default, as that of an engine
	// command is.
	failsOnlyOnRequest bool
	// noBaseline is set when the baseline is about to be written, and so may not exist yet.
	noBaseline bool
}

// commandRun is one execution of a command that produces findings, with its settings, accept rules and report
// files.
type commandRun struct {
	app      *app
	task     commandInfo
	settings *settings.Settings
	root     repo.Root
	reports  []reportFile
	accepts  *accept.RulesAndBaseline
	// secrets collects the secrets that the command sees, so that they can be removed from its result.
	secrets *redact.Secrets
}

// newRun loads a command's settings and accept rules, and checks that its reports can be written. Doing this first
// makes a mistake in any of them fail before the command has done anything.
func (a *app) newRun(t commandInfo) (*commandRun, error) {
	loaded, err := a.flags.LoadSettings(t.root)
	if err != nil {
		return nil, err
	}
	loaded.Engine = cmp.Or(loaded.Engine, a.linkedAs)
	r := &commandRun{app: a, task: t, settings: loaded, root: repo.LocateRootModule(t.root), secrets: &redact.Secrets{}}
	r.secrets.AddFromEnvironment(os.Environ())
	if err := r.expandAndCheckPathOptions(); err != nil {
		return nil, err
	}
	if err := r.loadAcceptRulesAndBaseline(); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *commandRun) loadAcceptRulesAndBaseline() (err error) {
	var baseline *accept.Baseline
	if path := r.settings.Baseline; isPathSetAndNotOff(path) && !r.task.noBaseline {
		if baseline, err = accept.ReadBaseline(r.root, path); err != nil {
			return err
		}
	}
	r.accepts, err = accept.Load(r.root, r.settings.Accepts, baseline)
	return err
}

// switchRootModule makes dir the run's root module. A wrapper script may have run the engine in another folder than
// the one that the command line named.
func (r *commandRun) switchRootModule(dir string) {
	if dir != r.root.Dir {
		r.root = repo.LocateRootModule(dir)
		r.accepts.SetRootModule(r.root)
	}
}

// acceptAndPublishFindings applies the accept rules to a result, writes the reports, prints the findings and returns
// the exit status. status is the engine's exit status, or exitOK for one of our own commands.
func (r *commandRun) acceptAndPublishFindings(result finding.Result, status int) (final int) {
	defer func() {
		if cause := recover(); cause != nil {
			final = r.reportTfwitnessFailure(status, fmt.Errorf("internal error while reporting: %v", cause))
		}
	}()
	r.secrets.RemoveFromResult(&result)
	found := report.New(tfwitnessVersion(), report.Run{
		Workspace: r.task.workspace, Command: r.task.command,
		Failed: r.engineFailed(status), Summary: strings.Join(result.Closing, "; "),
	}, r.root, result)
	r.accepts.ApplyToRunReport(found, result.Scope, r.configLoader(result.Engine))
	return r.publishReport(found, status)
}

// configLoader returns a function that reads the root module in the dialect of the engine that ran. If ran is nil,
// it reads it as OpenTofu does.
func (r *commandRun) configLoader(ran *finding.Software) accept.ConfigLoader {
	return func() (*config.Tree, hcl.Diagnostics) {
		dialect := config.OpenTofu
		if ran != nil {
			dialect = engine.DialectOf(ran.Name)
		}
		return config.LoadDir(r.root.Dir, engine.ParseArgs([]string{"-chdir=" + r.root.Dir}).DataDir, dialect)
	}
}

// publishReport writes the report files, prints the findings and returns the exit status.
func (r *commandRun) publishReport(found *report.Report, status int) int {
	// Without a handler, a write to a closed standard error would end the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	status = r.exitStatusUnderFailOn(found, status)
	problems := r.writeReports(found)
	if err := r.terminalStyle().Print(r.findingsWriter(), found); err != nil {
		problems = append(problems, err)
	}
	for _, problem := range problems {
		status = r.reportTfwitnessFailure(status, problem)
	}
	r.annotateGitHubJob(found)
	return status
}

// annotateGitHubJob writes annotations and a job summary when running under GitHub Actions. The annotations go to
// standard error, which the runner reads too, so that standard output stays the engine's. The user did not ask for
// this output, so a failure here does not change the exit status.
func (r *commandRun) annotateGitHubJob(found *report.Report) {
	if !r.settings.Annotate || os.Getenv("GITHUB_ACTIONS") != "true" {
		return
	}
	_ = report.WriteGitHubAnnotations(r.app.stderr, found)
	if path := os.Getenv("GITHUB_STEP_SUMMARY"); path != "" && !found.HasNothingToPrint() {
		if err := report.AppendGitHubStepSummary(path, found); err != nil {
			r.app.printError(fmt.Errorf("cannot add to the job summary: %w", err))
		}
	}
}

// engineFailed reports whether an exit status means that the engine failed. The 2 that `plan -detailed-exitcode`
// returns for changes does not.
func (r *commandRun) engineFailed(status int) bool {
	const exitChanges = 2
	isPlanWithChanges := status == exitChanges && slices.Contains([]string{"plan", why}, r.task.command)
	return status != exitOK && !isPlanWithChanges
}

func (r *commandRun) exitStatusUnderFailOn(found *report.Report, status int) int {
	level := cmp.Or(r.settings.FailOn, settings.FailOnError)
	if r.task.isEngineCommand || r.task.failsOnlyOnRequest {
		level = cmp.Or(r.settings.FailOn, settings.FailNever)
	}
	if !r.engineFailed(status) && level != settings.FailNever && found.HasFindingAtLeast(finding.Severity(level)) {
		return exitFindings
	}
	return status
}

// reportTfwitnessFailure prints a failure of tfwitness itself, and returns the exit status to use. After an engine
// command, the status stays as it was.
func (r *commandRun) reportTfwitnessFailure(status int, err error) int {
	failure := r.app.printError(err)
	if r.task.isEngineCommand {
		return status
	}
	return failure
}

func (r *commandRun) findingsWriter() io.Writer {
	if r.task.isEngineCommand && !r.task.toStdout {
		return r.app.stderr
	}
	return r.app.stdout
}

// terminalStyle returns the width and colours for printing findings. After an engine command it uses colour even
// on a pipe, as Terraform does.
func (r *commandRun) terminalStyle() report.TerminalPrinter {
	const engineWidth = 78
	style := report.TerminalPrinter{Width: engineWidth, Full: r.settings.Notes, Color: r.task.isEngineCommand}
	if file, ok := r.findingsWriter().(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			style.Width, style.Color = cmp.Or(width, engineWidth), true
		}
	}
	style.Color = style.Color && !r.task.noColor && !r.settings.NoColor && os.Getenv("NO_COLOR") == ""
	return style
}
