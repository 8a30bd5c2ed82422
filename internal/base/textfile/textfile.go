// Package textfile reads text files as UTF-8, whatever byte order mark or UTF-16 encoding an editor saved them with.
package textfile

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewUTF8Reader returns a reader that drops a byte order mark, and converts the text to UTF-8 if the mark says that it
// is UTF-16.
func NewUTF8Reader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Read returns a file's text, and fails if the file is larger than maxMiB mebibytes.
func Read(path string, maxMiB int) ([]byte, error) {
	return openAndRead(os.Open, path, maxMiB)
}

func openAndRead(open func(string) (*os.File, error), path string, maxMiB int) ([]byte, error) {
	file, err := open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadAll(file, path, maxMiB)
}

// ReadAll returns a stream's text as UTF-8. If the text is larger than maxMiB mebibytes, it returns an error that
// refers to the stream as nameInError.
func ReadAll(r io.Reader, nameInError string, maxMiB int) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(NewUTF8Reader(r), int64(maxMiB)<<20+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxMiB<<20 {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", nameInError, maxMiB)
	}
	return text, nil
}
