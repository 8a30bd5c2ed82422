package argument

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
)

// Refusal is one statement in the errors of a provider, read as far as its wording allows. Providers and APIs
// share no format for errors, so all of this is a guess, and a wrong one costs only another try.
type Refusal struct {
	Text string
	Sort Sort
	// Named holds the arguments that it speaks of, the likeliest subject first.
	Named []*Argument
	// HasSubject is set where a path, and not a mere mention, says that it is about the first of those.
	HasSubject bool
	// Condition is the argument in "only when type is X", and Word the X.
	Condition *Argument
	Word      string
	// Key is the key of a map at the end of the path, as in "resources[storage]", or "".
	Key string
}

// Sort is what a refusal finds wrong.
type Sort int

// The sorts.
const (
	Invalid Sort = iota
	Missing
	Conflict
	// NotFound is a name that leads to nothing.
	NotFound
)

var (
	// An API may list several statements in one text, each after the path of its field.
	statementStart = regexp.MustCompile(`(?:^|[\s\[])([a-zA-Z][\w-]*(?:\[[^\]\s]*\]|\.[\w-]+)+): [A-Z]`)
	conflictCue    = regexp.MustCompile(`(?i)conflict|only one of|more than (1|one)|mutually exclusive|\bboth\b|together|at the same time|` +
		`(cannot|can't|may not|must not) (be )?(used|set|specified|combined)|must be (empty|unset)`)
	missingCue = regexp.MustCompile(`(?i)\brequire[sd]\b|\bmissing\b|must (also )?(be (specified|set|provided|defined)|specify|provide|set|have)|` +
		`(cannot|may not|must not) be (empty|blank)|at least one|is not set|Invalid value: ""|Unsupported value: ""`)
	conditionCue = regexp.MustCompile("(?i)\\b(?:only|unless|requires)\\b.*?([\\w.]+)[`'\"]? ?(?:is set to|is|==?|to be) ?[`'\"]?(\\w+)")
	notFoundCue  = regexp.MustCompile(`(?i)not found|does not exist|no such|\bundefined\b`)
	// heading is what an API puts between a path and its reason. Its "value" names no argument.
	heading = regexp.MustCompile(`\b[A-Z][a-z]+ value\b`)
	// flatPath is a path as the older SDK writes it in a text.
	flatPath  = regexp.MustCompile(`\b[a-z]\w*(\.\d+\.[a-z]\w*)+`)
	flatIndex = regexp.MustCompile(`\.\d+`)
	lastKey   = regexp.MustCompile(`\[([a-zA-Z][^\]]*)\]$`)
	nameLike  = regexp.MustCompile(`[A-Za-z][\w-]*`)
)

// ParseRefusal reads the errors with which a configuration was refused.
func (t *Tree) ParseRefusal(errs []*pb.Diagnostic, config cty.Value) []Refusal {
	var refusals []Refusal
	for _, diagnostic := range errs {
		for _, s := range statementsIn(protocol.Text(diagnostic)) {
			reachable := slices.DeleteFunc(slices.Clone(t.All), func(a *Argument) bool { return !s.reaches(a.Parent, config) })
			r := Refusal{Text: s.text, Named: t.named(s, reachable), Key: group(lastKey, s.path)}
			r.HasSubject = len(r.Named) > 0 && (fold(r.Named[0].Field.Name) == s.lastStep() || strings.Contains(s.text, t.token(r.Named[0])))
			if at := t.pointedAt(diagnostic, r); at != nil {
				r.HasSubject = !at.IsNested()
				r.Named = slices.Insert(slices.DeleteFunc(r.Named, func(a *Argument) bool { return a == at }), 0, at)
			}
			r.classify()
			refusals = append(refusals, r)
		}
	}
	return refusals
}

// pointedAt returns the argument that a diagnostic gives the schema's own path of, or nil.
func (t *Tree) pointedAt(diagnostic *pb.Diagnostic, r Refusal) *Argument {
	at := t.Named(t.NameAt(protocol.DiagnosticPath(diagnostic)))
	if inText := t.Named(flatIndex.ReplaceAllString(flatPath.FindString(r.Text), "")); inText != nil && at.Encloses(inText) {
		return inText
	}
	// A path cannot lead into a set, so an argument that the text names inside it is more exact.
	if inside := slices.IndexFunc(r.Named, func(a *Argument) bool { return at != nil && a != at && at.Encloses(a) }); inside >= 0 {
		return r.Named[inside]
	}
	return at
}

func (r *Refusal) classify() {
	if match := conditionCue.FindStringSubmatch(r.Text); match != nil {
		parts := strings.Split(match[1], ".")
		if i := slices.IndexFunc(r.Named, func(a *Argument) bool { return fold(a.Field.Name) == fold(parts[len(parts)-1]) }); i >= 0 && !slices.Contains(fillerWords, match[2]) {
			r.Condition, r.Word = r.Named[i], match[2]
		}
	}
	switch {
	case conflictCue.MatchString(r.Text):
		r.Sort = Conflict
	case missingCue.MatchString(r.Text):
		r.Sort = Missing
	case notFoundCue.MatchString(r.Text):
		r.Sort = NotFound
	}
}

type statement struct {
	// path is the API's own name for the field, or "".
	path, text string
}

func (s statement) lastStep() string {
	if steps := nameLike.FindAllString(lastKey.ReplaceAllString(s.path, ""), -1); len(steps) > 0 {
		return fold(steps[len(steps)-1])
	}
	return ""
}

// reaches reports whether a statement may be about something inside a block: the block is written,
// or the path leads through it.
func (s statement) reaches(block *Argument, config cty.Value) bool {
	if block.IsWrittenIn(config) {
		return true
	}
	return strings.Contains(strings.ToLower(s.path), "."+separators.Replace(block.Field.Name)+".") && s.reaches(block.Parent, config)
}

func statementsIn(text string) []statement {
	starts := statementStart.FindAllStringSubmatchIndex(text, -1)
	if len(starts) == 0 {
		return []statement{{text: text}}
	}
	statements := make([]statement, len(starts))
	for i, at := range starts {
		end := len(text)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		statements[i] = statement{path: text[at[2]:at[3]], text: text[at[2]:end]}
	}
	return statements
}

var separators = strings.NewReplacer("_", "", "-", "")

// fold makes one word of token_ttl, tokenTTL and token-ttls.
func fold(name string) string {
	return strings.TrimSuffix(phrase.Singular(strings.ToLower(separators.Replace(name))), "e")
}

// maxWords is the most words that prose is taken to spend on one name, as "max TTL" does on max_ttl.
const maxWords = 4

// mentions returns the folded names of the arguments that a text mentions. The longest name wins,
// so that "init container" does not mention container too.
func (t *Tree) mentions(text string) map[string]bool {
	mentioned := map[string]bool{}
	for words := nameLike.FindAllString(text, -1); len(words) > 0; {
		n := min(maxWords, len(words))
		for n > 1 && !t.folded[fold(strings.Join(words[:n], ""))] {
			n--
		}
		if name := strings.Join(words[:n], ""); !slices.Contains(fillerWords, name) {
			mentioned[fold(name)] = true
		}
		words = words[n:]
	}
	return mentioned
}

// The weights of the signs that a statement is about an argument. Each outweighs all of those below it.
const (
	weightQuoted   = 1000
	weightLastStep = 100
	weightMention  = 1
)

// named returns the arguments that a statement quotes the made-up name of, or mentions. Of those
// that share a name, it takes the one with the most mentioned blocks around it.
func (t *Tree) named(s statement, arguments []*Argument) []*Argument {
	mentioned := t.mentions(heading.ReplaceAllString(s.text, ""))
	lastStep := s.lastStep()
	weights := map[*Argument]int{}
	best := map[string]*Argument{}
	for _, a := range arguments {
		name := fold(a.Field.Name)
		quoted := strings.Contains(s.text, t.token(a))
		if !quoted && !mentioned[name] {
			continue
		}
		for around := a; around != nil; around = around.Parent {
			if mentioned[fold(around.Field.Name)] {
				weights[a] += 2 * weightMention
			} else {
				weights[a] -= weightMention
			}
		}
		if quoted {
			weights[a] += weightQuoted
		}
		if name == lastStep {
			weights[a] += weightLastStep
		}
		if rival := best[name]; rival == nil || weights[a] > weights[rival] {
			best[name] = a
		}
	}
	named := slices.DeleteFunc(slices.Clone(arguments), func(a *Argument) bool { return best[fold(a.Field.Name)] != a })
	slices.SortStableFunc(named, func(a, b *Argument) int { return cmp.Compare(weights[b], weights[a]) })
	return named
}
