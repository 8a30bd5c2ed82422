package ownership

import (
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Parent is a copy that a resource depends on, directly or through others.
type Parent struct {
	Draft *Draft
	// Object is unknown until the copy is created.
	Object cty.Value
}

// ids returns the texts by which the API knows the parent, where the API chose them.
func (p Parent) ids() []string {
	if p.Draft.Written.HasNoAPI {
		return nil
	}
	var ids []string
	for _, name := range []string{"id", "arn", "accessor", p.Draft.Written.Type.lastWord() + "_id"} {
		ids = append(ids, textsIn(compare.Follow(p.Object, cty.GetAttrPath(name)))...)
	}
	// The id of a setting is often just that of the object which it belongs to.
	configured := textsIn(p.Draft.Config)
	return slices.DeleteFunc(ids, func(id string) bool { return slices.Contains(configured, id) })
}

// isOurs reports whether a name or an id can only lead to an object that this run created.
func (d *Draft) isOurs(text string) bool {
	if d.names.MarkIn(text) != "" {
		return true
	}
	isParentsID := slices.ContainsFunc(d.parents, func(parent Parent) bool { return slices.Contains(parent.ids(), text) })
	// What the plan knew already is older than any copy. It may equal a short id by chance.
	return isParentsID && !slices.Contains(identifiersIn(d.Written.Planned), text)
}

// identifiersIn returns the names and ids that a value holds, as text.
func identifiersIn(values ...cty.Value) []string {
	var identifiers []string
	for _, value := range values {
		for _, leaf := range compare.Leaves(value) {
			if !compare.IsEmpty(leaf) {
				identifiers = append(identifiers, compare.Text(leaf))
			}
		}
	}
	return identifiers
}

// holdsForeign reports whether an argument names an object that this run did not create.
func (d *Draft) holdsForeign(a *argument.Argument) bool {
	return d.namesStranger(a.ValuesIn(d.Config)...)
}

// namesStranger reports whether any of the values names an object that this run did not create.
func (d *Draft) namesStranger(values ...cty.Value) bool {
	return slices.ContainsFunc(identifiersIn(values...), func(text string) bool { return !d.isOurs(text) })
}

// holdsOurs reports whether an argument is set, and names only objects that this run created. A
// value that is not known yet counts, as the resource is drafted again before it is created.
func (d *Draft) holdsOurs(a *argument.Argument) bool {
	return isSet(a, d.Config) && !d.holdsForeign(a)
}

// followParents returns the written configuration with its parents' names wherever it spells out
// the names that they are written with.
func (d *Draft) followParents() cty.Value {
	config := d.Written.Config
	for _, parent := range d.parents {
		for _, rename := range parent.Draft.Renamed {
			config = d.Written.follow(config, parent.Draft.Written.Type, rename, true)
			if d.document != nil && parent.Draft.Written.Type.lastWord() == "namespace" && d.document.namespace().text(config) == rename.From {
				config = d.document.namespace().with(config, rename.To)
			}
		}
	}
	return config
}

// FollowParents returns the configuration of a data source with the names of the copies that it
// depends on. It has no name of its own, so its `name` may be a parent's too.
func FollowParents(tree *argument.Tree, config cty.Value, parents []Parent) cty.Value {
	written := Written{Type: NewType(tree), Config: config, Planned: cty.DynamicVal}
	for _, parent := range parents {
		for _, rename := range parent.Draft.Renamed {
			config = written.follow(config, parent.Draft.Written.Type, rename, true)
			config = tree.Rewrite(config, func(a *argument.Argument, value cty.Value) cty.Value {
				if !written.Type.isName(a) {
					return value
				}
				return RewriteTexts(value, func(text string) string { return replaceSegments(text, rename) })
			})
		}
	}
	return config
}

// SpellsNameOf reports whether a resource writes the name of another as a literal, in an argument
// that asks for such an object. It then depends on the other, even if the engine does not know.
func (d *Draft) SpellsNameOf(other *Draft) bool {
	w := d.Written
	return slices.ContainsFunc(other.Renamed, func(rename Rename) bool {
		// Each pair of resources is asked, so most must be ruled out cheaply.
		if !strings.Contains(d.writtenText, strings.Trim(rename.From, "/")) {
			return false
		}
		return !w.follow(w.Config, other.Written.Type, rename, false).RawEquals(w.Config)
	})
}

// follow puts a parent's new name in the place of its old one. If the resource is known to depend on
// the parent, any reference may mean it. A place must always ask for its type: a database that
// is named like its owner is not the owner.
func (w Written) follow(config cty.Value, parent *Type, rename Rename, isDependency bool) cty.Value {
	t := w.Type
	return t.Tree.Rewrite(config, func(a *argument.Argument, value cty.Value) cty.Value {
		if !holdsIdentifiers(a) {
			return value
		}
		// A role that is named like a database is not that database.
		asksForOtherSort := slices.Contains(principalWords, lastWordOf(noun(a))) && slices.Contains(containerWords, parent.lastWord())
		mayBeMeant := isDependency && t.isReference(a) && !t.isPlace(a) && !asksForOtherSort
		if !mayBeMeant && !canReferTo(a, parent) {
			return value
		}
		if t.isName(a) && t.Tree.Type == parent.Tree.Type {
			return value
		}
		if value.IsNull() && t.isPlace(a) && textAt(w.Planned, a.Path()) == rename.From {
			return cty.StringVal(rename.To)
		}
		return RewriteTexts(value, func(text string) string { return replaceSegments(text, rename) })
	})
}

// replaceSegments renames a text that is a name, or is a path or an ARN with the name in it.
func replaceSegments(text string, rename Rename) string {
	from := strings.Trim(rename.From, "/")
	if from == "" || !strings.Contains(text, from) {
		return text
	}
	at := regexp.MustCompile(`(?:^|[/:])(` + regexp.QuoteMeta(from) + `)(?:[/:]|$)`).FindStringSubmatchIndex(text)
	if at == nil {
		return text
	}
	return text[:at[2]] + strings.Trim(rename.To, "/") + text[at[3]:]
}
