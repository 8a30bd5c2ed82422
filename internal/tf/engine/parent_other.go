//go:build !linux

package engine

import "os/exec"

// Only Linux can tie a child's life to its parent's.
func stopWithParent(*exec.Cmd) {}
