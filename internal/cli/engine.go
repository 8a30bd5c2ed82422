package cli

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
)

// runEngine runs an engine command. args are all the engine's, its global options included.
//
// A command that is passed through needs only a.engineName(a.flags.LoadEngine(root)). A watched
// one calls a.open(task{engine: true, ...}) before the engine starts, takes its options from the
// run's settings, and returns run.conclude(result, status).
func (a *app) runEngine(args []string) int {
	root, err := os.Getwd()
	if err != nil {
		return a.fail(err)
	}
	asked, err := a.flags.LoadEngine(root)
	if err != nil {
		return a.fail(err)
	}
	if a.linkedAs != "" && asked == "" {
		return a.fail(errors.New("set TFWITNESS_ENGINE to the engine's path"))
	}
	command := exec.Command(cmp.Or(a.engineName(asked), "tofu"), args...)
	command.Stdin, command.Stdout, command.Stderr = a.stdin, a.stdout, a.stderr
	if err := command.Run(); command.ProcessState == nil {
		return a.fail(err)
	}
	return command.ProcessState.ExitCode()
}
