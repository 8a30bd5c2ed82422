package engine

import (
	"io"
	"os/exec"
	"strconv"
)

// stopEngineIfTfwitnessIsKilled makes sure that the Terraform process with the given PID stops, saves its state and
// releases its state lock if tfwitness is killed. Calling the returned function cancels this arrangement.
//
// It starts a watchdog shell that reads from a pipe which only tfwitness holds open. If tfwitness dies, the pipe closes
// before any line was written, and the shell sends Terraform one SIGTERM. Linux's parent-death signal cannot be used
// instead, because it can arrive once for each thread of tfwitness, and a second signal makes Terraform exit without
// saving its state.
func stopEngineIfTfwitnessIsKilled(pid int) (release func()) {
	guard, orders, err := startShellWaitingOnStdin(`read line || kill -TERM "$0"`, strconv.Itoa(pid))
	if err != nil {
		// The watchdog shell, which would send Terraform SIGTERM if tfwitness were killed, could not be started. That
		// is not treated as an error. If tfwitness is killed, Terraform also loses its connections to the providers,
		// and so stops anyway.
		return func() {}
	}
	return func() {
		// Write a line to the watchdog shell, which makes it exit without signalling Terraform. An error is harmless:
		// it means that a signal to the process group has already ended the shell.
		_, _ = io.WriteString(orders, "\n")
		_ = guard.Wait()
	}
}

// startShellWaitingOnStdin runs a script in /bin/sh with an empty environment. The shell's standard input is a pipe
// that only tfwitness holds open, so its `read` returns when tfwitness exits, even by SIGKILL.
func startShellWaitingOnStdin(script string, args ...string) (shell *exec.Cmd, input io.WriteCloser, err error) {
	shell = exec.Command("/bin/sh", append([]string{"-c", script}, args...)...)
	shell.Env = []string{}
	if input, err = shell.StdinPipe(); err != nil {
		return nil, nil, err
	}
	return shell, input, shell.Start()
}
