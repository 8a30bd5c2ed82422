package docrule

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/document"
)

// argumentsBesideDocument describes the arguments of a resource beside one of its documents. Such an argument may override a
// member of the document, or tell the provider to ignore it.
type argumentsBesideDocument struct {
	// texts holds every string and number in those arguments.
	texts []string
	// namedMembers holds the dotted paths, such as "spec.replicas", that the arguments name. These are their strings,
	// and the paths of the values in any further documents.
	namedMembers []string
}

// listIndex matches a position in a dotted path or a JSON pointer, such as the [0] in ports[0].name.
var listIndex = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[[\d*]*\]|\.(\d+|\*)\b`) })

func (w ConfiguredJSONOrYAML) collectArgumentsBesideDocument() (others argumentsBesideDocument) {
	for path, leaf := range compare.PrimitiveLeaves(w.config) {
		if path.HasPrefix(w.Path) || leaf.Type() == cty.Bool {
			continue
		}
		if further, isDocument := document.Parse(leaf); isDocument {
			for member, value := range cty.DeepValues(further.Value) {
				if value.IsNull() || value.Type().IsPrimitiveType() {
					others.namedMembers = append(others.namedMembers, strings.Join(document.KeysOnPathToMember(member), "."))
				}
			}
			continue
		}
		text := compare.PrimitiveAsString(leaf)
		others.texts = append(others.texts, text)
		others.namedMembers = append(others.namedMembers, listIndex().ReplaceAllString(strings.ReplaceAll(text, `\.`, "."), ""))
	}
	return others
}

// mayOverrideMember reports whether another argument may account for a difference. That is so if the argument has the value
// that came back, or if it names the member or an object around it.
func (o argumentsBesideDocument) mayOverrideMember(d document.Difference) bool {
	isOverride := d.Kind == document.Changed && d.Other.Type().IsPrimitiveType() && slices.Contains(o.texts, compare.PrimitiveAsString(d.Other))
	member := strings.Join(document.KeysOnPathToMember(d.Member), ".")
	return isOverride || slices.ContainsFunc(o.namedMembers, func(named string) bool {
		return named != "" && (named == member || strings.HasPrefix(member, named+".") || strings.HasPrefix(named, member+"."))
	})
}
