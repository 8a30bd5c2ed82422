package textfile

import (
	"errors"
	"io/fs"
	"os"
)

// ErrNotRegular says that a path names a pipe, a device or a folder.
var ErrNotRegular = errors.New("not a regular file")

// OpenRegularFile opens a regular file, and returns an error for anything else. Use it for files that Terraform reads too.
// It never opens a pipe, because that could consume data meant for Terraform, or wait forever for a writer.
func OpenRegularFile(path string) (*os.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "open", Path: path, Err: ErrNotRegular}
	}
	return os.Open(path)
}

// ReadRegularFile returns the text of a regular file, and fails if the file is larger than maxMiB mebibytes. It refuses to
// read a pipe or a device, because that could consume data meant for Terraform.
func ReadRegularFile(path string, maxMiB int) ([]byte, error) {
	return openAndRead(OpenRegularFile, path, maxMiB)
}
