package validate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/refusal"
)

// providerDiagnostic is an error or a warning from a provider's validation. It also holds what was parsed
// from the message: the kind of problem, and the paths of the arguments concerned.
type providerDiagnostic struct {
	// kind is the category of the problem, such as an invalid value or a conflict. All deprecation warnings get
	// finding.DeprecatedInUse here. Whether the deprecated argument is used by default or only with certain variable
	// values is worked out later.
	kind finding.Kind
	// onlyWarns is set for a warning other than a deprecation.
	onlyWarns bool
	text      string
	// path is the argument or block that the diagnostic is about, without indexes, such as "rule.action". It is
	// empty for the whole resource.
	path string
	// index is the position of the innermost nested block on the path, such as 2 for rule[2].action.
	index int
	// involved holds the paths of the arguments that the error names. These are either arguments that conflict with
	// each other, or a group of arguments of which one or more is missing.
	involved []string
}

// findingKinds gives the kind of finding for each kind of validation error.
var findingKinds = map[refusal.ErrorKind]finding.Kind{
	refusal.Invalid:  finding.InvalidValue,
	refusal.Missing:  finding.MissingRequired,
	refusal.Conflict: finding.Conflict,
}

// parseDiagnostics parses a provider's errors and warnings. It sorts them, because the provider SDK returns them in
// random order.
func parseDiagnostics(schema *protocol.BlockSchema, diagnostics []*pb.Diagnostic) []providerDiagnostic {
	var parsed []providerDiagnostic
	for _, diagnostic := range diagnostics {
		next := providerDiagnostic{text: protocol.DiagnosticText(diagnostic)}
		isWarning := !protocol.IsError(diagnostic)
		if isWarning && strings.Contains(strings.ToLower(next.text), "deprecated") {
			next.kind = finding.DeprecatedInUse
		} else {
			next.kind = findingKinds[refusal.ClassifySDKValidationError(next.text)]
			next.onlyWarns = isWarning
		}
		next.resolveArgumentPathsInSchema(schema, protocol.AttributePathOfDiagnostic(diagnostic))
		parsed = append(parsed, next)
	}
	slices.SortFunc(parsed, func(a, b providerDiagnostic) int {
		return cmp.Or(cmp.Compare(a.text, b.text), cmp.Compare(a.path, b.path), cmp.Compare(a.index, b.index))
	})
	return parsed
}

func (d *providerDiagnostic) resolveArgumentPathsInSchema(schema *protocol.BlockSchema, path cty.Path) {
	var names []string
	index := 0
	for _, step := range path {
		switch step := step.(type) {
		case cty.GetAttrStep:
			names = append(names, step.Name)
			d.index = index
		case cty.IndexStep:
			if step.Key.Type() == cty.Number {
				position, _ := step.Key.AsBigFloat().Int64()
				index = int(position)
			}
		}
	}
	// For an error in a nested argument, terraform-plugin-sdk v2 sometimes attaches the path of a neighbouring argument
	// to the diagnostic. The message text has the right path, so a path in the text is preferred.
	subjectInText := strings.Split(refusal.NestedArgumentPathInSDKError(d.text), ".")
	d.path = cmp.Or(longestPathPrefixInSchema(schema, subjectInText), longestPathPrefixInSchema(schema, names))
	mentioned := argumentPathsMentionedInError(schema, d.text, d.path)
	// For a nested block that is stored as a set, a provider's diagnostic points only at the block and not at the
	// argument inside it, because a set has no indexes. The error's text often names the argument, so look among the
	// paths in that text for one that lies inside the block.
	isInsidePath := func(other string) bool { return strings.HasPrefix(other, d.path+".") }
	if lacksPath := d.path == "" && d.kind != finding.DeprecatedInUse; lacksPath && len(mentioned) > 0 {
		d.path = mentioned[0]
	} else if inner := slices.IndexFunc(mentioned, isInsidePath); inner >= 0 {
		d.path = mentioned[inner]
	}
	if d.kind == finding.Conflict || d.kind == finding.MissingRequired {
		if d.path != "" && !slices.ContainsFunc(mentioned, isInsidePath) {
			mentioned = append(mentioned, d.path)
		}
		d.involved = slices.Compact(slices.Sorted(slices.Values(mentioned)))
	}
}

// longestPathPrefixInSchema returns the longest leading part of a path that exists in the schema, joined with dots.
func longestPathPrefixInSchema(schema *protocol.BlockSchema, names []string) string {
	for i, name := range names {
		field := schema.Field(name)
		if field == nil {
			return strings.Join(names[:i], ".")
		}
		schema = field.Nested
		holdsObjects := schema == nil && field.Type.IsCollectionType() && field.Type.ElementType().IsObjectType()
		if holdsObjects && i+1 < len(names) && field.Type.ElementType().HasAttribute(names[i+1]) {
			return strings.Join(names[:i+2], ".")
		}
	}
	return strings.Join(names, ".")
}

// argumentPathsMentionedInError returns the paths of the arguments and blocks that an error's text names. The text may
// name an argument by its full path, or by a path relative to the block that contains the failing argument.
func argumentPathsMentionedInError(schema *protocol.BlockSchema, errorText, failingArgumentPath string) []string {
	beside := failingArgumentPath[:strings.LastIndex(failingArgumentPath, ".")+1]
	var paths []string
	for _, word := range refusal.PossibleArgumentPaths(errorText) {
		for _, candidate := range []string{word, beside + word} {
			if longestPathPrefixInSchema(schema, strings.Split(candidate, ".")) == candidate {
				paths = append(paths, candidate)
				break
			}
		}
	}
	return paths
}
