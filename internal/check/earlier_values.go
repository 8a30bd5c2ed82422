package check

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// earlierRevisionVariableReader works out the values that the variables of an earlier Git revision would have had. A
// variable file that Git tracks is read from that revision. Values from outside Git, such as a -var option or an
// ignored file, are taken from the current run.
type earlierRevisionVariableReader struct {
	today *loadedModule
	// earlier is the module as it was in the earlier Git revision. Its child modules have not been loaded yet.
	earlier *loadedModule
}

// readAssignmentsInPrecedenceOrder returns the earlier revision's variable assignments in Terraform's order of
// precedence, in which the last one for a name wins.
func (v earlierRevisionVariableReader) readAssignmentsInPrecedenceOrder(ctx context.Context) ([]config.VariableAssignment, hcl.Diagnostics) {
	assignments := v.filterAssignmentsValidInRevision(v.today.assignments, func(origin string) bool { return strings.HasPrefix(origin, "TF_VAR_") })
	var sources []config.VarOption
	for _, name := range config.AutoLoadedVarFilesInFolders(v.earlier.dir, v.today.dir) {
		sources = append(sources, config.VarOption{IsFile: true, Text: name})
	}
	var diags hcl.Diagnostics
	for _, source := range append(sources, v.today.options.Vars...) {
		if !source.IsFile {
			name, _, _ := strings.Cut(source.Text, "=")
			assignments = append(assignments, v.filterAssignmentsValidInRevision(v.today.assignments, newStringEqualsPredicate("-var "+name))...)
			continue
		}
		more, moreDiags := v.readVarFile(ctx, source.Text, v.today.assignments)
		assignments = append(assignments, more...)
		diags = append(diags, moreDiags...)
	}
	return assignments, append(diags, v.earlier.checkVariableTypesAndCollectSecrets(assignments)...)
}

// readNonAutoloadedVarFiles returns the assignments in each .tfvars file that Terraform does not load automatically,
// such as prod.tfvars.
func (v earlierRevisionVariableReader) readNonAutoloadedVarFiles(ctx context.Context) [][]config.VariableAssignment {
	names := slices.Concat(nonAutoloadedVarFileNames(v.earlier.dir), nonAutoloadedVarFileNames(v.today.dir))
	slices.Sort(names)
	var files [][]config.VariableAssignment
	for _, name := range slices.Compact(names) {
		assignments, diags := v.readVarFile(ctx, name, slices.Concat(v.today.extraVarFiles...))
		diags = append(diags, v.earlier.checkVariableTypesAndCollectSecrets(assignments)...)
		if len(assignments) > 0 && !diags.HasErrors() {
			files = append(files, assignments)
		}
	}
	return files
}

// readVarFile returns the assignments that a .tfvars file held in the earlier Git revision. A file that Git ignores, or
// that lies outside the repository, is in no revision. For such a file, the method returns the file's present-day
// values. It takes those from currentAssignments and does not open the file again, because the file may be a pipe.
func (v earlierRevisionVariableReader) readVarFile(
	ctx context.Context,
	name string,
	currentAssignments []config.VariableAssignment,
) ([]config.VariableAssignment, hcl.Diagnostics) {
	revision := v.today.options.Earlier.Revision
	inWorkTree := name
	if !filepath.IsAbs(name) {
		inWorkTree = filepath.Join(v.today.dir, name)
	}
	// Resolve symbolic links in the variable file's folder before testing whether the file is in the Git repository.
	// The path may reach the repository through a link, as a path under /tmp does on macOS.
	if dir, err := filepath.EvalSymlinks(filepath.Dir(inWorkTree)); err == nil {
		inWorkTree = filepath.Join(dir, filepath.Base(inWorkTree))
	}
	inCopy, inRepository := revision.PathInCheckout(inWorkTree)
	if info, err := os.Stat(inCopy); inRepository && err == nil && info.Mode().IsRegular() {
		return config.ReadVarFile(v.earlier.dir, inCopy, v.earlier.tree.Root)
	}
	if !inRepository || revision.IsGitIgnored(ctx, inWorkTree) {
		return v.filterAssignmentsValidInRevision(currentAssignments, newStringEqualsPredicate(name)), nil
	}
	// The variable file was added after the earlier Git revision, so that revision got no values from the file.
	return nil, nil
}

func newStringEqualsPredicate(wanted string) func(string) bool {
	return func(text string) bool { return text == wanted }
}

// filterAssignmentsValidInRevision returns the variable assignments that the module would have accepted in the earlier
// Git revision: the variable was declared there, and the value fits the type that it had there. The callback isWanted
// narrows the result further, by where each assignment came from, such as the name of a .tfvars file.
func (v earlierRevisionVariableReader) filterAssignmentsValidInRevision(
	assignments []config.VariableAssignment,
	isWanted func(origin string) bool,
) []config.VariableAssignment {
	return slices.DeleteFunc(slices.Clone(assignments), func(given config.VariableAssignment) bool {
		if !isWanted(given.Origin) || v.earlier.tree.Root.Variables[given.Name] == nil {
			return true
		}
		return v.earlier.checkVariableTypesAndCollectSecrets([]config.VariableAssignment{given}).HasErrors()
	})
}
