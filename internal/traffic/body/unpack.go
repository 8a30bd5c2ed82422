package body

import (
	"net/url"
	"slices"
	"strings"
)

// Unpack adds, as fields of their own, the fields that an API carries inside others:
//
//	AttributeName=Delay&AttributeValue=5           Delay: 5
//	<entry><key>a</key><value>b</value></entry>    a: b
//	{"op": "add", "path": "/spec/a", "value": 1}   spec: {a: 1}
//	{"Policy": "%7B%22a%22%3A1%7D"}                Policy: {a: 1}
func (n *Node) Unpack() {
	for _, node := range slices.Collect(n.All()) {
		if node.IsLeaf && len(node.Children) == 0 {
			node.openDocument(Decoded(node.Text))
		}
	}
	// Children come first, so that a value moves with what was unpacked inside it.
	for _, node := range slices.Backward(slices.Collect(n.All())) {
		node.addPair()
	}
}

// Decoded returns a JSON document without the percent encoding that some APIs answer with, and any
// other text as it is.
func Decoded(text string) string {
	if strings.HasPrefix(text, "%7B") {
		if decoded, err := url.QueryUnescape(text); err == nil {
			return decoded
		}
	}
	return text
}

func (n *Node) addPair() {
	for _, value := range n.Children {
		prefix, isValue := strings.CutSuffix(strings.ToLower(value.Name), "value")
		if !isValue {
			continue
		}
		var steps []string
		if name := n.leafText(prefix+"name", prefix+"key"); name != "" {
			steps = []string{name}
		} else if n.leafText("op") != "" {
			steps = pointerSteps(n.leafText("path"))
		}
		if len(steps) == 0 || len(steps) > maxDepth {
			continue
		}
		at := n
		for _, step := range steps {
			at = at.add(step)
		}
		at.Text, at.IsLeaf = value.Text, value.IsLeaf
		// The children move, since a node has one parent.
		at.Children, value.Children = value.Children, nil
		for _, child := range at.Children {
			child.Parent = at
		}
		return
	}
}

// leafText returns the value of the child with one of the names, which are in lower case.
func (n *Node) leafText(names ...string) string {
	for _, child := range n.Children {
		if child.IsLeaf && slices.Contains(names, strings.ToLower(child.Name)) {
			return child.Text
		}
	}
	return ""
}

// pointerSteps splits a JSON pointer. An index gives a step without a name.
func pointerSteps(pointer string) []string {
	steps := strings.FieldsFunc(pointer, func(r rune) bool { return r == '/' })
	for i, step := range steps {
		steps[i] = strings.NewReplacer("~1", "/", "~0", "~").Replace(step)
		if strings.Trim(step, "0123456789-") == "" {
			steps[i] = ""
		}
	}
	return steps
}
