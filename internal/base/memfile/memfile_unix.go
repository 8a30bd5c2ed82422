//go:build unix && !linux

package memfile

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// New creates a temporary file, and removes the file's name from the disk before anything is written. Child processes
// that are started afterwards inherit the file descriptor, and open the file by the path /dev/fd/N.
func New() (*File, error) {
	file, err := os.CreateTemp("", "tfwitness-")
	if err != nil {
		return nil, err
	}
	_, inheritErr := unix.FcntlInt(file.Fd(), unix.F_SETFD, 0)
	if err := errors.Join(os.Remove(file.Name()), inheritErr); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &File{Path: fmt.Sprintf("/dev/fd/%d", file.Fd()), file: file}, nil
}
