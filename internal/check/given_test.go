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
			options := checktest.OptionsForModuleSource(t, fmt.Sprintf(source, sha1.Sum([]byte(test.given)), test.given))
			options.ShowValues = test.showValues
			options.EmitTests = t.TempDir()
			findings := checktest.CheckModuleWithoutGroupingFindings(t, options).Findings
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

func TestACredentialInTheSourceIsNotQuoted(t *testing.T) {
	const child = "\n-- child/main.tf --\nvariable \"api_token\" {}\nlocals { fails = tonumber(var.api_token) }"
	for name, source := range map[string]string{
		"a default":          "variable \"db_password\" { default = \"marker-1\" }\nlocals { fails = tonumber(var.db_password) }",
		"a local value":      "locals {\nsmtp = { password = \"marker-1\" }\nfails = tonumber(local.smtp.password)\n}",
		"beside a reference": "variable \"host\" { default = \"a\" }\nlocals {\nsmtp = { password = \"marker-1\", host = var.host }\nfails = tonumber(local.smtp.password)\n}",
		"an escape in JSON":  "locals { fails = tonumber(local.password) }\n-- more.tf.json --\n{\"locals\": {\"password\": \"marker-$${1}\"}}",
		"a call's argument":  "module \"m\" {\nsource = \"./child\"\napi_token = \"marker-1\"\n}" + child,
	} {
		findings := checktest.CheckModuleWithoutGroupingFindings(t, checktest.OptionsForModuleSource(t, source)).Findings
		if len(findings) == 0 {
			t.Errorf("%s: there is no finding", name)
		}
		for _, found := range findings {
			if strings.Contains(found.Detail+found.OnTerminal.Detail, "marker") {
				t.Errorf("%s: %s", name, found.OnTerminal.Detail)
			}
		}
	}
}
