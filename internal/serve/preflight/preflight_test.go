package preflight

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

func TestCheck(t *testing.T) {
	const (
		source   = "-- main.tf --\nresource \"null_resource\" \"a\" {}\n"
		lock     = "-- .terraform.lock.hcl --\nprovider \"registry.opentofu.org/hashicorp/null\" { version = \"3.3.0\" }\n"
		program  = "-- .terraform/providers/registry.opentofu.org/hashicorp/null/3.3.0/" + runtime.GOOS + "_" + runtime.GOARCH + "/terraform-provider-null --\n"
		ready    = source + lock + program
		override = "-- cli.tfrc --\nprovider_installation {\n dev_overrides {\n \"hashicorp/null\" = \"build\"\n }\n}\n"
		build    = "-- build/terraform-provider-null --\n"
		running  = `TF_REATTACH_PROVIDERS={"hashicorp/null":{"Protocol":"grpc","Test":true,"Addr":{"Network":"unix","String":"socket"}}}`
	)
	requires := func(file, constraint string) string {
		return "-- " + file + " --\nterraform {\n required_providers {\n null = { version = \"" + constraint + "\" }\n }\n}\n"
	}
	provisioner := func(block, command string) string {
		return "-- more.tf --\n" + block + " {\n provisioner \"local-exec\" { command = \"" + command + "\" }\n}\n"
	}
	for name, test := range map[string]struct {
		files, env string
		// refusal is a part of the reason for running bare. served counts the providers otherwise.
		refusal string
		served  int
	}{
		"ready":                                {files: ready + requires("v.tf", "~> 3"), served: 1},
		"a development build":                  {files: ready + override + build + requires("v.tf", "~> 2"), env: "TF_CLI_CONFIG_FILE=cli.tfrc", served: 1},
		"a build and no lock file":             {files: source + override + build, env: "TF_CLI_CONFIG_FILE=cli.tfrc", served: 1},
		"a missing build":                      {files: ready + override, env: "TF_CLI_CONFIG_FILE=cli.tfrc", refusal: "holds no program named terraform-provider-null"},
		"a build for another registry":         {files: source + strings.Replace(override, "hashicorp", "example.com/hashicorp", 1) + build, env: "TF_CLI_CONFIG_FILE=cli.tfrc", refusal: "run `tofu init`"},
		"a running provider":                   {files: source, env: running, served: 1},
		"a provider that the engine would end": {files: ready, env: strings.Replace(running, "true", "false", 1)},
		"an engine found on PATH":              {files: ready + provisioner(`resource "null_resource" "b"`, "tofu apply"), served: 1},

		"no source":                 {refusal: "there is none"},
		"no provider":               {files: "-- main.tf --\n", refusal: "no provider to watch"},
		"no init":                   {files: source, refusal: "run `tofu init`"},
		"no package":                {files: source + lock, refusal: "is not installed"},
		"broken source":             {files: ready + "-- broken.tf --\nresource {", refusal: "broken.tf line 1"},
		"a version that is refused": {files: ready + requires("v.tf", "~> 2"), refusal: "is locked at 3.3.0"},
		"refused by a child":        {files: ready + "-- m.tf --\nmodule \"m\" { source = \"./m\" }\n" + requires("m/v.tf", "< 3"), refusal: "is locked at 3.3.0"},
		"a state store":             {files: ready + "-- s.tf --\nterraform {\n state_store \"null_store\" {}\n}\n", refusal: "stored by a provider"},
		"a recorded state store":    {files: ready + "-- .terraform/terraform.tfstate --\n{\"state_store\": {}}", refusal: "stored by a provider"},
		"a broken reattach":         {files: ready, env: "TF_REATTACH_PROVIDERS={", refusal: "is not valid"},
		"an engine by its path":     {files: ready + provisioner("removed", "/opt/tofu apply"), refusal: "the provisioner at more.tf line 2"},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			if err := txtar.Write(txtar.Parse([]byte(test.files)), root); err != nil {
				t.Fatal(err)
			}
			in := engine.Parse([]string{"apply"}, []string{"HOME=" + os.DevNull, test.env}, root)
			setup, err := (&TerraformRunChecker{}).Check(t.Context(), engine.Engine{Path: filepath.Join(root, "tofu")}, in)
			if err == nil {
				if _, isPassedOn := setup.OwnReattach["hashicorp/null"]; isPassedOn && test.served > 0 {
					t.Error("the engine would be given two addresses for one provider")
				}
				err = errors.Join(setup.WaitForProviderChecksums(t.Context()), setup.CheckProvisionersDoNotRunTerraform(func() bool { return true }))
			}
			if test.refusal != "" && (err == nil || !strings.Contains(err.Error(), test.refusal)) {
				t.Errorf("got %v", err)
			} else if test.refusal == "" && (err != nil || len(setup.Installation.Providers) != test.served || len(setup.LeftAlone) != 1-test.served) {
				t.Errorf("got %+v, %v", setup, err)
			}
		})
	}
}
