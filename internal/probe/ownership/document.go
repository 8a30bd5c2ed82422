package ownership

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Some resource types take the whole object as one document in a single argument, such as a Kubernetes manifest, a job
// specification in HCL, or the JSON body of a REST request. This file finds and replaces the object's name inside such
// a document.

// idAttribute is the name of an argument that generic REST providers and their resources have. The argument says which
// field of the JSON request body holds the remote object's id.
const idAttribute = "id_attribute"

// fieldInJSONYAMLOrHCLArgument locates a string inside a JSON, YAML or HCL document, which is itself the value of
// an argument.
type fieldInJSONYAMLOrHCLArgument struct {
	argument *argument.Argument
	path     cty.Path
}

func (t *ArgumentClassifier) isRESTResourceWithIDInRequestBody() bool {
	return t.Tree.ArgumentNamed(idAttribute) != nil
}

// findObjectNameInJSONYAMLOrHCLArgument finds the object's name inside a required argument that holds a document, such as
// metadata.name in a Kubernetes manifest.
func (t *ArgumentClassifier) findObjectNameInJSONYAMLOrHCLArgument(config, providerConfig cty.Value) (fieldInJSONYAMLOrHCLArgument, bool) {
	for _, a := range t.Tree.Top {
		if a.IsOptional() || a.HasNestedArguments() {
			continue
		}
		document := decodeHCLOrYAMLOrJSON(a.FirstValueIn(config))
		name := fieldInJSONYAMLOrHCLArgument{argument: a, path: cty.GetAttrPath(t.lastWordOfResourceTypeName()).GetAttr(blockLabel)}
		if t.isRESTResourceWithIDInRequestBody() {
			name.path = pathOfObjectIDInRESTRequestBody(config, providerConfig)
		} else if stringAtPath(document, cty.GetAttrPath("apiVersion")) != "" {
			name.path = cty.GetAttrPath("metadata").GetAttr("name")
		}
		if stringAtPath(document, name.path) != "" {
			return name, true
		}
	}
	return fieldInJSONYAMLOrHCLArgument{}, false
}

// pathOfObjectIDInRESTRequestBody returns the path of the object's id inside a JSON request body. The path comes from the
// resource's id_attribute argument, such as "data/id", or else from the provider's id_attribute. The default is "id".
func pathOfObjectIDInRESTRequestBody(config, providerConfig cty.Value) (path cty.Path) {
	setting := cty.GetAttrPath(idAttribute)
	for step := range strings.SplitSeq(cmp.Or(stringAtPath(config, setting), stringAtPath(providerConfig, setting), "id"), "/") {
		path = path.GetAttr(step)
	}
	return path
}

// kubernetesNamespaceField returns the location of metadata.namespace in a Kubernetes manifest. m is the location of
// any other field in the same manifest, such as metadata.name.
func (m fieldInJSONYAMLOrHCLArgument) kubernetesNamespaceField() fieldInJSONYAMLOrHCLArgument {
	return fieldInJSONYAMLOrHCLArgument{argument: m.argument, path: cty.GetAttrPath("metadata").GetAttr("namespace")}
}

// valueIn decodes the JSON, YAML or HCL document in a resource's configuration, and returns the string at this field's
// path. It returns "" if there is no such string.
func (m fieldInJSONYAMLOrHCLArgument) valueIn(config cty.Value) string {
	return stringAtPath(decodeHCLOrYAMLOrJSON(m.argument.FirstValueIn(config)), m.path)
}

// configWithFieldSetTo returns the configuration with this field of the embedded JSON, YAML or HCL document set to
// newValue. If the field cannot be set, the configuration is returned unchanged. The rest of the document keeps its
// formatting, because a provider bug may depend on the formatting.
func (m fieldInJSONYAMLOrHCLArgument) configWithFieldSetTo(config cty.Value, newValue string) cty.Value {
	old := m.valueIn(config)
	if old == "" {
		return config
	}
	attributes := config.AsValueMap()
	document := m.argument.FirstValueIn(config)
	if document.Type() != cty.String {
		attributes[m.argument.Name], _ = cty.Transform(document, func(path cty.Path, value cty.Value) (cty.Value, error) {
			if len(path) == len(m.path) && compare.PathsOverlap(path, m.path) {
				return cty.StringVal(newValue), nil
			}
			return value, nil
		})
		return cty.ObjectVal(attributes)
	}
	// To change one field of a JSON or YAML document and keep the formatting, edit the document as text. The field's
	// old value may occur several times in that text. So replace one occurrence at a time, and decode each result to
	// see whether the intended field changed.
	parts := strings.Split(document.AsString(), old)
	for i := 1; i < len(parts); i++ {
		edited := cty.StringVal(strings.Join(parts[:i], old) + newValue + strings.Join(parts[i:], old))
		if stringAtPath(decodeHCLOrYAMLOrJSON(edited), m.path) == newValue {
			attributes[m.argument.Name] = edited
			return cty.ObjectVal(attributes)
		}
	}
	return config
}

// blockLabel is the key under which decodeHCLOrYAMLOrJSON stores the label of an HCL block. No JSON document is likely
// to use this key.
const blockLabel = "(label)"

// decodeHCLOrYAMLOrJSON parses a string value as HCL, YAML or JSON, and returns null if that fails. A value that is not
// a string is returned unchanged. An HCL document must have exactly one labelled block besides variables, as in
// `job "web" {}`, and the result then holds only that block's type and label.
func decodeHCLOrYAMLOrJSON(value cty.Value) cty.Value {
	if !compare.IsKnownNonNull(value) || value.Type() != cty.String {
		return value
	}
	source := []byte(value.AsString())
	if file, diags := hclsyntax.ParseConfig(source, "", hcl.InitialPos); !diags.HasErrors() {
		blocks := slices.DeleteFunc(file.Body.(*hclsyntax.Body).Blocks, func(block *hclsyntax.Block) bool {
			return len(block.Labels) != 1 || block.Type == "variable"
		})
		if len(blocks) != 1 {
			return compare.Absent
		}
		labelled := cty.ObjectVal(map[string]cty.Value{blockLabel: cty.StringVal(blocks[0].Labels[0])})
		return cty.ObjectVal(map[string]cty.Value{blocks[0].Type: labelled})
	}
	// Reject YAML text that contains several documents. The probe command would give a random name only to the object
	// in the first document. The objects in the other documents would keep their real names, so creating them could
	// overwrite existing objects.
	if strings.Contains(strings.TrimSpace(value.AsString()), "\n---") {
		return compare.Absent
	}
	// The YAML parser reads JSON too.
	document, err := yaml.Standard.Unmarshal(source, cty.DynamicPseudoType)
	if err != nil {
		return compare.Absent
	}
	return document
}

// stringAtPath returns the string at a path inside a value. It returns "" if the value at that path is null, unknown or
// not a string.
func stringAtPath(value cty.Value, path cty.Path) string {
	found := compare.ValueAtPath(value, path)
	if !compare.IsKnownNonNull(found) || found.Type() != cty.String {
		return ""
	}
	return found.AsString()
}
