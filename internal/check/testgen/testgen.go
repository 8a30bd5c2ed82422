// Package testgen writes a .tftest.hcl file for each issue, so that `terraform test` or `tofu test` reproduces it.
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
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// TestFileGenerator writes the tests of one module.
type TestFileGenerator struct {
	// Root is the absolute path of the module.
	Root    string
	Program *eval.Program
	Space   *inputs.SearchSpace
	Policy  redact.Policy
	// HidesUserValue reports whether a variable's value holds something that the user gave, and so must not be
	// written into a test.
	HidesUserValue func(variable string, value cty.Value) bool
}

// Write writes a test for each issue into dir. Each gets its own file, because Terraform skips the rest of a file
// once a run has failed. An issue about an ignored input gets no test, since Terraform raises no error for it.
func (g TestFileGenerator) Write(dir string, issues []issue.Issue) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	mocks := g.mockProviderBlocks()
	for _, found := range issues {
		var err error
		name := testName(found)
		arguments := g.variableAssignmentsAsHCL(found.Inputs)
		switch {
		case found.Kind == finding.InputIgnored:
		case needsCallingModule(arguments):
			err = g.writeCallingModuleAndTest(filepath.Join(dir, name), found, arguments)
		default:
			if arguments != "" {
				arguments = "\nvariables {\n" + arguments + "}\n"
			}
			err = writeFile(filepath.Join(dir, name+".tftest.hcl"),
				fmt.Sprintf("%s\n%srun %q {\ncommand = %s\n%s%s}\n", g.headerComment(found), mocks, name, g.planOrApplyCommandFor(found), arguments, assertBlockFor(found)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g TestFileGenerator) headerComment(found issue.Issue) string {
	title := fmt.Sprintf("%s:%d: %s", found.Range.Filename, found.Range.Start.Line, g.Policy.Secrets.Scrub(found.Headline()))
	return "# Written by tfwitness check.\n# " + strings.ReplaceAll(title, "\n", " ") + "\n"
}

func writeFile(path, source string) error {
	if err := atomic.WriteFile(path, bytes.NewReader(hclwrite.Format([]byte(source)))); err != nil {
		return err
	}
	return os.Chmod(path, 0o644)
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// maxNameLength keeps a test's file name within what file systems allow.
const maxNameLength = 100

func testName(found issue.Issue) string {
	name := unsafeInName.ReplaceAllString(fmt.Sprintf("%s_%s_%s", found.Severity, found.FindingKind(), found.Object.Address), "_")
	return name[:min(len(name), maxNameLength)] + "_" + found.Fingerprint()[:8]
}

// planOrApplyCommandFor returns the command for a test's run block. That is "plan", unless only an apply shows the
// fault and every provider is mocked, so that the apply can touch nothing real.
func (g TestFileGenerator) planOrApplyCommandFor(found issue.Issue) string {
	if found.ShowsOnlyInApply() && g.areAllProvidersMocked() {
		return "apply"
	}
	return "plan"
}

func (g TestFileGenerator) areAllProvidersMocked() bool {
	root := g.Program.Root.Config
	mocked := map[string]bool{config.BuiltInProvider: true}
	for _, requirement := range root.Requirements {
		mocked[requirement.Source] = true
	}
	for module := range root.All() {
		for _, resource := range module.Resources {
			canBeMocked := resource.Mode == addrs.Managed || resource.Mode == addrs.Data
			if !mocked[resource.Provider] || len(resource.Provisioners) > 0 || !canBeMocked {
				return false
			}
		}
		if module != root && len(module.Providers) > 0 {
			return false
		}
	}
	return true
}

// variableAssignmentsAsHCL returns a line of HCL for each variable that an input set gives a value. A secret or a
// value of the user's is replaced by a comment.
func (g TestFileGenerator) variableAssignmentsAsHCL(set inputs.InputSet) string {
	shown, hidden := g.Space.VariableValuesWithoutSecrets(set, g.Policy.Secrets)
	var text strings.Builder
	for _, name := range hidden {
		fmt.Fprintf(&text, "# The value of %q is sensitive. Give it to the test as you gave it to check.\n", name)
	}
	for _, name := range slices.Sorted(maps.Keys(shown)) {
		if g.HidesUserValue(name, shown[name]) {
			fmt.Fprintf(&text, "# The value of %q is one that you gave, so it is left out. Give it to the test as you gave it to check, or use --show-values.\n", name)
			delete(shown, name)
		}
	}
	for _, choice := range set {
		if name := choice.Input.Name; choice.Typed && shown[name] != cty.NilVal {
			conversion := map[bool]string{true: "tomap", false: "tolist"}[choice.Value.Type().IsMapType()]
			fmt.Fprintf(&text, "%s = %s(%s)\n", name, conversion, hclwrite.TokensForValue(shown[name]).Bytes())
			delete(shown, name)
		}
	}
	return text.String() + formatAssignments(shown)
}

func formatAssignments(values map[string]cty.Value) string {
	file := hclwrite.NewEmptyFile()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		file.Body().SetAttributeValue(name, values[name])
	}
	return string(file.Bytes())
}

// assertBlockFor returns an assert block for an issue about a dynamic block that cannot be switched off, because
// Terraform raises no error for that. It returns "" for other issues, and for a child module, whose resources a
// test cannot refer to.
func assertBlockFor(found issue.Issue) string {
	if found.Kind != finding.AlwaysOnDynamic || found.Object.Module.Call != nil {
		return ""
	}
	// The condition refers to as little as possible. Terraform prints the values that a failed condition refers
	// to, and version 1.15 crashes if any part of them is sensitive.
	instance := found.Object.Address
	if repetition := found.Object.Repetition; repetition != nil && repetition.Role == eval.Count {
		instance += "[0]"
	} else if repetition != nil && repetition.Role == eval.ForEach {
		instance = "values(" + instance + ")[0]"
	}
	blocks := instance + "." + strings.ReplaceAll(found.Path, ".", "[*].") + "[*]"
	return fmt.Sprintf("\nassert {\ncondition = length(flatten(try(%s, []))) < 1\nerror_message = %q\n}\n", blocks, found.Headline()+".")
}
