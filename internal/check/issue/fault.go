// Package issue holds what check finds, before it is worded for the user. A Fault is one error that was seen under
// one combination of variable values. An Issue adds its severity, and the fewest values that reproduce it.
package issue

import (
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// FaultDetector says where a fault was detected: in evaluating an expression as Terraform would, in a provider's
// validation, or by one of check's rules.
type FaultDetector int

// The sources of a fault.
const (
	ByEngine FaultDetector = iota
	ByProvider
	ByRule
)

// FaultKey identifies a fault. The key stays the same when other variable values cause the fault, and both arguments of
// a conflict give the same key.
type FaultKey struct {
	// Kind is the kind of finding. Every deprecation has DeprecatedInUse here, because its exact kind depends on
	// the inputs and the key must not.
	Kind  finding.Kind
	Range hcl.Range
	// Label distinguishes several faults at the same source range. It is the summary of an evaluation error, or
	// the paths of the arguments involved.
	Label string
}

// Fault is one error or deprecation that was seen in a module under one combination of variable values.
type Fault struct {
	FaultKey
	Reporter FaultDetector
	// Node is the argument or block at fault. It is nil when the fault concerns a whole resource.
	Node *eval.Node
	Path string
	// Summary is the title of the error. It is empty for a provider's error, whose title Issue.Headline builds
	// from the kind.
	Summary  string
	Messages []string
	// Involved lists the arguments that a provider's error names: those that conflict, or those of which some must
	// be set.
	Involved []InvolvedArgument
	// Anchor is the argument from which the fingerprint is made when a fault involves several. It is the one whose
	// path sorts first, so reordering the arguments in the source does not change the fingerprint.
	Anchor *eval.Node
	// Value is the value that the faulty argument had, or cty.NilVal if that is not known.
	Value cty.Value
	// Culprit is the source range of the subexpression that failed, such as one function call. It is empty if the
	// expression failed as a whole.
	Culprit hcl.Range
	// OnlyAsRoot is set for an error that Terraform reports only in a root module, such as an output that exposes
	// a sensitive value.
	OnlyAsRoot bool
	// Uncertain is set when the faulty resource instance may not exist, because a count or for_each is unknown.
	Uncertain bool
}

// InvolvedArgument is an argument or block that a fault is about.
type InvolvedArgument struct {
	Path string
	// Node is the argument in the module's source, or nil if the module does not write it.
	Node  *eval.Node
	IsSet bool
}

// FaultFromEvaluationFailure converts an error from the expression evaluator into a Fault.
func FaultFromEvaluationFailure(failure eval.Failure) Fault {
	node := failure.Node
	fault := Fault{
		FaultKey: FaultKey{Kind: finding.EvalError, Range: node.Range, Label: failure.Summary},
		Node:     node, Path: node.Path, Summary: failure.Summary, Messages: []string{failure.Detail}, Uncertain: failure.Uncertain,
		Culprit: failure.Culprit, OnlyAsRoot: failure.Code == eval.SensitiveOutput,
	}
	switch {
	case failure.Code == eval.TooFewBlocks:
		fault.Kind = finding.MissingRequired
		fault.Involved = []InvolvedArgument{{Path: node.Path, Node: node}}
	case failure.Code == eval.TooManyBlocks:
		fault.Kind = finding.InvalidValue
	case failure.Subject != nil && failure.Subject.Filename == node.Range.Filename:
		fault.Range = *failure.Subject
	}
	return fault
}

// MakesTerraformFail reports whether the fault makes Terraform or OpenTofu fail. Every fault does except a deprecation,
// which is only a warning.
func (f Fault) MakesTerraformFail() bool { return f.Kind != finding.DeprecatedInUse }

// InvolvedNodes returns the argument or block at fault, followed by every argument that the error names. Some
// entries may be nil.
func (f Fault) InvolvedNodes() []*eval.Node {
	nodes := []*eval.Node{f.Node}
	for _, argument := range f.Involved {
		nodes = append(nodes, argument.Node)
	}
	return nodes
}

// LacksCompanionArgument reports whether the fault is that an argument is set without another that the provider
// requires with it.
func (f Fault) LacksCompanionArgument() bool {
	return f.Kind == finding.MissingRequired && slices.ContainsFunc(f.Involved, func(argument InvolvedArgument) bool { return argument.IsSet })
}

// nullWord matches the word "null" in an error. It does not match "non-null", because coalesce also says that
// about empty strings and lists.
var nullWord = regexp.MustCompile(`(?i)(^|[^-])\bnull\b`)

// IsCausedByNullValue reports whether the fault is an expression that failed because of a null value.
func (f Fault) IsCausedByNullValue() bool {
	return f.Kind == finding.EvalError && nullWord.MatchString(f.Summary+" "+f.Messages[0])
}
