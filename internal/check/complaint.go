package check

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/protocol/pb"
)

// complaint is a provider's diagnostic, read as far as its wording allows.
type complaint struct {
	// kind is DeprecatedInUse for every deprecation: which sort it is depends on the inputs.
	kind finding.Kind
	text string
	// path is that of the argument or block, without indexes. It is empty for the whole resource.
	path string
	// index is the position of the innermost block on the path.
	index int
	// involved holds the paths of all the arguments that a conflict or a lack is about.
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
	indexInPath = regexp.MustCompile(`\[[^\[\]]*\]|\.(\d+|\*)\b`)
)

// readComplaints keeps errors and deprecations, in an order of its own: the SDK's is random.
func readComplaints(schema *protocol.Block, diagnostics []*pb.Diagnostic) []complaint {
	var complaints []complaint
	for _, diagnostic := range diagnostics {
		read := complaint{kind: finding.InvalidValue, text: protocol.Text(diagnostic)}
		switch {
		case protocol.IsDeprecation(diagnostic):
			read.kind = finding.DeprecatedInUse
		case !protocol.IsError(diagnostic):
			continue
		case missingWords.MatchString(read.text):
			read.kind = finding.MissingRequired
		case conflictWords.MatchString(read.text):
			read.kind = finding.Conflict
		}
		read.locate(schema, protocol.DiagnosticPath(diagnostic))
		complaints = append(complaints, read)
	}
	slices.SortFunc(complaints, func(a, b complaint) int {
		return cmp.Or(cmp.Compare(a.text, b.text), cmp.Compare(a.path, b.path), cmp.Compare(a.index, b.index))
	})
	return complaints
}

func (c *complaint) locate(schema *protocol.Block, path cty.Path) {
	var names []string
	index := 0
	for _, step := range path {
		switch step := step.(type) {
		case cty.GetAttrStep:
			names, c.index = append(names, step.Name), index
		case cty.IndexStep:
			if step.Key.Type() == cty.Number {
				position, _ := step.Key.AsBigFloat().Int64()
				index = int(position)
			}
		}
	}
	c.path = knownPrefix(schema, names)
	// SDKv2 can send the path of a nested argument's neighbour, but its text has the right one.
	if flat := flatSubject.FindStringSubmatch(c.text); flat != nil {
		c.path = cmp.Or(knownPrefix(schema, strings.Split(indexInPath.ReplaceAllString(flat[1], ""), ".")), c.path)
	}
	mentioned := mentionedPaths(schema, c.text, c.path)
	// A path cannot lead into a set, but the text often does.
	for _, longer := range mentioned {
		if strings.HasPrefix(longer, c.path+".") || c.path == "" && c.kind != finding.DeprecatedInUse {
			c.path = longer
			break
		}
	}
	if c.kind == finding.Conflict || c.kind == finding.MissingRequired {
		if c.path != "" && !slices.ContainsFunc(mentioned, func(other string) bool { return strings.HasPrefix(other, c.path+".") }) {
			mentioned = append(mentioned, c.path)
		}
		c.involved = slices.Compact(slices.Sorted(slices.Values(mentioned)))
	}
}

// knownPrefix joins as many names as the schema has fields for.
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

// mentionedPaths finds the schema's paths in a text, also those written from beside the subject.
func mentionedPaths(schema *protocol.Block, text, subject string) []string {
	beside := subject[:strings.LastIndex(subject, ".")+1]
	var paths []string
	for _, at := range pathInText.FindAllStringIndex(text, -1) {
		word := indexInPath.ReplaceAllString(text[at[0]:at[1]], "")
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
