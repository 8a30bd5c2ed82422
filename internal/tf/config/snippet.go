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

// CallsSensitiveFunction reports whether source text contains a call of Terraform's sensitive() function.
func CallsSensitiveFunction(source []byte) bool { return sensitiveCall().Match(source) }

// BlockHeaderText is the resource's first line, such as `resource "vault_policy" "app"`.
func (r *Resource) BlockHeaderText() string { return fmt.Sprintf("%s %q %q", r.Mode, r.Type, r.Name) }

// SourceLineIfSafeToQuote returns the source line on which a range starts, for quoting in a report. It returns "" if
// the line might reveal a secret: if it calls sensitive(), is very long, or is a JSON line with several keys.
func (t *ModuleTree) SourceLineIfSafeToQuote(at hcl.Range) string {
	file := t.Files[at.Filename]
	if file == nil || at.Start.Byte > len(file.Bytes) {
		return ""
	}
	line, _, _ := bytes.Cut(file.Bytes[bytes.LastIndexByte(file.Bytes[:at.Start.Byte], '\n')+1:], []byte("\n"))
	hasSeveralJSONKeys := strings.HasSuffix(at.Filename, ".json") && bytes.Count(line, []byte(`":`)) > 1
	if len(line) > maxShownLine || CallsSensitiveFunction(line) || hasSeveralJSONKeys {
		return ""
	}
	return strings.TrimRight(string(line), "\r")
}
