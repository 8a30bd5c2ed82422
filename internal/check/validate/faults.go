package validate

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// locateFaults finds the source of each diagnostic, and merges those that are about one fault.
func locateFaults(resource *eval.Object, body eval.Body, diagnostics []providerDiagnostic) []issue.Fault {
	var faults []issue.Fault
	for _, diagnostic := range diagnostics {
		fault, ok := locateFault(resource, body, diagnostic)
		if !ok {
			continue
		}
		same := slices.IndexFunc(faults, func(other issue.Fault) bool { return other.Key == fault.Key })
		if same < 0 {
			faults = append(faults, fault)
		} else if !slices.Contains(faults[same].Messages, diagnostic.text) {
			faults[same].Messages = append(faults[same].Messages, diagnostic.text)
		}
	}
	return faults
}

func locateFault(resource *eval.Object, body eval.Body, diagnostic providerDiagnostic) (issue.Fault, bool) {
	fault := issue.Fault{
		Key:      issue.Key{Kind: diagnostic.kind, Range: resource.Range, Label: diagnostic.path},
		Reporter: issue.ByProvider, Path: diagnostic.path, Messages: []string{diagnostic.text},
	}
	visit := nearestVisit(body, diagnostic)
	if inner, ok := quotedWithin(body, diagnostic, visit); ok {
		visit, fault.Path, fault.Label = inner, inner.Node.Path, inner.Node.Path
	}
	if visit.Node != nil {
		fault.Node, fault.Range = visit.Node, visit.Node.Range
	}
	if visit.Value != nil {
		fault.Value = visit.Value.Value
	}
	// Old SDKs also warn of a deprecated argument whose value is unknown, and may turn out to be null.
	if diagnostic.kind == finding.DeprecatedInUse && diagnostic.path != "" && !visit.State.IsSet() {
		return fault, false
	}
	fault.Involved = involvedArguments(body, diagnostic)
	if len(fault.Involved) > 1 {
		moveToFirstArgument(&fault)
	}
	return fault, true
}

// involvedArguments returns the arguments that a diagnostic names. Of a conflict's, it returns only those that are set.
func involvedArguments(body eval.Body, diagnostic providerDiagnostic) []issue.InvolvedArgument {
	var involved []issue.InvolvedArgument
	for _, path := range diagnostic.involved {
		diagnostic.path = path
		visit := nearestVisit(body, diagnostic)
		if visit.Node != nil && visit.Node.Path != path {
			visit = eval.Visit{}
		}
		if isSet := visit.State != eval.Absent; isSet || diagnostic.kind != finding.Conflict {
			involved = append(involved, issue.InvolvedArgument{Path: path, Node: visit.Node, IsSet: isSet})
		}
	}
	return involved
}

// moveToFirstArgument puts a fault at the involved argument that comes first in the source, so that
// the diagnostics from each side of a conflict get one key.
func moveToFirstArgument(fault *issue.Fault) {
	var paths []string
	var first *eval.Node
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

// The weights with which nearestVisit ranks visits. Each outweighs all the later ones together.
const (
	weightPerPathByte = 8
	weightOfState     = 4
	weightOfQuotation = 2
	weightOfIndex     = 1
)

// nearestVisit returns the visit whose path is the longest prefix of the diagnostic's. Several blocks
// may have that path, so ties go by the state, then the value that is quoted, then the position.
func nearestVisit(body eval.Body, diagnostic providerDiagnostic) eval.Visit {
	var best eval.Visit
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
		if isQuoted(diagnostic.text, visit) {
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

// quotedWithin returns the argument that holds a refused value, where the provider names only a set of blocks.
func quotedWithin(body eval.Body, diagnostic providerDiagnostic, block eval.Visit) (eval.Visit, bool) {
	if diagnostic.kind != finding.InvalidValue || block.Node == nil || !block.Node.IsBlock() {
		return eval.Visit{}, false
	}
	quoted := slices.DeleteFunc(slices.Clone(body.Visits), func(visit eval.Visit) bool {
		return !strings.HasPrefix(visit.Node.Path, diagnostic.path+".") || !isQuoted(diagnostic.text, visit)
	})
	if len(quoted) == 0 {
		return eval.Visit{}, false
	}
	// Several arguments may hold the same text, so prefer one that the message names.
	named := slices.IndexFunc(quoted, func(visit eval.Visit) bool { return strings.Contains(diagnostic.text, " "+visit.Node.Name+" ") })
	return quoted[max(named, 0)], true
}

// isQuoted reports whether a message gives an argument's value as the refused one. After " got "
// only the rest counts, since what comes before it lists the allowed values.
func isQuoted(message string, visit eval.Visit) bool {
	if visit.Node.Role != eval.Argument {
		return false
	}
	quotes := func(text string) bool { return strings.Contains(message, `"`+text+`"`) }
	if _, got, found := strings.Cut(message, " got "); found {
		quotes = func(text string) bool { return strings.Trim(got, `"`) == text }
	}
	for _, part := range cty.DeepValues(visit.Value.Value) {
		if part.Type() == cty.String && part.IsKnown() && !part.IsNull() && quotes(part.AsString()) {
			return true
		}
	}
	return false
}
