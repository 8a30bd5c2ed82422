package config

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// Text returns the source at a range without its white space, to compare expressions by. It may
// hold a secret, so it is not for showing.
func (t *Tree) Text(at hcl.Range) string {
	file := t.Files[at.Filename]
	if file == nil {
		return ""
	}
	return strings.Join(strings.Fields(string(at.SliceBytes(file.Bytes))), "")
}
