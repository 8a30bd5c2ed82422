package origin

import (
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
)

// SynthesizePlanCallsForUnchangedResources builds a synthetic plan call for each resource in a saved plan's state that
// the apply did not change. Applying a saved plan makes no real calls for those resources, but a call is needed in
// order to read a resource again. The call's configuration is reconstructed from the state.
//
// Only resources of providers that the apply used are included. If the apply did not use a resource's particular
// provider configuration, the call's Instance.Caller is nil, so the provider cannot be called for that resource.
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

// fillSyntheticPlanCall sets the prior state, configuration and result of a synthetic plan call from this state entry.
// It returns false if the resource's block does not match the values in the state, as when -target left a pending
// change out of the plan.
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
