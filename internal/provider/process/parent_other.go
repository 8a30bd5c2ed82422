//go:build !linux

package process

import "os/exec"

// killChildWhenParentDies does nothing here, because only Linux can end a child process when its parent dies.
func killChildWhenParentDies(*exec.Cmd) {}
