//go:build linux || darwin

package peer

import (
	"errors"
	"net"
)

// UnixSocketPeerPID returns the id of the process that opened a connection.
func UnixSocketPeerPID(conn *net.UnixConn) (pid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	controlErr := raw.Control(func(fd uintptr) { pid, err = peerPIDOfSocket(int(fd)) })
	return pid, errors.Join(controlErr, err)
}
