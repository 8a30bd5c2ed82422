package origin

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/graph"
)

// ResourceBlock is a resource block, together with the module that contains it.
type ResourceBlock struct {
	Module *config.Module
	*config.Resource
}

// FullAddress returns the block's address including its module path, without instance keys,
// such as module.vpc.aws_subnet.private.
func (b ResourceBlock) FullAddress() string { return b.Module.Address().PrefixAddress(b.Address()) }

// HasReplaceTriggeredBy reports whether the block has replace_triggered_by.
func (b ResourceBlock) HasReplaceTriggeredBy() bool { return len(b.ReplaceTriggeredBy) > 0 }

// ScopeForResolvingReferences returns the context in which the references in the block's expressions are resolved.
func (b ResourceBlock) ScopeForResolvingReferences() graph.ReferenceScope {
	return graph.ReferenceScope{Module: b.Module, ForEach: b.ForEach}
}

// possibleResourceBlocksOfProviderCall are the resource blocks that a provider call may have come from. Thousands of
// calls may share one such struct, so its fields are computed once and must not be modified.
type possibleResourceBlocksOfProviderCall struct {
	blocks    []ResourceBlock
	addresses []string
	// ignored is the union of the blocks' ignore_changes paths. agreed is set if every block ignores the same paths.
	ignored []cty.Path
	agreed  bool
}

func newPossibleResourceBlocksOfProviderCall(blocks []ResourceBlock) *possibleResourceBlocksOfProviderCall {
	byAddress := make(map[string]ResourceBlock, len(blocks))
	for _, block := range blocks {
		byAddress[block.FullAddress()] = block
	}
	c := &possibleResourceBlocksOfProviderCall{addresses: slices.Sorted(maps.Keys(byAddress))}
	for _, address := range c.addresses {
		c.blocks = append(c.blocks, byAddress[address])
	}
	c.ignored, c.agreed = ignoreChangesPathsOf(c.blocks)
	return c
}

// resourceBlocksOfOneType holds every block of one resource type. It is safe for concurrent use.
type resourceBlocksOfOneType struct {
	*possibleResourceBlocksOfProviderCall
	byBlockKey map[resourceBlockKey]ResourceBlock
	// mayBeTriggered is true if a resource of this type might be replaced through replace_triggered_by. That is assumed
	// if any block of the type has that argument, or if the configuration has no known block of the type.
	mayBeTriggered bool

	mu sync.Mutex
	// bySchema maps each provider schema of this resource type to an index that finds resource blocks by their
	// configured values. It has several entries only if different providers define a resource type of the same name.
	bySchema map[*protocol.BlockSchema]*resourceBlockLookupByConfigValues
}

// resourceBlockKey identifies a resource block by its module's key, such as "app.db", and its address within
// that module.
type resourceBlockKey struct{ module, resource string }

// resourceBlockLookupByConfigValues finds the resource blocks that could have produced the configuration in a provider
// call. It summarizes each block's source code as a pattern, such as: name is "web" and size is not set. Blocks with
// the same pattern are grouped, as when a module is called several times, and blocks[i] is the group for the
// i-th pattern.
type resourceBlockLookupByConfigValues struct {
	index  *config.BlockPatternIndex
	blocks [][]ResourceBlock
	// known caches which resource blocks could have produced a provider call's configuration. Each block is summarized
	// as a numbered pattern of its arguments, and the map key lists the numbers of the patterns that the
	// configuration matched.
	known map[string]*possibleResourceBlocksOfProviderCall
}

func newBlocksOfType(blocks []ResourceBlock) *resourceBlocksOfOneType {
	t := &resourceBlocksOfOneType{
		mayBeTriggered:                       len(blocks) == 0 || slices.ContainsFunc(blocks, ResourceBlock.HasReplaceTriggeredBy),
		possibleResourceBlocksOfProviderCall: newPossibleResourceBlocksOfProviderCall(blocks),
		byBlockKey:                           map[resourceBlockKey]ResourceBlock{},
		bySchema:                             map[*protocol.BlockSchema]*resourceBlockLookupByConfigValues{},
	}
	for _, block := range blocks {
		t.byBlockKey[resourceBlockKey{block.Module.Key, block.Address()}] = block
	}
	return t
}

// blocksThatCouldProduceConfig returns the resource blocks that could evaluate to the given configuration value. If
// none could, it returns all the blocks of the type.
func (t *resourceBlocksOfOneType) blocksThatCouldProduceConfig(schema *protocol.BlockSchema, configuration cty.Value) *possibleResourceBlocksOfProviderCall {
	if schema == nil || len(t.blocks) <= 1 {
		return t.possibleResourceBlocksOfProviderCall
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.bySchema[schema] == nil {
		t.bySchema[schema] = newResourceBlockLookupByConfigValues(t.blocks, schema)
	}
	s := t.bySchema[schema]
	fitting := s.index.IndexesOfMatchingPatterns(configuration)
	if len(fitting) == 0 {
		return t.possibleResourceBlocksOfProviderCall
	}
	key := fmt.Sprint(fitting)
	if s.known[key] == nil {
		var blocks []ResourceBlock
		for _, i := range fitting {
			blocks = append(blocks, s.blocks[i]...)
		}
		s.known[key] = newPossibleResourceBlocksOfProviderCall(blocks)
	}
	return s.known[key]
}

func newResourceBlockLookupByConfigValues(blocks []ResourceBlock, schema *protocol.BlockSchema) *resourceBlockLookupByConfigValues {
	s := &resourceBlockLookupByConfigValues{known: map[string]*possibleResourceBlocksOfProviderCall{}}
	var patterns []config.BlockConfigPattern
	positions := map[string]int{}
	for _, block := range blocks {
		pattern := block.ConfigPatternFromSource(schema)
		text := pattern.String()
		if _, seen := positions[text]; !seen {
			positions[text] = len(patterns)
			patterns = append(patterns, pattern)
			s.blocks = append(s.blocks, nil)
		}
		s.blocks[positions[text]] = append(s.blocks[positions[text]], block)
	}
	s.index = config.NewBlockPatternIndex(patterns)
	return s
}
