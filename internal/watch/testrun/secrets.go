package testrun

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// markVariablesGivenSecrets marks a module's variable as sensitive if a test file gives it a sensitive value. Terraform
// hides such a value too, although nothing in the module says so.
func markVariablesGivenSecrets(runs []*config.TestRun, underTest *config.ModuleTree) {
	for _, run := range runs {
		for name, given := range run.Variables {
			if variable := run.Tree.Root.Variables[name]; variable != nil && isSecretInRun(given.Expr, run, underTest, len(run.File.Variables)) {
				variable.Sensitive = true
			}
		}
	}
}

// isSecretInRun reports whether an expression in a test file may have a sensitive value. It follows references to the
// file's variables up to the given depth.
func isSecretInRun(expr hcl.Expression, run *config.TestRun, underTest *config.ModuleTree, depth int) bool {
	if config.CallsSensitiveFunction(expr.Range().SliceBytes(run.File.Source)) {
		return true
	}
	return slices.ContainsFunc(expr.Variables(), func(reference hcl.Traversal) bool {
		names := addrs.NamesBeforeFirstIndex(reference)
		switch {
		case len(names) < 2:
			return true
		case names[0] == "run":
			return isSensitiveOutputOfRun(run.File, names[1], names[2:])
		case isSensitiveVariable(run.Tree, names[1]), isSensitiveVariable(underTest, names[1]), slices.Contains(run.File.SensitiveVariables, names[1]):
			return true
		default:
			inFile := run.File.Variables[names[1]]
			return inFile != nil && depth > 0 && isSecretInRun(inFile.Expr, run, underTest, depth-1)
		}
	})
}

func isSensitiveVariable(tree *config.ModuleTree, name string) bool {
	variable := tree.Root.Variables[name]
	return variable != nil && variable.IsSensitiveOrEphemeral()
}

// isSensitiveOutputOfRun reports whether a reference such as run.setup.token reads a sensitive output. outputPath is the
// part after the run's name. If it is empty, the reference reads all the outputs.
func isSensitiveOutputOfRun(file *config.TestFile, runName string, outputPath []string) bool {
	for _, run := range file.Runs {
		for name, output := range run.Tree.Root.Outputs {
			isRead := run.Name == runName && (len(outputPath) == 0 || outputPath[0] == name)
			if isRead && (output.Sensitive || output.Ephemeral) {
				return true
			}
		}
	}
	return false
}
