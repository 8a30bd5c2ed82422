package writeup

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/apparentlymart/go-versions/versions"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/expand"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// minReference is the minimum length of a string that the HCL in a bug report replaces with a reference. For example,
// the value "vpc-12345" is written as aws_vpc.needed_1.id if it equals that resource's id. A shorter string is left as
// it is, because it could equal another resource's attribute by chance.
const minReference = 6

// bugReproductionModule builds the root module that a bug report includes to reproduce a fault. Bug reports go to
// public issue trackers, so the module uses none of the user's module or resource names, and each value that must stay
// private is replaced by a variable.
type bugReproductionModule struct {
	FindingBuilder
	requirements, providers, resources []string
	// variables maps the name of each input variable in the bug report's module to whether the variable is sensitive.
	// These variables stand in for values that must not be published.
	variables map[string]bool
	// values maps the name of each input variable in the bug report's module to the private value that the variable
	// stands in for.
	values map[string]cty.Value
	// addresses maps each resource that has been added to the bug report's module to its address in that module.
	addresses map[*ProbedResource]string
	// aliases maps each of the user's provider configurations to its name in the bug report's module.
	aliases map[string]string
	// references maps each computed value of a resource in the generated module, such as the id "vpc-12345", to the HCL
	// expression that refers to that value, such as aws_vpc.needed_1.id.
	references map[string]string
}

// bugReproductionHCL returns the HCL of a root module that reproduces a fault. The module contains resource r with the
// configuration editedConfig, the resources that r depends on, and their providers. providerUnderTest is the source
// address of a provider to leave out of required_providers because a test supplies it, or "".
func (w FindingBuilder) bugReproductionHCL(r *ProbedResource, editedConfig cty.Value, providerUnderTest string) string {
	s := &bugReproductionModule{
		FindingBuilder: w, variables: map[string]bool{}, values: map[string]cty.Value{},
		addresses: map[*ProbedResource]string{}, aliases: map[string]string{}, references: map[string]string{},
	}
	s.addResource(r, editedConfig, "example")
	var parts []string
	if required := slices.DeleteFunc(s.requirements, func(line string) bool { return strings.HasPrefix(line, path.Base(providerUnderTest)+" = ") }); len(required) > 0 {
		parts = []string{"terraform {\nrequired_providers {\n" + strings.Join(required, "") + "}\n}\n"}
	}
	for _, name := range slices.Sorted(maps.Keys(s.variables)) {
		declaration := fmt.Sprintf("variable %q {\ntype = %s\n", name, typeexpr.TypeString(s.values[name].Type()))
		if s.variables[name] {
			declaration += "sensitive = true\n"
		}
		parts = append(parts, declaration+"}\n")
	}
	return string(hclwrite.Format([]byte(strings.Join(slices.Concat(parts, s.providers, s.resources), "\n"))))
}

func (s *bugReproductionModule) addResource(r *ProbedResource, value cty.Value, name string) {
	var needs []string
	for _, need := range r.Needs {
		if s.addresses[need] == "" {
			s.addResource(need, argument.NewTree(need.Resource.Type, need.Schema).WithoutDestroyProtection(need.Config.Value, nil), "")
		}
		needs = append(needs, s.addresses[need])
	}
	name = cmp.Or(name, fmt.Sprintf("needed_%d", len(s.resources)+1))
	address := r.Resource.Type + "." + name
	if r.Resource.Mode == addrs.Data {
		address = "data." + address
	}
	body := s.addProvider(r) + s.renderBlockBodyAsHCL(resourceOrProviderBlock{r.Resource.Type, r.Config, false}, r.Schema, value, "")
	if len(needs) > 0 {
		body += "\ndepends_on = [" + strings.Join(needs, ", ") + "]\n"
	}
	s.resources = append(s.resources, fmt.Sprintf("%s %q %q {\n%s}\n", r.Resource.Mode, r.Resource.Type, name, body))
	s.addresses[r] = address
	s.recordComputedValuesForUseAsReferences(r, address)
}

// recordComputedValuesForUseAsReferences records the computed strings of a resource, such as its id, so that other
// resources can refer to them instead of repeating them.
func (s *bugReproductionModule) recordComputedValuesForUseAsReferences(r *ProbedResource, address string) {
	written := map[string]bool{}
	for _, leaf := range compare.PrimitiveLeaves(r.Config.Value) {
		written[compare.PrimitiveAsString(leaf)] = true
	}
	for at, leaf := range compare.PrimitiveLeaves(r.Object) {
		text := compare.PrimitiveAsString(leaf)
		fields := r.Schema.FieldsAlongPath(at)
		isChosen := !written[text] && leaf.Type() == cty.String && len(text) >= minReference && fields[len(fields)-1].Computed
		isPlain := !slices.ContainsFunc(fields, func(f *protocol.AttributeOrBlockSchema) bool { return f.Type.IsSetType() || f.Type.IsMapType() })
		isPreferred := s.references[text] == "" || fields[0].Name == "id"
		if isChosen && isPlain && isPreferred && fields[len(fields)-1].Type == cty.String {
			s.references[text] = address + "." + formatAttributePath(r.Schema, at)
		}
	}
}

// addProvider adds the provider block for a resource, unless the module has it already. It returns the resource's
// `provider = ...` line, or "" if none is needed.
func (s *bugReproductionModule) addProvider(r *ProbedResource) (providerMetaArgument string) {
	local := path.Base(r.Provider.Name)
	selected, written := s.aliases[r.Instance.Provider.Name]
	if !written {
		// Drop the registry's host name, so that the module works with both Terraform and OpenTofu.
		from := strings.TrimPrefix(strings.TrimPrefix(r.Provider.Name, "registry.terraform.io/"), "registry.opentofu.org/")
		requirement := fmt.Sprintf("%s = { source = %q, version = %q }\n", local, from, r.Provider.Version)
		if _, err := versions.ParseVersion(r.Provider.Version); err != nil {
			// A development build has no version that a configuration could ask for.
			requirement = fmt.Sprintf("%s = { source = %q }\n", local, from)
		}
		alias := ""
		selected = local
		if slices.Contains(s.requirements, requirement) {
			selected = fmt.Sprintf("%s.other_%d", local, len(s.providers))
			alias = fmt.Sprintf("alias = \"other_%d\"\n", len(s.providers))
		} else {
			s.requirements = append(s.requirements, requirement)
		}
		own := r.Instance.Provider.ValueWithSensitivityMarks
		s.providers = append(
			s.providers,
			fmt.Sprintf(
				"provider %q {\n%s%s}\n",
				local,
				alias,
				s.renderBlockBodyAsHCL(resourceOrProviderBlock{local, own, true}, own.Schema, r.ProviderValue, ""),
			),
		)
		s.aliases[r.Instance.Provider.Name] = selected
	}
	if implied, _, _ := strings.Cut(r.Resource.Type, "_"); selected != implied {
		return "provider = " + selected + "\n"
	}
	return ""
}

// resourceOrProviderBlock describes the resource block or provider block that is being rendered as HCL for a bug
// report. It includes the user's original configuration of that block.
type resourceOrProviderBlock struct {
	name       string
	own        expand.ValueWithSensitivityMarks
	isProvider bool
}

func (s *bugReproductionModule) renderBlockBodyAsHCL(
	block resourceOrProviderBlock,
	schema *protocol.BlockSchema,
	object cty.Value,
	dottedNamePrefix string,
) string {
	var attributes, blocks strings.Builder
	for _, field := range schema.Fields {
		value := object.GetAttr(field.Name)
		switch {
		case value.IsNull():
		case !field.IsBlock:
			fmt.Fprintf(&attributes, "%s = %s\n", field.Name, s.renderAttributeValueAsHCL(block, field, value, dottedNamePrefix+field.Name))
		default:
			for i, element := range argument.ObjectsInNestedBlock(field, value) {
				label := ""
				if field.Nesting == protocol.NestMap {
					label = fmt.Sprintf(" \"key_%d\"", i+1)
				}
				fmt.Fprintf(&blocks, "%s%s {\n%s}\n", field.Name, label, s.renderBlockBodyAsHCL(block, field.Nested, element, dottedNamePrefix+field.Name+"."))
			}
		}
	}
	return attributes.String() + blocks.String()
}

func (s *bugReproductionModule) renderAttributeValueAsHCL(
	block resourceOrProviderBlock,
	field *protocol.AttributeOrBlockSchema,
	value cty.Value,
	dottedName string,
) string {
	isReference := value.Type() == cty.String && !compare.IsNullOrZeroValue(value) && s.references[value.AsString()] != ""
	if compare.IsNullOrZeroValue(value) || value.Type() == cty.Bool || isReference {
		return s.renderValueAsHCL(value)
	}
	exposure := block.own.SensitivityOfArgument(dottedName)
	isCredential := redact.NamesSuggestCredential(strings.Split(dottedName, ".")...) || redact.HoldsCredential(value)
	isProviderLogin := block.isProvider && redact.NameLooksSecret(field.Name)
	holdsSecret := s.holdsSecret(value)
	if field.IsSecret() || field.Nested.HasSecretField() || isCredential || isProviderLogin || holdsSecret {
		exposure = redact.Sensitive
	}
	switch {
	case holdsSecret:
	case s.Policy.AllowsShowing(exposure), !block.isProvider && sharesNoValueWithUserConfig(value, block.own.Value):
		return s.renderValueAsHCL(value)
	}
	variable := block.name + "_" + strings.ReplaceAll(dottedName, ".", "_")
	for _, given := range slices.Sorted(maps.Keys(s.Variables)) {
		if s.Variables[given].RawEquals(value) {
			variable = given
		}
	}
	for n := 2; !s.values[variable].IsNull() && !s.values[variable].RawEquals(value); n++ {
		variable = fmt.Sprintf("%s_%s_%d", block.name, field.Name, n)
	}
	s.values[variable], s.variables[variable] = value, s.variables[variable] || exposure == redact.Sensitive
	return "var." + variable
}

// holdsSecret reports whether any string, number or map key in a value is a known secret.
func (s *bugReproductionModule) holdsSecret(value cty.Value) bool {
	for at, inner := range cty.DeepValues(value) {
		texts := []cty.Value{inner}
		if len(at) > 0 {
			if index, ok := at[len(at)-1].(cty.IndexStep); ok && index.Key.Type() == cty.String {
				texts = append(texts, index.Key)
			}
		}
		for _, text := range texts {
			if compare.IsKnownNonNull(text) && text.Type().IsPrimitiveType() && s.Policy.Secrets.AnyWholeSecretAppearsIn(compare.PrimitiveAsString(text)) {
				return true
			}
		}
	}
	return false
}

// sharesNoValueWithUserConfig reports whether none of the primitive values inside value appears anywhere in userConfig.
func sharesNoValueWithUserConfig(value, userConfig cty.Value) bool {
	for _, leaf := range compare.PrimitiveLeaves(value) {
		for _, written := range compare.PrimitiveLeaves(userConfig) {
			if leaf.RawEquals(written) {
				return false
			}
		}
	}
	return true
}

// renderValueAsHCL returns a value as HCL. If a string equals a computed attribute of another resource in the generated
// module, such as its id, the string is written as a reference to that attribute.
func (s *bugReproductionModule) renderValueAsHCL(value cty.Value) string {
	t := value.Type()
	if value.IsNull() || t == cty.Bool || t == cty.Number || compare.IsNullOrZeroValue(value) {
		return string(hclwrite.TokensForValue(value).Bytes())
	}
	if t == cty.String {
		return s.renderStringAsHCL(value.AsString())
	}
	var parts []string
	if !t.IsMapType() && !t.IsObjectType() {
		for _, element := range value.Elements() {
			parts = append(parts, s.renderValueAsHCL(element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	for key, element := range value.Elements() {
		parts = append(parts, quoteHCLString(key.AsString())+" = "+s.renderValueAsHCL(element))
	}
	return "{ " + strings.Join(parts, ", ") + " }"
}

func quoteHCLString(text string) string {
	return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes())
}

func (s *bugReproductionModule) renderStringAsHCL(text string) string {
	if reference := s.references[text]; reference != "" {
		return reference
	}
	for _, chosen := range slices.Sorted(maps.Keys(s.references)) {
		if before, after, found := strings.Cut(text, chosen); found {
			return fmt.Sprintf("join(\"\", [%s, %s, %s])", s.renderStringAsHCL(before), s.references[chosen], s.renderStringAsHCL(after))
		}
	}
	return quoteHCLString(text)
}
