package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tfwitness/tfwitness/internal/lab"
)

func TestAuthors(t *testing.T) { runScripts(t, "authors", lab.Tofu, lab.Terraform) }

func init() {
	commands["build-acceptance-tests"] = cmdBuildAcceptanceTests
}

// cmdBuildAcceptanceTests compiles the legacy provider's acceptance tests, together with the tests in the given bug
// reports. It also sets the variables that make them run the script's engine through tfwitness.
func cmdBuildAcceptanceTests(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) >= 1, "build-acceptance-tests PROGRAM [BUG-REPORT...]")
	source := filepath.Join(ts.Getenv("ROOT"), "e2e", "providers", "legacy")
	added := map[string]string{}
	for _, bugReport := range args[1:] {
		test := strings.Replace(firstCodeBlock(ts, bugReport, "go"), "package provider", "package main", 1)
		ts.Check(os.WriteFile(ts.MkAbs(bugReport+".go"), []byte(test), 0o644))
		added[filepath.Join(source, filepath.Base(bugReport)+"_test.go")] = ts.MkAbs(bugReport + ".go")
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": added})
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs("overlay.json"), overlay, 0o644))
	build := exec.Command("go", "test", "-c", "-vet=off", "-ldflags=-s", "-tags=acceptance", "-overlay="+ts.MkAbs("overlay.json"), "-o", ts.MkAbs(args[0]))
	build.Dir = source
	if output, err := build.CombinedOutput(); err != nil {
		ts.Fatalf("%v\n%s", err, output)
	}

	tfwitness, err := lab.Tfwitness()
	need(ts, err)
	setVariables(ts, []string{
		"TF_ACC=1", "TF_ACC_TERRAFORM_PATH=" + tfwitness, "TFWITNESS_ENGINE=" + ts.Getenv("ENGINE"), "LEGACY_ENDPOINT=" + ts.Getenv("TF_VAR_endpoint"),
		"LEGACY_TOKEN=" + lab.Token,
	})
	if ts.Getenv("ENGINE") == "tofu" {
		setVariables(ts, []string{"TF_ACC_PROVIDER_HOST=registry.opentofu.org", "TF_ACC_PROVIDER_NAMESPACE=hashicorp"})
	}
}
