// Package testgen writes a .tftest.hcl file for each issue, with which the real engine reproduces it.
//
// It may import check/inputs, check/issue, the tf packages, provider/protocol and finding.
package testgen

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

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// Generator writes the tests of one module.
type Generator struct {
	Program *eval.Program
	Space   *inputs.Space
	Secrets *redact.Secrets
}

// Write writes a file for each issue, because the engine skips the rest of a file after one run has failed.
func (g Generator) Write(dir string, issues []issue.Issue) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	mocks := g.mockProviders()
	for _, found := range issues {
		name := testName(found)
		var text bytes.Buffer
		title := fmt.Sprintf("%s:%d: %s", found.Range.Filename, found.Range.Start.Line, g.Secrets.Scrub(found.Headline()))
		fmt.Fprintf(&text, "# Written by tfwitness check.\n# %s\n\n%s", strings.ReplaceAll(title, "\n", " "), mocks)
		fmt.Fprintf(&text, "run %q {\ncommand = %s\n%s%s}\n", name, g.command(found), g.variablesBlock(found), assertion(found))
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

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// maxNameLength keeps a test's file name within what file systems allow.
const maxNameLength = 100

func testName(found issue.Issue) string {
	name := unsafeInName.ReplaceAllString(fmt.Sprintf("%s_%s_%s", found.Severity, found.FindingKind(), found.Object.Address), "_")
	return name[:min(len(name), maxNameLength)] + "_" + found.Fingerprint()[:8]
}

// command returns "apply" only where a plan would not show the fault, and an apply can touch nothing real.
func (g Generator) command(found issue.Issue) string {
	if found.ShowsOnlyInApply() && g.isWhollyMocked() {
		return "apply"
	}
	return "plan"
}

func (g Generator) isWhollyMocked() bool {
	root := g.Program.Root.Config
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

func (g Generator) variablesBlock(found issue.Issue) string {
	shown, hidden := g.Space.Shown(found.Inputs, g.Secrets)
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

// assertion returns an assert block for an always-on block, which the engine itself accepts. There is
// none for a child module, which a test cannot see into.
func assertion(found issue.Issue) string {
	if found.Kind != finding.AlwaysOnDynamic || found.Object.Module.Call != nil {
		return ""
	}
	// The engine prints what a failed condition refers to, and Terraform 1.15 crashes if any part of
	// that is sensitive, so it refers to as little as it can.
	instance := found.Object.Address
	if repetition := found.Object.Repetition; repetition != nil && repetition.Role == eval.Count {
		instance += "[0]"
	} else if repetition != nil && repetition.Role == eval.ForEach {
		instance = "values(" + instance + ")[0]"
	}
	blocks := instance + "." + strings.ReplaceAll(found.Path, ".", "[*].") + "[*]"
	return fmt.Sprintf("\nassert {\ncondition = length(flatten(try(%s, []))) < 1\nerror_message = %q\n}\n", blocks, found.Headline()+".")
}
