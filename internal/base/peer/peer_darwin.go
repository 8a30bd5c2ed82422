package peer

import (
	"crypto/rand"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// Supported reports whether this operating system can tell which process is at the other end of a socket.
const Supported = true

// NewSocketName returns a random path for a Unix socket, in the user's temporary folder.
func NewSocketName() string { return filepath.Join(os.TempDir(), "tfwitness-"+rand.Text()) }

func peerPIDOfSocket(fd int) (int, error) {
	return unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
}

func parentPID(pid int) int {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0
	}
	return int(info.Eproc.Ppid)
}

// ProcessOwnsTCPConnection reports whether the process with the given PID has the other end of a loopback TCP
// connection open.
func ProcessOwnsTCPConnection(pid int, conn net.Conn) bool {
	return slices.Contains(lsof("n", "-a", "-p", strconv.Itoa(pid), "-iTCP"), conn.RemoteAddr().String()+"->"+conn.LocalAddr().String())
}
