package match

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/body"
)

// A path names the resource, whereas a body also holds defaults and references to others.
const (
	weightInPath = 3
	weightInBody = 1
)

// contents is the strings, in lower case, that one exchange or several hold.
type contents struct {
	// paths each end in a slash.
	paths  map[string]bool
	values map[string]bool
	// links are the URLs in an answer, by which an operation names its target.
	links  []string
	writes bool
}

func requestContents(exchanges ...*traffic.Exchange) *contents {
	c := &contents{paths: map[string]bool{}, values: map[string]bool{}}
	for _, e := range exchanges {
		path := e.Path()
		if plain, err := url.PathUnescape(path); err == nil {
			path = plain
		}
		c.paths[strings.ToLower(path)+"/"] = true
		maps.Copy(c.values, textsIn([]byte(e.Query())))
		maps.Copy(c.values, textsIn(e.Request.Body))
		c.writes = c.writes || e.Writes()
	}
	return c
}

func (c *contents) addAnswer(e *traffic.Exchange) {
	for text := range textsIn(e.Response.Body) {
		c.values[text] = true
		if strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://") {
			c.links = append(c.links, text)
		}
	}
}

func textsIn(text []byte) map[string]bool {
	root, _ := body.Parse(text)
	return root.Texts()
}

// weightOf returns how much it means that the contents hold an identifier, or 0 if they do not.
func (c *contents) weightOf(identifier string) int {
	segments := "/" + strings.Trim(identifier, "/")
	for path := range c.paths {
		if strings.Contains(path, segments+"/") {
			return weightInPath
		}
	}
	if c.values[identifier] || slices.ContainsFunc(c.links, func(link string) bool { return strings.HasSuffix(link, segments) }) {
		return weightInBody
	}
	return 0
}
