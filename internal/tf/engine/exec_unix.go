//go:build unix

package engine

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Exec replaces this process with tofu or terraform, so it returns only if that program cannot be run.
func (e Engine) Exec(args []string) (int, error) {
	err := syscall.Exec(e.Path, append([]string{e.Path}, args...), os.Environ())
	return 1, fmt.Errorf("cannot run the engine %s: %w", e.Path, err)
}

// isForegroundProcessGroup reports whether a terminal's signals go to our process group.
func isForegroundProcessGroup() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = terminal.Close() }()
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}
