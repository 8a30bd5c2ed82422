package lab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// installCondaEnvironment returns the folder of the conda environment with the given name. If the environment does not
// exist yet, it first creates it and installs the given packages from conda-forge.
func installCondaEnvironment(name string, packageSpecs ...string) (string, error) {
	if isShort() {
		return "", ErrShort
	}
	home, err := testToolsInstallDir()
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(home, "packages", name)
	marker := filepath.Join(prefix, ".installed")
	if exists(marker) {
		return prefix, nil
	}
	installer, found := findFirstExecutableOnPATH("micromamba", "mamba", "conda")
	if !found {
		return "", fmt.Errorf("to get %s from conda-forge, %w", name, ErrNoInstaller)
	}
	// Take one lock for the installation of any conda environment, because all installations share conda's
	// package cache.
	return prefix, withFileLock(filepath.Join(home, "install.lock"), func() error {
		if exists(marker) {
			return nil
		}
		fmt.Fprintf(os.Stderr, "lab: installing %s from conda-forge\n", name)
		if err := os.RemoveAll(prefix); err != nil {
			return err
		}
		args := []string{"create", "--quiet", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}
		if err := runCommandWithOutputInError(exec.Command(installer, append(args, packageSpecs...)...)); err != nil {
			return err
		}
		return os.WriteFile(marker, nil, 0o644)
	})
}

func testToolsInstallDir() (string, error) {
	if dir := os.Getenv("TFWITNESS_LAB"); dir != "" {
		return filepath.Abs(dir)
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".cache", "tfwitness-lab"), err
}

func findFirstExecutableOnPATH(names ...string) (string, bool) {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, true
		}
	}
	return "", false
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
