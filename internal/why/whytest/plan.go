package whytest

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// planDescriptionHCL is a short description of a plan, for tests. It is written in HCL, with one block for each
// resource instance:
//
//	replace "test_thing.a" {
//	  before = { id = "1", zone = "a" }
//	  after  = { id = unknown, zone = "b" }
//	  forced = ["zone"]
//	}
//
// The block type is the planned action. A data source that was already read during the plan has the type "lookup".
type planDescriptionHCL struct {
	Variables *cty.Value                `hcl:"variables"`
	Outputs   *cty.Value                `hcl:"outputs"`
	Keeps     []*instanceDescriptionHCL `hcl:"keep,block"`
	Creates   []*instanceDescriptionHCL `hcl:"create,block"`
	Updates   []*instanceDescriptionHCL `hcl:"update,block"`
	Replaces  []*instanceDescriptionHCL `hcl:"replace,block"`
	Destroys  []*instanceDescriptionHCL `hcl:"destroy,block"`
	Forgets   []*instanceDescriptionHCL `hcl:"forget,block"`
	Reads     []*instanceDescriptionHCL `hcl:"read,block"`
	Lookups   []*instanceDescriptionHCL `hcl:"lookup,block"`
}

type instanceDescriptionHCL struct {
	Address string `hcl:"address,label"`
	// Stored is the resource's object in the state, before the refresh. Before is the object after the refresh, and
	// After is the planned object. Stored and After need to list only the attributes that differ from Before.
	Stored *cty.Value `hcl:"stored"`
	Before *cty.Value `hcl:"before"`
	After  *cty.Value `hcl:"after"`

	Reason    string   `hcl:"reason,optional"`
	Forced    []string `hcl:"forced,optional"`
	Sensitive []string `hcl:"sensitive,optional"`
	// BecomesSensitive names the attributes that are sensitive in the planned object, but were not sensitive before.
	BecomesSensitive []string `hcl:"becomes_sensitive,optional"`
	MovedFrom        string   `hcl:"moved_from,optional"`
	Deposed          string   `hcl:"deposed,optional"`
	IsImported       bool     `hcl:"imported,optional"`
}

// jsonObject is a JSON object in the output of `terraform show -json`.
type jsonObject = map[string]any

// PlanJSONFromHCLDescription takes a short HCL description of a plan, with one block for each resource instance. It
// returns the JSON that `terraform show -json` would print for that plan, and the state from before the refresh.
func PlanJSONFromHCLDescription(t testing.TB, text string) (planJSON, previousState []byte) {
	t.Helper()
	file, diags := hclsyntax.ParseConfig([]byte(text), "plan", hcl.InitialPos)
	var read planDescriptionHCL
	if !diags.HasErrors() {
		diags = gohcl.DecodeBody(file.Body, &hcl.EvalContext{
			Variables: map[string]cty.Value{"unknown": cty.DynamicVal},
			Functions: map[string]function.Function{"jsonencode": stdlib.JSONEncodeFunc},
		}, &read)
	}
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	var changes, drift, lookups, lastResults []jsonObject
	for _, group := range []struct {
		actions   []string
		instances []*instanceDescriptionHCL
	}{
		{[]string{"no-op"}, read.Keeps}, {[]string{"create"}, read.Creates}, {[]string{"update"}, read.Updates},
		{[]string{"delete", "create"}, read.Replaces}, {[]string{"delete"}, read.Destroys}, {[]string{"forget"}, read.Forgets},
		{[]string{"read"}, read.Reads}, {nil, read.Lookups},
	} {
		for _, instance := range group.instances {
			entry := instance.addressAndProviderJSON()
			if entry["mode"] == "data" && instance.Stored != nil {
				lastResults = append(lastResults, instance.dataSourceInPreviousStateJSON())
			} else if instance.Stored != nil {
				drift = append(drift, instance.resourceDriftJSON())
			}
			if group.actions == nil {
				entry["values"] = jsonWithUnknownsAsNull(mergeObjectAttributes(instance.Before, nil))
				lookups = append(lookups, entry)
				continue
			}
			entry["change"] = instance.resourceChangeJSON(group.actions)
			changes = append(changes, entry)
		}
	}
	variables := jsonObject{}
	if read.Variables != nil {
		for name, value := range read.Variables.AsValueMap() {
			variables[name] = jsonObject{"value": jsonWithUnknownsAsNull(value)}
		}
	}
	outputs := jsonObject{}
	if read.Outputs != nil {
		for name, value := range read.Outputs.AsValueMap() {
			outputs[name] = jsonObject{"actions": []string{"update"}, "after": jsonWithUnknownsAsNull(value)}
		}
	}
	planJSON, _ = json.Marshal(jsonObject{
		"output_changes": outputs,
		"format_version": "1.2", "planned_values": jsonObject{}, "variables": variables, "resource_changes": changes, "resource_drift": drift,
		"prior_state": jsonObject{"format_version": "1.0", "values": jsonObject{"root_module": jsonObject{"resources": lookups}}},
	})
	previousState, _ = json.Marshal(jsonObject{"resources": lastResults})
	return planJSON, previousState
}

func (s *instanceDescriptionHCL) addressAndProviderJSON() jsonObject {
	address, _ := addrs.ParseInstance(s.Address)
	name, _, _ := strings.Cut(address.Resource.Type, "_")
	provider := "registry.terraform.io/hashicorp/" + name
	if name == "terraform" {
		provider = config.BuiltInProvider
	}
	mode := "managed"
	if address.Resource.Mode == addrs.Data {
		mode = "data"
	}
	return jsonObject{
		"address": s.Address, "mode": mode, "provider_name": provider,
		"action_reason": s.Reason, "previous_address": s.MovedFrom, "deposed": s.Deposed,
	}
}

func (s *instanceDescriptionHCL) resourceChangeJSON(actions []string) jsonObject {
	after := mergeObjectAttributes(s.Before, s.After)
	if len(actions) == 1 && (actions[0] == "delete" || actions[0] == "forget") {
		after = cty.NullVal(cty.DynamicPseudoType)
	}
	change := jsonObject{
		"actions":       actions,
		"before":        jsonWithUnknownsAsNull(mergeObjectAttributes(s.Before, nil)),
		"after":         jsonWithUnknownsAsNull(after),
		"after_unknown": afterUnknownJSON(after),
		"before_sensitive": sensitivityMarksForAttributes(
			s.Sensitive,
		),
		"after_sensitive": sensitivityMarksForAttributes(append(s.BecomesSensitive, s.Sensitive...)),
	}
	var forced [][]string
	for _, path := range s.Forced {
		forced = append(forced, strings.Split(path, "."))
	}
	change["replace_paths"] = forced
	if s.IsImported {
		change["importing"] = jsonObject{"id": "1"}
	}
	return change
}

func (s *instanceDescriptionHCL) resourceDriftJSON() jsonObject {
	entry := s.addressAndProviderJSON()
	action := "update"
	if s.Before == nil {
		action = "delete"
	}
	entry["change"] = jsonObject{
		"actions":          []string{action},
		"before":           jsonWithUnknownsAsNull(mergeObjectAttributes(s.Before, s.Stored)),
		"before_sensitive": sensitivityMarksForAttributes(s.Sensitive),
	}
	return entry
}

func (s *instanceDescriptionHCL) dataSourceInPreviousStateJSON() jsonObject {
	address, _ := addrs.ParseInstance(s.Address)
	return jsonObject{
		"module": address.Module.String(), "mode": "data", "type": address.Resource.Type, "name": address.Resource.Name,
		"instances": []jsonObject{{"attributes": jsonWithUnknownsAsNull(mergeObjectAttributes(s.Before, s.Stored))}},
	}
}

func sensitivityMarksForAttributes(names []string) map[string]bool {
	marked := map[string]bool{}
	for _, name := range names {
		marked[name] = true
	}
	return marked
}

// mergeObjectAttributes returns an object with the attributes of base and of overrides, where overrides takes
// precedence. It returns null if both are nil.
func mergeObjectAttributes(base, overrides *cty.Value) cty.Value {
	if cmp.Or(base, overrides) == nil {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	attributes := map[string]cty.Value{}
	for _, object := range []*cty.Value{base, overrides} {
		if object != nil {
			maps.Copy(attributes, object.AsValueMap())
		}
	}
	return cty.ObjectVal(attributes)
}

func jsonWithUnknownsAsNull(value cty.Value) json.RawMessage {
	known, _ := cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if !part.IsKnown() || part.IsNull() {
			return cty.NullVal(cty.String), nil
		}
		return part, nil
	})
	text, _ := ctyjson.Marshal(known, known.Type())
	return text
}

// afterUnknownJSON encodes a value as the after_unknown field of a plan does: as JSON of the same structure, with true for
// each unknown value and false for each known one.
func afterUnknownJSON(value cty.Value) json.RawMessage {
	shape, _ := cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if part.IsKnown() && !part.IsNull() && part.CanIterateElements() {
			return part, nil
		}
		return cty.BoolVal(!part.IsKnown()), nil
	})
	return jsonWithUnknownsAsNull(shape)
}
