package match

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/body"
)

// These weights score how well an HTTP request matches a resource. Finding one of the resource's values in the URL path
// scores more than finding it in the body. The path names the resource itself, whereas a body also holds defaults and
// references to other resources.
const (
	weightInPath = 3
	weightInBody = 1
)

// stringsInHTTPExchanges holds the strings in one or more HTTP exchanges, in lower case, to be compared with a
// resource's values.
type stringsInHTTPExchanges struct {
	// paths holds the URL path of each request, with a slash added at the end.
	paths  map[string]bool
	values map[string]bool
	// links holds the URLs found in response bodies. They help to identify the resource, because the status of a
	// long-running operation usually gives the URL of the object that the operation changes.
	links  []string
	writes bool
}

func stringsInRequests(exchanges ...*traffic.HTTPExchange) *stringsInHTTPExchanges {
	c := &stringsInHTTPExchanges{paths: map[string]bool{}, values: map[string]bool{}}
	for _, e := range exchanges {
		path := e.Path()
		if plain, err := url.PathUnescape(path); err == nil {
			path = plain
		}
		c.paths[strings.ToLower(path)+"/"] = true
		c.addValuesFromBodyOrQuery([]byte(e.Query()))
		c.addValuesFromBodyOrQuery(e.Request.Body)
		c.writes = c.writes || e.IsWriteRequest()
	}
	return c
}

func (c *stringsInHTTPExchanges) addResponse(e *traffic.HTTPExchange) {
	for _, text := range c.addValuesFromBodyOrQuery(e.Response.Body) {
		if strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://") {
			c.links = append(c.links, text)
		}
	}
}

// addValuesFromBodyOrQuery adds the values in an HTTP body or query, in lower case, and returns them.
func (c *stringsInHTTPExchanges) addValuesFromBodyOrQuery(text []byte) (values []string) {
	root, _ := body.Parse(text)
	for _, leaf := range root.Leaves() {
		value := strings.ToLower(leaf.Text)
		c.values[value] = true
		values = append(values, value)
	}
	return values
}

// scoreResourceIdentifier scores where a resource's id or other string value appears in the HTTP exchanges. The score
// is highest if it is in a URL path, lower if it is in a body, and 0 if it is in neither.
func (c *stringsInHTTPExchanges) scoreResourceIdentifier(identifier string) int {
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
