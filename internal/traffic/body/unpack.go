package body

import (
	"net/url"
	"slices"
	"strings"
)

// ExpandEmbeddedJSONXMLAndNameValuePairs adds ordinary child nodes for fields that an API encodes indirectly: as a name
// and value pair, as a JSON patch, or as a document inside a string. The input is on the left, and the added field on
// the right:
//
//	AttributeName=Delay&AttributeValue=5           Delay: 5
//	<entry><key>a</key><value>b</value></entry>    a: b
//	{"op": "add", "path": "/spec/a", "value": 1}   spec: {a: 1}
//	{"Policy": "%7B%22a%22%3A1%7D"}                Policy: {a: 1}
func (n *Node) ExpandEmbeddedJSONXMLAndNameValuePairs() {
	for _, node := range slices.Collect(n.SelfAndDescendants()) {
		if node.IsLeaf && len(node.Children) == 0 {
			node.addChildrenFromEmbeddedJSONOrXML(DecodePercentEncodedJSON(node.Text))
		}
	}
	// Convert each name and value pair, such as {"key": "a", "value": "b"}, into an ordinary field. Visit children
	// before their parents, because converting a pair moves the nodes inside its value, so any pairs among those nodes
	// must already be converted.
	for _, node := range slices.Backward(slices.Collect(n.SelfAndDescendants())) {
		node.addFieldFromNameValuePair()
	}
}

// DecodePercentEncodedJSON undoes the percent encoding in which some APIs return a JSON document. It returns any other
// text unchanged.
func DecodePercentEncodedJSON(text string) string {
	if strings.HasPrefix(text, "%7B") {
		if decoded, err := url.QueryUnescape(text); err == nil {
			return decoded
		}
	}
	return text
}

func (n *Node) addFieldFromNameValuePair() {
	for _, value := range n.Children {
		prefix, isValue := strings.CutSuffix(strings.ToLower(value.Name), "value")
		if !isValue {
			continue
		}
		var steps []string
		if name := n.textOfFirstLeafNamed(prefix+"name", prefix+"key"); name != "" {
			steps = []string{name}
		} else if n.textOfFirstLeafNamed("op") != "" {
			steps = splitJSONPointer(n.textOfFirstLeafNamed("path"))
		}
		if len(steps) == 0 || len(steps) > maxDepth {
			continue
		}
		at := n
		for _, step := range steps {
			at = at.addChild(step)
		}
		at.Text, at.IsLeaf = value.Text, value.IsLeaf
		// A pair such as {"key": "a", "value": {"b": 1}} has nested fields in its value. Move those fields under the
		// new node "a". They are moved and not shared, because a node can have only one parent.
		at.AdoptChildren(value.Children)
		value.Children = nil
		return
	}
}

// textOfFirstLeafNamed returns the text of the first leaf child that has one of the names, or "". The names must be in
// lower case.
func (n *Node) textOfFirstLeafNamed(names ...string) string {
	for _, child := range n.Children {
		if child.IsLeaf && slices.Contains(names, strings.ToLower(child.Name)) {
			return child.Text
		}
	}
	return ""
}

// splitJSONPointer splits a JSON pointer such as /spec/0/a into field names. A list index becomes an empty name.
func splitJSONPointer(pointer string) []string {
	steps := strings.FieldsFunc(pointer, func(r rune) bool { return r == '/' })
	for i, step := range steps {
		steps[i] = strings.NewReplacer("~1", "/", "~0", "~").Replace(step)
		if strings.Trim(step, "0123456789-") == "" {
			steps[i] = ""
		}
	}
	return steps
}
