// Package peer tells which local process is at the other end of a connection.
package peer

import "net"

// maxAncestors bounds a walk up the process tree, which can change under it.
const maxAncestors = 64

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
