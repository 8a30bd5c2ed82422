//go:build !linux

package engine

import "os/exec"

// stopWithParent does nothing here, because only Linux can end a child process when its parent dies.
func stopWithParent(childProcess *exec.Cmd) {}
