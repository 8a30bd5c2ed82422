package ownership

import (
	"slices"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Written is a resource as the configuration has it.
type Written struct {
	Type *Type
	// Config may hold unknown values until the resources that it depends on are created.
	Config cty.Value
	// Planned is the object in the engine's plan, which has the provider's defaults. It may be unknown.
	Planned cty.Value
	// ProviderConfig is the configuration of its provider.
	ProviderConfig cty.Value
	// HasNoAPI is set for a provider whose objects exist only in the state.
	HasNoAPI bool
}

// Draft is the configuration of a copy.
type Draft struct {
	Written Written
	// Config has the copy's own names, and those of its parents.
	Config cty.Value
	// Renamed lists the copy's own names.
	Renamed []Rename

	names   *Names
	parents []Parent
	// writtenText joins all the strings that the resource is written or planned with.
	writtenText string
	// followed is Config before the copy's own names were changed.
	followed cty.Value
	// document is the member of a document that holds the name, or nil.
	document *member
}

// Rename is one name of a copy.
type Rename struct {
	// Argument is the name of the argument, or says in which one a document has the name.
	Argument string
	// From is the name that the engine would have given the object, and To the one that the copy has.
	From, To string
}

// NewDraft gives a resource its own names. parents are the copies that it depends on.
func NewDraft(written Written, parents []Parent, names *Names) *Draft {
	d := &Draft{Written: written, names: names, parents: parents}
	d.writtenText = strings.Join(textsIn(written.Config, written.Planned), "\n")
	t := written.Type
	if name, found := t.nameInDocument(written.Config, written.ProviderConfig); found {
		d.document = &name
	}
	d.followed = t.Tree.Rewrite(d.followParents(), func(a *argument.Argument, value cty.Value) cty.Value {
		if isAdoptionSwitch(a) && !compare.IsEmpty(value) {
			return cty.NullVal(cty.Bool)
		}
		if listsMembers(a) && a.IsOptional() && d.namesStranger(value) {
			return cty.NullVal(a.Field.Type)
		}
		return value
	})
	d.Config = d.followed
	d.renameArguments()
	d.renameInDocument()
	return d
}

// WithWrittenName returns the draft of a copy that keeps the name it is written with. That is for
// a name which the API dictates, such as that of a database's extension.
func (d *Draft) WithWrittenName() *Draft {
	kept := *d
	kept.Config = d.followed
	kept.Renamed = nil
	return &kept
}

// IsNameAtFault reports whether the text of a refusal quotes one of the copy's own names, or mentions its argument.
func (d *Draft) IsNameAtFault(refusal string) bool {
	words := strings.FieldsFunc(strings.ToLower(refusal), func(r rune) bool { return r != '_' && !unicode.IsLetter(r) })
	return slices.ContainsFunc(d.Renamed, func(rename Rename) bool {
		isMentioned := HasMark(refusal, d.names.MarkIn(rename.To)) || slices.Contains(words, rename.Argument)
		return isMentioned && rename.From != rename.To
	})
}

func (d *Draft) rename(argumentName, from string) string {
	to := from
	if !d.isOurs(from) {
		to = d.names.Of(from)
	}
	d.Renamed = append(d.Renamed, Rename{Argument: argumentName, From: from, To: to})
	return to
}

func (d *Draft) renameArguments() {
	t := d.Written.Type
	unwritten := d.unwrittenName()
	d.Config = t.Tree.Rewrite(d.Config, func(a *argument.Argument, value cty.Value) cty.Value {
		switch {
		case a == unwritten:
			return cty.StringVal(d.rename(a.Name, d.Written.defaultName(a)))
		case !compare.Present(value) || compare.IsEmpty(value):
			return value
		case t.isName(a) || d.namesPartInForeignPlace(a):
			return cty.StringVal(d.rename(a.Name, value.AsString()))
		default:
			return value
		}
	})
}

func (d *Draft) renameInDocument() {
	if d.document != nil {
		from := d.document.text(d.Config)
		d.Config = d.document.with(d.Config, d.rename("the name in "+d.document.argument.Name, from))
	}
}

// unwrittenName returns the argument that must be added to give the copy a name, or nil. Left
// out, a name may have a default that an existing object has too.
func (d *Draft) unwrittenName() *argument.Argument {
	t := d.Written.Type
	if len(t.names) == 0 || t.isOwnID(t.names[0]) || d.document != nil || d.namePrefix() != nil {
		return nil
	}
	if slices.ContainsFunc(t.names, func(a *argument.Argument) bool { return !t.isOwnID(a) && isSet(a, d.Config) }) {
		return nil
	}
	return t.names[0]
}

// namePrefix returns the written argument from which the provider or the API makes a name that is new, or nil.
func (d *Draft) namePrefix() *argument.Argument {
	t := d.Written.Type
	for _, a := range t.outermost() {
		stem, isPrefix := strings.CutSuffix(a.Name, "_prefix")
		completed := isPrefix && t.isName(t.Tree.Named(stem))
		generates := completed || a.Field.Name == "generate_name"
		if generates && isSet(a, d.Written.Config) {
			return a
		}
	}
	return nil
}

// namesPartInForeignPlace is true of such as `check_id` in a block `check`, for an object that lives
// in one which the run did not create. Such an id may be unique in that object, and not in the copy.
func (d *Draft) namesPartInForeignPlace(a *argument.Argument) bool {
	t := d.Written.Type
	if a.Parent == nil || a.IsOptional() || a.Field.Type != cty.String || a.Field.Name != a.Parent.Field.Name+"_id" {
		return false
	}
	return slices.ContainsFunc(t.Tree.Top, func(place *argument.Argument) bool {
		return t.isPlace(place) && t.isContainer(place) && d.holdsForeign(place)
	})
}

// defaultName returns the name that an object has if none is written.
func (w Written) defaultName(a *argument.Argument) string {
	if planned := textAt(w.Planned, a.Path()); planned != "" {
		return planned
	}
	// A mount without a path is mounted at the name of its type.
	if mountType := textAt(w.Config, cty.GetAttrPath("type")); a.Field.Name == "path" && mountType != "" {
		return mountType
	}
	return argument.Prefix
}

// isSet reports whether an argument has a value that is not empty, or will have one.
func isSet(a *argument.Argument, config cty.Value) bool {
	return slices.ContainsFunc(a.ValuesIn(config), func(value cty.Value) bool { return !compare.IsEmpty(value) })
}

// Preview returns the object that the engine planned, with the draft's names in it. It stands in for
// the copy while the resources that depend on it are drafted, before anything is created.
func (d *Draft) Preview() cty.Value {
	preview, _ := cty.Transform(d.Written.Planned, func(path cty.Path, planned cty.Value) (cty.Value, error) {
		if planned.Type() != cty.String {
			return planned, nil
		}
		if drafted := textAt(d.Config, path); d.names.MarkIn(drafted) != "" {
			return cty.StringVal(drafted), nil
		}
		return planned, nil
	})
	return preview
}
