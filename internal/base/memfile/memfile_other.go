//go:build !unix

package memfile

import "errors"

// New always fails, since this system has no file without a name.
func New() (*File, error) {
	return nil, errors.New("this system cannot keep a plan off the disk")
}
