package trial

import (
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// findAnchors returns the written arguments that put the object inside another copy, as a namespace
// or a database does: they name that copy, and stand in the object's own id. Outside of it, what the
// server makes for the object would outlive the probe. The copy must be as written.
func (t *trial) findAnchors() []*argument.Argument {
	parts := slices.DeleteFunc(t.Copy.Identifying(), func(a *argument.Argument) bool { return !a.IsWrittenIn(t.Config) })
	own, ownText := ownName(parts), ""
	if own != nil {
		ownText = compare.Text(own.In(t.Config))
	}
	return slices.DeleteFunc(parts, func(a *argument.Argument) bool {
		text := compare.Text(a.In(t.Config))
		// A database may be named after its owner, which then stands in the id by chance.
		byChance := strings.Count(t.Copy.Identifier(), text) <= strings.Count(ownText, text)
		return a == own || byChance || !slices.Contains(t.NamesOfNeeds, text)
	})
}

// ownName returns the outermost argument that is called name, or nil.
func ownName(arguments []*argument.Argument) (own *argument.Argument) {
	for _, a := range arguments {
		if a.Field.Name == "name" && (own == nil || strings.Count(a.Name, ".") < strings.Count(own.Name, ".")) {
			own = a
		}
	}
	return own
}

// isAnchored reports whether an argument must stay as written, as it is an anchor or holds one.
func (t *trial) isAnchored(a *argument.Argument) bool {
	return slices.ContainsFunc(t.anchors, a.Encloses)
}
