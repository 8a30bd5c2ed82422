package config

import (
	"bytes"
	"io"

	"github.com/hashicorp/hcl/v2"
)

// ParseFileContent parses the content of one HCL or JSON file that is already in memory, and refuses content that is
// too large or too deeply nested. Even after an error it returns a file, with as much of the body as could
// be recovered.
func ParseFileContent(name string, text []byte) (*hcl.File, hcl.Diagnostics) {
	return parseFile(name, func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(text)), nil })
}
