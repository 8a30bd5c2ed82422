package trail

import (
	"math/big"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/traffic/body"
)

// search looks for one field in documents.
type search struct {
	field
	census      census
	distinctive bool
	// alias is the API's own name for the field, normalised, once a request has shown it.
	alias string
}

// result is what one document says of a field.
type result struct {
	presence Presence
	// node is the leaf that holds the value, for Same and Other, where there is exactly one.
	node *body.Node
	// byName is set when the field was found under its own name.
	byName bool
}

func (c census) searchFor(f field) *search {
	return &search{field: f, census: c, distinctive: c.isDistinctive(f)}
}

func (s *search) in(d *document, isRequest bool) result {
	if len(s.lineage) == 0 {
		return result{}
	}
	scope := d.root
	if s.census.places[s.place()] > 1 {
		scope = s.ownObject(d.root)
	}
	named := s.namedIn(scope)
	values := s.valuesOf(named)
	holder := slices.IndexFunc(values, s.isHeldBy)
	switch {
	case slices.ContainsFunc(values, isMasked):
		return result{}
	case holder >= 0:
		// An answer can hold a list of other objects too, or both the old value and a pending one.
		disputed := !s.inList && slices.ContainsFunc(values, func(n *body.Node) bool { return !s.isHeldBy(n) })
		if disputed && (!isRequest || !s.distinctive) {
			return result{}
		}
		return result{Same, values[holder], true}
	}

	related, vaguelyRelated := s.relatedIn(scope)
	elsewhere := s.underAnotherName(d, related)
	switch {
	case elsewhere != nil && (len(named) == 0 || isRequest && s.distinctive):
		return result{presence: Same, node: elsewhere}
	case elsewhere != nil && s.distinctive:
		return result{}
	case len(named) > 0:
		return s.otherValue(values, d)
	}
	hasNoScope := scope == nil && !s.distinctive
	mayBeHidden := s.distinctive && d.mayHide(s.text())
	mayBeRenamed := len(related) > 0 && !s.distinctive || slices.ContainsFunc(vaguelyRelated, s.isHeldBy)
	if !d.whole || hasNoScope || mayBeHidden || mayBeRenamed {
		return result{}
	}
	return result{presence: Absent}
}

// otherValue judges the values that stand under the field's name, none of which is the written one.
func (s *search) otherValue(values []*body.Node, d *document) result {
	isOneLeaf := len(values) > 0 && !slices.ContainsFunc(values, func(n *body.Node) bool { return !n.IsLeaf || n.Text != values[0].Text })
	switch {
	case s.distinctive && d.mayHide(s.text()):
		return result{}
	case s.inList || !s.value.Type().IsPrimitiveType():
		if d.whole {
			return result{presence: Other, byName: true}
		}
	case isOneLeaf:
		return result{Other, values[0], true}
	}
	return result{}
}

// ownObject returns the one part of a body that holds values which only the field's element has, or nil.
func (s *search) ownObject(root *body.Node) *body.Node {
	siblings := s.census.siblingsOf(s.field)
	var found *body.Node
	for _, leaf := range root.Leaves() {
		if leaf.Name != "" && slices.Contains(siblings, strings.ToLower(leaf.Text)) {
			if found != nil && found != leaf.Parent {
				return nil
			}
			found = leaf.Parent
		}
	}
	return found
}

// namedIn returns the nodes with the field's name that have the most of its ancestors' names above them.
func (s *search) namedIn(scope *body.Node) []*body.Node {
	if scope == nil {
		return nil
	}
	ancestors := s.lineage[:len(s.lineage)-1]
	own := s.lineage[len(s.lineage)-1]
	var best []*body.Node
	bestScore := 0
	for node := range scope.All() {
		if name := normalise(node.Name); name == "" || name != own && name != s.alias {
			continue
		}
		score := 0
		for above := node.Parent; above != nil; above = above.Parent {
			if above.Name != "" && slices.Contains(ancestors, normalise(above.Name)) {
				score++
			}
		}
		if score > bestScore {
			best, bestScore = nil, score
		}
		if score == bestScore {
			best = append(best, node)
		}
	}
	return best
}

// valuesOf returns what the named nodes hold: the elements of a list, the value in a wrapper such
// as <a><value>1</value></a>, or the nodes themselves.
func (s *search) valuesOf(named []*body.Node) []*body.Node {
	var values []*body.Node
	for _, node := range named {
		switch {
		case s.inList:
			values = append(values, node.Leaves()...)
		case len(node.Children) == 1 && strings.EqualFold(node.Children[0].Name, "value"):
			values = append(values, node.Children[0])
		default:
			values = append(values, node)
		}
	}
	return values
}

// relatedIn returns the values under names that are like the field's, and are not other arguments'.
// A name that is just one of the field's words, as "Version" is of "signature_version", is vague.
func (s *search) relatedIn(scope *body.Node) (related, vague []*body.Node) {
	if scope == nil {
		return nil, nil
	}
	words := wordsOf(s.name)
	for node := range scope.All() {
		theirs := wordsOf(node.Name)
		if s.census.names[normalise(node.Name)] || !areRelated(words, theirs) {
			continue
		}
		values := slices.DeleteFunc(s.valuesOf([]*body.Node{node}), func(n *body.Node) bool { return !n.IsLeaf })
		if len(theirs) == 1 && len(words) > 1 {
			vague = append(vague, values...)
		} else {
			related = append(related, values...)
		}
	}
	return related, vague
}

// underAnotherName returns a leaf with the value: under a related name or, if the value is distinctive, under any.
func (s *search) underAnotherName(d *document, related []*body.Node) *body.Node {
	if i := slices.IndexFunc(related, s.isHeldBy); i >= 0 {
		return related[i]
	}
	text := s.text()
	for _, leaf := range slices.Concat(d.root.Leaves(), d.header.Children) {
		isInHeader := leaf.Parent == d.header && text != "" && areRelated(wordsOf(s.name), wordsOf(leaf.Name))
		if (s.distinctive || isInHeader) && (strings.EqualFold(leaf.Text, text) || s.value.Type() == cty.String && s.isHeldBy(leaf)) {
			return leaf
		}
	}
	return nil
}

// isHeldBy reports whether a node holds the written value, in any spelling.
func (s *search) isHeldBy(n *body.Node) bool {
	if !s.value.Type().IsPrimitiveType() || s.text() == "" {
		return len(n.Children) == 0 && n.Text == ""
	}
	return n.IsLeaf && (isSameText(s.value, n.Text) || spelling.Same(s.value, cty.StringVal(body.Decoded(n.Text))))
}

// isSameText reports whether a body's text is a value as it was written. Bodies have no types, and
// each has its own way with booleans and numbers.
func isSameText(value cty.Value, text string) bool {
	const maxNumber = 40
	switch value.Type() {
	case cty.String:
		written := value.AsString()
		return written == text || written == body.Decoded(text) || strings.TrimSpace(written) == text
	case cty.Bool:
		return strings.EqualFold(text, compare.Text(value))
	}
	if len(text) > maxNumber {
		return text == compare.Text(value)
	}
	ours, _ := new(big.Float).SetPrec(256).SetString(compare.Text(value))
	theirs, isNumber := new(big.Float).SetPrec(256).SetString(text)
	return isNumber && ours != nil && ours.Cmp(theirs) == 0
}
