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

// GitRevisions gives access to the earlier versions of a configuration in Git. Each version is loaded on first use.
type GitRevisions struct {
	// Since is the Git revision that the user named with --since as the last one that was applied. It is nil if the
	// option was not given.
	Since *GitRevision

	project    *RootModuleWithPlan
	today      *EvaluatedConfigVersion
	repository *revision.Repository
	head       *GitRevision
	ancestors  func() []*GitRevision
	branches   func() []*GitRevision
	isShallow  func() bool
}

// GitRevision is one commit of the project's repository.
type GitRevision struct {
	commit *revision.Commit
	// Version returns the commit's configuration, evaluated with the resource values in the state. It returns nil if
	// the commit lacks the root module, or if the module cannot be loaded.
	Version func() *EvaluatedConfigVersion
}

// Name returns the name by which messages to the user refer to the revision.
func (r *GitRevision) Name() string { return r.commit.Name }

// HasMissingFiles reports whether the repository lacks some file of the revision, as a partial clone may.
func (r *GitRevision) HasMissingFiles() bool { return r.commit.IsIncomplete }

// OpenGitRevisions opens the Git repository that contains the root module. since is the revision named with --since, or
// "". If there is no repository, the result has no revisions, and that is an error only if since is set. Call
// Close when done.
func OpenGitRevisions(ctx context.Context, project *RootModuleWithPlan, current *EvaluatedConfigVersion, since string) (*GitRevisions, error) {
	none := func() []*GitRevision { return nil }
	r := &GitRevisions{project: project, today: current, ancestors: none, branches: none, isShallow: func() bool { return true }}
	repository, err := revision.Open(ctx, project.Home)
	if err != nil {
		if since == "" {
			return r, nil
		}
		return r, err
	}
	r.repository = repository
	if head, err := repository.ResolveRefToCommit(ctx, "HEAD"); err == nil {
		r.head = r.newRevision(head)
		r.ancestors = sync.OnceValue(func() []*GitRevision { return r.listHeadAndEarlierCommits(ctx) })
		r.branches = sync.OnceValue(func() []*GitRevision { return r.newRevisions(repository.UnmergedBranches(ctx, maxBranches)) })
		r.isShallow = sync.OnceValue(func() bool { return repository.IsShallow(ctx) })
	}
	if since != "" {
		commit, err := repository.ResolveRefToCommit(ctx, since)
		if err != nil {
			return r, err
		}
		r.Since = r.newRevision(commit)
	}
	return r, nil
}

// Close releases the Git repository, if one was opened.
func (r *GitRevisions) Close() {
	if r.repository != nil {
		r.repository.Close()
	}
}

// HeadAndEarlierCommits returns HEAD and then the earlier commits that changed the configuration, the newest first.
func (r *GitRevisions) HeadAndEarlierCommits() []*GitRevision { return r.ancestors() }

// UnmergedBranchTips returns the tips of the branches that HEAD does not contain. Somebody may have applied one of them.
func (r *GitRevisions) UnmergedBranchTips() []*GitRevision { return r.branches() }

// IsShallowClone reports whether older commits are missing, as in a shallow clone. Failing to find a value in the commits
// then does not prove that it was never configured.
func (r *GitRevisions) IsShallowClone() bool { return r.isShallow() }

// IsFileInHeadCommit reports whether HEAD has a file, given its name relative to the root module or its absolute path.
func (r *GitRevisions) IsFileInHeadCommit(name string) bool {
	if r.head == nil {
		return false
	}
	_, exists := r.head.commit.ReadFile(r.project.absolutePathInWorkTree(name))
	return exists
}

// absolutePathInWorkTree returns the absolute path of a file in the Git work tree. name is either absolute or relative to
// the root module.
func (p *RootModuleWithPlan) absolutePathInWorkTree(name string) string {
	if relative, err := filepath.Rel(p.Root, name); err == nil && filepath.IsAbs(name) && filepath.IsLocal(relative) {
		name = relative
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.Home, filepath.FromSlash(name))
}

func (r *GitRevisions) listHeadAndEarlierCommits(ctx context.Context) []*GitRevision {
	var paths []string
	downloads := r.project.Tree.ModuleCallsByDownloadFolder()
	for module := range r.project.Tree.Root.SelfAndDescendants() {
		if downloads[module.Dir] == nil {
			paths = append(paths, r.project.absolutePathInWorkTree(module.Dir))
		}
	}
	for _, name := range r.project.NamedVariableFiles {
		paths = append(paths, r.project.absolutePathInWorkTree(name))
	}
	slices.Sort(paths)
	commits := r.repository.CommitsChangingPaths(ctx, MaxRevisions, slices.Compact(paths))
	// Return HEAD, followed by the older commits that changed the configuration. The newest of those commits is
	// skipped, because its configuration is the same as HEAD's.
	return append([]*GitRevision{r.head}, r.newRevisions(commits[min(1, len(commits)):])...)
}

func (r *GitRevisions) newRevisions(commits []*revision.Commit) []*GitRevision {
	revisions := make([]*GitRevision, len(commits))
	for i, commit := range commits {
		revisions[i] = r.newRevision(commit)
	}
	return revisions
}

func (r *GitRevisions) newRevision(commit *revision.Commit) *GitRevision {
	return &GitRevision{commit: commit, Version: sync.OnceValue(func() *EvaluatedConfigVersion { return r.loadConfigOfCommit(commit) })}
}

// gitCommitFileReader lets the configuration loader read files from a Git commit. File names are relative to the root
// module.
type gitCommitFileReader struct {
	project *RootModuleWithPlan
	commit  *revision.Commit
}

func (f gitCommitFileReader) ReadDir(dir string) ([]string, bool) {
	return f.commit.ReadDir(f.project.absolutePathInWorkTree(dir))
}

func (f gitCommitFileReader) ReadFile(name string) ([]byte, bool) {
	return f.commit.ReadFile(f.project.absolutePathInWorkTree(name))
}

func (r *GitRevisions) loadConfigOfCommit(commit *revision.Commit) *EvaluatedConfigVersion {
	files := gitCommitFileReader{r.project, commit}
	tree, diags := r.project.Tree.LoadEarlierRevision(files, r.project.Dialect)
	diags = slices.DeleteFunc(diags, func(diag *hcl.Diagnostic) bool { return diag.Summary == config.SummaryNotInstalled })
	if diags.HasErrors() {
		return nil
	}
	version := &EvaluatedConfigVersion{Name: commit.Name, Tree: tree, Assignments: r.rootVariableValuesInCommit(files), ProviderVersions: map[string]string{}}
	version.ReadFile = func(name string) ([]byte, bool) {
		if content, exists := files.ReadFile(name); exists || r.IsFileInHeadCommit(name) {
			return content, exists
		}
		// The file is not in Git, for example because it is ignored or was downloaded by `terraform init`. Use
		// its current content.
		return r.today.ReadFile(name)
	}
	if lock, exists := files.ReadFile(install.LockFile); exists {
		version.ProviderVersions = ProviderVersionsInLockFile(lock)
	}
	version.initializeEvaluator(r.project, newResourceValueLookup(r.project.Plan, instanceValueBeforeRefresh), pastResults)
	return version
}

// ProviderVersionsInLockFile returns the version of each provider in the text of a lock file, by its source address.
func ProviderVersionsInLockFile(lockFile []byte) map[string]string {
	versions := map[string]string{}
	locked, _ := install.ParseLockFile(lockFile)
	for _, provider := range locked {
		versions[provider.Source] = provider.Version
	}
	return versions
}

// rootVariableValuesInCommit returns the values that the root module's variables had in a commit. A value that Git does
// not track, such as one from a -var option or an ignored variable file, is assumed to have been the same as now.
func (r *GitRevisions) rootVariableValuesInCommit(files gitCommitFileReader) map[string]RootVariableAssignment {
	assignments := map[string]RootVariableAssignment{}
	names, _ := files.ReadDir(".")
	for _, name := range slices.Concat(config.SelectAutoLoadedVarFiles(names), r.project.NamedVariableFiles) {
		content, _ := files.ReadFile(name)
		file, _ := config.ParseFileContent(path.Clean(filepath.ToSlash(name)), content)
		attributes, _ := file.Body.JustAttributes()
		for variable, attribute := range attributes {
			value, _ := attribute.Expr.Value(nil)
			assignments[variable] = RootVariableAssignment{Value: value, Attribute: attribute}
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
			isCommitted[file] = r.IsFileInHeadCommit(file)
		}
		if !isCommitted[file] {
			assignments[variable] = today
		}
	}
	return assignments
}
