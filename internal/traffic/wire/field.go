package wire

import (
	"math/big"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// minDistinctive is the length from which a value is taken to be in a body by more than chance.
const minDistinctive = 4

// Presence is what a body says of a written value.
type Presence int

// The presences.
const (
	// Unclear is a body that cannot be read, or that has the field in several places.
	Unclear Presence = iota
	Absent
	// Same is the value as written.
	Same
	// Other is the field with another value.
	Other
)

// field is a written value, with what is needed to find it in bodies.
type field struct {
	// names are the steps that lead to it, normalised; the last is its own.
	names   []string
	written cty.Value
	// siblings are the values beside it, set only when the resource has its name more than once.
	siblings []string
	repeated bool
	// distinctive are the values within it that appear nowhere else in the resource.
	distinctive []string
}

// normalise makes snake_case, camelCase and kebab-case the same, and singular the same as plural.
func normalise(name string) string {
	name = strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(name))
	if stem, found := strings.CutSuffix(name, "ies"); found {
		return stem + "y"
	}
	return strings.TrimSuffix(name, "s")
}

func namesOf(path cty.Path) []string {
	var names []string
	for _, step := range path {
		if key := compare.StepKey(step); key.Type() == cty.String && compare.Present(key) {
			names = append(names, normalise(key.AsString()))
		}
	}
	return names
}

func newField(config cty.Value, path cty.Path, written cty.Value) field {
	f := field{names: namesOf(path), written: written}
	counts, places := map[string]int{}, 0
	for at, value := range cty.DeepValues(config) {
		if len(at) == len(path) && !value.IsNull() && slices.Equal(namesOf(at), f.names) && (value.Type().IsPrimitiveType() || !compare.IsEmpty(value)) {
			places++
		}
	}
	for _, leaf := range compare.Leaves(config) {
		counts[strings.ToLower(compare.Text(leaf))]++
	}
	for _, text := range leafTexts(written) {
		if len(text) >= minDistinctive && counts[text] == 1 && text != "true" && text != "false" {
			f.distinctive = append(f.distinctive, text)
		}
	}
	if f.repeated = places > 1; f.repeated {
		for _, text := range leafTexts(compare.Follow(config, path[:len(path)-1])) {
			if counts[text] == 1 && !slices.Contains(leafTexts(written), text) {
				f.siblings = append(f.siblings, text)
			}
		}
	}
	return f
}

func leafTexts(value cty.Value) []string {
	var texts []string
	for _, leaf := range compare.Leaves(value) {
		texts = append(texts, strings.ToLower(compare.Text(leaf)))
	}
	return texts
}

// find looks for the field in a body. The node is set for Other.
func (f field) find(body *node) (Presence, *node) {
	if f.repeated {
		body = f.ownObject(body)
	}
	if body == nil || len(f.names) == 0 {
		return Unclear, nil
	}
	named := f.named(body)
	if slices.ContainsFunc(named, f.isIn) {
		return Same, nil
	}
	// The API may call it something else.
	if texts := body.texts(); len(f.distinctive) > 0 && !slices.ContainsFunc(f.distinctive, func(text string) bool { return !texts[text] }) {
		return Same, nil
	}
	switch {
	case len(named) == 0:
		return Absent, nil
	case slices.ContainsFunc(named, func(n *node) bool { return n.text != named[0].text }):
		return Unclear, nil
	default:
		return Other, named[0]
	}
}

// ownObject is the one part of a body that holds values which only our element has.
func (f field) ownObject(body *node) *node {
	var found *node
	for part := range body.all() {
		if part.isLeaf && slices.Contains(f.siblings, strings.ToLower(part.text)) && part.name != "" {
			if found != nil && found != part.parent {
				return nil
			}
			found = part.parent
		}
	}
	return found
}

// named returns the nodes with the field's name that have the most of its ancestors' names above them.
func (f field) named(body *node) []*node {
	var best []*node
	bestScore := 0
	for part := range body.all() {
		if part.name == "" || normalise(part.name) != f.names[len(f.names)-1] {
			continue
		}
		score := 0
		for above := part.parent; above != nil; above = above.parent {
			if above.name != "" && slices.Contains(f.names[:len(f.names)-1], normalise(above.name)) {
				score++
			}
		}
		if score > bestScore {
			best, bestScore = nil, score
		}
		if score == bestScore {
			best = append(best, part)
		}
	}
	return best
}

// isIn reports whether a node holds the written value.
func (f field) isIn(n *node) bool {
	switch {
	case f.written.Type().IsPrimitiveType():
		return n.isLeaf && sameText(n.text, compare.Text(f.written))
	case compare.IsEmpty(f.written):
		return len(n.children) == 0 && n.text == ""
	}
	// XML repeats an element where JSON has a list, so look at those of the same name too.
	texts := map[string]bool{}
	for _, twin := range n.parent.children {
		if twin.name == n.name {
			for text := range twin.texts() {
				texts[text] = true
			}
		}
	}
	for _, leaf := range compare.Leaves(f.written) {
		if !compare.IsEmpty(leaf) && !texts[strings.ToLower(compare.Text(leaf))] {
			return false
		}
	}
	return true
}

func sameText(a, b string) bool {
	const maxNumber = 40
	if a == b || (b == "true" || b == "false") && strings.EqualFold(a, b) {
		return true
	}
	if max(len(a), len(b)) > maxNumber {
		return false
	}
	x, isNumber := new(big.Float).SetPrec(256).SetString(a)
	y, alsoNumber := new(big.Float).SetPrec(256).SetString(b)
	return isNumber && alsoNumber && x.Cmp(y) == 0
}
