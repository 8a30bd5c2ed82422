package engine

import (
	"os/exec"
	"syscall"
)

// stopWithParent ends a command that only reads, such as `state pull`, if tfwitness is killed.
func stopWithParent(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
}
