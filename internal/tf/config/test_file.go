package config

import (
	"cmp"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

// TestFile is a file that `terraform test` executes.
type TestFile struct {
	// Name is the file's path relative to the root module, with forward slashes.
	Name   string
	Source []byte
	Runs   []*TestRun
	// Variables holds the expressions of the file's variables block.
	Variables hcl.Attributes
	// SensitiveVariables holds the names of the variables that the file itself declares as sensitive or ephemeral.
	SensitiveVariables []string
	// Providers holds the file's provider and mock_provider blocks.
	Providers []TestProvider
	// MayRunInParallel is true if the file lets Terraform execute some of its runs at the same time.
	MayRunInParallel bool
}

// TestProvider is a provider or mock_provider block in a test file.
type TestProvider struct {
	Name, Alias string
	IsMock      bool
}

// HasProviderAlias reports whether the file configures a real provider under an alias.
func (f *TestFile) HasProviderAlias() bool {
	return slices.ContainsFunc(f.Providers, func(provider TestProvider) bool { return provider.Alias != "" && !provider.IsMock })
}

// TestRun is a run block.
type TestRun struct {
	File      *TestFile
	Name      string
	DeclRange hcl.Range
	// Applies is false for a run with `command = plan`.
	Applies bool
	// Tree is the module that the run executes: the module under test, unless the run has a module block.
	Tree *ModuleTree
	// Providers maps the name of a provider configuration in the module to its name in the test file, such as "aws" to
	// "aws.fake". It is empty if the run has no providers argument.
	Providers map[string]string
	// Variables holds the expressions of the run's variables block, and those of the file that the run does not replace.
	Variables hcl.Attributes
	// MaySkipProviders is true if the run expects a failure or overrides a module. It may then pass without a provider call.
	MaySkipProviders bool
}

// TestFileSelection says which test files `terraform test` would execute.
type TestFileSelection struct {
	Root, DataDir string
	Dialect       Dialect
	// TestDir is the value of -test-directory, or "" for the default. Filters holds the values of -filter.
	TestDir string
	Filters []string
}

var (
	testFileSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "run", LabelNames: []string{"name"}}, {Type: "provider", LabelNames: []string{"name"}}, {Type: "mock_provider", LabelNames: []string{"name"}},
		{Type: "variable", LabelNames: []string{"name"}}, {Type: "variables"}, {Type: "test"}, {Type: "override_module"},
	}}
	runSchema = newBodySchema([]string{"command", "providers", "expect_failures", "parallel"}, "module", "variables", "override_module")
)

// LoadTestFiles reads the test files of a root module, in the order in which they are executed, together with the other
// modules that their runs name.
func LoadTestFiles(underTest *ModuleTree, selection TestFileSelection) ([]*TestFile, hcl.Diagnostics) {
	loader := &testFileLoader{selection: selection, folders: &diskModuleStore{root: selection.Root}, trees: map[string]*ModuleTree{".": underTest}}
	loader.diags = loader.folders.readManifest(loader.folders.diskPath(filepath.Join(selection.DataDir, "modules", "modules.json")))
	var files []*TestFile
	for _, name := range selection.listFiles() {
		files = append(files, loader.loadFile(name))
	}
	return files, loader.diags
}

// listFiles returns the paths of the selected test files, which lie in the root module's folder or in the test directory.
func (s TestFileSelection) listFiles() []string {
	var names []string
	for _, dir := range []string{".", cmp.Or(s.TestDir, "tests")} {
		entries, _ := os.ReadDir(filepath.Join(s.Root, dir))
		for _, entry := range entries {
			if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
				names = append(names, path.Join(filepath.ToSlash(dir), entry.Name()))
			}
		}
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		stem, kind, syntax := splitTestFileName(name)
		isShadowed := s.Dialect == OpenTofu && slices.Contains(names, stem+".tofutest"+syntax)
		isTestFile := kind == ".tftest" && !isShadowed || kind == ".tofutest" && s.Dialect == OpenTofu
		isSelected := len(s.Filters) == 0 || slices.ContainsFunc(s.Filters, func(filter string) bool { return path.Clean(filepath.ToSlash(filter)) == name })
		return !isTestFile || !isSelected || syntax != ".hcl" && syntax != ".json"
	})
}

// splitTestFileName splits a name such as tests/main.tftest.hcl into "tests/main", ".tftest" and ".hcl".
func splitTestFileName(name string) (stem, kind, syntax string) {
	syntax = path.Ext(name)
	kind = path.Ext(strings.TrimSuffix(name, syntax))
	return strings.TrimSuffix(name, kind+syntax), kind, syntax
}

type testFileLoader struct {
	selection TestFileSelection
	folders   *diskModuleStore
	// trees holds the modules that have been loaded, by their folders.
	trees map[string]*ModuleTree
	diags hcl.Diagnostics
}

func (l *testFileLoader) loadFile(name string) *TestFile {
	parsed, diags := parseFile(name, func() (io.ReadCloser, error) { return textfile.OpenRegularFile(l.folders.diskPath(name)) })
	content, _, more := parsed.Body.PartialContent(testFileSchema)
	l.diags = slices.Concat(l.diags, diags, more)

	file := &TestFile{Name: name, Source: parsed.Bytes, Variables: attributesOfBlocks(content.Blocks.OfType("variables"))}
	for _, block := range content.Blocks {
		switch block.Type {
		case "provider", "mock_provider":
			alias := constantString(argumentOfBlock(block, "alias"))
			file.Providers = append(file.Providers, TestProvider{Name: block.Labels[0], Alias: alias, IsMock: block.Type == "mock_provider"})
		case "variable":
			if isTrueOrNotConstant(argumentOfBlock(block, "sensitive")) || isTrueOrNotConstant(argumentOfBlock(block, "ephemeral")) {
				file.SensitiveVariables = append(file.SensitiveVariables, block.Labels[0])
			}
		case "test":
			file.MayRunInParallel = file.MayRunInParallel || isTrueOrNotConstant(argumentOfBlock(block, "parallel"))
		case "run":
			file.Runs = append(file.Runs, l.decodeRun(file, block, content.Blocks))
		}
	}
	return file
}

// attributesOfBlocks returns the arguments of all the blocks. A later block's argument replaces an earlier one.
func attributesOfBlocks(blocks hcl.Blocks) hcl.Attributes {
	all := hcl.Attributes{}
	for _, block := range blocks {
		attributes, _ := block.Body.JustAttributes()
		maps.Copy(all, attributes)
	}
	return all
}

func argumentOfBlock(block *hcl.Block, name string) *hcl.Attribute {
	content, _, _ := block.Body.PartialContent(newBodySchema([]string{name}))
	return content.Attributes[name]
}

func (l *testFileLoader) decodeRun(file *TestFile, block *hcl.Block, blocksOfFile hcl.Blocks) *TestRun {
	content, _, _ := block.Body.PartialContent(runSchema)
	inherited := slices.Concat(blocksOfFile, content.Blocks)
	run := &TestRun{
		File: file, Name: block.Labels[0], DeclRange: block.DefRange, Applies: true, Tree: l.trees["."],
		Providers: map[string]string{}, Variables: attributesOfBlocks(inherited.OfType("variables")),
		MaySkipProviders: content.Attributes["expect_failures"] != nil || len(inherited.OfType("override_module")) > 0,
	}
	file.MayRunInParallel = file.MayRunInParallel || isTrueOrNotConstant(content.Attributes["parallel"])
	if command := content.Attributes["command"]; command != nil {
		run.Applies = hcl.ExprAsKeyword(command.Expr) != "plan"
	}
	if providers := content.Attributes["providers"]; providers != nil {
		pairs, _ := hcl.ExprMap(providers.Expr)
		for _, pair := range pairs {
			run.Providers[providerConfigNameFromExpression(pair.Key)] = providerConfigNameFromExpression(pair.Value)
		}
	}
	for _, module := range content.Blocks.OfType("module") {
		run.Tree = cmp.Or(l.loadModuleOfRun(run, constantString(argumentOfBlock(module, "source"))), run.Tree)
	}
	return run
}

// loadModuleOfRun loads the module that a run's module block names. Its file names stay relative to the module under test.
func (l *testFileLoader) loadModuleOfRun(run *TestRun, source string) *ModuleTree {
	// `terraform init` lists the module under a key such as test.tests.main.setup, for run "setup" in tests/main.tftest.hcl.
	stem, _, _ := splitTestFileName(run.File.Name)
	key := "test." + strings.ReplaceAll(stem, "/", ".") + "." + run.Name
	dir, isInstalled := l.folders.locate(key, &Module{Dir: "."}, &ModuleCall{Source: source})
	if !isInstalled {
		l.diags = append(l.diags, errorDiagnostics(&run.DeclRange, SummaryNotInstalled, "The module of this run is not yet installed. Run init.")...)
		return nil
	}
	if l.trees[dir] == nil {
		below := &diskModuleStore{root: l.folders.root, moduleManifest: moduleManifest{}}
		for fullKey, entry := range l.folders.moduleManifest {
			if childKey, isChild := strings.CutPrefix(fullKey, key+"."); isChild {
				below.moduleManifest[childKey] = entry
			}
		}
		modules := newModuleLoader(below, l.selection.Dialect)
		root := modules.loadModule("", dir)
		modules.loadChildren(root, nil)
		l.trees[dir] = &ModuleTree{Root: root, Files: modules.files}
		l.diags = append(l.diags, modules.diags...)
	}
	return l.trees[dir]
}

// NamesProvider reports whether a local name, such as aws, stands for the given provider in the run's module.
func (r *TestRun) NamesProvider(localName, providerSource string) bool {
	if requirement := r.Tree.Root.Requirements[localName]; requirement != nil {
		return requirement.Source == providerSource
	}
	return localName == path.Base(providerSource)
}
