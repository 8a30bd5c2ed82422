package engine

import (
	"os/exec"
	"syscall"
)

// stopWithParent has the engine save its state and release its lock if tfwitness is killed.
func stopWithParent(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
}
