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

// TestValuesFromUserConfig holds values from the user's configuration that are worth trying for a resource's
// arguments. The caller must not put any secret value in it.
type TestValuesFromUserConfig struct {
	// Written maps an argument's name without its parent blocks, such as "port", to the values that the resources in
	// the user's configuration give to arguments of that name.
	Written map[string][]cty.Value
	// BlockNames maps a kind of nested block, such as "attribute", to the `name` of each such block in the resource's own
	// configuration. Another block may have to refer to one of them.
	BlockNames map[string][]string
	// References holds the ids and names of the objects that the resource depends on.
	References []ObjectIDOrName
	// SafeValue is called on each test value before the value is tried. It returns a version of the value that cannot
	// affect existing objects, such as a name with a random suffix, or false if there is no such version.
	SafeValue func(*Argument, cty.Value) (cty.Value, bool)
}

// ObjectIDOrName is the id or the name of a remote object, together with the resource type and the attribute that the
// id or name comes from.
type ObjectIDOrName struct {
	Type, Attribute, Text string
}

// TestValueGenerator generates the values to try for one resource's arguments, and tracks which values the
// provider rejected. It does not suggest zero values such as "" or 0, because package trial tests those separately.
type TestValueGenerator struct {
	tree       *Tree
	fromConfig TestValuesFromUserConfig
	// isSecret reports whether a text is a secret. Words from error messages are reused as test values, and this check
	// keeps a secret that an error quotes from being reused.
	isSecret func(string) bool
	queues   map[*Argument]*queueOfValuesToTry
	learnt   map[string]cty.Value
}

// queueOfValuesToTry holds the values to try for one argument. The value that the provider is most likely to accept
// comes first.
type queueOfValuesToTry struct {
	values []cty.Value
	// next is the index of the value being tried. accepted is the index of the value that the provider last accepted.
	next, accepted int
}

// NewTestValueGenerator returns a generator of test values for the arguments in tree. For each argument, the
// generator first suggests the value that the provider is most likely to accept.
func NewTestValueGenerator(tree *Tree, fromConfig TestValuesFromUserConfig, isSecret func(string) bool) *TestValueGenerator {
	return &TestValueGenerator{
		tree:       tree,
		fromConfig: fromConfig,
		isSecret:   isSecret,
		queues:     map[*Argument]*queueOfValuesToTry{},
		learnt:     map[string]cty.Value{},
	}
}

// ValueToTryForArgument returns the test value to give an argument in the next attempt to create or update the resource. If
// the provider has rejected all of the argument's test values, the first one is returned again.
func (v *TestValueGenerator) ValueToTryForArgument(a *Argument) cty.Value {
	if a.HasNestedArguments() {
		return Present
	}
	q := v.valuesToTryQueueFor(a)
	if len(q.values) == 0 {
		return ZeroValue(a.Field.Type)
	}
	return q.values[q.next%len(q.values)]
}

// MoveToNextValueAfterRejection records that the provider rejected the value that was just tried for an argument, and
// moves on to the argument's next test value. Any values that errorText suggests, as in "must be one of a, b", are
// tried before the remaining ones. The method reports whether any value is left to try.
func (v *TestValueGenerator) MoveToNextValueAfterRejection(a *Argument, errorText string) (hasNextValue bool) {
	if a.HasNestedArguments() {
		return false
	}
	q := v.valuesToTryQueueFor(a)
	if q.next >= len(q.values) {
		return false
	}
	q.next++
	var suggested []cty.Value
	if !a.LooksLikeNetworkAddress() {
		texts := slices.DeleteFunc(
			slices.Concat(
				v.tree.allowedValuesListedIn(errorText, a),
				v.namesOfBlocksMentionedIn(errorText, a),
				v.tree.suggestKubernetesFieldPathValues(errorText, a),
				samplesOfFormatsMentionedIn(errorText),
				refusal.SuggestNumbersToTryFromRangeError(errorText),
			),
			v.isSecret,
		)
		suggested = v.filterValuesSafeToTry(a, v.convertSamplesToType(a, a.Field.Type, texts, nil))
	}
	q.values = withoutDuplicateValues(slices.Concat(q.values[:q.next], suggested, q.values[q.next:]))
	return q.next < len(q.values)
}

// namesOfBlocksMentionedIn returns the names of the resource's own blocks of the kinds that an error mentions. For
// example, "must match a defined attribute" gives the names of the attribute blocks.
func (v *TestValueGenerator) namesOfBlocksMentionedIn(errorText string, rejected *Argument) (names []string) {
	if rejected.Parent == nil || rejected.Field.Name == "name" {
		return nil
	}
	mentioned := v.tree.normalizedWordsAndArgumentNamesInText(errorText)
	for _, block := range slices.Sorted(maps.Keys(v.fromConfig.BlockNames)) {
		if mentioned[normalizeArgumentName(block)] {
			names = append(names, v.fromConfig.BlockNames[block]...)
		}
	}
	return names
}

// ResetEachArgumentToLastAcceptedValue moves each argument back to the value that the provider last accepted, or to its
// first test value if none was accepted. Rejected values get another try, because the provider may accept them in
// combination with other arguments.
func (v *TestValueGenerator) ResetEachArgumentToLastAcceptedValue() {
	for _, q := range v.queues {
		q.next = q.accepted
	}
}

// RecordValuesAcceptedByProvider records that the provider accepted the argument values in edits. If an argument in a
// nested block needed several tries, its accepted value is from now on tried first in every other block of the same
// name. That saves attempts in large schemas, which repeat the same nested block in many places.
func (v *TestValueGenerator) RecordValuesAcceptedByProvider(edits Edits) {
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

// AddArgumentDefaultToValuesToTry appends an argument's default value, as seen in a created object, to the values to
// try for that argument. It ignores anything but a number or a single short word, because a longer value may contain a
// secret or a network address.
func (v *TestValueGenerator) AddArgumentDefaultToValuesToTry(a *Argument, value cty.Value) {
	if value.Type().IsPrimitiveType() && value.IsKnown() && !compare.IsNullOrZeroValue(value) && v.isSingleWordSafeToTry(a, compare.PrimitiveAsString(value)) {
		q := v.valuesToTryQueueFor(a)
		q.values = withoutDuplicateValues(append(q.values, value))
	}
}

// RemainingValuesToTryExcept returns the argument's test values that the provider has not rejected, leaving out the
// value given as excluded.
func (v *TestValueGenerator) RemainingValuesToTryExcept(a *Argument, excluded cty.Value) []cty.Value {
	if a.HasNestedArguments() {
		return nil
	}
	q := v.valuesToTryQueueFor(a)
	return slices.DeleteFunc(slices.Clone(q.values[min(q.next, len(q.values)):]), excluded.RawEquals)
}

// ConvertWordFromErrorToTestValue converts a word from an error message into a value for the argument. It returns null
// if the word has the wrong type, or is not safe to try.
func (v *TestValueGenerator) ConvertWordFromErrorToTestValue(a *Argument, word string) cty.Value {
	value, err := convert.Convert(cty.StringVal(word), a.Field.Type)
	if err != nil || !v.isSingleWordSafeToTry(a, word) {
		return Absent
	}
	return append(v.filterValuesSafeToTry(a, []cty.Value{value}), Absent)[0]
}

func (v *TestValueGenerator) isSingleWordSafeToTry(a *Argument, text string) bool {
	return !a.LooksLikeNetworkAddress() && plainWord.MatchString(text) && !v.isSecret(text)
}

// filterValuesSafeToTry returns the test values that cannot affect existing remote objects. It asks the SafeValue
// callback about each value, and that callback may also adjust the value, for example by adding a random suffix to
// a name.
func (v *TestValueGenerator) filterValuesSafeToTry(a *Argument, values []cty.Value) []cty.Value {

	var allowed []cty.Value
	for _, value := range values {
		if value, ok := v.fromConfig.SafeValue(a, value); ok {
			allowed = append(allowed, value)
		}
	}
	return allowed
}

// HasValueToTryFor reports whether there is a value to try for an argument.
func (v *TestValueGenerator) HasValueToTryFor(a *Argument) bool {
	return a.HasNestedArguments() || len(v.valuesToTryQueueFor(a).values) > 0
}

// FindMapInUserConfigContainingKey searches the user's configuration for a map value that can be reused for the given
// argument. The map must contain the given key, and the user must have assigned it to an argument of the same name, in
// any resource. The result is null if there is no such map.
func (v *TestValueGenerator) FindMapInUserConfigContainingKey(a *Argument, key string) cty.Value {
	for _, value := range v.fromConfig.Written[a.Field.Name] {
		if value.Type().Equals(a.Field.Type) && value.Type().IsMapType() && value.HasIndex(cty.StringVal(key)).True() {
			return value
		}
	}
	return Absent
}

// FindTestValueMatchingArgumentName searches the test values of the first argument for a string that equals the name of
// namedArgument, ignoring case and separators. For example, the test value "Resource" of the argument `type` matches
// the block named `resource`. The result is null if no test value matches.
func (v *TestValueGenerator) FindTestValueMatchingArgumentName(argumentToSet, namedArgument *Argument) cty.Value {
	if argumentToSet.Field.Type != cty.String {
		return Absent
	}
	values := v.valuesToTryQueueFor(argumentToSet).values
	if i := slices.IndexFunc(values, func(value cty.Value) bool {
		return normalizeArgumentName(value.AsString()) == normalizeArgumentName(namedArgument.Field.Name)
	}); i >= 0 {
		return values[i]
	}
	return Absent
}

// sampleStringUniqueToArgument returns the made-up string that is tried as an argument's value, such as "tfw3a9c". It
// differs for each argument, so an error that quotes it identifies the argument, and a provider that swaps two
// arguments is caught.
func (t *Tree) sampleStringUniqueToArgument(a *Argument) string {
	return fmt.Sprintf("%s%04x", Prefix, crc32.ChecksumIEEE([]byte(t.Type+"."+a.Name))&0xffff)
}

var (
	// identityName matches the names of arguments that may identify a remote object, such as name and path. Values from
	// other resources are never tried for these arguments, since that could overwrite another object.
	identityName = regexp.MustCompile(`(^|_)(name|path|key|prefix)$|^id$`)
	idName       = regexp.MustCompile(`(^|_)(id|arn|accessor)s?$`)
)

func (v *TestValueGenerator) valuesToTryQueueFor(a *Argument) *queueOfValuesToTry {
	if v.queues[a] == nil {
		values := v.generateValuesToTry(a)
		if a.Parent != nil {
			if value, found := v.learnt[a.Parent.Field.Name+"."+a.Field.Name]; found && value.Type().Equals(a.Field.Type) {
				values = withoutDuplicateValues(slices.Insert(values, 0, value))
			}
		}
		v.queues[a] = &queueOfValuesToTry{values: v.filterValuesSafeToTry(a, values)}
	}
	return v.queues[a]
}

func (v *TestValueGenerator) generateValuesToTry(a *Argument) []cty.Value {
	t, description := a.Field.Type, a.Field.Description

	if a.LooksLikeNetworkAddress() {
		return withoutDuplicateValues(v.convertSamplesToType(a, t, a.sampleValuesSuggestedByArgumentName(), a.sampleNumbersToTry()))
	}
	var written []cty.Value
	var related, unrelated []string
	if !identityName.MatchString(a.Field.Name) {
		written = slices.DeleteFunc(slices.Clone(v.fromConfig.Written[a.Field.Name]), func(value cty.Value) bool { return !value.Type().Equals(t) })
		related, unrelated = v.idsAndNamesOfDependencies(a)
	}
	return withoutDuplicateValues(slices.Concat(
		v.convertSamplesToType(a, t, related, nil),
		v.textsAsTestValuesForStringArgument(
			a,
			v.tree.allowedValuesListedIn(description, a),
			v.tree.suggestKubernetesFieldPathValues(a.Field.Name, a),
			a.sampleValuesSuggestedByArgumentName(),
			refusal.PairOfAllowedValuesInDescription(description),
		),
		written[:min(len(written), 2)],
		v.convertSamplesToType(a, t, slices.Concat(plainSamples, samplesOfFormatsMentionedIn(description), unrelated, lastSamples), a.sampleNumbersToTry()),
	))
}

// textsAsTestValuesForStringArgument converts texts, such as the words in an argument's description, into test values. It
// returns nil unless the argument holds strings. Numeric arguments are left out because a number in a description may
// just be the default or a limit, which makes a poor test value.
func (v *TestValueGenerator) textsAsTestValuesForStringArgument(a *Argument, texts ...[]string) []cty.Value {
	t := a.Field.Type
	for t.IsCollectionType() {
		t = t.ElementType()
	}
	if t != cty.String {
		return nil
	}
	return v.convertSamplesToType(a, a.Field.Type, slices.Concat(texts...), nil)
}

// idsAndNamesOfDependencies returns test values for an argument, taken from the ids and names of the resources that the
// tested resource depends on. suggestedByArgumentName holds the values from resources whose type matches the argument's
// name, as aws_iam_role matches role_arn. others holds at most two values from the remaining resources.
func (v *TestValueGenerator) idsAndNamesOfDependencies(a *Argument) (suggestedByArgumentName, others []string) {
	wantsID := idName.MatchString(a.Field.Name)
	for _, reference := range v.fromConfig.References {
		if wantsID != idName.MatchString(reference.Attribute) {
			continue
		}
		words := strings.Split(reference.Type, "_")
		if slices.ContainsFunc(strings.Split(a.Field.Name, "_"), func(word string) bool { return phrase.Singular(word) == words[len(words)-1] }) {
			suggestedByArgumentName = append(suggestedByArgumentName, reference.Text)
		} else if len(others) < 2 {
			others = append(others, reference.Text)
		}
	}
	return suggestedByArgumentName, others
}

// convertSamplesToType converts sampleStrings into values of targetType, and skips the samples that cannot be
// converted. For a collection type, each sample becomes a collection with one element. For a numeric type,
// sampleNumbers is used instead of sampleStrings, unless sampleNumbers is nil.
func (v *TestValueGenerator) convertSamplesToType(a *Argument, targetType cty.Type, sampleStrings, sampleNumbers []string) []cty.Value {
	var values []cty.Value
	switch {
	case len(sampleStrings)+len(sampleNumbers) == 0:
	case targetType == cty.Bool:
		values = []cty.Value{cty.True}
	case targetType == cty.Number:
		if sampleNumbers != nil {
			sampleStrings = sampleNumbers
		}
		for _, text := range sampleStrings {
			if number, err := cty.ParseNumberVal(text); err == nil && !compare.IsNullOrZeroValue(number) && !number.AsBigFloat().IsInf() {
				values = append(values, number)
			}
		}
	case targetType == cty.String || targetType == cty.DynamicPseudoType:
		for _, text := range sampleStrings {
			values = append(values, cty.StringVal(strings.ReplaceAll(text, "%", v.tree.sampleStringUniqueToArgument(a))))
		}
	case targetType.IsCollectionType():
		for i, element := range v.convertSamplesToType(a, targetType.ElementType(), sampleStrings, sampleNumbers) {
			values = append(values, singleElementCollection(targetType, v.tree.sampleStringUniqueToArgument(a)+string(rune('a'+i%2)), element))
		}
	case targetType.IsObjectType() && sampleNumbers != nil:
		values = v.testValuesForObjectType(a, targetType)
	}
	return values
}

func singleElementCollection(collectionType cty.Type, keyIfMap string, element cty.Value) cty.Value {
	switch {
	case collectionType.IsListType():
		return cty.ListVal([]cty.Value{element})
	case collectionType.IsSetType():
		return cty.SetVal([]cty.Value{element})
	default:
		return cty.MapVal(map[string]cty.Value{keyIfMap: element})
	}
}

// testValuesForObjectType builds the values to try for an argument of an object type. Each value sets just one of
// the object's attributes, because the schema does not say which of those attributes are required.
func (v *TestValueGenerator) testValuesForObjectType(a *Argument, objectType cty.Type) []cty.Value {
	var values []cty.Value
	types := objectType.AttributeTypes()
	for _, name := range slices.Sorted(maps.Keys(types)) {
		options := v.generateValuesToTry(&Argument{Name: a.Name + "." + name, Field: &protocol.AttributeOrBlockSchema{Name: name, Type: types[name]}})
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

func withoutDuplicateValues(values []cty.Value) []cty.Value {
	var kept []cty.Value
	for _, value := range values {
		if !slices.ContainsFunc(kept, value.RawEquals) {
			kept = append(kept, value)
		}
	}
	return kept
}
