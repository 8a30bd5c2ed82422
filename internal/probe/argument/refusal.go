package argument

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/refusal"
)

// ProviderComplaint is one complaint in a provider's errors, with the arguments that it seems to be about. Providers
// and APIs share no format for errors, so all of this is a guess. A wrong guess only costs another attempt.
type ProviderComplaint struct {
	Text string
	Sort ComplaintKind
	// Named holds the arguments that the error mentions. The one that it is most likely about comes first.
	Named []*Argument
	// HasSubject is set if the error points at Named[0] by a path or by quoting its value, and does not merely
	// mention its name.
	HasSubject bool
	// Condition and Word come from a phrase such as "only when type is X". Condition is the argument type, and
	// Word is the value X.
	Condition *Argument
	Word      string
	// Key is the map key at the end of the error's field path, such as "storage" in resources[storage], or "".
	Key string
}

// ComplaintKind is the kind of problem that a provider's error describes, such as a missing argument or a conflict.
type ComplaintKind = refusal.Kind

// The kinds of problem, as package refusal defines them.
const (
	Invalid  = refusal.Invalid
	Missing  = refusal.Missing
	Conflict = refusal.Conflict
	NotFound = refusal.NotFound
)

// ParseProviderComplaints splits the errors with which a provider rejected a configuration into single complaints, and
// works out which arguments each is about.
func (t *Tree) ParseProviderComplaints(errs []*pb.Diagnostic, config cty.Value) []ProviderComplaint {
	var refusals []ProviderComplaint
	for _, diagnostic := range errs {
		for _, s := range refusal.SplitIntoComplaints(protocol.DiagnosticText(diagnostic)) {
			reachable := slices.DeleteFunc(slices.Clone(t.All), func(a *Argument) bool { return !errorMayConcernBlock(s, a.Parent, config) })
			r := ProviderComplaint{Text: s.Text, Sort: refusal.GuessKind(s.Text), Named: t.argumentsNamedIn(s, reachable), Key: s.MapKey()}
			if len(r.Named) > 0 {
				r.HasSubject = normalizeArgumentName(r.Named[0].Field.Name) == normalizeArgumentName(s.FieldName()) || strings.Contains(s.Text, t.uniqueSampleString(r.Named[0]))
			}
			if at := t.argumentAtDiagnosticPath(diagnostic, r); at != nil {
				r.HasSubject = !at.HasNestedArguments()
				r.Named = slices.Insert(slices.DeleteFunc(r.Named, func(a *Argument) bool { return a == at }), 0, at)
			}
			r.parseOnlyWhenClause()
			refusals = append(refusals, r)
		}
	}
	return refusals
}

// argumentAtDiagnosticPath returns the argument at a diagnostic's attribute path, or nil. If the error's text names
// an argument inside that one, it returns the inner argument.
func (t *Tree) argumentAtDiagnosticPath(diagnostic *pb.Diagnostic, r ProviderComplaint) *Argument {
	at := t.ArgumentNamed(t.DottedNameAt(protocol.DiagnosticPath(diagnostic)))
	if inText := t.ArgumentNamed(refusal.FirstNestedArgumentPath(r.Text)); inText != nil && at.Encloses(inText) {
		return inText
	}
	// A diagnostic's path cannot point inside a set of blocks, so prefer an argument in there that the text names.
	if inside := slices.IndexFunc(r.Named, func(a *Argument) bool { return at != nil && a != at && at.Encloses(a) }); inside >= 0 {
		return r.Named[inside]
	}
	return at
}

// parseOnlyWhenClause sets Condition and Word, if the error has a phrase such as "only when type is X".
func (r *ProviderComplaint) parseOnlyWhenClause() {
	name, value := refusal.ParseOnlyAllowedWhenClause(r.Text)
	i := slices.IndexFunc(r.Named, func(a *Argument) bool { return normalizeArgumentName(a.Field.Name) == normalizeArgumentName(name) })
	if value != "" && i >= 0 && !refusal.IsFillerWord(value) {
		r.Condition = r.Named[i]
		r.Word = value
	}
}

// errorMayConcernBlock reports whether an error may be about an argument inside a block. It may if the configuration
// has that block, or if the error's field path leads through it.
func errorMayConcernBlock(s refusal.FieldComplaint, block *Argument, config cty.Value) bool {
	if block.IsWrittenIn(config) {
		return true
	}
	return strings.Contains(strings.ToLower(s.Path), "."+separators.Replace(block.Field.Name)+".") && errorMayConcernBlock(s, block.Parent, config)
}

var separators = strings.NewReplacer("_", "", "-", "")

// normalizeArgumentName normalises a name, so that spellings such as token_ttl, tokenTTL and token-ttls compare as equal.
func normalizeArgumentName(name string) string {
	return strings.TrimSuffix(phrase.Singular(strings.ToLower(separators.Replace(name))), "e")
}

// maxWords is how many consecutive words of a text may together name one argument, as "max TTL" names max_ttl.
const maxWords = 4

// wordsAndArgumentNamesIn returns the words and argument names in a text, normalised by fold. The longest matching name
// wins, so "init container" mentions init_container and not container.
func (t *Tree) wordsAndArgumentNamesIn(text string) map[string]bool {
	mentioned := map[string]bool{}
	for words := refusal.Words(text); len(words) > 0; {
		n := min(maxWords, len(words))
		for n > 1 && !t.folded[normalizeArgumentName(strings.Join(words[:n], ""))] {
			n--
		}
		if name := strings.Join(words[:n], ""); !refusal.IsFillerWord(name) {
			mentioned[normalizeArgumentName(name)] = true
		}
		words = words[n:]
	}
	return mentioned
}

// The weights of the evidence that an error is about an argument: it quotes the argument's value, its field path
// ends in the argument's name, or it mentions that name. Each outweighs all the later ones.
const (
	weightQuoted   = 1000
	weightLastStep = 100
	weightMention  = 1
)

// argumentsNamedIn returns the arguments that an error mentions by name, or whose made-up value it quotes, the most
// likely first. Of several arguments with the same name, it keeps the one whose enclosing blocks are mentioned most.
func (t *Tree) argumentsNamedIn(s refusal.FieldComplaint, arguments []*Argument) []*Argument {
	mentioned := t.wordsAndArgumentNamesIn(s.TextWithoutHeadings())
	lastStep := normalizeArgumentName(s.FieldName())
	weights := map[*Argument]int{}
	best := map[string]*Argument{}
	for _, a := range arguments {
		name := normalizeArgumentName(a.Field.Name)
		quoted := strings.Contains(s.Text, t.uniqueSampleString(a))
		if !quoted && !mentioned[name] {
			continue
		}
		for around := a; around != nil; around = around.Parent {
			if mentioned[normalizeArgumentName(around.Field.Name)] {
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
	named := slices.DeleteFunc(slices.Clone(arguments), func(a *Argument) bool { return best[normalizeArgumentName(a.Field.Name)] != a })
	slices.SortStableFunc(named, func(a, b *Argument) int { return cmp.Compare(weights[b], weights[a]) })
	return named
}
