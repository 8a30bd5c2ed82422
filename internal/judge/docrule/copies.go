package docrule

import (
	"regexp"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/document"
)

// JSONOrYAMLInComputedAttribute is a document that a provider keeps in a computed attribute, such as api_response. It often shows what
// the API really holds, while the argument in the state only repeats the configuration.
type JSONOrYAMLInComputedAttribute struct {
	document.Document
	Path cty.Path
}

// snapshotName matches the names of attributes that keep a document as it once was, such as create_response.
var snapshotName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|_)(creat|initial|original|previous|prior|last|old)`)
})

// ComputedDocumentsAfterApply returns the documents in the computed attributes of a resource's refreshed state. After an
// update, it leaves out the attributes that the provider may not have brought up to date.
func ComputedDocumentsAfterApply(apply *record.Call, values record.DecodedCallValues, refreshed cty.Value) (found []JSONOrYAMLInComputedAttribute) {
	planned, _ := values.Schema.DecodeValue(apply.Planned)
	_ = cty.Walk(refreshed, func(path cty.Path, value cty.Value) (descend bool, err error) {
		fields := values.Schema.FieldsAlongPath(path)
		if len(fields) == 0 || !compare.IsKnownNonNull(value) {
			return true, nil
		}
		isComputed := slices.ContainsFunc(fields, func(field *protocol.AttributeOrBlockSchema) bool { return field.Computed })
		if !isComputed || !compare.ValueAtPath(values.Config, path).IsNull() {
			return true, nil
		}
		field := fields[len(fields)-1]
		parsed, isDocument := document.Parse(value)
		if field.Type == cty.DynamicPseudoType && field.Nested == nil && value.Type().IsObjectType() {
			parsed, isDocument = document.Document{Value: value}, true
		}
		isRenewed := !compare.ValueAtPath(planned, path).IsWhollyKnown() || !compare.Equal(value, compare.ValueAtPath(values.Prior, path))
		if isDocument && (apply.CreatesObject() || isRenewed && !snapshotName().MatchString(field.Name)) {
			found = append(found, JSONOrYAMLInComputedAttribute{parsed, slices.Clone(path)})
		}
		return !isDocument, nil
	})
	return found
}

// FindCopiesInComputedAttributes returns those of the computed documents that look like versions of the written one. The attributes that
// are likeliest to be up to date come first.
func (w ConfiguredJSONOrYAML) FindCopiesInComputedAttributes(computed []JSONOrYAMLInComputedAttribute) []JSONOrYAMLInComputedAttribute {
	copies := slices.DeleteFunc(slices.Clone(computed), func(c JSONOrYAMLInComputedAttribute) bool {
		return c.IsStream != w.IsStream || !document.IsCopy(w.Value, c.Value)
	})
	isSnapshot := func(c JSONOrYAMLInComputedAttribute) bool { return snapshotName().MatchString(lastKeyOf(c.Path)) }
	if !slices.ContainsFunc(copies, func(c JSONOrYAMLInComputedAttribute) bool { return !isSnapshot(c) }) {
		return copies
	}
	return slices.DeleteFunc(copies, isSnapshot)
}

// MembersLostInEveryComputedCopy returns the members that did not take effect according to all of the copies. One copy that has
// a member is enough to clear it, since another may show only a part of the object.
func (w ConfiguredJSONOrYAML) MembersLostInEveryComputedCopy(copies []JSONOrYAMLInComputedAttribute) []document.Difference {
	if len(copies) == 0 {
		return nil
	}
	lost := w.MembersLostIn(copies[0].Value)
	for _, further := range copies[1:] {
		lostThere := w.MembersLostIn(further.Value)
		lost = slices.DeleteFunc(lost, func(d document.Difference) bool {
			return !slices.ContainsFunc(lostThere, func(there document.Difference) bool { return compare.PathsOverlap(d.Member, there.Member) })
		})
	}
	return lost
}

// SkippedDocumentsOfYAMLStream finds the fault of a provider that applies only one of several YAML documents in a
// text. It returns the other documents, and the computed attribute that holds the one that was applied.
func (w ConfiguredJSONOrYAML) SkippedDocumentsOfYAMLStream(computed []JSONOrYAMLInComputedAttribute) (skipped []document.Difference, evidence JSONOrYAMLInComputedAttribute) {
	if !w.IsStream {
		return nil, evidence
	}
	isUsed := make([]bool, w.Value.LengthInt())
	for _, c := range computed {
		if c.IsStream {
			return nil, evidence
		}
		// Two documents of a stream are often alike, so a copy stands only for those of which it lacks the fewest members.
		fewest, closest := -1, []int{}
		for i, part := range w.Value.AsValueSlice() {
			lacking := len(slices.DeleteFunc(document.Compare(part, c.Value), func(d document.Difference) bool { return d.Kind == document.Added }))
			switch {
			case !document.IsCopy(part, c.Value):
			case fewest < 0 || lacking < fewest:
				fewest, closest = lacking, []int{i}
			case lacking == fewest:
				closest = append(closest, i)
			}
		}
		for _, i := range closest {
			isUsed[i], evidence = true, c
		}
	}
	if evidence.Path == nil {
		return nil, evidence
	}
	for i, part := range w.Value.AsValueSlice() {
		if !isUsed[i] {
			skipped = append(skipped, document.Difference{Kind: document.Missing, Member: cty.IndexIntPath(i), Written: part, Other: compare.Absent})
		}
	}
	return skipped, evidence
}

// RemovedMembersStillInComputedCopy returns the members that an update took out of the document, and that another version of the
// document still has with the same value. prior is the resource's state before the update.
func (w ConfiguredJSONOrYAML) RemovedMembersStillInComputedCopy(other, prior cty.Value) (kept []document.Difference) {
	before, wasDocument := document.Parse(compare.ValueAtPath(prior, w.Path))
	if !wasDocument {
		return nil
	}
	removed := document.Compare(w.Value, before.Value)
	for _, d := range document.Compare(w.Value, other) {
		wasRemoved := func(r document.Difference) bool {
			isSameMember := slices.Equal(document.KeysOnPathToMember(r.Member), document.KeysOnPathToMember(d.Member))
			return r.Kind == document.Added && isSameMember && len(document.Compare(r.Other, d.Other)) == 0
		}
		isWorthReporting := !compare.HasOnlyNullOrZeroValues(d.Other) && !serverOwnedName().MatchString(normalise(lastKeyOf(d.Member)))
		if d.Kind == document.Added && isWorthReporting && slices.ContainsFunc(removed, wasRemoved) {
			kept = append(kept, d)
		}
	}
	return kept
}
