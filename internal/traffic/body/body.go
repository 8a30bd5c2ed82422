// Package body parses HTTP bodies in JSON, XML or form encoding into a common tree structure, so that a field can be
// searched for without knowing the API.
package body

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const maxDepth = 200

var errTooDeep = errors.New("nested too deeply")

// Parse parses a JSON, XML or form body into a tree. parsedCompletely reports whether the entire body could be parsed.
// If the body is truncated, the tree holds the values before the cut. An empty body gives a root without children, and
// parsedCompletely is true. Of a protobuf body of Kubernetes, only the strings are read.
func Parse(text []byte) (root *Node, parsedCompletely bool) {
	root = &Node{}
	if IsKubernetesProtobuf(text) {
		root.fillFromProtobufStrings(text)
		return root, false
	}
	var err error
	switch text = bytes.TrimSpace(text); {
	case len(text) == 0:
	case text[0] == '{' || text[0] == '[':
		// Drop any digits at the end of the text before parsing it. A complete JSON body ends in a bracket, so final
		// digits mean that the body was cut off inside a number. Parsing them would give a wrong value, such as 12
		// for 1234.
		decoder := json.NewDecoder(bytes.NewReader(bytes.TrimRight(text, "0123456789")))
		decoder.UseNumber()
		_, err = root.fillFromJSON(decoder, 0)
		if err == nil && decoder.More() {
			err = errors.New("more than one document")
		}
	case text[0] == '<':
		err = root.fillFromXML(text)
	default:
		err = root.fillFromForm(string(text))
	}
	return root, err == nil
}

func (n *Node) fillFromJSON(decoder *json.Decoder, depth int) (isNull bool, err error) {
	token, err := decoder.Token()
	opener, opens := token.(json.Delim)
	switch {
	case err != nil || token == nil:
		return true, err
	case !opens:
		n.Text, n.IsLeaf = fmt.Sprint(token), true
		return false, nil
	case depth >= maxDepth:
		return false, errTooDeep
	}
	for decoder.More() {
		child := &Node{Parent: n}
		if opener == '{' {
			key, err := decoder.Token()
			if err != nil {
				return false, err
			}
			child.Name, _ = key.(string)
		}
		// A member that is null is left out, because APIs treat null and absent alike.
		childIsNull, err := child.fillFromJSON(decoder, depth+1)
		if !childIsNull {
			n.Children = append(n.Children, child)
		}
		if err != nil {
			return false, err
		}
	}
	_, err = decoder.Token()
	return false, err
}

func (n *Node) fillFromXML(document []byte) error {
	decoder := xml.NewDecoder(bytes.NewReader(document))
	var text []byte
	for at, depth := n, 0; ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			depth++
			if depth > maxDepth {
				return errTooDeep
			}
			at, text = at.addChild(token.Name.Local), text[:0]
			for _, attribute := range token.Attr {
				at.AddLeaf(attribute.Name.Local, attribute.Value)
			}
		case xml.CharData:
			text = append(text, token...)
		case xml.EndElement:
			at.Text = string(bytes.TrimSpace(text))
			at.IsLeaf = at.Text != "" || len(at.Children) == 0
			at, text, depth = at.Parent, text[:0], depth-1
		}
	}
}

// fillFromForm adds the fields of a URL-encoded form to the node. Keys such as Rule.1.Name and rule[0][name]
// become nested nodes.
func (n *Node) fillFromForm(text string) error {
	form, err := url.ParseQuery(text)
	if err != nil || !strings.Contains(text, "=") || strings.ContainsAny(text, "\x00\n") || !utf8.ValidString(text) {
		return errors.New("not a form")
	}
	type place struct {
		parent *Node
		step   string
	}
	made := map[place]*Node{}
	for _, key := range slices.Sorted(maps.Keys(form)) {
		steps := strings.FieldsFunc(key, func(r rune) bool { return strings.ContainsRune(".[]", r) })
		if len(steps) > maxDepth {
			return errTooDeep
		}
		at := n
		for _, step := range steps {
			if made[place{at, step}] == nil {
				name := step
				if _, err := strconv.Atoi(step); err == nil {
					name = ""
				}
				made[place{at, step}] = at.addChild(name)
			}
			at = made[place{at, step}]
		}
		for _, value := range form[key] {
			leaf := at
			if len(form[key]) > 1 || at == n {
				leaf = at.addChild("")
			}
			leaf.Text, leaf.IsLeaf = value, true
			leaf.addChildrenFromEmbeddedJSONOrXML(value)
		}
	}
	return nil
}

// addChildrenFromEmbeddedJSONOrXML parses text if it is a JSON or XML document, and adds the document's fields as
// children of the node.
func (n *Node) addChildrenFromEmbeddedJSONOrXML(text string) {
	if !strings.HasPrefix(text, "<") && !strings.HasPrefix(text, "{") {
		return
	}
	if inner, whole := Parse([]byte(text)); whole {
		n.AdoptChildren(inner.Children)
	}
}
