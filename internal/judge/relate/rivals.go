package relate

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
)

// maxRivals limits how many related resources are checked for having overwritten one value.
const maxRivals = 200

// PossiblyOverwrittenArgument is an argument whose real value differs from the resource's configuration, and which
// another resource may have overwritten.
type PossiblyOverwrittenArgument struct {
	// Call is the provider call that planned or applied the resource. It is nil if the resource was read from the JSON
	// of a plan.
	Call *record.Call
	// Path is the argument's attribute path. If the whole remote object no longer exists, Path is empty, and the remote
	// value in the Found field is null.
	Path          cty.Path
	Wanted, Found cty.Value
	// Unwritten is true if the resource's configuration does not set this argument.
	Unwritten bool
}

// primitiveValueSet is the set of primitive values inside a larger value, each as text.
type primitiveValueSet map[string]bool

// subtract removes from s every value that is in other, and returns s.
func (s primitiveValueSet) subtract(other primitiveValueSet) primitiveValueSet {
	maps.DeleteFunc(s, func(value string, _ bool) bool { return other[value] })
	return s
}

// CallsThatOverwroteArgument returns the provider calls of the other resources that overwrote a resource's argument.
// Such a resource either configures the value that the remote object now has, or removed the expected value when it
// was applied.
func (i *RelatedResourceIndex) CallsThatOverwroteArgument(argument PossiblyOverwrittenArgument) []*record.Call {
	var calls []*record.Call
	for _, rival := range i.resourcesThatOverwroteArgument(i.load().byCall[argument.Call], argument) {
		calls = append(calls, rival.call)
	}
	return calls
}

// resourcesThatOverwroteArgument returns the related resources that overwrote an argument of owner. Such a resource
// either configures the value that the remote object now has, or removed the value that owner expects. It returns nil
// if owner is nil.
func (i *RelatedResourceIndex) resourcesThatOverwroteArgument(owner *indexedResource, argument PossiblyOverwrittenArgument) []*indexedResource {
	linked := i.resourcesLinkedByIDOrName(owner)
	if len(linked) == 0 {
		return nil
	}
	if argument.Unwritten && spelling.EqualIgnoringNotation(argument.Wanted, argument.Found) {
		// The resource does not configure this argument, and the provider only plans to reformat the remote value.
		// Treat the expected value as absent, so that the whole remote value is looked for in other resources.
		argument.Wanted = compare.Absent
	}
	writes := make([]primitiveValueSet, len(linked))
	removals := make([]primitiveValueSet, len(linked))
	for j, other := range linked {
		writes[j], removals[j] = other.configuredAndRemovedValues()
	}
	var rivals []*indexedResource
	blame := func(parts []primitiveValueSet, evidence []primitiveValueSet) {
		for _, part := range parts {
			if best := likeliestOverwritingResource(part, owner, linked, evidence); best != nil && !slices.Contains(rivals, best) {
				rivals = append(rivals, best)
			}
		}
	}
	blame(primitivesInValueButNotInOther(argument.Found, argument.Wanted, argument.Path), writes)
	blame(primitivesInValueButNotInOther(argument.Wanted, argument.Found, argument.Path), removals)
	return rivals
}

// LaterAppliesOfRelatedResources returns the apply calls of related resources that ended after the given call. Any of
// them may have undone what that call did.
func (i *RelatedResourceIndex) LaterAppliesOfRelatedResources(call *record.Call) (later []*record.Call) {
	for _, other := range i.resourcesLinkedByIDOrName(i.load().byCall[call]) {
		if other.call.RPC == protocol.Apply && other.call.End.After(call.End) {
			later = append(later, other.call)
		}
	}
	return later
}

// resourcesLinkedByIDOrName returns up to maxRivals other resources of the same provider that share an id or name with
// target, refer to it, or are referred to by it. It returns nil if target is nil.
func (i *RelatedResourceIndex) resourcesLinkedByIDOrName(target *indexedResource) (linked []*indexedResource) {
	if target == nil {
		return nil
	}
	for _, group := range i.load().resourceGroupsLinkedByIDOrName(target) {
		for _, other := range group[:min(len(group), maxRivals)] {
			if other.isDifferentResourceOfSameProvider(target) && !slices.Contains(linked, other) && len(linked) < maxRivals {
				linked = append(linked, other)
			}
		}
	}
	return linked
}

// configuredAndRemovedValues returns the values in a resource's configuration, and the values that its apply in this
// run removed from its object.
func (r *indexedResource) configuredAndRemovedValues() (writes, removals primitiveValueSet) {
	v, err := r.values()
	if err != nil {
		return nil, nil
	}
	if r.isApplied {
		removals = nonEmptyPrimitivesIn(v.Prior, nil).subtract(nonEmptyPrimitivesIn(v.Result, nil))
	}
	return nonEmptyPrimitivesIn(v.Config, nil), removals
}

// likeliestOverwritingResource returns the resource among candidates that most likely overwrote an argument of owner.
// disputedValues holds the strings, numbers and bools that were unexpectedly added to the argument or removed from it.
// valuesOfCandidates[j] holds the values that candidates[j] set or removed. The candidate with the most disputed values
// is returned, or nil if no candidate has at least half of them.
func likeliestOverwritingResource(
	disputedValues primitiveValueSet,
	owner *indexedResource,
	candidates []*indexedResource,
	valuesOfCandidates []primitiveValueSet,
) (best *indexedResource) {
	most := 0
	for j, other := range candidates {
		shared, all := 0, 0
		for word := range disputedValues {
			// When looking for the resource that overwrote a value, ignore the ids and names of the two
			// resources, because related resources normally contain each other's ids. Do count them if the other
			// resource was destroyed and has the same type: a shared id then shows that both resources managed
			// the same remote object.
			isLink := slices.Contains(owner.identifiers, word) || slices.Contains(other.identifiers, word)
			destroyedTwin := other.isDestroyed && other.typeName == owner.typeName
			if isLink && !destroyedTwin {
				continue
			}
			all++
			if valuesOfCandidates[j][word] {
				shared++
			}
		}
		if shared > most && sharesAtLeastHalfOfValues(shared, all) {
			best = other
			most = shared
		}
	}
	return best
}

// sharesAtLeastHalfOfValues reports whether a resource contains at least half of the values that unexpectedly appeared
// in, or vanished from, another resource's argument. Only then is it blamed for overwriting that argument. With fewer,
// the two may just share a common value such as a port or a protocol.
func sharesAtLeastHalfOfValues(sharedCount, totalCount int) bool { return 2*sharedCount >= totalCount }

// primitivesInValueButNotInOther returns the strings, numbers and bools that are in value but not in other. For a list
// or a set, it returns one set of them for each element that other lacks. For any other value, it returns a single set.
func primitivesInValueButNotInOther(value, other cty.Value, path cty.Path) []primitiveValueSet {
	isSequence := func(v cty.Value) bool {
		return compare.IsKnownNonNull(v) && (v.Type().IsListType() || v.Type().IsSetType() || v.Type().IsTupleType())
	}
	if !isSequence(value) {
		return []primitiveValueSet{nonEmptyPrimitivesIn(value, path).subtract(nonEmptyPrimitivesIn(other, path))}
	}
	var others []cty.Value
	if isSequence(other) {
		others = other.AsValueSlice()
	}
	var parts []primitiveValueSet
	for _, element := range value.AsValueSlice() {
		if !slices.ContainsFunc(others, func(o cty.Value) bool { return compare.EqualIgnoringUnknownAndEmpty(element, o) }) {
			parts = append(parts, nonEmptyPrimitivesIn(element, path))
		}
	}
	return parts
}

// nonEmptyPrimitivesIn returns the non-empty strings, numbers and bools inside a value. It decodes JSON and YAML
// strings and looks inside them too, because two resources seldom format a document alike. pathOfValue is the value's
// attribute path.
func nonEmptyPrimitivesIn(value cty.Value, pathOfValue cty.Path) primitiveValueSet {
	found := primitiveValueSet{}
	for path, leaf := range compare.PrimitiveLeaves(value) {
		document := spelling.ParseJSONOrYAMLString(leaf)
		switch path := append(slices.Clone(pathOfValue), path...); {
		case compare.IsNullOrZeroValue(leaf):
		case !document.IsNull():
			maps.Copy(found, nonEmptyPrimitivesIn(document, nil))
		case leaf.Type() != cty.Bool:
			found[compare.PrimitiveAsString(leaf)] = true
		case len(path) > 0 && compare.StepKey(path[len(path)-1]).Type() == cty.String:
			// Record a true bool as "name=true", with the name of its attribute. The text "true" alone would match
			// unrelated attributes in almost every other resource.
			found[compare.StepKey(path[len(path)-1]).AsString()+"=true"] = true
		}
	}
	return found
}

// managesArgumentOfOtherResource reports whether r, judging by its type and arguments, manages the same setting as the
// argument at path of the other resource. For example, aws_security_group_rule manages a security group's ingress.
// Before an apply, this is the only sign that two resources really conflict, and do not just happen to share a value.
func (r *indexedResource) managesArgumentOfOtherResource(other *indexedResource, path cty.Path) bool {
	v, err := r.values()
	if err != nil || len(path) == 0 {
		return false
	}
	return otherResourceTypeSeemsToManageArgument(other.typeName, compare.PrimitiveAsString(compare.StepKey(path[0])), r.typeName, v.Config)
}

// otherResourceTypeSeemsToManageArgument reports whether otherType looks like a separate resource type for managing one
// argument of ownerType, as aws_security_group_rule is for the ingress of aws_security_group. The two type names must
// share a word other than the provider's name, and a word of the argument's name must appear in otherType or
// in otherConfig.
func otherResourceTypeSeemsToManageArgument(ownerType, argument, otherType string, otherConfig cty.Value) bool {
	theirs := singularWordsOfSnakeCaseName(otherType)[1:]
	isTheirs := func(noun string) bool { return slices.Contains(theirs, noun) }
	if !slices.ContainsFunc(singularWordsOfSnakeCaseName(ownerType)[1:], isTheirs) {
		return false
	}
	for name, value := range otherConfig.Elements() {
		if !compare.IsNullOrZeroValue(value) {
			theirs = append(theirs, singularWordsOfSnakeCaseName(name.AsString())...)
		}
		if text, ok := asPossibleIDOrName(value); ok {
			theirs = append(theirs, singularWordsOfSnakeCaseName(text)...)
		}
	}
	return slices.ContainsFunc(singularWordsOfSnakeCaseName(argument), isTheirs)
}

// singularWordsOfSnakeCaseName splits a snake_case name into words in the singular, and drops versions such as v1. The
// result has at least one word.
func singularWordsOfSnakeCaseName(name string) []string {
	var nouns []string
	for i, word := range strings.Split(name, "_") {
		if isVersion := strings.Trim(word, "v0123456789") == ""; i == 0 || !isVersion {
			nouns = append(nouns, phrase.Singular(word))
		}
	}
	return nouns
}
