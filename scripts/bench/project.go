package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/lab"
)

// awsProvider needs no account, and has nowhere to connect to but a closed port on loopback.
const awsProvider = `provider "aws" {
  %s
  region                      = %q
  access_key                  = "test"
  secret_key                  = "test"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
  endpoints {
    ec2 = "http://127.0.0.1:1"
    iam = "http://127.0.0.1:1"
    sqs = "http://127.0.0.1:1"
    sts = "http://127.0.0.1:1"
  }
}
`

// bench holds the programs under test, and a folder for its projects.
type bench struct {
	options
	dir               string
	engine, tfwitness string
	env               []string
}

func newBench(o options) (*bench, error) {
	b := &bench{options: o}
	var errs [4]error
	b.engine, errs[0] = lab.Tofu.InstallAndReturnPath()
	b.tfwitness, errs[1] = lab.Tfwitness()
	b.env, errs[2] = lab.TerraformEnvForProviderMirror()
	b.dir, errs[3] = os.MkdirTemp("", "tfwitness-bench-")
	b.env = append(
		os.Environ(),
		append(b.env, "TFWITNESS_ENGINE="+b.engine, "TFWITNESS_CACHE_DIR="+b.cacheDir(), "XDG_STATE_HOME="+filepath.Join(b.dir, "state"))...)
	return b, errors.Join(errs[:]...)
}

func (b *bench) cacheDir() string { return filepath.Join(b.dir, "cache") }

// project is an initialised root module.
type project struct {
	*bench
	root string
}

// newProject writes a root module with the given source and runs `init` in it. provider has the form TYPE@VERSION.
func (b *bench) newProject(name, provider, source string) (project, error) {
	p := project{b, filepath.Join(b.dir, name)}
	kind, version, _ := strings.Cut(provider, "@")
	if source != "" {
		source += fmt.Sprintf("terraform {\n  required_providers {\n    %s = { version = %q }\n  }\n}\n", kind, version)
	}
	if _, err := lab.InstallProviderIntoMirror(provider); err != nil {
		return p, err
	}
	if err := errors.Join(os.MkdirAll(p.root, 0o755), os.WriteFile(filepath.Join(p.root, "bench.tf"), []byte(source), 0o644)); err != nil {
		return p, err
	}
	_, err := measure(p.command(b.engine, "init"), nil)
	return p, err
}

func (p project) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	// Give every run a new CI_JOB_ID, as CI does, to check that this does not defeat the schema cache.
	command.Dir, command.Env = p.root, append(slices.Clip(p.env), "CI_JOB_ID="+rand.Text()[:8])
	return command
}

// timed returns a function that runs a command and returns its duration in seconds. prepare, if set, runs first
// and is not timed. The output must contain want, so that a run which skipped the work cannot pass for a fast one.
func (p project) timed(prepare func() error, want, program string, args ...string) func() (float64, error) {
	return func() (float64, error) {
		if prepare != nil {
			if err := prepare(); err != nil {
				return 0, err
			}
		}
		u, err := p.runExpecting(want, nil, program, args...)
		return u.seconds, err
	}
}

func (p project) runExpecting(want string, sample sampler, program string, args ...string) (usage, error) {
	u, err := measure(p.command(program, args...), sample)
	if err == nil && !strings.Contains(u.output, want) {
		err = fmt.Errorf("%v did not print %q:\n%s", args, want, u.output[max(0, len(u.output)-2000):])
	}
	return u, err
}
