package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hclwrite"
)

const threeVariables = `
variable "text" {}
variable "list" { type = list(string) }
variable "loose" { type = any }`

func readValuesIn(t *testing.T, files map[string]string, environ []string, options ...VarOption) (assigned []string, problems string) {
	t.Helper()
	files["main.tf"] = threeVariables
	dir := folderWith(t, files)
	module, _ := LoadWithoutChildren(dir, Terraform)
	assignments, diags := ReadVariableAssignments(dir, module, environ, options)
	for _, assignment := range assignments {
		assigned = append(assigned, fmt.Sprintf("%s=%s", assignment.Name, hclwrite.TokensForValue(assignment.Value).Bytes()))
	}
	for _, diag := range diags {
		problems += diag.Error() + "\n"
	}
	return assigned, problems
}

func TestValuesComeInTheEnginesOrder(t *testing.T) {
	assigned, problems := readValuesIn(t, map[string]string{
		"terraform.tfvars":      "\ufefftext = \"standard\"\r\nundeclared = 1\r\n",
		"terraform.tfvars.json": "\ufeff" + `{"text": "${json}"}`,
		"b.auto.tfvars":         `text = "b"`,
		"a.auto.tfvars.json":    `{"text": "a"}`,
		"named.tfvars":          "\xff\xfet\x00e\x00x\x00t\x00=\x001\x00",
		"unnamed.tfvars":        `text = "unread"`,
	}, []string{"TF_VAR_text=[env]", "TF_VAR_undeclared=1"},
		VarOption{Text: `list=["a=b"]`}, VarOption{IsFile: true, Text: "named.tfvars"}, VarOption{Text: "loose=1"})
	wantSame(t, "", problems)
	wantSame(t, []string{
		`text="[env]"`, `text="standard"`, `text="$${json}"`, `text="a"`, `text="b"`, `list=["a=b"]`, `text=1`, `loose=1`,
	}, assigned)
}

func TestBadValuesAreNamedAndNeverQuoted(t *testing.T) {
	for name, test := range map[string]struct {
		file   string
		option VarOption
		want   string
	}{
		"no equals sign": {option: VarOption{Text: "hunter2"}, want: "NAME=VALUE"},
		"undeclared":     {option: VarOption{Text: "other=hunter2"}, want: "no variable of that name"},
		"missing file":   {option: VarOption{IsFile: true, Text: "absent.tfvars"}, want: "absent.tfvars cannot be read"},
		"bad expression": {option: VarOption{Text: "list=[hunter2()]"}, want: "-var list:1"},
		"as a block":     {file: "hunter2 {}", option: VarOption{Text: "text="}, want: "terraform.tfvars:1"},
		"curly quotes":   {file: "text = “hunter2”", option: VarOption{Text: "text="}, want: "straight double quotes"},
	} {
		t.Run(name, func(t *testing.T) {
			_, problems := readValuesIn(t, map[string]string{"terraform.tfvars": test.file}, nil, test.option)
			if !strings.Contains(problems, test.want) || strings.Contains(problems, "hunter2") {
				t.Errorf("got %q, want %q", problems, test.want)
			}
		})
	}
}
