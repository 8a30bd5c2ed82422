// Package peer tells which local process is at the other end of a connection or a pipe, and how
// that process runs.
package peer

import "net"

// maxAncestors bounds a walk up the process tree, which can change under it.
const maxAncestors = 64

// Process is a running process, as the system describes it.
type Process struct {
	// Executable and Dir are absolute, and free of symbolic links.
	Executable, Dir string
	// Args leaves out the program's own name.
	Args []string
	// Env is the environment that it was started with.
	Env []string
}

// DescendsFrom reports whether a process is the ancestor or one of its descendants.
func DescendsFrom(pid, ancestor int) bool {
	for range maxAncestors {
		if pid == ancestor {
			return true
		}
		if pid = parentOf(pid); pid <= 0 {
			break
		}
	}
	return false
}

// Filter returns a listener that closes every connection which admits refuses.
func Filter(listener net.Listener, admits func(net.Conn) bool) net.Listener {
	return filtered{listener, admits}
}

type filtered struct {
	net.Listener
	admits func(net.Conn) bool
}

func (f filtered) Accept() (net.Conn, error) {
	for {
		conn, err := f.Listener.Accept()
		if err != nil || f.admits(conn) {
			return conn, err
		}
		_ = conn.Close()
	}
}

// IsRunning reports whether a process exists.
func IsRunning(pid int) bool { return parentOf(pid) > 0 }
