package ownership

import (
	"crypto/rand"
	"regexp"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

const (
	// markLetters has no vowel, so that a mark spells no word, and no hexadecimal digit, so that it
	// is not taken for a value that package argument made up.
	markLetters = "ghjklmnpqrstvwxz"
	// markLength gives 2^28 different marks.
	markLength = 7

	// A name may grow to separatedLimit characters, which nearly every API allows, or to plainLimit if
	// it has no separator: the APIs that forbid those are the strictest.
	plainLimit     = 24
	separatedLimit = 32
	// A longer name keeps its length, up to longLimit. Some servers cut a name short at 63, and with it the mark.
	longLimit = 48
)

// label matches a part of a name between the dots of a host, a file name or an email address.
var label = regexp.MustCompile(`[\pL\pN][^/.@]*`)

// Names gives out the names of one run's copies. Each has a mark, which is the prefix of all that
// probe makes up followed by random letters. It is safe for concurrent use.
type Names struct {
	isSecret func(text string) bool

	mu sync.Mutex
	// marked maps a label as it is written to the one that stands in for it.
	marked map[string]markedLabel
}

type markedLabel struct{ text, mark string }

// NewNames returns the names of a new run. isSecret tells which texts a name must not repeat.
func NewNames(isSecret func(text string) bool) *Names {
	return &Names{isSecret: isSecret, marked: map[string]markedLabel{}}
}

// NewMark returns a mark that no object has.
func NewMark() string {
	letters := make([]byte, markLength)
	_, _ = rand.Read(letters) // It never fails.
	for i, random := range letters {
		letters[i] = markLetters[int(random)%len(markLetters)]
	}
	return argument.Prefix + string(letters)
}

// Of returns the name that a copy has in the place of a written one. The same name always gives the
// same result, so that resources which agree on a name still do. The mark goes into the last
// segment of a path, before any extension or domain, since those often have a meaning.
func (n *Names) Of(written string) string {
	before, changed, after := SplitName(written)
	return before + n.markedLabel(changed, n.isSecret(written)) + after
}

// SplitName divides a name into the label that Of changes, and what it keeps on either side.
func SplitName(name string) (before, changed, after string) {
	segmentStart := strings.LastIndex(strings.TrimRight(name, "/"), "/") + 1
	at := label.FindStringIndex(name[segmentStart:])
	if at == nil {
		return name, "", ""
	}
	start := segmentStart + at[0]
	end := segmentStart + at[1]
	return name[:start], name[start:end], name[end:]
}

func (n *Names) markedLabel(written string, isSecret bool) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if known, found := n.marked[written]; found {
		return known.text
	}
	mark := NewMark()
	text := mark
	if !isSecret {
		text = withMark(written, mark)
	}
	n.marked[written] = markedLabel{text: text, mark: mark}
	return text
}

// withMark appends a mark to a label. It uses only the case and the separator that the label
// has already, because the API is known to accept those.
func withMark(written, mark string) string {
	separator := ""
	limit := plainLimit
	if i := strings.LastIndexAny(written, "-_"); i >= 0 {
		separator = written[i : i+1]
		limit = separatedLimit
	}
	if written != strings.ToLower(written) && written == strings.ToUpper(written) {
		mark = strings.ToUpper(mark)
	}
	stem := []rune(written)
	limit = min(max(len(stem), limit), longLimit)
	stem = stem[:min(len(stem), limit-len(separator)-len(mark))]
	return strings.TrimRight(string(stem), "-_") + separator + mark
}

// MarkIn returns the last of this run's marks in a text, or "". In a path, that is the innermost object's.
func (n *Names) MarkIn(text string) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	lower := strings.ToLower(text)
	last := ""
	lastAt := -1
	for _, known := range n.marked {
		if at := strings.LastIndex(lower, known.mark); at > lastAt {
			last = known.mark
			lastAt = at
		}
	}
	return last
}

// HasMark reports whether a text holds a mark, in either case. No text holds the empty mark.
func HasMark(text, mark string) bool {
	return mark != "" && strings.Contains(strings.ToLower(text), mark)
}

// Restore puts the written names back into a text, so that it reads the same in every run. The
// result may hold a secret that the text did not.
func (n *Names) Restore(text string) string {
	if !HasMark(text, argument.Prefix) {
		return text
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	var pairs []string
	for written, known := range n.marked {
		pairs = append(pairs, known.text, written)
		// An API may change the case of a name, or quote only a part of it.
		pairs = append(pairs, strings.ToLower(known.text), strings.ToLower(written))
		pairs = append(pairs, strings.ToUpper(known.text), strings.ToUpper(written))
		pairs = append(pairs, known.mark, "", strings.ToUpper(known.mark), "")
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// WithoutRandomParts replaces the random letters in a text by dots, so that it reads the same in
// every run and still shows that it speaks of a copy.
func (n *Names) WithoutRandomParts(text string) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	var pairs []string
	for _, known := range n.marked {
		pairs = append(pairs, known.mark, argument.Prefix+"...", strings.ToUpper(known.mark), strings.ToUpper(argument.Prefix)+"...")
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// RestoreValue is Restore for every string in a value, and for the keys of its maps.
func (n *Names) RestoreValue(value cty.Value) cty.Value { return RewriteTexts(value, n.Restore) }

// RewriteTexts passes every string in a value, and every key of its maps, through change.
func RewriteTexts(value cty.Value, change func(string) string) cty.Value {
	if value == cty.NilVal {
		return value
	}
	rewritten, _ := cty.Transform(value, func(_ cty.Path, inner cty.Value) (cty.Value, error) {
		switch {
		case !compare.Present(inner):
			return inner, nil
		case inner.Type() == cty.String:
			return cty.StringVal(change(inner.AsString())), nil
		case inner.Type().IsMapType() && inner.LengthInt() > 0:
			elements := map[string]cty.Value{}
			for key, element := range inner.AsValueMap() {
				elements[change(key)] = element
			}
			return cty.MapVal(elements), nil
		default:
			return inner, nil
		}
	})
	return rewritten
}

// textsIn returns the known strings in a value that are not empty.
func textsIn(values ...cty.Value) []string {
	var texts []string
	for _, value := range values {
		for _, leaf := range compare.Leaves(value) {
			if leaf.Type() == cty.String && leaf.AsString() != "" {
				texts = append(texts, leaf.AsString())
			}
		}
	}
	return texts
}
