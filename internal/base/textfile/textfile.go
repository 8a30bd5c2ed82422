// Package textfile reads text files as UTF-8, whatever byte order mark or UTF-16 encoding an editor saved them
// with.
package textfile

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader returns a reader that drops a byte order mark, and converts the text to UTF-8 if the mark says that it
// is UTF-16.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Read returns a file's text, and refuses a file of more than limit mebibytes.
func Read(path string, limit int) ([]byte, error) {
	return openAndRead(os.Open, path, limit)
}

func openAndRead(open func(string) (*os.File, error), path string, limit int) ([]byte, error) {
	file, err := open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadAll(file, path, limit)
}

// ReadAll returns a stream's text as UTF-8, and refuses more than limit mebibytes. name is used in that error.
func ReadAll(r io.Reader, name string, limit int) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(NewReader(r), int64(limit)<<20+1))
	if err != nil {
		return nil, err
	}
	if len(text) > limit<<20 {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, limit)
	}
	return text, nil
}
