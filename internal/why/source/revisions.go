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
	// MaxRevisions is how many of the commits that changed the configuration are looked at.
	MaxRevisions = 50
	// maxBranches is how many of the branches that are not merged are looked at.
	maxBranches = 20
)

// Revisions gives the earlier versions of a project that Git holds. Each is read only when it is first needed.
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
	// Version returns the configuration of the commit, with the objects that the state holds. It returns nil if the
	// commit does not have the root module, or if that cannot be read.
	Version func() *Version
}

// Name is what a message calls the revision.
func (r *Revision) Name() string { return r.commit.Name }

// IsUnreadable reports whether the repository lacks some file of the revision, as a partial clone may.
func (r *Revision) IsUnreadable() bool { return r.commit.IsIncomplete }

// OpenRevisions reads the repository around the project. since may be empty. Outside a repository there are no
// revisions, which is an error only if since names one. Call Close when done.
func OpenRevisions(ctx context.Context, project *Project, today *Version, since string) (*Revisions, error) {
	none := func() []*Revision { return nil }
	r := &Revisions{project: project, today: today, ancestors: none, branches: none, isShallow: func() bool { return true }}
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

// Close ends the reading of the repository.
func (r *Revisions) Close() {
	if r.repository != nil {
		r.repository.Close()
	}
}

// Ancestors returns HEAD and then the earlier commits that changed the configuration, the newest first.
func (r *Revisions) Ancestors() []*Revision { return r.ancestors() }

// Branches returns the tips of the branches that HEAD does not contain. Somebody may have applied one of them.
func (r *Revisions) Branches() []*Revision { return r.branches() }

// IsShallow reports whether older commits are missing, so that nothing follows from not finding a value.
func (r *Revisions) IsShallow() bool { return r.isShallow() }

// IsCommitted reports whether HEAD has a file, given its name relative to the root module or its absolute path.
func (r *Revisions) IsCommitted(name string) bool {
	if r.head == nil {
		return false
	}
	_, exists := r.head.commit.ReadFile(r.project.inWorkTree(name))
	return exists
}

// inWorkTree returns the absolute path at which the repository has a file of the project.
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
	// The newest of these commits has the same configuration as HEAD.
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

// commitFiles gives the loader the files of a commit, by their names relative to the root module.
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
		// No revision has this file, as with one that Git ignores or that init downloaded.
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

// assignmentsIn returns the values that the root variables had in a commit. Whatever no revision holds, such as a
// -var option or a variable file that Git ignores, is taken to have been as it is today.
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
