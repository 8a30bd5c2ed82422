package origin

import (
	"encoding/json"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

// stateInstance is one managed resource instance in the state.
type stateInstance struct {
	address string
	resourceBlockKey
	attributes json.RawMessage
	sensitive  []cty.Path
	// provider is the address of the instance's provider configuration, as the state records it.
	provider         string
	private          []byte
	tainted, deposed bool
	// value caches the decoded attributes. It is cty.NilVal until decodeAttributes is first called.
	value cty.Value
}

// indexedState is a parsed state file (format version 4), with its resource instances indexed by type.
type indexedState struct {
	byType map[string][]*stateInstance
	byKey  map[string]map[string][]*stateInstance
}

type stateFileJSON struct {
	Resources []struct {
		Module, Mode, Type, Name, Provider string
		Instances                          []struct {
			IndexKey        json.RawMessage `json:"index_key"`
			Status, Deposed string
			Private         []byte
			Attributes      json.RawMessage
			Sensitive       [][]sensitivePathStepJSON `json:"sensitive_attributes"`
		}
	}
}

type sensitivePathStepJSON struct {
	Type  string
	Value json.RawMessage
}

// parseState parses the JSON of a state file. If that fails, it returns an empty state.
func parseState(text []byte) *indexedState {
	s := &indexedState{byType: map[string][]*stateInstance{}, byKey: map[string]map[string][]*stateInstance{}}
	var file stateFileJSON
	if json.Unmarshal(text, &file) != nil {
		return s
	}
	for _, resource := range file.Resources {
		if resource.Mode != "managed" {
			continue
		}
		local := resource.Type + "." + resource.Name
		module := dottedModuleNamesWithoutKeys(resource.Module)
		for _, instance := range resource.Instances {
			entry := &stateInstance{
				address:          strings.TrimPrefix(resource.Module+"."+local, ".") + instanceKeyText(instance.IndexKey),
				resourceBlockKey: resourceBlockKey{module, local}, attributes: instance.Attributes,
				provider: resource.Provider, private: instance.Private, tainted: instance.Status == "tainted", deposed: instance.Deposed != "",
			}
			for _, steps := range instance.Sensitive {
				entry.sensitive = append(entry.sensitive, parseSensitivePath(steps))
			}
			s.byType[resource.Type] = append(s.byType[resource.Type], entry)
		}
	}
	return s
}

func instanceKeyText(key json.RawMessage) string {
	var name string
	if len(key) == 0 || string(key) == "null" {
		return ""
	} else if json.Unmarshal(key, &name) == nil {
		key = hclwrite.TokensForValue(cty.StringVal(name)).Bytes()
	}
	return "[" + string(key) + "]"
}

// dottedModuleNamesWithoutKeys turns module.a["x"].module.b into a.b.
func dottedModuleNamesWithoutKeys(address string) string {
	var names []string
	for _, step := range addrs.Parse(address).Module {
		names = append(names, step.Name)
	}
	return strings.Join(names, ".")
}

// parseSensitivePath converts one entry of a state's sensitive_attributes to an attribute path. It stops at a step that
// it cannot read. That is safe, because the shorter path marks the whole enclosing value as sensitive.
func parseSensitivePath(steps []sensitivePathStepJSON) cty.Path {
	var path cty.Path
	for _, step := range steps {
		var name string
		if step.Type == "get_attr" && json.Unmarshal(step.Value, &name) == nil {
			path = path.GetAttr(name)
		} else if key, err := ctyjson.Unmarshal(step.Value, cty.DynamicPseudoType); err == nil && !key.IsNull() {
			path = path.Index(key)
		} else {
			break
		}
	}
	return path
}

// instancesMatchingRemoteObject returns the state's instances of a type that have the same id as the object or, without
// an id, the same required arguments. See record.RemoteObjectKey.
func (s *indexedState) instancesMatchingRemoteObject(typeName string, schema *protocol.BlockSchema, object cty.Value) []*stateInstance {
	if s.byKey[typeName] == nil {
		s.byKey[typeName] = map[string][]*stateInstance{}
		for _, entry := range s.byType[typeName] {
			key := record.RemoteObjectKey(typeName, schema, entry.decodeAttributes(schema))
			s.byKey[typeName][key] = append(s.byKey[typeName][key], entry)
		}
	}
	if key := record.RemoteObjectKey(typeName, schema, object); key != "" {
		return s.byKey[typeName][key]
	}
	return nil
}

// decodeAttributes returns the instance's attributes as an object. An attribute that does not fit the schema becomes
// null, so that a state from an older provider version still gives its id.
func (e *stateInstance) decodeAttributes(schema *protocol.BlockSchema) cty.Value {
	if e.value.Type() != cty.NilType {
		return e.value
	}
	var raw map[string]json.RawMessage
	_ = json.Unmarshal(e.attributes, &raw)
	values := make(map[string]cty.Value, len(schema.Fields))
	for _, field := range schema.Fields {
		var err error
		if values[field.Name], err = ctyjson.Unmarshal(raw[field.Name], field.Type); err != nil {
			values[field.Name] = cty.NullVal(field.Type)
		}
	}
	e.value = cty.ObjectVal(values)
	return e.value
}
