package testgen_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
)

func TestWrite(t *testing.T) {
	const server = "resource \"test_server\" \"a\" { name = \"a\" }\n"
	for name, test := range map[string]struct {
		source, file string
		want         []string
	}{
		"a plan with the inputs": {
			source: `variable "on" { default = true }
				output "it" { value = var.on ? test_server.a.arn : [][0] }
				provider "test" { alias = "west" }
				` + server,
			file: "warning_eval_error_output_it_*",
			want: []string{"command = plan", "on = false", `alias = "west"`, `mock_resource "test_server" { defaults = { arn = "arn:aws:`},
		},
		"the parts of an ARN": {
			source: `data "test_region" "a" {}
				output "it" { value = ["arn:${data.test_region.a.partition}:s:${data.test_region.a.name}", [][0]] }`,
			file: "*_output_it_*", want: []string{`mock_data "test_region" { defaults = { name = "us-east-1" partition = "aws" }`},
		},
		"no mock value for what is written": {
			source: `data "test_region" "a" { name = "eu-west-1" }
				output "it" { value = ["arn:${data.test_region.a.partition}:s:${data.test_region.a.name}", [][0]] }`,
			file: "*_output_it_*", want: []string{`mock_data "test_region" { defaults = { partition = "aws" }`},
		},
		"an apply for a data source that waits for a resource": {
			source: server + "data \"test_image\" \"a\" {\nowner_id = test_server.a.id\ntier = \"warm\"\n}",
			file:   "error_invalid_value_data_*", want: []string{"command = apply"},
		},
		"no apply with a provisioner": {
			source: "resource \"test_server\" \"a\" {\nname = \"a\"\nprovisioner \"local-exec\" { command = \"true\" }\n}\n" +
				"data \"test_image\" \"a\" {\nowner_id = test_server.a.id\ntier = \"warm\"\n}",
			file: "error_invalid_value_data_*", want: []string{"command = plan"},
		},
		"an assertion for an always-on block": {
			source: `variable "on" { default = true }
				resource "test_server" "a" {
				  count = 1
				  name  = "a"
				  dynamic "backup" {
				    for_each = var.on ? [1] : [0]
				    content {}
				  }
				}`,
			file: "error_always_on_*", want: []string{"length(flatten(try(test_server.a[0].backup[*], []))) < 1"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			options := checktest.OptionsForModuleSource(t, test.source)
			options.EmitTests = t.TempDir()
			checktest.CheckModuleAndGroupFindings(t, options)
			files, _ := filepath.Glob(filepath.Join(options.EmitTests, test.file))
			if len(files) != 1 {
				t.Fatalf("%d files match", len(files))
			}
			text, _ := os.ReadFile(files[0])
			if _, diags := hclsyntax.ParseConfig(text, "test", hcl.InitialPos); diags.HasErrors() {
				t.Error(diags)
			}
			for _, want := range test.want {
				if !strings.Contains(strings.Join(strings.Fields(string(text)), " "), want) {
					t.Errorf("no %q in:\n%s", want, text)
				}
			}
		})
	}
}

func TestANoteGetsATestOnlyOnRequest(t *testing.T) {
	for _, withNotes := range []bool{false, true} {
		options := checktest.OptionsForModuleSource(t, "variable \"it\" { default = \"a\" }\noutput \"it\" { value = upper(var.it) }")
		options.EmitTests = filepath.Join(options.Root, "tests")
		options.EmitTestsForNotes = withNotes
		checktest.CheckModuleAndGroupFindings(t, options)
		if files, err := os.ReadDir(options.EmitTests); err != nil || (len(files) == 1) != withNotes {
			t.Errorf("with notes %t: got %v, %v", withNotes, files, err)
		}
	}
}
