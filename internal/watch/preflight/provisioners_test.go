package preflight

import (
	"os"
	"path/filepath"
	"testing"
)

func TestMayInherit(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"outer.sh": "#!/bin/sh\n. ./inner.sh\n. ./outer.sh\n", "inner.sh": "/opt/bin/tofu apply\n",
		"plain.sh": "export PATH=$HOME/bin:$PATH\nkubectl apply -f x.yaml\n", "Makefile": "up:\n\t$(TERRAFORM) init\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for command, want := range map[string]bool{
		`"terraform init && terraform apply"`:    false,
		`"cd ../terraform && ls"`:                false,
		`"${var.kubectl} apply -f x.yaml"`:       false,
		`"sh plain.sh"`:                          false,
		`"/usr/local/bin/terraform apply"`:       true,
		`"./bin/tofu_1.9 -chdir=inner plan"`:     true,
		`"${var.engine} apply -auto-approve"`:    true,
		`"PATH=/opt/bin:$PATH tofu apply"`:       true,
		`"tofu apply" ["/bin/bash", "-lc"]`:      true,
		`"sh ${path.module}/outer.sh --verbose"`: true,
		`"make up"`:                              true,
	} {
		if got := mayInherit(withScripts(command, []string{dir}), true); got != want {
			t.Errorf("%s: got %v", command, got)
		}
	}
}
