package check

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/natefinch/atomic"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/space"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// emitTests writes a file for each verdict, because the engine skips the rest of a file after one
// run has failed.
func (c *checker) emitTests(dir string, verdicts []verdict) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	mocks := c.mockProviders()
	for _, v := range verdicts {
		const longest = 100
		name := unsafeInName.ReplaceAllString(fmt.Sprintf("%s_%s_%s", v.severity, v.kind, v.object.Address), "_")
		name = name[:min(len(name), longest)] + "_" + v.fingerprint()[:8]
		var text bytes.Buffer
		fmt.Fprintf(&text, "# Written by tfwitness check.\n# %s:%d: %s\n\n%s", strings.ReplaceAll(v.at.Filename, "\n", " "), v.at.Start.Line, v.headline(), mocks)
		fmt.Fprintf(&text, "run %q {\ncommand = %s\n%s%s}\n", name, c.command(v), c.variablesBlock(v), assertion(v))
		path := filepath.Join(dir, name+".tftest.hcl")
		if err := atomic.WriteFile(path, bytes.NewReader(hclwrite.Format(text.Bytes()))); err != nil {
			return err
		}
		if err := os.Chmod(path, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// command is apply only where a plan would not show the fault, and an apply can touch nothing real.
func (c *checker) command(v verdict) string {
	if v.waitsForApply() && c.isWhollyMocked() {
		return "apply"
	}
	return "plan"
}

func (c *checker) isWhollyMocked() bool {
	root := c.tree.Root
	mocked := map[string]bool{config.BuiltInProvider: true}
	for _, requirement := range root.Requirements {
		mocked[requirement.Source] = true
	}
	for module := range root.All() {
		for _, resource := range module.Resources {
			if !mocked[resource.Provider] || len(resource.Provisioners) > 0 || resource.Mode == config.Ephemeral {
				return false
			}
		}
		if module != root && len(module.Providers) > 0 {
			return false
		}
	}
	return true
}

func (c *checker) variablesBlock(v verdict) string {
	shown, hidden := c.space.Shown(v.cause, c.secrets)
	text := ""
	for _, name := range hidden {
		text += fmt.Sprintf("\n# The value of %q is sensitive. Give it to the test as you gave it to check.\n", name)
	}
	if len(shown) > 0 {
		text += "\nvariables {\n" + assignments(shown) + "}\n"
	}
	return text
}

func assignments(values map[string]cty.Value) string {
	file := hclwrite.NewEmptyFile()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		file.Body().SetAttributeValue(name, values[name])
	}
	return string(file.Bytes())
}

// assertion fails on an always-on block, which the engine itself has nothing against. A test cannot
// see into a child module.
func assertion(v verdict) string {
	if v.kind != finding.AlwaysOnDynamic || v.object.Module.Call != nil {
		return ""
	}
	// The engine prints what a failed condition refers to, and Terraform 1.15 crashes if any part of
	// that is sensitive, so it refers to as little as it can.
	instance := v.object.Address
	if gate := v.object.Gate; gate != nil && gate.Role == eval.Count {
		instance += "[0]"
	} else if gate != nil && gate.Role == eval.ForEach {
		instance = "values(" + instance + ")[0]"
	}
	blocks := instance + "." + strings.ReplaceAll(v.path, ".", "[*].") + "[*]"
	return fmt.Sprintf("\nassert {\ncondition = length(flatten(try(%s, []))) < 1\nerror_message = %q\n}\n", blocks, v.headline()+".")
}

// mockProviders mocks every provider configuration, so that a test needs no credentials.
func (c *checker) mockProviders() string {
	root := c.tree.Root
	sources := map[string]string{}
	for module := range root.All() {
		for _, name := range slices.Sorted(maps.Keys(module.Requirements)) {
			if source := module.Requirements[name].Source; source != config.BuiltInProvider && sources[name] == "" &&
				(module == root || !slices.Contains(slices.Collect(maps.Values(sources)), source)) {
				sources[name] = source
			}
		}
	}
	configurations := slices.Collect(maps.Keys(sources))
	for _, block := range root.Providers {
		configurations = append(configurations, strings.TrimSuffix(block.Name+"."+block.Alias, "."))
	}
	for _, resource := range root.Resources {
		configurations = append(configurations, resource.ProviderConfig)
	}
	for _, call := range root.Calls {
		configurations = slices.AppendSeq(configurations, maps.Values(call.Providers))
	}
	slices.Sort(configurations)

	var text strings.Builder
	for _, configuration := range slices.Compact(configurations) {
		name, alias, _ := strings.Cut(configuration, ".")
		if sources[name] == "" {
			continue
		}
		body := c.mockDefaults(sources[name])
		if alias != "" {
			body = fmt.Sprintf("alias = %q\n", alias) + body
		}
		if body != "" {
			body = "\n" + body
		}
		fmt.Fprintf(&text, "mock_provider %q {%s}\n\n", name, body)
	}
	return text.String()
}

// mockDefaults gives plausible values to the computed attributes that the module uses. The engine's
// own are random letters and empty lists, which would fail before the finding is reached.
func (c *checker) mockDefaults(source string) string {
	defaults := map[string]map[string]cty.Value{}
	for _, object := range c.program.Objects {
		for site := range object.AllSites() {
			for owner, name := range site.Members {
				header := map[config.Mode]string{config.Managed: "mock_resource", config.Data: "mock_data"}[owner.Resource.Mode]
				if value, ok := mockValue(owner.Schema.Field(name)); ok && header != "" && owner.Resource.Provider == source {
					header += fmt.Sprintf(" %q", owner.Resource.Type)
					if defaults[header] == nil {
						defaults[header] = map[string]cty.Value{}
					}
					defaults[header][name] = value
				}
			}
		}
	}
	var text strings.Builder
	for _, header := range slices.Sorted(maps.Keys(defaults)) {
		fmt.Fprintf(&text, "%s {\ndefaults = {\n%s}\n}\n", header, assignments(defaults[header]))
	}
	return text.String()
}

func mockValue(field *protocol.Field) (cty.Value, bool) {
	if field == nil || !field.Computed || field.Optional {
		return cty.NilVal, false
	}
	texts, telling := space.PlausibleTexts(field.Name)
	if field.Type.Equals(cty.List(cty.String)) || field.Type.Equals(cty.Set(cty.String)) {
		return cty.TupleVal([]cty.Value{cty.StringVal(texts[0]), cty.StringVal(texts[1])}), true
	}
	return cty.StringVal(texts[0]), telling && field.Type == cty.String
}
