// Package revision reads the files of earlier Git revisions, either into memory or into a temporary folder.
// It only reads the repository, so the work tree and the index stay as they are, and no hook or filter runs.
package revision

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/environ"
)

// TempCheckout is a temporary folder that holds the files of one Git revision.
type TempCheckout struct {
	// Top is the top folder of the repository's work tree.
	Top string

	dir string
}

// ExportRevisionToTempFolder copies the files of the Git revision ref into a new temporary folder. dir is any folder
// inside the repository. Call Remove on the result when done.
func ExportRevisionToTempFolder(ctx context.Context, dir, ref string) (*TempCheckout, error) {
	top, err := WorkTreeRoot(ctx, dir)
	if err != nil {
		return nil, err
	}
	commit, err := resolveCommit(ctx, top, ref)
	if err != nil {
		return nil, err
	}
	copied := &TempCheckout{Top: top}
	if copied.dir, err = os.MkdirTemp("", "tfwitness-since-"); err != nil {
		return nil, err
	}
	if err := copied.exportCommit(ctx, ".", commit); err != nil {
		copied.Remove()
		return nil, fmt.Errorf("cannot copy %s: %w", ref, err)
	}
	return copied, nil
}

// exportCommit writes the files of a commit, and of its submodules, into the temporary folder. submodulePath is the
// path of the Git submodule that the commit belongs to, or "." for the main repository.
func (c *TempCheckout) exportCommit(ctx context.Context, submodulePath, commit string) error {
	listing, err := runGit(ctx, filepath.Join(c.Top, submodulePath), "ls-tree", "-r", "-l", "-z", "--full-tree", commit)
	if err != nil {
		return err
	}
	files, submodules := parseLsTreeOutput(listing)
	if err := c.writeFiles(ctx, submodulePath, files); err != nil {
		return err
	}
	for _, submodule := range submodules {
		name := path.Join(submodulePath, submodule.name)
		// Skip a submodule that is not checked out, or whose commit has not been fetched.
		if !c.hasCommit(ctx, name, submodule.object) {
			continue
		}
		if err := c.exportCommit(ctx, name, submodule.object); err != nil {
			return err
		}
	}
	return nil
}

func (c *TempCheckout) hasCommit(ctx context.Context, submodule, commit string) bool {
	dir := filepath.Join(c.Top, submodule)
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
		return false
	}
	_, err := runGit(ctx, dir, "cat-file", "-e", commit+"^{commit}")
	return err == nil
}

// WorkTreeRoot returns the top folder of the work tree that holds dir.
func WorkTreeRoot(ctx context.Context, dir string) (string, error) {
	top, err := runGit(ctx, dir, "rev-parse", "--show-toplevel")
	if err != nil {
		return "", fmt.Errorf("%s is not in a Git repository: %w", dir, err)
	}
	return filepath.EvalSymlinks(top)
}

// PathInCheckout translates a path in the work tree, which must be free of symbolic links, to the same path in the
// temporary folder. The file need not exist. It returns false for a path outside the work tree.
func (c *TempCheckout) PathInCheckout(workTreePath string) (string, bool) {
	relative, err := filepath.Rel(c.Top, workTreePath)
	if err != nil || !filepath.IsLocal(relative) {
		return "", false
	}
	return filepath.Join(c.dir, relative), true
}

// IsGitIgnored reports whether Git ignores a file of the work tree. A tracked file is never ignored.
func (c *TempCheckout) IsGitIgnored(ctx context.Context, workTreePath string) bool {
	_, err := runGit(ctx, filepath.Dir(workTreePath), "check-ignore", "--quiet", "--", "./"+filepath.Base(workTreePath))
	return err == nil
}

// Remove deletes the temporary folder.
func (c *TempCheckout) Remove() { _ = os.RemoveAll(c.dir) }

// gitCommand returns a git command that runs in the repository that contains dir.
//
// Unless GIT_WORK_TREE is set to an absolute path, the command runs without GIT_DIR, GIT_WORK_TREE and GIT_INDEX_FILE.
// The reason is that Git sets GIT_DIR when it runs tfwitness from a hook. With GIT_DIR set and no absolute
// GIT_WORK_TREE, Git would mistake dir for the top of the work tree.
func gitCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...)
	env := environ.Environ(os.Environ()).WithVariables("GIT_OPTIONAL_LOCKS=0")
	if !filepath.IsAbs(env.Get("GIT_WORK_TREE")) {
		env = env.WithoutVariables("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
	}
	command.Env = env
	return command
}

func runGit(ctx context.Context, dir string, args ...string) (string, error) {
	command := gitCommand(ctx, dir, args...)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil && stderr.Len() > 0 {
		return "", errors.New(strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSuffix(string(output), "\n"), err
}

type gitTreeEntry struct {
	object, name string
	size         int64
	isLink       bool
}

// maxOtherFile is the size limit for copying files other than .tf, .tofu and .tfvars. tfwitness's implementation of
// functions such as file() would not read a larger file anyway.
const maxOtherFile = 1 << 20

var configuration = regexp.MustCompile(`\.(tf|tofu|tfvars)(\.json)?$`)

// parseLsTreeOutput parses the output of `git ls-tree -r -l -z`. It leaves out files larger than maxOtherFile, unless
// they are Terraform configuration or variable files.
func parseLsTreeOutput(listing string) (files, submodules []gitTreeEntry) {
	for entry := range strings.SplitSeq(listing, "\x00") {
		description, name, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(description) // The fields are mode, type, object hash and size.
		if len(fields) != 4 {
			continue
		}
		if fields[1] == "commit" {
			submodules = append(submodules, gitTreeEntry{object: fields[2], name: name})
			continue
		}
		size, err := strconv.ParseInt(fields[3], 10, 64)
		if err == nil && (size <= maxOtherFile || configuration.MatchString(name)) {
			files = append(files, gitTreeEntry{object: fields[2], name: name, size: size, isLink: fields[0] == "120000"})
		}
	}
	return files, submodules
}

func (c *TempCheckout) writeFiles(ctx context.Context, submodulePath string, files []gitTreeEntry) error {
	// os.Root keeps every write inside the temporary folder, whatever symbolic links the revision has.
	root, err := os.OpenRoot(c.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var objects strings.Builder
	for _, wanted := range files {
		objects.WriteString(wanted.object + "\n")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	command := gitCommand(ctx, filepath.Join(c.Top, submodulePath), "cat-file", "--batch")
	command.Stdin = strings.NewReader(objects.String())
	output, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	contents := bufio.NewReader(output)
	for _, wanted := range files {
		wanted.name = path.Join(submodulePath, wanted.name)
		if err := c.writeFile(root, wanted, contents); err != nil {
			cancel()
			_ = command.Wait()
			return err
		}
	}
	return command.Wait()
}

// writeFile reads the next file from the output of `git cat-file --batch`, and writes it under root. That output
// is a header line, the content, and a line break.
func (c *TempCheckout) writeFile(root *os.Root, entry gitTreeEntry, catFileOutput *bufio.Reader) error {
	if header, err := catFileOutput.ReadString('\n'); err != nil || !strings.Contains(header, " blob ") {
		return fmt.Errorf("the repository lacks the content of %s", entry.name)
	}
	content := make([]byte, entry.size+1)
	if _, err := io.ReadFull(catFileOutput, content); err != nil {
		return err
	}
	if err := root.MkdirAll(path.Dir(entry.name), 0o700); err != nil {
		return err
	}
	if entry.isLink {
		target := string(content[:entry.size])
		// If a symbolic link has an absolute target inside the work tree, point it at the same path in the temporary
		// folder. The link then leads to the file of the exported Git revision, and not to the current file.
		if inCopy, inWorkTree := c.PathInCheckout(target); inWorkTree {
			target = inCopy
		}
		return root.Symlink(target, entry.name)
	}
	return root.WriteFile(entry.name, content[:entry.size], 0o600)
}

// resolveCommit returns the hash of the commit that ref, such as origin/main, names in the Git repository
// at workTreeRoot.
func resolveCommit(ctx context.Context, workTreeRoot, ref string) (string, error) {
	hash, err := runGit(ctx, workTreeRoot, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("the repository at %s has no commit %q; in a shallow clone, fetch it first", workTreeRoot, ref)
	}
	return hash, nil
}

// CheckCommitExists returns an error unless ref, such as origin/main, names a commit in the Git repository that
// contains dir.
func CheckCommitExists(ctx context.Context, dir, ref string) error {
	top, err := WorkTreeRoot(ctx, dir)
	if err == nil {
		_, err = resolveCommit(ctx, top, ref)
	}
	return err
}
