package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

// MaxMiB is the size limit, in MiB, for the JSON of a plan.
const MaxMiB = 1024

// ResourceSchemaLookup looks up the schema of a resource type, given its provider's source address. It returns nil if
// the schema is not available.
type ResourceSchemaLookup func(provider string, mode protocol.SchemaKind, typeName string) *protocol.BlockSchema

// planJSONIdentifyingFields holds the top-level JSON fields that show whether a document is a complete plan, and not a
// state or a log. Package tfjson does not check them.
type planJSONIdentifyingFields struct {
	FormatVersion string           `json:"format_version"`
	Errored       bool             `json:"errored"`
	PlannedValues *json.RawMessage `json:"planned_values"`
	Level         string           `json:"@level"`
}

// Parse reads the output of `terraform show -json` for a saved plan. schemaOf may be nil if no provider schemas are
// available. The errors never quote a value from the plan. They are worded so that the caller can print them after a
// prefix such as "cannot explain plan.json:".
func Parse(text []byte, schemaOf ResourceSchemaLookup) (*Plan, error) {
	if err := checkIsSupportedPlanJSON(text); err != nil {
		return nil, err
	}
	var decoded tfjson.Plan
	decoded.UseJSONNumber(true)
	if err := decoded.UnmarshalJSON(text); err != nil {
		return nil, errors.New("it is not laid out as the JSON of a plan is")
	}
	r := &planJSONReader{
		plan:      &Plan{EngineVersion: decoded.TerraformVersion, Variables: map[string]cty.Value{}, ChangedOutputs: map[string]cty.Value{}},
		schemaOf:  schemaOf,
		byAddress: map[string]*ResourceInstance{},
	}
	if err := r.addInstances(&decoded); err != nil {
		return nil, err
	}
	for name, variable := range decoded.Variables {
		if variable != nil {
			r.plan.Variables[name] = jsonToValueOfInferredType(variable.Value, nil)
		}
	}
	for name, change := range decoded.OutputChanges {
		if change != nil && !change.Actions.NoOp() {
			r.plan.ChangedOutputs[name] = jsonToValueOfInferredType(change.After, change.AfterUnknown)
		}
	}
	for _, deferred := range decoded.DeferredChanges {
		if deferred != nil && deferred.ResourceChange != nil {
			r.plan.Deferred = append(r.plan.Deferred, deferred.ResourceChange.Address)
		}
	}
	return r.plan, nil
}

func checkIsSupportedPlanJSON(text []byte) error {
	var found planJSONIdentifyingFields
	err := json.NewDecoder(bytes.NewReader(text)).Decode(&found)
	major, _, _ := strings.Cut(found.FormatVersion, ".")
	switch {
	case err != nil:
		return errors.New("it is neither a saved plan nor the whole JSON that `show -json` makes of one")
	case found.Level != "":
		return errors.New("it is the log that `plan -json` prints, which lacks the values; save the plan with -out, and give that file")
	case found.FormatVersion == "":
		return errors.New("it is JSON, but not what `show -json` makes of a saved plan")
	case major != "0" && major != "1":
		return fmt.Errorf("its format has version %.20q, and this release reads version 1; install a later tfwitness", found.FormatVersion)
	case found.Errored:
		return errors.New("the engine failed while it made this plan, so the plan is incomplete; mend the engine's errors, and plan again")
	case found.PlannedValues == nil:
		return errors.New("it describes a state or something else, and not a plan; give `show -json` the saved plan's file name")
	default:
		return nil
	}
}

// planJSONReader turns the decoded JSON into a Plan.
type planJSONReader struct {
	plan     *Plan
	schemaOf ResourceSchemaLookup
	// byAddress maps each resource instance's address to the instance. Deposed objects are left out, because they share
	// an address with the current object.
	byAddress map[string]*ResourceInstance
}

func (r *planJSONReader) addInstances(decoded *tfjson.Plan) error {
	for _, change := range decoded.ResourceChanges {
		if err := r.addResourceChange(change); err != nil {
			return err
		}
	}
	if state := decoded.PriorState; state != nil && state.Values != nil {
		r.addInstancesOnlyInPriorState(state.Values.RootModule)
	}
	for _, drift := range decoded.ResourceDrift {
		if drift != nil && drift.Change != nil && drift.DeposedKey == "" {
			r.addResourceDrift(drift)
		}
	}
	return nil
}

// addResourceInstance appends a new resource instance to the plan, and returns it. It adds nothing and returns nil if
// the address is not that of a managed resource or a data source.
func (r *planJSONReader) addResourceInstance(address, provider string) *ResourceInstance {
	addr, isInstance := addrs.ParseInstance(address)
	if !isInstance {
		return nil
	}
	instance := &ResourceInstance{Addr: addr, Address: address, PreviousAddr: addr, Provider: provider, Action: NoOp}
	mode := protocol.Managed
	if !instance.IsManaged() {
		mode = protocol.Data
	}
	if r.schemaOf != nil {
		instance.Schema = r.schemaOf(provider, mode, addr.Resource.Type)
	}
	r.plan.Instances = append(r.plan.Instances, instance)
	return instance
}

func (r *planJSONReader) addResourceChange(change *tfjson.ResourceChange) error {
	if change == nil || change.Change == nil {
		return errors.New("one of its resource_changes has no change")
	}
	if change.Mode != tfjson.ManagedResourceMode && change.Mode != tfjson.DataResourceMode {
		return nil
	}
	instance := r.addResourceInstance(change.Address, change.ProviderName)
	if instance == nil {
		return errors.New("one of its resource_changes has no valid address")
	}
	var isKnown bool
	if instance.Action, isKnown = actionFromPlanJSON(change.Change.Actions); !isKnown {
		return fmt.Errorf("it has an action for %s that this release does not know; install a later tfwitness", change.Address)
	}
	instance.Reason = ActionReason(change.ActionReason)
	instance.IsImported = change.Change.Importing != nil
	instance.IsDeposed = change.DeposedKey != ""
	if previous, isMoved := addrs.ParseInstance(change.PreviousAddress); isMoved && change.PreviousAddress != change.Address {
		instance.PreviousAddr = previous
		instance.IsMoved = true
	}
	instance.refreshed = &resourceObjectJSON{json: change.Change.Before, sensitive: change.Change.BeforeSensitive}
	instance.planned = &resourceObjectJSON{json: change.Change.After, unknown: change.Change.AfterUnknown, sensitive: change.Change.AfterSensitive}
	instance.stored = instance.refreshed
	if !instance.IsManaged() {
		instance.stored = &resourceObjectJSON{unknown: true}
	}
	for _, steps := range change.Change.ReplacePaths {
		instance.ReplacePaths = append(instance.ReplacePaths, parseReplacePath(steps))
	}
	if !instance.IsDeposed {
		r.byAddress[instance.Address] = instance
	}
	return nil
}

func actionFromPlanJSON(actions tfjson.Actions) (action Action, isKnown bool) {
	if len(actions) == 2 && slices.Contains(actions, tfjson.ActionCreate) {
		// The plan lists two actions for this resource instance, and one of them is "create", so the instance is
		// replaced. The other action destroys the old object, or removes it from the state.
		return Replace, true
	}
	if len(actions) != 1 {
		return "", false
	}
	action, isKnown = map[tfjson.Action]Action{
		tfjson.ActionNoop: NoOp, tfjson.ActionCreate: Create, tfjson.ActionUpdate: Update,
		tfjson.ActionDelete: Destroy, tfjson.ActionForget: Forget, tfjson.ActionRead: Read,
	}[actions[0]]
	return action, isKnown
}

// addInstancesOnlyInPriorState adds the instances that appear in the plan's prior_state but not in its
// resource_changes. Those are the data sources that were read during the plan, and the resources that -target left out.
func (r *planJSONReader) addInstancesOnlyInPriorState(module *tfjson.StateModule) {
	if module == nil {
		return
	}
	for _, resource := range module.Resources {
		if resource == nil || resource.DeposedKey != "" || r.byAddress[resource.Address] != nil {
			continue
		}
		instance := r.addResourceInstance(resource.Address, resource.ProviderName)
		if instance == nil {
			continue
		}
		found := &resourceObjectJSON{json: resource.AttributeValues}
		// An error is ignored, because it only means that the plan marks none of this resource's values as sensitive.
		_ = json.Unmarshal(resource.SensitiveValues, &found.sensitive)
		instance.stored = found
		instance.refreshed = found
		instance.planned = found
		if !instance.IsManaged() {
			instance.stored = &resourceObjectJSON{unknown: true}
		}
		r.byAddress[resource.Address] = instance
	}
	for _, child := range module.ChildModules {
		r.addInstancesOnlyInPriorState(child)
	}
}

func (r *planJSONReader) addResourceDrift(drift *tfjson.ResourceChange) {
	instance := cmp.Or(r.byAddress[drift.Address], r.byAddress[drift.PreviousAddress])
	if instance == nil || !instance.IsManaged() || instance.IsImported {
		return
	}
	instance.stored = &resourceObjectJSON{json: drift.Change.Before, sensitive: drift.Change.BeforeSensitive}
	instance.HasVanished = drift.Change.Actions.Delete()
}

// AddDataSourceResultsFromState reads a state file, and records for each data source the result that it had in that
// state. The JSON of a plan lacks those earlier results, but a saved plan file contains the state file. If the state
// file cannot be parsed, nothing is recorded.
func (p *Plan) AddDataSourceResultsFromState(stateFile []byte) {
	var state struct {
		Resources []struct {
			Module, Mode, Type, Name string
			Instances                []struct {
				IndexKey   any `json:"index_key"`
				Attributes any
			}
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(stateFile))
	decoder.UseNumber()
	if decoder.Decode(&state) != nil {
		return
	}
	results := map[string]any{}
	for _, resource := range state.Resources {
		addr, isValid := addrs.ParseInstance(strings.TrimPrefix(resource.Module+".data."+resource.Type+"."+resource.Name, "."))
		if !isValid || resource.Mode != string(addrs.Data) {
			continue
		}
		for _, instance := range resource.Instances {
			addr.Key = addrs.NoKey
			if instance.IndexKey != nil {
				addr.Key = jsonToValueOfInferredType(instance.IndexKey, nil)
			}
			results[addr.String()] = instance.Attributes
		}
	}
	for _, instance := range p.Instances {
		if result, wasRead := results[instance.Addr.String()]; wasRead {
			// Assume that the attributes which are sensitive in the data source's new result were also sensitive in its
			// previous result.
			instance.stored = &resourceObjectJSON{json: result, sensitive: instance.planned.sensitive}
		}
	}
}
