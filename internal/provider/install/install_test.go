package install_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/provider/install"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)); err != nil {
		t.Fatal(err)
	}
}

func TestReadLock(t *testing.T) {
	const good = "provider \"example.com/acme/x\" {\n  version = \"1.2.3\"\n  hashes = [\"h1:a\"]\n}\n"
	for name, test := range map[string]struct{ text, complaint string }{
		"plain":             {text: good},
		"saved on Windows":  {text: "\ufeff" + strings.ReplaceAll(good, "\n", "\r\n")},
		"a merge conflict":  {"<<<<<<< HEAD\n" + good, ".terraform.lock.hcl:1"},
		"a path as source":  {strings.Replace(good, "example.com/acme/x", "../../x", 1), "not a provider address"},
		"a path as version": {strings.Replace(good, "1.2.3", "../1", 1), "not a version"},
	} {
		root := t.TempDir()
		write(t, filepath.Join(root, install.LockFile), test.text)
		locked, err := install.ReadLockFile(root)
		if test.complaint != "" && (err == nil || !strings.Contains(err.Error(), test.complaint)) {
			t.Errorf("%s: got %v", name, err)
		} else if test.complaint == "" && (err != nil || len(locked) != 1 || !locked[0].MeetsConstraints("~> 1.2") || locked[0].MeetsConstraints(">= 2") || !locked[0].MatchesSource("Acme/x")) {
			t.Errorf("%s: got %v, %v", name, locked, err)
		}
	}
}

func TestVerify(t *testing.T) {
	data, locked := t.TempDir(), install.LockedProvider{Source: "example.com/acme/x", Version: "1.0.0"}
	if _, err := install.VerifyProviderChecksum(data, locked); !errors.Is(err, install.ErrNotInstalled) {
		t.Fatalf("before init: %v", err)
	}
	dir := filepath.Join(data, "providers", locked.Source, locked.Version, runtime.GOOS+"_"+runtime.GOARCH)
	write(t, filepath.Join(dir, "terraform-provider-x-helper"), "another program")
	write(t, filepath.Join(dir, "terraform-provider-x_v1.0.0"), "the program")
	verified, err := install.VerifyProviderChecksum(data, locked)
	if err != nil || filepath.Base(verified.Executable()) != "terraform-provider-x_v1.0.0" {
		t.Fatalf("got %q, %v", verified.Executable(), err)
	}
	locked.Hashes = []string{"zh:00", verified.Hash()}
	if _, err := install.VerifyProviderChecksum(data, locked); err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(dir, "extra"), "")
	if _, err := install.VerifyProviderChecksum(data, locked); !errors.Is(err, install.ErrChanged) {
		t.Errorf("with a file added: %v", err)
	}
}

func TestDevOverrides(t *testing.T) {
	home := t.TempDir()
	overriding := func(source string) string {
		return "provider_installation {\n  dev_overrides {\n    \"" + source + "\" = \"/somewhere\"\n  }\n  direct {}\n}\n"
	}
	write(t, filepath.Join(home, ".tofurc"), overriding("acme/tofu"))
	write(t, filepath.Join(home, ".terraformrc"), overriding("acme/terraform"))
	write(t, filepath.Join(home, ".terraform.d", "more.tfrc.json"), `{"provider_installation": [{"dev_overrides": {"acme/json": "/somewhere"}}]}`)
	write(t, filepath.Join(home, "named.tfrc"), overriding("acme/named"))
	for name, test := range map[string]struct {
		dialect  config.Dialect
		variable string
		want     []string
	}{
		"OpenTofu":                    {config.OpenTofu, "", []string{"registry.opentofu.org/acme/json", "registry.opentofu.org/acme/tofu"}},
		"Terraform":                   {config.Terraform, "", []string{"registry.terraform.io/acme/json", "registry.terraform.io/acme/terraform"}},
		"a file named from the start": {config.Terraform, "named.tfrc", []string{"registry.terraform.io/acme/named"}},
		"the null device":             {config.Terraform, os.DevNull, nil},
	} {
		builds, err := install.ProvidersInDevOverrides(test.dialect, []string{"HOME=" + home, "TF_CLI_CONFIG_FILE=" + test.variable}, home, home)
		var got []string
		for _, build := range builds {
			if build.DevelopmentDir == "/somewhere" {
				got = append(got, build.Source)
			}
		}
		if err != nil || !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestAllows(t *testing.T) {
	for name, test := range map[string]struct {
		version     string
		constraints []string
		want        bool
	}{
		"no constraint":                         {"3.3.0", nil, true},
		"a major version alone has a bound":     {"3.3.0", []string{"~> 2"}, false},
		"within a major version":                {"2.9.0", []string{"~> 2"}, true},
		"past a minor version":                  {"1.3.0", []string{"~> 1.2.0"}, false},
		"one of two refuses":                    {"3.3.0", []string{">= 3", "!= 3.3.0"}, false},
		"a prerelease that nothing names":       {"4.0.0-beta1", []string{">= 3.0"}, false},
		"a pinned prerelease and a child's min": {"4.0.0-beta1", []string{"4.0.0-beta1", ">= 3.0"}, true},
		"not a constraint":                      {"3.3.0", []string{"latest"}, false},
	} {
		if got := (install.LockedProvider{Version: test.version}).MeetsConstraints(test.constraints...); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
