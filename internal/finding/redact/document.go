package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/document"
)

// textsInDocument returns everything in a JSON or YAML document, or in lines of the form name=value, other than the
// keys. It returns false for any other text. A
// single line counts only as JSON, because a password may well have a colon and a space in it.
func textsInDocument(text string) (texts []string, isDocument bool) {
	var parsed ctyjson.SimpleJSONValue
	if trimmed := strings.TrimSpace(text); trimmed != "" && strings.ContainsAny(trimmed[:1], "{[") && parsed.UnmarshalJSON([]byte(trimmed)) == nil {
		for _, leaf := range compare.PrimitiveLeaves(parsed.Value) {
			texts = append(texts, compare.PrimitiveAsString(leaf))
		}
		return texts, true
	}
	if !strings.Contains(strings.TrimSpace(text), "\n") {
		return nil, false
	}
	if values, isProperties := valuesOfProperties(text); isProperties {
		return values, true
	}
	return document.TextsOtherThanKeys(text)
}

// propertyLine matches a line such as "spec.replicas=3", and captures the value. It does not match a line of base64, in
// which nothing follows the equals signs.
var propertyLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w./#%-]+=([^=].*)$`) })

// valuesOfProperties returns the values in a text whose every line has the form name=value. Some providers store a
// flattened document in that form.
func valuesOfProperties(text string) (values []string, isProperties bool) {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		match := propertyLine().FindStringSubmatch(strings.TrimSpace(line))
		if match == nil {
			return nil, false
		}
		values = append(values, strings.Trim(match[1], `"'`))
	}
	return values, true
}

// NewPublicTextFunc returns a function that reports whether any of the objects holds a text in an attribute that is not
// sensitive, either as the whole value or as a value inside a JSON or YAML document. Terraform prints such a text.
func NewPublicTextFunc(schema *protocol.BlockSchema, objects ...cty.Value) func(text string) bool {
	public := sync.OnceValue(func() map[string]bool {
		texts := map[string]bool{}
		for _, object := range objects {
			for path, leaf := range compare.PrimitiveLeaves(object) {
				if slices.ContainsFunc(schema.FieldsAlongPath(path), (*protocol.AttributeOrBlockSchema).IsSecret) {
					continue
				}
				inner, _ := textsInDocument(compare.PrimitiveAsString(leaf))
				for _, text := range append(inner, compare.PrimitiveAsString(leaf)) {
					texts[text] = true
				}
			}
		}
		return texts
	})
	return func(text string) bool { return public()[text] }
}
