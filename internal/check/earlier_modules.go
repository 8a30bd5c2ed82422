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

// missingModule is a module that the earlier revision calls, and that cannot be had.
type missingModule struct {
	address addrs.ModuleInstance
	why     string
}

// loadEarlier loads the module that the earlier revision has in dir. It also returns the children that it had to leave out.
func loadEarlier(ctx context.Context, today *loadedModule, dir string) (*loadedModule, []missingModule, error) {
	// A module's source may depend on variables, so those are read before any child.
	root, diags := config.LoadAlone(dir, today.options.Dialect)
	if diags.HasErrors() {
		return nil, nil, &SourceError{Diagnostics: diags}
	}
	earlier := &loadedModule{options: today.options, dir: dir, tree: &config.Tree{Root: root}}
	values := earlierValues{today: today, earlier: earlier}
	earlier.assignments, diags = values.assignments(ctx)
	if diags.HasErrors() {
		return nil, nil, &SourceError{Diagnostics: diags}
	}
	earlier.furtherFiles = values.furtherFiles(ctx)

	children := &earlierChildren{today: today, installed: today.installedModules(), constants: eval.NewConstants(dir, earlier.assignments)}
	earlier.tree, diags = config.LoadCopy(dir, today.options.Dialect, func(parent *config.Module, call *config.Call) (string, bool) {
		return children.locate(ctx, parent, call)
	})
	diags = slices.DeleteFunc(diags, func(diag *hcl.Diagnostic) bool { return diag.Summary == config.SummaryNotInstalled })
	if diags.HasErrors() {
		return nil, nil, &SourceError{Diagnostics: diags}
	}
	today.options.Secrets.AddSource(earlier.tree.Root)
	return earlier, children.missing, nil
}

// earlierChildren finds the modules that the earlier revision calls.
type earlierChildren struct {
	today     *loadedModule
	installed []installedModule
	constants *eval.Constants
	missing   []missingModule
}

func (c *earlierChildren) locate(ctx context.Context, parent *config.Module, call *config.Call) (string, bool) {
	giveUp := func(why string) (string, bool) {
		c.missing = append(c.missing, missingModule{parent.Address().Child(call.Name, addrs.NoKey), why})
		return "", false
	}
	source, isKnown := modsource.Resolve(c.constants, parent, call)
	if !isKnown {
		return giveUp("its source depends on a value that is not known")
	}
	if config.IsLocalSource(source.Address) || filepath.IsAbs(source.Address) {
		if dir, ok := c.localFolder(parent, source.Address); ok {
			return dir, true
		}
		return giveUp("the revision does not hold its folder")
	}
	if dir, ok := c.installedFolder(parent.ChildKey(call), source); ok {
		return filepath.ToSlash(dir), true
	}
	dir, err := c.today.options.Earlier.Download(ctx, source)
	if err != nil {
		return giveUp(err.Error())
	}
	return filepath.ToSlash(dir), true
}

// localFolder returns the folder of a module that is called by its path. A folder that the revision
// does not hold may have changed since, so today's is never used in its place.
func (c *earlierChildren) localFolder(parent *config.Module, source string) (string, bool) {
	revision := c.today.options.Earlier.Revision
	if filepath.IsAbs(source) {
		inCopy, inRepository := revision.Path(filepath.Clean(source))
		return filepath.ToSlash(inCopy), inRepository && isFolder(inCopy)
	}
	dir := path.Join(parent.Dir, strings.ReplaceAll(source, `\`, "/"))
	if isInDownload := filepath.IsAbs(parent.Dir); isInDownload {
		return dir, isFolder(dir)
	}
	inCopy, inRepository := revision.Path(filepath.Join(c.today.dir, filepath.FromSlash(dir)))
	return dir, inRepository && isFolder(inCopy)
}

func isFolder(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.IsDir()
}

// installedFolder returns today's download of a module, if one of today's calls has the very same
// source and version. It prefers the call with the same key, as two calls may have got different releases.
func (c *earlierChildren) installedFolder(key string, source modsource.Source) (dir string, found bool) {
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

// variablesPassedTo returns the root module's variables that lead into a missing module. Its validations
// may have refused some of their values, so a fault under those proves nothing about the earlier revision.
func variablesPassedTo(missing []missingModule, root *config.Module) map[string]bool {
	variables := map[string]bool{}
	for _, module := range missing {
		call := root.Calls[module.address[0].Name]
		passed := []hcl.Expression{call.ForEach}
		for _, argument := range call.Arguments {
			passed = append(passed, argument.Expr)
		}
		for _, name := range (graph.Scope{Module: root}).Behind(passed...).RootVariables {
			variables[name] = true
		}
	}
	return variables
}

// involvesVariable reports whether an issue needs a value for one of the variables. A fault of the defaults needs none.
func involvesVariable(found issue.Issue, variables map[string]bool) bool {
	if found.ByDefault {
		return false
	}
	return slices.ContainsFunc(found.Inputs, func(choice *inputs.Choice) bool { return variables[choice.Input.Variable.Name] })
}
