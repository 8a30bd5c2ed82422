package writeup

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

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

// minReference is the length from which a string that equals a dependency's computed attribute is assumed to come
// from it. A shorter match may be chance.
const minReference = 6

// reproModule builds the root module that reproduces a fault in a bug report. Reports go to public trackers, so it
// has none of the user's module or resource names, and a variable replaces each value that may not be shown.
type reproModule struct {
	FindingBuilder
	requirements, providers, resources []string
	// variables holds the module's variables, each with whether it is sensitive. values holds the value that each
	// variable replaces.
	variables map[string]bool
	values    map[string]cty.Value
	// addresses holds the address in this module of each resource written so far. aliases maps each of the user's
	// provider configurations to its name in this module.
	addresses map[*ProbedResource]string
	aliases   map[string]string
	// references maps a dependency's computed value, such as an id, to the expression that refers to it.
	references map[string]string
}

// reproConfiguration returns the HCL of a root module with the edited resource, its dependencies, and their
// providers.
func (w FindingBuilder) reproConfiguration(r *ProbedResource, edited cty.Value) string {
	s := &reproModule{
		FindingBuilder: w, variables: map[string]bool{}, values: map[string]cty.Value{},
		addresses: map[*ProbedResource]string{}, aliases: map[string]string{}, references: map[string]string{},
	}
	s.addResource(r, edited, "example")
	parts := []string{"terraform {\nrequired_providers {\n" + strings.Join(s.requirements, "") + "}\n}\n"}
	for _, name := range slices.Sorted(maps.Keys(s.variables)) {
		declaration := fmt.Sprintf("variable %q {\ntype = %s\n", name, typeexpr.TypeString(s.values[name].Type()))
		if s.variables[name] {
			declaration += "sensitive = true\n"
		}
		parts = append(parts, declaration+"}\n")
	}
	return string(hclwrite.Format([]byte(strings.Join(slices.Concat(parts, s.providers, s.resources), "\n"))))
}

func (s *reproModule) addResource(r *ProbedResource, value cty.Value, name string) {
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
	body := s.addProvider(r) + s.bodyHCL(topLevelBlock{r.Resource.Type, r.Config, false}, r.Schema, value, "")
	if len(needs) > 0 {
		body += "\ndepends_on = [" + strings.Join(needs, ", ") + "]\n"
	}
	s.resources = append(s.resources, fmt.Sprintf("%s %q %q {\n%s}\n", r.Resource.Mode, r.Resource.Type, name, body))
	s.addresses[r] = address
	s.registerReferenceableAttributes(r, address)
}

// registerReferenceableAttributes records the computed strings of a resource, such as its id, so that other resources
// can refer to them instead of repeating them.
func (s *reproModule) registerReferenceableAttributes(r *ProbedResource, address string) {
	written := map[string]bool{}
	for _, leaf := range compare.Leaves(r.Config.Value) {
		written[compare.Text(leaf)] = true
	}
	for at, leaf := range compare.Leaves(r.Object) {
		text := compare.Text(leaf)
		fields := r.Schema.FieldsAlongPath(at)
		isChosen := !written[text] && leaf.Type() == cty.String && len(text) >= minReference && fields[len(fields)-1].Computed
		isPlain := !slices.ContainsFunc(fields, func(f *protocol.Field) bool { return f.Type.IsSetType() || f.Type.IsMapType() })
		isPreferred := s.references[text] == "" || fields[0].Name == "id"
		if isChosen && isPlain && isPreferred && fields[len(fields)-1].Type == cty.String {
			s.references[text] = address + "." + pathText(r.Schema, at)
		}
	}
}

// addProvider adds the provider block for a resource, unless the module has it already. It returns the resource's
// `provider = ...` line, or "" if none is needed.
func (s *reproModule) addProvider(r *ProbedResource) string {
	local := path.Base(r.Provider.Name)
	selected, written := s.aliases[r.Instance.Provider.Name]
	if !written {
		// Drop the registry's host name, so that the module works with both Terraform and OpenTofu.
		from := strings.TrimPrefix(strings.TrimPrefix(r.Provider.Name, "registry.terraform.io/"), "registry.opentofu.org/")
		requirement := fmt.Sprintf("%s = { source = %q, version = %q }\n", local, from, r.Provider.Version)
		alias := ""
		selected = local
		if slices.Contains(s.requirements, requirement) {
			selected = fmt.Sprintf("%s.other_%d", local, len(s.providers))
			alias = fmt.Sprintf("alias = \"other_%d\"\n", len(s.providers))
		} else {
			s.requirements = append(s.requirements, requirement)
		}
		own := r.Instance.Provider.MarkedValue
		s.providers = append(s.providers, fmt.Sprintf("provider %q {\n%s%s}\n", local, alias, s.bodyHCL(topLevelBlock{local, own, true}, own.Schema, r.ProviderValue, "")))
		s.aliases[r.Instance.Provider.Name] = selected
	}
	if implied, _, _ := strings.Cut(r.Resource.Type, "_"); selected != implied {
		return "provider = " + selected + "\n"
	}
	return ""
}

// topLevelBlock is the resource or provider block that is being written, with the user's original configuration of
// it.
type topLevelBlock struct {
	name       string
	own        expand.MarkedValue
	isProvider bool
}

func (s *reproModule) bodyHCL(b topLevelBlock, schema *protocol.Block, object cty.Value, prefix string) string {
	var attributes, blocks strings.Builder
	for _, field := range schema.Fields {
		value := object.GetAttr(field.Name)
		switch {
		case value.IsNull():
		case !field.IsBlock:
			fmt.Fprintf(&attributes, "%s = %s\n", field.Name, s.attributeHCL(b, field, value, prefix+field.Name))
		default:
			for i, element := range argument.NestedObjects(field, value) {
				label := ""
				if field.Nesting == protocol.NestMap {
					label = fmt.Sprintf(" \"key_%d\"", i+1)
				}
				fmt.Fprintf(&blocks, "%s%s {\n%s}\n", field.Name, label, s.bodyHCL(b, field.Nested, element, prefix+field.Name+"."))
			}
		}
	}
	return attributes.String() + blocks.String()
}

func (s *reproModule) attributeHCL(b topLevelBlock, field *protocol.Field, value cty.Value, name string) string {
	isReference := value.Type() == cty.String && !compare.IsEmpty(value) && s.references[value.AsString()] != ""
	if compare.IsEmpty(value) || value.Type() == cty.Bool || isReference {
		return s.valueHCL(value)
	}
	exposure := b.own.ExposureOfArgument(name)
	isCredential := redact.NamesSuggestCredential(strings.Split(name, ".")...) || redact.HoldsCredential(value)
	isProviderLogin := b.isProvider && redact.NameLooksSecret(field.Name)
	holdsSecret := s.holdsSecret(value)
	if field.IsSecret() || field.Nested.HasSecretField() || isCredential || isProviderLogin || holdsSecret {
		exposure = redact.Sensitive
	}
	switch {
	case holdsSecret:
	case s.Policy.Allows(exposure), !b.isProvider && hasNothingFromUserConfig(value, b.own.Value):
		return s.valueHCL(value)
	}
	variable := b.name + "_" + strings.ReplaceAll(name, ".", "_")
	for _, given := range slices.Sorted(maps.Keys(s.Variables)) {
		if s.Variables[given].RawEquals(value) {
			variable = given
		}
	}
	for n := 2; !s.values[variable].IsNull() && !s.values[variable].RawEquals(value); n++ {
		variable = fmt.Sprintf("%s_%s_%d", b.name, field.Name, n)
	}
	s.values[variable], s.variables[variable] = value, s.variables[variable] || exposure == redact.Sensitive
	return "var." + variable
}

// holdsSecret reports whether any string, number or map key in a value is a known secret.
func (s *reproModule) holdsSecret(value cty.Value) bool {
	for at, inner := range cty.DeepValues(value) {
		texts := []cty.Value{inner}
		if len(at) > 0 {
			if index, ok := at[len(at)-1].(cty.IndexStep); ok && index.Key.Type() == cty.String {
				texts = append(texts, index.Key)
			}
		}
		for _, text := range texts {
			if compare.IsKnownNonNull(text) && text.Type().IsPrimitiveType() && s.Policy.Secrets.AppearWholeIn(compare.Text(text)) {
				return true
			}
		}
	}
	return false
}

// hasNothingFromUserConfig reports whether a value has nothing of the user's configuration in it.
func hasNothingFromUserConfig(value, own cty.Value) bool {
	for _, leaf := range compare.Leaves(value) {
		for _, written := range compare.Leaves(own) {
			if leaf.RawEquals(written) {
				return false
			}
		}
	}
	return true
}

// valueHCL returns a value as HCL. A string that a dependency computed, such as its id, becomes a reference to
// that dependency.
func (s *reproModule) valueHCL(value cty.Value) string {
	t := value.Type()
	if value.IsNull() || t == cty.Bool || t == cty.Number || compare.IsEmpty(value) {
		return string(hclwrite.TokensForValue(value).Bytes())
	}
	if t == cty.String {
		return s.stringHCL(value.AsString())
	}
	var parts []string
	if !t.IsMapType() && !t.IsObjectType() {
		for _, element := range value.Elements() {
			parts = append(parts, s.valueHCL(element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	for key, element := range value.Elements() {
		parts = append(parts, quote(key.AsString())+" = "+s.valueHCL(element))
	}
	return "{ " + strings.Join(parts, ", ") + " }"
}

func quote(text string) string { return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes()) }

func (s *reproModule) stringHCL(text string) string {
	if reference := s.references[text]; reference != "" {
		return reference
	}
	for _, chosen := range slices.Sorted(maps.Keys(s.references)) {
		if before, after, found := strings.Cut(text, chosen); found {
			return fmt.Sprintf("join(\"\", [%s, %s, %s])", s.stringHCL(before), s.references[chosen], s.stringHCL(after))
		}
	}
	return quote(text)
}
