package report

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"
)

// FormatWriter writes a report in one format.
type FormatWriter func(io.Writer, *Report) error

var formatsByExtension = map[string]FormatWriter{".json": WriteJSON, ".sarif": WriteSARIF, ".xml": WriteJUnit, ".md": WriteMarkdown}

// FormatForFileName returns the report format that a file name's extension asks for.
func FormatForFileName(path string) (FormatWriter, error) {
	name := strings.ToLower(path)
	if strings.HasSuffix(name, ".sarif.json") {
		return WriteSARIF, nil
	}
	if format, known := formatsByExtension[filepath.Ext(name)]; known {
		return format, nil
	}
	return nil, errors.New("the name must end in .json, .sarif, .xml or .md")
}

// CheckWritable returns an error if WriteFile could not write to path. It leaves no file behind, and does not
// change an existing one.
func CheckWritable(path string) error {
	path = followSymlink(path)
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	probe, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path))
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		return fmt.Errorf("%s: %w", filepath.Dir(path), pathErr.Err)
	} else if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// WriteFile replaces the file at path in one step, so that a reader never sees half of it.
func WriteFile(path string, write func(io.Writer) error) error {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	path = followSymlink(path)
	_, missing := os.Stat(path)
	if err := atomic.WriteFile(path, &content); err != nil || missing == nil {
		return err
	}
	// A new file inherits the temporary file's private mode. Make it readable, because a CI job's later steps may
	// run as another user.
	return os.Chmod(path, 0o644)
}

// followSymlink returns the target if path is a symbolic link, and otherwise path. Writing to the target keeps the
// link from being replaced by a file.
func followSymlink(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
