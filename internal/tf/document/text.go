package document

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// maxText is the size in bytes of the largest text whose lines and scalars are looked at.
const maxText = 1 << 20

// parseNodes returns the syntax tree of each document in a JSON or YAML text. It returns nil unless every document is an
// object or a list. Aliases are not expanded, so a small text cannot take much memory.
func parseNodes(text string) (roots []*yaml.Node) {
	if len(text) > maxText {
		return nil
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var root yaml.Node
		switch err := decoder.Decode(&root); {
		case errors.Is(err, io.EOF):
			return roots
		case err != nil:
			return nil
		case len(root.Content) == 0 || root.Content[0].Tag == "!!null":
		case root.Content[0].Kind == yaml.ScalarNode:
			return nil
		default:
			roots = append(roots, &root)
		}
	}
}

// LineOfMember returns the line of a JSON or YAML text on which a member starts, counted from 1. It returns 0 if the
// text has no such member.
func LineOfMember(text string, member cty.Path) int {
	roots := parseNodes(text)
	if len(roots) == 0 {
		return 0
	}
	node := roots[0].Content[0]
	if len(roots) > 1 {
		node = &yaml.Node{Kind: yaml.SequenceNode}
		for _, root := range roots {
			node.Content = append(node.Content, root.Content[0])
		}
	}
	line := node.Line
	for _, step := range member {
		if node, line = childOfNode(node, step); node == nil {
			return 0
		}
	}
	return line
}

func childOfNode(node *yaml.Node, step cty.PathStep) (child *yaml.Node, line int) {
	if index := indexOfStep(step); node.Kind == yaml.SequenceNode && index >= 0 && index < len(node.Content) {
		return node.Content[index], node.Content[index].Line
	}
	if node.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].Value == compare.PrimitiveAsString(compare.StepKey(step)) {
				return pair[1], pair[0].Line
			}
		}
	}
	return nil, 0
}

// TextsOtherThanKeys returns every value and every comment of a YAML text, spelled as in the text, so that 007 stays
// 007. It returns false if the text does not consist of YAML objects or lists.
func TextsOtherThanKeys(text string) (texts []string, isDocument bool) {
	var collect func(node *yaml.Node, isKey bool)
	collect = func(node *yaml.Node, isKey bool) {
		texts = append(texts, node.HeadComment, node.LineComment, node.FootComment)
		if node.Kind == yaml.ScalarNode && !isKey && node.Tag != "!!null" {
			texts = append(texts, node.Value)
		}
		for i, child := range node.Content {
			// A key without a value is kept, because such a text is more likely to be prose than the name of a field.
			isKeyWithValue := node.Kind == yaml.MappingNode && i%2 == 0 && !isOmittedValue(node.Content[i+1])
			collect(child, isKeyWithValue)
		}
	}
	roots := parseNodes(text)
	for _, root := range roots {
		collect(root, false)
	}
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" }), len(roots) > 0
}

func isOmittedValue(node *yaml.Node) bool { return node.Tag == "!!null" && node.Value == "" }
