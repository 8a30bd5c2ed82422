// Package wire reads HTTP exchanges: which warnings they hold, which resource they were for, and
// who lost a value.
package wire

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const maxDepth = 200

// node is a part of a JSON, XML or form body. The elements of a list have no name.
type node struct {
	name     string
	text     string
	isLeaf   bool
	parent   *node
	children []*node
}

// parseBody returns nil for a body in no form that we know. An empty body has no children.
func parseBody(body []byte) *node {
	root := &node{}
	var err error
	switch body = bytes.TrimSpace(body); {
	case len(body) == 0:
	case body[0] == '{' || body[0] == '[':
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.UseNumber()
		var document any
		if err = decoder.Decode(&document); err == nil {
			err = root.fillFromJSON(document, 0)
		}
	case body[0] == '<':
		err = root.fillFromXML(body)
	default:
		err = root.fillFromForm(string(body))
	}
	if err != nil {
		return nil
	}
	return root
}

var errTooDeep = errors.New("nested too deeply")

func (n *node) add(name string) *node {
	child := &node{name: name, parent: n}
	n.children = append(n.children, child)
	return child
}

func (n *node) fillFromJSON(value any, depth int) (err error) {
	if depth > maxDepth {
		return errTooDeep
	}
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			// To an API, null and absent are the same.
			if value[key] != nil {
				err = errors.Join(err, n.add(key).fillFromJSON(value[key], depth+1))
			}
		}
	case []any:
		for _, element := range value {
			err = errors.Join(err, n.add("").fillFromJSON(element, depth+1))
		}
	default:
		n.text, n.isLeaf = fmt.Sprint(value), true
	}
	return err
}

func (n *node) fillFromXML(body []byte) error {
	decoder := xml.NewDecoder(bytes.NewReader(body))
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
			if depth++; depth > maxDepth {
				return errTooDeep
			}
			at, text = at.add(token.Name.Local), text[:0]
			for _, attribute := range token.Attr {
				leaf := at.add(attribute.Name.Local)
				leaf.text, leaf.isLeaf = attribute.Value, true
			}
		case xml.CharData:
			text = append(text, token...)
		case xml.EndElement:
			at.text = string(bytes.TrimSpace(text))
			at.isLeaf = at.text != "" || len(at.children) == 0
			at, text, depth = at.parent, text[:0], depth-1
		}
	}
}

// fillFromForm nests keys such as Rule.1.Name and rule[0][name].
func (n *node) fillFromForm(body string) error {
	form, err := url.ParseQuery(body)
	if err != nil || !strings.Contains(body, "=") || strings.ContainsAny(body, "\x00\n") {
		return errors.New("not a form")
	}
	type place struct {
		parent *node
		step   string
	}
	made := map[place]*node{}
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
				made[place{at, step}] = at.add(name)
			}
			at = made[place{at, step}]
		}
		for _, value := range form[key] {
			leaf := at
			if len(form[key]) > 1 || at == n {
				leaf = at.add("")
			}
			leaf.fillFromFormValue(value)
		}
	}
	return nil
}

// fillFromFormValue opens a document that travels as one field of a form.
func (n *node) fillFromFormValue(value string) {
	if strings.HasPrefix(value, "<") || strings.HasPrefix(value, "{") {
		if inner := parseBody([]byte(value)); inner != nil {
			for _, child := range inner.children {
				child.parent, n.children = n, append(n.children, child)
			}
		}
	}
	n.text, n.isLeaf = value, true
}

// all yields the node and everything below it. A nil node yields nothing.
func (n *node) all() iter.Seq[*node] {
	return func(yield func(*node) bool) { n.walk(yield) }
}

func (n *node) walk(yield func(*node) bool) bool {
	return n == nil || yield(n) && !slices.ContainsFunc(n.children, func(child *node) bool { return !child.walk(yield) })
}

// at returns what a path of names leads to, with lists opened.
func (n *node) at(path []string) []*node {
	var found []*node
	isList := len(n.children) > 0 && n.children[0].name == ""
	if len(path) == 0 && !isList {
		return []*node{n}
	}
	for _, child := range n.children {
		if child.name == "" {
			found = append(found, child.at(path)...)
		} else if len(path) > 0 && child.name == path[0] {
			found = append(found, child.at(path[1:])...)
		}
	}
	return found
}

// texts returns the set of values at and below the node, in lower case.
func (n *node) texts() map[string]bool {
	set := map[string]bool{}
	for inner := range n.all() {
		if inner.isLeaf {
			set[strings.ToLower(inner.text)] = true
		}
	}
	return set
}
