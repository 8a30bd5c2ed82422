// Package lab installs and starts real copies of Terraform, OpenTofu, providers and API servers, for use in tests,
// benchmarks and the demo.
//
// Programs are downloaded from conda-forge once, into $TFWITNESS_LAB (default ~/.cache/tfwitness-lab). Anything that
// depends on this repository's source, including the provider mirror, goes into the repository's bin folder. Any number
// of goroutines and processes may use this package at once.
//
// This package imports none of the packages that make up the tfwitness program, and none of them imports it.
package lab

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// ErrNoInstaller means that a conda package is needed, but none of micromamba, mamba and conda is on PATH.
var ErrNoInstaller = errors.New("install micromamba, mamba or conda")

// ErrShort is returned under `go test -short`, because this package then installs, builds and starts nothing.
var ErrShort = errors.New("the lab is closed under -short")

// ErrorAllowsSkippingTest reports whether a test may be skipped because of err: under -short, or when no conda installer is
// present. In CI a missing installer fails the test.
func ErrorAllowsSkippingTest(err error) bool {
	lacksInstallerLocally := errors.Is(err, ErrNoInstaller) && !inCI()
	return errors.Is(err, ErrShort) || lacksInstallerLocally
}

// isShort reports whether `go test -short` is running. It does not use testing.Short, which panics in the demo and
// the benchmarks because they are not tests.
var isShort = func() bool {
	short := flag.Lookup("test.short")
	return short != nil && short.Value.String() == "true"
}

func inCI() bool { return os.Getenv("CI") == "true" }

// Root returns the absolute path of the top folder of the tfwitness repository, which holds go.mod.
var Root = sync.OnceValues(func() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("find the checkout: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(goMod))), nil
})

// Tfwitness builds the tfwitness binary and returns its path. Its folder holds no other program, so it can be put
// on PATH.
var Tfwitness = sync.OnceValues(func() (string, error) {
	return buildGoPackage("./cmd/tfwitness", filepath.Join("product", "tfwitness"))
})

// buildGoPackage compiles a Go package of this repository, and returns the path of the executable. output is that path
// relative to the repository's bin folder.
func buildGoPackage(pkg, output string, flags ...string) (string, error) {
	if isShort() {
		return "", ErrShort
	}
	root, err := Root()
	if err != nil {
		return "", err
	}
	output = filepath.Join(root, "bin", output)
	// Pass -buildvcs=false, so that the binary does not embed the Git revision. Otherwise a new commit would change a
	// provider's checksum while a test is using that provider.
	args := append([]string{"build", "-C", root, "-buildvcs=false", "-o", output}, flags...)
	return output, withFileLock(filepath.Dir(output)+".lock", func() error {
		return runCommandWithOutputInError(exec.Command("go", append(args, pkg)...))
	})
}

func withFileLock(lockFile string, work func() error) error {
	if err := os.MkdirAll(filepath.Dir(lockFile), 0o755); err != nil {
		return err
	}
	unlock, err := lockedfile.MutexAt(lockFile).Lock()
	if err != nil {
		return err
	}
	defer unlock()
	return work()
}

func runCommandWithOutputInError(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
