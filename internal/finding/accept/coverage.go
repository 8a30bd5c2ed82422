package accept

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/repo"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// resourcesExaminedByRun records which resources a command examined, and for which kinds of finding. It is used to
// decide whether a suppression (an ignore comment, accept rule or baseline entry) is no longer needed. Matching no
// finding is not enough to show that, because most applies examine only a few resources.
type resourcesExaminedByRun struct {
	root      repo.RootModuleLocation
	scope     finding.ExaminedResourcesAndFindingKinds
	addresses func() map[string]bool
	shared    map[string]bool
	// tree returns the root module's configuration, or nil if not all of it could be read.
	tree func() *config.ModuleTree
}

func newResourcesExaminedByRun(root repo.RootModuleLocation, scope finding.ExaminedResourcesAndFindingKinds, load ConfigLoader) *resourcesExaminedByRun {
	return &resourcesExaminedByRun{
		root: root, scope: scope, shared: map[string]bool{},
		addresses: sync.OnceValue(func() map[string]bool {
			addresses := map[string]bool{}
			if scope.Examined != nil {
				for _, address := range scope.Examined() {
					addresses[address] = true
				}
			}
			return addresses
		}),
		tree: sync.OnceValue(func() *config.ModuleTree {
			tree, faults := load()
			// The folder may have no configuration files, because a saved plan can be applied without them.
			if faults.HasErrors() || len(tree.Files) == 0 {
				return nil
			}
			return tree
		}),
	}
}

// filesToScanForUnusedIgnoreComments returns the files in which to look for tfwitness:ignore comments that are no
// longer needed. If the command examined every resource, these are the files of all modules. If it examined only some
// resources, they are the files in the root module's folder.
func (c *resourcesExaminedByRun) filesToScanForUnusedIgnoreComments() []string {
	if c.scope.Everything && c.tree() != nil {
		return slices.Collect(maps.Keys(c.tree().Files))
	}
	if len(c.scope.Kinds) == 0 {
		return nil
	}
	var files []string
	entries, _ := os.ReadDir(c.root.Dir)
	for _, entry := range entries {
		files = append(files, entry.Name())
	}
	return files
}

// provesAddressHasNoFinding reports whether it is certain that the resource at address has no finding of the given
// kinds. That is certain if the command checked the resource for those kinds, or if the resource has been removed
// from the configuration.
func (c *resourcesExaminedByRun) provesAddressHasNoFinding(kinds []finding.Kind, address string) bool {
	return c.isRemovedFromConfig(address) || c.wasResourceCheckedForFindingKinds(kinds, address)
}

// isSharedWithOtherRootModules reports whether another root module may also use a settings file, baseline or source
// file in dir.
func (c *resourcesExaminedByRun) isSharedWithOtherRootModules(dir string) bool {
	if _, known := c.shared[dir]; !known {
		c.shared[dir] = c.containsModuleOutsideThisConfig(dir)
	}
	return c.shared[dir]
}

func (c *resourcesExaminedByRun) containsModuleOutsideThisConfig(dir string) bool {
	if _, within := repo.RelativePathWithin(dir, c.root.Home); !within || c.tree() == nil {
		return dir != c.root.Home
	}
	own := map[string]bool{c.root.Home: true}
	for name := range c.tree().Files {
		own[filepath.Dir(filepath.Join(c.root.Top, c.root.RepoRelativePath(name)))] = true
	}
	errFound := errors.New("found another module")
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == dir:
			return nil
		case entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !own[filepath.Dir(path)] && isTerraformOrTerragruntFile(entry.Name()):
			return errFound
		}
		return nil
	})
	return errors.Is(err, errFound)
}

// isTerraformOrTerragruntFile reports whether a file of this name makes its folder a module or a Terragrunt unit.
func isTerraformOrTerragruntFile(name string) bool {
	return hasTfOrTofuExtension(strings.TrimSuffix(name, ".json")) || name == "terragrunt.hcl"
}

func hasTfOrTofuExtension(name string) bool {
	return strings.HasSuffix(name, ".tf") || strings.HasSuffix(name, ".tofu")
}

// wasResourceCheckedForFindingKinds reports whether the command checked the resource at address for all the given kinds of
// finding. If address is empty, it reports whether the command checked every resource. If kinds is nil, which means
// every kind, the result is false, because no command looks for every kind.
func (c *resourcesExaminedByRun) wasResourceCheckedForFindingKinds(kinds []finding.Kind, address string) bool {
	if kinds == nil || slices.ContainsFunc(kinds, func(k finding.Kind) bool { return !slices.Contains(c.scope.Kinds, k) }) {
		return false
	}
	// If the command examined every resource, then it also checked the resource at this address. That does not hold for
	// warnings from an API, because an API warns only when a resource is written, and the command may only have read
	// the resource.
	if c.scope.Everything && !slices.Contains(kinds, finding.APIWarning) {
		return true
	}
	return address != "" && c.addresses()[address]
}

// isRemovedFromConfig reports whether the configuration no longer has the resource, or the module call, that an
// address names.
func (c *resourcesExaminedByRun) isRemovedFromConfig(address string) bool {
	if address == "" || len(c.scope.Kinds) == 0 || c.tree() == nil {
		return false
	}
	parsed := addrs.Parse(address)
	module, left := c.tree().DeepestLoadedModuleAlongAddress(parsed.Module)
	if len(left) > 0 {
		return module.Calls[left[0].Name] == nil
	}
	return parsed.Ref.Kind == addrs.ResourceBlock && module.Resources[parsed.Ref.ReferencedAddress()] == nil
}
