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

// Block is a resource block at its place in the module tree.
type Block struct {
	Module *config.Module
	*config.Resource
}

// FullAddress returns the block's address with its module's, and without instance keys.
func (b Block) FullAddress() string { return b.Module.Address().Qualify(b.Address()) }

// HasReplaceTrigger reports whether the block has replace_triggered_by.
func (b Block) HasReplaceTrigger() bool { return len(b.ReplaceTriggeredBy) > 0 }

// Scope returns the place in which the names in the block's expressions are looked up.
func (b Block) Scope() graph.Scope { return graph.Scope{Module: b.Module, ForEach: b.ForEach} }

// candidates are the blocks that a call may have come from. Thousands of calls may share them, so
// what is asked of them all is worked out once, and no slice is ever changed.
type candidates struct {
	blocks    []Block
	addresses []string
	// ignored holds the paths that any of them ignores, and agreed is set if all ignore the same.
	ignored []cty.Path
	agreed  bool
}

func newCandidates(blocks []Block) *candidates {
	byAddress := make(map[string]Block, len(blocks))
	for _, block := range blocks {
		byAddress[block.FullAddress()] = block
	}
	c := &candidates{addresses: slices.Sorted(maps.Keys(byAddress))}
	for _, address := range c.addresses {
		c.blocks = append(c.blocks, byAddress[address])
	}
	c.ignored, c.agreed = ignoredBy(c.blocks)
	return c
}

// blocksOfType holds every block of one resource type. It is safe for concurrent use.
type blocksOfType struct {
	*candidates
	byPlace map[place]Block
	// mayBeTriggered is set if any has replace_triggered_by, or if there is none.
	mayBeTriggered bool

	mu sync.Mutex
	// bySchema has two entries where two providers have a type of this name.
	bySchema map[*protocol.Block]*sources
}

// place is a config.Module's key, and a config.Resource's address.
type place struct{ module, resource string }

// sources holds blocks by their pattern, which the calls of one module share.
type sources struct {
	index  *config.PatternIndex
	blocks [][]Block
	// known holds the candidates for each set of fitting patterns that has come up.
	known map[string]*candidates
}

func newBlocksOfType(blocks []Block) *blocksOfType {
	t := &blocksOfType{candidates: newCandidates(blocks), byPlace: map[place]Block{}, mayBeTriggered: len(blocks) == 0, bySchema: map[*protocol.Block]*sources{}}
	for _, block := range blocks {
		t.byPlace[place{block.Module.Key, block.Address()}] = block
		t.mayBeTriggered = t.mayBeTriggered || block.HasReplaceTrigger()
	}
	return t
}

// makersOf returns the blocks whose source could have given a configuration, or all if none could.
func (t *blocksOfType) makersOf(schema *protocol.Block, configuration cty.Value) *candidates {
	if schema == nil || len(t.blocks) <= 1 {
		return t.candidates
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.bySchema[schema] == nil {
		t.bySchema[schema] = newSources(t.blocks, schema)
	}
	s := t.bySchema[schema]
	fitting := s.index.Fitting(configuration)
	if len(fitting) == 0 {
		return t.candidates
	}
	key := fmt.Sprint(fitting)
	if s.known[key] == nil {
		var blocks []Block
		for _, i := range fitting {
			blocks = append(blocks, s.blocks[i]...)
		}
		s.known[key] = newCandidates(blocks)
	}
	return s.known[key]
}

func newSources(blocks []Block, schema *protocol.Block) *sources {
	s := &sources{known: map[string]*candidates{}}
	var patterns []config.Pattern
	positions := map[string]int{}
	for _, block := range blocks {
		pattern := block.Pattern(schema)
		text := pattern.String()
		if _, seen := positions[text]; !seen {
			positions[text] = len(patterns)
			patterns = append(patterns, pattern)
			s.blocks = append(s.blocks, nil)
		}
		s.blocks[positions[text]] = append(s.blocks[positions[text]], block)
	}
	s.index = config.NewPatternIndex(patterns)
	return s
}
