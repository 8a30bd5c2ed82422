package check_test

import (
	"bytes"
	"crypto/sha1"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
	"github.com/tfwitness/tfwitness/internal/finding"
)

func TestAGivenValueStaysOutOfReportsAndTests(t *testing.T) {
	const source = `variable "size" { default = "1" }
locals { needs_it = sha1(var.size) == "%x" ? tonumber(upper(var.size)) : 0 }
-- terraform.tfvars --
size = %q
`
	tests := map[string]struct {
		given                 string
		showValues            bool
		onTerminal, inReports bool
	}{
		"by default":         {given: "marker-big", onTerminal: true},
		"with --show-values": {given: "marker-big", showValues: true, onTerminal: true, inReports: true},
		"a credential":       {given: "redis://app:marker-big@cache", showValues: true},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			options := checktest.Options(t, fmt.Sprintf(source, sha1.Sum([]byte(test.given)), test.given))
			options.ShowValues = test.showValues
			options.EmitTests = t.TempDir()
			findings := checktest.Places(t, options).Findings
			found := findings[slices.IndexFunc(findings, func(f finding.Finding) bool { return f.Address == "local.needs_it" })]

			holdsMarker := func(f *finding.Finding) bool {
				return strings.Contains(strings.ToLower(f.Detail+string(f.Inputs["size"])), "marker")
			}
			if holdsMarker(found.OnTerminal) != test.onTerminal || holdsMarker(&found) != test.inReports {
				t.Errorf("the terminal has %s %s, and a report %s %s", found.OnTerminal.Inputs, found.OnTerminal.Detail, found.Inputs, found.Detail)
			}
			var emitted []byte
			files, _ := filepath.Glob(filepath.Join(options.EmitTests, "*.hcl"))
			for _, file := range files {
				text, _ := os.ReadFile(file)
				emitted = append(emitted, text...)
			}
			if len(emitted) == 0 || bytes.Contains(emitted, []byte("marker")) != test.inReports {
				t.Errorf("the tests are:\n%s", emitted)
			}
		})
	}
}
