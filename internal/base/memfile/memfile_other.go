//go:build !unix

package memfile

import "errors"

// New always fails, because this operating system cannot create a file that has no name on disk.
func New() (*File, error) {
	return nil, errors.New("this system cannot keep a plan off the disk")
}
