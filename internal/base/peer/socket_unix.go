//go:build linux || darwin

package peer

import (
	"errors"
	"net"
)

// UnixPID returns the id of the process that opened a connection.
func UnixPID(conn *net.UnixConn) (pid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	controlErr := raw.Control(func(fd uintptr) { pid, err = socketPID(int(fd)) })
	return pid, errors.Join(controlErr, err)
}
