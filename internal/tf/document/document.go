// Package document reads the JSON and YAML documents that many arguments hold as strings, such as an IAM policy or a
// Kubernetes manifest. It compares two documents member by member, and finds the line on which a member is written. A
// member is a field of an object or an element of a list, at any depth.
package document

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
)

// Document is the parsed content of a JSON or YAML text.
type Document struct {
	// Value is the object or the list at the top of the document.
	Value cty.Value
	// IsStream is set if the text holds several YAML documents, separated by "---". Value is then a tuple with one
	// element for each of them.
	IsStream bool
}

var (
	// separator matches the line "---", which starts a new document in a YAML text.
	separator = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^---[ \t]*(#.*)?\r?$`) })
	// contentLine matches the start of a YAML line that is neither blank nor a comment.
	contentLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\s*[^#\s]`) })
)

// Parse returns the document that a string holds. It returns false for any other value, and for a string that is not a
// JSON or YAML object or list.
func Parse(value cty.Value) (Document, bool) {
	if !compare.IsKnownNonNull(value) || value.Type() != cty.String {
		return Document{}, false
	}
	text := strings.TrimPrefix(value.AsString(), "\ufeff")
	var parts []cty.Value
	for _, part := range splitYAMLStream(text) {
		parsed := spelling.ParseJSONOrYAMLString(cty.StringVal(part))
		if parsed.IsNull() {
			return Document{}, false
		}
		parts = append(parts, parsed)
	}
	switch len(parts) {
	case 0:
		return Document{}, false
	case 1:
		return Document{Value: parts[0]}, true
	default:
		return Document{Value: cty.TupleVal(parts), IsStream: true}, true
	}
}

// splitYAMLStream splits a text at the lines "---", and leaves out the parts that hold only comments.
func splitYAMLStream(text string) (parts []string) {
	if !strings.Contains(text, "---") {
		return []string{text}
	}
	for _, part := range separator().Split(text, -1) {
		if contentLine().MatchString(part) {
			parts = append(parts, part)
		}
	}
	return parts
}

// NameOfMember returns the name under which a member is shown, such as spec.ports[0].name, or "document 2" for the
// second document of a YAML stream. The name ends before the first key for which mayShowKey returns false.
func (d Document) NameOfMember(member cty.Path, mayShowKey func(key string) bool) string {
	var whichDocument string
	if d.IsStream && len(member) > 0 {
		whichDocument = fmt.Sprint("document ", indexOfStep(member[0])+1)
		member = member[1:]
	}
	var name strings.Builder
	for _, step := range member {
		key := compare.StepKey(step)
		if key.Type() == cty.String && !mayShowKey(key.AsString()) {
			break
		}
		switch {
		case key.Type() != cty.String:
			fmt.Fprintf(&name, "[%d]", indexOfStep(step))
		case hclsyntax.ValidIdentifier(key.AsString()):
			name.WriteString("." + key.AsString())
		case name.Len() == 0:
			fmt.Fprintf(&name, "%q", key.AsString())
		default:
			fmt.Fprintf(&name, "[%q]", key.AsString())
		}
	}
	inner := strings.TrimPrefix(name.String(), ".")
	if inner != "" && whichDocument != "" {
		return inner + " of " + whichDocument
	}
	return inner + whichDocument
}

// indexOfStep returns the position that a path step selects in a list, or -1 if the step selects a field.
func indexOfStep(step cty.PathStep) int {
	key := compare.StepKey(step)
	if key.Type() != cty.Number {
		return -1
	}
	index, _ := key.AsBigFloat().Int64()
	return int(index)
}

// KeysOnPathToMember returns the field names in the path of a member, without the positions in lists.
func KeysOnPathToMember(member cty.Path) (keys []string) {
	for _, step := range member {
		if key := compare.StepKey(step); key.Type() == cty.String {
			keys = append(keys, key.AsString())
		}
	}
	return keys
}
