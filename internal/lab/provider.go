package lab

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// ownProviders maps the name of each test provider in this repository to the Go package that implements it. Such a
// provider has the source address example.com/tfwitness/NAME.
var ownProviders = map[string]string{
	"demo":   "./examples/demo/provider",
	"legacy": "./e2e/providers/legacy",
	"modern": "./e2e/providers/modern",
	"nomad":  "./e2e/providers/nomad",
}

// providerPaths maps a provider's name to a func() (string, error) that installs the provider once, and returns the
// path of its executable.
var providerPaths sync.Map

// InstallProviderIntoMirror adds a provider to the tests' filesystem mirror, and returns the path of its executable.
// For a provider from conda-forge, name must include the version, as in "aws@4.23.0". A test provider from this
// repository, such as "demo", is built from source, with the version 1.0.0 unless name gives another.
func InstallProviderIntoMirror(name string) (string, error) {
	once, _ := providerPaths.LoadOrStore(name, sync.OnceValues(func() (string, error) {
		kind, version, versioned := strings.Cut(name, "@")
		pkg, own := ownProviders[kind]
		switch {
		case own:
			return buildProvider(pkg, kind, cmp.Or(version, "1.0.0"))
		case versioned:
			return installProviderFromConda(kind, version)
		}
		return "", fmt.Errorf("name provider %q as TYPE@VERSION", name)
	}))
	return once.(func() (string, error))()
}

func buildProvider(goPackage, providerType, version string) (string, error) {
	output := filepath.Join("providers", providerType+"-"+version, "terraform-provider-"+providerType+"_v"+version)
	path, err := buildGoPackage(goPackage, output, "-ldflags=-s -X main.version="+version)
	if err != nil {
		return "", err
	}
	return path, addProviderToFilesystemMirror(path, "example.com/tfwitness/"+providerType, version)
}

func installProviderFromConda(providerType, version string) (string, error) {
	executable := "terraform-provider-" + providerType
	prefix, err := installCondaEnvironment(providerType+"@"+version, "--no-deps", executable+"="+version)
	if err != nil {
		return "", err
	}
	// Newer conda packages keep the executable in a plugins/ tree, and older ones in bin/.
	inMirror, _ := filepath.Glob(filepath.Join(prefix, "plugins/*/*/*/*/*", executable+"*"))
	inBin, _ := filepath.Glob(filepath.Join(prefix, "bin", executable+"*"))
	paths := append(inMirror, inBin...)
	if len(paths) == 0 {
		return "", fmt.Errorf("%s holds no %s", prefix, executable)
	}
	return paths[0], errors.Join(
		addProviderToFilesystemMirror(paths[0], "registry.terraform.io/hashicorp/"+providerType, version),
		addProviderToFilesystemMirror(paths[0], "registry.opentofu.org/hashicorp/"+providerType, version),
	)
}

func addProviderToFilesystemMirror(executable, sourceAddress, version string) error {
	mirror, err := providerMirrorDir()
	if err != nil {
		return err
	}
	link := filepath.Join(mirror, sourceAddress, version, runtime.GOOS+"_"+runtime.GOARCH)
	return withFileLock(mirror+".lock", func() error {
		if target, _ := os.Readlink(link); target == filepath.Dir(executable) {
			return nil
		}
		if err := os.Remove(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(link), 0o755); err != nil {
			return err
		}
		return os.Symlink(filepath.Dir(executable), link)
	})
}

func providerMirrorDir() (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	mirror := filepath.Join(root, "bin", "mirror")
	return mirror, os.MkdirAll(mirror, 0o755)
}

// TerraformEnvForProviderMirror returns environment variables, as KEY=VALUE, that make Terraform install providers only
// from the tests' filesystem mirror. They also switch off update checks and cloud metadata look-ups.
func TerraformEnvForProviderMirror() ([]string, error) {
	mirror, err := providerMirrorDir()
	if err != nil {
		return nil, err
	}
	config := mirror + ".tfrc"
	err = lockedfile.Transform(config, func([]byte) ([]byte, error) {
		return fmt.Appendf(nil, "provider_installation {\n  filesystem_mirror { path = %q }\n}\n", mirror), nil
	})
	return []string{
		"TF_CLI_CONFIG_FILE=" + config,
		"CHECKPOINT_DISABLE=1",
		"AWS_EC2_METADATA_DISABLED=true",
	}, err
}
