package engine

import (
	"os/exec"
	"syscall"
)

// stopWithParent sets up a child process to receive SIGTERM if tfwitness is killed. It is meant for read-only commands
// such as `terraform state pull`.
func stopWithParent(childProcess *exec.Cmd) {
	childProcess.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
}
