package cli

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/tfwitness/tfwitness/internal/base/peer"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

// acceptanceTest is a Go test of a provider, written with terraform-plugin-testing, that runs tfwitness in the place of
// Terraform. It does so several times for each of its steps, in a temporary folder.
type acceptanceTest struct {
	// packageDir is the folder of the Go package that is being tested.
	packageDir string
	// program is the path of the compiled test.
	program string
}

// findAcceptanceTest returns the acceptance test that has started tfwitness, or nil.
func findAcceptanceTest(in engine.Invocation) *acceptanceTest {
	isInTestFolder := strings.HasPrefix(filepath.Base(filepath.Dir(in.StartDir)), "plugintest")
	if !isInTestFolder || !strings.Contains(in.Env.Get("TF_APPEND_USER_AGENT"), "terraform-exec") {
		return nil
	}
	parent, err := peer.DescribeProcess(os.Getppid())
	if err != nil {
		return nil
	}
	return &acceptanceTest{packageDir: parent.Dir, program: parent.Executable}
}

// addToReport writes a report file with the findings of this command, and of all earlier commands of the same `go test`.
// Tests may run in parallel, so they take turns.
func (t *acceptanceTest) addToReport(file reportFile, found *report.Report) error {
	collected, err := t.fileOfFindingsSoFar(file.path)
	if err != nil {
		return err
	}
	own := *found
	// A test may expect Terraform to fail, and `go test` says so if it does not.
	own.Runs = []report.CommandRunSummary{{Root: found.Runs[0].Root, Command: acceptanceTestCommand, Engine: found.Runs[0].Engine}}
	return lockedfile.Transform(collected, func(stored []byte) ([]byte, error) {
		reports, verified := []*report.Report{&own}, found.Verified
		if earlier, err := report.Parse(stored); err == nil {
			reports, verified = []*report.Report{earlier, &own}, verified+earlier.Verified
			for i := range earlier.Runs {
				earlier.Runs[i].Verified = 0
			}
		}
		merged := report.Merge(tfwitnessVersion(), reports)
		merged.Verified, merged.Runs[0].Verified = verified, verified
		var text bytes.Buffer
		if err := report.WriteJSON(&text, merged); err != nil {
			return nil, err
		}
		return text.Bytes(), file.write(merged)
	})
}

// acceptanceTestCommand is the command that a report names for all the steps of a package's acceptance tests.
const acceptanceTestCommand = "go test"

// fileOfFindingsSoFar returns the path of the file that collects the findings for one report. A later `go test` gets
// another file, and so starts its report afresh.
func (t *acceptanceTest) fileOfFindingsSoFar(reportPath string) (string, error) {
	// `go test` builds the tests of all packages in one folder, as in go-build123/b001/provider.test, and deletes that
	// folder when it ends.
	if buildDir := filepath.Dir(filepath.Dir(t.program)); strings.HasPrefix(filepath.Base(buildDir), "go-build") {
		return filepath.Join(buildDir, fmt.Sprintf("tfwitness-%x.json", sha256.Sum256([]byte(reportPath)))), nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "tfwitness", "acceptance-tests")
	name := fmt.Sprintf("%x.json", sha256.Sum256(fmt.Append(nil, reportPath, t.program, os.Getppid())))
	return filepath.Join(dir, name), os.MkdirAll(dir, 0o700)
}
