package spelling

import (
	"encoding/json"
	"strings"

	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

const (
	maxDocument = 1 << 20
	// maxNesting is the deepest nesting of brackets in a JSON or YAML text that is parsed. The time that parsing takes
	// grows with the square of the depth.
	maxNesting = 100
)

// yamlAnchor matches the definition of a YAML anchor, such as &base. Texts that have one are not parsed, because
// aliases can expand a small document enormously.
var yamlAnchor = lazyRegexp(`(^|[\s\[{,])&\w`)

// parseJSONOrYAML returns the object or the list that a JSON or YAML text holds, or else an unknown value.
func parseJSONOrYAML(text string) cty.Value {
	if len(text) > maxDocument || maxBracketDepth(text) > maxNesting {
		return cty.DynamicVal
	}
	var document cty.Value
	var err error
	switch {
	case json.Valid([]byte(text)):
		var parsed ctyjson.SimpleJSONValue
		err = parsed.UnmarshalJSON([]byte(text))
		document = parsed.Value
	// Only a text of several lines is tried as YAML. A single line with a colon is more often prose.
	case strings.Contains(text, "\n") && !yamlAnchor().MatchString(text):
		document, err = yaml.Standard.Unmarshal([]byte(text), cty.DynamicPseudoType)
	default:
		return cty.DynamicVal
	}
	if err != nil || document.IsNull() || !document.CanIterateElements() {
		return cty.DynamicVal
	}
	return document
}

// maxBracketDepth returns the greatest depth of brackets, counting those in strings too.
func maxBracketDepth(text string) (deepest int) {
	depth := 0
	for _, c := range []byte(text) {
		switch c {
		case '[', '{':
			depth++
			deepest = max(deepest, depth)
		case ']', '}':
			depth = max(0, depth-1)
		}
	}
	return deepest
}
