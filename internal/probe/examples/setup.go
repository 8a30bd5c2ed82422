package examples

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
	"github.com/tfwitness/tfwitness/internal/provider/install"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// sourceOfMissingSetUp returns the blocks that an example needs and does not have. An example in a provider's documentation
// usually has only a resource block, and leaves required_providers and the provider block to the reader.
//
// builds holds the providers in dev_overrides. If no required_providers block among the examples names a
// provider, its source address is taken from there.
func (e *Example) sourceOfMissingSetUp(builds []install.LockedProvider) string {
	own := readSetUpBlocks(e.Dir)
	required := map[string]string{}
	var added []string
	for _, dir := range e.setUpDirs {
		shared := readSetUpBlocks(dir)
		for name, entry := range shared.requirements {
			if e.usesProvider(name) && own.requirements[name] == "" && required[name] == "" {
				required[name] = entry
			}
		}
		added = append(added, own.takeMissingBlocksFrom(shared, e.usesProvider)...)
	}
	for _, build := range builds {
		if name := build.Type(); e.usesProvider(name) && own.requirements[name] == "" && required[name] == "" {
			required[name] = fmt.Sprintf("%s = { source = %q }", name, build.Source)
		}
	}
	// A module may have only one required_providers block, so the missing entries can be added only if it has none.
	if len(required) > 0 && len(own.requirements) == 0 {
		entries := slices.Sorted(maps.Values(required))
		added = slices.Insert(added, 0, "terraform {\n  required_providers {\n    "+strings.Join(entries, "\n    ")+"\n  }\n}")
	}
	return strings.Join(added, "\n\n")
}

func (e *Example) usesProvider(localName string) bool {
	return e.Module.Requirements[localName] != nil || len(e.Module.Calls) > 0
}

// setUpBlocks holds the source text of the blocks in a folder that say how its providers are installed and configured.
type setUpBlocks struct {
	// requirements holds the entries of required_providers, and providers holds the provider blocks, by local name.
	requirements map[string]string
	providers    map[string][]string
	// values holds the variable blocks and the local values, by a name such as "var.token".
	values map[string]string
}

// takeMissingBlocksFrom returns the shared provider blocks for the providers that are used and not configured, with the
// variables and local values that they may refer to. From then on, those count as present.
func (s setUpBlocks) takeMissingBlocksFrom(shared setUpBlocks, isUsed func(localName string) bool) (taken []string) {
	for _, name := range slices.Sorted(maps.Keys(shared.providers)) {
		if isUsed(name) && len(s.providers[name]) == 0 {
			s.providers[name] = shared.providers[name]
			taken = append(taken, shared.providers[name]...)
		}
	}
	for i := 0; i < len(taken); i++ {
		for _, name := range slices.Sorted(maps.Keys(shared.values)) {
			if s.values[name] == "" && strings.Contains(taken[i], name) {
				s.values[name] = shared.values[name]
				taken = append(taken, shared.values[name])
			}
		}
	}
	return taken
}

func readSetUpBlocks(dir string) setUpBlocks {
	blocks := setUpBlocks{requirements: map[string]string{}, providers: map[string][]string{}, values: map[string]string{}}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !slices.Contains([]string{".tf", ".tofu"}, filepath.Ext(entry.Name())) {
			continue
		}
		text, _ := textfile.ReadRegularFile(filepath.Join(dir, entry.Name()), config.MaxFileSize>>20)
		file, _ := config.ParseFileContent(entry.Name(), text)
		if body, isNative := file.Body.(*hclsyntax.Body); isNative {
			for _, block := range body.Blocks {
				blocks.add(block, file.Bytes)
			}
		}
	}
	return blocks
}

func (s setUpBlocks) add(block *hclsyntax.Block, source []byte) {
	text := string(block.Range().SliceBytes(source))
	switch {
	case block.Type == "provider" && len(block.Labels) == 1:
		s.providers[block.Labels[0]] = append(s.providers[block.Labels[0]], text)
	case block.Type == "variable" && len(block.Labels) == 1:
		s.values["var."+block.Labels[0]] = text
	case block.Type == "locals":
		for name, local := range block.Body.Attributes {
			s.values["local."+name] = "locals {\n  " + string(local.Range().SliceBytes(source)) + "\n}"
		}
	case block.Type == "required_providers":
		for name, entry := range block.Body.Attributes {
			s.requirements[name] = string(entry.Range().SliceBytes(source))
		}
	case block.Type == "terraform":
		for _, nested := range block.Body.Blocks {
			s.add(nested, source)
		}
	}
}
