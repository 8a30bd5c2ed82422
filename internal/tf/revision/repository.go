package revision

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxBlobMiB is the size of the largest file that is read from a revision.
	maxBlobMiB = 32
	// maxLinks is how many symbolic links are followed on the way to one file.
	maxLinks = 16
)

// Repository reads the files of a Git repository's revisions into memory. It writes nothing to disk,
// since an old revision may hold a secret. It is not safe for concurrent use.
type Repository struct {
	// Top is the top folder of the work tree.
	Top string

	// reader is a running `git cat-file --batch` process. The fields `requests` and `answers` are its standard input
	// and output: for each Git object name that it is sent, it prints that object's content.
	reader   *exec.Cmd
	requests io.WriteCloser
	answers  *bufio.Reader
	// trees caches the entries of each Git tree object that has been read, since commits share most of their trees.
	trees map[string]map[string]treeEntry
}

// treeEntry is a file, a folder or a symbolic link in a tree object.
type treeEntry struct{ mode, object string }

const (
	folderMode = "40000"
	linkMode   = "120000"
)

// Open returns the repository that holds dir. Call Close when done.
func Open(ctx context.Context, dir string) (*Repository, error) {
	top, err := WorkTreeRoot(ctx, dir)
	if err != nil {
		return nil, err
	}
	r := &Repository{Top: top, reader: gitCommand(ctx, top, "cat-file", "--batch"), trees: map[string]map[string]treeEntry{}}
	// Without these variables, Git would download from the remote every file that is missing from a partial clone.
	r.reader.Env = append(r.reader.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none")
	if r.requests, err = r.reader.StdinPipe(); err != nil {
		return nil, err
	}
	output, err := r.reader.StdoutPipe()
	if err != nil {
		return nil, err
	}
	r.answers = bufio.NewReader(output)
	return r, r.reader.Start()
}

// Close ends the Git process that reads the objects.
func (r *Repository) Close() {
	_ = r.requests.Close()
	_, _ = io.Copy(io.Discard, r.answers)
	_ = r.reader.Wait()
}

// Commit is one revision of a repository.
type Commit struct {
	// Name is how messages refer to the commit: a ref such as origin/main, or else its short hash.
	Name string
	// IsIncomplete is set once a file of the commit could not be read, as in a partial clone.
	IsIncomplete bool

	repository *Repository
	hash       string
}

// ResolveRefToCommit returns the commit that a reference such as HEAD or origin/main names.
func (r *Repository) ResolveRefToCommit(ctx context.Context, ref string) (*Commit, error) {
	hash, err := resolveCommit(ctx, r.Top, ref)
	return &Commit{Name: ref, repository: r, hash: hash}, err
}

// CommitsChangingPaths returns up to limit ancestors of HEAD that changed any of the paths, the newest first. The paths
// are absolute.
func (r *Repository) CommitsChangingPaths(ctx context.Context, limit int, paths []string) []*Commit {
	args := []string{"--literal-pathspecs", "log", "--no-show-signature", "--format=%H %h", "--max-count=" + strconv.Itoa(limit), "HEAD", "--"}
	for _, absolute := range paths {
		if inRepository, isInside := r.pathRelativeToWorkTree(absolute); isInside {
			args = append(args, inRepository)
		}
	}
	return r.listCommitsFromGitCommand(ctx, args...)
}

// UnmergedBranches returns the tips of up to limit branches that HEAD does not contain, the newest first.
func (r *Repository) UnmergedBranches(ctx context.Context, limit int) []*Commit {
	return r.listCommitsFromGitCommand(ctx, "for-each-ref", "--no-merged=HEAD", "--sort=-committerdate", "--count="+strconv.Itoa(limit),
		"--format=%(objectname) %(refname:short)", "refs/heads", "refs/remotes")
}

// listCommitsFromGitCommand runs a Git command that prints a commit's hash and a name on each line, and returns those
// commits. If the command fails, it returns none.
func (r *Repository) listCommitsFromGitCommand(ctx context.Context, args ...string) []*Commit {
	listing, _ := runGit(ctx, r.Top, args...)
	var commits []*Commit
	for line := range strings.Lines(listing) {
		hash, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		commits = append(commits, &Commit{Name: name, repository: r, hash: hash})
	}
	return commits
}

// IsShallow reports whether the repository is a shallow clone. It also returns true if Git fails to answer.
func (r *Repository) IsShallow(ctx context.Context) bool {
	answer, _ := runGit(ctx, r.Top, "rev-parse", "--is-shallow-repository")
	return answer != "false"
}

// IsPathInWorkTree reports whether an absolute path lies in the work tree.
func (r *Repository) IsPathInWorkTree(absolutePath string) bool {
	_, isInside := r.pathRelativeToWorkTree(absolutePath)
	return isInside
}

func (r *Repository) pathRelativeToWorkTree(absolutePath string) (inRepository string, isInside bool) {
	relative, err := filepath.Rel(r.Top, absolutePath)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

// ReadDir returns the names of the files that a folder had in this commit. The folder is identified by its absolute
// path in the work tree. exists is false if the commit has no such folder.
func (c *Commit) ReadDir(absolutePath string) (names []string, exists bool) {
	folder, exists := c.findTreeEntry(absolutePath)
	if !exists || folder.mode != folderMode {
		return nil, false
	}
	for name, entry := range c.readTreeEntries(folder.object) {
		if entry.mode != folderMode {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, true
}

// ReadFile returns the content that a file had in this commit. The file is identified by its absolute path in the work
// tree. exists is false if the commit has no such file.
func (c *Commit) ReadFile(absolutePath string) (content []byte, exists bool) {
	file, exists := c.findTreeEntry(absolutePath)
	if !exists || file.mode == folderMode {
		return nil, false
	}
	return c.readGitObject(file.object)
}

// findTreeEntry returns the commit's Git tree entry for a file or folder, which is identified by its absolute path in
// the work tree. It follows symbolic links that stay inside the repository.
func (c *Commit) findTreeEntry(absolutePath string) (entry treeEntry, exists bool) {
	for range maxLinks {
		inRepository, isInside := c.repository.pathRelativeToWorkTree(absolutePath)
		if !isInside {
			return treeEntry{}, false
		}
		entry = treeEntry{mode: folderMode, object: c.hash + "^{tree}"}
		names := strings.Split(inRepository, "/")
		walked := 0
		for inRepository != "." && walked < len(names) && entry.mode == folderMode {
			entry = c.readTreeEntries(entry.object)[names[walked]]
			walked++
		}
		if entry.mode != linkMode {
			return entry, entry.mode != "" && (walked == len(names) || inRepository == ".")
		}
		target, _ := c.readGitObject(entry.object)
		absolutePath = string(target)
		if !filepath.IsAbs(absolutePath) {
			absolutePath = filepath.Join(c.repository.Top, path.Join(names[:walked-1]...), absolutePath)
		}
		absolutePath = filepath.Join(absolutePath, path.Join(names[walked:]...))
	}
	return treeEntry{}, false
}

// readTreeEntries returns the entries of a tree object. Git stores each as "MODE NAME", a zero byte, and a binary hash.
func (c *Commit) readTreeEntries(object string) map[string]treeEntry {
	if entries, isRead := c.repository.trees[object]; isRead {
		return entries
	}
	content, isRead := c.readGitObject(object)
	entries := map[string]treeEntry{}
	hashSize := len(c.hash) / 2
	for {
		header, rest, _ := bytes.Cut(content, []byte{0})
		if len(rest) < hashSize {
			break
		}
		mode, name, _ := strings.Cut(string(header), " ")
		entries[name] = treeEntry{mode: mode, object: hex.EncodeToString(rest[:hashSize])}
		content = rest[hashSize:]
	}
	if isRead {
		c.repository.trees[object] = entries
	}
	return entries
}

func (c *Commit) readGitObject(object string) (content []byte, isRead bool) {
	content, err := c.repository.readObject(object)
	c.IsIncomplete = c.IsIncomplete || err != nil
	return content, err == nil
}

// readObject requests a Git object from the running `git cat-file --batch`, and returns its content. Git replies with a
// header line (hash, type and size), then the content, then a line break.
func (r *Repository) readObject(object string) ([]byte, error) {
	if _, err := io.WriteString(r.requests, object+"\n"); err != nil {
		return nil, err
	}
	header, err := r.answers.ReadString('\n')
	if err != nil {
		return nil, err
	}
	var hash, kind string
	var size int
	if _, err := fmt.Sscan(header, &hash, &kind, &size); err != nil {
		return nil, fmt.Errorf("the repository lacks the object %s", object)
	}
	if size > maxBlobMiB<<20 {
		_, _ = r.answers.Discard(size + 1)
		return nil, fmt.Errorf("the object %s is larger than %d MiB", object, maxBlobMiB)
	}
	content := make([]byte, size+1)
	_, err = io.ReadFull(r.answers, content)
	return content[:size], err
}
