// Package textfile turns the bytes of a file that people save into UTF-8 text.
package textfile

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader drops a byte order mark, and converts the UTF-16 that one announces.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Read returns a file's text, and refuses a file of more than limit mebibytes.
func Read(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadAll(file, path, limit)
}

// ReadAll is Read for a stream.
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
