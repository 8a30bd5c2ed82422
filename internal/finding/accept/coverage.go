package accept

import (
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

// coverage decides whether a run would have found what an entry accepts. Most applies touch few
// resources, so an entry that matched nothing is seldom stale.
type coverage struct {
	root      repo.Root
	scope     finding.Scope
	addresses func() map[string]bool
	shared    map[string]bool
	// tree returns nil unless the whole configuration could be read.
	tree func() *config.Tree
}

func newCoverage(root repo.Root, scope finding.Scope, load Loader) *coverage {
	return &coverage{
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
		tree: sync.OnceValue(func() *config.Tree {
			tree, faults := load()
			// A saved plan can be applied in a folder without its source.
			if faults.HasErrors() || len(tree.Files) == 0 {
				return nil
			}
			return tree
		}),
	}
}

// judgedFiles returns the files in which the run can tell whether a comment is stale.
func (c *coverage) judgedFiles() []string {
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

// rulesOut reports whether the run shows that there is no finding of kinds at address.
func (c *coverage) rulesOut(kinds []finding.Kind, address string) bool {
	return c.gone(address) || c.examined(kinds, address)
}

// isShared reports whether a file in dir may serve another root module too.
func (c *coverage) isShared(dir string) bool {
	if _, known := c.shared[dir]; !known {
		c.shared[dir] = c.hasOtherModule(dir)
	}
	return c.shared[dir]
}

func (c *coverage) hasOtherModule(dir string) bool {
	if _, within := repo.Below(dir, c.root.Home); !within || c.tree() == nil {
		return dir != c.root.Home
	}
	own := map[string]bool{c.root.Home: true}
	for name := range c.tree().Files {
		own[filepath.Dir(filepath.Join(c.root.Top, c.root.File(name)))] = true
	}
	found := false
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == dir:
			return nil
		case entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !own[filepath.Dir(path)] && makesModule(entry.Name()):
			found = true
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// makesModule reports whether a file of this name makes its folder a module, or a Terragrunt unit.
func makesModule(name string) bool {
	return isSource(strings.TrimSuffix(name, ".json")) || name == "terragrunt.hcl"
}

func isSource(name string) bool {
	return strings.HasSuffix(name, ".tf") || strings.HasSuffix(name, ".tofu")
}

// examined reports whether the run looked for all of kinds at address. Nil stands for every kind,
// and "" for every address.
func (c *coverage) examined(kinds []finding.Kind, address string) bool {
	if kinds == nil || slices.ContainsFunc(kinds, func(k finding.Kind) bool { return !slices.Contains(c.scope.Kinds, k) }) {
		return false
	}
	// An API warns when it is written to, which reading a resource back does not repeat.
	if c.scope.Everything && !slices.Contains(kinds, finding.APIWarning) {
		return true
	}
	return address != "" && c.addresses()[address]
}

// gone reports whether address names a resource or a module that the configuration lacks.
func (c *coverage) gone(address string) bool {
	if address == "" || len(c.scope.Kinds) == 0 || c.tree() == nil {
		return false
	}
	parsed := addrs.Parse(address)
	module, left := c.tree().Descend(parsed.Module)
	if len(left) > 0 {
		return module.Calls[left[0].Name] == nil
	}
	return parsed.Ref.Kind == addrs.ResourceBlock && module.Resources[parsed.Ref.Subject()] == nil
}
