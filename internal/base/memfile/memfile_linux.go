package memfile

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// New returns a file that exists only in memory. The file's path is /proc/PID/fd/N, with the PID of this process.
// Terraform can therefore open the file even if a wrapper script does not pass inherited file descriptors on.
func New() (*File, error) {
	descriptor, err := unix.MemfdCreate("tfwitness", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("cannot make a file in memory: %w", err)
	}
	// Read our PID from /proc/self. In a container, /proc may list this process under a different PID than the one
	// that os.Getpid returns.
	self, err := os.Readlink("/proc/self")
	made := &File{Path: fmt.Sprintf("/proc/%s/fd/%d", self, descriptor), file: os.NewFile(uintptr(descriptor), "tfwitness")}
	if err != nil {
		made.Close()
		return nil, fmt.Errorf("cannot reach a file in memory: %w", err)
	}
	return made, nil
}
