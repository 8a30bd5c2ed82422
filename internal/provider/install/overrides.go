package install

import (
	"cmp"
	"os"
	"path/filepath"

	// The CLI configuration is in version 1 of the language: version 2 refuses its quoted keys.
	hcl1 "github.com/hashicorp/hcl"
	"github.com/hashicorp/hcl/hcl/ast"
)

// DevOverrides returns the providers that the user's CLI configuration replaces with local builds,
// as their sources are written there. Reattaching one would win over its override.
func DevOverrides(openTofu bool) []string {
	var sources []string
	for _, path := range cliConfigFiles(openTofu) {
		text, err := os.ReadFile(path)
		if err != nil {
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
				for source := range overrides {
					sources = append(sources, source)
				}
			}
			return node, true
		})
	}
	return sources
}

func cliConfigFiles(openTofu bool) []string {
	if named := cmp.Or(os.Getenv("TF_CLI_CONFIG_FILE"), os.Getenv("TERRAFORM_CONFIG")); named != "" {
		return []string{named}
	}
	home, _ := os.UserHomeDir()
	mains, dirs := []string{filepath.Join(home, ".terraformrc")}, []string{filepath.Join(home, ".terraform.d")}
	if openTofu {
		mains = append([]string{filepath.Join(home, ".tofurc")}, mains...)
		if xdg := os.Getenv("XDG_CONFIG_HOME"); xdg != "" {
			mains, dirs = append(mains, filepath.Join(xdg, "opentofu", "tofurc")), append(dirs, filepath.Join(xdg, "opentofu"))
		}
	}
	files := []string{firstExisting(mains)}
	if dir := firstExisting(dirs); dir != "" {
		for _, pattern := range []string{"*.tfrc", "*.tfrc.json"} {
			matches, _ := filepath.Glob(filepath.Join(dir, pattern))
			files = append(files, matches...)
		}
	}
	return files
}

func firstExisting(paths []string) string {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}
