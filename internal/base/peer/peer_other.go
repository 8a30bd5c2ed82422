//go:build !linux && !darwin

package peer

import (
	"errors"
	"net"
)

// Supported reports whether this system can name a peer.
const Supported = false

// NewSocketName has no use where no peer can be named.
func NewSocketName() string { return "" }

// UnixPID always fails here.
func UnixPID(*net.UnixConn) (int, error) { return 0, errors.ErrUnsupported }

// OwnsTCP is never true here.
func OwnsTCP(int, net.Conn) bool { return false }

func parentOf(int) int { return 0 }
