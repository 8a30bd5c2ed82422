package origin

import (
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
)

// SynthesizePlanCallsForUnchangedResources builds an imitation of a provider plan call for each resource that the apply
// of a saved plan left unchanged. Terraform makes no provider calls for such resources, but tfwitness needs a call in
// order to read a resource again. Each call's configuration is reconstructed from the state in the saved plan.
//
// Only resources of providers that the apply used are included. A resource may belong to a provider configuration, such
// as an alias, that the apply did not use. Its call then has a nil Instance.Caller, and the resource cannot be read.
func (r *CallToResourceResolver) SynthesizePlanCallsForUnchangedResources(stateFile []byte, writes []*record.Call) []*record.Call {
	saved := parseState(stateFile)
	touched := map[*stateInstance]bool{}
	byConfiguration := map[string]*record.ProviderProcess{}
	bySource := map[string]*record.ProviderProcess{}
	for _, call := range writes {
		bySource[call.Instance.Provider.Source] = call.Instance
		if values, err := call.DecodeValues(); err == nil {
			entries := saved.instancesMatchingRemoteObject(call.Type, values.Schema, values.Prior)
			for _, entry := range entries {
				touched[entry] = true
			}
			if len(entries) == 1 {
				byConfiguration[entries[0].provider] = call.Instance
			}
		}
	}
	var calls []*record.Call
	for key, ofType := range r.types {
		blocks := ofType.blocks
		written := bySource[blocks[0].Provider]
		if key.mode != protocol.Managed || written == nil {
			continue
		}
		onlyOne := r.tree.UpperBoundOnProviderConfigCount(blocks[0].Provider) == 1
		unreachable := &record.ProviderProcess{Provider: written.Provider}
		for _, entry := range saved.byType[key.name] {
			block, found := ofType.byBlockKey[entry.resourceBlockKey]
			if touched[entry] || entry.tainted || entry.deposed || !found {
				continue
			}
			call := &record.Call{Instance: unreachable, RPC: protocol.Plan, Type: key.name, Private: entry.private}
			if onlyOne {
				call.Instance = written
			} else if own := byConfiguration[entry.provider]; own != nil {
				call.Instance = own
			}
			if entry.fillSyntheticPlanCall(call, block) {
				calls = append(calls, call)
			}
		}
	}
	slices.SortStableFunc(calls, func(a, b *record.Call) int { return strings.Compare(a.Type, b.Type) })
	return calls
}

// fillSyntheticPlanCall fills in an imitation of a provider plan call for an unchanged resource. It takes the call's
// prior state, configuration and result from this instance in the state. It returns false if the resource's block does
// not match the values in the state, as when -target left a pending change out of the plan.
func (e *stateInstance) fillSyntheticPlanCall(call *record.Call, block ResourceBlock) bool {
	schema, err := call.Schema()
	if err != nil {
		return false
	}
	object := e.decodeAttributes(schema)
	config := block.ConfigurationFromState(schema, object)
	var priorErr, configErr error
	call.Prior, priorErr = schema.EncodeValue(object)
	call.Config, configErr = schema.EncodeValue(config)
	call.Result = call.Prior
	return priorErr == nil && configErr == nil && block.CouldEvaluateTo(schema, config)
}
