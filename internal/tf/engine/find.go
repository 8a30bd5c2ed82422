package engine

import (
	"bytes"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// The usual executable names of OpenTofu and Terraform.
const (
	Tofu      = "tofu"
	Terraform = "terraform"
)

const ownModule = "github.com/tfwitness/tfwitness"

// Engine is a tofu or terraform program.
type Engine struct {
	// Path is the absolute path of the executable.
	Path string
	// hiddenErrors, if not nil, makes the method Run start tofu or terraform without access to the user's terminal. The
	// program then gets no standard input, its standard output is discarded, and its standard error is written
	// to hiddenErrors.
	hiddenErrors io.Writer
}

// Find chooses the tofu or terraform executable to run. If name is set, it is the program's name or path. Otherwise
// Find searches PATH, and prefers the program that ran `init` in the root module. It never chooses tfwitness itself.
func Find(name string, invocation Invocation) (Engine, error) {
	if name != "" {
		return findEngineByName(name)
	}
	names := []string{Tofu, Terraform}
	if wasInitialisedByTerraform(invocation) {
		names = []string{Terraform, Tofu}
	}
	for _, name := range names {
		if engine, err := findEngineByName(name); err == nil {
			return engine, nil
		}
	}
	return Engine{}, errors.New("neither tofu nor terraform is on PATH; install one, or name it with --engine")
}

func findEngineByName(name string) (Engine, error) {
	if filepath.Base(name) != name {
		path, err := exec.LookPath(name)
		if err != nil {
			return Engine{}, fmt.Errorf("cannot run the engine %s: %w", name, errors.Unwrap(err))
		}
		if isTfwitness(path) {
			return Engine{}, fmt.Errorf("the engine %s is tfwitness itself; name tofu or terraform", name)
		}
		path, err = filepath.Abs(path)
		return Engine{Path: path}, err
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && !isTfwitness(path) {
			return Engine{Path: path}, nil
		}
	}
	return Engine{}, fmt.Errorf("the engine %s is not on PATH; install it, or name another with --engine", name)
}

// isTfwitness reports whether the executable at path is tfwitness, of any version. Users may install it under the
// name terraform or tofu.
func isTfwitness(path string) bool {
	info, err := buildinfo.ReadFile(path)
	return err == nil && info.Main.Path == ownModule
}

// wasInitialisedByTerraform reports whether Terraform, and not OpenTofu, ran `init` in the root module.
// It goes by the lock file's opening comment and registry names.
func wasInitialisedByTerraform(invocation Invocation) bool {
	lock, _ := textfile.ReadRegularFile(filepath.Join(invocation.Root, ".terraform.lock.hcl"), config.MaxFileSize>>20)
	namesTofu := bytes.Contains(lock, []byte(`"tofu init"`)) || bytes.Contains(lock, []byte(`"registry.opentofu.org/`))
	namesTerraform := bytes.Contains(lock, []byte(`"terraform init"`)) || bytes.Contains(lock, []byte(`"registry.terraform.io/`))
	return namesTerraform && !namesTofu
}

// Name returns "tofu" or "terraform". It goes by the executable's Go module, or by the file name if the program is
// a script or a version manager.
func (e Engine) Name() string {
	module := goModuleOfBinary(e.Path)
	isOnlyNamedTofu := !strings.HasSuffix(module, "/terraform") && strings.Contains(filepath.Base(e.Path), Tofu)
	if strings.HasSuffix(module, "/opentofu") || isOnlyNamedTofu {
		return Tofu
	}
	return Terraform
}

// Dialect returns the variant of the configuration language that this program reads: Terraform's or OpenTofu's.
func (e Engine) Dialect() config.Dialect { return DialectOf(e.Name()) }

// DialectOf returns the variant of the configuration language that the named program reads. The name "terraform", in
// upper or lower case, gives Terraform's variant. Any other name gives OpenTofu's.
func DialectOf(name string) config.Dialect {
	if strings.EqualFold(name, Terraform) {
		return config.Terraform
	}
	return config.OpenTofu
}

// IsWrapperProgram reports whether the executable is something other than the real tofu or terraform, such as a script
// or a version manager that starts one of them.
func (e Engine) IsWrapperProgram() bool {
	module := goModuleOfBinary(e.Path)
	return !strings.HasSuffix(module, "/opentofu") && !strings.HasSuffix(module, "/terraform")
}
