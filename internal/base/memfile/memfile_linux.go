package memfile

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// New returns a file in memory. Its path leads through this process, so it also works behind a
// wrapper that does not pass on its file descriptors.
func New() (*File, error) {
	descriptor, err := unix.MemfdCreate("tfwitness", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("cannot make a file in memory: %w", err)
	}
	// In a container, /proc may number this process otherwise than os.Getpid does.
	self, err := os.Readlink("/proc/self")
	made := &File{Path: fmt.Sprintf("/proc/%s/fd/%d", self, descriptor), file: os.NewFile(uintptr(descriptor), "tfwitness")}
	if err != nil {
		made.Close()
		return nil, fmt.Errorf("cannot reach a file in memory: %w", err)
	}
	return made, nil
}
