package process

import (
	"os/exec"
	"syscall"
)

func killChildWhenParentDies(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
