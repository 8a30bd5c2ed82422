// Package examples finds the examples below a folder, such as a provider's examples folder, and makes each of them into a
// root module that `tfwitness probe` can plan.
package examples

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// Example is a folder with a configuration that creates resources.
type Example struct {
	Dir string
	// ProbedElsewhere holds the resource types that have an example of their own, such as resources/vault_mount, and so need
	// not be probed in this one.
	ProbedElsewhere []string
	// Module is the folder's configuration, as far as it could be read.
	Module *config.Module
	// setUpDirs holds the folders whose provider and variable blocks the examples share, the preferred one first.
	setUpDirs []string
	dialect   config.Dialect
}

// Find returns the examples in and below a folder, in alphabetical order. It leaves out hidden folders, folders that create
// no resource, and modules that an example calls.
func Find(top string, dialect config.Dialect) ([]*Example, error) {
	if info, err := os.Stat(top); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", top)
	}
	var found []*Example
	called := map[string]bool{}
	err := fs.WalkDir(os.DirFS(top), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		dir := filepath.Join(top, name)
		module, diags := config.LoadWithoutChildren(dir, dialect)
		for _, call := range module.Calls {
			if config.IsLocalSource(call.Source) {
				called[filepath.Join(dir, call.Source)] = true
			}
		}
		// A folder that cannot be read counts as an example, so that its error is reported.
		if diags.HasErrors() || len(module.Calls)+len(managedTypesOf(module)) > 0 {
			found = append(found, &Example{Dir: dir, Module: module, setUpDirs: findSetUpDirs(top, dialect), dialect: dialect})
		}
		return nil
	})
	found = slices.DeleteFunc(found, func(example *Example) bool { return called[example.Dir] })
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("no folder in or below %s has a resource block", top)
	}
	markTypesProbedElsewhere(found)
	return found, err
}

func managedTypesOf(module *config.Module) (types []string) {
	for _, resource := range module.Resources {
		if resource.Mode == addrs.Managed {
			types = append(types, resource.Type)
		}
	}
	return types
}

// findSetUpDirs returns the folders that may configure the providers for the examples below top: top itself if it creates
// no resources, and then the folder that tfplugindocs expects the provider's own example in.
func findSetUpDirs(top string, dialect config.Dialect) []string {
	dirs := []string{filepath.Join(top, "provider")}
	if filepath.Base(top) == "resources" {
		dirs = append(dirs, filepath.Join(top, "..", "provider"))
	}
	if module, _ := config.LoadWithoutChildren(top, dialect); len(module.Calls)+len(managedTypesOf(module)) == 0 {
		dirs = slices.Insert(dirs, 0, top)
	}
	return dirs
}

// markTypesProbedElsewhere has each resource type probed only in the example that is named after it, if there is one.
func markTypesProbedElsewhere(all []*Example) {
	var withOwnExample []string
	for _, example := range all {
		isAboutDataSource := filepath.Base(filepath.Dir(example.Dir)) == "data-sources"
		if name := filepath.Base(example.Dir); slices.Contains(managedTypesOf(example.Module), name) && !isAboutDataSource {
			withOwnExample = append(withOwnExample, name)
		}
	}
	for _, example := range all {
		isAboutDataSource := filepath.Base(filepath.Dir(example.Dir)) == "data-sources"
		example.ProbedElsewhere = slices.DeleteFunc(slices.Clone(withOwnExample), func(name string) bool {
			return name == filepath.Base(example.Dir) && !isAboutDataSource
		})
	}
}

// HasAnythingToProbe reports whether the example may have a resource whose type is not probed in another example.
func (e *Example) HasAnythingToProbe() bool {
	types := managedTypesOf(e.Module)
	return len(types) == 0 || len(e.Module.Calls) > 0 || slices.ContainsFunc(types, func(name string) bool { return !slices.Contains(e.ProbedElsewhere, name) })
}
