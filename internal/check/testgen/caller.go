package testgen

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
)

// lateExpressions replaces the placeholder strings "(known after apply)" and "(any sensitive value)" with HCL
// expressions that produce an unknown string and a sensitive string. The variables block of a .tftest.hcl file cannot
// supply such values directly.
var lateExpressions = strings.NewReplacer(
	`"`+inputs.UnknownText+`"`, "terraform_data.unknown.output",
	`"`+inputs.SensitiveText+`"`, `sensitive("example")`,
)

func hasUnknownOrSensitivePlaceholder(assignmentsHCL string) bool {
	return lateExpressions.Replace(assignmentsHCL) != assignmentsHCL
}

// writeWrapperModuleAndTest writes a new root module that calls the checked module with unknown or sensitive values,
// and a test for that root module. The new module gets its own folder, so that the other generated tests can still run
// without another `terraform init`.
func (g TestFileGenerator) writeWrapperModuleAndTest(dir string, found issue.Issue, assignmentsHCL string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	source, err := relativeModuleSourcePath(dir, g.Root)
	if err != nil {
		return err
	}
	var requirements strings.Builder
	sources := g.providerSourcesByLocalName()
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		fmt.Fprintf(&requirements, "%s = { source = %q }\n", name, withoutDefaultRegistryHost(sources[name]))
	}
	module := fmt.Sprintf("%s# Run init and test in this folder.\n\nterraform {\nrequired_providers {\n%s}\n}\n\n"+
		"resource \"terraform_data\" \"unknown\" {\ninput = \"example\"\n}\n\nmodule \"checked\" {\nsource = %s\n\n%s}\n",
		g.headerComment(found), &requirements, hclwrite.TokensForValue(cty.StringVal(source)).Bytes(), lateExpressions.Replace(assignmentsHCL))
	if err := writeFormattedHCLFile(filepath.Join(dir, "main.tf"), module); err != nil {
		return err
	}
	return writeFormattedHCLFile(filepath.Join(dir, "main.tftest.hcl"), g.mockProviderBlocks()+"run \"call\" {\ncommand = plan\n}\n")
}

func relativeModuleSourcePath(fromDir, toDir string) (string, error) {
	fromDir, err := filepath.Abs(fromDir)
	if err == nil {
		fromDir, err = filepath.EvalSymlinks(fromDir)
	}
	if err != nil {
		return "", err
	}
	relative, err := filepath.Rel(fromDir, toDir)
	return filepath.ToSlash(relative) + "/", err
}

// withoutDefaultRegistryHost removes the default registry's host from a provider's source address, so that both
// Terraform and OpenTofu can run the test.
func withoutDefaultRegistryHost(source string) string {
	return strings.TrimPrefix(strings.TrimPrefix(source, "registry.opentofu.org/"), "registry.terraform.io/")
}
