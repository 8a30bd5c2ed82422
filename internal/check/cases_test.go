package check_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tfwitness/tfwitness/internal/check"
	"github.com/tfwitness/tfwitness/internal/check/checktest"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/lab"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// TestCases checks each module in testdata/PROVIDER@VERSION against that real provider.
//
// An archive opens with all its findings above a note, and any notes that matter, as
// "SEVERITY KIND ADDRESS PATH with VARIABLES". These are model-labelled. The module in fixed/, if
// there is one, must give nothing above a note.
func TestCases(t *testing.T) {
	folders, _ := filepath.Glob("testdata/*@*")
	if len(folders) == 0 {
		t.Fatal("no cases")
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			installed := installProvider(t, filepath.Base(folder))
			archives, _ := filepath.Glob(filepath.Join(folder, "*.txtar"))
			for _, file := range archives {
				t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) { checkCase(t, installed, file) })
			}
		})
	}
}

func checkCase(t *testing.T, installed check.Options, file string) {
	archive, err := txtar.ParseFile(file)
	must(t, err)
	dir := t.TempDir()
	must(t, txtar.Write(archive, dir))
	want := slices.DeleteFunc(strings.Split(string(archive.Comment), "\n"), func(line string) bool { return line == "" || line[0] == '#' })

	result := checkWith(t, installed, dir)
	checktest.Case{Want: want}.AssertExpectedFindings(t, result)
	if diff := cmp.Diff(result, checkWith(t, installed, dir)); diff != "" {
		t.Errorf("a second run differs:\n%s", diff)
	}
	if _, err := os.Stat(filepath.Join(dir, "fixed")); err == nil {
		checktest.Case{}.AssertExpectedFindings(t, checkWith(t, installed, filepath.Join(dir, "fixed")))
	}
}

// checkWith checks the module in dir with the providers of another.
func checkWith(t testing.TB, installed check.Options, dir string) finding.Result {
	t.Helper()
	installed.Root, installed.Secrets = dir, &redact.Secrets{}
	return checktest.CheckModuleAndGroupFindings(t, installed)
}

// installProvider runs init once for many modules, which then share one process of the provider.
func installProvider(t testing.TB, name string) check.Options {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a real provider")
	}
	_, err := lab.InstallProviderIntoMirror(name)
	must(t, err)
	engine, err := lab.Tofu.InstallAndReturnPath()
	must(t, err)
	environ, err := lab.TerraformEnvForProviderMirror()
	must(t, err)

	dir := t.TempDir()
	kind, version, _ := strings.Cut(name, "@")
	source := fmt.Sprintf("provider %q {\n  version = %q\n}\nresource \"%s_any\" \"one\" {}\n", kind, version, kind)
	must(t, os.WriteFile(filepath.Join(dir, "main.tf"), []byte(source), 0o644))
	command := exec.Command(engine, "-chdir="+dir, "init")
	command.Env = append(environ, "HOME="+dir)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("init: %v\n%s", err, output)
	}
	pool := check.NewProviderPool(client.SchemaCache{}, command.Env)
	t.Cleanup(pool.Close)
	return check.Options{
		Root:      dir,
		DataDir:   filepath.Join(dir, ".terraform"),
		Dialect:   config.OpenTofu,
		Providers: pool.ProvidersInstalledIn(dir, filepath.Join(dir, ".terraform")),
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if lab.ErrorAllowsSkippingTest(err) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
}
