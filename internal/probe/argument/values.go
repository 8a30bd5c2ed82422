package argument

import (
	"fmt"
	"hash/crc32"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Surroundings is what a configuration offers as values. None of it may be secret.
type Surroundings struct {
	// Written holds the values that any resource writes, by the last part of the argument's name.
	Written map[string][]cty.Value
	// References holds the ids and names of the objects that the resource depends on.
	References []Reference
	// Vet, if set, returns the value to try in the place of one that was chosen, and false if there is none.
	Vet func(*Argument, cty.Value) (cty.Value, bool)
}

// Reference is the id or the name of an object.
type Reference struct {
	Type, Attribute, Text string
}

// Values chooses the values of one resource's arguments. None is empty: zero values are tried apart.
type Values struct {
	tree         *Tree
	surroundings Surroundings
	// isSecret keeps a secret that a refusal quotes from becoming a value.
	isSecret func(string) bool
	queues   map[*Argument]*queue
	learnt   map[string]cty.Value
}

// queue holds an argument's values, the likeliest first. The one in use is at next.
type queue struct {
	values []cty.Value
	// accepted is the position of the value that was last accepted.
	next, accepted int
}

// NewValues starts with the likeliest value of each argument.
func NewValues(tree *Tree, surroundings Surroundings, isSecret func(string) bool) *Values {
	return &Values{tree: tree, surroundings: surroundings, isSecret: isSecret, queues: map[*Argument]*queue{}, learnt: map[string]cty.Value{}}
}

// Current returns the value to try. Once all were refused, it is the first again.
func (v *Values) Current(a *Argument) cty.Value {
	if a.IsNested() {
		return Present
	}
	q := v.queue(a)
	if len(q.values) == 0 {
		return Zero(a.Field.Type)
	}
	return q.values[q.next%len(q.values)]
}

// Refuse moves on to the next value, and puts those first that the refusal's text suggests. It
// reports whether there is one.
func (v *Values) Refuse(a *Argument, text string) bool {
	if a.IsNested() {
		return false
	}
	q := v.queue(a)
	if q.next >= len(q.values) {
		return false
	}
	q.next++
	var suggested []cty.Value
	if !a.IsAddress() {
		texts := slices.DeleteFunc(slices.Concat(v.tree.choicesIn(text, a), v.tree.fieldPathsFor(text, a), samplesWorded(text), boundsIn(text)), v.isSecret)
		suggested = v.vetted(a, v.build(a, a.Field.Type, texts, nil))
	}
	q.values = distinct(slices.Concat(q.values[:q.next], suggested, q.values[q.next:]))
	return q.next < len(q.values)
}

// Restart goes back, for each argument, to the value that was last accepted, or else to the first.
// A value may have been refused only for the arguments beside it.
func (v *Values) Restart() {
	for _, q := range v.queues {
		q.next = q.accepted
	}
}

// Accept notes the values of edits that were accepted. A large schema has the same block in many
// places, so a plain value that took a search is tried first wherever its argument comes up again.
func (v *Values) Accept(edits Edits) {
	for a, value := range edits {
		q := v.queues[a]
		if q == nil {
			continue
		}
		if q.accepted = max(0, slices.IndexFunc(q.values, value.RawEquals)); q.accepted > 0 && a.Parent != nil && !IsMadeUp(value.GoString()) {
			v.learnt[a.Parent.Field.Name+"."+a.Field.Name] = value
		}
	}
}

// Offer adds the value that an object has by default, as the last resort. It takes only a number or
// a plain word: anything longer may be made of a secret, or be an address.
func (v *Values) Offer(a *Argument, value cty.Value) {
	if value.Type().IsPrimitiveType() && value.IsKnown() && !compare.IsEmpty(value) && v.isPlainWord(a, compare.Text(value)) {
		q := v.queue(a)
		q.values = distinct(append(q.values, value))
	}
}

// Others returns the values that have not been refused, but for one.
func (v *Values) Others(a *Argument, than cty.Value) []cty.Value {
	if a.IsNested() {
		return nil
	}
	q := v.queue(a)
	return slices.DeleteFunc(slices.Clone(q.values[min(q.next, len(q.values)):]), than.RawEquals)
}

// Word returns a text as a value of the argument, or null if it cannot be one.
func (v *Values) Word(a *Argument, text string) cty.Value {
	value, err := convert.Convert(cty.StringVal(text), a.Field.Type)
	if err != nil || !v.isPlainWord(a, text) {
		return Absent
	}
	return append(v.vetted(a, []cty.Value{value}), Absent)[0]
}

func (v *Values) isPlainWord(a *Argument, text string) bool {
	return !a.IsAddress() && plainWord.MatchString(text) && !v.isSecret(text)
}

// vetted returns what the surroundings allow of some values.
func (v *Values) vetted(a *Argument, values []cty.Value) []cty.Value {
	if v.surroundings.Vet == nil {
		return values
	}
	var allowed []cty.Value
	for _, value := range values {
		if value, ok := v.surroundings.Vet(a, value); ok {
			allowed = append(allowed, value)
		}
	}
	return allowed
}

// HasAny reports whether there is a value to try for an argument.
func (v *Values) HasAny(a *Argument) bool { return a.IsNested() || len(v.queue(a).values) > 0 }

// WithKey returns a map that some resource writes for an argument of this name, and that has the
// key. It is null if there is none.
func (v *Values) WithKey(a *Argument, key string) cty.Value {
	for _, value := range v.surroundings.Written[a.Field.Name] {
		if value.Type().Equals(a.Field.Type) && value.Type().IsMapType() && value.HasIndex(cty.StringVal(key)).True() {
			return value
		}
	}
	return Absent
}

// Naming returns the value of an argument that is the name of another, or null if it has none.
func (v *Values) Naming(a, other *Argument) cty.Value {
	if a.Field.Type != cty.String {
		return Absent
	}
	values := v.queue(a).values
	if i := slices.IndexFunc(values, func(value cty.Value) bool { return fold(value.AsString()) == fold(other.Field.Name) }); i >= 0 {
		return values[i]
	}
	return Absent
}

// token is the name that is made up for an argument. Each has its own, so that a refusal which
// quotes it points at that argument, and so that a provider which mixes up two does not get away with it.
func (t *Tree) token(a *Argument) string {
	return fmt.Sprintf("%s%04x", Prefix, crc32.ChecksumIEEE([]byte(t.Type+"."+a.Name))&0xffff)
}

var (
	// An argument of such a name may decide which object is written, so it never gets the name of another.
	identityName = regexp.MustCompile(`(^|_)(name|path|key|prefix)$|^id$`)
	idName       = regexp.MustCompile(`(^|_)(id|arn|accessor)s?$`)
)

func (v *Values) queue(a *Argument) *queue {
	if v.queues[a] == nil {
		values := v.candidates(a)
		if a.Parent != nil {
			if value, found := v.learnt[a.Parent.Field.Name+"."+a.Field.Name]; found && value.Type().Equals(a.Field.Type) {
				values = distinct(slices.Insert(values, 0, value))
			}
		}
		v.queues[a] = &queue{values: v.vetted(a, values)}
	}
	return v.queues[a]
}

func (v *Values) candidates(a *Argument) []cty.Value {
	t, description := a.Field.Type, a.Field.Description
	of := func(texts ...[]string) []cty.Value { return v.build(a, t, slices.Concat(texts...), nil) }
	if a.IsAddress() {
		return distinct(v.build(a, t, a.samplesNamed(), a.numbers()))
	}
	var written []cty.Value
	var related, unrelated []string
	if !identityName.MatchString(a.Field.Name) {
		written = slices.DeleteFunc(slices.Clone(v.surroundings.Written[a.Field.Name]), func(value cty.Value) bool { return !value.Type().Equals(t) })
		related, unrelated = v.references(a)
	}
	return distinct(slices.Concat(
		of(related), v.ofStrings(a, v.tree.choicesIn(description, a), v.tree.fieldPathsFor(a.Field.Name, a), a.samplesNamed(), alternativesIn(description)), written[:min(len(written), 2)],
		v.build(a, t, slices.Concat(plainSamples, samplesWorded(description), unrelated, lastSamples), a.numbers()),
	))
}

// ofStrings makes values only for an argument that holds text: a number in a description is as
// often a default as a bound.
func (v *Values) ofStrings(a *Argument, texts ...[]string) []cty.Value {
	t := a.Field.Type
	for t.IsCollectionType() {
		t = t.ElementType()
	}
	if t != cty.String {
		return nil
	}
	return v.build(a, a.Field.Type, slices.Concat(texts...), nil)
}

// references returns the ids or names of the objects that the resource depends on: first those
// whose type has a word of the argument's name, and then the others.
func (v *Values) references(a *Argument) (related, unrelated []string) {
	wantsID := idName.MatchString(a.Field.Name)
	for _, reference := range v.surroundings.References {
		if wantsID != idName.MatchString(reference.Attribute) {
			continue
		}
		words := strings.Split(reference.Type, "_")
		if slices.ContainsFunc(strings.Split(a.Field.Name, "_"), func(word string) bool { return phrase.Singular(word) == words[len(words)-1] }) {
			related = append(related, reference.Text)
		} else if len(unrelated) < 2 {
			unrelated = append(unrelated, reference.Text)
		}
	}
	return related, unrelated
}

// build makes values of a type, one from each text that fits. A number is taken from numbers, if given.
func (v *Values) build(a *Argument, t cty.Type, texts, numbers []string) []cty.Value {
	var values []cty.Value
	switch {
	case len(texts)+len(numbers) == 0:
	case t == cty.Bool:
		values = []cty.Value{cty.True}
	case t == cty.Number:
		if numbers != nil {
			texts = numbers
		}
		for _, text := range texts {
			if number, err := cty.ParseNumberVal(text); err == nil && !compare.IsEmpty(number) && !number.AsBigFloat().IsInf() {
				values = append(values, number)
			}
		}
	case t == cty.String || t == cty.DynamicPseudoType:
		for _, text := range texts {
			values = append(values, cty.StringVal(strings.ReplaceAll(text, "%", v.tree.token(a))))
		}
	case t.IsCollectionType():
		for i, element := range v.build(a, t.ElementType(), texts, numbers) {
			values = append(values, collectionOf(t, v.tree.token(a)+string(rune('a'+i%2)), element))
		}
	case t.IsObjectType() && numbers != nil:
		values = v.objects(a, t)
	}
	return values
}

func collectionOf(t cty.Type, key string, element cty.Value) cty.Value {
	switch {
	case t.IsListType():
		return cty.ListVal([]cty.Value{element})
	case t.IsSetType():
		return cty.SetVal([]cty.Value{element})
	default:
		return cty.MapVal(map[string]cty.Value{key: element})
	}
}

// objects makes values of an object type, each with one attribute set. The schema says nothing of
// those attributes, so a refusal cannot be mended.
func (v *Values) objects(a *Argument, t cty.Type) []cty.Value {
	var values []cty.Value
	types := t.AttributeTypes()
	for _, name := range slices.Sorted(maps.Keys(types)) {
		options := v.candidates(&Argument{Name: a.Name + "." + name, Field: &protocol.Field{Name: name, Type: types[name]}})
		for _, option := range options[:min(len(options), 2)] {
			attributes := map[string]cty.Value{}
			for other, inner := range types {
				attributes[other] = cty.NullVal(inner)
			}
			attributes[name] = option
			values = append(values, cty.ObjectVal(attributes))
		}
	}
	return values
}

func distinct(values []cty.Value) []cty.Value {
	var kept []cty.Value
	for _, value := range values {
		if !slices.ContainsFunc(kept, value.RawEquals) {
			kept = append(kept, value)
		}
	}
	return kept
}
