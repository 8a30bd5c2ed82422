package tap_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
	"github.com/tfwitness/tfwitness/internal/traffic/tap"
)

func TestChooseSwitches(t *testing.T) {
	const (
		quiet      = "TF_LOG_SDK=off"
		kubeconfig = "users:\n- user:\n    exec:\n      command: aws\n"
		manifest   = `resource "kubernetes_manifest" "m" {}`
	)
	tests := map[string]struct {
		provider, source, profiles string
		env                        []string
		files                      map[string]string
		unwatched                  bool
		want, withheld             string
	}{
		"no profile":                    {provider: "acme"},
		"runs the user's programs":      {provider: "external"},
		"starts nothing":                {provider: "random", want: quiet},
		"the user's own SDK level":      {provider: "random", env: []string{"TF_LOG_SDK=warn"}},
		"logs by itself":                {provider: "aws", want: quiet},
		"logs by itself, with a log":    {provider: "aws", env: []string{"TF_LOG_PROVIDER=debug"}},
		"needs a level":                 {provider: "kubernetes", want: "TF_LOG=debug " + quiet},
		"needs trace for a type":        {provider: "kubernetes", source: manifest, want: "TF_LOG=trace " + quiet},
		"needs a variable":              {provider: "vault", want: "TF_LOG=debug TERRAFORM_VAULT_LOG_BODY=true " + quiet},
		"exchanges are not wanted":      {provider: "vault", unwatched: true, want: quiet},
		"the user's log is enough":      {provider: "kubernetes", env: []string{"TF_LOG=DEBUG"}},
		"a JSON log is a trace log":     {provider: "kubernetes", source: manifest, env: []string{"TF_LOG=json"}},
		"a debug log would gain trace":  {provider: "kubernetes", source: manifest, env: []string{"TF_LOG=debug"}, withheld: "your own log"},
		"a debug log would gain bodies": {provider: "vault", env: []string{"TF_LOG=debug"}, withheld: "your own log"},
		"an error log could gain":       {provider: "pagerduty", env: []string{"TF_LOG=error"}, withheld: "your own log"},
		"only providers log":            {provider: "pagerduty", env: []string{"TF_LOG_PROVIDER=debug"}, withheld: "your own log"},
		"only the engine logs":          {provider: "pagerduty", env: []string{"TF_LOG_CORE=trace"}, want: "TF_LOG=debug"},
		"providers' log is off":         {provider: "pagerduty", env: []string{"TF_LOG=info", "TF_LOG_PROVIDER=OFF"}, want: "TF_LOG=debug"},
		"a log of the provider's own":   {provider: "oci", want: "OCI_GO_SDK_DEBUG=v"},
		"a log that would go to a file": {provider: "oci", env: []string{"OCI_GO_SDK_LOG_OUTPUT_MODE=file"}, withheld: "could write secrets to a file"},
		"an upload": {
			provider: "google", source: `resource "google_storage_bucket_object" "o" {}`, want: quiet, withheld: "google_storage_bucket_object in memory",
		},

		"an exec block": {provider: "kubernetes", source: "provider \"kubernetes\" {\n exec {}\n}", withheld: "an exec plugin"},
		"a dynamic exec block in an alias": {
			provider: "kubernetes", source: "provider \"kubernetes\" {\n alias = \"b\"\n dynamic \"exec\" {}\n}", withheld: "an exec plugin",
		},
		"an exec block under another local name": {
			provider: "kubernetes", withheld: "an exec plugin",
			source: "terraform {\n required_providers {\n k = { source = \"hashicorp/kubernetes\" }\n }\n}\nprovider \"k\" {\n exec {}\n}",
		},
		"another provider's exec block": {provider: "kubernetes", source: "provider \"acme\" {\n exec {}\n}", want: "TF_LOG=debug " + quiet},
		"a kubeconfig with a plugin": {
			provider: "kubernetes",
			source:   `provider "kubernetes" { config_path = pathexpand("~/k") }`,
			files:    map[string]string{"k": kubeconfig},
			withheld: "kubeconfig",
		},
		"a kubeconfig without one": {
			provider: "kubernetes", source: `provider "kubernetes" { config_paths = ["${path.module}/k"] }`, files: map[string]string{"k": "users: []"},
			want: "TF_LOG=debug " + quiet,
		},
		"a kubeconfig in a variable": {
			provider: "kubernetes",
			env:      []string{"KUBE_CONFIG_PATH=k"},
			files:    map[string]string{"k": kubeconfig},
			withheld: "kubeconfig",
		},
		"a kubeconfig yet to be named": {provider: "kubernetes", source: `provider "kubernetes" { config_path = var.path }`, withheld: "kubeconfig"},
		"a kubeconfig yet to be made":  {provider: "kubernetes", source: `provider "kubernetes" { config_path = "later" }`, withheld: "kubeconfig"},
		"a kubeconfig that is no file": {provider: "kubernetes", source: `provider "kubernetes" { config_path = "." }`, withheld: "kubeconfig"},
		"a credential process":         {provider: "aws", files: map[string]string{".aws/config": "[default]\ncredential_process = x"}},
		"profiles without one": {
			provider: "aws",
			files:    map[string]string{".aws/config": "[default]"},
			env:      []string{"AWS_CONFIG_FILE=" + os.DevNull},
			want:     quiet,
		},
		"a helper that a token spares":   {provider: "github", source: `provider "github" { token = var.token }`, want: "TF_LOG=debug"},
		"a helper for want of a token":   {provider: "github", source: `provider "github" { token = null }`, withheld: "gh command"},
		"a helper allowed by variable":   {provider: "google", env: []string{"GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES=1"}, withheld: "credential helper"},
		"a user's variables imply debug": {provider: "acme", profiles: `provider "acme" { log_env = { A = "1" } }`, want: "TF_LOG=debug A=1"},
		"a user's variables alone":       {provider: "acme", profiles: "provider \"acme\" {\n log_env = { A = \"1\" }\n log_level = \"off\"\n}", want: "A=1"},
		"a user allows the exec plugin": {
			provider: "kubernetes",
			source:   "provider \"kubernetes\" {\n exec {}\n}",
			profiles: `provider "kubernetes" { log_level = "debug" }`,
			want:     "TF_LOG=debug",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			writeFile(t, filepath.Join(dir, "main.tf"), test.source)
			for path, text := range test.files {
				writeFile(t, filepath.Join(dir, path), text)
			}
			tree, diags := config.LoadDir(dir, ".terraform", config.OpenTofu)
			if diags.HasErrors() {
				t.Fatal(diags)
			}
			got := tap.ChooseHTTPLoggingEnvVars(tap.ProviderLaunchSettings{
				Source: "registry.opentofu.org/hashicorp/" + test.provider, Profile: withProfiles(t, test.profiles).ProviderProfile(test.provider),
				Env: append(test.env, "HOME="+dir), Dir: dir, Tree: tree, Watch: !test.unwatched,
			})
			if strings.Join(got.Env, " ") != test.want {
				t.Errorf("adds %q, want %q", got.Env, test.want)
			}
			if !strings.Contains(got.Withheld, test.withheld) || (got.Withheld == "") != (test.withheld == "") {
				t.Errorf("withheld because %q, want %q", got.Withheld, test.withheld)
			}
		})
	}
}

func TestWithoutAConfigurationAnyHelperMayStart(t *testing.T) {
	for _, provider := range []string{"kubernetes", "github", "aws"} {
		if got := tap.ChooseHTTPLoggingEnvVars(tap.ProviderLaunchSettings{Profile: profile.BuiltinCatalog().ProviderProfile(provider), Watch: true}); len(got.Env) > 0 {
			t.Errorf("%s gets %q", provider, got.Env)
		}
	}
}

func TestReasonNotToRelay(t *testing.T) {
	for resourceType, want := range map[string]string{
		"grafana_folder":          "",
		"grafana_oncall_schedule": "the relay does not support grafana_oncall_schedule",
	} {
		dir := t.TempDir()
		writeFile(t, filepath.Join(dir, "main.tf"), `resource "`+resourceType+`" "a" {}`)
		tree, _ := config.LoadDir(dir, ".terraform", config.OpenTofu)
		relay := profile.BuiltinCatalog().ProviderProfile("grafana").Relay
		if got := tap.ReasonNotToRelay(relay, tree, "registry.opentofu.org/hashicorp/grafana"); got != want {
			t.Errorf("%s: got %q, want %q", resourceType, got, want)
		}
	}
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func withProfiles(t *testing.T, source string) *profile.ProviderProfileCatalog {
	t.Helper()
	file, _ := hclsyntax.ParseConfig([]byte(source), "profiles.hcl", hcl.InitialPos)
	content, _ := file.Body.Content(&hcl.BodySchema{Blocks: profile.BlockSchemas})
	set, diags := profile.BuiltinCatalog().WithProfilesFromHCLBlocks(content.Blocks)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return set
}
