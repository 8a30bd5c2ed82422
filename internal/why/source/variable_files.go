package source

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
)

const (
	// maxVariableFiles limits how many .tfvars files are considered as candidates for a -var-file option.
	maxVariableFiles = 200
	// maxUnusedVarFiles limits how many .tfvars files are tried when checking whether the user forgot a
	// -var-file option.
	maxUnusedVarFiles = 20
)

// listVarFilesNotAutoLoaded lists the variable files that only a -var-file option would load. It searches the root module's
// folder and its direct subfolders.
func listVarFilesNotAutoLoaded(rootDir string) []string {
	var names []string
	for _, pattern := range []string{"*.tfvars", "*.tfvars.json", "*/*.tfvars", "*/*.tfvars.json"} {
		found, _ := fs.Glob(os.DirFS(rootDir), pattern)
		names = append(names, found...)
	}
	automatic := config.AutoLoadedVarFilesInFolders(rootDir)
	return slices.DeleteFunc(names[:min(len(names), maxVariableFiles)], func(name string) bool {
		info, err := os.Stat(filepath.Join(rootDir, name))
		return err != nil || !info.Mode().IsRegular() || slices.Contains(automatic, path.Clean(name))
	})
}

// ConfigWithEachUnusedVarFile returns one variant of the current configuration for each .tfvars file that the plan did
// not use. Each variant is evaluated as if that file had also been passed with -var-file, and its Name field is the
// name of that file.
func (p *RootModuleWithPlan) ConfigWithEachUnusedVarFile(current *EvaluatedConfigVersion) []*EvaluatedConfigVersion {
	var versions []*EvaluatedConfigVersion
	for _, name := range listVarFilesNotAutoLoaded(p.Root) {
		isUsed := slices.ContainsFunc(p.NamedVariableFiles, func(used string) bool { return path.Clean(filepath.ToSlash(used)) == name })
		if isUsed || len(versions) == maxUnusedVarFiles {
			continue
		}
		version := &EvaluatedConfigVersion{Name: name, Tree: p.Tree, Assignments: maps.Clone(current.Assignments), ReadFile: current.ReadFile}
		assignments, _ := config.ReadVarFile(p.Root, name, p.Tree.Root)
		for _, assignment := range assignments {
			version.Assignments[assignment.Name] = RootVariableAssignment{Value: assignment.Value}
		}
		version.initializeEvaluator(p, newResourceValueLookup(p.Plan, instanceValueBeforeRefresh), pastResults)
		versions = append(versions, version)
	}
	return versions
}

// GuessVarFilesOfSavedPlan guesses which -var-file a saved plan was made with, since the plan does not record that. It
// looks for variable files whose values all agree with the plan.
// It returns the one that sets the most variables, or nothing if there is a tie.
func GuessVarFilesOfSavedPlan(rootDir string, module *config.Module, savedPlan *plan.Plan) []string {
	var best []string
	most := 0
	for _, name := range listVarFilesNotAutoLoaded(rootDir) {
		assignments, diags := config.ReadVarFile(rootDir, name, module)
		disagrees := slices.ContainsFunc(assignments, func(a config.VariableAssignment) bool {
			planned, isInPlan := savedPlan.Variables[a.Name]
			return isInPlan && !areEqualAsValuesOfVariable(module.Variables[a.Name], a.Value, planned)
		})
		switch {
		case diags.HasErrors() || disagrees || len(assignments) < max(most, 1):
		case len(assignments) == most:
			best = nil
		default:
			best = []string{name}
			most = len(assignments)
		}
	}
	return best
}
