package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/term"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/repo"
	"github.com/tfwitness/tfwitness/internal/report"
	"github.com/tfwitness/tfwitness/internal/settings"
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
	// noColor is set when the engine was given -no-color.
	noColor bool
}

// run is a command that produces findings.
type run struct {
	app      *app
	task     task
	settings *settings.Settings
	root     repo.Root
	reports  []reportFile
}

// open does everything that can fail before the command starts: it loads the settings and tests
// the report paths.
func (a *app) open(t task) (*run, error) {
	loaded, err := a.flags.Load(t.root)
	if err != nil {
		return nil, err
	}
	loaded.Engine = a.engineName(loaded.Engine)
	r := &run{app: a, task: t, settings: loaded, root: repo.Locate(t.root)}
	if err := r.preparePaths(); err != nil {
		return nil, err
	}
	return r, nil
}

// conclude applies the accept rules, writes the reports, prints, and returns the exit status.
// status is the engine's, or exitOK for a command of ours.
func (r *run) conclude(result finding.Result, status int) (final int) {
	defer func() {
		if cause := recover(); cause != nil {
			final = r.troubled(status, fmt.Errorf("internal error while reporting: %v", cause))
		}
	}()
	ran := report.Run{Command: r.task.command, Failed: failed(status), Summary: strings.Join(result.Closing, "; ")}
	return r.publish(report.New(tool(), ran, r.root, result), status)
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
	return status
}

// failed tells a failure of the engine from the 2 that -detailed-exitcode gives for changes.
func failed(status int) bool {
	const exitChanges = 2
	return status != exitOK && status != exitChanges
}

func (r *run) verdict(found *report.Report, status int) int {
	level := cmp.Or(r.settings.FailOn, settings.FailOnError)
	if r.task.engine {
		level = cmp.Or(r.settings.FailOn, settings.FailNever)
	}
	// Only plan has a status 2 that is no failure. From any other command it is a crash.
	engineFailed := failed(status) || (status != exitOK && r.task.command != "plan")
	if !engineFailed && level != settings.FailNever && found.Reaches(finding.Severity(level)) {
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
	if r.task.engine {
		return r.app.stderr
	}
	return r.app.stdout
}

// terminal follows the engine after an engine command, which colours even a pipe.
func (r *run) terminal() report.Terminal {
	const engineWidth = 78
	style := report.Terminal{Width: engineWidth, Full: r.settings.Notes, Color: r.task.engine}
	if file, ok := r.output().(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			style.Width, style.Color = cmp.Or(width, engineWidth), true
		}
	}
	style.Color = style.Color && !r.task.noColor && !r.settings.NoColor && os.Getenv("NO_COLOR") == ""
	return style
}
