package modsource

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

const (
	// downloadLimit is how long the engine may take to download one module with its children.
	downloadLimit = 2 * time.Minute
	// interruptGrace is how long the engine has to stop its own children, once it is interrupted.
	interruptGrace = 5 * time.Second
	// callName is the name of the one module block in the configuration that is given to the engine.
	callName = "wanted"
)

// Downloader has an engine download modules into a temporary folder. Call Remove when done.
type Downloader struct {
	environ environ.Environ
	dir     string
	done    map[Source]download
}

type download struct {
	dir string
	err error
}

// NewDownloader takes the user's environment, which holds the credentials that init would use.
func NewDownloader(env environ.Environ) *Downloader {
	return &Downloader{environ: forDownload(env), done: map[Source]download{}}
}

// repositoryVariables point Git at one repository, and are set while a hook runs. With them, the
// clone that the engine makes would write to the user's own index.
var repositoryVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE", "GIT_PREFIX",
}

// forDownload keeps the engine away from the user's data folder, workspace, log and repository.
func forDownload(env environ.Environ) environ.Environ {
	kept := env.WithoutFunc(func(name string) bool {
		for _, prefix := range []string{"TF_LOG", "TF_CLI_ARGS", "TF_VAR_", "TF_DATA_DIR", "TF_WORKSPACE"} {
			if strings.HasPrefix(name, prefix) {
				return true
			}
		}
		return slices.Contains(repositoryVariables, name)
	})
	return kept.With("CHECKPOINT_DISABLE=1", "TF_INPUT=0", "GIT_TERMINAL_PROMPT=0")
}

// Download returns the absolute folder of a module. engine is the path of the engine itself. No error quotes the source.
func (d *Downloader) Download(ctx context.Context, engine string, source Source) (string, error) {
	if known, ok := d.done[source]; ok {
		return known.dir, known.err
	}
	dir, err := d.get(ctx, engine, source)
	d.done[source] = download{dir, err}
	return dir, err
}

func (d *Downloader) get(ctx context.Context, engine string, source Source) (string, error) {
	root, err := d.writeCaller(source)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, downloadLimit)
	defer cancel()
	command := exec.CommandContext(ctx, engine, "get")
	command.Dir = root
	command.Env = d.environ
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = interruptGrace
	// The status says little: the engine also fails if the module wants providers from its caller.
	// Its output is not kept, since it quotes the source, which may hold a credential.
	_ = command.Run()
	if ctx.Err() != nil {
		return "", fmt.Errorf("the download did not end within %s", downloadLimit)
	}
	tree, _ := config.LoadDir(root, ".terraform", config.OpenTofu)
	call := tree.Root.Calls[callName]
	if call == nil || call.Child == nil {
		return "", errors.New("the engine could not download it")
	}
	return filepath.Join(root, filepath.FromSlash(call.Child.Dir)), nil
}

// writeCaller returns a new root module that holds nothing but a call of the wanted module.
func (d *Downloader) writeCaller(source Source) (string, error) {
	if d.dir == "" {
		dir, err := os.MkdirTemp("", "tfwitness-modules-")
		if err != nil {
			return "", err
		}
		d.dir = dir
	}
	root, err := os.MkdirTemp(d.dir, "")
	if err != nil {
		return "", err
	}
	file := hclwrite.NewEmptyFile()
	call := file.Body().AppendNewBlock("module", []string{callName}).Body()
	call.SetAttributeValue("source", cty.StringVal(source.Address))
	if source.Version != "" {
		call.SetAttributeValue("version", cty.StringVal(source.Version))
	}
	return root, os.WriteFile(filepath.Join(root, "main.tf"), file.Bytes(), 0o600)
}

// Remove deletes everything that was downloaded.
func (d *Downloader) Remove() {
	if d.dir != "" {
		_ = os.RemoveAll(d.dir)
	}
}
