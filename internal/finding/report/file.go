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

// Format writes a report in one format.
type Format func(io.Writer, *Report) error

var formatsByExtension = map[string]Format{".json": JSON, ".sarif": SARIF, ".xml": JUnit, ".md": Markdown}

// FormatOf returns the report format that a file name's extension asks for.
func FormatOf(path string) (Format, error) {
	name := strings.ToLower(path)
	if strings.HasSuffix(name, ".sarif.json") {
		return SARIF, nil
	}
	if format, known := formatsByExtension[filepath.Ext(name)]; known {
		return format, nil
	}
	return nil, errors.New("the name must end in .json, .sarif, .xml or .md")
}

// CheckWritable returns an error if WriteFile could not write to path. It leaves no file behind, and does not
// change an existing one.
func CheckWritable(path string) error {
	path = followLink(path)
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
	path = followLink(path)
	_, missing := os.Stat(path)
	if err := atomic.WriteFile(path, &content); err != nil || missing == nil {
		return err
	}
	// A new file inherits the temporary file's private mode. Make it readable, because a CI job's later steps may
	// run as another user.
	return os.Chmod(path, 0o644)
}

// followLink returns the target if path is a symbolic link, and otherwise path. Writing to the target keeps the
// link from being replaced by a file.
func followLink(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
