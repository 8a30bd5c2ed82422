// Package lab gives tests, benchmarks and the demo real engines, providers and servers.
//
// Packages come from conda-forge, once, into $TFWITNESS_LAB (default ~/.cache/tfwitness-lab).
// What depends on this checkout's source, the provider mirror included, goes into its bin folder.
// Any number of goroutines and processes may use the lab at once.
//
// It imports nothing of the product, and the product does not import it.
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

// ErrNoInstaller means that a package is needed and nothing on this machine can install it.
var ErrNoInstaller = errors.New("install micromamba, mamba or conda")

// ErrShort means that the tests run under -short, where the lab installs, builds and starts nothing.
var ErrShort = errors.New("the lab is closed under -short")

// Skippable reports whether a test may be skipped because of err: under -short, or when no conda installer is
// present. In CI a missing installer fails the test.
func Skippable(err error) bool {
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

// Root returns the absolute path of the checkout.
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

// buildGoPackage compiles a package of this checkout to a path under the bin folder.
func buildGoPackage(pkg, output string, flags ...string) (string, error) {
	if isShort() {
		return "", ErrShort
	}
	root, err := Root()
	if err != nil {
		return "", err
	}
	output = filepath.Join(root, "bin", output)
	// Without a VCS stamp, a commit does not change a provider's checksum under a running test.
	args := append([]string{"build", "-C", root, "-buildvcs=false", "-o", output}, flags...)
	return output, withFileLock(filepath.Dir(output)+".lock", func() error {
		return run(exec.Command("go", append(args, pkg)...))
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

func run(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
