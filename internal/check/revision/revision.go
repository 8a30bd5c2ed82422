// Package revision copies the files of a Git revision into a temporary folder. It only reads the
// repository, so the work tree and the index stay as they are, and no hook or filter runs.
//
// It imports no other package of this project.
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
)

// Copy is a revision's files on disk.
type Copy struct {
	// Top is the top folder of the repository's work tree.
	Top string

	dir string
}

// Export copies the revision ref of the repository that holds dir. Call Remove when done.
func Export(ctx context.Context, dir, ref string) (*Copy, error) {
	top, err := Top(ctx, dir)
	if err != nil {
		return nil, err
	}
	commit, err := git(ctx, top, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return nil, fmt.Errorf("the repository at %s has no commit %q; in a shallow clone, fetch it first", top, ref)
	}
	listing, err := git(ctx, top, "ls-tree", "-r", "-l", "-z", "--full-tree", commit)
	if err != nil {
		return nil, err
	}
	copied := &Copy{Top: top}
	if copied.dir, err = os.MkdirTemp("", "tfwitness-since-"); err != nil {
		return nil, err
	}
	if err := copied.write(ctx, wantedFiles(listing)); err != nil {
		copied.Remove()
		return nil, fmt.Errorf("cannot copy %s: %w", ref, err)
	}
	return copied, nil
}

// Top returns the top folder of the work tree that holds dir.
func Top(ctx context.Context, dir string) (string, error) {
	top, err := git(ctx, dir, "rev-parse", "--show-toplevel")
	if err != nil {
		return "", fmt.Errorf("%s is not in a Git repository: %w", dir, err)
	}
	return filepath.EvalSymlinks(top)
}

// Path returns where the copy has what the work tree has at a physical path.
func (c *Copy) Path(inWorkTree string) (string, error) {
	relative, err := filepath.Rel(c.Top, inWorkTree)
	return filepath.Join(c.dir, relative), err
}

// Remove deletes the copy.
func (c *Copy) Remove() { _ = os.RemoveAll(c.dir) }

func git(ctx context.Context, dir string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil && stderr.Len() > 0 {
		return "", errors.New(strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSuffix(string(output), "\n"), err
}

type file struct {
	object, name string
	size         int64
	isLink       bool
}

// maxOtherFile is the size past which the evaluator does not read a file, unless it is configuration.
const maxOtherFile = 1 << 20

var configuration = regexp.MustCompile(`\.(tf|tofu|tfvars)(\.json)?$`)

// wantedFiles parses the output of ls-tree. It leaves out submodules, and large files that nothing will read.
func wantedFiles(listing string) []file {
	var files []file
	for entry := range strings.SplitSeq(listing, "\x00") {
		description, name, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(description) // mode, type, object, size
		if len(fields) != 4 || fields[1] != "blob" {
			continue
		}
		size, err := strconv.ParseInt(fields[3], 10, 64)
		if err == nil && (size <= maxOtherFile || configuration.MatchString(name)) {
			files = append(files, file{object: fields[2], name: name, size: size, isLink: fields[0] == "120000"})
		}
	}
	return files
}

func (c *Copy) write(ctx context.Context, files []file) error {
	// Writing through a Root keeps every file inside the copy, whatever links the revision has.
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
	command := exec.CommandContext(ctx, "git", "-C", c.Top, "cat-file", "--batch")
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
		if err := writeFile(root, wanted, contents); err != nil {
			cancel()
			_ = command.Wait()
			return err
		}
	}
	return command.Wait()
}

// writeFile reads one answer of cat-file: a header line, the content, and a line break.
func writeFile(root *os.Root, wanted file, contents *bufio.Reader) error {
	if header, err := contents.ReadString('\n'); err != nil || !strings.Contains(header, " blob ") {
		return fmt.Errorf("the repository lacks the content of %s", wanted.name)
	}
	content := make([]byte, wanted.size+1)
	if _, err := io.ReadFull(contents, content); err != nil {
		return err
	}
	if err := root.MkdirAll(path.Dir(wanted.name), 0o700); err != nil {
		return err
	}
	if wanted.isLink {
		return root.Symlink(string(content[:wanted.size]), wanted.name)
	}
	return root.WriteFile(wanted.name, content[:wanted.size], 0o600)
}
