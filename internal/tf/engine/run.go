package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// signalStatus is the base of the exit status of a process that a signal killed. As in a shell, the status is 128 plus
// the signal's number.
const signalStatus = 128

// Run runs tofu or terraform with this process's standard input, output and error, and returns its exit status. If
// started is not nil, it is called with the new process's id.
func (e Engine) Run(args, env []string, signals *SignalForwarder, started func(pid int)) (int, error) {
	command := exec.Command(e.Path, args...)
	command.Env = env
	command.Stderr = e.hiddenErrors
	if e.hiddenErrors == nil {
		command.Stdin = os.Stdin
		command.Stdout = os.Stdout
		command.Stderr = os.Stderr
	}
	if early := signals.startEngineUnlessSignalled(command); early != nil {
		if interrupted, ok := errors.AsType[interruptedError](early); ok {
			return signalStatus + int(interrupted.signal), nil
		}
		return 1, fmt.Errorf("cannot run the engine %s: %w", e.Path, early)
	}
	release := sync.OnceFunc(stopEngineIfTfwitnessIsKilled(command.Process.Pid))
	defer release()
	// If tfwitness dies, a watchdog process that was started just above sends Terraform SIGTERM. Stop that watchdog, by
	// calling release, as soon as tfwitness is interrupted. Terraform is then already shutting down, and a second
	// signal would make it exit without saving its state.
	defer context.AfterFunc(signals.Interrupted, release)()
	if started != nil {
		started(command.Process.Pid)
	}
	_ = command.Wait() // The error is ignored because ProcessState gives the exit status.
	if status, ok := command.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return signalStatus + int(status.Signal()), nil
	}
	return command.ProcessState.ExitCode(), nil
}

// WithStdoutDiscardedAndStderrTo returns a copy of the Engine whose Run method starts tofu or terraform without
// standard input, discards its standard output, and writes its standard error to errorOutput. If errorOutput is nil,
// the program uses tfwitness's own standard streams as usual.
func (e Engine) WithStdoutDiscardedAndStderrTo(errorOutput io.Writer) Engine {
	e.hiddenErrors = errorOutput
	return e
}
