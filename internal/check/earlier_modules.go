package check

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/check/modsource"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
	"github.com/tfwitness/tfwitness/internal/tf/graph"
)

// unavailableChildModule is a child module that the earlier Git revision calls, but whose source code could not be
// found or downloaded.
type unavailableChildModule struct {
	address addrs.ModuleInstance
	why     string
}

// loadModuleAtEarlierGitRevision loads the module as it was in the earlier Git revision, whose files are in
// checkoutDir. It also returns the child modules that it could not find.
func loadModuleAtEarlierGitRevision(ctx context.Context, current *loadedModule, checkoutDir string) (*loadedModule, []unavailableChildModule, error) {
	// The source argument of a module call may depend on variables, so the variables' values are read before any child
	// module is loaded.
	root, diags := config.LoadWithoutChildren(checkoutDir, current.options.Dialect)
	if diags.HasErrors() {
		return nil, nil, &SourceError{Diagnostics: diags}
	}
	earlier := &loadedModule{options: current.options, dir: checkoutDir, tree: &config.ModuleTree{Root: root}}
	values := earlierRevisionVariableReader{today: current, earlier: earlier}
	earlier.assignments, diags = values.readAssignmentsInPrecedenceOrder(ctx)
	if diags.HasErrors() {
		return nil, nil, &SourceError{Diagnostics: diags}
	}
	earlier.extraVarFiles = values.readNonAutoloadedVarFiles(ctx)

	children := &earlierRevisionModuleLocator{
		today:     current,
		installed: current.installedModules(),
		constants: eval.NewConstantEvaluator(checkoutDir, earlier.assignments),
	}
	earlier.tree, diags = config.LoadWithoutInit(checkoutDir, current.options.Dialect, func(parent *config.Module, call *config.ModuleCall) (string, bool) {
		return children.locateCalledModule(ctx, parent, call)
	})
	diags = slices.DeleteFunc(diags, func(diag *hcl.Diagnostic) bool { return diag.Summary == config.SummaryNotInstalled })
	if diags.HasErrors() {
		return nil, nil, &SourceError{Diagnostics: diags}
	}
	current.options.Secrets.AddFromModuleSource(earlier.tree.Root)
	return earlier, children.missing, nil
}

// earlierRevisionModuleLocator finds the folders of the child modules that the earlier Git revision calls.
type earlierRevisionModuleLocator struct {
	today     *loadedModule
	installed []installedModule
	constants *eval.ConstantEvaluator
	missing   []unavailableChildModule
}

func (c *earlierRevisionModuleLocator) locateCalledModule(ctx context.Context, parent *config.Module, call *config.ModuleCall) (moduleDir string, found bool) {
	giveUp := func(why string) (string, bool) {
		c.missing = append(c.missing, unavailableChildModule{parent.Address().Child(call.Name, addrs.NoKey), why})
		return "", false
	}
	source, isKnown := modsource.EvaluateSourceAndVersion(c.constants, parent, call)
	if !isKnown {
		return giveUp("its source depends on a value that is not known")
	}
	if config.IsLocalSource(source.Address) || filepath.IsAbs(source.Address) {
		if dir, ok := c.folderOfLocalModuleSource(parent, source.Address); ok {
			return dir, true
		}
		return giveUp("the revision does not hold its folder")
	}
	if dir, ok := c.folderOfModuleInstalledByInit(parent.ChildModuleManifestKey(call), source); ok {
		return filepath.ToSlash(dir), true
	}
	dir, err := c.today.options.Earlier.Download(ctx, source)
	if err != nil {
		return giveUp(err.Error())
	}
	return filepath.ToSlash(dir), true
}

// folderOfLocalModuleSource returns the folder of a child module whose source is a local path, as that folder was in
// the earlier Git revision. The result exists is false if that revision has no such folder. The folder in the current
// work tree is never used as a substitute, because its content may have changed since that revision.
func (c *earlierRevisionModuleLocator) folderOfLocalModuleSource(parent *config.Module, source string) (moduleDir string, exists bool) {
	revision := c.today.options.Earlier.Revision
	if filepath.IsAbs(source) {
		inCopy, inRepository := revision.PathInCheckout(filepath.Clean(source))
		return filepath.ToSlash(inCopy), inRepository && isFolder(inCopy)
	}
	dir := path.Join(parent.Dir, strings.ReplaceAll(source, `\`, "/"))
	if isInDownload := filepath.IsAbs(parent.Dir); isInDownload {
		return dir, isFolder(dir)
	}
	inCopy, inRepository := revision.PathInCheckout(filepath.Join(c.today.dir, filepath.FromSlash(dir)))
	return dir, inRepository && isFolder(inCopy)
}

func isFolder(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.IsDir()
}

// folderOfModuleInstalledByInit returns the folder into which `terraform init` downloaded the module with exactly the
// given source and version. Several module calls may share a source and a version constraint, and yet have different
// releases installed. In that case the method prefers the call whose key in modules.json equals moduleKey,
// such as "network.subnets".
func (c *earlierRevisionModuleLocator) folderOfModuleInstalledByInit(moduleKey string, source modsource.Source) (dir string, found bool) {
	for _, module := range c.installed {
		if module.source != source {
			continue
		}
		if !found || module.call.Child.Key == moduleKey {
			dir = module.dir
			found = true
		}
	}
	return dir, found
}

// variablesPassedToUnavailableModules returns the root variables that are passed to the child modules that could not be
// loaded for the earlier Git revision. Such a child module might have had validations that rejected some values of
// those variables. So if an error occurs only when those variables are set, it is uncertain whether the earlier
// revision really had that error.
func variablesPassedToUnavailableModules(missing []unavailableChildModule, root *config.Module) []string {
	var variables []string
	for _, module := range missing {
		call := root.Calls[module.address[0].Name]
		passed := []hcl.Expression{call.ForEach}
		for _, argument := range call.Arguments {
			passed = append(passed, argument.Expr)
		}
		variables = append(variables, graph.ReferenceScope{Module: root}.Dependencies(passed...).RootVariables...)
	}
	return variables
}

// issueRequiresSettingOneOfVariables reports whether reproducing an issue requires setting at least one of the given
// variables. It returns false for an issue that occurs with the default values.
func issueRequiresSettingOneOfVariables(found issue.Issue, variables []string) bool {
	return !found.ByDefault && slices.ContainsFunc(found.Inputs, func(choice *inputs.InputValueChoice) bool {
		return slices.Contains(variables, choice.Input.Variable.Name)
	})
}
