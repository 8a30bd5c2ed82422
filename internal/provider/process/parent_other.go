//go:build !linux

package process

import "os/exec"

// dieWithParent does nothing here, because only Linux can end a child process when its parent dies.
func dieWithParent(*exec.Cmd) {}
