//go:build !linux && !darwin

package peer

import (
	"errors"
	"net"
)

// Supported reports whether this operating system can tell which process is at the other end of a socket.
const Supported = false

// NewSocketName returns "", because the package does not support this operating system.
func NewSocketName() string { return "" }

// UnixPID always fails, because this operating system cannot tell which process opened a connection.
func UnixPID(*net.UnixConn) (int, error) { return 0, errors.ErrUnsupported }

// OwnsTCP always returns false, because this operating system cannot tell which process holds a connection.
func OwnsTCP(int, net.Conn) bool { return false }

func parentOf(int) int { return 0 }

// Describe always fails, because other processes cannot be inspected on this operating system.
func Describe(int) (Process, error) { return Process{}, errors.ErrUnsupported }

// IsolationDifference returns how another process's rights differ from ours. This operating system cannot tell, so it
// always reports a difference.
func IsolationDifference(int) string { return "in a way that cannot be seen" }

// ProcessWithFileOpen always returns 0, because this operating system cannot tell which process has a file open.
func ProcessWithFileOpen(string) int { return 0 }
