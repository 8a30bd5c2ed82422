// Package issue holds what check finds, before it is worded as a finding: a Fault under one set of
// inputs, and an Issue, which is a fault with its smallest inputs and its severity.
package issue

import (
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// Reporter is who reports a fault.
type Reporter int

// The reporters.
const (
	ByEngine Reporter = iota
	ByProvider
	ByRule
)

// Key identifies a fault. It is the same under other inputs, and for both sides of a conflict.
type Key struct {
	// Kind is DeprecatedInUse for every deprecation, since the exact kind depends on the inputs.
	Kind  finding.Kind
	Range hcl.Range
	// Label tells apart the faults at one range: the engine's summary, or the paths involved.
	Label string
}

// Fault is one thing that is wrong under one set of inputs.
type Fault struct {
	Key
	Reporter Reporter
	// Node is nil when the fault concerns the object as a whole.
	Node *eval.Node
	Path string
	// Summary is empty for a provider's fault, whose summary is made from its kind.
	Summary  string
	Messages []string
	// Involved holds the arguments that conflict, or of which some must be set.
	Involved []InvolvedArgument
	// Anchor is set for a fault among several arguments. It is the written one whose path sorts first,
	// which stays the same when the arguments are put in another order.
	Anchor *eval.Node
	// Value is the node's value, or cty.NilVal.
	Value cty.Value
	// Culprit is the subexpression whose operands made an expression fail. It is empty if that is the whole node.
	Culprit hcl.Range
	// OnlyAsRoot is set if the engine reports the fault only where the module is the root module.
	OnlyAsRoot bool
	// Uncertain is set when the instance may not exist, because a count or for_each is unknown.
	Uncertain bool
}

// InvolvedArgument is an argument or block that a fault is about.
type InvolvedArgument struct {
	Path string
	// Node is nil if the module does not write the argument.
	Node  *eval.Node
	IsSet bool
}

// FromFailure returns the fault for an error of the evaluator.
func FromFailure(failure eval.Failure) Fault {
	node := failure.Node
	fault := Fault{
		Key:  Key{Kind: finding.EvalError, Range: node.Range, Label: failure.Summary},
		Node: node, Path: node.Path, Summary: failure.Summary, Messages: []string{failure.Detail}, Uncertain: failure.Uncertain,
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

// StopsEngine reports whether the engine fails on the fault. It only warns of a deprecation.
func (f Fault) StopsEngine() bool { return f.Kind != finding.DeprecatedInUse }

// Nodes returns the fault's node and those of the involved arguments. Some may be nil.
func (f Fault) Nodes() []*eval.Node {
	nodes := []*eval.Node{f.Node}
	for _, argument := range f.Involved {
		nodes = append(nodes, argument.Node)
	}
	return nodes
}

// DemandsCompanion reports whether the fault is that one argument is set without another that goes with it.
func (f Fault) DemandsCompanion() bool {
	return f.Kind == finding.MissingRequired && slices.ContainsFunc(f.Involved, func(argument InvolvedArgument) bool { return argument.IsSet })
}

// nullWord does not match coalesce's "non-null", which it also says of empty strings and lists.
var nullWord = regexp.MustCompile(`(?i)(^|[^-])\bnull\b`)

// IsAboutNull reports whether an expression failed on a null.
func (f Fault) IsAboutNull() bool {
	return f.Kind == finding.EvalError && nullWord.MatchString(f.Summary+" "+f.Messages[0])
}
