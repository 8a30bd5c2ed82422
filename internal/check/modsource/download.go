package modsource

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

const (
	// downloadLimit is how long Terraform or OpenTofu may take to download one module and its child modules.
	downloadLimit = 2 * time.Minute
	// interruptGrace is how long an interrupted download gets to stop its child processes, such as git, before it
	// is killed.
	interruptGrace = 5 * time.Second
	// callName is the name of the only module block in the temporary configuration that is used to download a
	// module.
	callName = "wanted"
)

// Downloader downloads modules into a temporary folder by running `terraform get` or `tofu get`. Call RemoveDownloads
// when the modules are no longer needed.
type Downloader struct {
	environ environ.Environ
	dir     string
	done    map[Source]downloadResult
}

type downloadResult struct {
	dir string
	err error
}

// NewDownloader returns a Downloader that runs in the user's environment, which holds the credentials that init
// would use.
func NewDownloader(env environ.Environ) *Downloader {
	return &Downloader{environ: downloadEnvironment(env), done: map[Source]downloadResult{}}
}

// repositoryVariables are the environment variables that point Git at one repository. Git sets them while a hook runs.
// If they were passed on to the download, cloning a module would write to the Git index of the user's own repository.
var repositoryVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE", "GIT_PREFIX",
}

// engineVariables matches the environment variables that configure the user's own Terraform runs.
var engineVariables = regexp.MustCompile(`^TF_(LOG|CLI_ARGS|VAR_|DATA_DIR|WORKSPACE)`)

// downloadEnvironment returns the environment for downloading a module. It removes the variables that would make
// the download touch the user's data folder, workspace, log file or Git repository.
func downloadEnvironment(env environ.Environ) environ.Environ {
	kept := env.WithoutVariablesMatching(func(name string) bool {
		return engineVariables.MatchString(name) || slices.Contains(repositoryVariables, name)
	})
	return kept.WithVariables("CHECKPOINT_DISABLE=1", "TF_INPUT=0", "GIT_TERMINAL_PROMPT=0")
}

// Download downloads a module, unless it has done so before, and returns the absolute path of the module's folder.
// terraformBinary is the path of terraform or tofu. Errors never quote the source address, which may hold a credential.
func (d *Downloader) Download(ctx context.Context, terraformBinary string, source Source) (moduleDir string, err error) {
	if known, ok := d.done[source]; ok {
		return known.dir, known.err
	}
	dir, err := d.runTerraformGet(ctx, terraformBinary, source)
	d.done[source] = downloadResult{dir, err}
	return dir, err
}

func (d *Downloader) runTerraformGet(ctx context.Context, terraformBinary string, source Source) (moduleDir string, err error) {
	root, err := d.writeTemporaryRootModuleThatCalls(source)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, downloadLimit)
	defer cancel()
	command := exec.CommandContext(ctx, terraformBinary, "get")
	command.Dir = root
	command.Env = d.environ
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = interruptGrace
	// The exit status is ignored, because `terraform get` also fails after a successful download if the module expects
	// providers from its caller. The output is discarded, because it quotes the source address, which may
	// hold a credential.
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

// writeTemporaryRootModuleThatCalls writes a temporary root module that only calls the wanted module, and
// returns its folder.
func (d *Downloader) writeTemporaryRootModuleThatCalls(source Source) (rootDir string, err error) {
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

// RemoveDownloads deletes everything that was downloaded.
func (d *Downloader) RemoveDownloads() {
	// d.dir is "" if nothing was downloaded. RemoveAll then does nothing.
	_ = os.RemoveAll(d.dir)
}
