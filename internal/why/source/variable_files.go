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

// LikelyVariableFiles returns the -var-file that a saved plan was most likely made with, since the plan does not say.
// It looks in the root module and the folders directly below it for the file whose values the plan all has.
// It returns none unless one file sets more of the plan's variables than any other.
func LikelyVariableFiles(root string, module *config.Module, made *plan.Plan) []string {
	var names []string
	for _, pattern := range []string{"*.tfvars", "*.tfvars.json", "*/*.tfvars", "*/*.tfvars.json"} {
		found, _ := fs.Glob(os.DirFS(root), pattern)
		names = append(names, found...)
	}
	automatic := config.AutomaticVarFiles(root)
	var best []string
	most := 0
	for _, name := range names[:min(len(names), maxVariableFiles)] {
		if info, err := os.Stat(filepath.Join(root, name)); err != nil || !info.Mode().IsRegular() || slices.Contains(automatic, path.Clean(name)) {
			continue
		}
		assignments, diags := config.ReadVarFile(root, name, module)
		disagrees := slices.ContainsFunc(assignments, func(a config.VariableAssignment) bool {
			planned, isInPlan := made.Variables[a.Name]
			return isInPlan && !isSameForVariable(module.Variables[a.Name], a.Value, planned)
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
