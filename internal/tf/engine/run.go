package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// signalStatus is what a shell adds to the number of a fatal signal.
const signalStatus = 128

// Run runs the engine on this process's own standard streams, and returns its exit status.
// started, if set, learns the engine's process id.
func (e Engine) Run(args, env []string, signals *SignalForwarder, started func(pid int)) (int, error) {
	command := exec.Command(e.Path, args...)
	command.Env = env
	command.Stdin = os.Stdin
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	if early := signals.startEngineUnlessSignalled(command); early != nil {
		if interrupted, ok := errors.AsType[interruptedError](early); ok {
			return signalStatus + int(interrupted.signal), nil
		}
		return 1, fmt.Errorf("cannot run the engine %s: %w", e.Path, early)
	}
	release := sync.OnceFunc(stopEngineIfTfwitnessIsKilled(command.Process.Pid))
	defer release()
	// Cancel the guard once an interrupt arrives. The engine is then stopping already, and a second signal from
	// the guard would make it exit without saving its state.
	defer context.AfterFunc(signals.Interrupted, release)()
	if started != nil {
		started(command.Process.Pid)
	}
	_ = command.Wait() // The process state says all there is to say.
	if status, ok := command.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return signalStatus + int(status.Signal()), nil
	}
	return command.ProcessState.ExitCode(), nil
}
