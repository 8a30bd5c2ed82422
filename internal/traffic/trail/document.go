package trail

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/body"
)

// stars is how the aws provider's log masks whatever looks like a key, even across a field's name.
const stars = "********"

// document is a request or a response, parsed.
type document struct {
	// root holds the body's fields and the query's.
	root   *body.Node
	header *body.Node
	// whole is set when every field that was sent is in root.
	whole bool
	// raw is the text of all of it, in lower case, for values that travel inside a longer string.
	raw string
}

func parseMessage(message traffic.Message, target string) *document {
	root, whole := body.Parse(message.Body)
	if _, query, found := strings.Cut(target, "?"); found {
		fields, _ := body.Parse([]byte(query))
		for _, child := range fields.Children {
			child.Parent, root.Children = root, append(root.Children, child)
		}
	}
	root.Unpack()
	d := &document{root: root, header: &body.Node{}, whole: whole && !message.Partial}
	for name, values := range message.Header {
		d.header.AddLeaf(name, strings.Join(values, ","))
	}
	texts := []string{target, string(message.Body)}
	if plain, err := url.PathUnescape(target); err == nil {
		texts = append(texts, plain)
	}
	for node := range root.All() {
		d.whole = d.whole && !strings.Contains(node.Name, stars)
		texts = append(texts, node.Text)
	}
	d.raw = strings.ToLower(strings.Join(texts, "\x00"))
	return d
}

// isMasked reports whether a log hid all or part of a value.
func isMasked(n *body.Node) bool {
	return strings.Contains(n.Text, stars[:5]) || strings.Contains(n.Text, "REDACTED") || strings.HasSuffix(n.Text, " more bytes)")
}

// mayHide reports whether a value that is in no field could still be there: inside a longer string,
// or behind a mask that leaves its start.
func (d *document) mayHide(text string) bool {
	return strings.Contains(d.raw, text) || slices.ContainsFunc(d.root.Leaves(), func(leaf *body.Node) bool {
		start, _, isStarred := strings.Cut(strings.ToLower(leaf.Text), stars)
		return isStarred && strings.HasPrefix(text, start)
	})
}
