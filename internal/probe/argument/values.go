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
	"github.com/tfwitness/tfwitness/internal/provider/refusal"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// CandidatesFromConfig holds values from the user's configuration that are worth trying for a resource's arguments. None
// of them may be secret.
type CandidatesFromConfig struct {
	// Written holds the values that any resource in the configuration sets, keyed by the argument's own name, such
	// as "port".
	Written map[string][]cty.Value
	// References holds the ids and names of the objects that the resource depends on.
	References []ObjectIDOrName
	// SafeValue filters each candidate value. It returns the form of the value that is safe to try, and
	// false if there is none.
	SafeValue func(*Argument, cty.Value) (cty.Value, bool)
}

// ObjectIDOrName is the id or the name of an object.
type ObjectIDOrName struct {
	Type, Attribute, Text string
}

// CandidateValues generates candidate values for one resource's arguments, and tracks which were refused. It never suggests
// an empty value, since those are tried separately.
type CandidateValues struct {
	tree       *Tree
	fromConfig CandidatesFromConfig
	// isSecret recognizes secrets, so that one quoted in an error message is not tried as a value.
	isSecret func(string) bool
	queues   map[*Argument]*candidateQueue
	learnt   map[string]cty.Value
}

// candidateQueue holds the values to try for one argument, the likeliest first.
type candidateQueue struct {
	values []cty.Value
	// next is the index of the value being tried. accepted is the index of the value that the provider last
	// accepted.
	next, accepted int
}

// NewCandidateValues returns a generator of candidate values, which starts with the likeliest value of each argument.
func NewCandidateValues(tree *Tree, fromConfig CandidatesFromConfig, isSecret func(string) bool) *CandidateValues {
	return &CandidateValues{tree: tree, fromConfig: fromConfig, isSecret: isSecret, queues: map[*Argument]*candidateQueue{}, learnt: map[string]cty.Value{}}
}

// Current returns the value to try now for an argument. Once all its candidates have been refused, it returns the
// first again.
func (v *CandidateValues) Current(a *Argument) cty.Value {
	if a.HasNestedArguments() {
		return Present
	}
	q := v.queueFor(a)
	if len(q.values) == 0 {
		return ZeroValue(a.Field.Type)
	}
	return q.values[q.next%len(q.values)]
}

// MarkRefusedAndAdvance records that the provider refused an argument's current value, and moves to the next candidate.
// Values that the error text suggests come first. It reports whether any candidate is left.
func (v *CandidateValues) MarkRefusedAndAdvance(a *Argument, text string) bool {
	if a.HasNestedArguments() {
		return false
	}
	q := v.queueFor(a)
	if q.next >= len(q.values) {
		return false
	}
	q.next++
	var suggested []cty.Value
	if !a.LooksLikeNetworkAddress() {
		texts := slices.DeleteFunc(slices.Concat(v.tree.allowedValuesListedIn(text, a), v.tree.suggestFieldPathValues(text, a), samplesOfFormatsMentionedIn(text), refusal.NumbersNearBounds(text)), v.isSecret)
		suggested = v.keepSafeToTry(a, v.convertSamplesToType(a, a.Field.Type, texts, nil))
	}
	q.values = distinct(slices.Concat(q.values[:q.next], suggested, q.values[q.next:]))
	return q.next < len(q.values)
}

// ResetToAcceptedOrFirst resets each argument to its last accepted value, or else to its first candidate. A refused
// value may be accepted in combination with other arguments.
func (v *CandidateValues) ResetToAcceptedOrFirst() {
	for _, q := range v.queues {
		q.next = q.accepted
	}
}

// MarkAccepted records that the provider accepted the edited values. A large schema repeats the same block in many
// places, so a value that took several tries is tried first wherever that block recurs.
func (v *CandidateValues) MarkAccepted(edits Edits) {
	for a, value := range edits {
		q := v.queues[a]
		if q == nil {
			continue
		}
		q.accepted = max(0, slices.IndexFunc(q.values, value.RawEquals))
		if q.accepted > 0 && a.Parent != nil && !ContainsProbeGeneratedText(value.GoString()) {
			v.learnt[a.Parent.Field.Name+"."+a.Field.Name] = value
		}
	}
}

// AddDefaultAsCandidate adds the value that an object got by default as the argument's last candidate. It takes only a
// number or a plain word, because anything longer may contain a secret or an address.
func (v *CandidateValues) AddDefaultAsCandidate(a *Argument, value cty.Value) {
	if value.Type().IsPrimitiveType() && value.IsKnown() && !compare.IsEmpty(value) && v.isPlainWord(a, compare.Text(value)) {
		q := v.queueFor(a)
		q.values = distinct(append(q.values, value))
	}
}

// UnrefusedAlternatives returns the argument's candidate values that have not been refused, except for the given one.
func (v *CandidateValues) UnrefusedAlternatives(a *Argument, than cty.Value) []cty.Value {
	if a.HasNestedArguments() {
		return nil
	}
	q := v.queueFor(a)
	return slices.DeleteFunc(slices.Clone(q.values[min(q.next, len(q.values)):]), than.RawEquals)
}

// ValueFromWordInError converts a word from an error message into a value for the argument. It returns null if the word has
// the wrong type, or is not safe to try.
func (v *CandidateValues) ValueFromWordInError(a *Argument, text string) cty.Value {
	value, err := convert.Convert(cty.StringVal(text), a.Field.Type)
	if err != nil || !v.isPlainWord(a, text) {
		return Absent
	}
	return append(v.keepSafeToTry(a, []cty.Value{value}), Absent)[0]
}

func (v *CandidateValues) isPlainWord(a *Argument, text string) bool {
	return !a.LooksLikeNetworkAddress() && plainWord.MatchString(text) && !v.isSecret(text)
}

// keepSafeToTry filters candidate values through CandidatesFromConfig.SafeValue.
func (v *CandidateValues) keepSafeToTry(a *Argument, values []cty.Value) []cty.Value {

	var allowed []cty.Value
	for _, value := range values {
		if value, ok := v.fromConfig.SafeValue(a, value); ok {
			allowed = append(allowed, value)
		}
	}
	return allowed
}

// HasCandidateFor reports whether there is a value to try for an argument.
func (v *CandidateValues) HasCandidateFor(a *Argument) bool {
	return a.HasNestedArguments() || len(v.queueFor(a).values) > 0
}

// FindConfiguredMapWithKey returns a map with the given key that some resource in the configuration sets for an argument
// of the same name. It returns null if there is none.
func (v *CandidateValues) FindConfiguredMapWithKey(a *Argument, key string) cty.Value {
	for _, value := range v.fromConfig.Written[a.Field.Name] {
		if value.Type().Equals(a.Field.Type) && value.Type().IsMapType() && value.HasIndex(cty.StringVal(key)).True() {
			return value
		}
	}
	return Absent
}

// CandidateThatNamesArgument returns the candidate value of a that spells the name of the other argument, such as
// "Resource" for the block `resource`. It returns null if there is none.
func (v *CandidateValues) CandidateThatNamesArgument(a, other *Argument) cty.Value {
	if a.Field.Type != cty.String {
		return Absent
	}
	values := v.queueFor(a).values
	if i := slices.IndexFunc(values, func(value cty.Value) bool {
		return normalizeArgumentName(value.AsString()) == normalizeArgumentName(other.Field.Name)
	}); i >= 0 {
		return values[i]
	}
	return Absent
}

// uniqueSampleString returns the made-up string that is tried as an argument's value, such as "tfw3a9c". It differs for
// each argument, so an error that quotes it identifies the argument, and a provider that swaps two arguments is caught.
func (t *Tree) uniqueSampleString(a *Argument) string {
	return fmt.Sprintf("%s%04x", Prefix, crc32.ChecksumIEEE([]byte(t.Type+"."+a.Name))&0xffff)
}

var (
	// identityName matches the arguments that may decide which object is written. They are never given values from
	// other resources.
	identityName = regexp.MustCompile(`(^|_)(name|path|key|prefix)$|^id$`)
	idName       = regexp.MustCompile(`(^|_)(id|arn|accessor)s?$`)
)

func (v *CandidateValues) queueFor(a *Argument) *candidateQueue {
	if v.queues[a] == nil {
		values := v.generateCandidates(a)
		if a.Parent != nil {
			if value, found := v.learnt[a.Parent.Field.Name+"."+a.Field.Name]; found && value.Type().Equals(a.Field.Type) {
				values = distinct(slices.Insert(values, 0, value))
			}
		}
		v.queues[a] = &candidateQueue{values: v.keepSafeToTry(a, values)}
	}
	return v.queues[a]
}

func (v *CandidateValues) generateCandidates(a *Argument) []cty.Value {
	t, description := a.Field.Type, a.Field.Description

	if a.LooksLikeNetworkAddress() {
		return distinct(v.convertSamplesToType(a, t, a.sampleValuesSuggestedByName(), a.sampleNumbers()))
	}
	var written []cty.Value
	var related, unrelated []string
	if !identityName.MatchString(a.Field.Name) {
		written = slices.DeleteFunc(slices.Clone(v.fromConfig.Written[a.Field.Name]), func(value cty.Value) bool { return !value.Type().Equals(t) })
		related, unrelated = v.dependencyIDs(a)
	}
	return distinct(slices.Concat(
		v.convertSamplesToType(a, t, related, nil),
		v.buildCandidatesIfStringTyped(a, v.tree.allowedValuesListedIn(description, a), v.tree.suggestFieldPathValues(a.Field.Name, a), a.sampleValuesSuggestedByName(), refusal.EitherOrWords(description)),
		written[:min(len(written), 2)],
		v.convertSamplesToType(a, t, slices.Concat(plainSamples, samplesOfFormatsMentionedIn(description), unrelated, lastSamples), a.sampleNumbers()),
	))
}

// buildCandidatesIfStringTyped builds candidate values from texts, but only for an argument that holds strings. A
// number in a description is as often a default as a limit, so it is a poor candidate.
func (v *CandidateValues) buildCandidatesIfStringTyped(a *Argument, texts ...[]string) []cty.Value {
	t := a.Field.Type
	for t.IsCollectionType() {
		t = t.ElementType()
	}
	if t != cty.String {
		return nil
	}
	return v.convertSamplesToType(a, a.Field.Type, slices.Concat(texts...), nil)
}

// dependencyIDs returns the ids or names of the resource's dependencies, as candidate values for an argument. A
// dependency is related if the last word of its type is in the argument's name, as for aws_iam_role and role_arn.
func (v *CandidateValues) dependencyIDs(a *Argument) (related, unrelated []string) {
	wantsID := idName.MatchString(a.Field.Name)
	for _, reference := range v.fromConfig.References {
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

// convertSamplesToType converts sample texts into values of type t, skipping those that do not fit. A collection gets one
// element. For a numeric type it uses numbers instead of texts, if any are given.
func (v *CandidateValues) convertSamplesToType(a *Argument, t cty.Type, texts, numbers []string) []cty.Value {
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
			values = append(values, cty.StringVal(strings.ReplaceAll(text, "%", v.tree.uniqueSampleString(a))))
		}
	case t.IsCollectionType():
		for i, element := range v.convertSamplesToType(a, t.ElementType(), texts, numbers) {
			values = append(values, singleElementCollection(t, v.tree.uniqueSampleString(a)+string(rune('a'+i%2)), element))
		}
	case t.IsObjectType() && numbers != nil:
		values = v.objectCandidates(a, t)
	}
	return values
}

func singleElementCollection(t cty.Type, key string, element cty.Value) cty.Value {
	switch {
	case t.IsListType():
		return cty.ListVal([]cty.Value{element})
	case t.IsSetType():
		return cty.SetVal([]cty.Value{element})
	default:
		return cty.MapVal(map[string]cty.Value{key: element})
	}
}

// objectCandidates builds values of an object type, each with just one attribute set. The schema does not say
// which of these attributes are required, so nothing better can be tried.
func (v *CandidateValues) objectCandidates(a *Argument, t cty.Type) []cty.Value {
	var values []cty.Value
	types := t.AttributeTypes()
	for _, name := range slices.Sorted(maps.Keys(types)) {
		options := v.generateCandidates(&Argument{Name: a.Name + "." + name, Field: &protocol.Field{Name: name, Type: types[name]}})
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
