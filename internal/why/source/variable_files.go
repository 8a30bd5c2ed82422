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
	// maxVariableFiles is how many variable files are compared with a saved plan.
	maxVariableFiles = 200
	// maxUnusedVarFiles is how many unused variable files the configuration is evaluated with.
	maxUnusedVarFiles = 20
)

// optionalVarFiles lists the variable files that only a -var-file option would load. It searches the root module's
// folder and its direct subfolders.
func optionalVarFiles(rootDir string) []string {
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

// ConfigWithEachUnusedVarFile returns the current configuration as it would be with one more -var-file option, for each
// variable file that the plan does not use. Each result has the name of its file.
func (p *RootModuleWithPlan) ConfigWithEachUnusedVarFile(current *EvaluatedConfigVersion) []*EvaluatedConfigVersion {
	var versions []*EvaluatedConfigVersion
	for _, name := range optionalVarFiles(p.Root) {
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
	for _, name := range optionalVarFiles(rootDir) {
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
