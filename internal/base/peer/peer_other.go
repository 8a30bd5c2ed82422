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

// Describe always fails here.
func Describe(int) (Process, error) { return Process{}, errors.ErrUnsupported }

// Confinement has nothing to compare here.
func Confinement(int) string { return "in a way that cannot be seen" }

// Holder finds no process here.
func Holder(string) int { return 0 }
