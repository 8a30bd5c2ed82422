package trail

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/body"
)

// stars is the text that the aws provider writes in its log to hide anything that looks like an AWS access key or
// secret key. It can appear in place of a field's name as well as a field's value.
const stars = "********"

// parsedHTTPMessage is an HTTP request or response, parsed so that fields can be looked up in it.
type parsedHTTPMessage struct {
	// root is the top of the tree of fields that were parsed from the HTTP message's body and from its URL's
	// query string.
	root   *body.Node
	header *body.Node
	// whole is true if every field of the HTTP message was parsed into root. It is false if the body was truncated, or
	// if the provider's log masked the name of a field.
	whole bool
	// isPartial is true if some of the body was not seen. isProtobuf is true if the body is a protobuf message, of which
	// root holds only the strings.
	isPartial, isProtobuf bool
	// raw is the HTTP message's URL and body, joined and converted to lower case. It is searched to find a configured
	// value that appears inside a longer string.
	raw string
}

func parseMessage(message traffic.HTTPMessage, pathAndQuery string) *parsedHTTPMessage {
	root, whole := body.Parse(message.Body)
	if _, query, found := strings.Cut(pathAndQuery, "?"); found {
		fields, _ := body.Parse([]byte(query))
		root.AdoptChildren(fields.Children)
	}
	root.ExpandEmbeddedJSONXMLAndNameValuePairs()
	d := &parsedHTTPMessage{root: root, header: &body.Node{}, whole: whole && !message.Partial}
	d.isPartial, d.isProtobuf = message.Partial, body.IsKubernetesProtobuf(message.Body)
	for name, values := range message.Header {
		d.header.AddLeaf(name, strings.Join(values, ","))
	}
	texts := []string{pathAndQuery, string(message.Body)}
	if plain, err := url.PathUnescape(pathAndQuery); err == nil {
		texts = append(texts, plain)
	}
	for node := range root.SelfAndDescendants() {
		d.whole = d.whole && !strings.Contains(node.Name, stars)
		texts = append(texts, node.Text)
	}
	d.raw = strings.ToLower(strings.Join(texts, "\x00"))
	return d
}

// isFieldValueMaskedInLog reports whether the provider's log hid all or part of a field's value.
func isFieldValueMaskedInLog(n *body.Node) bool {
	isMasked := func(mask string) bool { return strings.Contains(n.Text, mask) }
	return slices.ContainsFunc([]string{stars[:5], "REDACTED", "<redacted>", body.UnreadableText}, isMasked) || strings.HasSuffix(n.Text, " more bytes)")
}

// mayContainText reports whether the HTTP message might contain the given text somewhere other than as the whole value of a
// field. The text may be part of a longer string, or the provider's log may have hidden part of it with asterisks.
func (d *parsedHTTPMessage) mayContainText(text string) bool {
	return strings.Contains(d.raw, text) || slices.ContainsFunc(d.root.Leaves(), func(leaf *body.Node) bool {
		start, _, isStarred := strings.Cut(strings.ToLower(leaf.Text), stars)
		return isStarred && strings.HasPrefix(text, start)
	})
}
