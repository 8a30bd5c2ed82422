package argument

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// BlockSelectingAttribute describes an attribute that selects one of several alternative blocks, as `type = "Resource"`
// selects the block `resource`.
type BlockSelectingAttribute struct {
	Attribute *Argument
	// Chosen is the block that the attribute selects at present.
	Chosen *Argument
	// Value is the attribute value that would select the wanted block instead.
	Value cty.Value
}

// SiblingSelectingAlternativeBlock finds a sibling attribute, such as `type`, that selects an alternative to block a in the
// configuration.
func (a *Argument) SiblingSelectingAlternativeBlock(siblings []*Argument, config cty.Value) (BlockSelectingAttribute, bool) {
	for _, attribute := range siblings {
		word := attribute.FirstValueIn(config)
		if attribute.IsSecret() || word.Type() != cty.String || compare.IsEmpty(word) {
			continue
		}
		i := slices.IndexFunc(siblings, func(block *Argument) bool {
			return block != a && block.HasNestedArguments() && block.IsWrittenIn(config) && normalizeArgumentName(block.Field.Name) == normalizeArgumentName(word.AsString())
		})
		if i >= 0 {
			return BlockSelectingAttribute{attribute, siblings[i], cty.StringVal(convertToCaseStyleOf(word.AsString(), a.Field.Name))}, true
		}
	}
	return BlockSelectingAttribute{}, false
}

// convertToCaseStyleOf converts a snake_case name to the style of model: upper case, kebab-case, camelCase or PascalCase.
func convertToCaseStyleOf(model, name string) string {
	switch {
	case model == strings.ToUpper(model):
		return strings.ToUpper(name)
	case strings.Contains(model, "-"):
		return strings.ReplaceAll(name, "_", "-")
	case model == strings.ToLower(model):
		return name
	}
	words := strings.Split(name, "_")
	for i, word := range words {
		isCapitalized := i > 0 || model[:1] == strings.ToUpper(model[:1])
		if word != "" && isCapitalized {
			words[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "")
}

// NameArgumentOfReferencedBlock returns the name argument of the block that an attribute refers to. It goes by the
// attribute's description, such as "This must match the name of a volume", and returns nil if that mentions no
// such block.
func (t *Tree) NameArgumentOfReferencedBlock(a *Argument) *Argument {
	mentioned := t.wordsAndArgumentNamesIn(a.Field.Description)
	for _, block := range t.All {
		name := t.ArgumentNamed(block.Name + ".name")
		if name != nil && name.Field.Type == a.Field.Type && mentioned[normalizeArgumentName(block.Field.Name)] && !block.Encloses(a) && block.Parent.Encloses(a) {
			return name
		}
	}
	return nil
}
