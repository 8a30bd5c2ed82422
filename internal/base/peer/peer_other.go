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

// UnixSocketPeerPID always fails, because this operating system cannot tell which process opened a connection.
func UnixSocketPeerPID(conn *net.UnixConn) (pid int, err error) { return 0, errors.ErrUnsupported }

// ProcessOwnsTCPConnection always returns false, because this operating system cannot tell which process holds a
// connection.
func ProcessOwnsTCPConnection(pid int, conn net.Conn) bool { return false }

func parentPID(pid int) int { return 0 }

// DescribeProcess always fails, because other processes cannot be inspected on this operating system.
func DescribeProcess(pid int) (Process, error) { return Process{}, errors.ErrUnsupported }

// DescribeHowProcessIsIsolated describes how another process's privileges differ from those of the current process. This
// operating system gives no way to compare them, so the function always says that they differ.
func DescribeHowProcessIsIsolated(pid int) string { return "in a way that cannot be seen" }

// FindOtherProcessWithFileOpen always returns 0, because this operating system cannot tell which process has a file open.
func FindOtherProcessWithFileOpen(path string) (pid int) { return 0 }
