// Package peer identifies the local process at the other end of a socket or a pipe. It also reads the arguments,
// environment and privileges of such a process.
package peer

import (
	"net"
	"os"
)

// maxAncestors limits how many parents are followed up the process tree. The tree can change during the walk,
// which might otherwise never end.
const maxAncestors = 64

// Process is a running process, as the system describes it.
type Process struct {
	// Executable and Dir are absolute, and free of symbolic links.
	Executable, Dir string
	// Args holds the process's arguments, without the program's own name.
	Args []string
	// Env is the environment that the process was started with.
	Env []string
}

// IsSameProcessOrDescendant reports whether the process pid is the process ancestorPID itself, or one of its descendants.
func IsSameProcessOrDescendant(pid, ancestorPID int) bool {
	for range maxAncestors {
		if pid == ancestorPID {
			return true
		}
		pid = parentPID(pid)
		if pid <= 0 {
			break
		}
	}
	return false
}

// FilterConnections wraps a listener. The returned listener calls admits for each incoming connection, and closes the
// connection if admits returns false.
func FilterConnections(listener net.Listener, admits func(net.Conn) bool) net.Listener {
	return filteredListener{listener, admits}
}

type filteredListener struct {
	net.Listener
	admits func(net.Conn) bool
}

func (f filteredListener) Accept() (net.Conn, error) {
	for {
		conn, err := f.Listener.Accept()
		if err != nil || f.admits(conn) {
			return conn, err
		}
		_ = conn.Close()
	}
}

// IsChildOfThisProcess reports whether the process with the given PID is a direct child of the current process.
func IsChildOfThisProcess(pid int) bool { return parentPID(pid) == os.Getpid() }

// IsRunning reports whether a process exists.
func IsRunning(pid int) bool { return parentPID(pid) > 0 }
