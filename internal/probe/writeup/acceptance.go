package writeup

import (
	"fmt"
	"go/format"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/trial"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

const acceptanceTestTemplate = `package provider

import (
"testing"

"github.com/hashicorp/terraform-plugin-testing/helper/resource"
%s)

%sfunc TestAcc%s_%s(t *testing.T) {
resource.Test(t, resource.TestCase{
ProtoV%[5]dProviderFactories: testAccProtoV%[5]dProviderFactories,
Steps: []resource.TestStep{
%s},
})
}
`

var declaredVariable = regexp.MustCompile(`(?m)^variable "([^"]+)"`)

// acceptanceTestSource returns a test for terraform-plugin-testing that fails as long as the provider has the fault. It
// uses the names of HashiCorp's template for new providers. f is the fault's finding, whose values are redacted.
func (w FindingBuilder) acceptanceTestSource(r *ProbedResource, fault *trial.ConfirmedFault, f finding.Finding) string {
	check := checkThatShowsFault(r, fault, f)
	var steps strings.Builder
	var variables []string
	for i, config := range fault.Configs {
		source := w.bugReproductionHCL(r, config, r.Provider.Name)
		for _, declared := range declaredVariable.FindAllStringSubmatch(source, -1) {
			variables = append(variables, "TF_VAR_"+declared[1])
		}
		fmt.Fprintf(&steps, "{\nConfig: %s,\n", goStringLiteral("\n"+source))
		if i == len(fault.Configs)-1 {
			steps.WriteString(check.fields)
		}
		steps.WriteString("},\n")
	}
	comment := "// " + check.explanation + "\n"
	if len(variables) > 0 {
		comment += "// Set these environment variables: " + strings.Join(slices.Compact(slices.Sorted(slices.Values(variables))), ", ") + ".\n"
	}
	_, typeWithoutProvider, _ := strings.Cut(r.Resource.Type, "_")
	source, err := format.Source(fmt.Appendf(nil, acceptanceTestTemplate,
		check.imports, comment, toCamelCase(typeWithoutProvider), toCamelCase(fault.Name+"_"+string(fault.Kind)), r.Protocol, steps.String()))
	if err != nil {
		return ""
	}
	return string(source)
}

// acceptanceCheck is what the last step of a test needs in order to fail.
type acceptanceCheck struct{ explanation, imports, fields string }

func checkThatShowsFault(r *ProbedResource, fault *trial.ConfirmedFault, f finding.Finding) acceptanceCheck {
	if fault.Seen == judge.InNextPlan {
		return acceptanceCheck{explanation: "This test fails because the plan after the last step is not empty."}
	}
	address := r.Resource.Type + ".example"
	if fault.Seen == judge.InPlan && fault.KeptOld && len(fault.Configs) > 1 {
		return acceptanceCheck{
			explanation: "This test fails because the provider plans no change for the last step.",
			imports:     "\"github.com/hashicorp/terraform-plugin-testing/plancheck\"\n",
			fields:      "ConfigPlanChecks: resource.ConfigPlanChecks{\nPreApply: []plancheck.PlanCheck{plancheck.ExpectNonEmptyPlan()},\n},\n",
		}
	}
	isShown := f.Wrote != nil && compare.IsKnownNonNull(fault.Written) && fault.Written.Type().IsPrimitiveType()
	if key, isPlain := flatmapKey(fault.Path); isShown && isPlain && argument.DottedNameAt(r.Schema, fault.Path) != "" {
		return acceptanceCheck{
			explanation: "This test fails because the state does not hold the value that was written.",
			fields:      fmt.Sprintf("Check: resource.TestCheckResourceAttr(%q, %q, %q),\n", address, key, compare.PrimitiveAsString(fault.Written)),
		}
	}
	return acceptanceCheck{
		explanation: "No plan shows this fault, so this test fails only with TF_ACC_TERRAFORM_PATH set to tfwitness and TFWITNESS_FAIL_ON=warning.",
	}
}

// flatmapKey returns a path as terraform-plugin-testing writes it, such as rule.0.port. It returns false for a path
// through a set or a map, whose keys may be secret.
func flatmapKey(path cty.Path) (string, bool) {
	var steps []string
	for _, step := range path {
		key := compare.StepKey(step)
		if _, isAttribute := step.(cty.GetAttrStep); !isAttribute && key.Type() != cty.Number {
			return "", false
		}
		steps = append(steps, compare.PrimitiveAsString(key))
	}
	return strings.Join(steps, "."), true
}

func goStringLiteral(text string) string {
	if strings.ContainsAny(text, "`\r") {
		return strconv.Quote(text)
	}
	return "`" + text + "`"
}

var nameWord = regexp.MustCompile(`[A-Za-z0-9]+`)

func toCamelCase(name string) string {
	var joined strings.Builder
	for _, word := range nameWord.FindAllString(name, -1) {
		joined.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return joined.String()
}
