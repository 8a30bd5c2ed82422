package origin

import (
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
)

// UntouchedIn returns a stand-in for the plan of each object in a saved plan's state that the
// writes left alone, as the apply of a saved plan does not show those to their providers. Its
// configuration is made from the state, which the plan found to be as written.
//
// Only the providers that were written to are covered. A stand-in has an instance without a Caller
// if no write went through the object's own provider configuration.
func (r *Resolver) UntouchedIn(stateFile []byte, writes []*record.Call) []*record.Call {
	saved := parseState(stateFile)
	touched := map[*stored]bool{}
	byConfiguration := map[string]*record.Instance{}
	bySource := map[string]*record.Instance{}
	for _, call := range writes {
		bySource[call.Instance.Provider.Source] = call.Instance
		if values, err := call.Values(); err == nil {
			entries := saved.withKey(call.Type, values.Schema, values.Prior)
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
		onlyOne := r.tree.ProviderConfigurations(blocks[0].Provider) == 1
		unreachable := &record.Instance{Provider: written.Provider}
		for _, entry := range saved.byType[key.name] {
			block, found := ofType.byPlace[entry.place]
			if touched[entry] || entry.tainted || entry.deposed || !found {
				continue
			}
			call := &record.Call{Instance: unreachable, RPC: protocol.Plan, Type: key.name, Private: entry.private}
			if onlyOne {
				call.Instance = written
			} else if own := byConfiguration[entry.provider]; own != nil {
				call.Instance = own
			}
			if entry.fill(call, block) {
				calls = append(calls, call)
			}
		}
	}
	slices.SortStableFunc(calls, func(a, b *record.Call) int { return strings.Compare(a.Type, b.Type) })
	return calls
}

// fill gives a call the entry's values. It returns false if the source contradicts them, as it
// does for a resource with a change that the plan was told to leave out.
func (e *stored) fill(call *record.Call, block Block) bool {
	schema, err := call.Schema()
	if err != nil {
		return false
	}
	object := e.decode(schema)
	config := block.ConfigurationOf(schema, object)
	var priorErr, configErr error
	call.Prior, priorErr = schema.Encode(object)
	call.Config, configErr = schema.Encode(config)
	call.Result = call.Prior
	return priorErr == nil && configErr == nil && block.CouldMake(schema, config)
}
