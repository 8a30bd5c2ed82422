package planrule

import (
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// shape is the paths that one object's configuration writes, sorted. It holds no value and no map key.
type shape struct {
	Set   []string `json:"set,omitempty"`
	Empty []string `json:"empty,omitempty"`
}

func (s shape) sets(path string) bool {
	_, found := slices.BinarySearch(s.Set, path)
	return found
}

func (s shape) empties(path string) bool {
	_, found := slices.BinarySearch(s.Empty, path)
	return found
}

// common is what can be said of two objects that share a key.
func common(a, b shape) shape {
	set := slices.DeleteFunc(slices.Clone(a.Set), func(path string) bool { return !b.sets(path) })
	return shape{Set: set, Empty: slices.Concat(a.Empty, b.Empty)}.sorted()
}

func shapeOf(schema *protocol.Block, config cty.Value, ignored []cty.Path) shape {
	var s shape
	places(schema, config, func(p place) {
		switch {
		case p.isUnwritten() || slices.ContainsFunc(ignored, func(path cty.Path) bool { return compare.Overlaps(path, p.path) }):
		case compare.IsEmpty(p.written):
			s.Empty = append(s.Empty, p.name)
		default:
			s.Set = append(s.Set, p.name)
		}
	})
	return s.sorted()
}

func (s shape) sorted() shape {
	return shape{Set: slices.Compact(slices.Sorted(slices.Values(s.Set))), Empty: slices.Compact(slices.Sorted(slices.Values(s.Empty)))}
}

func (s shape) name() string { return strings.Join(s.Set, " ") + "|" + strings.Join(s.Empty, " ") }

// shapePool keeps one copy of each shape.
type shapePool struct{ shapes sync.Map }

func (p *shapePool) share(s shape) shape {
	shared, _ := p.shapes.LoadOrStore(s.name(), s)
	return shared.(shape)
}
