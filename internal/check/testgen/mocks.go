package testgen

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// providerSourcesByLocalName maps the local name of each provider in the root module and its child modules to that
// provider's source address.
func (g TestFileGenerator) providerSourcesByLocalName() map[string]string {
	root := g.Program.Root.Config
	sources := map[string]string{}
	for module := range root.SelfAndDescendants() {
		for _, name := range slices.Sorted(maps.Keys(module.Requirements)) {
			source := module.Requirements[name].Source
			isRenamedInChild := module != root && slices.Contains(slices.Collect(maps.Values(sources)), source)
			if source != config.BuiltInProvider && sources[name] == "" && !isRenamedInChild {
				sources[name] = source
			}
		}
	}
	return sources
}

// mockProviderBlocks returns a mock_provider block for every provider configuration, so that a test needs no
// credentials.
func (g TestFileGenerator) mockProviderBlocks() string {
	root, sources := g.Program.Root.Config, g.providerSourcesByLocalName()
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
		body := g.mockResourceAndDataBlocks(sources[name])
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

// mockResourceAndDataBlocks returns mock_resource and mock_data blocks with plausible values for the computed
// attributes that the module reads. Terraform would otherwise fill those attributes with random letters and empty
// lists, and the test would fail on those before it reached the error that it is meant to reproduce.
func (g TestFileGenerator) mockResourceAndDataBlocks(providerSource string) string {
	defaults := map[string]map[string]cty.Value{}
	for _, object := range g.Program.Objects {
		for node := range object.AllArgumentsAndNestedBlocks() {
			for owner, name := range node.ResourceAttributesReferenced {
				header := map[addrs.ResourceMode]string{addrs.Managed: "mock_resource", addrs.Data: "mock_data"}[owner.Resource.Mode]
				if value, ok := g.mockValueForComputedAttribute(owner.Resource, owner.Schema.Field(name)); ok && header != "" && owner.Resource.Provider == providerSource {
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
		fmt.Fprintf(&text, "%s {\ndefaults = {\n%s}\n}\n", header, formatAssignments(defaults[header]))
	}
	return text.String()
}

func (g TestFileGenerator) mockValueForComputedAttribute(resource *config.Resource, field *protocol.AttributeOrBlockSchema) (cty.Value, bool) {
	if field == nil || !field.Computed {
		return cty.NilVal, false
	}
	isUnsetFilter := resource.Mode == addrs.Data && !g.anyResourceOfTypeSetsArgument(resource.Type, field.Name)
	if field.Optional && !isUnsetFilter {
		return cty.NilVal, false
	}
	meaning := field.Name
	// For the id or name of a data source, the data source's type says more about the value than the attribute's name
	// does. For example, the name of aws_region is a region. So the value's format is guessed from the type.
	if resource.Mode == addrs.Data && slices.Contains([]string{"id", "name"}, meaning) {
		meaning = resource.Type
	}
	texts, telling := inputs.SampleStringsForAttributeName(meaning)
	if strings.HasSuffix(meaning, "partition") {
		texts[0], telling = arnPartition, true
	}
	if field.Type.Equals(cty.List(cty.String)) || field.Type.Equals(cty.Set(cty.String)) {
		return cty.TupleVal([]cty.Value{cty.StringVal(texts[0]), cty.StringVal(texts[1])}), true
	}
	return cty.StringVal(texts[0]), telling && field.Type == cty.String
}

// arnPartition is the mock value for an AWS partition, the second field of an ARN. It has to be realistic, because
// modules build ARNs from the partition, and the provider validates those ARNs.
const arnPartition = "aws"

// anyResourceOfTypeSetsArgument reports whether any resource of a type sets the named argument. Terraform rejects a
// mock value for an argument that is set.
func (g TestFileGenerator) anyResourceOfTypeSetsArgument(resourceType, argumentName string) bool {
	for module := range g.Program.Root.Config.SelfAndDescendants() {
		for _, resource := range module.Resources {
			if resource.Type != resourceType {
				continue
			}
			if content, _, _ := resource.Body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: argumentName}}}); content.Attributes[argumentName] != nil {
				return true
			}
		}
	}
	return false
}
