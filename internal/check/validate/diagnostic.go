package validate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

// providerDiagnostic is an error or a deprecation from a provider's validation, with the kind and the argument
// paths that were read from its text.
type providerDiagnostic struct {
	// kind is the kind of finding. Every deprecation has DeprecatedInUse here, because its exact kind depends on
	// the inputs.
	kind finding.Kind
	text string
	// path is the argument or block that the diagnostic is about, without indexes, such as "rule.action". It is
	// empty for the whole resource.
	path string
	// index is the position of the innermost nested block on the path, such as 2 for rule[2].action.
	index int
	// involved holds the paths of all the arguments that conflict, or of which some are missing.
	involved []string
}

// The protocol has no codes, so the kinds are told apart by the wording of the SDKs.
var (
	missingWords = regexp.MustCompile(`(?i)no attribute specified|missing (required|attribute|configuration|block)|required (field|attribute) is not set` +
		`|" is required|must be specified|at least one (of|attribute)|must have a configuration value|must be configured together`)
	conflictWords = regexp.MustCompile(`(?i)conflicts with|conflicting configuration|only one of|cannot be (specified|configured|set) (when|together|with)` +
		`|\d+ attributes specified when|invalid attribute combination|mutually exclusive`)
	pathInText  = regexp.MustCompile(`[a-z][a-z0-9_]*(?:\.<|\.[a-z0-9_*]+|\[[^\[\]]*\])*`)
	flatSubject = regexp.MustCompile(`(?:^|: |expected |length of |argument |value for )"?([a-z0-9_]+(?:\.\d+\.[a-z0-9_]+)+)`)
	flatIndex   = regexp.MustCompile(`\.(\d+|\*)\b`)
)

// parseDiagnostics returns the errors and deprecations among a provider's diagnostics. It sorts them, because the
// provider SDK returns them in random order.
func parseDiagnostics(schema *protocol.Block, diagnostics []*pb.Diagnostic) []providerDiagnostic {
	var parsed []providerDiagnostic
	for _, diagnostic := range diagnostics {
		next := providerDiagnostic{kind: finding.InvalidValue, text: protocol.Text(diagnostic)}
		switch {
		case protocol.IsDeprecation(diagnostic):
			next.kind = finding.DeprecatedInUse
		case !protocol.IsError(diagnostic):
			continue
		case missingWords.MatchString(next.text):
			next.kind = finding.MissingRequired
		case conflictWords.MatchString(next.text):
			next.kind = finding.Conflict
		}
		next.locate(schema, protocol.DiagnosticPath(diagnostic))
		parsed = append(parsed, next)
	}
	slices.SortFunc(parsed, func(a, b providerDiagnostic) int {
		return cmp.Or(cmp.Compare(a.text, b.text), cmp.Compare(a.path, b.path), cmp.Compare(a.index, b.index))
	})
	return parsed
}

func (d *providerDiagnostic) locate(schema *protocol.Block, path cty.Path) {
	var names []string
	index := 0
	for _, step := range path {
		switch step := step.(type) {
		case cty.GetAttrStep:
			names, d.index = append(names, step.Name), index
		case cty.IndexStep:
			if step.Key.Type() == cty.Number {
				position, _ := step.Key.AsBigFloat().Int64()
				index = int(position)
			}
		}
	}
	d.path = knownPrefix(schema, names)
	// For a nested argument, SDKv2 sometimes sends the path of a neighbouring argument, but the message text has
	// the right path.
	if flat := flatSubject.FindStringSubmatch(d.text); flat != nil {
		d.path = cmp.Or(knownPrefix(schema, strings.Split(withoutIndexes(flat[1]), ".")), d.path)
	}
	mentioned := mentionedPaths(schema, d.text, d.path)
	// A diagnostic's path cannot point inside a set of blocks, but its text often names the argument in there.
	for _, longer := range mentioned {
		lacksPath := d.path == "" && d.kind != finding.DeprecatedInUse
		if lacksPath || strings.HasPrefix(longer, d.path+".") {
			d.path = longer
			break
		}
	}
	if d.kind == finding.Conflict || d.kind == finding.MissingRequired {
		if d.path != "" && !slices.ContainsFunc(mentioned, func(other string) bool { return strings.HasPrefix(other, d.path+".") }) {
			mentioned = append(mentioned, d.path)
		}
		d.involved = slices.Compact(slices.Sorted(slices.Values(mentioned)))
	}
}

// knownPrefix returns the longest leading part of a path that exists in the schema, joined with dots.
func knownPrefix(schema *protocol.Block, names []string) string {
	for i, name := range names {
		field := schema.Field(name)
		if field == nil {
			return strings.Join(names[:i], ".")
		}
		if schema = field.Nested; schema == nil && field.Type.IsCollectionType() && field.Type.ElementType().IsObjectType() {
			if i+1 < len(names) && field.Type.ElementType().HasAttribute(names[i+1]) {
				return strings.Join(names[:i+2], ".")
			}
		}
	}
	return strings.Join(names, ".")
}

// mentionedPaths returns the paths of the arguments and blocks that an error text names. A name may be a full
// path, or may be relative to the block that holds subject, the argument that the error is about.
func mentionedPaths(schema *protocol.Block, text, subject string) []string {
	beside := subject[:strings.LastIndex(subject, ".")+1]
	var paths []string
	for _, at := range pathInText.FindAllStringIndex(text, -1) {
		word := withoutIndexes(text[at[0]:at[1]])
		word = word[strings.LastIndex(word, "<")+1:]
		// Between spaces, "name" or "value" is more likely to be English.
		english := !strings.ContainsAny(word, "_.") && at[0] > 0 && text[at[0]-1] == ' ' &&
			!strings.HasSuffix(text[:at[0]], "with ") && !strings.HasSuffix(text[:at[0]], "expected ")
		for _, candidate := range []string{word, beside + word} {
			if !english && word != "" && knownPrefix(schema, strings.Split(candidate, ".")) == candidate {
				paths = append(paths, candidate)
				break
			}
		}
	}
	return paths
}

// withoutIndexes drops the indexes from a path in either spelling: rule[0].name or rule.0.name.
func withoutIndexes(path string) string {
	return flatIndex.ReplaceAllString(addrs.WithoutKeys(path), "")
}
