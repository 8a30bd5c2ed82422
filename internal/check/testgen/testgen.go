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

// TestFileGenerator writes the .tftest.hcl files that reproduce the issues found in one module.
type TestFileGenerator struct {
	// Root is the absolute path of the module.
	Root    string
	Program *eval.CompiledModuleTree
	Space   *inputs.SearchSpace
	Policy  redact.ValueDisplayPolicy
	// HidesUserValue reports whether a variable's value holds something that the user gave, and so must not be
	// written into a test.
	HidesUserValue func(variable string, value cty.Value) bool
}

// kindsWithoutTest lists the kinds of finding that no single plan of the module shows.
var kindsWithoutTest = []finding.Kind{finding.InputIgnored, finding.ExposedSecret, finding.UnstableAddress, finding.BreakingChange}

// Write writes a test for each issue into dir. Each test gets its own file, because Terraform skips the rest of a file
// once a run block has failed. It returns the number of tests, since no test can show some kinds of issue.
func (g TestFileGenerator) Write(dir string, issues []issue.Issue) (written int, err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return 0, err
	}
	mocks := g.mockProviderBlocks()
	for _, found := range issues {
		var err error
		name := testName(found)
		arguments := g.variableAssignmentsAsHCL(found.Inputs)
		switch {
		case slices.Contains(kindsWithoutTest, found.Kind), found.CannotBeShownByMockedPlan():
			continue
		case hasUnknownOrSensitivePlaceholder(arguments):
			err = g.writeWrapperModuleAndTest(filepath.Join(dir, name), found, arguments)
		default:
			if arguments != "" {
				arguments = "\nvariables {\n" + arguments + "}\n"
			}
			err = writeFormattedHCLFile(
				filepath.Join(dir, name+".tftest.hcl"),
				fmt.Sprintf(
					"%s\n%srun %q {\ncommand = %s\n%s%s}\n",
					g.headerComment(found),
					mocks,
					name,
					g.planOrApplyCommandFor(found),
					arguments,
					assertBlockFor(found),
				),
			)
		}
		if err != nil {
			return written, err
		}
		written++
	}
	return written, nil
}

func (g TestFileGenerator) headerComment(found issue.Issue) string {
	title := fmt.Sprintf("%s:%d: %s", found.Range.Filename, found.Range.Start.Line, g.Policy.Secrets.MaskSecretsInText(found.Headline()))
	return "# Written by tfwitness check.\n# " + strings.ReplaceAll(title, "\n", " ") + "\n"
}

func writeFormattedHCLFile(path, source string) error {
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

// planOrApplyCommandFor returns the command for a test's run block, which is normally "plan". It returns "apply" if the
// issue shows only during an apply and every provider is mocked, so that the apply cannot touch
// any real infrastructure.
func (g TestFileGenerator) planOrApplyCommandFor(found issue.Issue) string {
	if found.MayFailOnlyDuringApply() && g.areAllProvidersMocked() {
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
	for module := range root.SelfAndDescendants() {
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

// variableAssignmentsAsHCL returns an HCL assignment for each variable that has a value in set. If a value holds a
// secret, or was given by the user and must not be shown, a comment is written in place of the assignment.
func (g TestFileGenerator) variableAssignmentsAsHCL(set inputs.InputSet) string {
	shown, hidden := g.Space.VariableValuesWithoutSecrets(set, g.Policy.Secrets)
	var text strings.Builder
	for _, name := range hidden {
		fmt.Fprintf(&text, "# The value of %q is sensitive. Give it to the test as you gave it to check.\n", name)
	}
	for _, name := range slices.Sorted(maps.Keys(shown)) {
		if g.HidesUserValue(name, shown[name]) {
			fmt.Fprintf(
				&text,
				"# The value of %q is one that you gave, so it is left out. Give it to the test as you gave it to check, or use --show-values.\n",
				name,
			)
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

// assertBlockFor returns an assert block for an issue about a dynamic block that cannot be switched off. The test needs
// the assertion because Terraform itself raises no error for that mistake. The result is "" for any other issue, and
// for an issue in a child module, because a test cannot refer to a child module's resources.
func assertBlockFor(found issue.Issue) string {
	if found.Kind != finding.AlwaysOnDynamic || found.Object.Module.Call != nil {
		return ""
	}
	// The assertion's condition refers to as few values as possible. Terraform prints the values that a failed
	// condition refers to, and Terraform 1.15 crashes if any part of those values is sensitive.
	instance := found.Object.Address
	if repetition := found.Object.Repetition; repetition != nil && repetition.Role == eval.Count {
		instance += "[0]"
	} else if repetition != nil && repetition.Role == eval.ForEach {
		instance = "values(" + instance + ")[0]"
	}
	blocks := instance + "." + strings.ReplaceAll(found.Path, ".", "[*].") + "[*]"
	return fmt.Sprintf("\nassert {\ncondition = length(flatten(try(%s, []))) < 1\nerror_message = %q\n}\n", blocks, found.Headline()+".")
}
