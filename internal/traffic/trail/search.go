package trail

import (
	"cmp"
	"math/big"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/traffic/body"
)

// httpFieldSearch looks for one written value in HTTP requests and responses.
type httpFieldSearch struct {
	configuredField
	census      configValueAndNameCounts
	distinctive bool
	// alias is the API's own name for the field, normalised. It is empty until a request has shown the value under
	// that name.
	alias string
}

// fieldSearchResult says whether one HTTP request or response has a written value, and where.
type fieldSearchResult struct {
	presence ValuePresenceInHTTP
	// node is the field of the body that holds the value, if presence is Same or Other. It is nil if no single
	// field does.
	node *body.Node
	// byName is set if the field was found by its name, and not just by its value.
	byName bool
}

func (c configValueAndNameCounts) newFieldSearch(f configuredField) *httpFieldSearch {
	return &httpFieldSearch{configuredField: f, census: c, distinctive: c.isValueLongAndUnique(f)}
}

func (s *httpFieldSearch) findIn(d *parsedHTTPMessage, isRequest bool) fieldSearchResult {
	if len(s.lineage) == 0 {
		return fieldSearchResult{}
	}
	scope := d.root
	if s.census.places[s.namePath()] > 1 {
		scope = s.findBodyObjectForEnclosingBlock(d.root)
	}
	// If the field's own block was not found, no name in the body counts as a match.
	searched := cmp.Or(scope, &body.Node{})
	named := s.nodesWithArgumentName(searched)
	values := s.valueNodesOf(named)
	holder := slices.IndexFunc(values, s.nodeHoldsConfiguredValue)
	switch {
	case slices.ContainsFunc(values, isMaskedInLog):
		return fieldSearchResult{}
	case holder >= 0:
		// The same name may also appear with another value, which makes the match unsure. A response can list
		// other objects too, or hold both an old value and a pending one.
		disputed := !s.inList && slices.ContainsFunc(values, func(n *body.Node) bool { return !s.nodeHoldsConfiguredValue(n) })
		if disputed && (!isRequest || !s.distinctive) {
			return fieldSearchResult{}
		}
		return fieldSearchResult{Same, values[holder], true}
	}

	related, vaguelyRelated := s.valuesUnderSimilarNames(searched)
	elsewhere := s.findValueUnderAnotherName(d, related)
	isUnmistakable := isRequest && s.distinctive
	switch {
	case elsewhere != nil && len(named) == 0, elsewhere != nil && isUnmistakable:
		return fieldSearchResult{presence: Same, node: elsewhere}
	case elsewhere != nil && s.distinctive:
		return fieldSearchResult{}
	case len(named) > 0:
		return s.resultForFieldWithDifferentValue(values, d)
	}
	hasNoScope := scope == nil && !s.distinctive
	mayBeHidden := s.distinctive && d.mayContain(s.lowerCaseValueText())
	mayBeRenamed := len(related) > 0 && !s.distinctive
	if !d.whole || hasNoScope || mayBeHidden || mayBeRenamed || slices.ContainsFunc(vaguelyRelated, s.nodeHoldsConfiguredValue) {
		return fieldSearchResult{}
	}
	return fieldSearchResult{presence: Absent}
}

// resultForFieldWithDifferentValue returns the result for a body that has the field's name, but not the written value.
// That is Other if the body clearly holds something else, and otherwise Unclear.
func (s *httpFieldSearch) resultForFieldWithDifferentValue(values []*body.Node, d *parsedHTTPMessage) fieldSearchResult {
	isOneLeaf := len(values) > 0 && !slices.ContainsFunc(values, func(n *body.Node) bool { return !n.IsLeaf || n.Text != values[0].Text })
	switch {
	case s.distinctive && d.mayContain(s.lowerCaseValueText()):
		return fieldSearchResult{}
	case s.inList || !s.value.Type().IsPrimitiveType():
		if d.whole {
			return fieldSearchResult{presence: Other, byName: true}
		}
	case isOneLeaf:
		return fieldSearchResult{Other, values[0], true}
	}
	return fieldSearchResult{}
}

// findBodyObjectForEnclosingBlock returns the object in a body that corresponds to the field's block, when the resource
// has several such blocks. It goes by the values that only this block has, and returns nil unless exactly one object
// has them.
func (s *httpFieldSearch) findBodyObjectForEnclosingBlock(root *body.Node) *body.Node {
	siblings := s.census.uniqueSiblingValuesOf(s.configuredField)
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

// nodesWithArgumentName returns the fields of a body that have the argument's name. Of several, it prefers those nested
// under the same names as the argument is.
func (s *httpFieldSearch) nodesWithArgumentName(scope *body.Node) []*body.Node {

	ancestors := s.lineage[:len(s.lineage)-1]
	own := s.lineage[len(s.lineage)-1]
	var best []*body.Node
	bestScore := 0
	for node := range scope.All() {
		if name := normaliseFieldName(node.Name); name == "" || !slices.Contains([]string{own, s.alias}, name) {
			continue
		}
		score := 0
		for above := node.Parent; above != nil; above = above.Parent {
			if above.Name != "" && slices.Contains(ancestors, normaliseFieldName(above.Name)) {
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

// valueNodesOf returns the values that some fields of a body hold: the elements of a list, the content of a wrapper
// such as <a><value>1</value></a>, or else the fields themselves.
func (s *httpFieldSearch) valueNodesOf(named []*body.Node) []*body.Node {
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

// valuesUnderSimilarNames returns the values in a body whose field names resemble the argument's, and are not the
// name of another argument. A name that is only one word of the argument's, as "Version" is of
// "signature_version", goes into vague.
func (s *httpFieldSearch) valuesUnderSimilarNames(scope *body.Node) (related, vague []*body.Node) {

	words := splitNameIntoWords(s.name)
	for node := range scope.All() {
		theirs := splitNameIntoWords(node.Name)
		if s.census.names[normaliseFieldName(node.Name)] || !mayNameSameField(words, theirs) {
			continue
		}
		values := slices.DeleteFunc(s.valueNodesOf([]*body.Node{node}), func(n *body.Node) bool { return !n.IsLeaf })
		if len(theirs) == 1 && len(words) > 1 {
			vague = append(vague, values...)
		} else {
			related = append(related, values...)
		}
	}
	return related, vague
}

// findValueUnderAnotherName returns a field or header that has the written value under a different name, or nil. The
// name must resemble the argument's, unless the value is distinctive.
func (s *httpFieldSearch) findValueUnderAnotherName(d *parsedHTTPMessage, related []*body.Node) *body.Node {
	if i := slices.IndexFunc(related, s.nodeHoldsConfiguredValue); i >= 0 {
		return related[i]
	}
	text := s.lowerCaseValueText()
	for _, leaf := range slices.Concat(d.root.Leaves(), d.header.Children) {
		isInHeader := leaf.Parent == d.header && text != "" && mayNameSameField(splitNameIntoWords(s.name), splitNameIntoWords(leaf.Name))
		if !s.distinctive && !isInHeader {
			continue
		}
		isRespelled := s.value.Type() == cty.String && s.nodeHoldsConfiguredValue(leaf)
		if isRespelled || strings.EqualFold(leaf.Text, text) {
			return leaf
		}
	}
	return nil
}

// nodeHoldsConfiguredValue reports whether a field of a body holds the written value, in any spelling.
func (s *httpFieldSearch) nodeHoldsConfiguredValue(n *body.Node) bool {
	if !s.value.Type().IsPrimitiveType() || s.lowerCaseValueText() == "" {
		return len(n.Children) == 0 && n.Text == ""
	}
	return n.IsLeaf && (valueEqualsBodyText(s.value, n.Text) || spelling.Same(s.value, cty.StringVal(body.UnescapeJSONDocument(n.Text))))
}

// valueEqualsBodyText reports whether a text from an HTTP body equals a written value. It ignores the case of a boolean and
// the notation of a number, because each body format writes those differently.
func valueEqualsBodyText(value cty.Value, text string) bool {
	const maxNumber = 40
	switch value.Type() {
	case cty.String:
		written := value.AsString()
		return written == text || written == body.UnescapeJSONDocument(text) || strings.TrimSpace(written) == text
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
