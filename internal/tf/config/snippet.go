package config

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
)

const maxShownLine = 400

var sensitiveCall = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bsensitive\s*\(`) })

// CallsSensitive reports whether source text calls the function that marks a value.
func CallsSensitive(source []byte) bool { return sensitiveCall().Match(source) }

// Header is the resource's first line, such as `resource "vault_policy" "app"`.
func (r *Resource) Header() string { return fmt.Sprintf("%s %q %q", r.Mode, r.Type, r.Name) }

// Line returns the line on which a range starts, or "" if the source alone shows that it may hold
// a secret: it marks one, or is part of a generated file that has many things on one line.
func (t *Tree) Line(at hcl.Range) string {
	file := t.Files[at.Filename]
	if file == nil || at.Start.Byte > len(file.Bytes) {
		return ""
	}
	line, _, _ := bytes.Cut(file.Bytes[bytes.LastIndexByte(file.Bytes[:at.Start.Byte], '\n')+1:], []byte("\n"))
	if len(line) > maxShownLine || CallsSensitive(line) || strings.HasSuffix(at.Filename, ".json") && bytes.Count(line, []byte(`":`)) > 1 {
		return ""
	}
	return strings.TrimRight(string(line), "\r")
}
