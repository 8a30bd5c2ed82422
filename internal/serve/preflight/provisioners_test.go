package preflight

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

var provisionerFiles = map[string]string{
	"plain.sh":        "#!/bin/bash\nexport PATH=$HOME/bin:$PATH\nwait_for() { sleep 1; }\nwait_for\nkubectl apply -f x.yaml\n",
	"outer.sh":        "#!/bin/sh\n. \"$(dirname \"$0\")/inner.sh\"\n. ./outer.sh\n",
	"inner.sh":        "/opt/bin/tofu apply\n",
	"unsets.sh":       "#!/bin/sh\nunset TF_REATTACH_PROVIDERS\nmake\n",
	"unsets-maybe.sh": "#!/bin/sh\nif [ -n \"$CI\" ]; then unset TF_REATTACH_PROVIDERS; fi\nmake\n",
	"deploy.py":       "#!/usr/bin/env python3\nprint('hello')\n",
	"sub/local.sh":    "#!/bin/sh\necho done\n",
	"bin/team-tool":   "#!/bin/sh\necho done\n",
	"bin/aws":         "#!/bin/sh\nmake\n",
}

func TestCheckProvisioners(t *testing.T) {
	tests := map[string]struct {
		arguments string
		// refusal is a part of the error, or empty for a run that can be watched.
		refusal    string
		needsShims bool
	}{
		"plain programs":              {arguments: `command = "curl -s ${self.id} | jq .a >out; cd ../terraform && ls"`},
		"a script of plain programs":  {arguments: `command = "sh plain.sh ${var.name}"`},
		"a script by its path":        {arguments: `command = "${path.module}/plain.sh"`},
		"a script on PATH":            {arguments: `command = "team-tool"`},
		"a script in working_dir":     {arguments: "command = \"./local.sh\"\nworking_dir = \"${path.module}/sub\""},
		"a script after cd":           {arguments: `command = "cd sub && ./local.sh"`},
		"the text of a file":          {arguments: `command = file("${path.module}/plain.sh")`},
		"a local value":               {arguments: `command = local.plain`},
		"awk as a filter":             {arguments: `command = "awk '/a|b/ { print $2 }' out"`},
		"a launcher":                  {arguments: `command = "timeout 10s env A=b aws s3 ls"`},
		"a shell as the interpreter":  {arguments: "command = \"echo a\"\ninterpreter = [\"bash\", \"-eo\", \"pipefail\", \"-c\"]"},
		"a test for a program":        {arguments: `command = "command -v make"`},
		"our variable is unset":       {arguments: `command = "unset TF_REATTACH_PROVIDERS && make"`},
		"a script unsets it":          {arguments: `command = "./unsets.sh"`},
		"the environment replaces it": {arguments: "command = var.name\nenvironment = merge(var.env, { TF_REATTACH_PROVIDERS = \"\" })"},

		"an engine on PATH": {arguments: `command = "terraform init && terraform apply"`, needsShims: true},
		"terragrunt":        {arguments: "command = \"terragrunt run --all apply\"\nenvironment = { A = \"b\" }", needsShims: true},

		"an engine by its path":          {arguments: `command = "/usr/local/bin/terraform apply"`, refusal: "runs terraform"},
		"an engine in a sourced script":  {arguments: `command = "sh ${path.module}/outer.sh"`, refusal: "runs tofu"},
		"an engine in a substitution":    {arguments: `command = "echo $(./bin/tofu_1.9 output)"`, refusal: "runs tofu_1.9"},
		"an engine on another PATH":      {arguments: `command = "PATH=/opt/bin:$PATH tofu apply"`, refusal: "changes PATH"},
		"an engine in a login shell":     {arguments: "command = \"tofu apply\"\ninterpreter = [\"/bin/bash\", \"-lc\"]", refusal: "changes PATH"},
		"an unknown environment":         {arguments: "command = \"tofu apply\"\nenvironment = var.env", refusal: "changes PATH"},
		"make":                           {arguments: `command = "make -C child"`, refusal: "runs make"},
		"make through find":              {arguments: `command = "find . -type d -exec make -C {} +"`, refusal: "runs make"},
		"make through xargs":             {arguments: `command = "ls | xargs -n 1 make -C"`, refusal: "runs make"},
		"make in a trap":                 {arguments: `command = "trap 'make clean' EXIT"`, refusal: "runs make"},
		"make after an uncertain unset":  {arguments: `command = "./unsets-maybe.sh"`, refusal: "runs make"},
		"a command inside awk":           {arguments: `command = "awk 'BEGIN { system(\"make\") }'"`, refusal: "awk start a command"},
		"another language":               {arguments: `command = "./deploy.py"`, refusal: "runs deploy.py"},
		"another interpreter":            {arguments: "command = \"print(1)\"\ninterpreter = [\"python3\", \"-c\"]", refusal: "runs python3"},
		"a known name in another folder": {arguments: `command = "./bin/aws"`, refusal: "runs make"},
		"a script that is yet to come":   {arguments: `command = "sh generated.sh"`, refusal: "generated.sh, which tfwitness cannot read"},
		"a download":                     {arguments: `command = "curl -s x | sh"`, refusal: "standard input"},
		"a command from a variable":      {arguments: `command = var.name`, refusal: "from a variable"},
		"a program from a variable":      {arguments: `command = "${var.name} apply"`, refusal: "from a variable"},
		"a program from the shell":       {arguments: `command = "$TF apply"`, refusal: "from a variable"},
		"commands in a directive":        {arguments: `command = "echo a %{if var.on}; make%{endif}"`, refusal: "from a variable"},
		"local values in a circle":       {arguments: `command = local.circle`, refusal: "from a variable"},
		"broken syntax":                  {arguments: `command = "echo 'a"`, refusal: "shell syntax"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			askedForShims := false
			err := provisionerSetup(t, "apply", test.arguments).CheckProvisionersDoNotRunTerraform(func() bool {
				askedForShims = true
				return true
			})
			if test.refusal == "" && err != nil {
				t.Fatalf("refused: %v", err)
			}
			if test.refusal != "" && (err == nil || !strings.Contains(err.Error(), test.refusal)) {
				t.Fatalf("got %v, want an error with %q", err, test.refusal)
			}
			if askedForShims != test.needsShims {
				t.Errorf("asked for shims: %v", askedForShims)
			}
		})
	}
}

func TestAnEngineOnPathIsNotSafeWithoutShims(t *testing.T) {
	err := provisionerSetup(t, "apply", `command = "tofu apply"`).CheckProvisionersDoNotRunTerraform(func() bool { return false })
	if err == nil || !strings.Contains(err.Error(), "main.tf line 6") {
		t.Errorf("got %v", err)
	}
}

func TestAPlanRunsNoProvisioner(t *testing.T) {
	if err := provisionerSetup(t, "plan", `command = "make"`).CheckProvisionersDoNotRunTerraform(nil); err != nil {
		t.Error(err)
	}
}

func provisionerSetup(t *testing.T, command, arguments string) *TerraformRunSetup {
	t.Helper()
	root := t.TempDir()
	write := func(name, text string) {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	for name, text := range provisionerFiles {
		write(name, text)
	}
	write("main.tf", "locals {\nplain = \"echo ${var.name}\"\ncircle = \"${local.circle}\"\n}\n"+
		"resource \"terraform_data\" \"a\" {\nprovisioner \"local-exec\" {\n"+arguments+"\n}\n}\n")
	in := engine.Parse([]string{command}, []string{"PATH=" + filepath.Join(root, "bin")}, root)
	tree, diags := config.LoadDir(in.Root, in.DataDir, config.OpenTofu)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return &TerraformRunSetup{Engine: engine.Engine{Path: "/usr/bin/tofu"}, Invocation: in, Tree: tree}
}
