package engine

import (
	"io"
	"os/exec"
	"strconv"
)

// stopEngineIfTfwitnessIsKilled makes sure that the engine stops, saves its state and releases its lock if tfwitness is
// killed. The returned function cancels that.
//
// It starts a shell that reads a pipe which only tfwitness holds open, and sends the engine one SIGTERM if the
// pipe closes without a line. Linux's parent-death signal is not usable, because it can arrive once for each of
// our threads, and at a second signal the engine exits without saving its state.
func stopEngineIfTfwitnessIsKilled(pid int) (release func()) {
	guard, orders, err := startShellWaitingOnStdin(`read line || kill -TERM "$0"`, strconv.Itoa(pid))
	if err != nil {
		// If no watchdog shell can be started, Terraform still stops after tfwitness is killed, once it finds that its
		// providers are gone.
		return func() {}
	}
	return func() {
		_, _ = io.WriteString(orders, "\n") // This fails if a signal to the process group has already ended the shell.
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
