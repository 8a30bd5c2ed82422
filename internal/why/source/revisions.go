package source

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/provider/install"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/revision"
)

const (
	// MaxRevisions limits how many Git commits are examined. Only commits that changed the configuration count.
	MaxRevisions = 50
	// maxBranches limits how many unmerged Git branches are examined.
	maxBranches = 20
)

// Revisions gives access to the earlier versions of a configuration in Git. Each version is loaded on first use.
type Revisions struct {
	// Since is the revision that the user named as the one that was last applied. It may be nil.
	Since *Revision

	project    *Project
	today      *Version
	repository *revision.Repository
	head       *Revision
	ancestors  func() []*Revision
	branches   func() []*Revision
	isShallow  func() bool
}

// Revision is one commit of the project's repository.
type Revision struct {
	commit *revision.Commit
	// Version returns the commit's configuration, evaluated with the resource values in the state. It returns nil if
	// the commit lacks the root module, or if the module cannot be loaded.
	Version func() *Version
}

// Name returns the name by which messages to the user refer to the revision.
func (r *Revision) Name() string { return r.commit.Name }

// IsUnreadable reports whether the repository lacks some file of the revision, as a partial clone may.
func (r *Revision) IsUnreadable() bool { return r.commit.IsIncomplete }

// OpenRevisions opens the Git repository that contains the root module. since is the revision named with --since, or
// "". If there is no repository, the result has no revisions, and that is an error only if since is set. Call
// Close when done.
func OpenRevisions(ctx context.Context, project *Project, current *Version, since string) (*Revisions, error) {
	none := func() []*Revision { return nil }
	r := &Revisions{project: project, today: current, ancestors: none, branches: none, isShallow: func() bool { return true }}
	repository, err := revision.Open(ctx, project.Home)
	if err != nil {
		if since == "" {
			return r, nil
		}
		return r, err
	}
	r.repository = repository
	if head, err := repository.Resolve(ctx, "HEAD"); err == nil {
		r.head = r.newRevision(head)
		r.ancestors = sync.OnceValue(func() []*Revision { return r.listAncestors(ctx) })
		r.branches = sync.OnceValue(func() []*Revision { return r.newRevisions(repository.UnmergedBranches(ctx, maxBranches)) })
		r.isShallow = sync.OnceValue(func() bool { return repository.IsShallow(ctx) })
	}
	if since != "" {
		commit, err := repository.Resolve(ctx, since)
		if err != nil {
			return r, err
		}
		r.Since = r.newRevision(commit)
	}
	return r, nil
}

// Close releases the Git repository, if one was opened.
func (r *Revisions) Close() {
	if r.repository != nil {
		r.repository.Close()
	}
}

// Ancestors returns HEAD and then the earlier commits that changed the configuration, the newest first.
func (r *Revisions) Ancestors() []*Revision { return r.ancestors() }

// Branches returns the tips of the branches that HEAD does not contain. Somebody may have applied one of them.
func (r *Revisions) Branches() []*Revision { return r.branches() }

// IsShallow reports whether older commits are missing, as in a shallow clone. Failing to find a value in the commits
// then does not prove that it was never configured.
func (r *Revisions) IsShallow() bool { return r.isShallow() }

// IsCommitted reports whether HEAD has a file, given its name relative to the root module or its absolute path.
func (r *Revisions) IsCommitted(name string) bool {
	if r.head == nil {
		return false
	}
	_, exists := r.head.commit.ReadFile(r.project.inWorkTree(name))
	return exists
}

// inWorkTree returns the absolute path of a file in the Git work tree. name is either absolute or relative to
// the root module.
func (p *Project) inWorkTree(name string) string {
	if relative, err := filepath.Rel(p.Root, name); err == nil && filepath.IsAbs(name) && filepath.IsLocal(relative) {
		name = relative
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.Home, filepath.FromSlash(name))
}

func (r *Revisions) listAncestors(ctx context.Context) []*Revision {
	var paths []string
	downloads := r.project.Tree.CallsByDownloadedFolder()
	for module := range r.project.Tree.Root.All() {
		if downloads[module.Dir] == nil {
			paths = append(paths, r.project.inWorkTree(module.Dir))
		}
	}
	for _, name := range r.project.NamedVariableFiles {
		paths = append(paths, r.project.inWorkTree(name))
	}
	slices.Sort(paths)
	commits := r.repository.Log(ctx, MaxRevisions, slices.Compact(paths))
	// Skip the first commit of the log, because it has the same configuration as HEAD.
	return append([]*Revision{r.head}, r.newRevisions(commits[min(1, len(commits)):])...)
}

func (r *Revisions) newRevisions(commits []*revision.Commit) []*Revision {
	revisions := make([]*Revision, len(commits))
	for i, commit := range commits {
		revisions[i] = r.newRevision(commit)
	}
	return revisions
}

func (r *Revisions) newRevision(commit *revision.Commit) *Revision {
	return &Revision{commit: commit, Version: sync.OnceValue(func() *Version { return r.load(commit) })}
}

// commitFiles lets the configuration loader read files from a Git commit. File names are relative to the root module.
type commitFiles struct {
	project *Project
	commit  *revision.Commit
}

func (f commitFiles) ReadDir(dir string) ([]string, bool) {
	return f.commit.ReadDir(f.project.inWorkTree(dir))
}

func (f commitFiles) ReadFile(name string) ([]byte, bool) {
	return f.commit.ReadFile(f.project.inWorkTree(name))
}

func (r *Revisions) load(commit *revision.Commit) *Version {
	files := commitFiles{r.project, commit}
	tree, diags := r.project.Tree.LoadEarlier(files, r.project.Dialect)
	diags = slices.DeleteFunc(diags, func(diag *hcl.Diagnostic) bool { return diag.Summary == config.SummaryNotInstalled })
	if diags.HasErrors() {
		return nil
	}
	version := &Version{Name: commit.Name, Tree: tree, Assignments: r.assignmentsIn(files), ProviderVersions: map[string]string{}}
	version.ReadFile = func(name string) ([]byte, bool) {
		if content, exists := files.ReadFile(name); exists || r.IsCommitted(name) {
			return content, exists
		}
		// The file is not in Git, for example because it is ignored or was downloaded by `terraform init`. Use
		// its current content.
		return r.today.ReadFile(name)
	}
	if lock, exists := files.ReadFile(install.LockFile); exists {
		version.ProviderVersions = ProviderVersionsIn(lock)
	}
	version.start(r.project, newObjects(r.project.Plan, storedObject), pastResults)
	return version
}

// ProviderVersionsIn returns the version of each provider in the text of a lock file, by its source address.
func ProviderVersionsIn(lockFile []byte) map[string]string {
	versions := map[string]string{}
	locked, _ := install.ParseLock(lockFile)
	for _, provider := range locked {
		versions[provider.Source] = provider.Version
	}
	return versions
}

// assignmentsIn returns the values that the root module's variables had in a commit. A value that Git does not track,
// such as one from a -var option or an ignored variable file, is assumed to have been the same as now.
func (r *Revisions) assignmentsIn(files commitFiles) map[string]Assignment {
	assignments := map[string]Assignment{}
	names, _ := files.ReadDir(".")
	for _, name := range slices.Concat(config.AutomaticAmong(names), r.project.NamedVariableFiles) {
		content, _ := files.ReadFile(name)
		file, _ := config.ParseText(path.Clean(filepath.ToSlash(name)), content)
		attributes, _ := file.Body.JustAttributes()
		for variable, attribute := range attributes {
			value, _ := attribute.Expr.Value(nil)
			assignments[variable] = Assignment{Value: value, Attribute: attribute}
		}
	}
	isCommitted := map[string]bool{}
	for variable, today := range r.today.Assignments {
		if today.Attribute == nil {
			assignments[variable] = today
			continue
		}
		file := today.Attribute.Range.Filename
		if _, isKnown := isCommitted[file]; !isKnown {
			isCommitted[file] = r.IsCommitted(file)
		}
		if !isCommitted[file] {
			assignments[variable] = today
		}
	}
	return assignments
}
