package config

import (
	"bytes"
	"io"

	"github.com/hashicorp/hcl/v2"
)

// ParseText parses one file that is in memory already, within the loader's limits. It always
// returns a file, with as much of a body as could be recovered.
func ParseText(name string, text []byte) (*hcl.File, hcl.Diagnostics) {
	return parseFile(name, func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(text)), nil })
}
