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

	// isEngineCommand is set for a Terraform or OpenTofu command that tfwitness wraps, such as apply. The findings of
	// such a command go to standard error, and by default do not change the exit status. A failure to write the
	// findings does not change the exit status either.
	isEngineCommand bool
	// toStdout sends the findings to standard output even though the command runs Terraform. It is set for `tfwitness
	// why`, whose findings are the output that the user asked for.
	toStdout bool
	// toStderr sends the findings to standard error instead of standard output. It is set for
	// `tfwitness fix --dry-run`, which prints a patch on standard output.
	toStderr bool
	// noColor is set when Terraform or OpenTofu was given the option -no-color.
	noColor bool
	// failsOnlyOnRequest makes the --fail-on option default to "never", so that findings change the exit status only if
	// the user asks for that. Terraform commands such as apply have this default anyway.
	failsOnlyOnRequest bool
	// noBaseline turns off the loading of the baseline, the file that lists accepted findings. It is set when the
	// command is about to write that file, which may not exist yet.
	noBaseline bool
}

// commandRun is one execution of a tfwitness command that produces findings. It holds the command's settings, the
// user's rules for suppressing findings, and the report files to write.
type commandRun struct {
	app      *tfwitnessCLI
	task     commandInfo
	settings *settings.Settings
	root     repo.RootModuleLocation
	reports  []reportFile
	accepts  *accept.FindingSuppressor
	// secrets collects the secrets that the command sees, so that they can be removed from its result.
	secrets *redact.Secrets
}

// newCommandRun loads a command's settings and the user's rules for suppressing findings, and checks that the report
// files can be written. Each command calls it first, so that a mistake in the settings is reported before the command
// has done anything.
func (a *tfwitnessCLI) newCommandRun(command commandInfo) (*commandRun, error) {
	// An acceptance test runs Terraform in a temporary folder. Its settings and its findings belong to the test's package.
	home := cmp.Or(a.flags.BaseDir, command.root)
	loaded, err := a.flags.LoadSettings(home)
	if err != nil {
		return nil, err
	}
	loaded.Engine = cmp.Or(loaded.Engine, a.linkedAs)
	r := &commandRun{app: a, task: command, settings: loaded, root: repo.LocateRootModule(home), secrets: &redact.Secrets{}}
	r.root.Dir = command.root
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
	r.accepts, err = accept.NewFindingSuppressor(r.root, r.settings.Accepts, baseline)
	return err
}

// switchRootModule changes the root module that this run's findings are reported for to the one in dir. This is needed
// when a wrapper script has run Terraform in a different folder than the command line named.
func (r *commandRun) switchRootModule(dir string) {
	if dir != r.root.Dir {
		r.root = repo.LocateRootModule(dir)
		r.accepts.SetRootModule(r.root)
	}
}

// applyAcceptRulesAndPublishReport sets aside the findings that the user has accepted, writes the report files, prints the
// other findings and returns the final exit status. exitStatus is Terraform's exit status, or 0 for one of
// tfwitness's own commands.
func (r *commandRun) applyAcceptRulesAndPublishReport(result finding.Result, exitStatus int) (finalExitStatus int) {
	defer func() {
		if cause := recover(); cause != nil {
			finalExitStatus = r.reportTfwitnessFailure(exitStatus, fmt.Errorf("internal error while reporting: %v", cause))
		}
	}()
	return r.publishReport(r.buildReport(result, exitStatus), exitStatus)
}

// buildReport returns the report for a command's result, with the findings that the user has accepted set aside.
func (r *commandRun) buildReport(result finding.Result, exitStatus int) *report.Report {
	r.secrets.MaskSecretsInResult(&result)
	found := report.New(tfwitnessVersion(), report.CommandRunSummary{
		Workspace: r.task.workspace, Command: r.task.command,
		Failed: r.exitStatusMeansTerraformFailed(exitStatus), Summary: strings.Join(result.Closing, "; "),
	}, r.root, result)
	r.accepts.ApplyToReportOfCurrentRun(found, result.Scope, r.rootModuleConfigLoader(result.Engine))
	return found
}

// rootModuleConfigLoader returns a function that loads the root module's configuration by the language rules of the given
// program, which is Terraform or OpenTofu. If the program is nil, OpenTofu's rules are used.
func (r *commandRun) rootModuleConfigLoader(terraformOrTofu *finding.ProgramNameAndVersion) accept.ConfigLoader {
	return func() (*config.ModuleTree, hcl.Diagnostics) {
		dialect := config.OpenTofu
		if terraformOrTofu != nil {
			dialect = engine.DialectOf(terraformOrTofu.Name)
		}
		return config.LoadDir(r.root.Dir, engine.ParseArgs([]string{"-chdir=" + r.root.Dir}).DataDir, dialect)
	}
}

// publishReport writes the report files, prints the findings and returns the exit status.
func (r *commandRun) publishReport(found *report.Report, exitStatus int) int {
	// Catch SIGPIPE. Otherwise a write to a standard error whose reader has gone would end the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	exitStatus = r.applyFailOnOptionToExitStatus(found, exitStatus)
	problems := r.writeReports(found)
	if err := r.newTerminalPrinter().Print(r.outputStreamForFindings(), found); err != nil {
		problems = append(problems, err)
	}
	for _, problem := range problems {
		exitStatus = r.reportTfwitnessFailure(exitStatus, problem)
	}
	r.annotateGitHubJob(found)
	return exitStatus
}

// annotateGitHubJob writes annotations and a job summary when running under GitHub Actions. The annotations go to
// standard error, which the runner reads too, so that standard output holds only Terraform's own output. The user did
// not ask for annotations, so a failure to write them does not change the exit status.
func (r *commandRun) annotateGitHubJob(found *report.Report) {
	if !r.settings.Annotate || os.Getenv("GITHUB_ACTIONS") != "true" {
		return
	}
	if r.app.acceptanceTest != nil && len(found.Findings) == 0 {
		// A test suite runs Terraform thousands of times, which must not fill the job summary.
		return
	}
	_ = report.WriteGitHubAnnotations(r.app.stderr, found)
	if path := os.Getenv("GITHUB_STEP_SUMMARY"); path != "" && !found.HasNothingToPrint() {
		if err := report.AppendGitHubStepSummary(path, found); err != nil {
			r.app.printError(fmt.Errorf("cannot add to the job summary: %w", err))
		}
	}
}

// exitStatusMeansTerraformFailed reports whether an exit status means that Terraform or OpenTofu failed. Status 2 from
// a plan is not a failure, because `plan -detailed-exitcode` returns it to say that there are changes.
func (r *commandRun) exitStatusMeansTerraformFailed(status int) bool {
	const exitChanges = 2
	isPlanWithChanges := status == exitChanges && slices.Contains([]string{"plan", why}, r.task.command)
	return status != exitOK && !isPlanWithChanges
}

func (r *commandRun) applyFailOnOptionToExitStatus(found *report.Report, status int) int {
	level := cmp.Or(r.settings.FailOn, settings.FailOnError)
	if r.task.isEngineCommand || r.task.failsOnlyOnRequest {
		level = cmp.Or(r.settings.FailOn, settings.FailNever)
	}
	if !r.exitStatusMeansTerraformFailed(status) && level != settings.FailNever && found.HasFindingAtLeastAsSevereAs(finding.Severity(level)) {
		return exitFindings
	}
	return status
}

// reportTfwitnessFailure prints an error of tfwitness itself, and returns the exit status to use. If tfwitness is
// wrapping a Terraform command such as apply, the result is Terraform's own exitStatus. For one of tfwitness's own
// commands, the result is 1.
func (r *commandRun) reportTfwitnessFailure(exitStatus int, err error) int {
	failure := r.app.printError(err)
	if r.task.isEngineCommand {
		return exitStatus
	}
	return failure
}

func (r *commandRun) outputStreamForFindings() io.Writer {
	if r.task.toStderr || r.task.isEngineCommand && !r.task.toStdout {
		return r.app.stderr
	}
	return r.app.stdout
}

// newTerminalPrinter returns a printer with the right width and colours for the findings. For a Terraform command such as
// apply, the printer uses colour even when the output is a pipe, as Terraform itself does.
func (r *commandRun) newTerminalPrinter() report.TerminalPrinter {
	const engineWidth = 78
	style := report.TerminalPrinter{Width: engineWidth, Full: r.settings.Notes, Color: r.task.isEngineCommand}
	if file, ok := r.outputStreamForFindings().(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			style.Width, style.Color = cmp.Or(width, engineWidth), true
		}
	}
	style.Color = style.Color && !r.task.noColor && !r.settings.NoColor && os.Getenv("NO_COLOR") == ""
	return style
}
