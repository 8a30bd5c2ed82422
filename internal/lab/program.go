package lab

import (
	"errors"
	"fmt"
	"path/filepath"
)

// InstallableProgram names an external program, such as Terraform or Vault, that tests install at a pinned version.
type InstallableProgram string

// These are the versions of OpenTofu and Terraform that tests can install.
const (
	Tofu         InstallableProgram = "tofu"
	Tofu19       InstallableProgram = "tofu-1.9"
	Terraform    InstallableProgram = "terraform"
	Terraform15  InstallableProgram = "terraform-1.5"
	Terraform13  InstallableProgram = "terraform-1.3"
	Terraform012 InstallableProgram = "terraform-0.12"
)

// These are the other tools and servers that tests can install, besides Terraform and OpenTofu.
const (
	Actionlint    InstallableProgram = "actionlint"
	GolangciLint  InstallableProgram = "golangci-lint"
	Terragrunt    InstallableProgram = "terragrunt"
	KubeAPIServer InstallableProgram = "kube-apiserver"
	Consul        InstallableProgram = "consul"
	Moto          InstallableProgram = "moto"
	Nomad         InstallableProgram = "nomad"
	PostgreSQL    InstallableProgram = "postgresql"
	Vault         InstallableProgram = "vault"
)

var pins = map[InstallableProgram]struct {
	executable string
	specs      []string
}{
	Tofu:          {"tofu", []string{"opentofu=1.11.5"}},
	Tofu19:        {"tofu", []string{"opentofu=1.9.1"}},
	Terraform:     {"terraform", []string{"terraform=1.15.5"}},
	Terraform15:   {"terraform", []string{"terraform=1.5.7"}},
	Terraform13:   {"terraform", []string{"terraform=1.3.9"}},
	Terraform012:  {"terraform", []string{"terraform=0.12.31"}},
	Actionlint:    {"actionlint", []string{"--no-deps", "actionlint=1.7.12"}},
	GolangciLint:  {"golangci-lint", []string{"--no-deps", "golangci-lint=2.12.2"}},
	Terragrunt:    {"terragrunt", []string{"--no-deps", "terragrunt=1.0.6"}},
	KubeAPIServer: {"kube-apiserver", []string{"kubernetes-server=1.34.3", "etcd=3.4.16"}},
	Consul:        {"consul", []string{"consul=1.7.3"}},
	Moto:          {"moto_server", []string{"moto=5.1.22", "flask", "flask-cors"}},
	Nomad:         {"nomad", []string{"nomad=1.6.3"}},
	PostgreSQL:    {"postgres", []string{"postgresql=18.6"}},
	Vault:         {"vault", []string{"vault=1.21.4"}},
}

// InstallAndReturnPath installs the program if need be, and returns the path of its executable.
func (p InstallableProgram) InstallAndReturnPath() (string, error) {
	pin, known := pins[p]
	if !known {
		return "", fmt.Errorf("the lab has no program %q", p)
	}
	prefix, err := installCondaEnvironment(string(p), pin.specs...)
	if err != nil {
		return "", err
	}
	return filepath.Join(prefix, "bin", pin.executable), nil
}

// DefaultTerraformOrTofuPath returns the path of OpenTofu or Terraform, for tests that work with either. It prefers one
// that is on PATH, and otherwise installs the pinned version of OpenTofu. In CI it always uses the pinned version.
func DefaultTerraformOrTofuPath() (string, error) {
	if path, found := findFirstExecutableOnPATH("tofu", "terraform"); found && !inCI() && !isShort() {
		return path, nil
	}
	path, err := Tofu.InstallAndReturnPath()
	if errors.Is(err, ErrNoInstaller) {
		// Do not return ErrNoInstaller, because tests skip themselves on that error. With neither Terraform nor
		// OpenTofu available, the test suite would then pass without having tested anything.
		return "", errors.New("install OpenTofu or Terraform, or else micromamba, mamba or conda to have OpenTofu fetched for you")
	}
	return path, err
}
