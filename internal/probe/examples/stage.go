package examples

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/base/filelock"
	"github.com/tfwitness/tfwitness/internal/finding/repo"
	"github.com/tfwitness/tfwitness/internal/provider/install"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

// setUpFile is the name of the file that holds the blocks which an example lacks.
const setUpFile = "added_by_tfwitness.tf"

// Stager makes examples into root modules, in a folder of its own, so that nothing is written into the user's folders.
type Stager struct {
	// Dir is the folder for the root modules. An example gets the same path there in every run, so that a later run finds
	// the record of the objects that a killed one left behind.
	Dir string
	// PluginCache is a folder in which the examples share the providers that init downloads.
	PluginCache string
	Engine      engine.Engine
	Env         environ.Environ
	// Stderr receives the errors of init.
	Stderr io.Writer
}

// Stage returns a folder in which the example can be planned, and a function that removes the folder again. An example in
// which the user has run init is used where it is.
func (s Stager) Stage(ctx context.Context, example *Example) (dir string, remove func(), err error) {
	if _, err := os.Stat(filepath.Join(example.Dir, ".terraform")); err == nil {
		return example.Dir, func() {}, nil
	}
	original, err := filepath.Abs(example.Dir)
	if err != nil {
		return "", nil, err
	}
	stage := filepath.Join(s.Dir, fmt.Sprintf("%x", sha256.Sum256([]byte(original)))[:16])
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return "", nil, err
	}
	unlock, err := filelock.Acquire(stage + ".lock")
	if err != nil {
		return "", nil, fmt.Errorf("another probe may be working on this example: %w", err)
	}
	remove = func() {
		_ = os.RemoveAll(stage)
		unlock()
	}
	if dir, err = linkExampleAndItsSurroundings(original, stage); err == nil {
		err = s.completeAndInitialize(ctx, example, dir)
	}
	if err != nil {
		remove()
		return "", nil, err
	}
	return dir, remove, nil
}

// linkExampleAndItsSurroundings recreates the folders from the top of the repository down to the example, and fills them
// with symbolic links to the originals. A relative path such as ../../modules/network then leads where it did.
func linkExampleAndItsSurroundings(example, stage string) (string, error) {
	if err := os.RemoveAll(stage); err != nil {
		return "", err
	}
	original := repo.LocateRootModule(example).Top
	relative, _ := repo.RelativePathWithin(original, example)
	steps := strings.FieldsFunc(strings.TrimPrefix(relative+"/", "./"), func(r rune) bool { return r == '/' })
	for _, next := range append(steps, "") {
		entries, err := os.ReadDir(original)
		err = errors.Join(err, os.Mkdir(stage, 0o700))
		for _, entry := range entries {
			from, to := filepath.Join(original, entry.Name()), filepath.Join(stage, entry.Name())
			switch entry.Name() {
			case next, setUpFile:
			case install.LockFile:
				// init may update the lock file, so it gets a copy.
				text, readErr := os.ReadFile(from)
				err = errors.Join(err, readErr, os.WriteFile(to, text, 0o600))
			default:
				err = errors.Join(err, os.Symlink(from, to))
			}
		}
		if err != nil {
			return "", err
		}
		original, stage = filepath.Join(original, next), filepath.Join(stage, next)
	}
	return stage, nil
}

func (s Stager) completeAndInitialize(ctx context.Context, example *Example, dir string) error {
	working, _ := os.Getwd()
	builds, err := install.ProvidersInDevOverrides(example.dialect, s.Env, working, dir)
	if err != nil {
		return err
	}
	if source := example.sourceOfMissingSetUp(builds); source != "" {
		if err := os.WriteFile(filepath.Join(dir, setUpFile), []byte(source+"\n"), 0o600); err != nil {
			return err
		}
	}
	command := exec.CommandContext(ctx, s.Engine.Path, "-chdir="+dir, "init", "-input=false", "-backend=false", "-no-color")
	command.Env, command.Stderr = s.environmentForInit(builds), s.Stderr
	if err := command.Run(); err != nil {
		return fmt.Errorf("`%s init` failed", s.Engine.Name())
	}
	return nil
}

func (s Stager) environmentForInit(builds []install.LockedProvider) environ.Environ {
	env := s.Env
	if env.Get("TF_PLUGIN_CACHE_DIR") == "" {
		env = env.WithVariables("TF_PLUGIN_CACHE_DIR="+s.PluginCache, "TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE=1")
	}
	if len(builds) == 0 {
		return env
	}
	// init would look for a development build in a registry, where it may not be published. It skips a provider that is said
	// to be running, and never connects to it.
	entries := map[string]json.RawMessage{}
	for _, build := range builds {
		entries[build.Source] = fmt.Appendf(nil, `{"Protocol":"grpc","Pid":%d,"Test":true,"Addr":{"Network":"unix","String":%q}}`, os.Getpid(), os.DevNull)
	}
	encoded, _ := json.Marshal(entries) // Marshalling cannot fail: each entry is valid JSON.
	return env.WithVariables(engine.ReattachVariable + "=" + string(encoded))
}
