package check

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/lab"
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
			running := startProvider(t, filepath.Base(folder))
			archives, _ := filepath.Glob(filepath.Join(folder, "*.txtar"))
			for _, file := range archives {
				t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) { checkCase(t, running, file) })
			}
		})
	}
}

func checkCase(t *testing.T, running *providers, file string) {
	archive, err := txtar.ParseFile(file)
	must(t, err)
	dir := t.TempDir()
	must(t, txtar.Write(archive, dir))
	want := slices.DeleteFunc(strings.Split(string(archive.Comment), "\n"), func(line string) bool { return line == "" || line[0] == '#' })

	result := checkWith(t, running, dir)
	compareFindings(t, want, result)
	if diff := cmp.Diff(result, checkWith(t, running, dir)); diff != "" {
		t.Errorf("a second run differs:\n%s", diff)
	}
	if _, err := os.Stat(filepath.Join(dir, "fixed")); err == nil {
		compareFindings(t, nil, checkWith(t, running, filepath.Join(dir, "fixed")))
	}
}

func compareFindings(t *testing.T, want []string, result finding.Result) {
	t.Helper()
	var got, details []string
	fingerprints := map[string]bool{}
	for _, found := range result.Findings {
		line := strings.TrimSpace(fmt.Sprint(found.Severity, " ", found.Kind, " ", found.Address, " ", found.Path))
		if len(found.Inputs) > 0 {
			line += " with " + strings.Join(slices.Sorted(maps.Keys(found.Inputs)), ",")
		}
		if found.Severity != finding.Note || slices.Contains(want, line) {
			got = append(got, line)
		}
		if fingerprints[found.Fingerprint] {
			t.Errorf("%s shares its fingerprint with another finding", line)
		}
		fingerprints[found.Fingerprint] = true
		details = append(details, fmt.Sprintf("%s: %s %q", line, found.Inputs, found.Detail))
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		t.Errorf("findings (-want +got):\n%s\n%s", diff, strings.Join(details, "\n"))
	}
}

func checkWith(t testing.TB, running *providers, dir string) finding.Result {
	t.Helper()
	options := Options{Root: dir, DataDir: filepath.Join(dir, ".terraform"), Dialect: config.OpenTofu}
	c := newChecker(t.Context(), options)
	c.providers = running
	given, err := c.load(options)
	must(t, err)
	result, err := c.run(options, given)
	must(t, err)
	return result
}

// startProvider gives one process for many modules, since checking a package takes seconds.
func startProvider(t testing.TB, name string) *providers {
	t.Helper()
	_, err := lab.Provider(name)
	must(t, err)
	engine, err := lab.Tofu.Path()
	must(t, err)
	environ, err := lab.Env()
	must(t, err)

	dir := t.TempDir()
	kind, version, _ := strings.Cut(name, "@")
	source := fmt.Sprintf("provider %q {\n  version = %q\n}\nresource \"%s_any\" \"one\" {}\n", kind, version, kind)
	must(t, os.WriteFile(filepath.Join(dir, "main.tf"), []byte(source), 0o644))
	install := exec.Command(engine, "-chdir="+dir, "init")
	install.Env = append(environ, "HOME="+dir)
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("init: %v\n%s", err, output)
	}
	options := Options{Root: dir, DataDir: filepath.Join(dir, ".terraform"), Environ: install.Env}
	tree, _ := config.LoadDir(dir, options.DataDir, config.OpenTofu)
	running, err := openProviders(t.Context(), options, tree.Root)
	must(t, err)
	t.Cleanup(running.stop)
	return running
}

func must(t testing.TB, err error) {
	t.Helper()
	if lab.Skippable(err) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
}
