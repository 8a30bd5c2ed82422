package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// fault is one thing that is wrong under one set of inputs.
type fault struct {
	faultKey
	// site is nil when the fault is the resource's as a whole.
	site *eval.Site
	path string
	// summary is set for a fault that the engine reports, and words for one of the provider's.
	summary string
	words   []string
	// involved holds the arguments that conflict, or of which some must be set.
	involved []party
	// value is the site's, if it has one.
	value     cty.Value
	uncertain bool
}

// faultKey is the same for the same fault under other inputs, and for both sides of a conflict.
type faultKey struct {
	kind finding.Kind
	at   hcl.Range
	what string
}

// party is an argument that a fault involves. Its site is nil if the module does not write it.
type party struct {
	path string
	site *eval.Site
	set  bool
}

// isProviders tells what a provider said from what the engine would say, and from our own rule.
func (f fault) isProviders() bool { return f.summary == "" && f.kind != finding.AlwaysOnDynamic }

// stops says whether the engine would go no further.
func (f fault) stops() bool { return !isDeprecation(f.kind) }

func isDeprecation(kind finding.Kind) bool {
	return kind == finding.DeprecatedInUse || kind == finding.DeprecatedReachable || kind == finding.DeprecatedDormant
}

// nullWords leaves out coalesce's "non-null", which it also says of empty strings and lists.
var nullWords = regexp.MustCompile(`(?i)(^|[^-])\bnull\b`)

func (f fault) isAboutNull() bool {
	return f.kind == finding.EvalError && nullWords.MatchString(f.summary+" "+f.words[0])
}

// mayTurnOnLengths picks a failed index, and the empty string that a module pads a short list with.
func (f fault) mayTurnOnLengths() bool {
	return f.kind == finding.EvalError && !f.isAboutNull() ||
		f.kind == finding.InvalidValue && f.value != cty.NilVal && f.value.RawEquals(cty.StringVal(""))
}

func faultOfFailure(failure eval.Failure) fault {
	site := failure.Site
	f := fault{
		faultKey: faultKey{kind: finding.EvalError, at: site.Range, what: failure.Summary},
		site:     site, path: site.Path, summary: failure.Summary, words: []string{failure.Detail}, uncertain: failure.Uncertain,
	}
	switch {
	case failure.Subject != nil:
		if failure.Subject.Filename == site.Range.Filename {
			f.at = *failure.Subject
		}
	case strings.HasPrefix(failure.Summary, "Insufficient"):
		f.kind, f.involved = finding.MissingRequired, []party{{path: site.Path, site: site}}
	default:
		f.kind = finding.InvalidValue
	}
	return f
}

// faultsOfComplaints ties what a provider said of a body to the source.
func faultsOfComplaints(object *eval.Object, body eval.Body, complaints []complaint) []fault {
	var faults []fault
	for _, complaint := range complaints {
		f := fault{faultKey: faultKey{complaint.kind, object.Range, complaint.path}, path: complaint.path, words: []string{complaint.text}}
		visit := nearestVisit(body, complaint)
		if inner, ok := quotedWithin(body, complaint, visit); ok {
			visit, f.path, f.what = inner, inner.Site.Path, inner.Site.Path
		}
		if visit.Site != nil {
			f.site, f.at = visit.Site, visit.Site.Range
		}
		if visit.Value != nil {
			f.value = visit.Value.Value
		}
		// Old SDKs also warn of a value that is unknown, and that may well turn out to be null.
		if complaint.kind == finding.DeprecatedInUse && complaint.path != "" && !isSet(visit) {
			continue
		}
		f.involve(body, complaint)
		if same := slices.IndexFunc(faults, func(other fault) bool { return other.faultKey == f.faultKey }); same < 0 {
			faults = append(faults, f)
		} else if !slices.Contains(faults[same].words, complaint.text) {
			faults[same].words = append(faults[same].words, complaint.text)
		}
	}
	return faults
}

func isSet(visit eval.Visit) bool { return visit.State == eval.Present || visit.State == eval.Several }

// involve finds the parties to a fault. With several, the first in the source stands for all.
func (f *fault) involve(body eval.Body, complaint complaint) {
	var paths []string
	for _, path := range complaint.involved {
		complaint.path = path
		visit := nearestVisit(body, complaint)
		if visit.Site != nil && visit.Site.Path != path {
			visit = eval.Visit{}
		}
		if present := visit.State != eval.Absent; present || f.kind != finding.Conflict {
			f.involved, paths = append(f.involved, party{path, visit.Site, present}), append(paths, path)
		}
	}
	if len(paths) < 2 {
		return
	}
	f.what = strings.Join(paths, ",")
	var first *eval.Site
	for _, party := range f.involved {
		if party.site != nil && (first == nil || party.site.Range.Start.Byte < first.Range.Start.Byte) {
			first = party.site
		}
	}
	if first != nil {
		f.site, f.at, f.path = first, first.Range, first.Path
	} else {
		f.path = paths[0]
	}
}

// nearestVisit picks the site with the longest path that leads to the complaint's. Several blocks
// may have that path, so it then goes by the state, the value that is quoted, and the position.
func nearestVisit(body eval.Body, complaint complaint) eval.Visit {
	var best eval.Visit
	bestScore := 0
	for _, visit := range body.Visits {
		path := visit.Site.Path
		if path != complaint.path && !strings.HasPrefix(complaint.path, path+".") {
			continue
		}
		score := len(path) << 3
		if wantsAbsent := complaint.kind == finding.MissingRequired && path == complaint.path; (visit.State == eval.Absent) == wantsAbsent {
			score += 4
		}
		if isQuoted(complaint.text, visit) {
			score += 2
		}
		if visit.Index == complaint.index {
			score++
		}
		if score > bestScore {
			best, bestScore = visit, score
		}
	}
	return best
}

// quotedWithin finds the argument of a refused value where the provider names only a set of blocks.
func quotedWithin(body eval.Body, complaint complaint, block eval.Visit) (eval.Visit, bool) {
	if complaint.kind == finding.InvalidValue && block.Site != nil && block.Site.IsBlock() {
		for _, visit := range body.Visits {
			if strings.HasPrefix(visit.Site.Path, complaint.path+".") && isQuoted(complaint.text, visit) {
				return visit, true
			}
		}
	}
	return eval.Visit{}, false
}

// isQuoted looks for an argument's text where providers put what they refuse, which is not among
// the values that they allow.
func isQuoted(text string, visit eval.Visit) bool {
	if visit.Site.Role != eval.Argument {
		return false
	}
	_, got, found := strings.Cut(text, " got ")
	for _, part := range cty.DeepValues(visit.Value.Value) {
		if part.Type() != cty.String || !part.IsKnown() || part.IsNull() {
			continue
		}
		if value := part.AsString(); found && strings.Trim(got, `"`) == value || !found && strings.Contains(text, `"`+value+`"`) {
			return true
		}
	}
	return false
}
