package argument

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// AttributeThatSelectsBlock describes an attribute that selects one of several alternative blocks, as
// `type = "Resource"` selects the block `resource`.
type AttributeThatSelectsBlock struct {
	Attribute *Argument
	// Chosen is the block that the attribute's current value selects, such as the block `resource`
	// for `type = "Resource"`.
	Chosen *Argument
	// Value is the value that makes the selecting attribute choose the block under test. For example, to test the block
	// `pods`, the attribute `type` must be set to "Pods".
	Value cty.Value
}

// FindAttributeSelectingSiblingBlock looks among the siblings of block a for an attribute whose value names another
// sibling block, as `type = "Resource"` names the block `resource`. Such an attribute must be changed before block a
// can be used.
func (a *Argument) FindAttributeSelectingSiblingBlock(siblings []*Argument, config cty.Value) (selector AttributeThatSelectsBlock, found bool) {
	for _, attribute := range siblings {
		word := attribute.FirstValueIn(config)
		if attribute.IsSecret() || word.Type() != cty.String || compare.IsNullOrZeroValue(word) {
			continue
		}
		i := slices.IndexFunc(siblings, func(block *Argument) bool {
			return block != a && block.HasNestedArguments() && block.IsSetIn(config) &&
				normalizeArgumentName(block.Field.Name) == normalizeArgumentName(word.AsString())
		})
		if i >= 0 {
			return AttributeThatSelectsBlock{attribute, siblings[i], cty.StringVal(convertToCaseStyleOf(word.AsString(), a.Field.Name))}, true
		}
	}
	return AttributeThatSelectsBlock{}, false
}

// convertToCaseStyleOf converts a snake_case name to the case style that example is written in: upper case, kebab-case,
// camelCase or PascalCase.
func convertToCaseStyleOf(example, snakeCaseName string) string {
	switch {
	case example == strings.ToUpper(example):
		return strings.ToUpper(snakeCaseName)
	case strings.Contains(example, "-"):
		return strings.ReplaceAll(snakeCaseName, "_", "-")
	case example == strings.ToLower(example):
		return snakeCaseName
	}
	words := strings.Split(snakeCaseName, "_")
	for i, word := range words {
		isCapitalized := i > 0 || example[:1] == strings.ToUpper(example[:1])
		if word != "" && isCapitalized {
			words[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "")
}

// FindNameAttributeOfReferencedBlock finds the block that an attribute refers to, and returns that block's `name`
// attribute. The block is guessed from the referring attribute's description, such as "This must match the name of a
// volume". The result is nil if the description mentions no such block.
func (t *Tree) FindNameAttributeOfReferencedBlock(referringAttribute *Argument) *Argument {
	mentioned := t.normalizedWordsAndArgumentNamesInText(referringAttribute.Field.Description)
	for _, block := range t.All {
		name := t.ArgumentNamed(block.Name + ".name")
		if name != nil && name.Field.Type == referringAttribute.Field.Type && mentioned[normalizeArgumentName(block.Field.Name)] &&
			!block.IsSameAsOrAncestorOf(referringAttribute) &&
			block.Parent.IsSameAsOrAncestorOf(referringAttribute) {
			return name
		}
	}
	return nil
}
