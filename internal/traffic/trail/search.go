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

// searchForArgumentInHTTPMessages is a search for the configured value of one Terraform argument in a provider's HTTP
// requests and in the API's responses.
type searchForArgumentInHTTPMessages struct {
	configuredValueWithContext
	census      configValueAndNameCounts
	distinctive bool
	// alias is the name that the API uses for the Terraform argument, if the two names differ. It is learned by finding
	// the configured value in an HTTP request, and is empty until then. It is stored in the form that
	// normaliseFieldName returns.
	alias string
	// headerName is the name of the HTTP header in which the provider sent the value, if it sent it in a header.
	headerName string
}

// fieldSearchResult says whether one HTTP request or response has a configured value, and where.
type fieldSearchResult struct {
	presence ValuePresenceInHTTP
	// node is the field of the HTTP body that corresponds to the argument, whether it holds the configured value or a
	// different one. It is nil if no single such field was found.
	node *body.Node
	// byName is true if the search found a field in the HTTP message whose name matches the argument's name. It is
	// false if only the value matched.
	byName bool
}

func (c configValueAndNameCounts) newSearchForArgument(f configuredValueWithContext) *searchForArgumentInHTTPMessages {
	return &searchForArgumentInHTTPMessages{configuredValueWithContext: f, census: c, distinctive: c.isValueLongAndUnique(f)}
}

func (s *searchForArgumentInHTTPMessages) findInHTTPMessage(message *parsedHTTPMessage, isRequest bool) fieldSearchResult {
	if len(s.lineage) == 0 {
		return fieldSearchResult{}
	}
	if message.isProtobuf {
		return s.findAmongProtobufStrings(message)
	}
	for _, header := range message.header.Children {
		if header.Name == s.headerName && !s.inList && !s.nodeHoldsConfiguredValue(header) {
			return fieldSearchResult{Other, header, true}
		}
	}
	scope := message.root
	if s.census.places[s.attributePathWithoutIndexes()] > 1 {
		scope = s.findBodyObjectMatchingConfigBlock(message.root)
	}
	// Search only the part of the HTTP body that corresponds to the argument's block, which is held in scope. If the
	// block is repeated and its part could not be identified, scope is nil. Search an empty node then, so that the same
	// argument of another block is not matched by mistake.
	searched := cmp.Or(scope, &body.Node{})
	named := s.bodyFieldsNamedLikeArgument(searched)
	values := s.valueNodesOfBodyFields(named)
	holder := slices.IndexFunc(values, s.nodeHoldsConfiguredValue)
	switch {
	case slices.ContainsFunc(values, isFieldValueMaskedInLog):
		return fieldSearchResult{}
	case holder >= 0:
		// disputed is true if the HTTP body has several fields with the argument's name, and only some hold the
		// configured value. The match is then uncertain, because a response can also list other objects, or hold both
		// an old and a pending value.
		disputed := !s.inList && slices.ContainsFunc(values, func(n *body.Node) bool { return !s.nodeHoldsConfiguredValue(n) })
		if disputed && (!isRequest || !s.distinctive) {
			return fieldSearchResult{}
		}
		return fieldSearchResult{Same, values[holder], true}
	}

	related, vaguelyRelated := s.valuesOfSimilarlyNamedFields(searched)
	elsewhere := s.findValueInDifferentlyNamedField(message, related)
	isUnmistakable := isRequest && s.distinctive
	switch {
	case elsewhere != nil && len(named) == 0, elsewhere != nil && isUnmistakable:
		return fieldSearchResult{presence: Same, node: elsewhere}
	case elsewhere != nil && s.distinctive:
		return fieldSearchResult{}
	case len(named) > 0:
		return s.resultWhenNameMatchesButValueDiffers(values, message)
	}
	hasNoScope := scope == nil && !s.distinctive
	mayBeHidden := s.distinctive && message.mayContainText(s.lowerCaseValueText())
	mayBeRenamed := len(related) > 0 && !s.distinctive
	if !message.whole || hasNoScope || mayBeHidden || mayBeRenamed || slices.ContainsFunc(vaguelyRelated, s.nodeHoldsConfiguredValue) {
		return fieldSearchResult{}
	}
	return fieldSearchResult{presence: Absent}
}

// resultWhenNameMatchesButValueDiffers handles an HTTP body that has a field with the argument's name, but without the
// configured value. The result says that the field holds a different value if that is certain. Otherwise the result
// is inconclusive.
func (s *searchForArgumentInHTTPMessages) resultWhenNameMatchesButValueDiffers(values []*body.Node, message *parsedHTTPMessage) fieldSearchResult {
	isOneLeaf := len(values) > 0 && !slices.ContainsFunc(values, func(n *body.Node) bool { return !n.IsLeaf || n.Text != values[0].Text })
	switch {
	case s.distinctive && message.mayContainText(s.lowerCaseValueText()):
		return fieldSearchResult{}
	case s.inList || !s.value.Type().IsPrimitiveType():
		if message.whole {
			return fieldSearchResult{presence: Other, byName: true}
		}
	case isOneLeaf:
		return fieldSearchResult{Other, values[0], true}
	}
	return fieldSearchResult{}
}

// findBodyObjectMatchingConfigBlock is used when the argument is in one of several repeated blocks. It returns the
// object in an HTTP body that corresponds to the argument's block, by looking for values that only this block has. It
// returns nil unless exactly one object contains such values.
func (s *searchForArgumentInHTTPMessages) findBodyObjectMatchingConfigBlock(root *body.Node) *body.Node {
	siblings := s.census.uniqueValuesInSameBlock(s.configuredValueWithContext)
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

// bodyFieldsNamedLikeArgument returns the fields of an HTTP body that have the same name as the argument. If there are
// several, it prefers those whose parent fields are named like the blocks around the argument.
func (s *searchForArgumentInHTTPMessages) bodyFieldsNamedLikeArgument(scope *body.Node) []*body.Node {

	ancestors := s.lineage[:len(s.lineage)-1]
	own := s.lineage[len(s.lineage)-1]
	var best []*body.Node
	bestScore := 0
	for node := range scope.SelfAndDescendants() {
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

// valueNodesOfBodyFields returns the nodes that hold the values of the given fields of an HTTP body. Usually that is
// the field's own node. If the field wraps its value, as in <a><value>1</value></a>, it is the inner node. If the
// configured value is an element of a list, all the leaves under the field are returned.
func (s *searchForArgumentInHTTPMessages) valueNodesOfBodyFields(fields []*body.Node) []*body.Node {
	var values []*body.Node
	for _, node := range fields {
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

// valuesOfSimilarlyNamedFields returns the values of the fields in an HTTP body whose names resemble the argument's
// name. It skips fields that are named like another argument of the resource. A field whose name is just one word of
// the argument's name, such as "Version" for "signature_version", is returned in weakMatches.
func (s *searchForArgumentInHTTPMessages) valuesOfSimilarlyNamedFields(scope *body.Node) (matches, weakMatches []*body.Node) {

	words := splitNameIntoWords(s.name)
	for node := range scope.SelfAndDescendants() {
		theirs := splitNameIntoWords(node.Name)
		if s.census.names[normaliseFieldName(node.Name)] || !mayBeNamesOfSameField(words, theirs) {
			continue
		}
		values := slices.DeleteFunc(s.valueNodesOfBodyFields([]*body.Node{node}), func(n *body.Node) bool { return !n.IsLeaf })
		if len(theirs) == 1 && len(words) > 1 {
			weakMatches = append(weakMatches, values...)
		} else {
			matches = append(matches, values...)
		}
	}
	return matches, weakMatches
}

// findValueInDifferentlyNamedField returns a body field or HTTP header that holds the configured value but is not named
// like the argument, or nil. The field's name must at least resemble the argument's name, unless the value is long and
// unique enough to be recognised by itself.
func (s *searchForArgumentInHTTPMessages) findValueInDifferentlyNamedField(message *parsedHTTPMessage, similarlyNamed []*body.Node) *body.Node {
	if i := slices.IndexFunc(similarlyNamed, s.nodeHoldsConfiguredValue); i >= 0 {
		return similarlyNamed[i]
	}
	text := s.lowerCaseValueText()
	for _, leaf := range slices.Concat(message.root.Leaves(), message.header.Children) {
		isInHeader := leaf.Parent == message.header && text != "" && mayBeNamesOfSameField(splitNameIntoWords(s.name), splitNameIntoWords(leaf.Name))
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

// nodeHoldsConfiguredValue reports whether a field of an HTTP body holds the configured value, or an equivalent value
// in another notation, such as "60s" for "1m".
func (s *searchForArgumentInHTTPMessages) nodeHoldsConfiguredValue(n *body.Node) bool {
	if !s.value.Type().IsPrimitiveType() || s.lowerCaseValueText() == "" {
		return len(n.Children) == 0 && n.Text == ""
	}
	return n.IsLeaf && (valueEqualsBodyText(s.value, n.Text) || spelling.EqualIgnoringNotation(s.value, cty.StringVal(body.DecodePercentEncodedJSON(n.Text))))
}

// valueEqualsBodyText reports whether a text from an HTTP body equals a configured value. It ignores the case of a
// boolean and the notation of a number, because each body format writes those differently.
func valueEqualsBodyText(value cty.Value, text string) bool {
	const maxNumber = 40
	switch value.Type() {
	case cty.String:
		written := value.AsString()
		return written == text || written == body.DecodePercentEncodedJSON(text) || strings.TrimSpace(written) == text
	case cty.Bool:
		return strings.EqualFold(text, compare.PrimitiveAsString(value))
	}
	if len(text) > maxNumber {
		return text == compare.PrimitiveAsString(value)
	}
	ours, _ := new(big.Float).SetPrec(256).SetString(compare.PrimitiveAsString(value))
	theirs, isNumber := new(big.Float).SetPrec(256).SetString(text)
	return isNumber && ours != nil && ours.Cmp(theirs) == 0
}
