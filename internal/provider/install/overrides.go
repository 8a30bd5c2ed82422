package install

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"slices"

	// Terraform's CLI configuration file is written in HCL 1. The parser of HCL 2 rejects the quoted keys in it.
	hcl1 "github.com/hashicorp/hcl"
	"github.com/hashicorp/hcl/hcl/ast"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/base/shell"
	"github.com/tfwitness/tfwitness/internal/base/textfile"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

const maxCLIConfigMiB = 8

// ProvidersInDevOverrides returns the development builds that the dev_overrides block of the user's CLI configuration
// names. env is Terraform's environment. startDir is its working directory before -chdir, and rootDir is the one after.
func ProvidersInDevOverrides(dialect config.Dialect, env environ.Environ, startDir, rootDir string) ([]LockedProvider, error) {
	folders := map[string]string{}
	for _, path := range cliConfigFiles(dialect, env) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(startDir, path)
		}
		text, err := textfile.ReadRegularFile(path, maxCLIConfigMiB)
		if info, _ := os.Stat(path); errors.Is(err, textfile.ErrNotRegular) && info != nil && info.Mode()&fs.ModeNamedPipe != 0 {
			return nil, errors.New("the CLI configuration is a pipe, which only the engine can read")
		} else if err != nil {
			continue
		}
		file, err := hcl1.ParseBytes(text)
		if err != nil {
			continue
		}
		ast.Walk(file, func(node ast.Node) (ast.Node, bool) {
			if item, ok := node.(*ast.ObjectItem); ok && len(item.Keys) > 0 && item.Keys[len(item.Keys)-1].Token.Value() == "dev_overrides" {
				var overrides map[string]string
				_ = hcl1.DecodeObject(&overrides, item.Val)
				maps.Copy(folders, overrides)
			}
			return node, true
		})
	}
	var builds []LockedProvider
	for _, written := range slices.Sorted(maps.Keys(folders)) {
		if source, err := config.FullProviderSource(written, dialect); err == nil {
			builds = append(builds, developmentBuildIn(shell.AbsolutePath(rootDir, filepath.Clean(folders[written])), source))
		}
	}
	return builds, nil
}

// developmentBuildIn describes the build of a provider in a folder. Its version is made up, and changes whenever the
// provider is built again. What tfwitness remembers of one build is therefore not held against the next.
func developmentBuildIn(dir, source string) LockedProvider {
	build := LockedProvider{Source: source, Version: "dev", DevelopmentDir: dir}
	executable, _ := findProviderExecutable(dir, build.Type())
	if info, err := os.Stat(executable); err == nil {
		build.Version += "-" + info.ModTime().UTC().Format("20060102-150405.000")
	}
	return build
}

func cliConfigFiles(dialect config.Dialect, env environ.Environ) []string {
	if named := cmp.Or(env.Get("TF_CLI_CONFIG_FILE"), env.Get("TERRAFORM_CONFIG")); named != "" {
		return []string{named}
	}
	home := env.Get("HOME")
	if home == "" {
		if current, err := user.Current(); err == nil {
			home = current.HomeDir
		}
	}
	mains := []string{filepath.Join(home, ".terraformrc")}
	dirs := []string{filepath.Join(home, ".terraform.d")}
	if dialect == config.OpenTofu {
		mains = append([]string{filepath.Join(home, ".tofurc")}, mains...)
		if xdg := env.Get("XDG_CONFIG_HOME"); xdg != "" {
			mains = append(mains, filepath.Join(xdg, "opentofu", "tofurc"))
			dirs = append(dirs, filepath.Join(xdg, "opentofu"))
		}
	}
	var files []string
	if main := firstExistingPath(mains); main != "" {
		files = append(files, main)
	}
	if dir := firstExistingPath(dirs); dir != "" {
		for _, pattern := range []string{"*.tfrc", "*.tfrc.json"} {
			matches, _ := filepath.Glob(filepath.Join(dir, pattern))
			files = append(files, matches...)
		}
	}
	return files
}

func firstExistingPath(paths []string) string {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}
