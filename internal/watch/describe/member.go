package describe

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/docrule"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/document"
	"github.com/tfwitness/tfwitness/internal/tf/graph"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
)

const (
	// maxMembers is the greatest number of members of one document that get a finding of their own.
	maxMembers = 100
	// maxAddedMembersNamed is the greatest number of added members that a finding names.
	maxAddedMembersNamed = 8
)

// narrowFindingToDocumentMember makes the formatter describe one member of the argument's document in place of the whole argument. It
// returns where that member is written, or the zero range if that is not known.
func (d *FindingBuilder) narrowFindingToDocumentMember(v *lostValueFormatter, member document.Difference, address string) hcl.Range {
	written, _ := document.Parse(v.Written)
	var source graph.ValueSource
	if block := v.location.block; block != nil && member.Kind != document.Added {
		source = d.Tracer.FindSourceOfDocumentMember(
			block.Module, block.Resource, address, v.location.ArgumentLocation, v.Path[min(v.location.Steps, len(v.Path)):],
			graph.DocumentMember{Text: v.Written.AsString(), Path: member.Member, Value: member.Written},
		)
	}
	switch {
	case v.exposure == redact.Sensitive || v.exposure == redact.Credential:
	case redact.PathNamesSuggestCredential(written.Value, member.Member):
		v.exposure = redact.Credential
	case source.Literal:
		v.exposure = redact.Literal
	}
	if d.Trails != nil && v.Trail == nil && v.wasReadBack() && member.Kind != document.Added {
		v.trail = d.Trails.TraceLostMember(v.ValueToLookForInHTTPTraffic(v.values.Config), member, v.ShownIn)
	}
	v.member = v.nameOfMember(member)
	v.KeptOld = v.Seen == judge.InPlan || member.Kind == document.Added || v.hadValueBeforeRun(member)
	switch {
	case v.KeptOld && member.Kind != document.Missing && v.Seen != judge.WhileWaiting:
		v.Kind = finding.NotApplied
	default:
		v.Kind = docrule.KindOfFinding(member)
	}
	v.Written, v.Stored = member.Written, member.Other
	v.Spelling, _ = spelling.DifferOnlyInNotation(member.Written, member.Other)
	if v.ShownIn != nil {
		// Only the API's response shows the fault. The state has the document as it was written.
		v.Stored = member.Written
	}
	return source.At
}

// hadValueBeforeRun reports whether the value that a member has in place of the written one is the value that the member had
// before this run.
func (v lostValueFormatter) hadValueBeforeRun(member document.Difference) bool {
	before, wasDocument := document.Parse(compare.ValueAtPath(v.values.Prior, v.Path))
	return wasDocument && !member.Other.IsNull() && compare.Equal(compare.ValueAtPath(before.Value, member.Member), member.Other)
}

// nameOfMember returns the name of a member of the argument's document. The keys of a document are no secret, unless a key is
// itself a sensitive value.
func (v lostValueFormatter) nameOfMember(member document.Difference) string {
	written, _ := document.Parse(compare.ValueAtPath(v.values.Config, v.Path))
	name := written.NameOfMember(member.Member, func(key string) bool { return v.policy.Secrets.MaskSecretsInText(key) == key })
	return cmp.Or(phrase.ShortenToOneLine(name, maxMemberName), "a member")
}

const maxMemberName = 200

// namesOfAddedMembers lists the members that the argument's document has gained, as in "created and revision".
func (v lostValueFormatter) namesOfAddedMembers() string {
	var names []string
	for _, member := range v.AddedMembers {
		names = append(names, v.nameOfMember(member))
	}
	return phrase.JoinFirstFewAndCountRest(slices.Compact(names), maxAddedMembersNamed)
}

// nameOfComputedAttributeShowingFault returns the name of the computed attribute whose value shows the fault, such as api_response.
func (v lostValueFormatter) nameOfComputedAttributeShowingFault() string {
	return redact.FormatAttributePath(v.values.Schema.Type, v.FoundIn, func(int, string) bool { return false })
}
