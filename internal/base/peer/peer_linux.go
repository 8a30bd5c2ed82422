package peer

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Supported reports whether this operating system can tell which process is at the other end of a socket.
const Supported = true

// NewSocketName returns a random abstract address for a Unix socket. An abstract socket leaves no file behind.
func NewSocketName() string { return "@tfwitness-" + rand.Text() }

func peerPIDOfSocket(fd int) (int, error) {
	credentials, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(credentials.Pid), nil
}

func parentPID(pid int) int {
	parent, _ := strconv.Atoi(strings.TrimSpace(readProcStatusFields(pid)["PPid"]))
	return parent
}

// ProcessOwnsTCPConnection reports whether the process with the given PID has the other end of a loopback TCP
// connection open.
func ProcessOwnsTCPConnection(pid int, conn net.Conn) bool {
	near := conn.LocalAddr().(*net.TCPAddr)
	far := conn.RemoteAddr().(*net.TCPAddr)
	const localColumn, remoteColumn, inodeColumn = 1, 2, 9
	nearPort := fmt.Sprintf(":%04X", near.Port)
	farPort := fmt.Sprintf(":%04X", far.Port)
	// Try three times, because a read of /proc/net/tcp can miss a row while other sockets open and close.
	for range 3 {
		sockets := map[string]bool{}
		table, _ := os.ReadFile("/proc/net/tcp")
		for row := range strings.Lines(string(table)) {
			columns := strings.Fields(row)
			if len(columns) > inodeColumn && strings.HasSuffix(columns[localColumn], farPort) && strings.HasSuffix(columns[remoteColumn], nearPort) {
				sockets["socket:["+columns[inodeColumn]+"]"] = true
			}
		}
		dir := fmt.Sprintf("/proc/%d/fd/", pid)
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			if target, _ := os.Readlink(dir + file.Name()); sockets[target] {
				return true
			}
		}
	}
	return false
}
