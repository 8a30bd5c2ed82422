package lab

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// emptyMachine has no installed package, and only the given scripts on PATH.
func emptyMachine(t *testing.T, ci string, scripts map[string]string) (bin string) {
	bin = t.TempDir()
	for name, script := range scripts {
		if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", bin)
	t.Setenv("TFWITNESS_LAB", t.TempDir())
	t.Setenv("CI", ci)
	setShort(t, false)
	return bin
}

func setShort(t *testing.T, short bool) {
	before := isShort
	isShort = func() bool { return short }
	t.Cleanup(func() { isShort = before })
}

func TestShortSkipsWithoutInstalling(t *testing.T) {
	bin := emptyMachine(t, "true", map[string]string{"tofu": "", "conda": `echo >"$0.calls"`})
	setShort(t, true)
	for name, find := range map[string]func() (string, error){"engine": DefaultTerraformOrTofuPath, "server": Vault.InstallAndReturnPath} {
		if _, err := find(); !ErrorAllowsSkippingTest(err) || exists(filepath.Join(bin, "conda.calls")) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestDefaultEngineIsTheOneOnPath(t *testing.T) {
	bin := emptyMachine(t, "", map[string]string{"terraform": "", "conda": "exit 1"})
	if got, err := DefaultTerraformOrTofuPath(); err != nil || got != filepath.Join(bin, "terraform") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDefaultEngineIsInstalledOnce(t *testing.T) {
	bin := emptyMachine(t, "", map[string]string{"conda": `echo "$@" >>"$0.calls"; /bin/mkdir -p "$5"`})
	for range 2 {
		if got, err := DefaultTerraformOrTofuPath(); err != nil || !strings.HasSuffix(got, "packages/tofu/bin/tofu") {
			t.Fatalf("got %q, %v", got, err)
		}
	}
	calls, err := os.ReadFile(filepath.Join(bin, "conda.calls"))
	if err != nil || strings.Count(string(calls), "--channel conda-forge opentofu=") != 1 {
		t.Errorf("conda was called with %q, %v", calls, err)
	}
}

func TestNoEngineIsNeverSkipped(t *testing.T) {
	emptyMachine(t, "", nil)
	if _, err := DefaultTerraformOrTofuPath(); err == nil || ErrorAllowsSkippingTest(err) || !strings.Contains(err.Error(), "install OpenTofu") {
		t.Errorf("got %v", err)
	}
}

func TestMissingProgramIsSkippedOnlyOutsideCI(t *testing.T) {
	for ci, want := range map[string]bool{"": true, "true": false} {
		emptyMachine(t, ci, nil)
		if _, err := Vault.InstallAndReturnPath(); !errors.Is(err, ErrNoInstaller) || ErrorAllowsSkippingTest(err) != want {
			t.Errorf("CI=%s: got %v, want skippable %t", ci, err, want)
		}
	}
}
