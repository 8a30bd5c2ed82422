package source

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
)

// maxVariableFiles is how many variable files are compared with a saved plan.
const maxVariableFiles = 200

// GuessVarFilesOfSavedPlan guesses which -var-file a saved plan was made with, since the plan does not record that. It
// searches the root module's folder and its direct subfolders for variable files whose values all agree with the plan.
// It returns the one that sets the most variables, or nothing if there is a tie.
func GuessVarFilesOfSavedPlan(rootDir string, module *config.Module, savedPlan *plan.Plan) []string {
	var names []string
	for _, pattern := range []string{"*.tfvars", "*.tfvars.json", "*/*.tfvars", "*/*.tfvars.json"} {
		found, _ := fs.Glob(os.DirFS(rootDir), pattern)
		names = append(names, found...)
	}
	automatic := config.AutoLoadedVarFilesInFolders(rootDir)
	var best []string
	most := 0
	for _, name := range names[:min(len(names), maxVariableFiles)] {
		if info, err := os.Stat(filepath.Join(rootDir, name)); err != nil || !info.Mode().IsRegular() || slices.Contains(automatic, path.Clean(name)) {
			continue
		}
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
