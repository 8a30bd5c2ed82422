package protocol

import (
	"errors"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol/pb"
)

const severityError = 1

// IsError reports whether a provider's diagnostic is an error, and not a warning.
func IsError(diagnostic *pb.Diagnostic) bool { return diagnostic.GetSeverity() == severityError }

// DiagnosticText is a diagnostic's summary and detail as one string. It may quote secrets.
func DiagnosticText(diagnostic *pb.Diagnostic) string {
	if diagnostic.GetDetail() == "" {
		return diagnostic.GetSummary()
	}
	return diagnostic.GetSummary() + ": " + diagnostic.GetDetail()
}

// IsDeprecation reports whether a diagnostic is a warning that something is deprecated. The
// protocol has no flag for it, but every SDK says so in the summary.
func IsDeprecation(diagnostic *pb.Diagnostic) bool {
	return !IsError(diagnostic) && strings.Contains(strings.ToLower(diagnostic.GetSummary()), "deprecated")
}

// FirstError returns the first error among diagnostics, or nil.
func FirstError(diagnostics []*pb.Diagnostic) error {
	for _, diagnostic := range diagnostics {
		if IsError(diagnostic) {
			return errors.New(DiagnosticText(diagnostic))
		}
	}
	return nil
}

// DecodeAttributePath converts an attribute path from the provider protocol to a cty.Path. The protocol's paths cannot
// identify an element of a set.
func DecodeAttributePath(path *pb.Path) cty.Path {
	var converted cty.Path
	for _, step := range path.GetSteps() {
		switch selector := step.GetSelector().(type) {
		case *pb.Path_Step_Attribute:
			converted = converted.GetAttr(selector.Attribute)
		case *pb.Path_Step_Key:
			converted = converted.IndexString(selector.Key)
		case *pb.Path_Step_Index:
			converted = converted.Index(cty.NumberIntVal(selector.Index))
		}
	}
	return converted
}

// AttributePathOfDiagnostic returns the path of the argument that a diagnostic is about, or nil. Providers built with
// version 1 of the plugin SDK leave the diagnostic's path empty, so the path is then parsed from the start of the
// summary, where they quote it, as in "rule.0.name".
func AttributePathOfDiagnostic(diagnostic *pb.Diagnostic) cty.Path {
	if path := DecodeAttributePath(diagnostic.GetPath()); len(path) > 0 {
		return path
	}
	rest, quoted := strings.CutPrefix(diagnostic.GetSummary(), `"`)
	flat, _, closed := strings.Cut(rest, `":`)
	if !quoted || !closed {
		return nil
	}
	var path cty.Path
	for step := range strings.SplitSeq(flat, ".") {
		if index, err := cty.ParseNumberVal(step); err == nil && strings.Trim(step, "0123456789") == "" {
			path = path.Index(index)
		} else {
			path = path.GetAttr(step)
		}
	}
	return path
}
