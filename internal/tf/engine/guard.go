package engine

import (
	"io"
	"os/exec"
	"strconv"
)

// guardEngine has the engine stop, save its state and release its lock if tfwitness is killed. The
// function that it returns ends the guard.
//
// The guard is a shell that reads a pipe which only we hold, and sends one SIGTERM if that pipe ends
// without a line. Linux's own signal on a parent's death will not do, because it can arrive once for
// each of our threads, and at a second signal the engine exits without saving its state.
func guardEngine(pid int) (release func()) {
	guard, orders, err := startWaitingShell(`read line || kill -TERM "$0"`, strconv.Itoa(pid))
	if err != nil {
		// Without a shell, the engine still stops once it finds that its providers are gone.
		return func() {}
	}
	return func() {
		_, _ = io.WriteString(orders, "\n") // A signal to the whole group may have ended the guard already.
		_ = guard.Wait()
	}
}

// startWaitingShell starts a shell without an environment. Its standard input is a pipe that only we
// hold, so a read ends when we do, however that happens.
func startWaitingShell(script string, args ...string) (shell *exec.Cmd, input io.WriteCloser, err error) {
	shell = exec.Command("/bin/sh", append([]string{"-c", script}, args...)...)
	shell.Env = []string{}
	if input, err = shell.StdinPipe(); err != nil {
		return nil, nil, err
	}
	return shell, input, shell.Start()
}
