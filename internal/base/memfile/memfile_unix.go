//go:build unix && !linux

package memfile

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// New returns a temporary file whose name is removed while the file is still empty. The processes
// that are started from now on inherit its descriptor, which is what its path names.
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
