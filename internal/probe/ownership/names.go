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
	// suffixLetters are the letters of a name's random suffix. They have no vowel, so a suffix spells no word.
	// They have no hexadecimal digit, so it is not mistaken for a made-up argument value.
	suffixLetters = "ghjklmnpqrstvwxz"
	// suffixLength is the number of random letters in a name. Seven give 2^28 different suffixes.
	suffixLength = 7

	// With its random suffix, a name may grow to separatedLimit characters, which nearly every API allows. A name
	// without "-" or "_" may grow only to plainLimit, because APIs that forbid separators tend to have the
	// shortest limits.
	plainLimit     = 24
	separatedLimit = 32
	// A name that is already longer keeps its length, up to longLimit. Some servers truncate names at 63
	// characters, which would cut off the random suffix.
	longLimit = 48
)

// label matches one part of a name between dots, slashes and "@", such as "www" in "www.example.com".
var label = regexp.MustCompile(`[\pL\pN][^/.@]*`)

// RandomNames generates the names of one run's throw-away objects. Each is the written name with a random suffix, as in
// "orders-db-tfwkqzhmrx". It is safe for concurrent use.
type RandomNames struct {
	isSecret func(text string) bool

	mu sync.Mutex
	// renamed maps a part of a written name, such as "orders-db", to its replacement with the random suffix.
	renamed map[string]suffixedNamePart
}

type suffixedNamePart struct{ text, suffix string }

// NewRandomNames returns the name generator for a new run. isSecret identifies the written names that are secret, and
// must not appear in the generated ones.
func NewRandomNames(isSecret func(text string) bool) *RandomNames {
	return &RandomNames{isSecret: isSecret, renamed: map[string]suffixedNamePart{}}
}

// NewRandomSuffix returns "tfw" followed by random letters, for use in the name of a throw-away object.
func NewRandomSuffix() string {
	letters := make([]byte, suffixLength)
	_, _ = rand.Read(letters) // It never fails.
	for i, random := range letters {
		letters[i] = suffixLetters[int(random)%len(suffixLetters)]
	}
	return argument.Prefix + string(letters)
}

// Randomize returns a written name with a random suffix. The same name always gives the same result, so resources
// that share a name still do. The suffix goes into the last segment of a path, before any extension or domain,
// since those often have a meaning.
func (n *RandomNames) Randomize(written string) string {
	before, changed, after := SplitNameForRandomSuffix(written)
	return before + n.addSuffixToNamePart(changed, n.isSecret(written)) + after
}

// SplitNameForRandomSuffix splits a name around the part that gets the random suffix. For "logs/app.txt" it returns
// "logs/", "app" and ".txt".
func SplitNameForRandomSuffix(name string) (before, changed, after string) {
	segmentStart := strings.LastIndex(strings.TrimRight(name, "/"), "/") + 1
	at := label.FindStringIndex(name[segmentStart:])
	if at == nil {
		return name, "", ""
	}
	start := segmentStart + at[0]
	end := segmentStart + at[1]
	return name[:start], name[start:end], name[end:]
}

func (n *RandomNames) addSuffixToNamePart(written string, isSecret bool) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if known, found := n.renamed[written]; found {
		return known.text
	}
	suffix := NewRandomSuffix()
	text := suffix
	if !isSecret {
		text = appendSuffix(written, suffix)
	}
	n.renamed[written] = suffixedNamePart{text: text, suffix: suffix}
	return text
}

// appendSuffix appends a random suffix to a name, and shortens the name if necessary. It uses only the letter case
// and the separator that the name has already, because the API is known to accept those.
func appendSuffix(written, suffix string) string {
	separator := ""
	limit := plainLimit
	if i := strings.LastIndexAny(written, "-_"); i >= 0 {
		separator = written[i : i+1]
		limit = separatedLimit
	}
	if written != strings.ToLower(written) && written == strings.ToUpper(written) {
		suffix = strings.ToUpper(suffix)
	}
	stem := []rune(written)
	limit = min(max(len(stem), limit), longLimit)
	stem = stem[:min(len(stem), limit-len(separator)-len(suffix))]
	return strings.TrimRight(string(stem), "-_") + separator + suffix
}

// SuffixIn returns the last of this run's random name suffixes in a text, or "". In a path, the last one belongs
// to the innermost object.
func (n *RandomNames) SuffixIn(text string) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	lower := strings.ToLower(text)
	last := ""
	lastAt := -1
	for _, known := range n.renamed {
		if at := strings.LastIndex(lower, known.suffix); at > lastAt {
			last = known.suffix
			lastAt = at
		}
	}
	return last
}

// ContainsRandomSuffix reports whether a text contains a random name suffix anywhere, ignoring case. It is false for an
// empty suffix.
func ContainsRandomSuffix(text, suffix string) bool {
	return suffix != "" && strings.Contains(strings.ToLower(text), suffix)
}

// RestoreOriginalNames replaces the random names in a text by the names that the user wrote, so that the text is the
// same in every run. A written name may be secret, so redact the result.
func (n *RandomNames) RestoreOriginalNames(text string) string {
	if !ContainsRandomSuffix(text, argument.Prefix) {
		return text
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	var pairs []string
	for written, known := range n.renamed {
		pairs = append(pairs, known.text, written)
		// An API may change the case of a name, or quote only a part of it.
		pairs = append(pairs, strings.ToLower(known.text), strings.ToLower(written))
		pairs = append(pairs, strings.ToUpper(known.text), strings.ToUpper(written))
		pairs = append(pairs, known.suffix, "", strings.ToUpper(known.suffix), "")
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// MaskRandomSuffixes replaces each random name suffix in a text by "tfw...". The text is then the same in every
// run, and still shows that it is about a throw-away object.
func (n *RandomNames) MaskRandomSuffixes(text string) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	var pairs []string
	for _, known := range n.renamed {
		pairs = append(pairs, known.suffix, argument.Prefix+"...", strings.ToUpper(known.suffix), strings.ToUpper(argument.Prefix)+"...")
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// RestoreOriginalNamesInValue replaces the random names by the written ones in every string and map key of a value.
func (n *RandomNames) RestoreOriginalNamesInValue(value cty.Value) cty.Value {
	return RewriteStringsAndMapKeys(value, n.RestoreOriginalNames)
}

// RewriteStringsAndMapKeys passes every string in a value, and every key of its maps, through change.
func RewriteStringsAndMapKeys(value cty.Value, change func(string) string) cty.Value {
	if value == cty.NilVal {
		return value
	}
	rewritten, _ := cty.Transform(value, func(_ cty.Path, inner cty.Value) (cty.Value, error) {
		switch {
		case !compare.IsKnownNonNull(inner):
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
