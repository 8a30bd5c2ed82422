package config

import (
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// MaxModules is the most modules that are loaded for one configuration. A limit is needed because a module is loaded
// once for each call. A chain of modules that each call the next one twice doubles the total at every level.
const MaxModules = 20_000

// SummaryNotInstalled is the summary of the diagnostic for a module that init has yet to install.
const SummaryNotInstalled = "Module not installed"

// moduleStore is where the loader reads module files from: folders on disk, or the archive of a saved plan.
type moduleStore interface {
	// locate returns the folder of a child module. key is the names of the module calls that lead to it, such
	// as "app.db".
	locate(key string, parent *Module, call *ModuleCall) (dir string, ok bool)
	// installedModuleForKey returns the source and version that `terraform init` recorded for a module. key is the
	// names of the module calls that lead to the module, such as "app.db".
	installedModuleForKey(key string) InstalledModule
	listFiles(module *Module) ([]string, error)
	open(module *Module, name string) (io.ReadCloser, error)
}

type moduleLoader struct {
	store   moduleStore
	dialect Dialect
	files   map[string]*hcl.File
	modules int
	diags   hcl.Diagnostics
}

func newModuleLoader(from moduleStore, dialect Dialect) *moduleLoader {
	return &moduleLoader{store: from, dialect: dialect, files: map[string]*hcl.File{}}
}

func loadModuleTree(from moduleStore, dialect Dialect) (*ModuleTree, hcl.Diagnostics) {
	l := newModuleLoader(from, dialect)
	root := l.loadModule("", ".")
	l.loadChildren(root, nil)
	return &ModuleTree{Root: root, Files: l.files}, l.diags
}

func (l *moduleLoader) loadModule(key, dir string) *Module {
	l.modules++
	module := newModule(key, dir)
	names, err := l.store.listFiles(module)
	if err != nil {
		l.diags = append(l.diags, errorDiagnostics(nil, "Cannot read module", "The folder %s cannot be read: %v.", dir, err)...)
	}
	primary, overrides := selectConfigurationFiles(names, l.dialect)
	decode := &moduleDecoder{module: module, dialect: l.dialect}
	decode.decodeFiles(l.parseFiles(module, primary), l.parseFiles(module, overrides))
	l.diags = append(l.diags, decode.diags...)
	return module
}

// loadChildren loads the descendants of a module. ancestors holds the folders of the modules above it.
func (l *moduleLoader) loadChildren(module *Module, ancestors []string) {
	ancestors = append(ancestors, module.Dir)
	for _, name := range slices.Sorted(maps.Keys(module.Calls)) {
		l.loadChild(module, module.Calls[name], ancestors)
	}
}

func (l *moduleLoader) loadChild(parent *Module, call *ModuleCall, ancestors []string) {
	key := parent.ChildModuleManifestKey(call)
	call.Installed = l.store.installedModuleForKey(key)
	dir, ok := l.store.locate(key, parent, call)
	switch {
	case l.modules > MaxModules:
		// The limit on the number of modules has already been exceeded, so do not load this child module. No error is
		// added here, because one was added when the limit was first exceeded.
	case !ok:
		l.diags = append(l.diags, errorDiagnostics(&call.DeclRange, SummaryNotInstalled,
			"This module is not yet installed. Run init to install all modules that the configuration needs.")...)
	case slices.Contains(ancestors, dir):
		l.diags = append(l.diags, errorDiagnostics(&call.DeclRange, "Module calls itself",
			"The module in %s calls itself, directly or through other modules. Remove one of those calls.", dir)...)
	case l.modules == MaxModules || len(ancestors) > MaxNesting:
		l.modules = MaxModules + 1
		l.diags = append(l.diags, errorDiagnostics(&call.DeclRange, "Too many modules",
			"The configuration has more than %d modules, or modules nested more than %d deep, which is more than tfwitness can load.", MaxModules, MaxNesting)...)
	default:
		call.Child = l.loadModule(key, dir)
		call.Child.Parent = parent
		call.Child.Call = call
		l.loadChildren(call.Child, ancestors)
	}
}

func (l *moduleLoader) parseFiles(module *Module, names []string) []hcl.Body {
	bodies := make([]hcl.Body, len(names))
	for i, name := range names {
		full := path.Join(module.Dir, name)
		if parsed, isParsed := l.store.(parsedFileStore); isParsed && l.files[full] == nil {
			l.files[full] = parsed.parsedFile(module, name)
		}
		if l.files[full] == nil {
			file, diags := parseFile(full, func() (io.ReadCloser, error) { return l.store.open(module, name) })
			l.files[full] = file
			l.diags = append(l.diags, diags...)
		}
		bodies[i] = l.files[full].Body
	}
	return bodies
}

// selectConfigurationFiles picks, from a folder's file names, the configuration files and the override files that
// Terraform or OpenTofu would read, in the order that it would read them.
func selectConfigurationFiles(names []string, dialect Dialect) (primary, overrides []string) {
	for _, name := range slices.Sorted(slices.Values(names)) {
		native := strings.TrimSuffix(name, ".json")
		extension := path.Ext(native)
		stem := strings.TrimSuffix(native, extension)
		shadowed := dialect == OpenTofu && slices.Contains(names, stem+".tofu"+name[len(native):])
		isTerraformFile := extension == ".tf" && !shadowed
		isTofuFile := extension == ".tofu" && dialect == OpenTofu
		switch {
		case !isTerraformFile && !isTofuFile, strings.HasPrefix(name, "."):
		case stem == "override" || strings.HasSuffix(stem, "_override"):
			overrides = append(overrides, name)
		default:
			primary = append(primary, name)
		}
	}
	return primary, overrides
}
