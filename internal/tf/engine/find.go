package engine

import (
	"bytes"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// The engines' usual names.
const (
	Tofu      = "tofu"
	Terraform = "terraform"
)

const ownModule = "github.com/tfwitness/tfwitness"

// Engine is a tofu or terraform program.
type Engine struct {
	// Path is absolute.
	Path string
}

// Find picks the engine: the one asked for by name or path, else the one that initialised the
// folder, else the one on PATH. It never picks tfwitness itself.
func Find(name string, invocation Invocation) (Engine, error) {
	if name != "" {
		return lookUp(name)
	}
	names := []string{Tofu, Terraform}
	if initialisedBy(invocation) == Terraform {
		names = []string{Terraform, Tofu}
	}
	for _, name := range names {
		if engine, err := lookUp(name); err == nil {
			return engine, nil
		}
	}
	return Engine{}, errors.New("neither tofu nor terraform is on PATH; install one, or name it with --engine")
}

func lookUp(name string) (Engine, error) {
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

// isTfwitness catches a link to this program, and a copy of any version of it.
func isTfwitness(path string) bool {
	info, err := buildinfo.ReadFile(path)
	return err == nil && info.Main.Path == ownModule
}

// initialisedBy goes by the lock file, whose opening comment names the program that wrote it.
func initialisedBy(invocation Invocation) string {
	lock, _ := textfile.ReadRegular(filepath.Join(invocation.Root, ".terraform.lock.hcl"), config.MaxFileSize>>20)
	switch {
	case bytes.Contains(lock, []byte(`"tofu init"`)), bytes.Contains(lock, []byte(`"registry.opentofu.org/`)):
		return Tofu
	case bytes.Contains(lock, []byte(`"terraform init"`)), bytes.Contains(lock, []byte(`"registry.terraform.io/`)):
		return Terraform
	default:
		return ""
	}
}

// Name is "tofu" or "terraform". A program that is a script or a version manager goes by its file name.
func (e Engine) Name() string {
	module := goModuleOfBinary(e.Path)
	if strings.HasSuffix(module, "/opentofu") || !strings.HasSuffix(module, "/terraform") && strings.Contains(filepath.Base(e.Path), Tofu) {
		return Tofu
	}
	return Terraform
}

// Dialect is the engine's reading of the language.
func (e Engine) Dialect() config.Dialect { return DialectOf(e.Name()) }

// DialectOf takes an engine's name, in any case. Any name but Terraform's gives OpenTofu's dialect.
func DialectOf(name string) config.Dialect {
	if strings.EqualFold(name, Terraform) {
		return config.Terraform
	}
	return config.OpenTofu
}

// IsWrapper reports whether the program is not an engine itself, but a script, a version manager
// or anything else that starts one.
func (e Engine) IsWrapper() bool {
	module := goModuleOfBinary(e.Path)
	return !strings.HasSuffix(module, "/opentofu") && !strings.HasSuffix(module, "/terraform")
}
