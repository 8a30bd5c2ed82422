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

// missingModule is a child module that the earlier Git revision calls, but whose source code could not be found or
// downloaded.
type missingModule struct {
	address addrs.ModuleInstance
	why     string
}

// loadEarlierRevision loads the module as it was in the earlier Git revision, whose files are in dir. It also returns the
// child modules that it could not find.
func loadEarlierRevision(ctx context.Context, today *loadedModule, dir string) (*loadedModule, []missingModule, error) {
	// The source argument of a module call may depend on variables, so their values are read before any child
	// module is loaded.
	root, diags := config.LoadWithoutChildren(dir, today.options.Dialect)
	if diags.HasErrors() {
		return nil, nil, &SourceError{Diagnostics: diags}
	}
	earlier := &loadedModule{options: today.options, dir: dir, tree: &config.Tree{Root: root}}
	values := earlierVarReader{today: today, earlier: earlier}
	earlier.assignments, diags = values.assignments(ctx)
	if diags.HasErrors() {
		return nil, nil, &SourceError{Diagnostics: diags}
	}
	earlier.extraVarFiles = values.extraVarFiles(ctx)

	children := &earlierModuleLocator{today: today, installed: today.installedModules(), constants: eval.NewConstantEvaluator(dir, earlier.assignments)}
	earlier.tree, diags = config.LoadWithoutInit(dir, today.options.Dialect, func(parent *config.Module, call *config.Call) (string, bool) {
		return children.locateCalledModule(ctx, parent, call)
	})
	diags = slices.DeleteFunc(diags, func(diag *hcl.Diagnostic) bool { return diag.Summary == config.SummaryNotInstalled })
	if diags.HasErrors() {
		return nil, nil, &SourceError{Diagnostics: diags}
	}
	today.options.Secrets.AddFromModuleSource(earlier.tree.Root)
	return earlier, children.missing, nil
}

// earlierModuleLocator finds the folders of the child modules that the earlier Git revision calls.
type earlierModuleLocator struct {
	today     *loadedModule
	installed []installedModule
	constants *eval.ConstantEvaluator
	missing   []missingModule
}

func (c *earlierModuleLocator) locateCalledModule(ctx context.Context, parent *config.Module, call *config.Call) (string, bool) {
	giveUp := func(why string) (string, bool) {
		c.missing = append(c.missing, missingModule{parent.Address().Child(call.Name, addrs.NoKey), why})
		return "", false
	}
	source, isKnown := modsource.EvaluateSourceAndVersion(c.constants, parent, call)
	if !isKnown {
		return giveUp("its source depends on a value that is not known")
	}
	if config.IsLocalSource(source.Address) || filepath.IsAbs(source.Address) {
		if dir, ok := c.localFolder(parent, source.Address); ok {
			return dir, true
		}
		return giveUp("the revision does not hold its folder")
	}
	if dir, ok := c.installedFolder(parent.ChildModuleKey(call), source); ok {
		return filepath.ToSlash(dir), true
	}
	dir, err := c.today.options.Earlier.Download(ctx, source)
	if err != nil {
		return giveUp(err.Error())
	}
	return filepath.ToSlash(dir), true
}

// localFolder returns the earlier revision's folder for a module whose source is a local path. If the revision
// lacks that folder, the work tree's folder is not used instead, because it may have changed since.
func (c *earlierModuleLocator) localFolder(parent *config.Module, source string) (string, bool) {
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

// installedFolder returns the folder into which init downloaded a module for the current configuration, if a
// current call has exactly this source and version. It prefers the call with the same key, such as
// "network.subnets", because two calls may have been given different releases.
func (c *earlierModuleLocator) installedFolder(key string, source modsource.Source) (dir string, found bool) {
	for _, module := range c.installed {
		if module.source != source {
			continue
		}
		if !found || module.call.Child.Key == key {
			dir = module.dir
			found = true
		}
	}
	return dir, found
}

// variablesPassedTo returns the root variables whose values are passed to a child module that could not be loaded.
// That module's validations might have rejected some values, so a fault that needs those variables does not prove
// that the earlier revision had the fault.
func variablesPassedTo(missing []missingModule, root *config.Module) []string {
	var variables []string
	for _, module := range missing {
		call := root.Calls[module.address[0].Name]
		passed := []hcl.Expression{call.ForEach}
		for _, argument := range call.Arguments {
			passed = append(passed, argument.Expr)
		}
		variables = append(variables, graph.Scope{Module: root}.Dependencies(passed...).RootVariables...)
	}
	return variables
}

// involvesVariable reports whether an issue occurs only when one of the given variables is set. An issue that
// occurs with the default values involves no variable.
func involvesVariable(found issue.Issue, variables []string) bool {
	return !found.ByDefault && slices.ContainsFunc(found.Inputs, func(choice *inputs.ValueChoice) bool {
		return slices.Contains(variables, choice.Input.Variable.Name)
	})
}
