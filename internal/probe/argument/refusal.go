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

// ParsedProviderError is one problem that a provider's error message describes, together with the arguments that the
// problem seems to be about. Error messages have no standard format, so the fields are guessed from the text. A wrong
// guess only costs one more attempt to create the resource.
type ParsedProviderError struct {
	Text string
	Sort ProviderErrorKind
	// Named holds the arguments that the error mentions. The one that it is most likely about comes first.
	Named []*Argument
	// HasSubject is true if the provider's error identifies the faulty argument for certain, by giving its path or
	// quoting its value. That argument is then Named[0]. HasSubject is false if the arguments in Named are only guesses
	// based on the words in the error message.
	HasSubject bool
	// Condition and Word are parsed from a phrase in the error such as "only allowed when mode is fast". In that
	// example, Condition is the argument `mode`, and Word is "fast".
	Condition *Argument
	Word      string
	// Key is the map key that the error is about, such as "storage" if the error gives the field path
	// resources[storage]. It is "" if the error's field path does not end in a map key.
	Key string
}

// ProviderErrorKind is the kind of problem that a provider's error describes, such as a missing argument or a conflict.
type ProviderErrorKind = refusal.ErrorKind

// These are the kinds of problem that a provider's error can describe. They are aliases of the constants in package
// refusal, which parses error messages.
const (
	Invalid  = refusal.Invalid
	Missing  = refusal.Missing
	Conflict = refusal.Conflict
	NotFound = refusal.NotFound
)

// ParseProviderErrors splits the errors with which a provider rejected a configuration into individual problems,
// and works out which arguments each problem is about.
func (t *Tree) ParseProviderErrors(errs []*pb.Diagnostic, config cty.Value) []ParsedProviderError {
	var refusals []ParsedProviderError
	for _, diagnostic := range errs {
		for _, s := range refusal.SplitIntoFieldErrors(protocol.DiagnosticText(diagnostic)) {
			reachable := slices.DeleteFunc(slices.Clone(t.All), func(a *Argument) bool { return !errorMayConcernBlock(s, a.Parent, config) })
			r := ParsedProviderError{
				Text:  s.Text,
				Sort:  refusal.GuessErrorKindFromWording(s.Text),
				Named: t.argumentsMentionedInError(s, reachable),
				Key:   s.MapKeyAtEndOfPath(),
			}
			if len(r.Named) > 0 {
				r.HasSubject = normalizeArgumentName(r.Named[0].Field.Name) == normalizeArgumentName(s.FieldName()) ||
					strings.Contains(s.Text, t.sampleStringUniqueToArgument(r.Named[0]))
			}
			if at := t.argumentAtDiagnosticPath(diagnostic, r); at != nil {
				r.HasSubject = !at.HasNestedArguments()
				r.Named = slices.Insert(slices.DeleteFunc(r.Named, func(a *Argument) bool { return a == at }), 0, at)
			}
			r.parseOnlyAllowedWhenPhrase()
			refusals = append(refusals, r)
		}
	}
	return refusals
}

// argumentAtDiagnosticPath returns the argument at a diagnostic's attribute path, or nil. If the error's text names
// an argument inside that one, it returns the inner argument.
func (t *Tree) argumentAtDiagnosticPath(diagnostic *pb.Diagnostic, parsedError ParsedProviderError) *Argument {
	at := t.ArgumentNamed(t.DottedNameAt(protocol.AttributePathOfDiagnostic(diagnostic)))
	if inText := t.ArgumentNamed(refusal.FirstNestedArgumentPath(parsedError.Text)); inText != nil && at.IsSameAsOrAncestorOf(inText) {
		return inText
	}
	// A diagnostic's attribute path stops at a set of blocks, and cannot point to an argument inside the set. So if the
	// error's text mentions an argument nested under that path, prefer the nested argument.
	if inside := slices.IndexFunc(parsedError.Named, func(a *Argument) bool { return at != nil && a != at && at.IsSameAsOrAncestorOf(a) }); inside >= 0 {
		return parsedError.Named[inside]
	}
	return at
}

// parseOnlyAllowedWhenPhrase looks in the error's text for a phrase such as "only allowed when mode is fast". It stores the
// argument (`mode`) in r.Condition, and the required value ("fast") in r.Word.
func (r *ParsedProviderError) parseOnlyAllowedWhenPhrase() {
	name, value := refusal.ParseOnlyAllowedWhenClause(r.Text)
	i := slices.IndexFunc(r.Named, func(a *Argument) bool { return normalizeArgumentName(a.Field.Name) == normalizeArgumentName(name) })
	if value != "" && i >= 0 && !refusal.IsOrdinaryEnglishWord(value) {
		r.Condition = r.Named[i]
		r.Word = value
	}
}

// errorMayConcernBlock reports whether a provider's error could be about an argument inside the given block. That is
// the case if the configuration contains the block, or if the field path in the error includes the block.
func errorMayConcernBlock(fieldError refusal.APIFieldError, block *Argument, config cty.Value) bool {
	if block.IsSetIn(config) {
		return true
	}
	return strings.Contains(strings.ToLower(fieldError.Path), "."+separators.Replace(block.Field.Name)+".") &&
		errorMayConcernBlock(fieldError, block.Parent, config)
}

var separators = strings.NewReplacer("_", "", "-", "")

// normalizeArgumentName removes the separators, capital letters and plural ending from a name, so that spellings such
// as token_ttl, tokenTTL and token-ttls compare as equal.
func normalizeArgumentName(name string) string {
	return strings.TrimSuffix(phrase.Singular(strings.ToLower(separators.Replace(name))), "e")
}

// maxWords limits how many consecutive words of an error message or a description are joined when looking for an
// argument's name in that text. For example, the two words "max TTL" match the argument max_ttl.
const maxWords = 4

// normalizedWordsAndArgumentNamesInText returns the set of words and argument names in a text, each in lower case and
// without separators or a plural ending. Consecutive words that spell an argument's name are kept together, so "init
// container" counts as the argument init_container and not as the argument container.
func (t *Tree) normalizedWordsAndArgumentNamesInText(text string) map[string]bool {
	mentioned := map[string]bool{}
	for words := refusal.SplitIntoWords(text); len(words) > 0; {
		n := min(maxWords, len(words))
		for n > 1 && !t.folded[normalizeArgumentName(strings.Join(words[:n], ""))] {
			n--
		}
		if name := strings.Join(words[:n], ""); !refusal.IsOrdinaryEnglishWord(name) {
			mentioned[normalizeArgumentName(name)] = true
		}
		words = words[n:]
	}
	return mentioned
}

// These weights score how likely it is that a provider's error message is about a given argument. The strongest
// evidence is that the message quotes the argument's value. Next is a field path in the message that ends in the
// argument's name, and the weakest is any other mention of that name. Each weight exceeds the sum of the weaker ones.
const (
	weightQuoted   = 1000
	weightLastStep = 100
	weightMention  = 1
)

// argumentsMentionedInError returns the arguments whose name or generated test value appears in a provider's error, the
// most likely subject of the error first. Of several arguments with the same name, such as ingress.port and
// egress.port, it returns only the one whose enclosing blocks best match the words in the error.
func (t *Tree) argumentsMentionedInError(fieldError refusal.APIFieldError, arguments []*Argument) []*Argument {
	mentioned := t.normalizedWordsAndArgumentNamesInText(fieldError.TextWithoutInvalidValuePrefix())
	lastStep := normalizeArgumentName(fieldError.FieldName())
	weights := map[*Argument]int{}
	best := map[string]*Argument{}
	for _, a := range arguments {
		name := normalizeArgumentName(a.Field.Name)
		quoted := strings.Contains(fieldError.Text, t.sampleStringUniqueToArgument(a))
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
