package textfile

import (
	"errors"
	"io/fs"
	"os"
)

// ErrNotRegular says that a path names a pipe, a device or a folder.
var ErrNotRegular = errors.New("not a regular file")

// OpenRegular opens a file that the engine reads too. It refuses a pipe without opening it, since
// that would take the engine's data or wait forever for a writer.
func OpenRegular(path string) (*os.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "open", Path: path, Err: ErrNotRegular}
	}
	return os.Open(path)
}

// ReadRegular returns a file's text, up to limit mebibytes. It refuses a pipe or a device, whose data the engine
// may need. See OpenRegular.
func ReadRegular(path string, limit int) ([]byte, error) {
	return openAndRead(OpenRegular, path, limit)
}
