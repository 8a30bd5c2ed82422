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
	guard := exec.Command("/bin/sh", "-c", `read line || kill -TERM "$0"`, strconv.Itoa(pid))
	guard.Env = []string{}
	orders, err := guard.StdinPipe()
	if err != nil || guard.Start() != nil {
		// Without a shell, the engine still stops once it finds that its providers are gone.
		return func() {}
	}
	return func() {
		_, _ = io.WriteString(orders, "\n") // A signal to the whole group may have ended the guard already.
		_ = guard.Wait()
	}
}
