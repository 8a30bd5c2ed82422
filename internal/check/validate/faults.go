package validate

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/refusal"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// mapDiagnosticsToFaultsInSource finds the argument or block in the source that each of a provider's diagnostics is
// about. Diagnostics about the same fault are merged.
func mapDiagnosticsToFaultsInSource(resource *eval.Declaration, body eval.ResourceInstanceBody, diagnostics []providerDiagnostic) []issue.Fault {
	var faults []issue.Fault
	for _, diagnostic := range diagnostics {
		fault, ok := mapDiagnosticToFaultInSource(resource, body, diagnostic)
		if !ok {
			continue
		}
		same := slices.IndexFunc(faults, func(other issue.Fault) bool { return other.FaultKey == fault.FaultKey })
		if same < 0 {
			faults = append(faults, fault)
		} else if !slices.Contains(faults[same].Messages, diagnostic.text) {
			faults[same].Messages = append(faults[same].Messages, diagnostic.text)
		}
	}
	return faults
}

func mapDiagnosticToFaultInSource(resource *eval.Declaration, body eval.ResourceInstanceBody, diagnostic providerDiagnostic) (issue.Fault, bool) {
	fault := issue.Fault{
		FaultKey: issue.FaultKey{Kind: diagnostic.kind, Range: resource.Range, Label: diagnostic.path},
		Reporter: issue.ByProvider, Path: diagnostic.path, Messages: []string{diagnostic.text}, OnlyWarns: diagnostic.onlyWarns,
	}
	visit := argumentBestMatchingDiagnostic(body, diagnostic)
	if inner, ok := findArgumentByValueQuotedInError(body, diagnostic, visit); ok {
		visit, fault.Path, fault.Label = inner, inner.Node.Path, inner.Node.Path
	}
	if visit.Node != nil {
		fault.Node, fault.Range = visit.Node, visit.Node.Range
	}
	if visit.Value != nil {
		fault.Value = visit.Value.Value
	}
	// Old provider SDKs also warn about a deprecated argument whose value is unknown. That value may turn out to
	// be null, so the warning is dropped.
	if diagnostic.kind == finding.DeprecatedInUse && diagnostic.path != "" && !visit.State.IsSet() {
		return fault, false
	}
	fault.Involved = argumentsNamedByDiagnostic(body, diagnostic)
	if len(fault.Involved) > 1 {
		setFaultLocationToEarliestArgument(&fault)
	}
	if fault.OnlyWarns {
		// The provider may also have an error about the same argument, and the two must not be taken for one fault.
		fault.Label += " (warning)"
	}
	return fault, true
}

// argumentsNamedByDiagnostic returns the arguments that a diagnostic names. For a conflict, it returns only the
// arguments that are set.
func argumentsNamedByDiagnostic(body eval.ResourceInstanceBody, diagnostic providerDiagnostic) []issue.ArgumentInvolvedInFault {
	var involved []issue.ArgumentInvolvedInFault
	for _, path := range diagnostic.involved {
		diagnostic.path = path
		visit := argumentBestMatchingDiagnostic(body, diagnostic)
		if visit.Node != nil && visit.Node.Path != path {
			visit = eval.ExprOrBlockResult{}
		}
		if isSet := visit.State != eval.Absent; isSet || diagnostic.kind != finding.Conflict {
			involved = append(involved, issue.ArgumentInvolvedInFault{Path: path, Node: visit.Node, IsSet: isSet})
		}
	}
	return involved
}

// setFaultLocationToEarliestArgument sets the location of a fault that involves several arguments to the argument that
// comes first in the source. A provider reports a conflict once for each of the arguments. Giving all those reports the
// same location lets them be merged into one fault.
func setFaultLocationToEarliestArgument(fault *issue.Fault) {
	var paths []string
	var first *eval.ExprOrBlockNode
	for _, argument := range fault.Involved {
		paths = append(paths, argument.Path)
		if argument.Node == nil {
			continue
		}
		if first == nil || argument.Node.Range.Start.Byte < first.Range.Start.Byte {
			first = argument.Node
		}
		if fault.Anchor == nil || argument.Node.Path < fault.Anchor.Path {
			fault.Anchor = argument.Node
		}
	}
	fault.Label = strings.Join(paths, ",")
	fault.Path = paths[0]
	if first != nil {
		fault.Node = first
		fault.Range = first.Range
		fault.Path = first.Path
	}
}

// These weights are used to decide which argument a provider's diagnostic is about when several could be meant, as in
// repeated blocks. The argument with the highest total wins. The weights reward, in order: a longer match with the
// diagnostic's path, being set or unset as the error implies, a value that the message quotes, and the right block
// index. Each weight exceeds the sum of the smaller ones, so a smaller weight only breaks ties.
const (
	weightPerPathByte = 8
	weightOfState     = 4
	weightOfQuotation = 2
	weightOfIndex     = 1
)

// argumentBestMatchingDiagnostic returns the evaluated argument or block whose path is the longest prefix of the
// diagnostic's path. Repeated blocks share a path, so ties are broken by whether the argument is set, then by
// whether the message quotes its value, then by the block's position.
func argumentBestMatchingDiagnostic(body eval.ResourceInstanceBody, diagnostic providerDiagnostic) eval.ExprOrBlockResult {
	var best eval.ExprOrBlockResult
	bestScore := 0
	for _, visit := range body.Visits {
		path := visit.Node.Path
		if path != diagnostic.path && !strings.HasPrefix(diagnostic.path, path+".") {
			continue
		}
		score := len(path) * weightPerPathByte
		wantsAbsent := diagnostic.kind == finding.MissingRequired && path == diagnostic.path
		if (visit.State == eval.Absent) == wantsAbsent {
			score += weightOfState
		}
		if messageQuotesArgumentValue(diagnostic.text, visit) {
			score += weightOfQuotation
		}
		if visit.Index == diagnostic.index {
			score += weightOfIndex
		}
		if score > bestScore {
			best, bestScore = visit, score
		}
	}
	return best
}

// findArgumentByValueQuotedInError returns the argument, inside the given block, whose value appears in the provider's
// error message. This is needed for blocks that are stored as a set, because the provider's diagnostic then points only
// at the block and not at the argument.
func findArgumentByValueQuotedInError(
	body eval.ResourceInstanceBody,
	diagnostic providerDiagnostic,
	block eval.ExprOrBlockResult,
) (eval.ExprOrBlockResult, bool) {
	if diagnostic.kind != finding.InvalidValue || block.Node == nil || !block.Node.IsBlock() {
		return eval.ExprOrBlockResult{}, false
	}
	quoted := slices.DeleteFunc(slices.Clone(body.Visits), func(visit eval.ExprOrBlockResult) bool {
		return !strings.HasPrefix(visit.Node.Path, diagnostic.path+".") || !messageQuotesArgumentValue(diagnostic.text, visit)
	})
	if len(quoted) == 0 {
		return eval.ExprOrBlockResult{}, false
	}
	// Several arguments may have the value that the error message quotes, so prefer an argument whose name also appears
	// in the message.
	named := slices.IndexFunc(quoted, func(visit eval.ExprOrBlockResult) bool {
		return strings.Contains(diagnostic.text, " "+visit.Node.Name+" ")
	})
	return quoted[max(named, 0)], true
}

// messageQuotesArgumentValue reports whether a provider's error message names, as the rejected value, any string that
// occurs in the given argument's value.
func messageQuotesArgumentValue(message string, argument eval.ExprOrBlockResult) bool {
	if argument.Node.Role != eval.Argument {
		return false
	}
	for _, part := range cty.DeepValues(argument.Value.Value) {
		if part.Type() == cty.String && compare.IsKnownNonNull(part) && refusal.ErrorSaysValueWasRejected(message, part.AsString()) {
			return true
		}
	}
	return false
}
