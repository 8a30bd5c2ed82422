// Package issue holds the problems that the check command finds, before they are worded for the user. A Fault is one
// error that was seen under one combination of variable values. An Issue is a Fault together with its severity and the
// fewest variable values that reproduce it.
package issue

import (
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// FaultDetectionSource says how a fault was detected: by evaluating an expression as Terraform would, by a provider's
// validation, or by one of the lint rules in package rules.
type FaultDetectionSource int

// These are the ways in which a fault can be detected.
const (
	ByEngine FaultDetectionSource = iota
	ByProvider
	ByRule
)

// FaultKey identifies a fault. The key stays the same when other variable values cause the same fault. When two
// arguments conflict, the provider reports one error for each argument, and both errors get the same key.
type FaultKey struct {
	// Kind is the category of the problem, such as an invalid value. Every deprecation warning has the Kind
	// finding.DeprecatedInUse here. Reports use finer categories, such as "deprecated argument used by default", but
	// those depend on the variable values, and a FaultKey must not depend on the variable values.
	Kind  finding.Kind
	Range hcl.Range
	// Label distinguishes different errors at the same source range. For an expression that failed, it is the error's
	// summary. For a provider's error, it holds the paths of the arguments involved.
	Label string
}

// Fault is one error or deprecation that was seen in a module under one combination of variable values.
type Fault struct {
	FaultKey
	Reporter FaultDetectionSource
	// Node is the argument or block at fault. It is nil when the fault concerns a whole resource.
	Node *eval.ExprOrBlockNode
	Path string
	// Summary is the title of the error. It is empty for an error from a provider, because the method Issue.Headline
	// builds the title of such an error.
	Summary  string
	Messages []string
	// Involved lists the arguments that a provider's error names. These are either arguments that conflict with each
	// other, or a group of arguments of which one or more is missing.
	Involved []ArgumentInvolvedInFault
	// Anchor is set when an error involves several arguments, such as two that conflict. It is the one argument from
	// which the error's fingerprint (its stable ID across runs) is computed. The argument whose path sorts first is
	// used, so that reordering the arguments in the source does not change the fingerprint.
	Anchor *eval.ExprOrBlockNode
	// Value is the value that the faulty argument had, or cty.NilVal if that is not known.
	Value cty.Value
	// Culprit is the source range of the subexpression that failed, such as one function call. It is empty if the
	// expression failed as a whole.
	Culprit hcl.Range
	// OnlyAsRoot is set for an error that Terraform reports only in a root module, such as an output that exposes
	// a sensitive value.
	OnlyAsRoot bool
	// OnlyWarns is set for a provider's warning other than a deprecation. The plan goes on after such a warning.
	OnlyWarns bool
	// IsNullElement is set for a list or a set that holds a null. The provider refuses that only while it plans.
	IsNullElement bool
	// BehindOwnError is set for a provider's error in a resource that has an argument which always fails to evaluate.
	// Terraform does not ask the provider until that argument has been fixed.
	BehindOwnError bool
	// Uncertain is set when the faulty resource instance may not exist, because a count or for_each is unknown.
	Uncertain bool
}

// ArgumentInvolvedInFault is an argument or block that a fault is about.
type ArgumentInvolvedInFault struct {
	Path string
	// Node is the argument in the module's source, or nil if the source does not contain that argument.
	Node  *eval.ExprOrBlockNode
	IsSet bool
}

// FaultFromEvaluationFailure converts an error from the expression evaluator into a Fault.
func FaultFromEvaluationFailure(failure eval.EvaluationFailure) Fault {
	node := failure.Node
	fault := Fault{
		FaultKey: FaultKey{Kind: finding.EvalError, Range: node.Range, Label: failure.Summary},
		Node:     node, Path: node.Path, Summary: failure.Summary, Messages: []string{failure.Detail}, Uncertain: failure.Uncertain,
		Culprit: failure.Culprit, OnlyAsRoot: failure.Code == eval.SensitiveOutput,
	}
	switch {
	case failure.Code == eval.TooFewBlocks:
		fault.Kind = finding.MissingRequired
		fault.Involved = []ArgumentInvolvedInFault{{Path: node.Path, Node: node}}
	case failure.Code == eval.TooManyBlocks:
		fault.Kind = finding.InvalidValue
	case failure.Subject != nil && failure.Subject.Filename == node.Range.Filename:
		fault.Range = *failure.Subject
	}
	return fault
}

// MakesTerraformFail reports whether the fault makes Terraform or OpenTofu fail. Every fault does except a provider's
// warning.
func (f Fault) MakesTerraformFail() bool { return !f.IsDeprecation() && !f.OnlyWarns }

// IsDeprecation reports whether the fault is a provider's warning about something that is deprecated.
func (f Fault) IsDeprecation() bool { return f.Kind == finding.DeprecatedInUse }

// InvolvedArgumentsAndBlocks returns the argument or block at fault, followed by every argument that the error names.
// Some entries may be nil.
func (f Fault) InvolvedArgumentsAndBlocks() []*eval.ExprOrBlockNode {
	nodes := []*eval.ExprOrBlockNode{f.Node}
	for _, argument := range f.Involved {
		nodes = append(nodes, argument.Node)
	}
	return nodes
}

// IsMissingCoRequiredArgument reports whether the provider complained that one argument is set while another argument,
// which must be set together with the first, is missing.
func (f Fault) IsMissingCoRequiredArgument() bool {
	return f.Kind == finding.MissingRequired && slices.ContainsFunc(f.Involved, func(argument ArgumentInvolvedInFault) bool { return argument.IsSet })
}

// nullWord matches the word "null" in an error message, to detect errors that a null value caused. It does not match
// "non-null", because the errors of coalesce and coalescelist say "non-null" even when the cause is an empty string or
// an empty list.
var nullWord = regexp.MustCompile(`(?i)(^|[^-])\bnull\b`)

// IsCausedByNullValue reports whether the fault is an expression that failed because of a null value.
func (f Fault) IsCausedByNullValue() bool {
	return f.Kind == finding.EvalError && nullWord.MatchString(f.Summary+" "+f.Messages[0])
}
