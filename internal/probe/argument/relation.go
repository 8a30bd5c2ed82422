package argument

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Choice is an attribute that says which of the blocks beside it counts, as `type = "Resource"`
// does beside a block `resource`.
type Choice struct {
	Attribute *Argument
	// Chosen is the block that the attribute names now.
	Chosen *Argument
	// Value would choose the other block.
	Value cty.Value
}

// ChoiceAgainst finds the attribute with which a configuration chooses another block in place of this one.
func (a *Argument) ChoiceAgainst(siblings []*Argument, config cty.Value) (Choice, bool) {
	for _, attribute := range siblings {
		word := attribute.In(config)
		if attribute.IsSecret() || word.Type() != cty.String || compare.IsEmpty(word) {
			continue
		}
		i := slices.IndexFunc(siblings, func(block *Argument) bool {
			return block != a && block.IsNested() && block.IsWrittenIn(config) && fold(block.Field.Name) == fold(word.AsString())
		})
		if i >= 0 {
			return Choice{attribute, siblings[i], cty.StringVal(spelledLike(word.AsString(), a.Field.Name))}, true
		}
	}
	return Choice{}, false
}

// spelledLike writes a name in the case, and with the separator, of a model.
func spelledLike(model, name string) string {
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
		if word != "" && (i > 0 || model[:1] == strings.ToUpper(model[:1])) {
			words[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "")
}

// Referent returns the name of the block that an attribute must refer to, by its description: "This
// must match the name of a volume." It is nil if the description mentions no block with a name.
func (t *Tree) Referent(a *Argument) *Argument {
	mentioned := t.mentions(a.Field.Description)
	for _, block := range t.All {
		name := t.Named(block.Name + ".name")
		if name != nil && name.Field.Type == a.Field.Type && mentioned[fold(block.Field.Name)] && !block.Encloses(a) && block.Parent.Encloses(a) {
			return name
		}
	}
	return nil
}
