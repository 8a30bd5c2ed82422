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

// maxRivals bounds the linked resources that are compared with one value.
const maxRivals = 200

// Dispute is a part of a resource that is not as its configuration wants it.
type Dispute struct {
	Call *record.Call
	// Path is empty, and Found null, for a resource that is gone.
	Path          cty.Path
	Wanted, Found cty.Value
	// Unwritten is set if the resource's configuration has nothing at the path.
	Unwritten bool
}

// words are the values within something, as text.
type words map[string]bool

// Rivals returns the linked resources that wrote what was found in the place of the wanted value,
// or whose own write took the wanted value away.
func (i *Index) Rivals(d Dispute) []*record.Call {
	own := i.load().byCall[d.Call]
	linked := i.peersOf(own)
	if len(linked) == 0 {
		return nil
	}
	if d.Unwritten && spelling.Same(d.Wanted, d.Found) {
		// The provider only plans to respell a value that this resource never wrote. All of it is another's.
		d.Wanted = compare.Absent
	}
	writes := make([]words, len(linked))
	removals := make([]words, len(linked))
	for j, other := range linked {
		writes[j], removals[j] = other.writesAndRemovals()
	}
	var rivals []*record.Call
	blame := func(parts []words, evidence []words) {
		for _, part := range parts {
			if best := bestMatch(part, own, linked, evidence); best != nil && !slices.Contains(rivals, best.call) {
				rivals = append(rivals, best.call)
			}
		}
	}
	blame(partsOnlyIn(d.Found, d.Wanted, d.Path), writes)
	blame(partsOnlyIn(d.Wanted, d.Found, d.Path), removals)
	return rivals
}

// LaterWrites returns the applies of linked resources that ended after a call. Any of them may have
// undone what that call did.
func (i *Index) LaterWrites(call *record.Call) (later []*record.Call) {
	for _, other := range i.peersOf(i.load().byCall[call]) {
		if other.call.RPC == protocol.Apply && other.call.End.After(call.End) {
			later = append(later, other.call)
		}
	}
	return later
}

// peersOf returns up to maxRivals of the resources that are linked to one. That one may be nil.
func (i *Index) peersOf(own *resource) (linked []*resource) {
	if own == nil {
		return nil
	}
	for _, group := range i.load().linked(own) {
		for _, other := range group[:min(len(group), maxRivals)] {
			if other.isPeerOf(own) && !slices.Contains(linked, other) && len(linked) < maxRivals {
				linked = append(linked, other)
			}
		}
	}
	return linked
}

// writesAndRemovals returns what a resource's configuration holds, and what its write in this run took out of its object.
func (r *resource) writesAndRemovals() (writes, removals words) {
	v, err := r.call.Values()
	if err != nil {
		return nil, nil
	}
	if r.call.RPC == protocol.Apply {
		removals = wordsIn(v.Prior, nil)
		kept := wordsIn(v.Result, nil)
		maps.DeleteFunc(removals, func(word string, _ bool) bool { return kept[word] })
	}
	return wordsIn(v.Config, nil), removals
}

// bestMatch returns the resource whose evidence has the most of a part, if that is at least half.
func bestMatch(part words, own *resource, linked []*resource, evidence []words) (best *resource) {
	most := 0
	for j, other := range linked {
		shared, all := 0, 0
		for word := range part {
			// The names that link the two are in both, whoever wrote the value. A resource that was
			// destroyed has nothing but such names to go by.
			isLink := slices.Contains(own.identifiers, word) || slices.Contains(other.identifiers, word)
			destroyedTwin := other.call.Destroys() && other.call.Type == own.call.Type
			if isLink && !destroyedTwin {
				continue
			}
			all++
			if evidence[j][word] {
				shared++
			}
		}
		if shared > most && isEnoughToBlame(shared, all) {
			best = other
			most = shared
		}
	}
	return best
}

// isEnoughToBlame reports whether a resource has at least half of the values in a part. With fewer,
// it may only share a common one, such as a port or a protocol.
func isEnoughToBlame(shared, all int) bool { return 2*shared >= all }

// partsOnlyIn returns the elements of a collection that the other lacks, or else the whole value.
func partsOnlyIn(value, other cty.Value, path cty.Path) []words {
	isSequence := func(v cty.Value) bool {
		return compare.Present(v) && (v.Type().IsListType() || v.Type().IsSetType() || v.Type().IsTupleType())
	}
	if !isSequence(value) {
		part, common := wordsIn(value, path), wordsIn(other, path)
		maps.DeleteFunc(part, func(word string, _ bool) bool { return common[word] })
		return []words{part}
	}
	var others []cty.Value
	if isSequence(other) {
		others = other.AsValueSlice()
	}
	var parts []words
	for _, element := range value.AsValueSlice() {
		if !slices.ContainsFunc(others, func(o cty.Value) bool { return compare.Alike(element, o) }) {
			parts = append(parts, wordsIn(element, path))
		}
	}
	return parts
}

// wordsIn opens documents, as two resources seldom lay one out alike. within is where the value stands.
func wordsIn(value cty.Value, within cty.Path) words {
	found := words{}
	for path, leaf := range compare.Leaves(value) {
		document := spelling.Document(leaf)
		switch path := append(slices.Clone(within), path...); {
		case compare.IsEmpty(leaf):
		case !document.IsNull():
			maps.Copy(found, wordsIn(document, nil))
		case leaf.Type() != cty.Bool:
			found[compare.Text(leaf)] = true
		case len(path) > 0 && compare.StepKey(path[len(path)-1]).Type() == cty.String:
			// A true says nothing without its name.
			found[compare.StepKey(path[len(path)-1]).AsString()+"=true"] = true
		}
	}
	return found
}

// ManagesSameThing reports whether a rival is, by its type and its arguments, a resource for the
// disputed part of the other: as aws_security_group_rule is for a security group's ingress. In a
// plan that is the evidence that an old value is not just one that the two happen to share.
func ManagesSameThing(d Dispute, rival *record.Call) bool {
	v, err := rival.Values()
	if err != nil || len(d.Path) == 0 {
		return false
	}
	return isResourceFor(d.Call.Type, compare.Text(compare.StepKey(d.Path[0])), rival.Type, v.Config)
}

// isResourceFor reports whether a rival's type shares a word with another type, and whether its type or
// its configuration also has a word of that type's argument. The provider's name does not count.
func isResourceFor(ownType, argument, rivalType string, rivalConfig cty.Value) bool {
	theirs := nounsIn(rivalType)[1:]
	isTheirs := func(noun string) bool { return slices.Contains(theirs, noun) }
	if !slices.ContainsFunc(nounsIn(ownType)[1:], isTheirs) {
		return false
	}
	for name, value := range rivalConfig.Elements() {
		if !compare.IsEmpty(value) {
			theirs = append(theirs, nounsIn(name.AsString())...)
		}
		if text, ok := identifier(value); ok {
			theirs = append(theirs, nounsIn(text)...)
		}
	}
	return slices.ContainsFunc(nounsIn(argument), isTheirs)
}

// nounsIn splits a name into words in the singular, without a version such as v1. There is at least one.
func nounsIn(name string) []string {
	var nouns []string
	for i, word := range strings.Split(name, "_") {
		if isVersion := strings.Trim(word, "v0123456789") == ""; i == 0 || !isVersion {
			nouns = append(nouns, phrase.Singular(word))
		}
	}
	return nouns
}
